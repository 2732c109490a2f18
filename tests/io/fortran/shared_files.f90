!> Module fundal_io with both sorts of communicator.
program shared_files
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use checks
  use fundal
  use fundal_io
  use mpi_f08
  implicit none
  type(dev_file) :: file
  real(real64), pointer :: q(:, :)
  real(real64), allocatable :: back(:, :)
  character(:), allocatable :: path
  integer :: rank, ranks, k, ierr, unit

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  path = 'shared_files.'//dev_backend_name()//'.h5'
  call dev_alloc(q, [2, ranks], init_value=real(rank, real64))

  call file%create(path, MPI_COMM_WORLD)
  call file%write('rank', rank, ierr=ierr)
  call check_refused(ierr, FUNDAL_ERR_INVALID_ARGUMENT, '"rank"|differ')
  call file%write('q', q, lower=[2*rank + 1])
  call file%close(wait=.false.)

  allocate (back(2*ranks, 1))
  call file%open(path, MPI_COMM_WORLD%MPI_VAL)
  call file%read('q', back, lower=[1_int64, rank + 1_int64])
  call check(all(back(:, 1) == [(k, k, k=0, ranks - 1)]), 'another split')

  call file%create(path, MPI_COMM_WORLD)
  call file%write('ranks', ranks)
  call file%close(wait=.false.)
  call MPI_Finalize()
  call file%wait()
  if (rank == 0) then
    call file%open(path)
    call file%read('ranks', k)
    call file%close()
    call check(k == ranks, 'a file that MPI_Finalize has finished')
    open (newunit=unit, file=path)
    close (unit, status='delete')
  end if
end program shared_files
