#include "fundal.H"
!> Solves laplacian(u) = f in a periodic cube by Fourier transforms, on pencils. usage: mpirun -n RANKS poisson
!>
!> Each pencil has its long axis first, where the transform wants it: x(i, j, k), y(j, k, i) and z(k, i, j).
program poisson
  use, intrinsic :: iso_fortran_env, only: real64
  use fft, only: transform, FORWARD, BACKWARD
  use fundal
  use fundal_exchange
  use fundal_mpih_object
  use mpi_f08
  implicit none

  integer, parameter :: N(3) = [48, 45, 50]
  real(real64), parameter :: PI = 4*atan(1.0_real64)
  type :: pencil
    integer :: lower(3), upper(3) !< along x, y and z
    complex(real64), pointer :: values(:, :, :)
  end type pencil
  type(mpih_object) :: mpih
  type(pencil) :: pencils(3)
  type(dev_redistribution) :: onwards(2), back(2)
  complex(real64), allocatable :: f(:, :, :), u(:, :, :)
  real(real64), allocatable :: exact(:, :, :)
  real(real64) :: error
  integer :: grid(2), axis

  call mpih%initialize(do_mpi_init=.true., do_device_init=.true.)
  grid = 0
  call MPI_Dims_create(mpih%procs_number, 2, grid)
  do axis = 1, 3
    associate (p => pencils(axis))
      call dev_pencil_bounds(N, grid, mpih%myrank, axis, p%lower, p%upper)
      call dev_alloc(p%values, lbounds=cshift(p%lower, axis - 1), ubounds=cshift(p%upper, axis - 1))
    end associate
  end do
  do axis = 1, 2
    call plan(onwards(axis), from=axis, to=axis + 1)
    call plan(back(axis), from=axis + 1, to=axis)
  end do
  call set_problem(pencils(1)%lower, pencils(1)%upper)

  call dev_copy(pencils(1)%values, f)
  call transform(pencils(1)%values, FORWARD)
  do axis = 1, 2
    call onwards(axis)%run(pencils(axis + 1)%values, pencils(axis)%values)
    call transform(pencils(axis + 1)%values, FORWARD)
  end do
  call divide_by_wave_numbers(pencils(3)%values, lbound(pencils(3)%values), ubound(pencils(3)%values))
  do axis = 2, 1, -1
    call transform(pencils(axis + 1)%values, BACKWARD)
    call back(axis)%run(pencils(axis)%values, pencils(axis + 1)%values)
  end do
  call transform(pencils(1)%values, BACKWARD)
  call dev_assign_from_device(u, pencils(1)%values)

  error = dev_global_maxval(abs(u - exact), MPI_COMM_WORLD)
  if (mpih%myrank == 0) print '(3a, i0, a, es8.2)', 'Poisson on ', dev_backend_name(), ', ranks: ', mpih%procs_number, &
    ', largest error ', error
  if (.not. error < 1e-13_real64) call mpih%error_stop('the result is not the exact solution')
  do axis = 1, 2
    call onwards(axis)%destroy()
    call back(axis)%destroy()
  end do
  do axis = 1, 3
    call dev_free(pencils(axis)%values)
  end do
  call mpih%finalize()

contains

  !> Both boxes are given in the order of the source's dimensions.
  subroutine plan(transpose, from, to)
    type(dev_redistribution), intent(inout) :: transpose
    integer, intent(in) :: from, to

    call transpose%create(MPI_COMM_WORLD, cshift(pencils(from)%lower, from - 1), cshift(pencils(from)%upper, from - 1), &
                          cshift(pencils(to)%lower, from - 1), cshift(pencils(to)%upper, from - 1), &
                          perm=cshift([1, 2, 3], to - from))
  end subroutine plan

  !> u = exp(sin x + cos y) sin 2z, whose mean is zero.
  subroutine set_problem(lower, upper)
    integer, intent(in) :: lower(3), upper(3)
    real(real64) :: at(3)
    integer :: i, j, k

    allocate (exact(lower(1):upper(1), lower(2):upper(2), lower(3):upper(3)))
    allocate (f(lower(1):upper(1), lower(2):upper(2), lower(3):upper(3)))
    do concurrent(i=lower(1):upper(1), j=lower(2):upper(2), k=lower(3):upper(3))
      at = 2*PI*([i, j, k] - 1)/N
      exact(i, j, k) = exp(sin(at(1)) + cos(at(2)))*sin(2*at(3))
      f(i, j, k) = (cos(at(1))**2 - sin(at(1)) + sin(at(2))**2 - cos(at(2)) - 4)*exact(i, j, k)
    end do
  end subroutine set_problem

  !> Also by the number of points, which the two transforms leave as a factor.
  subroutine divide_by_wave_numbers(z, lower, upper)
    integer, intent(in) :: lower(3), upper(3)
    complex(real64), intent(inout) :: z(lower(1):, lower(2):, lower(3):)
    integer :: i, j, k, squared

    !$acc parallel loop collapse(3) copyin(lower, upper) DEVICEVAR(z)
    !$omp OMPLOOP collapse(3) private(squared) DEVICEPTR(z)
    do j = lower(3), upper(3)
      do i = lower(2), upper(2)
        do k = lower(1), upper(1)
          squared = min(i - 1, N(1) + 1 - i)**2 + min(j - 1, N(2) + 1 - j)**2 + min(k - 1, N(3) + 1 - k)**2
          z(k, i, j) = z(k, i, j)*merge(0.0_real64, -1/(max(squared, 1)*real(product(N), real64)), squared == 0)
        end do
      end do
    end do
  end subroutine divide_by_wave_numbers

end program poisson
