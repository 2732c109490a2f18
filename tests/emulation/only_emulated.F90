#include "fundal.H"
module declared_step
  implicit none
  real :: step
  !$acc declare create(step)
contains
  subroutine update_whole_variable()
    step = 2
    !$acc update device(step)
  end subroutine update_whole_variable
end module declared_step

!> What a GPU leaves to chance, or cannot run at all, and the emulated back end settles. The argument names a case.
program only_emulated
  use checks
  use declared_step
  use fundal
  use kit, only: LARGE, add, add_later
  implicit none

  type :: node
    integer, allocatable :: values(:)
    type(node), pointer :: next => null()
  end type node

  integer :: size_class

  do size_class = 1, 2
    associate (n => merge(100, LARGE, size_class == 1))
      select case (scenario())
      case ('missing_wait')
        call missing_wait(n)
        call missing_wait_for_stream(n)
#ifdef DEV_OAC
      case ('missing_wait_between_queues')
        call missing_wait_between_queues(n, 1, 2)
        call missing_wait_between_queues(n, 2, 1)
      case ('dropped_update')
        call update_whole_variable()
#endif
      case ('empty_update')
        call empty_update(n, 0)
      case ('any_path')
        call any_path(n)
      case ('stand_in')
        call stand_in(n)
      case ('deallocated')
        call deallocated(n)
      case ('written_twice')
        call written_twice(n)
      case ('address_on_host')
        call address_on_host(n)
      case default
        error stop 'no such case'
      end select
    end associate
  end do

contains

  subroutine missing_wait(n)
    integer, intent(in) :: n
    integer, allocatable :: a(:)
    integer :: i

    allocate (a(n), source=1)
    !$acc data copyin(a)
    !$omp target data map(to: a)
    !$acc parallel loop async(1)
    !$omp target nowait depend(out: a)
    do i = 1, n
      a(i) = 2
    end do
    !$omp end target
    !$acc update self(a)
    !$omp target update from(a)
    call check(all(a == 1), 'an update does not wait for a region')
    !$acc update self(a) async(1)
    !$omp target update from(a) nowait depend(in: a)
    !$acc wait(2)
    call check(all(a == 1), 'a queued update has not arrived')
    !$acc wait(1)
    !$omp taskwait
    call check(all(a == 2), 'both arrive with the wait')
    !$omp end target data
    !$acc end data
  end subroutine missing_wait

  subroutine missing_wait_for_stream(n)
    integer, intent(in) :: n
    integer, pointer :: a(:), pinned(:)
    type(dev_stream) :: queue

    call queue%wrap_acc_queue(1)
    call dev_alloc(a, [n], init_value=1)
    call dev_alloc(pinned, [n], init_value=0, space=FUNDAL_SPACE_PINNED)
    call add_later(a, 1, queue=1)
    call dev_copy(pinned, a, stream=queue)
    call check(all(pinned == 0), 'work on a wrapped queue has not arrived')
    call queue%sync()
    call check(all(pinned == 2), 'the stream runs the region, and then the copy')
    call queue%destroy()
    call dev_free(a)
    call dev_free(pinned)
  end subroutine missing_wait_for_stream

#ifdef DEV_OAC
  subroutine missing_wait_between_queues(n, writer, reader)
    integer, intent(in) :: n, writer, reader
    integer, allocatable :: a(:), b(:)
    integer :: i

    allocate (a(n), b(n), source=1)
    !$acc data copy(a, b)
    call add_later(a, 1, writer)
    !$acc parallel loop async(reader)
    do i = 1, n
      b(i) = 10*a(i)
    end do
    !$acc wait
    !$acc end data
    call check(all(a == 2) .and. all(b == 10), 'a queue does not wait for another')
  end subroutine missing_wait_between_queues
#endif

  !> As on a rank with no particles.
  subroutine empty_update(n, used)
    integer, intent(in) :: n, used
    integer, allocatable :: a(:)

    allocate (a(n), source=1)
#ifdef DEV_OAC
    !$acc data copy(a)
    a = 2
    !$acc update device(a(1:used))
    !$acc end data
#else
    !$omp target data map(tofrom: a)
    a = 2
    !$omp target update to(a(1:used))
    !$omp end target data
#endif
    call check(all(a == 1), 'an update of no elements moves none')
  end subroutine empty_update

  subroutine any_path(n)
    integer, intent(in) :: n
    type(node), target :: first, second
    integer :: i

    first%next => second
    allocate (second%values(n), source=1)
    call dev_alloc_unstr(second%values, init_value=10)
    call dev_loops_begin()
    do i = 1, n
      first%next%values(i) = first%next%values(i) + 1
    end do
    call add(second%values, 100)
    second%values = 2*second%values
    call dev_loops_end()
    call check(all(second%values == 1), 'the host array is left alone')
    call check(dev_sum(second%values) == 222*n, 'plain loops and a region between them share the twin')
    call dev_free_unstr(second%values)
  end subroutine any_path

  !> CPU code stands in for a GPU library, and gets a device address.
  subroutine stand_in(n)
    integer, intent(in) :: n
    integer, allocatable :: a(:)

    allocate (a(n), source=3)
    !$acc data copy(a)
    !$omp target data map(a)
    call with_device_address(a, n, is_marked=.true.)
    call check(all(a == 3), 'the host array is left alone')
    !$omp end target data
    !$acc end data
    call check(all(a == 6), 'the result is kept')
  end subroutine stand_in

  subroutine address_on_host(n)
    integer, intent(in) :: n
    integer, allocatable :: a(:)

    allocate (a(n), source=3)
    !$acc enter data copyin(a)
    !$omp target enter data map(to: a)
    call with_device_address(a, n, is_marked=.false.)
  end subroutine address_on_host

  subroutine with_device_address(a, n, is_marked)
    integer, intent(in) :: n
    integer, intent(inout), target :: a(n)
    logical, intent(in) :: is_marked

    !$acc host_data use_device(a)
    !$omp target data use_device_addr(a)
    if (is_marked) call dev_loops_begin()
    call double(a, n)
    if (is_marked) call dev_loops_end()
    !$omp end target data
    !$acc end host_data
  end subroutine with_device_address

  subroutine double(a, n)
    integer, intent(in) :: n
    integer, intent(inout) :: a(n)

    a = 2*a
  end subroutine double

  !> Later regions must leave the freed memory alone.
  subroutine deallocated(n)
    integer, intent(in) :: n
    integer, allocatable :: forgotten(:), a(:)

    allocate (a(n), forgotten(100*n), source=1)
    !$acc enter data copyin(forgotten)
    !$omp target enter data map(to: forgotten)
    deallocate (forgotten)
    call add(a, 1)
    call check(all(a == 2), 'a region after the deallocation')
  end subroutine deallocated

  subroutine written_twice(n)
    integer, intent(in) :: n
    integer, allocatable, target :: a(:)
    integer, pointer :: twin(:)

    allocate (a(n), source=0)
    call dev_alloc_unstr(a, init_value=0)
    call dev_twin_of(a, twin)
    call dev_loops_begin()
    a(1::2) = 1
    twin(2::2) = 1
    call dev_loops_end()
    call check(dev_sum(a) == n, 'both are kept')
    call dev_free_unstr(a)
  end subroutine written_twice

end program only_emulated
