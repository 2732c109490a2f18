!> The geometry of a halo exchange: who the neighbours are, which cells each gets, and whether all ranks agree.
module fundal_halo_grid
  use, intrinsic :: iso_fortran_env, only: int32, int64
  use fundal_c_api
  use fundal_env, only: FUNDAL_ERR_INVALID_ARGUMENT, FUNDAL_ERR_SHAPE_MISMATCH
  use fundal_errors, only: fortran_text, failure, list_text, number_text
  use fundal_views, only: displaced
  use mpi_f08
  implicit none
  private
  public :: halo_grid, halo_field, neighbour, agreed

  integer, parameter :: MOST_DIMS = 3

  type :: neighbour
    integer :: step(MOST_DIMS) = 0 !< -1, 0 or 1 along each split dimension
    integer :: rank = MPI_PROC_NULL
    integer :: send_tag = 0, receive_tag = 0 !< They tell the sides apart where one rank is on both.
  end type neighbour

  type :: halo_field
    type(fundal_view) :: view
    integer :: leading = 0 !< The dimensions before the first split one.
  end type halo_field

  type :: halo_grid
    type(MPI_Comm) :: comm = MPI_COMM_NULL
    integer :: rank = 0
    integer, allocatable :: widths(:)
    type(neighbour), allocatable :: neighbours(:)
  contains
    procedure :: create
    procedure :: check_field
    procedure :: edge_cells
    procedure :: ghost_cells
  end type halo_grid

