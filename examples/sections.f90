!> Sections, permutations, streams, pinned memory and batches.
program sections
  use fundal
  implicit none

  integer, parameter :: N = 16
  integer, pointer :: q_dev(:, :, :), face(:), pinned(:, :, :)
  integer :: aos(5, N, N), k
  type(dev_stream) :: stream
  type(dev_batch) :: ghosts

  call dev_init()
  aos = reshape([(k, k=1, size(aos))], shape(aos))
  call dev_alloc(q_dev, lbounds=[0, 0, 1], ubounds=[N + 1, N + 1, 5], init_value=0, label='q')

  ! Variables first on the host, last on the device, and into the interior only.
  call dev_copy(q_dev(1:N, 1:N, :), aos, perm=[2, 3, 1])
  call dev_fill(q_dev(:, 0, :), -1)

  ! Planned once. Small copies share a launch.
  call dev_alloc(face, ubounds=[5*N], space=FUNDAL_SPACE_PINNED)
  call ghosts%add(q_dev(0:0, 1:N, :), q_dev(N:N, 1:N, :))
  call ghosts%add(face, q_dev(1:N, N, :))

  call stream%create(FUNDAL_STREAM_NON_BLOCKING)
  call dev_alloc(pinned, lbounds=lbound(q_dev), ubounds=ubound(q_dev), space=FUNDAL_SPACE_PINNED)
  call ghosts%run(stream)
  call dev_copy(pinned, q_dev, stream=stream) ! returns at once
  call stream%sync()

  if (any(pinned(0, 1:N, :) /= transpose(aos(:, N, :))) .or. any(pinned(:, 0, :) /= -1)) error stop 'wrong ghost cells'
  if (any(reshape(face, [N, 5]) /= transpose(aos(:, :, N)))) error stop 'wrong face'
  call ghosts%destroy()
  call stream%destroy()
  call dev_free(q_dev)
  call dev_free(face)
  call dev_free(pinned)
end program sections
