#include "fundal.H"
!> The program keeps its own array, and loops find its device twin.
program unstructured
  use fundal
  implicit none

  integer, allocatable :: a(:, :)
  integer :: i, j

  call dev_init()
  allocate (a(100, 50), source=1)
  call dev_alloc_unstr(a)
  call dev_memcpy_to_device_unstr(a)

  !$acc parallel loop collapse(2) present(a)
  !$omp OMPLOOP collapse(2)
  do j = 1, 50
    do i = 1, 100
      a(i, j) = a(i, j) + i*j
    end do
  end do

  if (devtype == FUNDAL_DEVICE_GPU .and. any(a /= 1)) error stop 'the loop did not work on the twin'
  call dev_memcpy_from_device_unstr(a(1:1, :)) ! one row
  if (any(a(1, :) /= [(1 + j, j=1, 50)])) error stop 'wrong row'
  call dev_memcpy_from_device_unstr(a)
  call dev_free_unstr(a)
  if (any(a /= reshape([((1 + i*j, i=1, 100), j=1, 50)], shape(a)))) error stop 'wrong values'
  deallocate (a)
end program unstructured
