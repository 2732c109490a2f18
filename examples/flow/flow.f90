!> An isentropic vortex, tilted so that it varies in all three directions, drifts through a periodic box.
!> usage: mpirun -n RANKS flow [CELLS [TIME [COURANT [CHECKPOINT]]]]
!> It goes on from the checkpoint if that exists, and renews it as it runs. The result is flow.xdmf, for ParaView.
program flow
  use, intrinsic :: ieee_arithmetic, only: ieee_is_finite
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use euler
  use fundal
  use fundal_exchange
  use fundal_io
  use fundal_mpih_object
  use mpi_f08
  implicit none

  real(real64), parameter :: ROOT2 = sqrt(2.0_real64), PERIOD = 14, BOX(3) = PERIOD*[1.0_real64, ROOT2, ROOT2]
  real(real64), parameter :: DRIFT(3) = [1.0_real64, 0.5_real64, 0.25_real64]
  integer, parameter :: STEPS_BETWEEN_REPORTS = 5
  type(mpih_object) :: mpih
  type(solver) :: gas
  type(MPI_Comm) :: grid
  type(dev_file) :: checkpoint
  real(real64), allocatable :: host(:, :, :, :), exact(:, :, :, :) ! (variable, i, j, k)
  real(real64) :: duration, courant, clock(FASTEST), first_mass, mass, error
  integer :: cells, ranks(3), here(3), first(3), n(3), steps, step

  call mpih%initialize(do_mpi_init=.true., do_device_init=.true.)
  cells = nint(argument(1, otherwise=48.0_real64))
  duration = argument(2, otherwise=1.0_real64)
  ! By default steps shrink as h^1.5, so that the error in time falls as fast as that in space.
  courant = argument(3, otherwise=0.8_real64*sqrt(48.0_real64/max(cells, 48)))

  ranks = 0
  call MPI_Dims_create(mpih%procs_number, 3, ranks)
  call MPI_Cart_create(MPI_COMM_WORLD, 3, ranks, [.true., .true., .true.], .false., grid)
  call MPI_Cart_coords(grid, mpih%myrank, 3, here)
  first = here*cells/ranks
  n = (here + 1)*cells/ranks - first
  call gas%create(grid, n, BOX/cells, courant, duration)

  host = vortex(0.0_real64)
  call dev_copy(gas%q(1:n(1), 1:n(2), 1:n(3), :), host, perm=[2, 3, 4, 1])
  first_mass = total_mass()

  if (command_argument_count() >= 4) call restart(text_argument(4))
  call gas%choose_step()
  call read_clock()
  do while (clock(TIME_NOW) < duration)
    do step = 1, ceiling(min(STEPS_BETWEEN_REPORTS*1.0_real64, (duration - clock(TIME_NOW))/clock(NEXT_STEP)))
      call gas%step()
    end do
    call read_clock()
    if (mpih%myrank == 0) print '(a, i0, a, f0.4)', 'step ', steps, ', time ', clock(TIME_NOW)
    ! No checkpoint follows the last, shorter step, so a run that goes on from one has the bits of one that never stopped.
    if (command_argument_count() >= 4 .and. clock(TIME_NOW) < duration) call save_checkpoint(text_argument(4))
  end do
  call checkpoint%wait()
  call save_for_paraview('flow.h5')

  call dev_copy(host, gas%q(1:n(1), 1:n(2), 1:n(3), :), perm=[4, 1, 2, 3])
  mass = total_mass()
  call gas%destroy()
  exact = vortex(duration)
  error = sqrt(dev_global_sum((host(1, :, :, :) - exact(1, :, :, :))**2, grid)/real(cells, real64)**3)
  if (mpih%myrank == 0) print '(a, es24.17)', 'mass', mass
  if (mpih%myrank == 0) print '(3a, es12.5, a, es10.2)', 'on ', dev_backend_name(), ': density error', error, &
    ', mass drift', mass/first_mass - 1
  call mpih%finalize()

