!> What a hurried user writes either works or is refused.
program slips
  use, intrinsic :: iso_c_binding, only: c_f_pointer, c_int, c_loc
  use, intrinsic :: iso_fortran_env, only: error_unit, int64
  use checks
  use fundal
  implicit none
  integer :: ierr

  if (scenario() == 'inside_write') call failure_inside_write()
  call numbers_of_bounds()
  call replacement_keeps_space()
  call empty_arrays_keep_bounds()
  call swapped_sides()
  call ways_to_create()
  call batches()
  call twins()
  call reallocated_in_place()
  call check_nothing_live()

contains

  subroutine failure_inside_write()
    integer, pointer :: d(:), stale(:)

    call dev_alloc(d, [4])
    stale => d
    call dev_free(d)
    write (error_unit, *) dev_sum(stale)
    stop
  end subroutine failure_inside_write

  subroutine numbers_of_bounds()
    integer, pointer :: d(:, :), cube(:, :, :)
    integer, allocatable :: back(:, :)
    integer :: host(2, 2), work(2, 2), corners(2, 3)

    host = 1
    work = 0
    corners = reshape([1, 2, 1, 2, 1, 2], [2, 3])
    call dev_alloc(cube, [4, 5], ierr)
    call check_refused(ierr, 108, 'dev_alloc|ubounds has 2 entries, but needs 3')
    call check(.not. associated(cube), 'a refused array is null')
    call dev_alloc(d, [4, 5, 6], ierr)
    call check_refused(ierr, 108, 'ubounds has 3')
    call dev_alloc(d, [2, 2], init_value=7)
    call dev_alloc_replace(d, [4_int64, 5_int64], ierr, lbounds=[0_int64])
    call check_refused(ierr, 108, 'dev_alloc_replace|lbounds has 1')
    call dev_resize(d, [4], ierr)
    call check_refused(ierr, 108, 'dev_resize|ubounds has 1')
    call dev_assign_to_device([0], d, host, ierr)
    call check_refused(ierr, 108, 'dev_assign_to_device|lbounds has 1')
    call dev_assign_from_device(back, d, [1], ierr)
    call check_refused(ierr, 108, 'ij=[1]')
    call dev_memcpy_to_device(corners, corners(:, :2), d, host, work, ierr)
    call check_refused(ierr, 108, 'bb has shape')
    call check(dev_sum(d) == 28, 'refusals leave the array alone')
    call dev_free(d)
  end subroutine numbers_of_bounds

  !> Only the host's own memory can be read in place, except on the host back end.
  subroutine replacement_keeps_space()
    integer, pointer :: d(:)

    call dev_alloc(d, [2], space=FUNDAL_SPACE_PINNED)
    call dev_alloc_replace(d, [3], init_value=5)
    call check(all(d == 5), 'a replaced array is still pinned')
    call dev_assign_to_device(d, [1, 2, 3, 4])
    call check(all(d == [1, 2, 3, 4]), 'an assigned array is still pinned')
    call dev_alloc_replace(d, [3], ierr, FUNDAL_SPACE_PINNED)
    call check_refused(ierr, 102, 'FUNDAL_SPACE_PINNED')
    call dev_alloc_replace(d, [3], ierr, space=FUNDAL_DEVICE_GPU)
    call check_refused(ierr, 108, 'space=1')
    call dev_free(d)
  end subroutine replacement_keeps_space

  subroutine empty_arrays_keep_bounds()
    integer, pointer :: d(:, :), like(:, :)

    call dev_alloc(d, [3, 3], lbounds=[0, -2])
    call dev_resize(d, [-1, 3])
    call dev_alloc_like(like, d)
    call dev_resize(d, [4, -3])
    call dev_resize(d, [4, 4])
    call check(all(lbound(d) == [0, -2]), 'growing from empty keeps the lower bounds')
    call dev_resize(like, [4, 4])
    call check(all(lbound(like) == [0, -2]), 'so does an array like an empty one')
    call dev_free(like)
    call dev_alloc_replace(d, [0, 0])
    call dev_resize(d, [1, 1])
    call check(all(lbound(d) == 1), 'a new array has bounds of its own')
    call dev_free(d)
  end subroutine empty_arrays_keep_bounds

  subroutine swapped_sides()
    integer, pointer :: d(:)
    integer :: host(3)

    host = 1
    call dev_alloc(d, [3], init_value=2)
    call dev_memcpy_to_device(host, d, ierr)
    call check_refused(ierr, 103, 'dev_memcpy_to_device|host memory')
    call dev_memcpy_from_device(d, host, ierr)
    call check_refused(ierr, 103, 'dev_memcpy_from_device|host memory')
    call check(dev_sum(d) == 6 .and. sum(host) == 3, 'neither side has changed')
    call dev_free(d)
  end subroutine swapped_sides

  subroutine ways_to_create()
    type(dev_stream) :: streams(4)
    type(dev_event) :: event
    integer :: flags, k

    flags = FUNDAL_STREAM_NON_BLOCKING
    call streams(1)%create(flags=flags, priority=0)
    call streams(2)%create(flags, 0, ierr)
    call streams(3)%create(FUNDAL_STREAM_NON_BLOCKING, 0, ierr)
    call streams(4)%create(flags=FUNDAL_STREAM_NON_BLOCKING, ierr=ierr)
    call streams(4)%create(FUNDAL_EVENT_BLOCKING_SYNC, ierr=ierr)
    call check_refused(ierr, 108, 'dev_stream%create|FUNDAL_EVENT_BLOCKING_SYNC')
    call event%create(FUNDAL_STREAM_NON_BLOCKING, ierr)
    call check_refused(ierr, 108, 'dev_event%create|FUNDAL_STREAM_NON_BLOCKING')
    call event%create(ior(FUNDAL_EVENT_BLOCKING_SYNC, FUNDAL_EVENT_NO_TIMING))
    do k = 1, size(streams)
      call event%record(streams(k))
      call streams(k)%destroy()
      call streams(k)%destroy()
    end do
    call event%destroy()
  end subroutine ways_to_create

  subroutine batches()
    type, bind(c) :: cell
      integer(c_int) :: x, y
    end type cell
    type(cell), pointer :: cells(:)
    integer, pointer :: words(:), d(:)
    type(dev_batch) :: batch

    call dev_alloc(words, [6], space=FUNDAL_SPACE_PINNED)
    call dev_alloc(d, [1], lbounds=[-1], init_value=0)
    call c_f_pointer(c_loc(words), cells, [3])
    call batch%run()
    words = [1, 10, 2, 20, 3, 30]
    call batch%add(d, cells%y, ierr=ierr)
    if (ierr /= 0) call check_refused(ierr, 108, 'dev_batch%add|device or pinned')
    if (ierr /= 0) call batch%add(d, words(2::2))
    call batch%run()
    call check(dev_sum(d) == 60, 'a component section is kept as it is, or refused')
    call batch%destroy()
    call batch%run(ierr=ierr)
    call check_refused(ierr, 108, 'dev_batch%run|destroyed')
    call batch%add(words(::2), d)
    call batch%run()
    call check(all(words == [10, 10, 20, 20, 30, 30]), 'add begins a destroyed batch afresh')
    call batch%destroy()
    call dev_free(d)
    call dev_free(words)
  end subroutine batches

  subroutine twins()
    integer, target :: u(3), v(3)
    integer :: plain(3)
    type(dev_index) :: backwards
    type(dev_batch) :: batch

    u = -1
    v = -1
    call dev_alloc_unstr(u)
    call dev_alloc_unstr(v)
    call backwards%create([3, 2, 1])
    call dev_fill(u, 5)
    call check(all(on_device(u) == 5), 'a fill means the device copy')
    call dev_scatter(u, [1, 2, 3], backwards, op=FUNDAL_OP_SUM)
    call check(all(on_device(u) == [8, 7, 6]), 'so does a scatter')
    call dev_gather(v, u, backwards)
    call check(all(on_device(v) == [6, 7, 8]), 'and a gather')
    call dev_copy(v(1:1), u(1:1))
    call check(all(on_device(v) == [8, 7, 8]), 'and a copy between two twins')
    call batch%add(v(3:3), u(3:3))
    call batch%run()
    call check(all(on_device(v) == [8, 7, 6]), 'and a batch')
    if (dev_backend_name() /= 'host') then
      call dev_copy(plain, u)
      call check(all(plain == -1) .and. all(v == -1), 'any other copy means the host array, which is untouched')
    end if
    call batch%destroy()
    call backwards%destroy()
    call dev_free_unstr(u)
    call dev_free_unstr(v)
  end subroutine twins

  function on_device(twin) result(values)
    integer, intent(in), target :: twin(:)
    integer :: values(size(twin))
    integer, pointer :: d(:)

    call dev_twin_of(twin, d)
    call dev_copy(values, d)
  end function on_device

  !> A pointer shows what an allocatable does when the allocator hands it its old address.
  subroutine reallocated_in_place()
    type :: holder
      integer, pointer :: unattached(:) => null()
      integer :: step = 0
    end type holder
    type(holder), target :: h
    integer, pointer :: storage(:)
    type(dev_mirror) :: mirror

    allocate (storage(4))
    h%unattached => storage
    call mirror%create(h)
    call mirror%to_device()
    h%step = 1
    call mirror%from_device()
    call check(h%step == 0, 'a number beside a descriptor comes back')
    h%unattached(0:) => storage(:2)
    call mirror%from_device(ierr)
    call check_refused(ierr, 103, 'dev_mirror%from_device|component')
    call check(lbound(h%unattached, 1) == 0 .and. size(h%unattached) == 2, 'the new bounds stay')
    call mirror%destroy()
    deallocate (storage)
  end subroutine reallocated_in_place

end program slips
