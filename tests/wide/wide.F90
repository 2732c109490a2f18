!> A program whose default integers, logicals and reals have 8 bytes.
program wide
  use device, only: c_ptr, c_null_ptr, device_map, device_memcpy, device_unmap, HOST_TO_DEVICE
  use fundal
  use fundal_heap
  implicit none

  real, pointer :: a(:, :) => null()
  logical, pointer :: flags(:)
  real, target :: host(2, 3), turned(3, 2)
  logical :: seen(4)
  type(dev_index) :: rows
  type(dev_stream) :: stream
  type(dev_heap) :: heap
  type(c_ptr) :: mapped = c_null_ptr
  integer :: ierr, least, most, k

  call expect(storage_size(ierr) == 64, 'this test is built with wide integers')
  call dev_init(local_rank=0, require_device=.false., ierr=ierr)
  host = reshape([(real(k), k=1, 6)], shape(host))
  call dev_assign_to_device(lbounds=[0, 0], dst=a, src=host, ierr=ierr)
  call dev_stream_priority_range(least, most)
  call stream%create(FUNDAL_STREAM_NON_BLOCKING, priority=most)
  call rows%create([2, 1])
  call dev_scatter(a, host, rows, dim=1, op=FUNDAL_OP_SUM, stream=stream)
  call dev_copy(turned, a, perm=[2, 1], stream=stream)
  call expect(all(nint(turned) == spread([3, 7, 11], 2, 2)), 'a scatter and a transpose')
  call dev_copy(turned, a, perm=[2**32 + 2, 1], ierr=ierr)
  call expect(ierr == FUNDAL_ERR_INVALID_ARGUMENT, 'a number beyond 32 bits does not wrap')

  call dev_alloc(flags, [3], init_value=.true., space=FUNDAL_SPACE_PINNED)
  call dev_resize(flags, [4], init_value=.false.)
  call dev_copy(seen, flags)
  call expect(count(seen) == 3, 'logicals')
  call dev_heap_create(heap, 4096, ierr=ierr)
  call device_map(host, mapped, size(host))
  call device_memcpy(host, mapped, size(host), HOST_TO_DEVICE, sync=.true.)
  call device_unmap(host, mapped)
#ifdef WITH_MPI
  call exchange()
#endif

contains

  subroutine expect(condition, what)
    logical, intent(in) :: condition
    character(*), intent(in) :: what

    if (.not. condition) error stop what
  end subroutine expect

#ifdef WITH_MPI
  subroutine exchange()
    use fundal_exchange
    use fundal_mpih_object
    use mpi_f08, only: MPI_COMM_WORLD
    type(mpih_object) :: mpih
    type(dev_exchange) :: pattern

    call mpih%initialize(do_mpi_init=.true., myrankstr_char_length=2)
    call pattern%create(MPI_COMM_WORLD)
    call pattern%send(host, 1 - mpih%myrank, tag=5)
    call pattern%receive(turned, 1 - mpih%myrank, tag=5, perm=[2, 1], ierr=ierr)
    call pattern%start()
    call pattern%finish()
    call pattern%destroy()
    call expect(all(nint(turned - transpose(host)) == 0), 'an exchange')
    call expect(nint(dev_global_sum(host, MPI_COMM_WORLD)) == 42, 'a global sum')
    call mpih%finalize()
  end subroutine exchange
#endif

end program wide
