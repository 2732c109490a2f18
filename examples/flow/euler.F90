#include "fundal.H"
!> The compressible Euler equations: sixth-order central differences in space, fourth-order Runge-Kutta in time.
!> Arrays are q(i, j, k, v), where v counts density, three momenta and energy.
module euler
  use, intrinsic :: iso_fortran_env, only: real64
  use fundal
  use fundal_exchange
  use fundal_halo
  use mpi_f08, only: MPI_Comm
  implicit none
  private
  public :: solver, GAMMA, TIME_NOW, STEPS_DONE, NEXT_STEP, FASTEST

  real(real64), parameter :: GAMMA = 1.4_real64
  integer, parameter :: G = 3 ! ghost layers

  ! What the clock holds. It lives on the device, so that the host need not wait to learn the length of a step.
  integer, parameter :: TIME_NOW = 1, STEPS_DONE = 2, NEXT_STEP = 3, FASTEST = 4

  type :: solver
    integer :: n(3)
    real(real64) :: h(3), courant, duration
    real(real64), pointer, dimension(:, :, :, :) :: q, start, total, rate
    real(real64), pointer :: crossings(:, :, :), clock(:)
    type(MPI_Comm) :: comm
    type(dev_halo) :: halo
    type(dev_stream), allocatable :: queue ! OpenMP has none to share, so there it stays absent, and every call waits
  contains
    procedure :: create
    procedure :: choose_step
    procedure :: step
    procedure :: destroy
  end type solver

contains

  subroutine create(self, comm, n, h, courant, duration)
    class(solver), intent(inout) :: self
    type(MPI_Comm), intent(in) :: comm
    integer, intent(in) :: n(3)
    real(real64), intent(in) :: h(3), courant, duration

    self%comm = comm
    self%n = n
    self%h = h
    self%courant = courant
    self%duration = duration
    call dev_alloc(self%q, lbounds=[1 - G, 1 - G, 1 - G, 1], ubounds=[n + G, 5], label='q')
    call dev_alloc(self%start, ubounds=[n, 5], label='q at the start of the step')
    call dev_alloc(self%total, ubounds=[n, 5], label='weighted sum of the rates')
    call dev_alloc(self%rate, ubounds=[n, 5], label='rate')
    call dev_alloc(self%crossings, ubounds=n, label='cells that sound crosses in unit time')
    call dev_alloc(self%clock, ubounds=[FASTEST], init_value=0.0_real64, label='clock')
    call self%halo%create(comm, widths=[G, G, G])
#ifdef _OPENACC
    allocate (self%queue)
    call self%queue%wrap_acc_queue(1)
