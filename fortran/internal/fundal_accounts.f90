!> Counting and checking what is allocated.
module fundal_accounts
  use, intrinsic :: iso_fortran_env, only: int64, output_unit
  use fundal_c_api
  use fundal_env, only: FUNDAL_ERR_INVALID_ARGUMENT, FUNDAL_ERR_NO_DEVICE
  use fundal_errors, only: conclude, failure
  use fundal_text, only: fortran_text
  implicit none
  private
  public :: dev_get_alloc_stats, dev_alloc_report, dev_set_registry_policy, dev_pool_trim, dev_check

  type :: report_target
    integer :: unit = output_unit
    integer :: io_status = 0
    character(512) :: reason = ''
  end type report_target

contains

  subroutine dev_get_alloc_stats(allocs, bytes, dev_id, peak_bytes, reserved_bytes, ierr)
    integer(int64), intent(out), optional :: allocs, bytes
    integer, intent(in), optional :: dev_id
    integer(int64), intent(out), optional :: peak_bytes, reserved_bytes
    integer, intent(out), optional :: ierr
    type(fundal_stats) :: stats
    integer :: device, status

    device = FUNDAL_ALL_DEVICES
    if (present(dev_id)) device = dev_id
    stats%size = c_sizeof(stats)
    status = fundal_get_stats(device, stats)
    ! FUNDAL's programs may ask about a device that does not exist, and expect to hear that it holds nothing.
    if (status == FUNDAL_ERR_NO_DEVICE .and. .not. present(ierr)) status = fundal_get_device_count(device)
    call conclude('dev_get_alloc_stats', status, ierr)
    if (present(allocs)) allocs = stats%allocs
    if (present(bytes)) bytes = stats%bytes
    if (present(peak_bytes)) peak_bytes = stats%peak_bytes
    if (present(reserved_bytes)) reserved_bytes = stats%reserved_bytes
  end subroutine dev_get_alloc_stats

  subroutine dev_alloc_report(unit, ierr)
    integer, intent(in), optional :: unit
    integer, intent(out), optional :: ierr
    type(report_target), target :: report
    integer :: status

    if (present(unit)) report%unit = unit
    status = fundal_alloc_report(c_funloc(write_line), c_loc(report))
    if (report%io_status /= 0) status = failure(FUNDAL_ERR_INVALID_ARGUMENT, trim(report%reason))
    call conclude('dev_alloc_report', status, ierr)
  end subroutine dev_alloc_report

  subroutine write_line(line, context) bind(c, name='')
    type(c_ptr), value :: line, context
    type(report_target), pointer :: report

    call c_f_pointer(context, report)
    if (report%io_status /= 0) return
    write (report%unit, '(a)', iostat=report%io_status, iomsg=report%reason) fortran_text(line)
  end subroutine write_line

  subroutine dev_set_registry_policy(policy, ierr)
    character(*), intent(in) :: policy
    integer, intent(out), optional :: ierr
    integer, parameter :: BAD_POLICY = 1 ! FUNDAL's own code for this one call
    integer :: status

    status = fundal_set_registry_policy(policy//c_null_char)
    call conclude('dev_set_registry_policy', merge(BAD_POLICY, status, status == FUNDAL_ERR_INVALID_ARGUMENT), ierr)
  end subroutine dev_set_registry_policy

  subroutine dev_pool_trim(ierr)
    integer, intent(out), optional :: ierr

    call conclude('dev_pool_trim', fundal_pool_trim(), ierr)
  end subroutine dev_pool_trim

  !> With FUNDAL_CHECK=on, looks for stray writes now.
  subroutine dev_check(ierr)
    integer, intent(out), optional :: ierr

    call conclude('dev_check', fundal_check(), ierr)
  end subroutine dev_check

end module fundal_accounts
