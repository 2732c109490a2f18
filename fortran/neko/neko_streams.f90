!> The streams and events of Neko's device module. Callers hold the vendor's own handles, so each call wraps them.
module fundal_neko_streams
  use fundal_c_api
  use fundal_env, only: FUNDAL_ERR_INVALID_ARGUMENT
  use fundal_errors, only: conclude, failure
  use fundal_text, only: number_text
  implicit none
  private
  public :: device_sync, device_sync_stream, device_stream_create, device_stream_create_with_priority
  public :: device_stream_destroy, device_stream_wait_event
  public :: device_event_create, device_event_record, device_event_sync, device_event_destroy
  public :: begin_on_stream, end_on_stream

  type(c_ptr), bind(c), public :: glb_cmd_queue = c_null_ptr
  type(c_ptr), bind(c), public :: aux_cmd_queue = c_null_ptr
  type(c_ptr), bind(c), public :: glb_cmd_event = c_null_ptr

  interface device_sync
    module procedure device_sync_device, device_sync_stream
  end interface device_sync

contains

  !> A wrapper for `strm`, or for glb_cmd_queue without it.
  type(c_ptr) function begin_on_stream(call, strm) result(stream)
    character(*), intent(in) :: call
    type(c_ptr), intent(in), optional :: strm
    type(c_ptr) :: native

    native = glb_cmd_queue
    if (present(strm)) native = strm
    stream = c_null_ptr
    call conclude(call, fundal_stream_wrap(stream, native, 0))
  end function begin_on_stream

  subroutine end_on_stream(call, stream, wait, sync)
    character(*), intent(in) :: call
    type(c_ptr), intent(in) :: stream
    logical, intent(in) :: wait !< unless the caller's sync says otherwise
    logical, intent(in), optional :: sync
    logical :: waiting

    waiting = wait
    if (present(sync)) waiting = sync
    if (waiting) call conclude(call, fundal_stream_sync(stream))
    call conclude(call, fundal_stream_destroy(stream))
  end subroutine end_on_stream

  type(c_ptr) function wrapped_event(call, native, flags) result(event)
    character(*), intent(in) :: call
    type(c_ptr), intent(in) :: native
    integer, intent(in) :: flags

    event = c_null_ptr
    call conclude(call, fundal_event_wrap(event, native, flags))
  end function wrapped_event

  subroutine device_sync_device()
    call conclude('device_sync', fundal_sync())
  end subroutine device_sync_device

  subroutine device_sync_stream(stream)
    type(c_ptr), intent(in) :: stream

    call end_on_stream('device_sync', begin_on_stream('device_sync', stream), .true.)
  end subroutine device_sync_stream

  subroutine device_stream_create(stream, flags)
    type(c_ptr), intent(inout) :: stream
    integer, intent(in), optional :: flags

    if (present(flags)) then
      call device_stream_create_with_priority(stream, flags, 0)
    else
      call device_stream_create_with_priority(stream, 0, 0)
    end if
  end subroutine device_stream_create

  subroutine device_stream_create_with_priority(stream, flags, prio)
    type(c_ptr), intent(inout) :: stream
    integer, intent(in) :: flags, prio
    type(c_ptr) :: handle

    handle = c_null_ptr
    call conclude('device_stream_create', fundal_stream_create(handle, flags, prio))
    call conclude('device_stream_create', fundal_stream_native(handle, stream))
  end subroutine device_stream_create_with_priority

  !> Destroying an owning wrapper also drops the handle that created the stream.
  subroutine device_stream_destroy(stream)
    type(c_ptr), intent(in) :: stream
    type(c_ptr) :: handle

    handle = c_null_ptr
    call conclude('device_stream_destroy', fundal_stream_wrap(handle, stream, FUNDAL_WRAP_TAKE_OWNERSHIP))
    call conclude('device_stream_destroy', fundal_stream_destroy(handle))
  end subroutine device_stream_destroy

  subroutine device_stream_wait_event(stream, event, flags)
    type(c_ptr), intent(in) :: stream, event
    integer, intent(in) :: flags
    character(*), parameter :: CALL = 'device_stream_wait_event'
    type(c_ptr) :: waiter, awaited

    if (flags /= 0) call conclude(CALL, failure(FUNDAL_ERR_INVALID_ARGUMENT, 'flags='//number_text(int(flags, c_int64_t))// &
                                                ' is not supported; pass 0'))
    waiter = begin_on_stream(CALL, stream)
    awaited = wrapped_event(CALL, event, 0)
    call conclude(CALL, fundal_stream_wait(waiter, awaited))
    call conclude(CALL, fundal_event_destroy(awaited))
    call end_on_stream(CALL, waiter, .false.)
  end subroutine device_stream_wait_event

  subroutine device_event_create(event, flags)
    type(c_ptr), intent(inout) :: event
    integer, intent(in), optional :: flags
    type(c_ptr) :: handle
    integer :: chosen

    chosen = 0
    if (present(flags)) chosen = flags
    handle = c_null_ptr
    call conclude('device_event_create', fundal_event_create(handle, chosen))
    call conclude('device_event_create', fundal_event_native(handle, event))
  end subroutine device_event_create

  subroutine device_event_record(event, stream)
    type(c_ptr), intent(in) :: event, stream
    character(*), parameter :: CALL = 'device_event_record'
    type(c_ptr) :: recorder, recorded

    recorder = begin_on_stream(CALL, stream)
    recorded = wrapped_event(CALL, event, 0)
    call conclude(CALL, fundal_event_record(recorded, recorder))
    call conclude(CALL, fundal_event_destroy(recorded))
    call end_on_stream(CALL, recorder, .false.)
  end subroutine device_event_record

  !> Neko passes a null event where it has nothing to wait for.
  subroutine device_event_sync(event)
    type(c_ptr), intent(in) :: event
    type(c_ptr) :: handle

    if (.not. c_associated(event)) return
    handle = wrapped_event('device_event_sync', event, 0)
    call conclude('device_event_sync', fundal_event_sync(handle))
    call conclude('device_event_sync', fundal_event_destroy(handle))
  end subroutine device_event_sync

  subroutine device_event_destroy(event)
    type(c_ptr), intent(in) :: event
    character(*), parameter :: CALL = 'device_event_destroy'

    call conclude(CALL, fundal_event_destroy(wrapped_event(CALL, event, FUNDAL_WRAP_TAKE_OWNERSHIP)))
  end subroutine device_event_destroy

end module fundal_neko_streams
