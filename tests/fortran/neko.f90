!> Neko's module. With an argument, the misuse that it names, which must stop the program.
program neko
  use checks
  use device
  use fundal, only: dev_backend_name
  implicit none

  real(c_double), target :: x(6, 4, 3)
  type(c_ptr) :: x_d = c_null_ptr, stream = c_null_ptr, event = c_null_ptr
  integer :: k

  call device_init()
  x = reshape([(k, k=1, size(x))], shape(x))
  if (scenario() /= '') then
    call misuse()
  else
    call check(device_mp_count() > 0, 'multiprocessors')
    call check(device_total_mem() > 2**30, 'memory in bytes')
    if (dev_backend_name() == 'emulated') call check(device_count() == 1, 'one device, which is all that Neko allows')
    call mapping()
    call copies()
    call queues()
    call check_nothing_live()
    call device_map(x, x_d, size(x))
    call device_finalize()
    call check(.not. device_associated(x), 'device_finalize empties the table')
    call device_init()
    call device_init()
    call device_memcpy(x, x_d, size(x), HOST_TO_DEVICE)
    call device_finalize()
    call device_finalize()
  end if

contains

  subroutine misuse()
    call device_map(x, x_d, 10)
    call device_stream_create(stream)
    call device_stream_destroy(stream)
    call device_event_create(event)
    call device_event_destroy(event)
    if (scenario() == 'mapped') call device_map(x, x_d, 10)
    if (scenario() == 'unmapped') x_d = device_get_ptr(x(:, :, 2))
    if (scenario() == 'wrong_pair') call device_unmap(x(:, :, 2), x_d)
    if (scenario() == 'past_array') call device_memcpy(x(:, 1, 1), x_d, 7, HOST_TO_DEVICE)
    if (scenario() == 'past_block') call device_memcpy(x, x_d, 11, HOST_TO_DEVICE)
    if (scenario() == 'direction') call device_memcpy(x, x_d, 1, DEVICE_TO_DEVICE)
    if (scenario() == 'strided') call device_associate(x(::2, :, :), x_d)
    if (scenario() == 'stream') call device_sync(stream)
    if (scenario() == 'wait_flags') call device_stream_wait_event(glb_cmd_queue, glb_cmd_event, 1)
    if (scenario() == 'event') call device_event_sync(event)
  end subroutine misuse

  subroutine mapping()
    type(c_ptr) :: column_d, none_d, x_h

    column_d = c_null_ptr
    none_d = c_null_ptr
    call device_map(x, x_d, size(x))
    call check(c_associated(device_get_ptr(x(:, 1, 1)), x_d), 'a leading section finds the entry')
    x_h = c_loc(x)
    call check(.not. c_associated(x_d, x_h), 'host and device storage are separate')
    call device_map(x(:, 2, 1), column_d, 6)
    call check(c_associated(device_get_ptr(x(:, 2, 1)), column_d), 'a column has its own entry')
    call device_free(column_d)
    call check(.not. device_associated(x(:, 2, 1)), 'freeing removes the entry')
    call check(.not. c_associated(column_d), 'freeing nulls the pointer')

    call device_deassociate(x)
    call check(.not. device_associated(x), 'deassociate')
    call device_associate(x, x_d, size(x))
    call device_unmap(x, x_d)
    call device_unmap(x, x_d)
    call device_map(x(:0, :, :), none_d, 0)
    call device_unmap(x(:0, :, :), none_d)
    call device_alloc(none_d, 0_c_size_t)
    call check(.not. (c_associated(x_d) .or. c_associated(none_d)), 'unmap and empty maps give null')
  end subroutine mapping

  subroutine copies()
    real(c_double), target :: y(72)
    integer(c_int8_t) :: bytes(2, 2, 2, 2)
    type(c_ptr) :: y_d

    call device_map(x, x_d, size(x))
    call device_memcpy(x(::2, :, :), x_d, 29, HOST_TO_DEVICE, sync=.false.)
    y = 0
    call device_memcpy(y, x_d, 29, DEVICE_TO_HOST)
    call check(all(nint(y) == [(2*k - 1, k=1, 29), (0, k=30, 72)]), 'the first n elements of a strided array')

    call device_alloc(y_d, 8*72_c_size_t)
    call device_memcpy(c_loc(x), x_d, 8*72_c_size_t, HOST_TO_DEVICE)
    x = 0
    call device_memcpy(y_d, x_d, 8*72_c_size_t, DEVICE_TO_DEVICE)
    call device_memcpy(c_loc(y), y_d, 8*72_c_size_t, DEVICE_TO_HOST, sync=.true.)
    call check(all(nint(y) == [(k, k=1, 72)]), 'the pointer form')

    call device_memset(y_d, 511, 16_c_size_t)
    call device_memcpy(bytes, y_d, 16, DEVICE_TO_HOST)
    call check(all(bytes == -1), 'memset takes the low byte')
    call device_free(y_d)
    call device_free(x_d)
  end subroutine copies

  subroutine queues()
    character(80) :: name
    integer :: word(1)

    call device_name(name)
    call check(len_trim(name) > 0 .and. STRM_HIGH_PRIO <= STRM_LOW_PRIO, 'name and priorities')
    call check(device_count() > 0, 'count')
    call device_profiler_start()
    call device_alloc(x_d, 4_c_size_t)
    call device_memset(x_d, 0, 4_c_size_t, sync=.true.)
    call device_stream_create_with_priority(stream, 1, STRM_LOW_PRIO)
    call device_memset(x_d, 1, 4_c_size_t, strm=stream)
    call device_event_record(glb_cmd_event, stream)
    call device_stream_wait_event(aux_cmd_queue, glb_cmd_event, 0)
    call device_memcpy(word, x_d, 1, DEVICE_TO_HOST, strm=aux_cmd_queue)
    call check(word(1) == int(z'01010101'), 'an event orders two queues')
    call device_event_sync(glb_cmd_event)
    call device_sync_stream(stream)
    call device_sync()
    call device_stream_destroy(stream)
    call device_free(x_d)
    call device_profiler_stop()
  end subroutine queues

end program neko
