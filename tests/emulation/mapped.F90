#include "fundal.H"
!> Arrays that only directives map. Many of these programs are wrong, in ways whose result on a GPU is determined.
module mapped_programs
  use DEVMODULE
  use fundal
  use kit
  implicit none
  private
  public :: run_mapped_programs

  type :: holder
    integer :: step
    integer, pointer :: values(:)
  end type holder

contains

  subroutine run_mapped_programs()
    call run('never_mapped', never_mapped)
    call run('missing_update', missing_update)
    call run('stale_upload', stale_upload)
    call run('missing_copyout', missing_copyout)
    call run('copyin_only', copyin_only)
    call run('nested_regions', nested_regions)
    call run('entered_twice', entered_twice)
    call run('finalised', finalised)
    call run('exit_inside_region', exit_inside_region)
    call run('part_updated', part_updated)
    call run('part_mapped', part_mapped)
    call run('stale_scalar', stale_scalar)
    call run('stale_component', stale_component)
    call run('pointers_swapped', pointers_swapped)
    call run('kept_on_host', kept_on_host)
    call run('constant_mapped', constant_mapped)
    call run('reduced', reduced)
    call run('asked_if_present', asked_if_present)
    call run('given_to_library', given_to_library)
    call run('device_address_used', device_address_used)
    call run('absent', absent)
    call run('partly_present', partly_present)
  end subroutine run_mapped_programs

  subroutine never_mapped(n)
    integer, intent(in) :: n
    integer, allocatable :: a(:)

    allocate (a(n), source=1)
    call add(a, 1)
    call show(a)
  end subroutine never_mapped

  subroutine missing_update(n)
    integer, intent(in) :: n
    integer, allocatable :: a(:)

    allocate (a(n), source=1)
    !$acc enter data copyin(a)
    !$omp target enter data map(to: a)
    call add(a, 1)
    call show(a)
    !$acc update self(a)
    !$omp target update from(a)
    call show(a)
    !$acc exit data delete(a)
    !$omp target exit data map(release: a)
  end subroutine missing_update

  subroutine stale_upload(n)
    integer, intent(in) :: n
    integer, allocatable :: a(:)

    allocate (a(n), source=1)
    !$acc data copy(a)
    !$omp target data map(a)
    a = 50
    call add(a, 1)
    !$omp end target data
    !$acc end data
    call show(a)
  end subroutine stale_upload

  subroutine missing_copyout(n)
    integer, intent(in) :: n
    integer, allocatable :: a(:)

    allocate (a(n), source=1)
    !$acc data copyin(a)
    !$omp target data map(to: a)
    call add(a, 1)
    !$omp end target data
    !$acc end data
    call show(a)
  end subroutine missing_copyout

  subroutine copyin_only(n)
    integer, intent(in) :: n
    integer, allocatable :: a(:), b(:)
    integer :: i

    allocate (a(n), b(n), source=1)
    !$acc parallel loop copyin(a) copyout(b)
    !$omp OMPLOOP map(to: a) map(from: b)
    do i = 1, n
      a(i) = i
      b(i) = a(i)
    end do
    call show(a)
    call show(b)
  end subroutine copyin_only

  subroutine nested_regions(n)
    integer, intent(in) :: n
    integer, allocatable :: a(:)

    allocate (a(n), source=1)
    !$acc data copy(a)
    !$omp target data map(a)
    a = 20
    !$acc data copy(a)
    !$omp target data map(a)
    call add(a, 1)
    !$omp end target data
    !$acc end data
    call show(a)
    !$omp end target data
    !$acc end data
    call show(a)
  end subroutine nested_regions

  subroutine entered_twice(n)
    integer, intent(in) :: n
    integer, allocatable :: a(:)
    integer :: time

    allocate (a(n))
    do time = 1, 2
      a = 10*time
      !$acc enter data copyin(a)
      !$omp target enter data map(to: a)
    end do
    call add(a, 1)
    do time = 1, 2
      !$acc exit data copyout(a)
      !$omp target exit data map(from: a)
      call show(a)
    end do
  end subroutine entered_twice

  subroutine finalised(n)
    integer, intent(in) :: n
    integer, allocatable :: a(:)
    integer :: time

    allocate (a(n), source=1)
    do time = 1, 3
      !$acc enter data copyin(a)
      !$omp target enter data map(to: a)
    end do
    call add(a, 1)
    !$acc exit data delete(a) finalize
    !$omp target exit data map(delete: a)
    call add(a, 10)
    call show(a)
  end subroutine finalised

  subroutine exit_inside_region(n)
    integer, intent(in) :: n
    integer, allocatable :: a(:)

    allocate (a(n), source=1)
    !$acc enter data copyin(a)
    !$omp target enter data map(to: a)
    !$acc data copy(a)
    !$omp target data map(a)
    call add(a, 1)
    !$acc exit data copyout(a)
    !$omp target exit data map(from: a)
    call show(a)
    call add(a, 1)
    !$omp end target data
    !$acc end data
    call show(a)
  end subroutine exit_inside_region

  subroutine part_updated(n)
    integer, intent(in) :: n
    integer, allocatable :: a(:)

    allocate (a(n), source=1)
    !$acc data copyin(a)
    !$omp target data map(to: a)
    a = 5
    !$acc update device(a(1:10))
    !$omp target update to(a(1:10))
    call add(a, 1)
    !$acc update self(a(1:n/2))
    !$omp target update from(a(1:n/2))
    !$omp end target data
    !$acc end data
    call show(a)
  end subroutine part_updated

  subroutine part_mapped(n)
    integer, intent(in) :: n
    integer, allocatable :: a(:)

    allocate (a(n), source=1)
    !$acc data copy(a(3:n - 2))
    !$omp target data map(a(3:n - 2))
    a = 5
    call add(a(3:n - 2), 1)
    !$omp end target data
    !$acc end data
    call show(a)
  end subroutine part_mapped

  subroutine stale_scalar(n)
    integer, intent(in) :: n
    integer, allocatable :: a(:)
    integer :: factor, i

    allocate (a(n), source=1)
    factor = 2
    !$acc data copyin(factor)
    !$omp target data map(to: factor)
    factor = 3
    !$acc parallel loop present(factor)
    !$omp OMPLOOP map(to: factor)
    do i = 1, n
      a(i) = factor*a(i)
    end do
    !$omp end target data
    !$acc end data
    call show(a)
  end subroutine stale_scalar

  subroutine stale_component(n)
    integer, intent(in) :: n
    type(holder) :: box
    integer :: i

    box%step = 2
    allocate (box%values(n), source=1)
    !$acc data copyin(box)
    !$omp target data map(to: box)
    box%step = 3
    !$acc data copy(box%values)
    !$omp target data map(box%values)
    !$acc parallel loop present(box)
    !$omp OMPLOOP
    do i = 1, n
      box%values(i) = box%values(i) + box%step
    end do
    call show(box%values)
    !$omp end target data
    !$acc end data
    !$omp end target data
    !$acc end data
    call show(box%values)
    deallocate (box%values)
  end subroutine stale_component

  subroutine pointers_swapped(n)
    integer, intent(in) :: n
    integer, allocatable, target :: a(:), b(:)
    integer, pointer :: old(:), new(:), spare(:)
    integer :: step, i

    allocate (a(n), b(n), source=1)
    old => a
    new => b
    !$acc data copy(a) copyin(b)
    !$omp target data map(a) map(to: b)
    do step = 1, 3
      !$acc parallel loop present(old, new)
      !$omp OMPLOOP
      do i = 1, n
        new(i) = 2*old(i)
      end do
      spare => old
      old => new
      new => spare
    end do
    !$omp end target data
    !$acc end data
    call show(a)
    call show(b)
  end subroutine pointers_swapped

  subroutine kept_on_host(n)
    integer, intent(in) :: n
    integer, allocatable :: a(:)
    integer :: i

    allocate (a(n), source=1)
    !$acc data copy(a)
    !$omp target data map(a)
    !$acc data copyin(a) if(n < 0)
    !$omp target data map(to: a) if(n < 0)
    !$acc parallel loop if(n < 0)
    !$omp OMPLOOP if(target: n < 0)
    do i = 1, n
      a(i) = 9
    end do
    !$omp end target data
    !$acc end data
    call add(a, 1)
    call show(a)
    !$omp end target data
    !$acc end data
    call show(a)
  end subroutine kept_on_host

  subroutine constant_mapped(n)
    integer, intent(in) :: n
    integer, parameter :: WEIGHTS(4) = [1, 2, 3, 4]
    integer, allocatable :: a(:)

    allocate (a(n))
    call spread_weights(a, WEIGHTS)
    call show(a)
  end subroutine constant_mapped

  subroutine spread_weights(a, weights)
    integer, intent(out) :: a(:)
    integer, intent(in) :: weights(4)
    integer :: i

    !$acc parallel loop copyin(weights) copyout(a)
    !$omp OMPLOOP map(to: weights) map(from: a)
    do i = 1, size(a)
      a(i) = weights(1 + mod(i, 4))
    end do
  end subroutine spread_weights

  subroutine reduced(n)
    integer, intent(in) :: n
    integer, allocatable :: a(:)
    integer :: total, i

    allocate (a(n), source=1)
    total = 7
    !$acc data copyin(a)
    !$omp target data map(to: a)
    a = 0
    !$acc parallel loop reduction(+:total)
    !$omp OMPLOOP reduction(+:total)
    do i = 1, n
      total = total + a(i)
    end do
    !$omp end target data
    !$acc end data
    call show([total])
  end subroutine reduced

  subroutine asked_if_present(n)
    integer, intent(in) :: n
    integer, allocatable, target :: a(:)

    allocate (a(n), source=1)
    call show_presence(a)
