#include "fundal.H"
!> Tutorial, step 2: the same plate, with its arrays and its loop on the GPU.
program step2_gpu
  use, intrinsic :: iso_fortran_env, only: real64
  use fundal
  implicit none

  integer, parameter :: N = 64, STEPS = 100
  real(real64), pointer :: u(:, :), next(:, :)
  integer :: step

  call dev_init()
  call dev_alloc(u, lbounds=[0, 0], ubounds=[N + 1, N + 1], init_value=0.0_real64, label='u')
  call dev_alloc_like(next, u, init_value=0.0_real64, label='next')
  call dev_fill(u(25:40, 25:40), 1.0_real64)
  do step = 1, STEPS
    call dev_copy(u(0, :), u(N, :))
    call dev_copy(u(N + 1, :), u(1, :))
    call dev_copy(u(:, 0), u(:, N))
    call dev_copy(u(:, N + 1), u(:, 1))
    call diffuse(u, next)
    call dev_copy(u, next)
  end do
  print '(a, f0.6, a, f8.6)', 'heat ', dev_sum(u(1:N, 1:N)), ', hottest ', dev_maxval(u(1:N, 1:N))
  call dev_free(u)
  call dev_free(next)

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

end program step2_gpu
