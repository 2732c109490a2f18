!> Choosing a device, and asking about it.
module fundal_devices
  use, intrinsic :: iso_fortran_env, only: int64
  use fundal_c_api
  use fundal_env
  use fundal_errors, only: conclude, failure
  use fundal_text, only: fortran_text, number_text
  implicit none
  private
  public :: dev_init, dev_finalize, dev_sync, dev_backend_name, dev_is_host_fallback
  public :: dev_get_num_devices, dev_get_device_num, dev_get_host_num, dev_get_device_type, dev_set_device_num
  public :: dev_get_device_memory_info, dev_get_property_string, save_memory_status
  public :: dev_profiler_start, dev_profiler_stop, dev_loops_begin, dev_loops_end

contains

  subroutine dev_init(local_rank, require_device, ierr)
    integer, intent(in), optional :: local_rank
    logical, intent(in), optional :: require_device
    integer, intent(out), optional :: ierr
    type(fundal_device_info) :: info
    integer :: rank, flags, status

    rank = 0
    if (present(local_rank)) rank = local_rank
    flags = FUNDAL_INIT_OFFLOAD_LOOPS + merge(0, FUNDAL_INIT_KEEP_DEVICE, present(local_rank))
    if (present(require_device)) flags = flags + merge(FUNDAL_INIT_REQUIRE_DEVICE, 0, require_device)

    info%size = c_sizeof(info)
    status = fundal_init(rank, flags)
    if (status == 0) status = fundal_get_device_info(FUNDAL_CURRENT_DEVICE, info)
    if (status == 0) then
      devs_number = dev_get_num_devices()
      myhos = dev_get_host_num()
      devtype = dev_get_device_type()
      dev_memory_avail = info%memory_free
      dev_memory_total = info%memory_total
    end if
    call conclude('dev_init', status, ierr)
  end subroutine dev_init

  subroutine dev_finalize(ierr)
    integer, intent(out), optional :: ierr

    call conclude('dev_finalize', fundal_finalize(), ierr)
  end subroutine dev_finalize

  subroutine dev_sync(ierr)
    integer, intent(out), optional :: ierr

    call conclude('dev_sync', fundal_sync(), ierr)
  end subroutine dev_sync

  subroutine dev_profiler_start(ierr)
    integer, intent(out), optional :: ierr

    call conclude('dev_profiler_start', fundal_profiler_start(), ierr)
  end subroutine dev_profiler_start

  subroutine dev_profiler_stop(ierr)
    integer, intent(out), optional :: ierr

    call conclude('dev_profiler_stop', fundal_profiler_stop(), ierr)
  end subroutine dev_profiler_stop

  subroutine dev_loops_begin(ierr)
    integer, intent(out), optional :: ierr

    call conclude('dev_loops_begin', fundal_loops_begin(), ierr)
  end subroutine dev_loops_begin

  subroutine dev_loops_end(ierr)
    integer, intent(out), optional :: ierr

    call conclude('dev_loops_end', fundal_loops_end(), ierr)
  end subroutine dev_loops_end

  function dev_backend_name() result(name)
    character(:), allocatable :: name

    name = fortran_text(fundal_backend_name())
  end function dev_backend_name

  logical function dev_is_host_fallback()
    dev_is_host_fallback = fundal_is_host_fallback() /= 0
  end function dev_is_host_fallback

  integer function dev_get_num_devices() result(count)
    count = 0
    call conclude('dev_get_num_devices', fundal_get_device_count(count))
  end function dev_get_num_devices

  integer function dev_get_device_num() result(device)
    device = 0
    call conclude('dev_get_device_num', fundal_get_device(device))
  end function dev_get_device_num

  !> As in OpenMP, the host is numbered after the GPUs.
  integer function dev_get_host_num() result(host)
    host = dev_get_num_devices()
    if (dev_get_device_type() == FUNDAL_DEVICE_HOST) host = 0
  end function dev_get_host_num

  integer(IDK) function dev_get_device_type() result(device_type)
    integer :: count

    count = 0
    call conclude('dev_get_device_type', fundal_get_device_count(count))
    device_type = merge(FUNDAL_DEVICE_HOST, FUNDAL_DEVICE_GPU, fortran_text(fundal_backend_name()) == 'host')
  end function dev_get_device_type

  subroutine dev_set_device_num(dev_num, ierr)
    integer, value, intent(in) :: dev_num
    integer, intent(out), optional :: ierr

    call conclude('dev_set_device_num', fundal_set_device(dev_num), ierr)
  end subroutine dev_set_device_num

  subroutine dev_get_device_memory_info(mem_free, mem_total, ierr)
    integer(int64), intent(out), optional :: mem_free, mem_total
    integer, intent(out), optional :: ierr
    type(fundal_device_info) :: info

    info%size = c_sizeof(info)
    call conclude('dev_get_device_memory_info', fundal_get_device_info(FUNDAL_CURRENT_DEVICE, info), ierr)
    if (present(mem_free)) mem_free = info%memory_free
    if (present(mem_total)) mem_total = info%memory_total
  end subroutine dev_get_device_memory_info

  subroutine dev_get_property_string(dev_num, string, prefix, memory, ierr)
    integer, value, intent(in) :: dev_num
    character(*), intent(out) :: string
    character(*), intent(in), optional :: prefix
    integer(int64), intent(out), optional :: memory
    integer, intent(out), optional :: ierr
    type(fundal_device_info), target :: info
    character(:), allocatable :: lead, next
    integer :: status

    info%size = c_sizeof(info)
    status = fundal_get_device_info(dev_num, info)
    if (present(memory)) memory = info%memory_total
    lead = ''
    if (present(prefix)) lead = prefix
    next = new_line('a')//lead
    string = ''
    if (status == 0) string = lead//'memory     : '//number_text(info%memory_total)// &
                              next//'memory free: '//number_text(info%memory_free)// &
                              next//'device name: '//fortran_text(c_loc(info%name))// &
                              next//'vendor     : '//fortran_text(c_loc(info%vendor))// &
                              next//'driver     : '//fortran_text(c_loc(info%driver))
    call conclude('dev_get_property_string', status, ierr)
  end subroutine dev_get_property_string

  subroutine save_memory_status(file_name, tag, ierr)
    character(*), intent(in) :: file_name
    character(*), intent(in), optional :: tag
    integer, intent(out), optional :: ierr
    character(:), allocatable :: lead
    character(512) :: reason
    integer(int64) :: mem_free, mem_total
    integer :: unit, io_status
    integer :: status

    lead = ''
    if (present(tag)) lead = trim(tag)
    call dev_get_device_memory_info(mem_free, mem_total, status)
    if (status == 0) then
      ! Without recl, some compilers wrap list-directed records at 80 columns.
      open (newunit=unit, file=trim(file_name), position='append', action='write', recl=len(lead) + 256, &
            iostat=io_status, iomsg=reason)
      if (io_status == 0) then
        write (unit, *, iostat=io_status, iomsg=reason) lead, mem_free, mem_total
        close (unit)
      end if
      if (io_status /= 0) status = failure(FUNDAL_ERR_INVALID_ARGUMENT, trim(reason))
    end if
    call conclude('save_memory_status', status, ierr)
  end subroutine save_memory_status

end module fundal_devices
