!> Device queries, reports, streams and events.
program devices
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use checks
  use fundal
  implicit none
  integer :: ierr

  call queries()
  call reports()
  call streams()
  call graphs()
  call check_nothing_live()

contains

  subroutine queries()
    character(400) :: properties
    character(12) :: cut
    integer(int64) :: free, total, memory
    integer, pointer :: d(:)
    logical :: on_host

    call dev_alloc(d, [1]) ! before dev_init
    call dev_free(d)
    call dev_init(local_rank=5)
    on_host = dev_backend_name() == 'host'
    call check(devs_number == dev_get_num_devices(), 'devs_number')
    call check(mydev == mod(5, devs_number), 'the local rank picks the device')
    call check(mydev == dev_get_device_num(), 'the current device')
    call check(devtype == merge(FUNDAL_DEVICE_HOST, FUNDAL_DEVICE_GPU, on_host), 'devtype')
    call check(myhos == merge(0, devs_number, on_host), 'myhos')
    call dev_set_device_num(77, ierr)
    call check(ierr == merge(0, 102, on_host), 'only the host takes any device number')
    call dev_set_device_num(0)
    call check(mydev == 0, 'dev_set_device_num sets mydev')

    call dev_get_device_memory_info(free, total)
    call check(0 < free .and. free <= total .and. total == dev_memory_total, 'memory')
    call dev_get_property_string(0, properties, prefix='> ', memory=memory)
    call check(memory == total .and. index(properties, '> memory     : ') == 1, 'the first property')
    call check(index(properties, new_line('a')//'> device name: ') > 0, 'a later property')
    call dev_get_property_string(0, cut)
    call check(cut == 'memory     :', 'properties are cut to fit')

    call check(dev_error_message(0) == 'no error' .and. index(dev_error_message(-42), '-42') > 0, 'other codes')
    call check(all([index(dev_error_message(101), 'not allocated'), index(dev_error_message(102), 'no device'), &
                    index(dev_error_message(103), 'not allocated by FUNDAL'), index(dev_error_message(104), 'dev_id'), &
                    index(dev_error_message(105), 'not contiguous'), index(dev_error_message(106), 'failed copy')] > 0), &
               'the words of the messages')
  end subroutine queries

  subroutine reports()
    character(:), allocatable :: file
    character(200) :: lines(2)
    integer, pointer :: d(:)
    integer(int64) :: free, total
    integer :: unit

    call dev_alloc(d, [3], label='padded    ')
    open (newunit=unit, status='scratch')
    call dev_alloc_report(unit)
    rewind (unit)
    read (unit, '(a)') lines
    close (unit)
    call check(lines(1) (51:) == ' bytes=12 device=0 label="padded"', 'a line of the report')
    call check(lines(2) == 'FUNDAL live allocations: 1 (12 bytes)', 'the total of the report')
    call dev_free(d)

    file = 'memory-'//dev_backend_name()//'.txt'
    open (newunit=unit, file=file, status='replace')
    close (unit)
    call save_memory_status(file, tag='first')
    call save_memory_status(file, tag='second')
    open (newunit=unit, file=file, status='old')
    read (unit, *) lines(1)
    read (unit, *) lines(2), free, total
    close (unit, status='delete')
    call check(lines(2) == 'second' .and. total == dev_memory_total .and. free > 0, 'save_memory_status appends')
    call save_memory_status('/no/such/folder/file', ierr=ierr)
    call check_refused(ierr, 108, 'save_memory_status')
  end subroutine reports

  subroutine streams()
    type(dev_stream) :: first, second, wrapper, never_made
    type(dev_event) :: start, filled
    integer, pointer :: d(:), pinned(:)
    real(real64) :: seconds

    call first%create(FUNDAL_STREAM_NON_BLOCKING)
    call second%create(FUNDAL_STREAM_NON_BLOCKING, priority=-1)
    call wrapper%wrap(second%native())
    call start%create()
    call filled%create()
    call dev_alloc(pinned, [100000], init_value=0, space=FUNDAL_SPACE_PINNED)
    call start%record(first)
    call dev_alloc(d, [100000], init_value=4, stream=first)
    call filled%record(first)
    call wrapper%wait(filled)
    call dev_memcpy_from_device(pinned, d, stream=wrapper)
    call dev_free(d, stream=wrapper)
    call second%sync()
    call check(all(pinned == 4), 'an event orders two streams')
    call check(filled%is_done(), 'the event is done')
    seconds = filled%seconds_since(start)
    call check(seconds > 0, 'elapsed time')

    call wrapper%destroy()
    call first%destroy()
    call second%destroy()
    call filled%destroy()
    call start%destroy()
    call dev_fill(pinned, 5, first, ierr)
    call check_refused(ierr, 108, 'dev_fill|stream|destroyed')
    call dev_free(pinned, ierr=ierr, stream=never_made)
    call check_refused(ierr, 108, 'never created')
    call filled%sync(ierr)
    call check_refused(ierr, 108, 'dev_event%sync|destroyed')
    call check(all(pinned == 4), 'refused calls change nothing')
    call dev_free(pinned)
  end subroutine streams

  subroutine graphs()
    type(dev_stream) :: stream
    type(dev_graph) :: shift
    integer, pointer :: d(:)
    integer :: host(4)

    call stream%create(FUNDAL_STREAM_NON_BLOCKING)
    call dev_alloc(d, [4], init_value=0)
    call shift%begin_capture(stream)
    call dev_copy(d(2:), d(:3), stream=stream)
    call dev_copy(host, d, stream=stream, ierr=ierr)
    call check_refused(ierr, 108, 'dev_copy|not pinned|captured')
    call dev_fill(d(1:1), 7, stream)
    call shift%end_capture()
    call shift%run(stream)
    call stream%sync()
    call shift%run()
    call dev_copy(host, d)
    call check(all(host == [7, 7, 0, 0]), 'a graph does its work once for each run')
    call dev_free(d)
    call shift%run(ierr=ierr)
    call check_refused(ierr, 103, 'dev_graph%run|freed')
    call shift%destroy()
    call stream%destroy()
  end subroutine graphs

end program devices