contains

  !> Collective. If any rank has failed, all get the status and the message of the lowest that did.
  integer(c_int) function agreed(comm, own_status) result(status)
    type(MPI_Comm), intent(in) :: comm
    integer(c_int), intent(in) :: own_status
    character(1024) :: message
    integer :: rank, culprit

    call MPI_Comm_rank(comm, rank)
    call MPI_Allreduce(merge(rank, huge(rank), own_status /= 0), culprit, 1, MPI_INTEGER, MPI_MIN, comm)
    status = own_status
    if (culprit == huge(rank)) return
    message = fortran_text(fundal_last_error())
    call MPI_Bcast(status, 1, MPI_INTEGER, culprit, comm)
    call MPI_Bcast(message, len(message), MPI_CHARACTER, culprit, comm)
    status = failure(status, 'on rank '//number_text(int(culprit, int64))//', '//trim(message(index(message, ': ') + 2:)))
  end function agreed

  !> Collective.
  integer(c_int) function create(self, comm, widths, corners) result(status)
    class(halo_grid), intent(out) :: self
    type(MPI_Comm), intent(in) :: comm
    integer(int32), intent(in) :: widths(:)
    logical, intent(in) :: corners
    integer :: topology, dims, choices(MOST_DIMS + 1), first_choices(MOST_DIMS + 1)

    topology = MPI_UNDEFINED
    if (comm /= MPI_COMM_NULL) call MPI_Topo_test(comm, topology)
    if (topology /= MPI_CART) then
      status = failure(FUNDAL_ERR_INVALID_ARGUMENT, 'the communicator is not Cartesian; make one with MPI_Cart_create')
      return
    end if
    call MPI_Cartdim_get(comm, dims)

    status = 0
    choices = 0
    if (dims < 1 .or. dims > MOST_DIMS .or. size(widths) /= dims .or. any(widths < 0)) then
      status = failure(FUNDAL_ERR_INVALID_ARGUMENT, 'widths='//list_text(int(widths, int64))//' must have a width of 0 '// &
                       'or more for each of the communicator''s '//number_text(int(dims, int64))//' dimensions (1 to 3)')
    else
      choices(:dims + 1) = [merge(1, 0, corners), widths]
    end if
    first_choices = choices
    call MPI_Bcast(first_choices, size(choices), MPI_INTEGER, 0, comm)
    if (status == 0 .and. any(choices /= first_choices)) then
      status = failure(FUNDAL_ERR_SHAPE_MISMATCH, 'widths='//list_text(int(widths, int64))//' or corners differ from rank 0''s')
    end if
    status = agreed(comm, status)
    if (status /= 0) return

    call MPI_Comm_dup(comm, self%comm) ! so that our tags cannot meet the program's
    call MPI_Comm_rank(self%comm, self%rank)
    self%widths = widths
    call find_neighbours(self, corners)
  end function create

  subroutine find_neighbours(self, corners)
    type(halo_grid), intent(inout) :: self
    logical, intent(in) :: corners
    integer, dimension(size(self%widths)) :: ranks, here, step
    logical :: periodic(size(self%widths))
    type(neighbour) :: found
    integer :: dims, code, k

    dims = size(self%widths)
    call MPI_Cart_get(self%comm, dims, ranks, periodic, here)
    allocate (self%neighbours(0))
    do code = 0, 3**dims - 1
      step = [(mod(code/3**(k - 1), 3) - 1, k=1, dims)]
      if (all(step == 0) .or. any(step /= 0 .and. self%widths == 0)) cycle
      if (count(step /= 0) > 1 .and. .not. corners) cycle
      if (any(.not. periodic .and. (here + step < 0 .or. here + step >= ranks))) cycle
      found = neighbour(send_tag=code, receive_tag=3**dims - 1 - code)
      found%step(:dims) = step
      call MPI_Cart_rank(self%comm, modulo(here + step, ranks), found%rank)
      self%neighbours = [self%neighbours, found]
    end do
  end subroutine find_neighbours

  !> Collective. Refuses an array that is too thin, or whose faces are not the shape that the neighbours expect.
  integer(c_int) function check_field(self, field) result(status)
    class(halo_grid), intent(in) :: self
    type(halo_field), intent(in) :: field
    integer(int64), asynchronous :: ours(FUNDAL_MAX_RANK + 2, size(self%neighbours))
    integer(int64), asynchronous :: theirs(FUNDAL_MAX_RANK + 2, size(self%neighbours))
    type(MPI_Request) :: requests(2*size(self%neighbours))
    type(fundal_view) :: face
    integer :: k

    status = agreed(self%comm, thickness_status(self, field))
    if (status /= 0) return

    do k = 1, size(self%neighbours)
      associate (other => self%neighbours(k))
        face = self%ghost_cells(field, other%step)
        ours(:, k) = [int(face%element_size, int64), int(field%leading, int64), face%extent]
        call MPI_Irecv(theirs(1, k), size(ours, 1), MPI_INTEGER8, other%rank, other%receive_tag, self%comm, requests(2*k - 1))
        call MPI_Isend(ours(1, k), size(ours, 1), MPI_INTEGER8, other%rank, other%send_tag, self%comm, requests(2*k))
      end associate
    end do
    call MPI_Waitall(size(requests), requests, MPI_STATUSES_IGNORE)

    k = findloc(any(ours /= theirs, dim=1), .true., dim=1)
    if (k > 0) status = failure(FUNDAL_ERR_SHAPE_MISMATCH, 'the face towards rank '// &
                                number_text(int(self%neighbours(k)%rank, int64))//' has '//trim(face_text(ours(:, k)))// &
                                ', but that rank''s has '//trim(face_text(theirs(:, k))))
    status = agreed(self%comm, status)
  contains
    function face_text(signature) result(text)
      integer(int64), intent(in) :: signature(:)
      character(400) :: text

      text = 'shape '//list_text(signature(3:2 + field%view%rank))//' and elements of '//number_text(signature(1))//' bytes'
    end function face_text
  end function check_field

  integer(c_int) function thickness_status(self, field) result(status)
    type(halo_grid), intent(in) :: self
    type(halo_field), intent(in) :: field
    character(:), allocatable :: shape_text

    status = 0
    shape_text = 'the array of shape '//list_text(field%view%extent(:field%view%rank))
    if (field%view%rank < size(self%widths)) then
      status = failure(FUNDAL_ERR_SHAPE_MISMATCH, shape_text//' has fewer dimensions than the communicator')
    else if (any(field%view%extent(field%leading + 1:field%leading + size(self%widths)) < 3*int(self%widths, int64))) then
      status = failure(FUNDAL_ERR_INVALID_ARGUMENT, shape_text//' has an interior thinner than the widths '// &
                       list_text(int(self%widths, int64)))
    end if
  end function thickness_status

  !> The interior cells that the neighbour at `step` needs.
  type(fundal_view) function edge_cells(self, field, step)
    class(halo_grid), intent(in) :: self
    type(halo_field), intent(in) :: field
    integer, intent(in) :: step(MOST_DIMS)

    edge_cells = layer(self, field, step, depth=1)
  end function edge_cells

  !> The ghost cells that the neighbour at `step` fills.
  type(fundal_view) function ghost_cells(self, field, step)
    class(halo_grid), intent(in) :: self
    type(halo_field), intent(in) :: field
    integer, intent(in) :: step(MOST_DIMS)

    ghost_cells = layer(self, field, step, depth=0)
  end function ghost_cells

  !> One width thick and `depth` widths in from the side where step is not 0; the interior along the other dimensions.
  type(fundal_view) function layer(self, field, step, depth) result(view)
    type(halo_grid), intent(in) :: self
    type(halo_field), intent(in) :: field
    integer, intent(in) :: step(MOST_DIMS), depth
    integer(int64) :: width, extent, first
    integer :: k

    view = field%view
    do k = 1, size(self%widths)
      width = self%widths(k)
      extent = view%extent(field%leading + k)
      first = width
      if (step(k) < 0) first = depth*width
      if (step(k) > 0) first = extent - (depth + 1)*width
      view%extent(field%leading + k) = merge(extent - 2*width, width, step(k) == 0)
      view%data = displaced(view%data, first*view%stride(field%leading + k))
    end do
  end function layer

end module fundal_halo_grid
