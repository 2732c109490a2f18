!> A host array paired with a device pointer, and the program's own kernel on Neko's queue.
program neko_style
  use device
  use scale_launcher, only: launch_scale
  implicit none

  integer, parameter :: N = 100000
  real(c_double), allocatable :: x(:)
  type(c_ptr) :: x_d = c_null_ptr
  integer :: i

  call device_init()
  x = [(real(i, c_double), i=1, N)]
  call device_map(x, x_d, N)
  call device_memcpy(x, x_d, N, HOST_TO_DEVICE, sync=.false.)
  call launch_scale(device_get_ptr(x), N, 3.0_c_double, glb_cmd_queue)
  call device_memcpy(x, x_d, N, DEVICE_TO_HOST, sync=.true.)
  call device_unmap(x, x_d)
  call device_finalize()

  if (any(nint(x) /= [(3*i, i=1, N)])) error stop 'wrong values'
end program neko_style
