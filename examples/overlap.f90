!> Uploads, kernels and downloads of different pieces overlap, because the pieces take turns on three streams.
program overlap
  use, intrinsic :: iso_c_binding, only: c_double, c_loc
  use fundal
  use scale_launcher, only: launch_scale
  implicit none

  integer, parameter :: N = 1000000, PIECES = 12
  real(c_double), pointer :: x(:, :), work(:)
  type(dev_stream) :: streams(3)
  integer :: piece, k

  call dev_init()
  call dev_alloc(x, ubounds=[N, PIECES], space=FUNDAL_SPACE_PINNED)
  x = spread([(piece, piece=1, PIECES)], 1, N)
  do k = 1, size(streams)
    call streams(k)%create(FUNDAL_STREAM_NON_BLOCKING)
  end do

  do piece = 1, PIECES
    associate (stream => streams(mod(piece, size(streams)) + 1))
      call dev_alloc(work, ubounds=[N], stream=stream)
      call dev_copy(work, x(:, piece), stream=stream)
      call launch_scale(c_loc(work), N, 2.0_c_double, stream%native())
      call dev_copy(x(:, piece), work, stream=stream)
      call dev_free(work, stream=stream)
    end associate
  end do
  call dev_sync()

  if (any(nint(x) /= spread([(2*piece, piece=1, PIECES)], 1, N))) error stop 'wrong values'
  do k = 1, size(streams)
    call streams(k)%destroy()
  end do
  call dev_free(x)
end program overlap
