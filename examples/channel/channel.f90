!> The start-up of flow in a channel, checked against the exact laminar solution.
!> usage: mpirun -n RANKS channel [LAYERS [STEPS [CHECKPOINT]]]
!> It goes on from CHECKPOINT if that is given. It leaves its own in channel.h5, and plane.xdmf for ParaView.
program channel
  use channel_physics
  use channel_plumbing
  implicit none

  integer, parameter :: STEPS_BETWEEN_CHECKPOINTS = 50
  real(real64) :: error, error_of_mean
  integer :: layers, steps, done, step

  layers = count_argument(1, otherwise=16)
  steps = count_argument(2, otherwise=200)
  call start_up(layers)
  done = 0
  if (command_argument_count() >= 3) call load_checkpoint(argument(3), done)
  if (done >= steps) error stop 'the checkpoint has reached that step already'

  call exchange_velocity()
  call exchange_pressure()
  do step = done + 1, steps
    call find_rates()
    call find_fastest()
    call find_acceleration()
    call advance_velocity()
    call exchange_velocity()
    call advance_pressure()
    call exchange_pressure()
    call sum_planes()
    call advance_time_and_integrals()
    if (mod(step, STEPS_BETWEEN_CHECKPOINTS) == 0 .or. step == steps) call save_checkpoint('channel.h5', step)
  end do
  call fetch_statistics()
  call save_plane('plane.h5')
  call shut_down()

  error = maxval(abs(sums(:, U, 1)/(NX*NY) - poiseuille(averaged=.false.)))
  error_of_mean = maxval(abs(integrals(:, U, 1)/(NX*NY*time) - poiseuille(averaged=.true.)))
  if (mpih%myrank == 0) print '(2(a, i0), a, f7.4, 2(a, es9.2))', 'steps ', done + 1, ' to ', steps, ', time', time, &
    ': error of the profile', error, ', of its mean', error_of_mean
  if (.not. error + error_of_mean < 3/real(layers, real64)**2 + 1e-4_real64) error stop 'this is not Poiseuille flow'

contains

  function argument(position) result(text)
    integer, intent(in) :: position
    character(:), allocatable :: text
    integer :: length

    call get_command_argument(position, length=length)
    allocate (character(length) :: text)
    if (length > 0) call get_command_argument(position, text)
  end function argument

  integer function count_argument(position, otherwise) result(number)
    integer, intent(in) :: position, otherwise
    character(:), allocatable :: text
    integer :: status

    number = otherwise
    if (command_argument_count() < position) return
    text = argument(position)
    read (text, '(i9)', iostat=status) number
    if (status /= 0 .or. len(text) > 9 .or. number < 1) error stop 'usage: channel [LAYERS [STEPS [CHECKPOINT]]]'
  end function count_argument

end program channel
