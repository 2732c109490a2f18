!> Turning a status into ierr or a stop, and the text that messages need.
module fundal_errors
  use, intrinsic :: iso_fortran_env, only: error_unit, int32, int64
  use fundal_c_api
  implicit none
  private
  public :: conclude, failure, status_flag, dev_last_error, fortran_text, number_text, list_text

contains

  !> Ends a call: hands the status to ierr if there is one, and otherwise stops on a failure.
  subroutine conclude(call, status, ierr)
    character(*), intent(in) :: call
    integer(c_int), intent(in) :: status
    integer(int32), intent(out), optional :: ierr

    if (present(ierr)) ierr = status
    if (status == 0) return
    ! The message begins with the name of the C function, which the user has never heard of.
    if (fundal_raise(status, call//c_null_char, c_null_ptr) /= 0 .and. .not. present(ierr)) then
      write (error_unit, '(2a)') 'FUNDAL error: ', dev_last_error()
      flush (error_unit)
      error stop 1
    end if
  end subroutine conclude

  !> Records a failure that the Fortran side has found, and returns its status for conclude.
  integer(c_int) function failure(status, detail)
    integer(int32), intent(in) :: status
    character(*), intent(in) :: detail
    character(len=len(detail) + 1, kind=c_char), target :: terminated

    terminated = detail//c_null_char
    failure = fundal_raise(status, 'fundal'//c_null_char, c_loc(terminated))
  end function failure

  pure integer(c_int) function status_flag(has_ierr)
    logical, intent(in) :: has_ierr

    status_flag = merge(FUNDAL_CALL_HAS_STATUS, 0_c_int, has_ierr)
  end function status_flag

  !> The message of this thread's latest failure.
  function dev_last_error() result(message)
    character(:), allocatable :: message

    message = fortran_text(fundal_last_error())
  end function dev_last_error

  function fortran_text(c_text) result(text)
    type(c_ptr), intent(in) :: c_text
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    integer :: k
    interface
      integer(c_size_t) function strlen(string) bind(c)
        import :: c_ptr, c_size_t
        implicit none
        type(c_ptr), value :: string
      end function strlen
    end interface

    call c_f_pointer(c_text, letters, [strlen(c_text)])
    allocate (character(size(letters)) :: text)
    do k = 1, size(letters)
      text(k:k) = letters(k)
    end do
  end function fortran_text

  pure function number_text(number) result(text)
    integer(int64), intent(in) :: number
    character(:), allocatable :: text
    character(20) :: digits

    write (digits, '(i0)') number
    text = trim(digits)
  end function number_text

  pure function list_text(numbers) result(text)
    integer(int64), intent(in) :: numbers(:)
    character(:), allocatable :: text
    character(21*size(numbers) + 1) :: digits

    write (digits, '(*(i0, :, ","))') numbers
    text = '['//trim(digits)//']'
  end function list_text

end module fundal_errors
