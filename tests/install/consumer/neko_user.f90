program neko_user
  use device
  implicit none

  call device_init()
  if (.not. c_associated(glb_cmd_queue)) error stop 'no queue'
  call device_finalize()
end program neko_user
