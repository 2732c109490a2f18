!> An isentropic vortex, tilted so that it varies in all three directions, drifts through a periodic box.
!> usage: mpirun -n RANKS flow [CELLS [TIME [FIELD_FILE [COURANT]]]]      It draws the final density in flow.ppm.
program flow
  use, intrinsic :: ieee_arithmetic, only: ieee_is_finite
  use, intrinsic :: iso_fortran_env, only: int64, real32, real64
  use euler
  use fundal
  use fundal_exchange
  use fundal_mpih_object
  use mpi_f08
  use flow_output
  implicit none

  real(real64), parameter :: ROOT2 = sqrt(2.0_real64), PERIOD = 14, BOX(3) = PERIOD*[1.0_real64, ROOT2, ROOT2]
  real(real64), parameter :: DRIFT(3) = [1.0_real64, 0.5_real64, 0.25_real64]
  type(mpih_object) :: mpih
  type(solver) :: gas
  type(MPI_Comm) :: grid
  real(real64), allocatable :: host(:, :, :, :), exact(:, :, :, :) ! (variable, i, j, k)
  real(real32), allocatable :: picture(:, :)
  real(real64) :: duration, time_left, courant, dt, first_mass, mass, error
  integer :: cells, ranks(3), here(3), first(3), n(3), steps

  call mpih%initialize(do_mpi_init=.true., do_device_init=.true.)
  cells = nint(argument(1, otherwise=48.0_real64))
  duration = argument(2, otherwise=1.0_real64)

  ranks = 0
  call MPI_Dims_create(mpih%procs_number, 3, ranks)
  call MPI_Cart_create(MPI_COMM_WORLD, 3, ranks, [.true., .true., .true.], .false., grid)
  call MPI_Cart_coords(grid, mpih%myrank, 3, here)
  first = here*cells/ranks
  n = (here + 1)*cells/ranks - first
  call gas%create(grid, n, BOX/cells)

  host = vortex(0.0_real64)
  call dev_copy(gas%q(1:n(1), 1:n(2), 1:n(3), :), host, perm=[2, 3, 4, 1])
  first_mass = total_mass()

  ! By default steps shrink as h^1.5, so that the error in time falls as fast as that in space.
  courant = argument(4, otherwise=0.8_real64*sqrt(48.0_real64/max(cells, 48)))
  steps = 0
  time_left = duration
  do
    dt = min(stable_step(), time_left)
    if (time_left <= 0) exit
    call gas%step(dt)
    steps = steps + 1
    time_left = time_left - dt
    if (mpih%myrank == 0 .and. mod(steps, 5) == 0) print '(a, i0, a, f0.4)', 'step ', steps, ', time ', duration - time_left
  end do
  allocate (picture(n(1), n(2)))
  call dev_copy(picture, gas%q(1:n(1), 1:n(2), 1, 1))
  call dev_copy(host, gas%q(1:n(1), 1:n(2), 1:n(3), :), perm=[4, 1, 2, 3])
  mass = total_mass()
  call gas%destroy()
  exact = vortex(duration)
  error = sqrt(dev_global_sum((host(1, :, :, :) - exact(1, :, :, :))**2, grid)/real(cells, real64)**3)
  if (mpih%myrank == 0) print '(a, es24.17)', 'mass', mass
  if (mpih%myrank == 0) print '(3a, es12.5, a, es10.2)', 'on ', dev_backend_name(), ': density error', error, &
    ', mass drift', mass/first_mass - 1
  call draw_slice('flow.ppm', picture, first, cells)
  if (command_argument_count() >= 3) call save_field(text_argument(3), host, first, cells)
  call mpih%finalize()

contains

  !> Stops the run once the solution has broken down, and says where.
  real(real64) function stable_step()
    real(real64) :: fastest
    integer(int64) :: cell(3)
    character(80) :: message

    call gas%update_crossings()
    fastest = dev_global_maxval(gas%crossings, grid)
    if (.not. ieee_is_finite(fastest)) then
      cell = dev_find_nonfinite(gas%crossings)
      write (message, '(a, i0, a, 3(1x, i0))') 'NaN after step ', steps, ' in cell', first + cell
      if (any(cell > 0)) call mpih%error_stop(trim(message))
      call mpih%barrier() ! until the rank that has the cell ends the job
    end if
    stable_step = courant/fastest
  end function stable_step

  !> The exact solution on this rank's cells.
  function vortex(time) result(q)
    real(real64), intent(in) :: time
    real(real64), allocatable :: q(:, :, :, :)
    real(real64), parameter :: STRENGTH = 5/(8*atan(1.0_real64))
    real(real64) :: x(3), across(2), swirl, density, velocity(3)
    integer :: i, j, k

    allocate (q(5, n(1), n(2), n(3)))
    do k = 1, n(3)
      do j = 1, n(2)
        do i = 1, n(1)
          x = (first + [i, j, k] - 1)*BOX/cells - DRIFT*time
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
      call mpih%error_stop('"'//text//'" is not a positive number. usage: flow [CELLS [TIME [FIELD_FILE [COURANT]]]]')
    end if
  end function argument

end program flow
