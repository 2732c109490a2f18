#include "fundal.H"
!> Twins, reached in every way that a loop can.
module twin_programs
  use DEVMODULE
  use fundal
  use kit
  implicit none
  private
  public :: run_twin_programs

  type :: block
    integer, pointer :: values(:)
  end type block

  type :: large_holder
    integer :: padding(LARGE)
    integer, pointer :: values(:)
  end type large_holder

  type :: grid
    type(block) :: blocks(2)
  end type grid

#ifdef DEV_OMP
  integer, allocatable, target :: field(:)
  !$omp declare target(field)
#endif

contains

  subroutine run_twin_programs()
    call run('twin_not_uploaded', not_uploaded)
    call run('twin_not_downloaded', not_downloaded)
    call run('twin_beside_copyout', beside_copyout)
    call run('twin_in_large_type', in_large_type)
    call run('twin_in_deep_component', in_deep_component)
#ifdef DEV_OMP
    call run('twin_in_module', in_module)
    call run('twin_copied_as_rectangle', copied_as_rectangle)
#endif
    call run('twin_mapped_always', mapped_always)
    call run('twin_by_device_address', by_device_address)
    call run('twin_among_threads', among_threads)
  end subroutine run_twin_programs

  subroutine make_twin(a, n)
    integer, pointer, intent(out) :: a(:)
    integer, intent(in) :: n

    allocate (a(n), source=1)
    call dev_alloc_unstr(a, init_value=10)
  end subroutine make_twin

  subroutine show_and_free(a)
    integer, pointer, intent(inout) :: a(:)

    call show(a)
    call dev_memcpy_from_device_unstr(a)
    call show(a)
    call dev_free_unstr(a)
    deallocate (a)
  end subroutine show_and_free

  subroutine not_uploaded(n)
    integer, intent(in) :: n
    integer, pointer :: a(:)

    call make_twin(a, n)
    call add(a, 1)
    call show_and_free(a)
  end subroutine not_uploaded

  subroutine not_downloaded(n)
    integer, intent(in) :: n
    integer, pointer :: a(:)

    call make_twin(a, n)
    call dev_memcpy_to_device_unstr(a)
    call add(a(2:n - 1), 5)
    call show_and_free(a)
  end subroutine not_downloaded

  !> The array that the loop writes begins with bytes that look like the twin's address.
  subroutine beside_copyout(n)
    use, intrinsic :: iso_c_binding, only: c_loc, c_intptr_t
    integer, intent(in) :: n
    integer, pointer :: a(:)
    integer(c_intptr_t) :: flags(16)
    integer :: i

    call make_twin(a, n)
    flags = transfer(c_loc(a), flags(1))
    !$acc parallel loop present(a) copyout(flags)
    !$omp OMPLOOP map(from: flags)
    do i = 1, size(flags)
      flags(i) = a(i) - 10
    end do
    call show([count(flags /= 0)])
    call show_and_free(a)
  end subroutine beside_copyout

  subroutine in_large_type(n)
    integer, intent(in) :: n
    type(large_holder), save :: holder
    integer :: i

    holder%padding = 3
    call make_twin(holder%values, n)
    !$acc data copyin(holder)
    !$omp target data map(to: holder)
    !$acc parallel loop present(holder%values)
    !$omp OMPLOOP map(holder%values)
    do i = 1, n
      holder%values(i) = holder%values(i) + holder%padding(i)
    end do
    !$omp end target data
    !$acc end data
    call show_and_free(holder%values)
  end subroutine in_large_type

  subroutine in_deep_component(n)
    integer, intent(in) :: n
    type(grid), save :: mesh
    integer :: i

    call make_twin(mesh%blocks(2)%values, n)
    !$acc data copyin(mesh)
    !$omp target data map(to: mesh)
    !$acc enter data attach(mesh%blocks(2)%values)
    !$omp target data map(mesh%blocks(2)%values)
    !$acc parallel loop
    !$omp OMPLOOP
    do i = 1, n
      mesh%blocks(2)%values(i) = mesh%blocks(2)%values(i) + 2
    end do
    !$omp end target data
    !$acc exit data detach(mesh%blocks(2)%values)
    !$omp end target data
    !$acc end data
    call show_and_free(mesh%blocks(2)%values)
  end subroutine in_deep_component

