#include "fundal.H"
!> The heat equation in a periodic cube, whose sine mode decays as exp(-3t).
program heat
  use, intrinsic :: iso_fortran_env, only: real64
  use fundal
  implicit none

  integer, parameter :: N = 48, STEPS = 200
  real(real64), parameter :: H = 8*atan(1.0_real64)/N, RATE = 0.125_real64, DT = RATE*H**2
  real(real64), pointer :: u(:, :, :), next(:, :, :), spare(:, :, :)
  real(real64), allocatable :: initial(:, :, :), final(:, :, :)
  real(real64) :: error
  integer :: i, j, k, step

  call dev_init()
  allocate (initial(N, N, N), final(N, N, N))
  do concurrent(i=1:N, j=1:N, k=1:N)
    initial(i, j, k) = sin(i*H)*sin(j*H)*sin(k*H)
  end do
  call dev_alloc(u, lbounds=[0, 0, 0], ubounds=[N + 1, N + 1, N + 1], init_value=0.0_real64, label='u')
  call dev_alloc(next, lbounds=lbound(u), ubounds=ubound(u), init_value=0.0_real64, label='next')
  call dev_copy(u(1:N, 1:N, 1:N), initial)

  do step = 1, STEPS
    call wrap_ghost_cells(u)
    call diffuse(u, next)
    spare => u
    u => next
    next => spare
  end do

  call dev_copy(final, u(1:N, 1:N, 1:N))
  call dev_free(u)
  call dev_free(next)
  error = maxval(abs(final - exp(-3*STEPS*DT)*initial))
  deallocate (initial, final)
  print '(a, i0, a, i0, 3a, es8.2)', 'Heat equation, ', N, '^3 cells, ', STEPS, ' steps on the ', dev_backend_name(), &
    ' back end: largest error ', error
  if (.not. error < 1e-3_real64) error stop 'the result is not the analytic solution'

contains

  subroutine wrap_ghost_cells(a)
    real(real64), intent(inout) :: a(0:, 0:, 0:)

    call dev_copy(a(0, :, :), a(N, :, :))
    call dev_copy(a(N + 1, :, :), a(1, :, :))
    call dev_copy(a(:, 0, :), a(:, N, :))
    call dev_copy(a(:, N + 1, :), a(:, 1, :))
    call dev_copy(a(:, :, 0), a(:, :, N))
    call dev_copy(a(:, :, N + 1), a(:, :, 1))
  end subroutine wrap_ghost_cells

  subroutine diffuse(a, b)
    real(real64), intent(in) :: a(0:, 0:, 0:)
    real(real64), intent(inout) :: b(0:, 0:, 0:)
    integer :: i, j, k

    !$acc parallel loop collapse(3) DEVICEVAR(a, b)
    !$omp OMPLOOP collapse(3) DEVICEPTR(a, b)
    do k = 1, N
      do j = 1, N
        do i = 1, N
          b(i, j, k) = a(i, j, k) + RATE*(a(i - 1, j, k) + a(i + 1, j, k) + a(i, j - 1, k) + a(i, j + 1, k) + &
                                          a(i, j, k - 1) + a(i, j, k + 1) - 6*a(i, j, k))
        end do
      end do
    end do
  end subroutine diffuse

end program heat
