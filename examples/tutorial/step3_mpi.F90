#include "fundal.H"
!> Tutorial, step 3: the same plate, cut into a strip for each MPI rank.
program step3_mpi
  use, intrinsic :: iso_fortran_env, only: real64
  use fundal
  use fundal_exchange
  use fundal_halo
  use fundal_mpih_object
  use mpi_f08
  implicit none

  integer, parameter :: N = 64, STEPS = 100
  real(real64), pointer :: u(:, :), next(:, :)
  real(real64) :: heat, hottest
  type(mpih_object) :: mpih
  type(MPI_Comm) :: strips
  type(dev_halo) :: halo
  integer :: step, first, last

  call mpih%initialize(do_mpi_init=.true., do_device_init=.true.)
  first = N*mpih%myrank/mpih%procs_number + 1
  last = N*(mpih%myrank + 1)/mpih%procs_number
  call dev_alloc(u, lbounds=[0, first - 1], ubounds=[N + 1, last + 1], init_value=0.0_real64, label='u')
  call dev_alloc_like(next, u, init_value=0.0_real64, label='next')
  call dev_fill(u(25:40, max(25, first):min(40, last)), 1.0_real64)

  call MPI_Cart_create(MPI_COMM_WORLD, 2, [1, mpih%procs_number], [.true., .true.], .false., strips)
  call halo%create(strips, widths=[1, 1])
  do step = 1, STEPS
    call halo%exchange(u)
    call diffuse(u, next)
    call dev_copy(u, next)
  end do

  heat = dev_global_sum(u(1:N, first:last), strips)
  hottest = dev_global_maxval(u(1:N, first:last), strips)
  if (mpih%myrank == 0) print '(a, f0.6, a, f8.6)', 'heat ', heat, ', hottest ', hottest
  call halo%destroy()
  call dev_free(u)
  call dev_free(next)
  call mpih%finalize()

contains

  subroutine diffuse(a, b)
    real(real64), intent(in) :: a(0:, 0:)
    real(real64), intent(inout) :: b(0:, 0:)
    integer :: i, j

    !$acc parallel loop collapse(2) DEVICEVAR(a, b)
    !$omp OMPLOOP collapse(2) DEVICEPTR(a, b)
    do j = 1, size(a, 2) - 2
      do i = 1, N
        b(i, j) = (4*a(i, j) + a(i - 1, j) + a(i + 1, j) + a(i, j - 1) + a(i, j + 1))/8
      end do
    end do
  end subroutine diffuse

end program step3_mpi
