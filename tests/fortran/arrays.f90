!> Sections, empty arrays, loose shapes, aliasing, and misuse with ierr.
program arrays
  use, intrinsic :: iso_c_binding, only: c_f_pointer, c_loc
  use, intrinsic :: iso_fortran_env, only: int8, int64
  use checks
  use fundal
  implicit none
  integer :: ierr, k

  call dev_init()
  if (scenario() == 'large') then
    call more_than_two_gigabytes()
  else
    call sections_need_no_temporary()
    call empty_arrays()
    call loose_shapes()
    call source_within_old_array()
    call bad_allocations()
    call bad_frees()
    call bad_copies()
    call twins()
    call batches()
  end if
  call check_nothing_live()

contains

  subroutine more_than_two_gigabytes()
    integer(int8), pointer :: d(:, :, :)
    integer(int8) :: last(1)
    integer(int64) :: bytes

    call dev_alloc(d, ubounds=[1024, 1024, 2049], init_value=7_int8)
    call dev_get_alloc_stats(bytes=bytes)
    call dev_memcpy_from_device(last, d(1024:, 1024, 2049))
    call check(bytes == 2148532224_int64 .and. last(1) == 7, 'a byte count beyond 32 bits')
    call dev_free(d)
  end subroutine more_than_two_gigabytes

  subroutine sections_need_no_temporary()
    integer, pointer :: d(:, :, :, :) => null()
    integer :: a(8, 5, 3, 4), plane(5, 4), rows(8, 5)

    a = reshape([(k, k=1, size(a))], shape(a))
    call dev_assign_to_device(d, a)
    call dev_memcpy_from_device(plane, d(1, :, 2, :))
    call check(all(plane == a(1, :, 2, :)), 'a strided section')
    rows = 0
    call dev_memcpy_from_device(rows(::2, :), d(8:1:-2, :, 1, 1))
    call check(all(rows(::2, :) == a(8:1:-2, :, 1, 1)) .and. all(rows(2::2, :) == 0), 'a reversed section')

    call dev_copy(d(2:, :, :, :), d(:7, :, :, :))
    a(2:, :, :, :) = a(:7, :, :, :)
    call dev_copy(rows, d(:, :, 3, 4))
    call check(all(rows == a(:, :, 3, 4)), 'overlapping sections')
    call dev_free(d)
  end subroutine sections_need_no_temporary

  subroutine empty_arrays()
    integer, pointer :: d(:, :), e(:, :)
    integer, allocatable :: a(:, :)

    call dev_alloc(d, lbounds=[5, 1], ubounds=[2, 3], init_value=1)
    call dev_alloc(e, lbounds=[5, 1], ubounds=[2, 3], init_value=1)
    call check(associated(d) .and. size(d) == 0 .and. size(d, 2) == 3, 'an empty array')
    call check(live_allocs() == 2, 'empty arrays count')
    call dev_copy(e, d)
    call dev_assign_from_device(a, d, ij=[1, 2])
    call check(all(shape(a) == [3, 0]), 'an empty transpose')
    call dev_assign_to_device(e, a)
    call dev_alloc_unstr(a, init_value=1)
    call dev_memcpy_to_device_unstr(a)
    call dev_free_unstr(a)
    call dev_pin(a)
    call dev_unpin(a)
    call dev_free(d, ierr=ierr)
    call check(ierr == 0, 'freeing an empty array')
    call dev_free(e)
  end subroutine empty_arrays

  subroutine loose_shapes()
    integer, pointer :: d(:, :), v(:)
    integer :: a(3, 2), long(5)

    call dev_alloc(d, ubounds=[2, 3])
    call dev_memcpy_to_device(d, reshape([(k, k=1, 6)], [6, 1]))
    call dev_memcpy_from_device(a, d)
    call check(all([a] == [(k, k=1, 6)]), 'contiguous arrays of equal size')
    call dev_alloc(v, ubounds=[3], init_value=9)
    long = 0
    call dev_memcpy_from_device(long, v)
    call check(all(long == [9, 9, 9, 0, 0]), 'a longer destination')
    call dev_memcpy_to_device(v, long, ierr)
    call check_refused(ierr, 107, 'dev_memcpy_to_device|[3]|[5]')
    call dev_free(d)
    call dev_free(v)
  end subroutine loose_shapes

  subroutine source_within_old_array()
    integer, pointer :: d(:) => null()
    integer, allocatable :: a(:)

    call dev_assign_to_device(0, d, [(k, k=0, 99)], label='shrinking')
    call dev_assign_to_device(d, d(20:10:-5))
    call dev_assign_from_device(-1, a, d)
    call check(lbound(a, 1) == -1 .and. all(a == [20, 15, 10]), 'a source that is part of the old array')
    call check(live_allocs() == 1, 'the old array has gone')
    call dev_free(d)
  end subroutine source_within_old_array

  subroutine bad_allocations()
    integer(int8), pointer :: d7(:, :, :, :, :, :, :), d(:)

    call dev_alloc(d7, [(huge(1), k=1, 7)], ierr, label='vast')
    call check_refused(ierr, 101, 'dev_alloc|vast|overflows|2147483647')
    call check(.not. associated(d7), 'an overflow gives a null pointer')
    call dev_alloc(d, [huge(1_int64)], ierr, lbounds=[-huge(1_int64)])
    call check_refused(ierr, 101, 'overflows')
    call dev_alloc(d, [8], ierr, dev_id=-1, label='lost')
    call check_refused(ierr, 102, 'device -1|lost')

    call dev_alloc(d, [8])
    call dev_alloc_replace(d, [8], ierr, space=7)
    call check_refused(ierr, 108, 'dev_alloc_replace|space=7')
    call check(size(d) == 8, 'a refused replace keeps the array')
    call dev_alloc_replace(d, [2_int64**50], ierr, label='vast')
    call check_refused(ierr, 101, 'vast|out of memory')
    call check(.not. associated(d), 'a replace that runs out of memory leaves a null pointer')
  end subroutine bad_allocations

  subroutine bad_frees()
    integer, pointer :: d(:), alias(:)
    integer, target :: own(10)

    call dev_alloc(d, [10], label='d')
    alias => d(1:4)
    call dev_free(alias, ierr=ierr)
    call check_refused(ierr, 103, 'dev_free|section|"d"')
    alias => d(10:1:-1)
    call dev_free(alias, ierr=ierr)
    call check_refused(ierr, 103, '"d"')
    alias => own
    call dev_free(alias, ierr=ierr)
    call check(ierr == 103 .and. associated(alias), 'a foreign pointer is left as it is')
    call dev_free(d, dev_id=mydev + 1, ierr=ierr)
    call check_refused(ierr, 104, 'dev_id|"d"')
    call check(live_allocs() == 1, 'nothing has been freed')

    call dev_set_registry_policy(' Error ')
    call dev_alloc_replace(alias, [3], ierr)
    call check(ierr == 103 .and. associated(alias, own), 'policy error: replace refuses a foreign pointer')
    call dev_set_registry_policy('strict', ierr)
    call check_refused(ierr, 1, 'strict')
    call dev_assign_to_device(alias, [1], ierr)
    call check(ierr == 103, 'a bad policy name changes nothing')

    call dev_set_registry_policy('off')
    call dev_free(alias, ierr=ierr)
    call check(ierr == 0 .and. .not. associated(alias), 'policy off: a foreign pointer is nullified')
    alias => d
    call dev_free(d, dev_id=mydev + 1, ierr=ierr)
    call check(ierr == 0 .and. .not. associated(d), 'policy off: the wrong dev_id frees')

    call dev_set_registry_policy('warn')
    call dev_free(alias, ierr=ierr)
    call check_refused(ierr, 103, 'freed')
    call dev_free(d, ierr=ierr)
    call check(ierr == 0, 'a null pointer is no error')
  end subroutine bad_frees

  subroutine bad_copies()
    integer, pointer :: d(:, :, :), stretched(:, :, :)
    integer, allocatable :: a(:, :, :), b(:, :, :)
    integer, parameter :: BB(2, 3) = reshape([1, 2, 1, 3, 1, 4], [2, 3])

    call dev_alloc(d, [2, 3, 4], init_value=5, label='d')
    allocate (a(2, 3, 5), source=1)
    b = a
    call dev_memcpy_to_device(d, a, ierr)
    call check_refused(ierr, 107, 'dev_memcpy_to_device|[2,3,4]|[2,3,5]|"d"')
    call dev_copy(a, d, perm=[1, 1, 2], ierr=ierr)
    call check_refused(ierr, 108, 'dev_copy|perm=[1,1,2]|"d"')
    call dev_copy(a, d, perm=[2, 1], ierr=ierr)
    call check_refused(ierr, 108, 'perm=[2,1]')
    call dev_assign_from_device(a, d, ij=[1, 4], ierr=ierr)
    call check_refused(ierr, 108, 'dev_assign_from_device|ij=[1,4]')
    call dev_assign_to_device(d, a, ij=[0, 1], ierr=ierr)
    call check_refused(ierr, 108, 'ij=[0,1]')
    call dev_memcpy_from_device(BB, [1, 3], BB, a, d, b, ierr)
    call check_refused(ierr, 107, 'tb|[2,3,5]')
    call c_f_pointer(c_loc(d), stretched, [2, 3, 5])
    call dev_memcpy_to_device(stretched, a, ierr)
    call check_refused(ierr, 103, '"d"|0 to 119')
    if (devtype == FUNDAL_DEVICE_GPU) then
      call dev_memcpy_to_device(b, a, ierr)
      call check_refused(ierr, 103, 'host memory')
    end if

    call dev_pin(a)
    call dev_assign_from_device(a, d, ierr)
    call check_refused(ierr, 108, 'dev_assign_from_device|pinned')
    call dev_unpin(a)
    if (devtype == FUNDAL_DEVICE_GPU) then
      call dev_alloc_replace(d, [1, 1, 1], ierr, init_value=d(1, 1, 1))
      call check_refused(ierr, 108, 'init_value')
    end if

    call check(all(shape(a) == [2, 3, 5]) .and. all(a == 1), 'refused copies leave the host array alone')
    call dev_assign_from_device(a, d)
    call check(all(shape(a) == [2, 3, 4]) .and. all(a == 5), 'refused copies leave the device array alone')
    call dev_free(d)
  end subroutine bad_copies

  subroutine twins()
    integer :: a(6, 4)

    a = 1
    call dev_memcpy_to_device_unstr(a, ierr)
    call check_refused(ierr, 103, 'dev_memcpy_to_device_unstr|no device twin')
    call dev_alloc_unstr(a(::2, :), ierr=ierr)
    call check_refused(ierr, 105, 'dev_alloc_unstr|not contiguous')
    call dev_pin(a(::2, :), ierr)
    call check_refused(ierr, 105, 'dev_pin')

    call dev_alloc_unstr(a, init_value=2)
    call dev_alloc_unstr(a)
    call check(live_allocs() == 0, 'twins are not counted')
    call dev_memcpy_from_device_unstr(a(2::2, 3))
    call check(count(a == 2) == merge(3, size(a), devtype == FUNDAL_DEVICE_GPU), 'a section of a twin')
    call dev_free_unstr(a(:, 1), ierr)
    call check_refused(ierr, 103, 'section')
    call dev_free_unstr(a)
    call dev_free_unstr(a, ierr)
    call check_refused(ierr, 103, 'no device twin')
  end subroutine twins

  subroutine batches()
    integer, pointer :: d(:, :, :) => null(), packed(:), e(:, :, :)
    integer :: a(2, 3, 4), b(3, 4, 2)
    type(dev_batch) :: pack, unpack

    a = reshape([(k, k=1, size(a))], shape(a))
    call dev_assign_to_device(d, a, label='d')
    call dev_alloc(packed, [24], space=FUNDAL_SPACE_PINNED)
    call dev_alloc(e, [3, 4, 2])
    call pack%add(packed, d)
    call unpack%add(e, packed, perm=[2, 3, 1])
    call unpack%add(e, b, ierr=ierr)
    call check_refused(ierr, 108, 'dev_batch%add|device or pinned')
    call pack%run()
    call unpack%run()
    call dev_copy(b, e)
    call check(all(packed == [a]) .and. all(b == reshape(a, shape(b), order=[3, 1, 2])), 'packing, and unpacking with perm')

    call dev_free(d)
    call pack%run(ierr=ierr)
    call check_refused(ierr, 103, 'dev_batch%run|"d"|freed')
    call pack%destroy()
    call unpack%destroy()
    call dev_free(packed)
    call dev_free(e)
  end subroutine batches

end program arrays
