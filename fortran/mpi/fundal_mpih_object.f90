!> FUNDAL's MPI handler: start-up, a GPU for each rank, timing and messages.
module fundal_mpih_object
  use, intrinsic :: iso_fortran_env, only: error_unit, output_unit, int32, int64, real64
  use fundal_devices, only: dev_init
  use fundal_env
  use fundal_errors, only: conclude, failure
  use fundal_mpi_c_api, only: fundal_mpi_local_rank, fundal_mpi_ranks_per_device_f
  use fundal_text, only: number_text
  use mpi
  implicit none
  private
  public :: mpih_object

  ! MPI keeps its kinds when the default ones are wide.
  integer, parameter :: MPI_LOGICAL_KIND = kind(MPI_SUBARRAYS_SUPPORTED)

  ! Known once a handler has initialised the device.
  integer :: ranks_on_node = 0, ranks_on_device = 1

  type :: mpih_object
    integer(int32) :: error = 0
    integer(int32) :: myrank = 0
    integer(int32) :: procs_number = 1
    integer(int64) :: hos_memory_avail = 0 !< This rank's share of its node's free memory, in kB.
    real(real64) :: timing(2) = 0
    integer(int32) :: tictoc = 1 !< The slot of timing that the next barrier fills.
    integer(int32), allocatable :: req_send_recv(:)
    character(:), allocatable :: myrankstr
    integer(int32), pointer :: devs_number => null()
    integer(int64), pointer :: dev_memory_avail => null()
    integer(int64), pointer :: dev_memory_total => null()
    integer(int32), pointer :: mydev => null()
    integer(int32), pointer :: local_comm => null()
    integer(int32), pointer :: myhos => null()
    integer(IDK), pointer :: devtype => null()
    integer(int32) :: ranks_per_device = 1 !< The ranks that share this rank's GPU, itself included.
  contains
    procedure :: initialize
    procedure :: finalize
    procedure :: barrier
    procedure :: tic
    procedure :: toc
    procedure :: tictoc_timing
    procedure :: abort => abort_job
    procedure :: error_stop
    procedure :: print_message
    procedure :: description
  end type mpih_object

