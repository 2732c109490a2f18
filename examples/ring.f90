!> Ranks in a ring: each passes a row to the next, and all work out one profile.
program ring
  use, intrinsic :: iso_fortran_env, only: real64
  use fundal
  use fundal_exchange
  use fundal_mpih_object
  use mpi_f08
  implicit none

  integer, parameter :: NX = 8, NY = 4
  real(real64), pointer :: u(:, :), inflow(:)
  real(real64), allocatable :: profile(:)
  real(real64) :: norm, seconds
  type(mpih_object) :: mpih
  type(dev_exchange) :: downstream
  integer :: ranks, next, previous, first_row, k

  call mpih%initialize(do_mpi_init=.true., do_device_init=.true.)
  ranks = mpih%procs_number
  next = modulo(mpih%myrank + 1, ranks)
  previous = modulo(mpih%myrank - 1, ranks)
  first_row = NY*mpih%myrank + 1
  call dev_alloc(u, ubounds=[NX, NY], init_value=real(mpih%myrank, real64), label='u')
  call dev_alloc(inflow, ubounds=[NX], label='inflow')
  allocate (profile(NY*ranks))

  call downstream%create(MPI_COMM_WORLD)
  call downstream%send(u(:, NY), next, tag=1)
  call downstream%receive(inflow, previous, tag=1)
  call mpih%tic()
  call downstream%start()
  call downstream%finish()
  seconds = mpih%toc()
  if (nint(dev_sum(inflow)) /= NX*previous .or. seconds < 0) call mpih%error_stop('wrong inflow')

  call dev_global_reduce(profile, u, FUNDAL_OP_SUM, MPI_COMM_WORLD, keep=[2], lower=[first_row])
  norm = sqrt(dev_global_dot(u, u, MPI_COMM_WORLD))
  if (any(nint(profile) /= [(NX*((k - 1)/NY), k=1, NY*ranks)])) call mpih%error_stop('wrong profile')
  if (nint(norm**2) /= NX*NY*sum([(k**2, k=0, ranks - 1)])) call mpih%error_stop('wrong norm')
  call mpih%print_message('the ring is closed')

  deallocate (profile)
  call downstream%destroy()
  call dev_free(u)
  call dev_free(inflow)
  call mpih%finalize()
end program ring
