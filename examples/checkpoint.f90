!> Saves a device array in the background, and reads a part of it back.
program checkpoint
  use, intrinsic :: iso_fortran_env, only: real64
  use fundal
  use fundal_io
  implicit none
  integer, parameter :: n = 32
  type(dev_file) :: file
  real(real64), pointer :: q(:, :, :)
  real(real64) :: x(n), plane(n, n, 1)
  integer :: step, i

  x = [(real(i, real64)/n, i=1, n)]
  call dev_alloc(q, [n + 1, n + 1, n + 1], lbounds=[0, 0, 0])
  do step = 1, 3
    call dev_fill(q, real(step, real64))
    call file%create('checkpoint.h5')
    call file%write('step', step)
    call file%write('q', q(1:n, 1:n, 1:n))
    call file%describe(x, x, x, time=0.1_real64*step)
    call file%close(wait=.false.) ! the solver goes on, and may change q
  end do
  call file%wait()

  call file%open('checkpoint.h5')
  if (file%has('step')) call file%read('step', step)
  print '(a, 3(1x, i0))', 'q has shape', file%shape('q')
  call file%read('q', plane, lower=[1, 1, n/2])
  call file%close()
  if (step /= 3 .or. any(abs(plane - 3) > 0)) error stop 'the checkpoint is not the last one'
  call dev_free(q)
end program checkpoint
