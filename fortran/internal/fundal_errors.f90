!> Turning a status into ierr or a stop, and the text that messages need.
!>
!> gfortran keeps the length of a character(:) function result in a static variable of the caller, which threads would
!> share. So the library calls no such function: its own text functions declare their lengths.
module fundal_errors
  use, intrinsic :: iso_fortran_env, only: error_unit, int64
  use fundal_c_api
  use fundal_env, only: FUNDAL_ERR_INVALID_ARGUMENT
  implicit none
  private
  public :: conclude, failure, has_target, status_flag, dev_last_error, dev_get_last_error, fortran_text, number_text, list_text

  interface
    pure integer(c_size_t) function strlen(string) bind(c)
      import :: c_ptr, c_size_t
      implicit none
      type(c_ptr), value :: string
    end function strlen
  end interface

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
      write (error_unit, '(2a)') 'FUNDAL error: ', fortran_text(fundal_last_error())
      flush (error_unit)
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

  function fortran_text(c_text) result(text)
    type(c_ptr), intent(in) :: c_text
    character(strlen(c_text)) :: text
    character(kind=c_char), pointer :: letters(:)
    integer :: k

    call c_f_pointer(c_text, letters, [len(text)])
    do k = 1, len(text)
      text(k:k) = letters(k)
    end do
  end function fortran_text

  !> Separated by commas, and padded with blanks.
  pure function padded_text(numbers) result(text)
    integer(int64), intent(in) :: numbers(:)
    character(21*size(numbers) + 1) :: text

    write (text, '(*(i0, :, ","))') numbers
  end function padded_text

  pure integer function text_length(numbers)
    integer(int64), intent(in) :: numbers(:)

    text_length = len_trim(padded_text(numbers))
  end function text_length

  pure function number_text(number) result(text)
    integer(int64), intent(in) :: number
    character(text_length([number])) :: text

    text = padded_text([number])
  end function number_text

  pure function list_text(numbers) result(text)
    integer(int64), intent(in) :: numbers(:)
    character(text_length(numbers) + 2) :: text

    text = '['//trim(padded_text(numbers))//']'
  end function list_text

end module fundal_errors
