!> Turning a status into ierr or a stop.
module fundal_errors
  use, intrinsic :: iso_fortran_env, only: int64
  use fundal_c_api
  use fundal_env, only: FUNDAL_ERR_INVALID_ARGUMENT
  use fundal_text, only: fortran_text, number_text
  implicit none
  private
  public :: conclude, failure, has_target, has_entries, status_flag, dev_last_error, dev_get_last_error

contains

  !> Ends a call: hands the status to ierr if there is one, and otherwise stops on a failure.
  subroutine conclude(call, status, ierr)
    character(*), intent(in) :: call
    integer, intent(in) :: status
    integer, intent(out), optional :: ierr

    if (present(ierr)) ierr = status
    if (status == 0) return
    ! The message begins with the name of the C function, which the user has never heard of.
    if (fundal_raise(status, call//c_null_char, c_null_ptr) /= 0 .and. .not. present(ierr)) then
      if (fundal_print_last_error() /= 0) error stop 'FUNDAL error'
      error stop 1
    end if
  end subroutine conclude

  !> Records a failure that the Fortran side has found, and returns its status for conclude.
  integer function failure(status, detail)
    integer, intent(in) :: status
    character(*), intent(in) :: detail
    character(len=len(detail) + 1, kind=c_char), target :: terminated

    terminated = detail//c_null_char
    failure = fundal_raise(status, 'fundal'//c_null_char, c_loc(terminated))
  end function failure

  !> Ends the call with a failure unless a pointer argument is associated.
  logical function has_target(call, argument, is_associated, ierr)
    character(*), intent(in) :: call, argument
    logical, intent(in) :: is_associated
    integer, intent(out), optional :: ierr

    has_target = is_associated
    if (has_target) return
    call conclude(call, failure(FUNDAL_ERR_INVALID_ARGUMENT, argument//' is a null pointer, or is not allocated'), ierr)
  end function has_target

  !> Ends the call with a failure unless a list of bounds or dimensions has the right length.
  logical function has_entries(call, argument, entries, needed, ierr)
    character(*), intent(in) :: call, argument
    integer, intent(in) :: entries, needed
    integer, intent(out), optional :: ierr

    has_entries = entries == needed
    if (has_entries) return
    call conclude(call, failure(FUNDAL_ERR_INVALID_ARGUMENT, argument//' has '//number_text(int(entries, int64))// &
                                ' entries, but needs '//number_text(int(needed, int64))), ierr)
  end function has_entries

  pure integer function status_flag(has_ierr)
    logical, intent(in) :: has_ierr

    status_flag = merge(FUNDAL_CALL_HAS_STATUS, 0, has_ierr)
  end function status_flag

  !> The message of this thread's latest failure.
  function dev_last_error() result(message)
    character(:), allocatable :: message

    message = fortran_text(fundal_last_error())
  end function dev_last_error

  !> The same, for a call that several threads may be in at once.
  subroutine dev_get_last_error(message)
    character(:), allocatable, intent(out) :: message

    message = fortran_text(fundal_last_error())
  end subroutine dev_get_last_error

end module fundal_errors