#ifdef DEV_OMP
  ! Under OpenACC, gfortran 12 leaves the GPU's descriptor of `field` empty, and the loop faults there.
  subroutine double_field(i)
    integer, value :: i
    !$omp declare target

    field(i) = 2*field(i)
  end subroutine double_field

  subroutine in_module(n)
    integer, intent(in) :: n
    integer :: i

    allocate (field(n), source=1)
    call dev_alloc_unstr(field, init_value=10)
    !$omp target enter data map(always, to: field)
    field = 7
    !$omp OMPLOOP
    do i = 1, n
      call double_field(i)
    end do
    call show(field)
    call dev_memcpy_from_device_unstr(field)
    call show(field)
    call dev_free_unstr(field)
    deallocate (field)
  end subroutine in_module
#endif

  subroutine mapped_always(n)
    integer, intent(in) :: n
    integer, pointer :: a(:)
    integer :: i

    call make_twin(a, n)
#ifdef DEV_OAC
    call acc_update_device(a, 4*n)
#endif
    !$acc parallel loop present(a)
    !$omp OMPLOOP map(always, tofrom: a)
    do i = 1, n
      a(i) = a(i) + 1
    end do
#ifdef DEV_OAC
    call acc_update_self(a, 4*n)
#endif
    call show_and_free(a)
  end subroutine mapped_always

  subroutine by_device_address(n)
    integer, intent(in) :: n
    integer, pointer :: a(:), twin(:)

    call make_twin(a, n)
    call dev_twin_of(a, twin)
    call add(twin, 1)
    call add(a, 100)
    call show_and_free(a)
  end subroutine by_device_address

  !> One thread reads the host array, and must never see the device's values, while the other runs regions.
  subroutine among_threads(n)
    integer, intent(in) :: n
    integer, pointer, volatile :: a(:)
    integer :: round, wrong_reads
    logical :: is_done, has_seen_done

    call make_twin(a, n)
    wrong_reads = 0
    is_done = .false.
    !$omp parallel sections num_threads(2) private(has_seen_done)
    do round = 1, 20
      call add(a, 1)
    end do
    !$omp atomic write
    is_done = .true.
    !$omp section
    do
      wrong_reads = wrong_reads + count(a /= 1)
      !$omp atomic read
      has_seen_done = is_done
      if (has_seen_done) exit
    end do
    !$omp end parallel sections
    call show([wrong_reads])
    call show_and_free(a)
  end subroutine among_threads

#ifdef DEV_OMP
  subroutine copied_as_rectangle(n)
    use, intrinsic :: iso_c_binding, only: c_loc, c_size_t
    integer, intent(in) :: n
    integer, allocatable, target :: a(:, :), box(:, :)
    integer, pointer :: twin(:, :)
    integer :: i, status

    allocate (box(6, 3), a(n, 4), source=0)
    a(:, :) = reshape([(i, i=1, 4*n)], [n, 4])
    call dev_alloc_unstr(a)
    call dev_memcpy_to_device_unstr(a)
    call dev_twin_of(a, twin)
    a = 0
    status = omp_target_memcpy_rect(c_loc(box), c_loc(twin), 4_c_size_t, 2, int([2, 5], c_size_t), &
                                    int([1, 1], c_size_t), int([2, 7], c_size_t), int([3, 6], c_size_t), &
                                    int([4, n], c_size_t), omp_get_initial_device(), omp_get_default_device())
    call show([status])
    call show(reshape(box, [size(box)]))
    call dev_free_unstr(a)
  end subroutine copied_as_rectangle
#endif

end module twin_programs
