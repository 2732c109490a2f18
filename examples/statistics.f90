!> A time step, a mean profile and weighted averages, all worked out on the device.
program statistics
  use, intrinsic :: iso_fortran_env, only: real64
  use fundal
  implicit none

  integer, parameter :: NX = 32, NY = 24, NZ = 16
  real(real64), pointer :: u(:, :, :), dz(:, :, :), fastest(:), column_sums(:, :)
  real(real64) :: profile(NZ), corner, speed
  type(dev_stream) :: stream
  integer :: k

  call dev_init()
  call stream%create()
  call dev_alloc(u, lbounds=[0, 0, 1], ubounds=[NX + 1, NY + 1, NZ], label='u')
  call dev_alloc(dz, ubounds=[1, 1, NZ], init_value=0.5_real64, label='dz')
  call dev_alloc(column_sums, ubounds=[NX, NY], label='column_sums')
  call dev_alloc(fastest, ubounds=[1], label='fastest')
  do k = 1, NZ
    call dev_fill(u(:, :, k), real(-k, real64))
  end do

  call dev_reduce(fastest(1), u(1:NX, 1:NY, :), FUNDAL_OP_MAXABS, stream=stream)
  call stream%sync()

  call dev_reduce(profile, u(1:NX, 1:NY, :), FUNDAL_OP_SUM, keep=[3])
  profile = profile/(NX*NY)
  call dev_reduce(column_sums, u(1:NX, 1:NY, :), FUNDAL_OP_SUM, keep=[1, 2], times=dz)

  call dev_copy(speed, fastest(1))
  call dev_copy(corner, column_sums(NX, NY))
  print '(3(a, f0.1))', 'fastest ', speed, ', mean at the top ', profile(NZ), ', integral ', corner
  if (nint(speed) /= NZ .or. any(nint(profile) /= [(-k, k=1, NZ)]) .or. nint(4*corner) /= -NZ*(NZ + 1)) error stop 'wrong'

  call dev_free(u)
  call dev_free(dz)
  call dev_free(column_sums)
  call dev_free(fastest)
  call stream%destroy()
end program statistics
