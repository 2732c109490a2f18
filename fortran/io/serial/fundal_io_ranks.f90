!> What fundal_io needs of MPI, for a build without it: a communicator is refused.
module fundal_io_ranks
  use, intrinsic :: iso_c_binding, only: c_associated, c_int, c_ptr
  use fundal_env, only: FUNDAL_ERR_INVALID_ARGUMENT
  use fundal_errors, only: failure
  implicit none
  private
  public :: MPI_Comm, fundal_file_create_f, fundal_file_open_f

  type :: MPI_Comm
    integer(c_int) :: MPI_VAL
  end type MPI_Comm

  interface fundal_file_create_f
    module procedure refusal
  end interface fundal_file_create_f

  interface fundal_file_open_f
    module procedure refusal
  end interface fundal_file_open_f

contains

  integer function refusal(file, path, comm)
    type(c_ptr), intent(in) :: file
    character(*), intent(in) :: path
    integer, intent(in) :: comm

    if (c_associated(file) .or. comm == 0) continue ! so that no compiler warns of unused arguments
    refusal = failure(FUNDAL_ERR_INVALID_ARGUMENT, 'file "'//path(:len(path) - 1)// &
                      '": comm is given, but module fundal_io was built without MPI')
  end function refusal

end module fundal_io_ranks
