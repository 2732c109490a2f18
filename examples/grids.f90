!> More uses of a halo: pencils, an exchange in two halves, deposits that cross between ranks, and a graph of a step.
program grids
  use, intrinsic :: iso_fortran_env, only: real64
  use fundal
  use fundal_exchange
  use fundal_halo
  use fundal_mpih_object
  use mpi_f08
  implicit none

  integer, parameter :: CELLS(3) = [12, 10, 8]
  type(mpih_object) :: mpih
  type(MPI_Comm) :: pencils
  type(dev_halo) :: halo
  integer :: ranks(3), first(3), last(3), n(3)

  call mpih%initialize(do_mpi_init=.true., do_device_init=.true.)

  ranks = [1, 0, 0] ! one rank along x, which is its own neighbour there
  call MPI_Dims_create(mpih%procs_number, 3, ranks)
  call MPI_Cart_create(MPI_COMM_WORLD, 3, ranks, [.true., .true., .true.], .false., pencils)
  call dev_pencil_bounds(CELLS, ranks(2:3), mpih%myrank, 1, first, last)
  call halo%create(pencils, widths=[1, 1, 1], corners=.true.)
  n = last - first + 1

  call exchange_in_halves()
  call deposit()
  call halo%destroy()
  call replay_steps()
  call mpih%finalize()

contains

  subroutine exchange_in_halves()
    real(real64), pointer :: heat(:, :, :), salt(:, :, :)
    real(real64) :: hottest

    call dev_alloc(heat, lbounds=[0, 0, 0], ubounds=n + 1, init_value=0.0_real64, label='heat')
    call dev_alloc(salt, lbounds=[0, 0, 0], ubounds=n + 1, init_value=0.0_real64, label='salt')
    call dev_fill(heat(1:n(1), 1:n(2), 1:n(3)), 20.0_real64)
    call dev_fill(salt(1:n(1), 1:n(2), 1:n(3)), 35.0_real64)

    call halo%start(heat)
    call halo%start(salt)
    hottest = dev_maxval(heat(1:n(1), 1:n(2), 1:n(3))) ! work that needs no ghost points
    call halo%finish(heat)
    call halo%finish(salt)

    if (dev_minval(heat) < hottest) error stop 'a ghost point has no heat'
    if (dev_minval(salt) < 35) error stop 'a ghost point has no salt'
    call dev_free(heat)
    call dev_free(salt)
  end subroutine exchange_in_halves

  !> Particles near a rank's edge leave some of their charge in ghost cells. Here every cell has got one unit.
  subroutine deposit()
    real(real64), pointer :: charge(:, :, :)
    real(real64) :: deposited, total

    call dev_alloc(charge, lbounds=[0, 0, 0], ubounds=n + 1, init_value=1.0_real64, label='charge')
    deposited = dev_global_sum(charge, pencils)

    call halo%accumulate(charge) ! adds each ghost cell to the cell that it stands for
    total = dev_global_sum(charge(1:n(1), 1:n(2), 1:n(3)), pencils)

    if (nint(total) /= nint(deposited)) error stop 'charge was lost'
    call dev_free(charge)
  end subroutine deposit

  !> On one rank, a pulse moves round a ring by one cell in each step.
  subroutine replay_steps()
    integer, parameter :: LENGTH = 10, STEPS = 23
    real(real64), pointer :: u(:), moved(:), peak(:)
    type(MPI_Comm) :: ring
    type(dev_stream) :: stream
    type(dev_graph) :: one_step
    integer :: step

    call MPI_Cart_create(MPI_COMM_SELF, 1, [1], [.true.], .false., ring)
    call halo%create(ring, widths=[1])
    call stream%create()
    call dev_alloc(u, lbounds=[0], ubounds=[LENGTH + 1], init_value=0.0_real64, label='u')
    call dev_alloc(moved, ubounds=[LENGTH], label='moved')
    call dev_alloc(peak, ubounds=[1], label='peak')
    call dev_fill(u(1:1), 7.0_real64)

    call halo%exchange(u) ! the first exchange of a shape makes its plan
    call one_step%begin_capture(stream)
    call halo%exchange(u, stream=stream, wait=.false.)
    call dev_copy(moved, u(0:LENGTH - 1), stream=stream)
    call dev_copy(u(1:LENGTH), moved, stream=stream)
    call dev_global_reduce(peak(1), moved, FUNDAL_OP_MAX, ring, stream=stream, wait=.false.)
    call one_step%end_capture()
    do step = 1, STEPS
      call one_step%run(stream)
    end do
    call stream%sync()

    if (any(dev_maxloc(moved) /= 1 + mod(STEPS, LENGTH))) error stop 'the pulse is in the wrong cell'
    if (nint(dev_sum(peak)) /= 7) error stop 'the pulse has the wrong height'
    call one_step%destroy()
    call halo%destroy()
    call stream%destroy()
    call dev_free(u)
    call dev_free(moved)
    call dev_free(peak)
  end subroutine replay_steps

end program grids
