#include "fundal.H"
!> Correct programs with async and nowait, which must not mind that the emulated back end runs their work late.
module queued_programs
  use fundal
  use kit
  implicit none
  private
  public :: run_queued_programs

contains

  subroutine run_queued_programs()
    call run('queued_in_order', in_order)
    call run('queued_from_procedure', from_procedure)
#ifdef DEV_OAC
    call run('queued_small_variables', small_variables)
    call run('queued_temporary', temporary)
    call run('queued_with_library', with_library)
#endif
  end subroutine run_queued_programs

  subroutine in_order(n)
    integer, intent(in) :: n
    integer, allocatable :: a(:)
    integer :: i

    allocate (a(n), source=1)
    !$acc enter data copyin(a) async(1)
    !$omp target enter data map(to: a) nowait depend(out: a)
    !$acc parallel loop present(a) async(2) wait(1)
    !$omp target nowait depend(inout: a)
    do i = 1, n
      a(i) = a(i) + 1
    end do
    !$omp end target
    !$acc wait(2) async(3)
    !$acc parallel loop present(a) async(3)
    !$omp target nowait depend(inout: a)
    do i = 1, n
      a(i) = 10*a(i)
    end do
    !$omp end target
    !$acc exit data copyout(a) async(3)
    !$omp target exit data map(from: a) nowait depend(inout: a)
    !$acc wait(3)
    !$omp taskwait
    call show(a)
  end subroutine in_order

  subroutine from_procedure(n)
    integer, intent(in) :: n
    integer, allocatable :: a(:)

    allocate (a(n), source=1)
    !$acc data copy(a)
    !$omp target data map(a)
    call add_later(a(:10), 1, queue=1)
    call add_later(a(11:), 2, queue=2)
    call show(a)
    call wait_for_all()
    !$omp end target data
    !$acc end data
    call show(a)
  end subroutine from_procedure

#ifdef DEV_OAC
  subroutine small_variables(n)
    integer, intent(in) :: n
    integer, allocatable :: a(:)
    integer :: round, total, i

    allocate (a(n), source=1)
    total = 0
    !$acc data copy(a)
    do round = 1, 3
      call add_local_array(a, round)
      !$acc parallel loop reduction(+:total) async(1)
      do i = 1, n
        total = total + a(i)
      end do
    end do
    call show(a)
    call wait_for_all()
    !$acc end data
    call show(a)
    call show([total])
  end subroutine small_variables

  !> The region copies `amounts` in and out, and runs when it has gone.
  subroutine add_local_array(a, amount)
    integer, intent(inout) :: a(:)
    integer, intent(in) :: amount
    integer :: amounts(64), i

    amounts = amount
    !$acc parallel loop present(a) async(1)
    do i = 1, size(a)
      a(i) = a(i) + amounts(1 + mod(i, 64))
    end do
  end subroutine add_local_array

  subroutine temporary(n)
    integer, intent(in) :: n
    integer, allocatable :: a(:), work(:)
    integer :: i

    allocate (a(n), work(n), source=1)
    !$acc enter data copyin(a) create(work) async(1)
    !$acc parallel loop present(a, work) async(1)
    do i = 1, n
      work(i) = i
      a(i) = a(i) + work(i)
    end do
    !$acc exit data copyout(a) delete(work) async(1)
    deallocate (work)
    call wait_for_all()
    call show(a)
  end subroutine temporary

  subroutine with_library(n)
    integer, intent(in) :: n
    integer, pointer :: a(:), pinned(:)
    type(dev_stream) :: queue

    call queue%wrap_acc_queue(1)
    call dev_alloc(a, [n])
    call dev_alloc(pinned, [n], space=FUNDAL_SPACE_PINNED)
    call dev_fill(a, 4, stream=queue)
    call add_later(a, 1, queue=1)
    call dev_copy(pinned, a, stream=queue)
    !$acc wait(1)
    call show(pinned)
    call queue%destroy()
    call dev_free(a)
    call dev_free(pinned)
  end subroutine with_library
#endif

end module queued_programs