contains

  pure integer function prefix_length(self)
    class(mpih_object), intent(in) :: self

    prefix_length = 0
    if (allocated(self%myrankstr)) prefix_length = len(self%myrankstr)
  end function prefix_length

  pure function prefix(self)
    class(mpih_object), intent(in) :: self
    character(prefix_length(self)) :: prefix

    if (allocated(self%myrankstr)) prefix = self%myrankstr
  end function prefix

  subroutine initialize(self, do_mpi_init, do_device_init, myrankstr_char_length, verbose, require_device)
    class(mpih_object), intent(out) :: self
    logical, intent(in), optional :: do_mpi_init, do_device_init
    integer, intent(in), optional :: myrankstr_char_length
    logical, intent(in), optional :: verbose, require_device
    character(:), allocatable :: digits, text
    integer :: width, launched_rank
    integer(int32) :: node, node_rank, node_size, highest_rank
    logical(MPI_LOGICAL_KIND) :: started

    launched_rank = -1
    call MPI_Initialized(started, self%error)
    if (.not. started .and. is_set(do_mpi_init)) then
      ! Some MPI libraries drop their GPU transport unless the device is open when they start.
      if (is_set(do_device_init)) call conclude('mpih_object%initialize', fundal_mpi_local_rank(launched_rank))
      if (launched_rank >= 0) call dev_init(local_rank=launched_rank, require_device=require_device)
      call MPI_Init(self%error)
    else if (.not. started) then
      call conclude('mpih_object%initialize', &
                    failure(FUNDAL_ERR_INVALID_ARGUMENT, 'MPI has not been started; pass do_mpi_init=.true.'))
    end if
    call MPI_Comm_size(MPI_COMM_WORLD, self%procs_number, self%error)
    call MPI_Comm_rank(MPI_COMM_WORLD, self%myrank, self%error)
    allocate (self%req_send_recv(0:2*self%procs_number - 1), source=MPI_REQUEST_NULL)

    width = 5
    if (present(myrankstr_char_length)) width = myrankstr_char_length
    digits = number_text(int(self%myrank, int64))
    self%myrankstr = '[mpi-'//repeat('0', max(width - len(digits), 0))//digits//']'

    self%devs_number => devs_number
    self%dev_memory_avail => dev_memory_avail
    self%dev_memory_total => dev_memory_total
    self%mydev => mydev
    self%local_comm => local_comm
    self%myhos => myhos
    self%devtype => devtype

    ! Splitting is collective, and a program may make further handlers on some ranks only.
    if (is_set(do_device_init)) then
      call MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0_int32, MPI_INFO_NULL, node, self%error)
      call MPI_Comm_rank(node, node_rank, self%error)
      call MPI_Comm_size(node, node_size, self%error)
      local_comm = node
      ranks_on_node = node_size
      ! Ranks that have all inherited one job step's number would share a GPU.
      call MPI_Allreduce(int(launched_rank, int32), highest_rank, 1_int32, MPI_INTEGER4, MPI_MAX, node, self%error)
      if (highest_rank < node_size - 1) call dev_init(local_rank=int(node_rank), require_device=require_device)
      call conclude('mpih_object%initialize', fundal_mpi_ranks_per_device_f(ranks_on_device, int(node)))
    end if
    self%ranks_per_device = int(ranks_on_device, int32)
    self%hos_memory_avail = free_host_kilobytes()/merge(ranks_on_node, int(self%procs_number), ranks_on_node > 0)
    if (is_set(verbose)) then
      call describe(self, text)
      write (output_unit, '(a)') text
    end if
  end subroutine initialize

  subroutine finalize(self)
    class(mpih_object), intent(inout) :: self

    call MPI_Finalize(self%error)
  end subroutine finalize

  subroutine barrier(self, tictoc, timing, single)
    class(mpih_object), intent(inout) :: self
    logical, intent(in), optional :: tictoc
    real(real64), intent(out), optional :: timing
    logical, intent(in), optional :: single
    real(real64) :: now

    call MPI_Barrier(MPI_COMM_WORLD, self%error)
    now = MPI_Wtime()
    if (present(timing)) timing = now
    if (.not. is_set(tictoc)) return
    self%timing(self%tictoc) = now
    if (.not. is_set(single)) self%tictoc = 3 - self%tictoc
  end subroutine barrier

  subroutine tic(self)
    class(mpih_object), intent(inout) :: self

    self%timing(1) = MPI_Wtime()
  end subroutine tic

  real(real64) function toc(self)
    class(mpih_object), intent(inout) :: self

    self%timing(2) = MPI_Wtime()
    toc = self%tictoc_timing()
  end function toc

  pure real(real64) function tictoc_timing(self)
    class(mpih_object), intent(in) :: self

    tictoc_timing = self%timing(2) - self%timing(1)
  end function tictoc_timing

  subroutine abort_job(self, error_code, msg)
    class(mpih_object), intent(inout) :: self
    integer, intent(in), optional :: error_code
    character(*), intent(in), optional :: msg
    integer(int32) :: code

    code = -101
    if (present(error_code)) code = int(error_code, int32)
    call end_job(self, 'abort', code, msg)
  end subroutine abort_job

  subroutine error_stop(self, msg)
    class(mpih_object), intent(inout) :: self
    character(*), intent(in), optional :: msg

    call end_job(self, 'error stop', 1_int32, msg)
  end subroutine error_stop

  !> Not MPI_Finalize, which would wait for ranks that have no reason to call it.
  subroutine end_job(self, verb, code, msg)
    class(mpih_object), intent(inout) :: self
    character(*), intent(in) :: verb
    integer(int32), intent(in) :: code
    character(*), intent(in), optional :: msg
    logical(MPI_LOGICAL_KIND) :: started, finished

    flush (output_unit)
    if (present(msg)) then
      write (error_unit, '(a)') prefix(self)//verb//' '//trim(msg)
    else
      write (error_unit, '(a)') prefix(self)//verb
    end if
    flush (error_unit)
    call MPI_Initialized(started, self%error)
    call MPI_Finalized(finished, self%error)
    if (started .and. .not. finished) call MPI_Abort(MPI_COMM_WORLD, code, self%error)
    error stop 1
  end subroutine end_job

  subroutine print_message(self, msg)
    class(mpih_object), intent(in) :: self
    character(*), intent(in) :: msg

    write (output_unit, '(a)') prefix(self)//trim(msg)
  end subroutine print_message

  pure function description(self) result(desc)
    class(mpih_object), intent(in) :: self
    character(:), allocatable :: desc

    call describe(self, desc)
  end function description

  pure subroutine describe(self, desc)
    class(mpih_object), intent(in) :: self
    character(:), allocatable, intent(out) :: desc
    character(:), allocatable :: next

    next = new_line('a')//prefix(self)//'  '
    desc = prefix(self)//'MPI handler'// &
           next//'myrank:                   '//trim(whole(self%myrank))// &
           next//'procs_number:             '//trim(whole(self%procs_number))// &
           next//'host memory_avail [GB]:   '//trim(gigabytes(1024*self%hos_memory_avail))// &
           next//'devs_number:              '//trim(whole(devs_number))// &
           next//'mydev:                    '//trim(whole(mydev))// &
           next//'myhos:                    '//trim(whole(myhos))// &
           next//'devtype:                  '//trim(whole(devtype))// &
           next//'local_comm:               '//trim(whole(local_comm))// &
           next//'device memory_avail [GB]: '//trim(gigabytes(dev_memory_avail))// &
           next//'device memory_total [GB]: '//trim(gigabytes(dev_memory_total))
  end subroutine describe

  pure function whole(number) result(text)
    integer(int32), intent(in) :: number
    character(11) :: text

    write (text, '(i0)') number
  end function whole

  pure function gigabytes(bytes) result(text)
    integer(int64), intent(in) :: bytes
    character(24) :: text

    write (text, '(f24.3)') real(bytes, real64)/1e9_real64
    text = adjustl(text)
  end function gigabytes

  pure logical function is_set(switch)
    logical, intent(in), optional :: switch

    is_set = .false.
    if (present(switch)) is_set = switch
  end function is_set

  !> 0 where the system does not say.
  integer(int64) function free_host_kilobytes() result(kilobytes)
    character(32) :: key
    integer :: unit, io_status

    kilobytes = 0
    open (newunit=unit, file='/proc/meminfo', action='read', iostat=io_status)
    if (io_status /= 0) return
    do
      read (unit, *, iostat=io_status) key, kilobytes
      if (io_status /= 0) kilobytes = 0
      if (io_status /= 0 .or. key == 'MemAvailable:') exit
    end do
    close (unit)
  end function free_host_kilobytes

end module fundal_mpih_object
