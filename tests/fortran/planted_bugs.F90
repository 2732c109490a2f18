#include "fundal.H"
!> Each argument names a bug that a GPU punishes. The program must not get to its end. It never calls dev_init.
program planted_bugs
  use checks
  use fundal
#ifdef WITH_MPI
  use mpi_f08
#endif
  implicit none

  integer, parameter :: N = 1000
  real, pointer :: pressure(:), pinned(:)
  real, allocatable, target :: twin(:)
  type(dev_stream) :: stream
  integer :: i

  call dev_alloc(pressure, [N], init_value=1.0, label='pressure')
  call double(pressure) ! memory must be closed again after a region
  allocate (twin(N), source=1.0)
  call dev_alloc_unstr(twin, init_value=0.0)

  select case (scenario())
  case ('host_read')
    call check(pressure(11) == 2, 'a read')
  case ('do_concurrent')
    do concurrent(i=1:N)
      pressure(i) = real(i)
    end do
  case ('write')
    write (*, *) pressure
  case ('contiguous_dummy')
    call take_contiguous(pressure(::2))
  case ('region_on_host')
    !$acc parallel loop if(.false.)
    !$omp OMPLOOP if(target: .false.)
    do i = 1, N
      pressure(i) = 0
    end do
  case ('missing_upload')
    call double(twin)
    call dev_memcpy_from_device_unstr(twin)
    call check(all(twin == 2), 'wrong values')
  case ('missing_download')
    call dev_memcpy_to_device_unstr(twin)
    call double(twin)
    call check(all(twin == 2), 'wrong values')
  case ('missing_wait')
    call dev_alloc(pinned, [N], init_value=5.0, space=FUNDAL_SPACE_PINNED)
    call stream%create(FUNDAL_STREAM_NON_BLOCKING)
    call dev_copy(pressure, pinned, stream=stream)
    call double(pressure)
    call stream%sync()
    call check(dev_minval(pressure) == 10, 'wrong values')
#ifdef WITH_MPI
  case ('given_to_mpi')
    call MPI_Init()
    call MPI_Sendrecv(pressure(1), N, MPI_REAL, 0, 0, twin, N, MPI_REAL, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE)
    call MPI_Finalize()
#endif
  end select

contains

  subroutine double(a)
    real, intent(inout) :: a(:)
    integer :: k

    !$acc parallel loop present(a)
    !$omp OMPLOOP
    do k = 1, N
      a(k) = 2*a(k)
    end do
  end subroutine double

  subroutine take_contiguous(a)
    real, intent(inout), contiguous :: a(:)

    call dev_fill(a, 0.0)
  end subroutine take_contiguous

end program planted_bugs
