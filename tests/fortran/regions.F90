#include "fundal.H"
!> Correct programs that find their twins in many ways. Each must give on the emulated back end what it gives on a GPU.
module region_cases
  use checks
  use fundal
  implicit none
  private
  public :: twins_as_arguments, twin_in_a_type, directives, late_regions, update_after_a_task, threads, explicit_loops

  integer, parameter :: N = 1000

  type :: holder
    integer :: step = 0
    integer, allocatable :: values(:)
  end type holder

contains

  subroutine make_twin(a)
    integer, allocatable, intent(out), target :: a(:)

    allocate (a(N), source=1)
    call dev_alloc_unstr(a)
    call dev_memcpy_to_device_unstr(a)
  end subroutine make_twin

  subroutine check_and_free(a, expected, what)
    integer, intent(inout), target :: a(:)
    integer, intent(in) :: expected
    character(*), intent(in) :: what

    if (devtype == FUNDAL_DEVICE_GPU) call check(all(a == 1), what//': the host array is left alone')
    call dev_memcpy_from_device_unstr(a)
    call check(all(a == expected), what)
    call dev_free_unstr(a)
  end subroutine check_and_free

  subroutine add_to_assumed_shape(a, amount)
    integer, intent(inout) :: a(:)
    integer, value :: amount
    integer :: i

    !$acc parallel loop present(a)
    !$omp OMPLOOP
    do i = 1, size(a)
      a(i) = a(i) + amount
    end do
  end subroutine add_to_assumed_shape

  subroutine add_to_explicit_shape(a)
    integer, intent(inout) :: a(N)
    integer :: i

    !$acc parallel loop present(a(2:N))
    !$omp OMPLOOP map(a(2:N))
    do i = 2, N
      a(i) = a(i) + 10
    end do
    call add_to_assumed_shape(a(1:1), 10)
  end subroutine add_to_explicit_shape

  subroutine add_to_allocatable(a)
    integer, allocatable, intent(inout) :: a(:)
    integer :: i, total

    total = 0
    !$acc parallel loop reduction(+:total)
    !$omp OMPLOOP reduction(+:total) map(total)
    do i = 1, N
      a(i) = a(i) + 100
      total = total + a(i)
    end do
    call check(total == 112*N, 'a reduction over a twin')
  end subroutine add_to_allocatable

  subroutine twins_as_arguments()
    integer, allocatable, target :: a(:)

    call make_twin(a)
    call add_to_assumed_shape(a, 1)
    call add_to_explicit_shape(a)
    call add_to_allocatable(a)
    call check_and_free(a, 112, 'dummies of each sort')
  end subroutine twins_as_arguments

  subroutine twin_in_a_type()
#ifdef DEV_OAC
    type(holder), target :: box
    integer :: i

    call make_twin(box%values)
    !$acc data copy(box)
    !$acc parallel loop present(box%values)
    do i = 1, N
      box%values(i) = box%values(i) + 4
      if (i == 1) box%step = 7
    end do
    !$acc end data
    call check(box%step == 7, 'another component is written too')
    call check_and_free(box%values, 5, 'a component')
#endif
  end subroutine twin_in_a_type

  subroutine copy_by_device_address(seen, a)
    integer, intent(out) :: seen(N)
    integer, intent(in), target :: a(N)

    !$acc host_data use_device(a)
    !$omp target data use_device_addr(a)
    call dev_copy(seen, a)
    !$omp end target data
    !$acc end host_data
  end subroutine copy_by_device_address

  subroutine directives()
    integer, allocatable, target :: a(:)
    integer :: seen(N)

    call make_twin(a)
    a(:2) = 5
    !$acc update device(a(1:2)) wait(1, 2)
    !$omp target update to(a(1:2))
    call add_to_assumed_shape(a, 1)
    !$acc update self(a)
    !$omp target update from(a)
    call check(all(a(:2) == 6) .and. all(a(3:) == 2), 'update directives move a twin')
    call add_to_assumed_shape(a, 1)
    call copy_by_device_address(seen, a)
    call check(seen(N) == 3, 'use_device gives the twin')
    call dev_free_unstr(a)
  end subroutine directives

  subroutine add_later(d)
    integer, intent(inout) :: d(:)
    integer :: i, round

    do round = 1, 3
      !$acc parallel loop async(70000) wait(1, 2) num_gangs(2) DEVICEVAR(d)
      !$omp OMPLOOP nowait depend(inout: round) DEVICEPTR(d)
      do i = 1, N
        d(i) = d(i) + 1
      end do
    end do
    !$acc wait
    !$omp taskwait
  end subroutine add_later

  subroutine late_regions()
    integer, pointer :: d(:)

    call dev_alloc(d, [N], init_value=0)
    !$omp parallel num_threads(2)
    !$omp single
    call add_later(d)
    !$omp end single
    !$omp end parallel
    call check(dev_sum(d) == 3*N, 'nowait and async regions')
    call dev_free(d)
  end subroutine late_regions

  subroutine update_after_a_task()
#ifdef DEV_OMP
    integer, allocatable, target :: a(:)

    call make_twin(a)
    !$omp parallel num_threads(1)
    !$omp task shared(a) depend(out: a)
    a = 8
    !$omp end task
    !$omp target update to(a) nowait depend(in: a)
    !$omp end parallel
    if (devtype == FUNDAL_DEVICE_GPU) a = 1
    call check_and_free(a, 8, 'an update that depends on a task')
#endif
  end subroutine update_after_a_task

  !> Each thread has a part of one twin, and uses its host array while the others are in their regions.
  subroutine threads()
    integer, allocatable, target :: a(:)
    integer :: first, round

    call make_twin(a)
    !$omp parallel do num_threads(4) private(round)
    do first = 1, N, N/4
      associate (part => a(first:first + N/4 - 1))
        do round = 1, 200
          part = round
          call dev_memcpy_to_device_unstr(part)
          call add_to_assumed_shape(part, first)
          call dev_memcpy_from_device_unstr(part)
          call check(all(part == round + first), 'threads that share a twin')
        end do
      end associate
    end do
    call dev_free_unstr(a)
  end subroutine threads

  subroutine explicit_loops()
    integer, allocatable, target :: a(:)
    integer, pointer :: d(:), twin(:)
    integer :: ierr

    call make_twin(a)
    call dev_alloc(d, [N], init_value=2)
    call dev_loops_begin()
    a = a + d
    call add_to_assumed_shape(a, 4)
    call dev_memcpy_to_device_unstr(a, ierr=ierr)
    call check_refused(ierr, 108, 'dev_loops_end')
    call dev_twin_of(a, twin, ierr)
    call check_refused(ierr, 108, 'dev_loops_end')
    call dev_loops_end()
    call dev_loops_end(ierr)
    call check_refused(ierr, 108, 'no loops')
    call check_and_free(a, 7, 'plain statements between dev_loops_begin and dev_loops_end')
    call dev_free(d)
  end subroutine explicit_loops

end module region_cases

program regions
  use fundal
  use region_cases
  implicit none

  call dev_init()
  call twins_as_arguments()
  call twin_in_a_type()
  call directives()
  call late_regions()
  call update_after_a_task()
  call threads()
  if (dev_backend_name() == 'emulated') call explicit_loops()
end program regions