#ifdef DEV_OAC
    call acc_copyin(a)
#endif
    !$omp target enter data map(to: a)
    call show_presence(a)
    call add(a, 1)
#ifdef DEV_OAC
    call acc_copyout(a)
#endif
    !$omp target exit data map(from: a)
    call show_presence(a)
    call show(a)
  end subroutine asked_if_present

  subroutine show_presence(a)
#ifdef DEV_OMP
    use, intrinsic :: iso_c_binding, only: c_loc
#endif
    integer, intent(in), target :: a(:)

#ifdef DEV_OAC
    call show([merge(1, 0, acc_is_present(a(1), 4))])
#else
    call show([merge(1, 0, omp_target_is_present(c_loc(a), omp_get_default_device()) /= 0)])
#endif
  end subroutine show_presence

  subroutine given_to_library(n)
    integer, intent(in) :: n
    integer, allocatable, target :: a(:)
    integer, pointer :: copy(:)

    allocate (a(n), source=1)
    !$acc data copy(a)
    !$omp target data map(a)
    call add(a, 1)
    call show([int(dev_sum(a))])
    call dev_twin_of(a, copy)
    call dev_fill(copy(2:), 4)
    call show(a)
    !$omp end target data
    !$acc end data
    call show(a)
  end subroutine given_to_library

  subroutine device_address_used(n)
    integer, intent(in) :: n
    integer, allocatable :: a(:), seen(:)

    allocate (a(n), seen(n), source=1)
    !$acc data copyin(a)
    !$omp target data map(to: a)
    call add(a, 1)
    call read_through_address(seen, a, n)
    !$omp end target data
    !$acc end data
    call show(a)
    call show(seen)
  end subroutine device_address_used

  subroutine read_through_address(seen, a, n)
    integer, intent(in) :: n
    integer, intent(out) :: seen(n)
    integer, intent(in), target :: a(n)

    !$acc host_data use_device(a)
    !$omp target data use_device_addr(a)
    call dev_copy(seen, a)
    !$omp end target data
    !$acc end host_data
  end subroutine read_through_address

  !> OpenACC stops here. In OpenMP, an update of an absent array does nothing.
  subroutine absent(n)
    integer, intent(in) :: n
    integer, allocatable :: a(:)
    integer :: i

    allocate (a(n), source=1)
    !$omp target update from(a)
    !$acc parallel loop present(a)
    !$omp OMPLOOP
    do i = 1, n
      a(i) = 2
    end do
    call show(a)
  end subroutine absent

  subroutine partly_present(n)
    integer, intent(in) :: n
    integer, allocatable :: a(:)
    integer :: i

    allocate (a(n), source=1)
    !$acc enter data copyin(a(1:10))
    !$omp target enter data map(to: a(1:10))
    !$acc parallel loop copy(a(5:n))
    !$omp OMPLOOP map(a(5:n))
    do i = 5, n
      a(i) = 2
    end do
    call show(a)
  end subroutine partly_present

end module mapped_programs
