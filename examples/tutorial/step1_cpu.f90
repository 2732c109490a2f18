!> Tutorial, step 1: heat spreads from a hot square on a periodic plate, on the CPU.
program step1_cpu
  use, intrinsic :: iso_fortran_env, only: real64
  implicit none

  integer, parameter :: N = 64, STEPS = 100
  real(real64), allocatable :: u(:, :), next(:, :)
  integer :: step

  allocate (u(0:N + 1, 0:N + 1), next(0:N + 1, 0:N + 1), source=0.0_real64)
  u(25:40, 25:40) = 1
  do step = 1, STEPS
    u(0, :) = u(N, :)
    u(N + 1, :) = u(1, :)
    u(:, 0) = u(:, N)
    u(:, N + 1) = u(:, 1)
    call diffuse(u, next)
    u = next
  end do
  print '(a, f0.6, a, f8.6)', 'heat ', sum(u(1:N, 1:N)), ', hottest ', maxval(u(1:N, 1:N))
  deallocate (u, next)

contains

  subroutine diffuse(a, b)
    real(real64), intent(in) :: a(0:, 0:)
    real(real64), intent(inout) :: b(0:, 0:)
    integer :: i, j

    do j = 1, size(a, 2) - 2
      do i = 1, N
        b(i, j) = (4*a(i, j) + a(i - 1, j) + a(i + 1, j) + a(i, j - 1) + a(i, j + 1))/8
      end do
    end do
  end subroutine diffuse

end program step1_cpu
