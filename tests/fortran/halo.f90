!> The halo exchange, on uneven splits. Every cell of every array is checked.
program halo
  use, intrinsic :: iso_fortran_env, only: int16, real64
  use checks
  use fundal
  use fundal_halo
  use fundal_mpih_object
  use mpi_f08
  implicit none

  integer, parameter :: CELLS(3) = [13, 11, 9], VARIABLES = 2, UNSET = -1
  type(mpih_object) :: mpih
  integer :: dims, pattern, ierr

  call mpih%initialize(do_mpi_init=.true., do_device_init=.true.)
  do dims = 1, 3
    do pattern = 0, 15
      call exchange(dims, btest(pattern, [0, 1, 2]), merge([3, 1, 2], [2, 0, 1], mod(pattern, 5) > 0), btest(pattern, 3))
    end do
  end do
  call refusals()
  call check_nothing_live()
  call mpih%finalize()

contains

  type(MPI_Comm) function grid_of(periodic) result(grid)
    logical, intent(in) :: periodic(:)
    integer :: ranks(size(periodic))

    ranks = 0
    call MPI_Dims_create(mpih%procs_number, size(ranks), ranks)
    call MPI_Cart_create(MPI_COMM_WORLD, size(ranks), ranks(size(ranks):1:-1), periodic, .false., grid)
  end function grid_of

  subroutine exchange(dims, periodic, widths, corners)
    integer, intent(in) :: dims, widths(3)
    logical, intent(in) :: periodic(3), corners
    real(real64), pointer :: last(:, :, :, :) => null()
    integer(int16), pointer :: first(:, :, :, :) => null()
    integer(int16), allocatable :: before(:, :, :, :), after(:, :, :, :), seen_first(:, :, :, :)
    real(real64), allocatable :: seen_last(:, :, :, :)
    integer :: ranks(3), here(3), w(3), start(3), n(3), at(3), order(4), i, j, k, v, round
    logical :: wraps(3), outside(3)
    type(MPI_Comm) :: grid
    type(dev_halo) :: ghosts
    type(dev_stream) :: stream

    grid = grid_of(periodic(:dims))
    ranks = 1
    here = 0
    wraps = .false.
    call MPI_Cart_get(grid, dims, ranks, wraps, here)
    w = merge(widths, 0, [1, 2, 3] <= dims)
    start = here*CELLS/ranks
    n = (here + 1)*CELLS/ranks - start

    allocate (before(1 - w(1):n(1) + w(1), 1 - w(2):n(2) + w(2), 1 - w(3):n(3) + w(3), VARIABLES), source=int(UNSET, int16))
    after = before
    do concurrent(i=1 - w(1):n(1) + w(1), j=1 - w(2):n(2) + w(2), k=1 - w(3):n(3) + w(3), v=1:VARIABLES)
      at = start + [i, j, k] - 1
      outside = [i, j, k] < 1 .or. [i, j, k] > n
      if (any(.not. wraps .and. (at < 0 .or. at >= CELLS)) .or. (count(outside) > 1 .and. .not. corners)) cycle
      after(i, j, k, v) = int(v + 2*sum(modulo(at, CELLS)*[1, 16, 256]), int16)
      if (.not. any(outside)) before(i, j, k, v) = after(i, j, k, v)
    end do

    order = cshift([1, 2, 3, 4], dims) ! the split dimensions last
    call dev_alloc(last, ubounds=shape(before))
    call dev_alloc(first, ubounds=[(size(before, order(k)), k=1, 4)])
    if (corners) then
      call ghosts%create(grid, widths(:dims), corners=.true.)
    else
      call ghosts%create(grid%MPI_VAL, widths(:dims))
    end if
    call ghosts%add(last)
    call ghosts%add(first, variables_first=.true.)
    call stream%create(FUNDAL_STREAM_NON_BLOCKING)

    seen_first = before
    do round = 1, 2
      call dev_copy(last, real(before, real64))
      call dev_copy(first, before, perm=order)
      if (round == 1) then
        call ghosts%start()
        call ghosts%finish()
      else
        call ghosts%start(stream)
        call ghosts%finish(stream)
      end if
      call dev_assign_from_device(seen_last, last)
      call dev_copy(seen_first, first, perm=cshift([1, 2, 3, 4], -dims))
      call check(all(nint(seen_last) == after), 'every cell, with the variables last')
      call check(all(seen_first == after), 'every cell, with the variables first')
    end do
    call stream%destroy()
    call ghosts%destroy()
    call dev_free(last)
    call dev_free(first)
    call MPI_Comm_free(grid)
  end subroutine exchange

  !> Only the last rank is at fault, and all must hear of it.
  subroutine refusals()
    integer, pointer :: good(:, :), bad(:, :) => null()
    type(MPI_Comm) :: grid
    type(dev_halo) :: ghosts
    logical :: culprit

    culprit = mpih%myrank == mpih%procs_number - 1
    grid = grid_of([.true.])
    call ghosts%create(MPI_COMM_WORLD, [1], ierr=ierr)
    call check_refused(ierr, 108, 'dev_halo%create|not Cartesian')
    call ghosts%create(grid, [merge(-1, 2, culprit)], ierr=ierr)
    call check(ierr /= 0, 'a negative width')
    call ghosts%create(grid, [2])

    call dev_alloc_replace(bad, [merge(3, 6, culprit), 3])
    call ghosts%add(bad, ierr=ierr)
    call check_refused(ierr, 108, 'dev_halo%add|[3,3]|no room for 2 ghost layers')
    if (mpih%procs_number > 1) then
      call dev_alloc_replace(bad, [6, merge(4, 3, culprit)])
      call ghosts%add(bad, ierr=ierr)
      call check_refused(ierr, 107, '[6,3]|[6,4]|dimension 2')
    end if
    call dev_free(bad)

    call dev_alloc(good, [6, 3], init_value=0, label='good')
    call ghosts%add(good)
    call ghosts%finish(ierr=ierr)
    call check_refused(ierr, 108, 'call start first')
    call ghosts%start()
    call ghosts%finish()

    call mpih%barrier()
    if (culprit) call dev_free(good)
    do
      call ghosts%start(ierr=ierr)
      if (ierr == 0) call ghosts%finish(ierr=ierr)
      if (ierr /= 0) exit
    end do
    call check_refused(ierr, 103, '"good"|freed')
    call ghosts%destroy()
    call dev_free(good)
    call MPI_Comm_free(grid)
  end subroutine refusals

end program halo
