#include "fundal.H"
module particle_type
  implicit none
  type :: particle
    real :: height = 0, speed = 0
    integer :: number = 0
  end type particle
end module particle_type

module particle_arrays
  use particle_type, only: particle
#define FUNDAL_ELEMENT type(particle)
#include "fundal_generics.H"
end module particle_arrays

!> A fountain. An array of the program's own type grows as drops are thrown up, and is compacted as they land.
program fountain
  use fundal
  use particle_arrays
  use particle_type
  implicit none

  integer, parameter :: THROWN = 1000, STEPS = 30
  type(particle), pointer :: drops(:)
  type(particle), allocatable :: expected(:), final(:)
  integer :: step, k

  call dev_init()
  call dev_alloc(drops, [0], label='drops')
  allocate (expected(0))
  do step = 1, STEPS
    call throw([(particle(speed=2 + mod(k, 9), number=THROWN*step + k), k=1, THROWN)])
    call fall_and_compact()
    expected%height = expected%height + expected%speed
    expected%speed = expected%speed - 1
    expected = pack(expected, expected%height > 0)
  end do
  allocate (final(size(drops)))
  call dev_copy(final, drops)
  call dev_free(drops)

  print '(i0, a, i0, a)', size(final), ' of ', THROWN*STEPS, ' drops are in the air'
  if (size(final) /= size(expected)) error stop 'wrong number of drops'
  if (any(final%number /= expected%number .or. abs(final%height - expected%height) > 0)) error stop 'wrong drops'
  deallocate (expected, final)

contains

  subroutine throw(new)
    type(particle), intent(in) :: new(:)
    integer :: old

    old = size(drops)
    call dev_resize(drops, [old + size(new)])
    call dev_copy(drops(old + 1:), new)
    expected = [expected, new]
  end subroutine throw

  subroutine fall_and_compact()
    logical, pointer :: flying(:)
    type(dev_index) :: survivors
    integer :: count

    call dev_alloc(flying, [size(drops)])
    call fall(drops, flying)
    call survivors%select(flying, count)
    call dev_gather(drops(:count), drops, survivors)
    call dev_resize(drops, [count])
    call survivors%destroy()
    call dev_free(flying)
  end subroutine fall_and_compact

  subroutine fall(drop, flying)
    type(particle), intent(inout) :: drop(:)
    logical, intent(out) :: flying(:)
    integer :: k

    !$acc parallel loop DEVICEVAR(drop, flying)
    !$omp OMPLOOP DEVICEPTR(drop, flying)
    do k = 1, size(drop)
      drop(k)%height = drop(k)%height + drop(k)%speed
      drop(k)%speed = drop(k)%speed - 1
      flying(k) = drop(k)%height > 0
    end do
  end subroutine fall
end program fountain
