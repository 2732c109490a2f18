!> FUNDAL's public variables and status codes.
module fundal_env
  use, intrinsic :: iso_fortran_env, only: int32
  use fundal_variables
  implicit none
  private
  public :: dev_error_message
  public :: mydev, myhos, devtype, devs_number, dev_memory_avail, dev_memory_total, local_comm

  integer, parameter, public :: IDK = int32

  integer, parameter, public :: FUNDAL_ERR_FPTR_DEV_NOT_ALLOCATED = 101
  integer, parameter, public :: FUNDAL_ERR_NO_DEVICE = 102
  integer, parameter, public :: FUNDAL_ERR_NOT_REGISTERED = 103
  integer, parameter, public :: FUNDAL_ERR_DEV_ID_MISMATCH = 104
  integer, parameter, public :: FUNDAL_ERR_NOT_CONTIGUOUS = 105
  integer, parameter, public :: FUNDAL_ERR_MEMCPY_FAILED = 106
  integer, parameter, public :: FUNDAL_ERR_SHAPE_MISMATCH = 107
  integer, parameter, public :: FUNDAL_ERR_INVALID_ARGUMENT = 108
  integer, parameter, public :: FUNDAL_ERR_BACKEND = 109
  integer, parameter, public :: FUNDAL_ERR_CORRUPTED = 110

  integer, parameter, public :: FUNDAL_REGISTRY_OFF = 0, FUNDAL_REGISTRY_WARN = 1, FUNDAL_REGISTRY_ERROR = 2
  integer(IDK), parameter, public :: FUNDAL_DEVICE_HOST = 0, FUNDAL_DEVICE_GPU = 1
  integer, parameter, public :: FUNDAL_SPACE_DEVICE = 200, FUNDAL_SPACE_PINNED = 201, FUNDAL_SPACE_MANAGED = 202

contains

  !> What a status means in general. dev_last_error() has the particulars.
  pure function dev_error_message(ierr) result(message)
    integer, intent(in) :: ierr
    character(:), allocatable :: message
    character(11) :: number

    select case (ierr)
    case (0)
      message = 'no error'
    case (FUNDAL_ERR_FPTR_DEV_NOT_ALLOCATED)
      message = 'device array not allocated: out of memory, or its size overflows'
    case (FUNDAL_ERR_NO_DEVICE)
      message = 'no device with that number, or no GPU where one is required'
    case (FUNDAL_ERR_NOT_REGISTERED)
      message = 'memory not allocated by FUNDAL, already freed, or beyond the end of its array'
    case (FUNDAL_ERR_DEV_ID_MISMATCH)
      message = 'dev_id is not the device that holds the array'
    case (FUNDAL_ERR_NOT_CONTIGUOUS)
      message = 'the array is not contiguous'
    case (FUNDAL_ERR_MEMCPY_FAILED)
      message = 'the GPU runtime reported a failed copy'
    case (FUNDAL_ERR_SHAPE_MISMATCH)
      message = 'the shapes do not match'
    case (FUNDAL_ERR_INVALID_ARGUMENT)
      message = 'invalid argument or setting'
    case (FUNDAL_ERR_BACKEND)
      message = 'the back end failed'
    case (FUNDAL_ERR_CORRUPTED)
      message = 'a file is damaged, or memory is corrupted by a write outside an array or to a freed one'
    case default
      write (number, '(i0)') ierr
      message = 'unknown error code '//trim(number)
    end select
  end function dev_error_message

end module fundal_env
