!> A stream's work, captured once and replayed.
module fundal_graphs
  use fundal_c_api
  use fundal_errors, only: conclude
  use fundal_handles, only: owned_handle
  use fundal_streams, only: dev_stream, stream_handle
  implicit none
  private
  public :: dev_graph

  type :: dev_graph
    private
    type(owned_handle) :: handle
    type(c_ptr) :: stream = c_null_ptr !< While it is being captured.
  contains
    procedure :: begin_capture
    procedure :: end_capture
    procedure :: run
    procedure :: destroy
  end type dev_graph

contains

  subroutine begin_capture(self, stream, ierr)
    class(dev_graph), intent(inout) :: self
    type(dev_stream), intent(in) :: stream
    integer, intent(out), optional :: ierr
    integer :: status

    status = fundal_graph_begin(stream_handle(stream))
    if (status == 0) self%stream = stream_handle(stream)
    call conclude('dev_graph%begin_capture', status, ierr)
  end subroutine begin_capture

  !> Replaces what the graph held before.
  subroutine end_capture(self, ierr)
    class(dev_graph), intent(inout) :: self
    integer, intent(out), optional :: ierr
    type(c_ptr) :: fresh
    integer :: status

    fresh = c_null_ptr
    status = fundal_graph_end(fresh, self%stream)
    self%stream = c_null_ptr
    if (status == 0) call self%handle%replace(fresh, fundal_graph_destroy)
    call conclude('dev_graph%end_capture', status, ierr)
  end subroutine end_capture

  subroutine run(self, stream, ierr)
    class(dev_graph), intent(in) :: self
    type(dev_stream), intent(in), optional :: stream
    integer, intent(out), optional :: ierr

    call conclude('dev_graph%run', fundal_graph_run(self%handle%ptr, stream_handle(stream)), ierr)
  end subroutine run

  subroutine destroy(self, ierr)
    class(dev_graph), intent(inout) :: self
    integer, intent(out), optional :: ierr

    call conclude('dev_graph%destroy', self%handle%destroyed(fundal_graph_destroy), ierr)
  end subroutine destroy

end module fundal_graphs
