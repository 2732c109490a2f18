!> The buffers, batches and messages of a halo exchange.
module fundal_halo_plan
  use, intrinsic :: iso_fortran_env, only: int8, int64
  use fundal_c_api
  use fundal_env
  use fundal_errors, only: failure, number_text
  use fundal_halo_grid, only: halo_grid, halo_field, neighbour
  use fundal_options, only: set_options
  use fundal_views, only: byte_count, displaced, packed_view
  use mpi_f08
  implicit none
  private
  public :: halo_plan

  integer(int64), parameter :: ALIGNMENT = 256

  !> All that goes to one neighbour. What comes back has the same size and place in the other half of the buffer.
  type :: message
    type(neighbour) :: peer
    integer(int64) :: offset = 0, bytes = 0
  end type message

  type :: halo_plan
    type(message), allocatable :: messages(:)
    type(MPI_Request), allocatable :: requests(:) !< The receives, then the sends.
    type(c_ptr) :: buffer = c_null_ptr
    integer(int64) :: half = 0
    type(c_ptr) :: packing = c_null_ptr, unpacking = c_null_ptr
  contains
    procedure :: build
    procedure :: start
    procedure :: finish
    procedure :: release
  end type halo_plan

contains

  integer(c_int) function build(self, grid, fields) result(status)
    class(halo_plan), intent(out) :: self
    type(halo_grid), intent(in) :: grid
    type(halo_field), intent(in) :: fields(:)
    integer :: n, f

    call size_messages(self, grid, fields)
    if (any(self%messages%bytes > huge(n))) then
      status = failure(FUNDAL_ERR_INVALID_ARGUMENT, 'a message would have '//number_text(maxval(self%messages%bytes))// &
                       ' bytes, more than MPI can count; share the arrays among several exchanges')
      return
    end if
    status = allocate_buffer(self)
    if (status == 0) status = fundal_batch_create(self%packing)
    if (status == 0) status = fundal_batch_create(self%unpacking)
    do n = 1, size(self%messages)
      if (status == 0) status = add_message(self, grid, fields, self%messages(n))
    end do

    ! A rank that is its own neighbour needs no message.
    do n = 1, size(grid%neighbours)
      if (grid%neighbours(n)%rank /= grid%rank) cycle
      do f = 1, size(fields)
        if (status == 0) status = fundal_batch_add(self%packing, grid%ghost_cells(fields(f), -grid%neighbours(n)%step), &
                                                   grid%edge_cells(fields(f), grid%neighbours(n)%step))
      end do
    end do
  end function build

  pure integer(int64) function aligned_bytes(view)
    type(fundal_view), intent(in) :: view

    aligned_bytes = (byte_count(view) + ALIGNMENT - 1)/ALIGNMENT*ALIGNMENT
  end function aligned_bytes

  subroutine size_messages(self, grid, fields)
    type(halo_plan), intent(inout) :: self
    type(halo_grid), intent(in) :: grid
    type(halo_field), intent(in) :: fields(:)
    type(message) :: next
    integer :: n, f

    allocate (self%messages(0))
    do n = 1, size(grid%neighbours)
      next = message(grid%neighbours(n), offset=self%half)
      do f = 1, size(fields)
        next%bytes = next%bytes + aligned_bytes(grid%edge_cells(fields(f), next%peer%step))
      end do
      if (next%peer%rank == grid%rank .or. next%bytes == 0) cycle
      self%messages = [self%messages, next]
      self%half = self%half + next%bytes
    end do
    allocate (self%requests(2*size(self%messages)))
  end subroutine size_messages

  !> Device memory if MPI takes it. Otherwise pinned memory, which the batches write and read across the bus.
  integer(c_int) function allocate_buffer(self) result(status)
    type(halo_plan), intent(inout) :: self
    type(fundal_alloc_options) :: options
    character(:, kind=c_char), allocatable, target :: label_storage
    integer(c_int) :: aware

    aware = 0
    status = fundal_mpi_is_gpu_aware(aware)
    call set_options(options, label_storage, label='halo buffer', space=merge(FUNDAL_SPACE_DEVICE, FUNDAL_SPACE_PINNED, aware /= 0))
    if (status == 0 .and. self%half > 0) status = fundal_alloc(self%buffer, 2*self%half, options)
  end function allocate_buffer

  integer(c_int) function add_message(self, grid, fields, this) result(status)
    type(halo_plan), intent(in) :: self
    type(halo_grid), intent(in) :: grid
    type(halo_field), intent(in) :: fields(:)
    type(message), intent(in) :: this
    type(fundal_view) :: edge, ghost
    integer(int64) :: offset
    integer :: f

    status = 0
    offset = this%offset
    do f = 1, size(fields)
      edge = grid%edge_cells(fields(f), this%peer%step)
      ghost = grid%ghost_cells(fields(f), this%peer%step)
      if (status == 0) status = fundal_batch_add(self%packing, packed_view(edge, displaced(self%buffer, offset)), edge)
      if (status == 0) status = fundal_batch_add(self%unpacking, ghost, &
                                                 packed_view(ghost, displaced(self%buffer, self%half + offset)))
      offset = offset + aligned_bytes(edge)
    end do
  end function add_message

  !> If packing fails, the neighbours get empty messages, so that they fail too and do not wait for ever.
  integer(c_int) function start(self, comm, stream) result(status)
    class(halo_plan), intent(inout) :: self
    type(MPI_Comm), intent(in) :: comm
    type(c_ptr), intent(in) :: stream
    integer(int8), pointer, asynchronous :: first_byte
    integer :: n

    status = fundal_batch_run(self%packing, stream)
    if (status == 0 .and. c_associated(stream)) status = fundal_stream_sync(stream)
    do n = 1, size(self%messages)
      associate (this => self%messages(n))
        call c_f_pointer(displaced(self%buffer, self%half + this%offset), first_byte)
        call MPI_Irecv(first_byte, int(this%bytes), MPI_BYTE, this%peer%rank, this%peer%receive_tag, comm, self%requests(n))
        call c_f_pointer(displaced(self%buffer, this%offset), first_byte)
        call MPI_Isend(first_byte, merge(int(this%bytes), 0, status == 0), MPI_BYTE, this%peer%rank, this%peer%send_tag, &
                       comm, self%requests(size(self%messages) + n))
      end associate
    end do
  end function start

  integer(c_int) function finish(self, stream) result(status)
    class(halo_plan), intent(inout) :: self
    type(c_ptr), intent(in) :: stream
    type(MPI_Status) :: outcomes(size(self%requests))
    integer :: n, received

    call MPI_Waitall(size(self%requests), self%requests, outcomes)
    do n = 1, size(self%messages)
      call MPI_Get_count(outcomes(n), MPI_BYTE, received)
      if (received == self%messages(n)%bytes) cycle
      status = failure(FUNDAL_ERR_MEMCPY_FAILED, &
                       'rank '//number_text(int(self%messages(n)%peer%rank, int64))//' could not send its cells')
      return
    end do
    status = fundal_batch_run(self%unpacking, stream)
    if (status == 0 .and. c_associated(stream)) status = fundal_stream_sync(stream)
  end function finish

  integer(c_int) function release(self) result(status)
    class(halo_plan), intent(inout) :: self

    status = fundal_batch_destroy(self%packing)
    status = max(status, fundal_batch_destroy(self%unpacking))
    status = max(status, fundal_free(self%buffer))
    self%packing = c_null_ptr
    self%unpacking = c_null_ptr
    self%buffer = c_null_ptr
  end function release

end module fundal_halo_plan
