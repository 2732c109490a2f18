#include "fundal.H"
module tracer_type
  use, intrinsic :: iso_fortran_env, only: real64
  implicit none
  type :: tracer
    real(real64) :: x = 0, speed = 0, mass = 0
    integer :: steps_left = 0
  end type tracer
end module tracer_type

module tracer_arrays
  use tracer_type, only: tracer
#define FUNDAL_ELEMENT type(tracer)
#include "fundal_generics.H"
end module tracer_arrays

!> Tracers in a periodic channel, which is cut into a stretch for each MPI rank. They drift from rank to rank, decay, and
!> deposit their mass on a grid, all on the device. Cell i reaches from x = i - 1 to x = i.
program particles
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use fundal
  use fundal_exchange
  use fundal_halo
  use fundal_mpih_object
  use mpi_f08
  use tracer_arrays
  use tracer_type
  implicit none

  integer, parameter :: CELLS = 100, RELEASED = 20000, STEPS = 40
  real(real64), parameter :: QUANTA_PER_MASS = 2.0_real64**40 ! leaves room for a mass of 2**23 in a cell
  type(tracer), pointer :: tracers(:)
  integer(int64), pointer :: quanta(:)
  type(mpih_object) :: mpih
  type(MPI_Comm) :: channel
  type(dev_migration) :: migration
  type(dev_halo) :: halo
  type(dev_index) :: cell_of_share
  integer :: n, step, first, last

  call mpih%initialize(do_mpi_init=.true., do_device_init=.true.)
  first = CELLS*mpih%myrank/mpih%procs_number + 1
  last = CELLS*(mpih%myrank + 1)/mpih%procs_number
  call MPI_Cart_create(MPI_COMM_WORLD, 1, [mpih%procs_number], [.true.], .false., channel)
  call migration%create(channel)
  call halo%create(channel, widths=[1])
  call dev_alloc(quanta, lbounds=[first - 1], ubounds=[last + 1], label='quanta')

  ! Rank 0 releases them all. The first step takes each to the rank that it belongs to.
  n = merge(RELEASED, 0, mpih%myrank == 0)
  call dev_alloc(tracers, [n], label='tracers')
  call dev_copy(tracers, released_tracers(n))
  do step = 1, STEPS
    call drift_and_migrate()
    call deposit()
  end do
  call compare_with_one_cpu()

  call cell_of_share%destroy()
  call halo%destroy()
  call migration%destroy()
  call dev_free(quanta)
  call dev_free(tracers)
  call mpih%finalize()

contains

  function released_tracers(count) result(new)
    integer, intent(in) :: count
    type(tracer) :: new(count)
    integer :: k

    do k = 1, count
      new(k) = tracer(x=mod(k, 997)/10.0_real64, speed=(mod(k, 23) - 7)/9.0_real64, mass=1.0_real64/k, steps_left=mod(k, 101))
    end do
  end function released_tracers

  subroutine drift_and_migrate()
    integer, pointer :: to(:)
    integer :: count

    call dev_alloc(to, [n])
    call drift(tracers(:n), to, mpih%procs_number)
    call migration%plan(to, count)
    if (count > size(tracers)) call dev_resize(tracers, [count + count/4])
    call migration%run(tracers(:count), tracers(:n))
    n = count
    call dev_free(to)
  end subroutine drift_and_migrate

  subroutine drift(own, to, ranks)
    type(tracer), intent(inout) :: own(:)
    integer, intent(out) :: to(:)
    integer, value :: ranks
    integer :: k

    !$acc parallel loop DEVICEVAR(own, to)
    !$omp OMPLOOP DEVICEPTR(own, to)
    do k = 1, size(own)
      own(k)%x = own(k)%x + own(k)%speed
      if (own(k)%x < 0) own(k)%x = own(k)%x + CELLS
      if (own(k)%x >= CELLS) own(k)%x = own(k)%x - CELLS
      own(k)%steps_left = own(k)%steps_left - 1
      to(k) = merge(((int(own(k)%x) + 1)*ranks - 1)/CELLS, -1, own(k)%steps_left > 0)
    end do
  end subroutine drift

  subroutine deposit()
    integer, pointer :: cell(:)
    integer(int64), pointer :: share(:)

    call dev_alloc(cell, [2*n])
    call dev_alloc(share, [2*n])
    call share_out(tracers(:n), cell, share, first - 1)
    call cell_of_share%create(cell)
    call dev_fill(quanta, 0_int64)
    call dev_scatter(quanta, share, cell_of_share, op=FUNDAL_OP_SUM)
    call halo%accumulate(quanta)
    call dev_free(cell)
    call dev_free(share)
  end subroutine deposit

  !> Each tracer's mass goes to the two cells whose centres are nearest. Positions count from 1, at cell `lowest`.
  subroutine share_out(own, cell, share, lowest)
    type(tracer), intent(in) :: own(:)
    integer, intent(out) :: cell(:)
    integer(int64), intent(out) :: share(:)
    integer, value :: lowest
    integer :: k, left

    !$acc parallel loop private(left) DEVICEVAR(own, cell, share)
    !$omp OMPLOOP private(left) DEVICEPTR(own, cell, share)
    do k = 1, size(own)
      left = int(own(k)%x + 0.5_real64)
      cell(2*k - 1) = left - lowest + 1
      cell(2*k) = left - lowest + 2
      share(2*k) = int(QUANTA_PER_MASS*own(k)%mass*(own(k)%x + 0.5_real64 - left), int64)
      share(2*k - 1) = int(QUANTA_PER_MASS*own(k)%mass, int64) - share(2*k)
    end do
  end subroutine share_out

  subroutine compare_with_one_cpu()
    type(tracer), allocatable :: whole(:)
    integer(int64) :: expected(0:CELLS + 1), found(first:last), right, total
    integer :: k, left

    allocate (whole, source=released_tracers(RELEASED))
    whole = pack(whole, whole%steps_left > STEPS)
    do k = 1, STEPS
      whole%x = whole%x + whole%speed
      where (whole%x < 0) whole%x = whole%x + CELLS
      where (whole%x >= CELLS) whole%x = whole%x - CELLS
    end do
    expected = 0
    do k = 1, size(whole)
      left = int(whole(k)%x + 0.5_real64)
      right = int(QUANTA_PER_MASS*whole(k)%mass*(whole(k)%x + 0.5_real64 - left), int64)
      expected(left:left + 1) = expected(left:left + 1) + [int(QUANTA_PER_MASS*whole(k)%mass, int64) - right, right]
    end do
    expected([1, CELLS]) = expected([1, CELLS]) + expected([CELLS + 1, 0])

    call dev_copy(found, quanta(first:last))
    total = dev_global_sum(quanta(first:last), channel)
    if (n /= count(int(whole%x) + 1 >= first .and. int(whole%x) + 1 <= last)) error stop 'wrong number of tracers'
    if (any(found /= expected(first:last))) error stop 'wrong deposit'
    if (mpih%myrank == 0) print '(i0, a, f0.6)', size(whole), ' tracers are left, with a mass of ', total/QUANTA_PER_MASS
  end subroutine compare_with_one_cpu
end program particles
