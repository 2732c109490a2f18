program first
  use fundal
  implicit none
  real, pointer :: a_dev(:, :) => null()
  real :: b(3, 2)
  call dev_assign_to_device(a_dev, reshape([1., 2., 3., 4., 5., 6.], [2, 3]))
  call dev_copy(b, a_dev, perm=[2, 1]) ! transposed by the GPU
  call dev_free(a_dev)
  print '(*(f3.0))', b ! 1. 3. 5. 2. 4. 6.
end program first
