!> C strings and numbers as Fortran text, for messages.
!>
!> gfortran keeps the length of a character(:) function result in a static variable of the caller, which threads would
!> share. So the library calls no such function: these declare their lengths.
module fundal_text
  use, intrinsic :: iso_c_binding, only: c_char, c_f_pointer, c_ptr, c_size_t
  use, intrinsic :: iso_fortran_env, only: int64
  implicit none
  private
  public :: fortran_text, number_text, list_text

  interface
    pure integer(c_size_t) function strlen(string) bind(c)
      import :: c_ptr, c_size_t
      implicit none
      type(c_ptr), value :: string
    end function strlen
  end interface

contains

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

end module fundal_text
