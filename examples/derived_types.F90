#include "fundal.H"
!> An array of derived types with allocatable components, used in a loop as it is on the host.
program derived_types
  use, intrinsic :: iso_c_binding, only: c_f_pointer
  use fundal
  implicit none

  type :: block
    integer :: total = 0
    integer, allocatable :: b(:), c(:, :), d(:, :, :), e(:, :, :, :)
  end type block

  integer, parameter :: N = 100
  type(block), allocatable, target :: s(:)
  type(block), pointer :: s_dev(:)
  type(dev_mirror) :: mirror
  integer :: i

  call dev_init()
  allocate (s(N))
  do i = 1, N
    allocate (s(i)%b(i), s(i)%c(0:2, -1:i), s(i)%d(2, 2, 2), source=i)
    if (mod(i, 2) == 0) allocate (s(i)%e(1, 2, 3, 4), source=1)
  end do

  call mirror%create(s)
  do i = 1, N
    call mirror%attach(s(i), s(i)%b)
    call mirror%attach(s(i), s(i)%c)
    call mirror%attach(s(i), s(i)%d)
    call mirror%attach(s(i), s(i)%e) ! may be unallocated
  end do
  call mirror%to_device()
  call c_f_pointer(mirror%device_ptr(), s_dev, [N])
  call work(s_dev)
  call mirror%from_device()
  call mirror%destroy()

  do i = 1, N
    if (s(i)%total /= 2*i + 1 - mod(i, 2) .or. any(s(i)%c(2, :) /= 2*i) .or. any(s(i)%c(:1, :) /= i)) error stop 'wrong values'
  end do
  deallocate (s)

contains

  subroutine work(s)
    type(block), intent(inout) :: s(:)
    integer :: i, k

    !$acc parallel loop DEVICEVAR(s)
    !$omp OMPLOOP DEVICEPTR(s)
    do i = 1, N
      do k = lbound(s(i)%c, 2), ubound(s(i)%c, 2)
        s(i)%c(2, k) = s(i)%c(0, k) + s(i)%b(i)
      end do
      s(i)%total = size(s(i)%b) + s(i)%d(2, 2, 2)
      if (allocated(s(i)%e)) s(i)%total = s(i)%total + s(i)%e(1, 2, 3, 4)
    end do
  end subroutine work

end program derived_types