#endif
  end subroutine create

  subroutine destroy(self)
    class(solver), intent(inout) :: self

    call self%halo%destroy()
    call dev_free(self%q)
    call dev_free(self%start)
    call dev_free(self%total)
    call dev_free(self%rate)
    call dev_free(self%crossings)
    call dev_free(self%clock)
    if (allocated(self%queue)) call self%queue%destroy()
  end subroutine destroy

  subroutine choose_step(self)
    class(solver), intent(inout) :: self

    call find_crossings(self%q, self%crossings, self%n, self%h)
    call dev_global_reduce(self%clock(FASTEST), self%crossings, FUNDAL_OP_MAX, self%comm, stream=self%queue, wait=.false.)
    call find_next_step(self%clock, self%courant, self%duration)
  end subroutine choose_step

  !> How many cells a signal crosses in unit time, in each cell. NaN where the solution has broken down.
  subroutine find_crossings(q, crossings, n, h)
    real(real64), intent(in) :: q(1 - G:, 1 - G:, 1 - G:, :), h(3)
    real(real64), intent(inout) :: crossings(:, :, :)
    integer, intent(in) :: n(3)
    real(real64) :: u, v, w, sound
    integer :: i, j, k

    !$acc parallel loop collapse(3) copyin(n, h) DEVICEVAR(q, crossings) async(1)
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

  !> At the end, or once the solution has broken down, the step is 0 and changes nothing.
  subroutine find_next_step(clock, courant, duration)
    real(real64), intent(inout) :: clock(FASTEST)
    real(real64), value :: courant, duration
    integer :: once

    !$acc parallel loop DEVICEVAR(clock) async(1)
    !$omp OMPLOOP DEVICEPTR(clock)
    do once = 1, 1
      clock(NEXT_STEP) = courant/clock(FASTEST)
      if (clock(TIME_NOW) + clock(NEXT_STEP) >= duration) clock(NEXT_STEP) = duration - clock(TIME_NOW)
      if (.not. clock(FASTEST) <= huge(duration)) clock(NEXT_STEP) = 0
    end do
  end subroutine find_next_step

  subroutine advance_clock(clock, duration)
    real(real64), intent(inout) :: clock(FASTEST)
    real(real64), value :: duration
    integer :: once

    !$acc parallel loop DEVICEVAR(clock) async(1)
    !$omp OMPLOOP DEVICEPTR(clock)
    do once = 1, 1
      if (clock(NEXT_STEP) > 0) clock(STEPS_DONE) = clock(STEPS_DONE) + 1
      clock(TIME_NOW) = merge(duration, clock(TIME_NOW) + clock(NEXT_STEP), clock(NEXT_STEP) >= duration - clock(TIME_NOW))
    end do
  end subroutine advance_clock

  !> Queues the step that has been chosen, and chooses the next.
  subroutine step(self)
    class(solver), intent(inout) :: self
    real(real64), parameter :: WEIGHT(4) = [1, 2, 2, 1]/6.0_real64, AHEAD(4) = [1, 1, 2, 0]/2.0_real64
    integer :: stage

    call dev_copy(self%start, self%q(1:self%n(1), 1:self%n(2), 1:self%n(3), :), stream=self%queue)
    call dev_fill(self%total, 0.0_real64, stream=self%queue)
    do stage = 1, 4
      call self%halo%start(self%q, stream=self%queue, wait=.false.)
      call find_rate(self%q, self%rate, self%n, self%h, near_edge=.false.) ! while the messages travel
      call self%halo%finish(self%q, stream=self%queue, wait=.false.)
      call find_rate(self%q, self%rate, self%n, self%h, near_edge=.true.)
      call advance(self%q, self%start, self%total, self%rate, self%clock, self%n, WEIGHT(stage), AHEAD(stage), last=stage == 4)
    end do
    call advance_clock(self%clock, self%duration)
    call self%choose_step()
  end subroutine step

  !> Minus the divergence of the fluxes, in the cells whose stencils reach ghost cells, or in the others.
  subroutine find_rate(q, rate, n, h, near_edge)
    real(real64), intent(in) :: q(1 - G:, 1 - G:, 1 - G:, :), h(3)
    real(real64), intent(inout) :: rate(:, :, :, :)
    integer, intent(in) :: n(3)
    logical, value :: near_edge
    real(real64) :: change(5), u(5), weight, speed, pressure
    integer :: i, j, k, axis, reach, v

    !$acc parallel loop collapse(3) private(change, u) copyin(n, h) DEVICEVAR(q, rate) async(1)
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

  subroutine advance(q, start, total, rate, clock, n, weight, ahead, last)
    real(real64), intent(inout) :: q(1 - G:, 1 - G:, 1 - G:, :), total(:, :, :, :)
    real(real64), intent(in) :: start(:, :, :, :), rate(:, :, :, :), clock(FASTEST)
    integer, intent(in) :: n(3)
    real(real64), value :: weight, ahead
    logical, value :: last
    integer :: i, j, k, v

    !$acc parallel loop collapse(4) copyin(n) DEVICEVAR(q, start, total, rate, clock) async(1)
    !$omp OMPLOOP collapse(4) DEVICEPTR(q, start, total, rate, clock)
    do v = 1, 5
      do k = 1, n(3)
        do j = 1, n(2)
          do i = 1, n(1)
            if (clock(NEXT_STEP) <= 0) cycle
            total(i, j, k, v) = total(i, j, k, v) + (clock(NEXT_STEP)*weight)*rate(i, j, k, v)
            q(i, j, k, v) = start(i, j, k, v) + merge(total(i, j, k, v), (clock(NEXT_STEP)*ahead)*rate(i, j, k, v), last)
          end do
        end do
      end do
    end do
  end subroutine advance

end module euler
