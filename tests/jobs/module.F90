#include "fundal.H"
!> What load_modules calls.
module python_style
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use fundal
  implicit none

contains

  subroutine choose() bind(c)
    real, pointer :: kept(:)

    call dev_init(local_rank=1)
    call dev_alloc(kept, [10])
  end subroutine choose

  subroutine follow() bind(c)
    real, pointer :: second(:)
    integer(int64) :: allocs

    if (mydev /= 1 .or. devs_number /= 2) error stop 'the variables differ between the modules'
    call dev_init()
    call dev_alloc(second, [10])
    call dev_get_alloc_stats(allocs, dev_id=1)
    if (allocs /= 2) error stop 'the second module allocated on another device'
  end subroutine follow

  !> Over a twin, and over an array in the slab that the first module made; with two reductions, which need libatomic.
  subroutine loop() bind(c)
    real(real64), allocatable, target :: twin(:)
    real(real64), pointer :: array(:)
    real(real64) :: total, largest
    integer :: i

    allocate (twin(1000), source=0.0_real64)
    call dev_alloc_unstr(twin, init_value=1.0_real64)
    call dev_alloc(array, [1000], init_value=2.0_real64)
    total = 0
    largest = 0
    !$omp OMPLOOP reduction(+:total) reduction(max:largest)
    do i = 1, 1000
      twin(i) = twin(i) + array(i)
      total = total + twin(i)
      largest = max(largest, twin(i))
    end do
    call dev_memcpy_from_device_unstr(twin)
    if (any(nint(twin) /= 3) .or. nint(total) /= 3000 .or. nint(largest) /= 3) error stop 'the loop missed the twin'
  end subroutine loop

end module python_style
