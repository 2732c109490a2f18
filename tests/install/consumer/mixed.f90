program mixed
  use, intrinsic :: iso_c_binding, only: c_ptr, c_f_pointer
  use, intrinsic :: iso_fortran_env, only: int64
  use fundal
  implicit none
  interface
    type(c_ptr) function transposed_in_c() bind(c)
      import
    end function transposed_in_c
  end interface
  integer, pointer :: d(:, :)
  integer :: a(3, 2)
  integer(int64) :: allocs

  call c_f_pointer(transposed_in_c(), d, [3, 2])
  call dev_memcpy_from_device(a, d)
  call dev_free(d)
  call dev_get_alloc_stats(allocs)
  if (any([a] /= [1, 3, 5, 2, 4, 6]) .or. allocs /= 0) error stop 'wrong result'
end program mixed
