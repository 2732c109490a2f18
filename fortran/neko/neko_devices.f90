!> Starting and ending, for Neko's device module.
module fundal_neko_devices
  use fundal_c_api
  use fundal_errors, only: conclude
  use fundal_neko_streams
  use fundal_text, only: fortran_text
  implicit none
  private
  public :: device_init, device_finalize, device_name, device_count, device_profiler_start, device_profiler_stop
  public :: device_mp_count, device_total_mem

  integer, public :: STRM_HIGH_PRIO = 0, STRM_LOW_PRIO = 0

contains

  !> Stays on the device that the program has made current, by the GPU runtime's calls or by ours, as Neko does.
  subroutine device_init()
    integer(c_int) :: current

    current = 0
    call conclude('device_init', int(c_get_device(current)))
    call conclude('device_init', fundal_init(int(current), merge(FUNDAL_INIT_KEEP_DEVICE, 0, current == 0)))
    call conclude('device_init', fundal_stream_priority_range(STRM_LOW_PRIO, STRM_HIGH_PRIO))
    if (c_associated(glb_cmd_queue)) return
    call device_stream_create_with_priority(glb_cmd_queue, int(FUNDAL_STREAM_NON_BLOCKING), STRM_HIGH_PRIO)
    call device_stream_create_with_priority(aux_cmd_queue, int(FUNDAL_STREAM_NON_BLOCKING), STRM_LOW_PRIO)
    call device_event_create(glb_cmd_event, int(FUNDAL_EVENT_NO_TIMING))
  end subroutine device_init

  subroutine device_finalize()
    if (c_associated(glb_cmd_queue)) call device_stream_destroy(glb_cmd_queue)
    if (c_associated(aux_cmd_queue)) call device_stream_destroy(aux_cmd_queue)
    if (c_associated(glb_cmd_event)) call device_event_destroy(glb_cmd_event)
    glb_cmd_queue = c_null_ptr
    aux_cmd_queue = c_null_ptr
    glb_cmd_event = c_null_ptr
    call conclude('device_finalize', fundal_deassociate_all())
    call conclude('device_finalize', fundal_finalize())
  end subroutine device_finalize

  type(fundal_device_info) function current_info(call) result(info)
    character(*), intent(in) :: call

    info%size = c_sizeof(info)
    call conclude(call, fundal_get_device_info(FUNDAL_CURRENT_DEVICE, info))
  end function current_info

  integer function device_mp_count() result(count)
    type(fundal_device_info) :: info

    info = current_info('device_mp_count')
    count = int(info%multiprocessors)
  end function device_mp_count

  integer(c_int64_t) function device_total_mem() result(bytes)
    type(fundal_device_info) :: info

    info = current_info('device_total_mem')
    bytes = info%memory_total
  end function device_total_mem

  subroutine device_name(name)
    character(*), intent(out) :: name
    type(fundal_device_info), target :: info

    info = current_info('device_name')
    name = fortran_text(c_loc(info%name))
  end subroutine device_name

  !> Neko stops if it sees more than one, so the emulated back end shows several only if they were asked for.
  integer function device_count() result(count)
    integer :: length

    count = 0
    call conclude('device_count', fundal_get_device_count(count))
    if (fortran_text(fundal_backend_name()) /= 'emulated') return
    call get_environment_variable('FUNDAL_EMULATED_DEVICES', length=length)
    if (length == 0) count = 1
  end function device_count

  subroutine device_profiler_start()
    call conclude('device_profiler_start', fundal_profiler_start())
  end subroutine device_profiler_start

  subroutine device_profiler_stop()
    call conclude('device_profiler_stop', fundal_profiler_stop())
  end subroutine device_profiler_stop

end module fundal_neko_devices
