!> Staggered points, walls, deposits and profiles, against plain loops over the whole grid. Values are whole numbers.
program grids
  use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
  use checks
  use fundal
  use fundal_exchange
  use fundal_halo
  use fundal_mpih_object
  use mpi_f08
  implicit none

  integer, parameter :: CELLS(3) = [5, 4, 6], VARIABLES = 2, ALONE = 0, FIXED = 1, SLOPED = 2
  integer, parameter :: PLACES(4) = [FUNDAL_AT_CENTRES, FUNDAL_AT_LOWER_FACES, FUNDAL_AT_UPPER_FACES, FUNDAL_AT_BOTH_FACES]
  real(real64), parameter :: UNSET = -1
  type(mpih_object) :: mpih
  type(MPI_Comm) :: grid
  type(dev_halo) :: halo
  type(dev_stream) :: stream
  logical :: periodic(3)
  integer :: at(3), widths(3), conditions(2, 3), first(3), last(3), lo(3), hi(3), top(3), trial, ierr
  integer(int64) :: seed = 1

  call mpih%initialize(do_mpi_init=.true., do_device_init=.true.)
  call stream%create()
  do trial = 1, 72
    call draw_grid()
    call exchange()
    call accumulate()
    if (trial <= 8) call profiles()
    call halo%destroy()
    call MPI_Comm_free(grid)
  end do
  call refusals()
  call stream%destroy()
  call check_nothing_live()
  call mpih%finalize()

