#include "fundal.H"
!> The compressible Euler equations: sixth-order central differences in space, fourth-order Runge-Kutta in time.
!> Arrays are q(i, j, k, v), where v counts density, three momenta and energy.
module euler
  use, intrinsic :: iso_fortran_env, only: real64
  use fundal
  use fundal_halo
  use mpi_f08, only: MPI_Comm
  implicit none
  private
  public :: solver, GAMMA

  real(real64), parameter :: GAMMA = 1.4_real64
  integer, parameter :: G = 3 ! ghost layers

  type :: solver
    integer :: n(3)
    real(real64) :: h(3)
    real(real64), pointer, dimension(:, :, :, :) :: q, start, total, rate
    real(real64), pointer :: crossings(:, :, :)
    type(dev_halo) :: halo
  contains
    procedure :: create
    procedure :: update_crossings
    procedure :: step
    procedure :: destroy
  end type solver

contains

  subroutine create(self, comm, n, h)
    class(solver), intent(inout) :: self
    type(MPI_Comm), intent(in) :: comm
    integer, intent(in) :: n(3)
    real(real64), intent(in) :: h(3)

    self%n = n
    self%h = h
    call dev_alloc(self%q, lbounds=[1 - G, 1 - G, 1 - G, 1], ubounds=[n + G, 5], label='q')
    call dev_alloc(self%start, ubounds=[n, 5], label='q at the start of the step')
    call dev_alloc(self%total, ubounds=[n, 5], label='weighted sum of the rates')
    call dev_alloc(self%rate, ubounds=[n, 5], label='rate')
    call dev_alloc(self%crossings, ubounds=n, label='cells that sound crosses in unit time')
    call self%halo%create(comm, widths=[G, G, G])
    call self%halo%add(self%q)
  end subroutine create

  subroutine destroy(self)
    class(solver), intent(inout) :: self

    call self%halo%destroy()
    call dev_free(self%q)
    call dev_free(self%start)
    call dev_free(self%total)
    call dev_free(self%rate)
    call dev_free(self%crossings)
  end subroutine destroy

  !> How many cells a signal crosses in unit time, in each cell. NaN where the solution has broken down.
  subroutine update_crossings(self)
    class(solver), intent(inout) :: self

    call find_crossings(self%q, self%crossings, self%n, self%h)
  end subroutine update_crossings

  subroutine find_crossings(q, crossings, n, h)
    real(real64), intent(in) :: q(1 - G:, 1 - G:, 1 - G:, :), h(3)
    real(real64), intent(inout) :: crossings(:, :, :)
    integer, intent(in) :: n(3)
    real(real64) :: u, v, w, sound
    integer :: i, j, k

    !$acc parallel loop collapse(3) copyin(n, h) DEVICEVAR(q, crossings)
    !$omp OMPLOOP collapse(3) private(u, v, w, sound) DEVICEPTR(q, crossings)
    do k = 1, n(3)
      do j = 1, n(2)
        do i = 1, n(1)
          u = q(i, j, k, 2)/q(i, j, k, 1)
          v = q(i, j, k, 3)/q(i, j, k, 1)
          w = q(i, j, k, 4)/q(i, j, k, 1)
          sound = sqrt(GAMMA*(GAMMA - 1)*(q(i, j, k, 5)/q(i, j, k, 1) - (u**2 + v**2 + w**2)/2))
          crossings(i, j, k) = (abs(u) + sound)/h(1) + (abs(v) + sound)/h(2) + (abs(w) + sound)/h(3)
        end do
      end do
    end do
  end subroutine find_crossings

  subroutine step(self, dt)
    class(solver), intent(inout) :: self
    real(real64), intent(in) :: dt
    real(real64), parameter :: WEIGHT(4) = [1, 2, 2, 1]/6.0_real64, AHEAD(4) = [1, 1, 2, 0]/2.0_real64
    integer :: stage

    call dev_copy(self%start, self%q(1:self%n(1), 1:self%n(2), 1:self%n(3), :))
    call dev_fill(self%total, 0.0_real64)
    do stage = 1, 4
      call self%halo%start()
      call find_rate(self%q, self%rate, self%n, self%h, near_edge=.false.) ! while the messages travel
      call self%halo%finish()
      call find_rate(self%q, self%rate, self%n, self%h, near_edge=.true.)
      call advance(self%q, self%start, self%total, self%rate, self%n, dt*WEIGHT(stage), dt*AHEAD(stage), last=stage == 4)
    end do
  end subroutine step

  !> Minus the divergence of the fluxes, in the cells whose stencils reach ghost cells, or in the others.
  subroutine find_rate(q, rate, n, h, near_edge)
    real(real64), intent(in) :: q(1 - G:, 1 - G:, 1 - G:, :), h(3)
    real(real64), intent(inout) :: rate(:, :, :, :)
    integer, intent(in) :: n(3)
    logical, value :: near_edge
    real(real64) :: change(5), u(5), weight, speed, pressure
    integer :: i, j, k, axis, reach, v

    !$acc parallel loop collapse(3) private(change, u) copyin(n, h) DEVICEVAR(q, rate)
    !$omp OMPLOOP collapse(3) private(change, u, weight, speed, pressure) DEVICEPTR(q, rate)
    do k = 1, n(3)
      do j = 1, n(2)
        do i = 1, n(1)
          if (near_edge .neqv. min(i, j, k, n(1) + 1 - i, n(2) + 1 - j, n(3) + 1 - k) <= G) cycle
          change = 0
          do axis = 1, 3
            do reach = -G, G
              if (reach == 0) cycle
              do v = 1, 5
                u(v) = q(i + merge(reach, 0, axis == 1), j + merge(reach, 0, axis == 2), k + merge(reach, 0, axis == 3), v)
              end do
              weight = sign(1, reach)*merge(45, merge(-9, 1, abs(reach) == 2), abs(reach) == 1)/(60*h(axis))
              speed = u(1 + axis)/u(1)
              pressure = (GAMMA - 1)*(u(5) - (u(2)**2 + u(3)**2 + u(4)**2)/(2*u(1)))
              change = change - weight*speed*u
              change(1 + axis) = change(1 + axis) - weight*pressure
              change(5) = change(5) - weight*speed*pressure
            end do
          end do
          rate(i, j, k, :) = change
        end do
      end do
    end do
  end subroutine find_rate

  subroutine advance(q, start, total, rate, n, weight, ahead, last)
    real(real64), intent(inout) :: q(1 - G:, 1 - G:, 1 - G:, :), total(:, :, :, :)
    real(real64), intent(in) :: start(:, :, :, :), rate(:, :, :, :)
    integer, intent(in) :: n(3)
    real(real64), value :: weight, ahead
    logical, value :: last
    integer :: i, j, k, v

    !$acc parallel loop collapse(4) copyin(n) DEVICEVAR(q, start, total, rate)
    !$omp OMPLOOP collapse(4) DEVICEPTR(q, start, total, rate)
    do v = 1, 5
      do k = 1, n(3)
        do j = 1, n(2)
          do i = 1, n(1)
            total(i, j, k, v) = total(i, j, k, v) + weight*rate(i, j, k, v)
            q(i, j, k, v) = start(i, j, k, v) + merge(total(i, j, k, v), ahead*rate(i, j, k, v), last)
          end do
        end do
      end do
    end do
  end subroutine advance

end module euler