contains

  subroutine save_checkpoint(path)
    character(*), intent(in) :: path

    call checkpoint%create(path, grid)
    call checkpoint%write('steps', steps)
    call checkpoint%write('time', clock(TIME_NOW))
    call checkpoint%write('q', gas%q(1:n(1), 1:n(2), 1:n(3), :), lower=first + 1)
    call checkpoint%close(wait=.false.)
  end subroutine save_checkpoint

  !> From a checkpoint that any number of ranks have written.
  subroutine restart(path)
    character(*), intent(in) :: path
    logical :: exists

    inquire (file=path, exist=exists)
    if (.not. exists) return
    call checkpoint%open(path, grid)
    call checkpoint%read('steps', steps)
    call checkpoint%read('time', clock(TIME_NOW))
    call checkpoint%read('q', gas%q(1:n(1), 1:n(2), 1:n(3), :), lower=first + 1)
    if (any(checkpoint%shape('q') /= [cells, cells, cells, 5])) call mpih%error_stop(path//' has another grid')
    call checkpoint%close()
    if (clock(TIME_NOW) >= duration) call mpih%error_stop(path//' is from a later time')
    clock(STEPS_DONE) = steps
    call dev_copy(gas%clock(:STEPS_DONE), clock(:STEPS_DONE))
    if (mpih%myrank == 0) print '(a, i0)', 'going on from step ', steps
  end subroutine restart

  subroutine save_for_paraview(path)
    character(*), intent(in) :: path
    character(*), parameter :: NAMES(5) = [character(10) :: 'density', 'momentum_x', 'momentum_y', 'momentum_z', 'energy']
    type(dev_file) :: output
    real(real64) :: along(cells)
    integer :: k

    along = [(real(k, real64)/cells, k=0, cells - 1)]
    call output%create(path, grid)
    call output%describe(BOX(1)*along, BOX(2)*along, BOX(3)*along, time=duration)
    do k = 1, 5
      call output%write(NAMES(k), gas%q(1:n(1), 1:n(2), 1:n(3), k), lower=first + 1)
    end do
    call output%close()
  end subroutine save_for_paraview

  !> The only wait for the device. Stops the run once the solution has broken down, and says where.
  subroutine read_clock()
    integer(int64) :: cell(3)
    character(80) :: message

    if (allocated(gas%queue)) call gas%queue%sync()
    call dev_copy(clock, gas%clock)
    steps = nint(clock(STEPS_DONE))
    if (ieee_is_finite(clock(FASTEST))) return
    cell = dev_find_nonfinite(gas%crossings)
    write (message, '(a, i0, a, 3(1x, i0))') 'NaN after step ', steps, ' in cell', first + cell
    if (any(cell > 0)) call mpih%error_stop(trim(message))
    call mpih%barrier() ! until the rank that has the cell ends the job
  end subroutine read_clock

  !> The exact solution on this rank's cells.
  function vortex(age) result(q)
    real(real64), intent(in) :: age
    real(real64), allocatable :: q(:, :, :, :)
    real(real64), parameter :: STRENGTH = 5/(8*atan(1.0_real64))
    real(real64) :: x(3), across(2), swirl, density, velocity(3)
    integer :: i, j, k

    allocate (q(5, n(1), n(2), n(3)))
    do k = 1, n(3)
      do j = 1, n(2)
        do i = 1, n(1)
          x = (first + [i, j, k] - 1)*BOX/cells - DRIFT*age
          across = modulo([x(1), (x(2) + x(3))/ROOT2], PERIOD) - PERIOD/2
          swirl = STRENGTH*exp((1 - sum(across**2))/2)
          density = (1 - (GAMMA - 1)/(2*GAMMA)*swirl**2)**(1/(GAMMA - 1))
          velocity = DRIFT + swirl*[-across(2), across(1)/ROOT2, across(1)/ROOT2]
          q(:, i, j, k) = [density, density*velocity, density**GAMMA/(GAMMA - 1) + density*sum(velocity**2)/2]
        end do
      end do
    end do
  end function vortex

  real(real64) function total_mass()
    total_mass = dev_global_sum(gas%q(1:n(1), 1:n(2), 1:n(3), 1), grid)*product(BOX/cells)
  end function total_mass

  function text_argument(position) result(text)
    integer, intent(in) :: position
    character(:), allocatable :: text
    integer :: length

    call get_command_argument(position, length=length)
    allocate (character(length) :: text)
    if (length > 0) call get_command_argument(position, text)
  end function text_argument

  real(real64) function argument(position, otherwise) result(number)
    integer, intent(in) :: position
    real(real64), intent(in) :: otherwise
    character(:), allocatable :: text
    integer :: status

    number = otherwise
    if (command_argument_count() < position) return
    text = text_argument(position)
    read (text, *, iostat=status) number
    if (status /= 0 .or. scan(text, ', /') > 0 .or. .not. (number > 0 .and. number < 1e5_real64)) then
      call mpih%error_stop('"'//text//'" is not a positive number. usage: flow [CELLS [TIME [COURANT [CHECKPOINT]]]]')
    end if
  end function argument

end program flow