contains

  !> From 0 to choices - 1, and alike on all ranks.
  integer function drawn(choices)
    integer, intent(in) :: choices

    seed = mod(48271*seed, 2147483647_int64)
    drawn = int(mod(seed/7, int(choices, int64)))
  end function drawn

  !> Four ranks in a row have fewer cells than ghost layers. Arrays have global indices, from lo to hi.
  subroutine draw_grid()
    integer :: ranks(3), here(3), d

    ranks = 1
    do while (product(ranks) < mpih%procs_number)
      d = 1 + drawn(3)
      ranks(d) = 2*ranks(d)
    end do
    do d = 1, 3
      periodic(d) = drawn(3) == 0
      at(d) = PLACES(1 + drawn(4))
      widths(d) = 1 + drawn(3)
      conditions(1, d) = drawn(3)
      conditions(2, d) = drawn(3)
    end do
    call MPI_Cart_create(MPI_COMM_WORLD, 3, ranks, periodic, .false., grid)
    call MPI_Cart_coords(grid, mpih%myrank, 3, here)
    call halo%create(grid, widths, corners=.true.)
    first = here*CELLS/ranks + 1
    last = (here + 1)*CELLS/ranks
    lo = first - widths
    hi = last + widths + merge(1, 0, at == FUNDAL_AT_BOTH_FACES)
    top = CELLS + widths + merge(1, 0, at == FUNDAL_AT_BOTH_FACES)
  end subroutine draw_grid

  real(real64) function code(point, v)
    integer, intent(in) :: point(3), v

    code = 100 + sum([1, 17, 311]*(point + 3)**2) + 50000*v
  end function code

  !> What a wall holds fixed. In odd trials it varies along the wall, and comes from a plane.
  real(real64) function wall_number(point, v, side, d)
    integer, intent(in) :: point(3), v, side, d

    wall_number = 3*side + 10*d
    if (mod(trial, 2) == 1) wall_number = wall_number + sum([2, 5, 9]*point, mask=[1, 2, 3] /= d) + v
  end function wall_number

  !> The value that a point has once dimensions 1 to d have been filled in turn.
  recursive real(real64) function filled(point, v, d) result(answer)
    integer, intent(in) :: point(3), v, d
    integer :: source(3), halves, side, inwards, beyond

    if (d == 0) then
      answer = code(point, v)
      return
    end if
    source = point
    if (periodic(d)) source(d) = modulo(point(d) - 1, CELLS(d)) + 1
    answer = filled(source, v, d - 1)
    halves = 2*point(d) - merge(1, merge(0, 2, at(d) == FUNDAL_AT_UPPER_FACES), at(d) == FUNDAL_AT_CENTRES)
    if (periodic(d) .or. (halves > 0 .and. halves < 2*CELLS(d))) return
    side = merge(1, 2, halves <= 0)
    inwards = 3 - 2*side
    beyond = merge(-halves, halves - 2*CELLS(d), side == 1) ! in half spacings, which is how far its image is in whole ones
    source(d) = point(d) + inwards*max(beyond, 1)
    select case (conditions(side, d))
    case (FIXED)
      answer = wall_number(point, v, side, d)
      if (beyond > 0) answer = 2*answer - filled(source, v, d - 1)
    case (SLOPED)
      if (point(d) >= 1 .and. point(d) <= top(d) - widths(d)) return
      answer = filled(source, v, d - 1) + max(beyond, 1)*wall_number(point, v, side, d)
    end select
  end function filled

  type(dev_wall) function wall_at(side, d, plane, variables_first) result(wall)
    integer, intent(in) :: side, d
    real(real64), pointer, intent(out) :: plane(:, :, :)
    logical, intent(in) :: variables_first
    real(real64), allocatable :: numbers(:, :, :)
    integer :: along(2), point(3), i, j, v

    along = pack([1, 2, 3], [1, 2, 3] /= d)
    allocate (numbers(lo(along(1)):hi(along(1)), lo(along(2)):hi(along(2)), VARIABLES))
    point = 0
    do v = 1, VARIABLES
      do j = lo(along(2)), hi(along(2))
        do i = lo(along(1)), hi(along(1))
          point(along) = [i, j]
          numbers(i, j, v) = wall_number(point, v, side, d)
        end do
      end do
    end do
    call dev_alloc(plane, ubounds=cshift(shape(numbers), merge(-1, 0, variables_first)))
    call dev_copy(plane, numbers, perm=cshift([1, 2, 3], merge(-1, 0, variables_first)))
    if (conditions(side, d) == ALONE) then
      wall = dev_wall()
    else if (mod(trial, 2) == 1) then
      if (conditions(side, d) == FIXED) wall = dev_wall_value(plane)
      if (conditions(side, d) == SLOPED) wall = dev_wall_gradient(plane)
    else
      if (conditions(side, d) == FIXED) wall = dev_wall_value(wall_number(point, 1, side, d))
      if (conditions(side, d) == SLOPED) wall = dev_wall_gradient(real(wall_number(point, 1, side, d), real32))
    end if
  end function wall_at

  subroutine exchange()
    type :: held_plane
      real(real64), pointer :: values(:, :, :)
    end type held_plane
    type(held_plane) :: planes(2, 3)
    type(dev_wall) :: walls(2, 3)
    real(real64), pointer :: u(:, :, :, :)
    real(real64), allocatable :: before(:, :, :, :), after(:, :, :, :)
    logical :: variables_first, known(3)
    integer :: order(4), i, j, k, v, side, d
    character(160) :: what

    allocate (before(lo(1):hi(1), lo(2):hi(2), lo(3):hi(3), VARIABLES), source=UNSET)
    allocate (after, mold=before)
    do v = 1, VARIABLES
      do k = lo(3), hi(3)
        do j = lo(2), hi(2)
          do i = lo(1), hi(1)
            known = ([i, j, k] >= first .and. [i, j, k] <= last) .or. (.not. periodic .and. ([i, j, k] < 1 .or. [i, j, k] > CELLS))
            if (all(known)) before(i, j, k, v) = code([i, j, k], v)
            after(i, j, k, v) = filled([i, j, k], v, 3)
          end do
        end do
      end do
    end do

    variables_first = drawn(2) == 0
    order = cshift([1, 2, 3, 4], merge(-1, 0, variables_first))
    call dev_alloc(u, ubounds=cshift(shape(before), merge(-1, 0, variables_first)), label='u')
    call dev_copy(u, before, perm=order)
    do d = 1, 3
      do side = 1, 2
        walls(side, d) = wall_at(side, d, planes(side, d)%values, variables_first)
      end do
    end do
    select case (mod(trial, 3))
    case (0)
      call halo%exchange(u, variables_first, at=at, walls=walls)
    case (1)
      call halo%start(u, variables_first, stream, at=at, walls=walls, wait=.false.)
      call halo%finish(u, stream, wait=.false.)
    case (2)
      call halo%add(u, variables_first, at=at, walls=walls)
      call halo%start(stream, wait=.false.)
      call halo%finish(stream, wait=.false.)
    end select
    call dev_copy(before, u, perm=cshift([1, 2, 3, 4], merge(1, 0, variables_first)), stream=stream)
    call stream%sync()
    write (what, '(a, i0, a, 4(1x, i0))') 'the exchange of trial ', trial, ' at', maxloc(abs(before - after)) + [lo, 1] - 1
    call check(all(before == after), trim(what))
    call dev_free(u)
    do d = 1, 3
      do side = 1, 2
        call dev_free(planes(side, d)%values)
      end do
    end do
  end subroutine exchange

  subroutine accumulate()
    integer(int32), pointer :: charge(:, :, :)
    integer(int32), allocatable :: mine(:, :, :), seen(:, :, :)
    integer(int32) :: whole(CELLS(1) + 1, CELLS(2) + 1, CELLS(3) + 1)
    integer :: ends(3), owned(3), owner(3), i, j, k

    ends = CELLS + merge(1, 0, at == FUNDAL_AT_BOTH_FACES .and. .not. periodic)
    owned = merge(ends, last, last == CELLS)
    allocate (mine(lo(1):hi(1), lo(2):hi(2), lo(3):hi(3)))
    whole = 0
    do k = lo(3), hi(3)
      do j = lo(2), hi(2)
        do i = lo(1), hi(1)
          mine(i, j, k) = nint(code([i, j, k], mpih%myrank), int32)
          owner = merge(modulo([i, j, k] - 1, CELLS) + 1, [i, j, k], periodic)
          if (any(owner < 1 .or. owner > ends)) cycle
          whole(owner(1), owner(2), owner(3)) = whole(owner(1), owner(2), owner(3)) + mine(i, j, k)
        end do
      end do
    end do
    call MPI_Allreduce(MPI_IN_PLACE, whole, size(whole), MPI_INTEGER4, MPI_SUM, grid)

    call dev_alloc(charge, lbounds=lo, ubounds=hi, label='charge')
    call dev_copy(charge, mine)
    call halo%accumulate(charge, stream=stream, at=at, wait=mod(trial, 2) == 0)
    allocate (seen, mold=mine)
    call dev_copy(seen, charge, stream=stream)
    call stream%sync()
    mine(first(1):owned(1), first(2):owned(2), first(3):owned(3)) = whole(first(1):owned(1), first(2):owned(2), first(3):owned(3))
    call check(all(seen(first(1):owned(1), first(2):owned(2), first(3):owned(3)) &
                   == mine(first(1):owned(1), first(2):owned(2), first(3):owned(3))), 'owners get the deposits')
    if (all(periodic)) call check(all(seen == mine), 'ghost points keep their deposits')
    call dev_free(charge)
  end subroutine accumulate

  subroutine profiles()
    real(real64), pointer :: u(:, :, :), weights(:, :, :), plane(:, :)
    real(real64) :: whole(CELLS(1), CELLS(2), CELLS(3)), seen(CELLS(1), CELLS(3)), profile(CELLS(2))
    integer :: i, j, k

    whole = reshape([(((code([i, j, k], 0) - 9000, i=1, CELLS(1)), j=1, CELLS(2)), k=1, CELLS(3))], CELLS)
    call dev_alloc(u, lbounds=first, ubounds=last)
    call dev_alloc(weights, ubounds=[1, last(2) - first(2) + 1, 1])
    call dev_alloc(plane, ubounds=CELLS([1, 3]))
    call dev_copy(u, whole(first(1):last(1), first(2):last(2), first(3):last(3)))
    call dev_copy(weights(1, :, 1), [(real(j, real64), j=first(2), last(2))])

    call dev_global_reduce(plane, u, FUNDAL_OP_SUM, grid, keep=[1, 3], times=weights, lower=first([1, 3]), stream=stream, &
                           wait=.false.)
    call dev_global_reduce(profile, u, FUNDAL_OP_MAXABS, grid, keep=[2], lower=[int(first(2), int64)], stream=stream)
    call dev_copy(seen, plane)
    call check(all(profile == maxval(maxval(abs(whole), 3), 1)), 'a profile of extremes')
    do j = 1, CELLS(2)
      seen = seen - j*whole(:, j, :)
    end do
    call check(all(seen == 0), 'weighted sums in a plane')
    call check(dev_global_dot(u, u, grid) == sum(whole**2), 'a dot product')
    call check(dev_global_maxabs(u, grid) == maxval(abs(whole)), 'the largest magnitude')
    call dev_free(u)
    call dev_free(weights)
    call dev_free(plane)
  end subroutine profiles

  subroutine refusals()
    real(real64), pointer :: u(:, :, :), plane(:, :)
    real(real32), pointer :: single(:, :)
    integer, pointer :: counts(:, :, :)
    type(dev_wall) :: walls(2, 3)

    call MPI_Cart_create(MPI_COMM_WORLD, 3, [mpih%procs_number, 1, 1], [.true., .true., .false.], .false., grid)
    call halo%create(grid, widths=[1, 1, 1])
    call dev_alloc(u, [6, 5, 4], init_value=0.0_real64, label='u')
    call dev_alloc(counts, [6, 5, 4], init_value=0, label='counts')
    call dev_alloc(plane, [6, 5], init_value=0.0_real64)
    call dev_alloc(single, [6, 5], init_value=0.0_real32)

    walls(2, 3) = dev_wall_value(plane(:, :4))
    call halo%exchange(u, walls=walls, ierr=ierr)
    call check_refused(ierr, 107, '"u"|upper|dimension 3|[6,4]|[6,5]')
    walls(2, 3) = dev_wall_gradient(single)
    call halo%exchange(u, walls=walls, ierr=ierr)
    call check_refused(ierr, 107, '"u"|upper|dimension 3|real32')
    walls(2, 3) = dev_wall_value(plane)
    call dev_free(plane)
    call halo%exchange(u, walls=walls, ierr=ierr)
    call check_refused(ierr, 103, '"u"|upper|dimension 3|freed')
    walls(2, 3) = dev_wall_value(0.0_real64)
    call halo%exchange(counts, walls=walls, ierr=ierr)
    call check_refused(ierr, 108, '"counts"|upper|dimension 3|real32 or real64')
    call halo%exchange(u, at=[FUNDAL_AT_CENTRES], ierr=ierr)
    call check_refused(ierr, 108, 'at has 1 entries')
    call halo%exchange(u, walls=walls)

    call halo%destroy()
    call dev_free(u)
    call dev_free(counts)
    call dev_free(single)
    call MPI_Comm_free(grid)
  end subroutine refusals

end program grids
