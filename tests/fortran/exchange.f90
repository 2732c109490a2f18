!> Module fundal_exchange, and a halo whose arrays come and go. The engine itself is tested from C.
program exchange
  use, intrinsic :: iso_fortran_env, only: int64, real32, real64
  use checks
  use fundal
  use fundal_exchange
  use fundal_halo
  use fundal_mpih_object
  use mpi_f08
  implicit none

  type(mpih_object) :: mpih
  type(MPI_Comm) :: ring
  integer :: me, next, previous, ierr, k

  call mpih%initialize(do_mpi_init=.true., do_device_init=.true.)
  me = mpih%myrank
  next = modulo(me + 1, mpih%procs_number)
  previous = modulo(me - 1, mpih%procs_number)
  call MPI_Cart_create(MPI_COMM_WORLD, 1, [mpih%procs_number], [.true.], .false., ring)
  call check(mpih%ranks_per_device == count([(mod(k, devs_number) == mydev, k=0, mpih%procs_number - 1)]), 'ranks_per_device')
  if (dev_backend_name() == 'emulated') call check(.not. dev_mpi_is_gpu_aware(), 'no MPI takes emulated memory')

  call lists_and_sections()
  call pencils()
  call reductions()
  call arrays_that_change()
  call twins()
  call check_nothing_live()
  call after_the_end()

contains

  subroutine lists_and_sections()
    integer, pointer :: a(:, :), b(:, :)
    integer :: seen(3, 4)
    type(dev_exchange) :: pattern
    type(dev_index) :: columns, never_made

    call dev_alloc(a, [4, 3])
    call dev_alloc(b, [3, 4], init_value=1000)
    call dev_copy(a, reshape([(100*me + k, k=1, 12)], [4, 3]))
    call columns%create([4, 1, 4])
    call pattern%create(ring%MPI_VAL)
    call pattern%send(a, next, tag=-5)
    call pattern%send(a(1:3, :), next, tag=9)
    call pattern%receive(b, previous, tag=-5, perm=[2, 1])
    call pattern%receive(b, previous, tag=9, index=columns, dim=2, op=FUNDAL_OP_SUM)
    call pattern%receive(b, previous, tag=1, perm=[0, 1], ierr=ierr)
    call check_refused(ierr, 108, 'dev_exchange%receive|perm=[0,1]')
    call pattern%send(a, next, tag=1, index=never_made, ierr=ierr)
    call check_refused(ierr, 108, 'not been created')
    call pattern%start()
    call pattern%finish()
    call dev_copy(seen, b)
    seen = seen - 100*previous*spread([2, 1, 1, 3], 1, 3)
    call check(all(seen == reshape([6, 11, 16, 2, 6, 10, 3, 7, 11, 14, 20, 26], [3, 4])), &
               'a transpose, and then a sum at listed columns')
    call pattern%destroy()
    call pattern%start(ierr=ierr)
    call check_refused(ierr, 108, 'destroyed')
    call columns%destroy()
    call dev_free(a)
    call dev_free(b)
  end subroutine lists_and_sections

  subroutine pencils()
    integer, parameter :: N(3) = [5, 17, 3]
    complex(real32) :: whole(N(1), N(2), N(3), 2)
    complex(real32), pointer :: x(:, :, :, :), y(:, :, :, :)
    complex(real32), allocatable :: seen(:, :, :, :)
    integer :: xl(3), xu(3), yl(3), yu(3)
    type(dev_redistribution) :: x_to_y

    call dev_pencil_bounds(N, [4, 1], 3, 1, xl, xu)
    call check(all([xl, xu] == [1, 13, 1, 5, 17, 3]), 'the last pencil has the extra point')
    call dev_pencil_bounds(N, [4, 1], 0, 1, xl, xu, extra_first=.true.)
    call check(all([xl, xu] == [1, 1, 1, 5, 5, 3]), 'the first pencil has the extra point')

    whole = reshape([(cmplx(k, -k, real32), k=1, size(whole))], shape(whole))
    call dev_pencil_bounds(N, [mpih%procs_number, 1], me, 1, xl, xu)
    call dev_pencil_bounds(N, [mpih%procs_number, 1], me, 2, yl, yu)
    call dev_alloc(x, [xu - xl + 1, 2])
    call dev_alloc(y, [cshift(yu - yl + 1, 1), 2])
    call dev_copy(x, whole(:, xl(2):xu(2), :, :))
    call x_to_y%create(ring, xl, xu, yl, yu(:merge(2, 3, me == 0)), ierr=ierr)
    call check_refused(ierr, 108, 'on rank 0|one length')
    call x_to_y%create(ring, xl, xu, yl, yu, perm=[2, 3, 1])
    call x_to_y%run(y, x)
    allocate (seen(yu(1) - yl(1) + 1, N(2), N(3), 2))
    call dev_copy(seen, y, perm=[3, 1, 2, 4])
    call check(all(seen == whole(yl(1):yu(1), :, :, :)), 'x-pencils to y-pencils')
    call x_to_y%destroy()
    call dev_free(x)
    call dev_free(y)
  end subroutine pencils

  subroutine reductions()
    real(real64), pointer :: a(:)

    call dev_alloc(a, [3])
    call dev_copy(a, [1e100_real64, 1.0_real64, -1e100_real64])
    call check(dev_global_sum(a, ring) == mpih%procs_number, 'an exact sum')
    call check(dev_global_sum([huge(me)], ring%MPI_VAL) == int(huge(me), int64)*mpih%procs_number, 'a sum of integers')
    call check(dev_global_minval([me + 3], ring) == 3, 'a minimum')
    call check(dev_global_maxval([real(me)], ring) == mpih%procs_number - 1, 'a maximum')
    call dev_free(a)
  end subroutine reductions

  subroutine check_ghosts(array, left, right, what)
    integer, intent(in) :: array(:), left, right
    character(*), intent(in) :: what
    integer :: ghosts(2)

    call dev_copy(ghosts, array(::size(array) - 1))
    call check(all(ghosts == [left, right]), what)
  end subroutine check_ghosts

  type(MPI_Comm) function ring_of_one()
    call MPI_Cart_create(MPI_COMM_SELF, 1, [1], [.true.], .false., ring_of_one)
  end function ring_of_one

  subroutine arrays_that_change()
    integer, pointer :: a(:), b(:), grown(:)
    real :: reals(3)
    type(dev_halo) :: halo, copy

    if (me == 0) call halo%create(ring_of_one(), [1])
    call halo%create(ring, [1], ierr=ierr)
    call check_refused(ierr, 108, 'on rank 0|exists already')
    copy = halo
    call copy%destroy()
    call halo%create(ring, [1])
    nullify (grown)
    do k = 1, 40 ! on rank 0 alone
      call dev_alloc_replace(grown, [merge(5 + k/2, 5, me == 0)], init_value=100*k + me)
      call halo%exchange(grown)
      call check_ghosts(grown, 100*k + previous, 100*k + next, 'exchange, with a new shape or address')
    end do
    call mpih%barrier()
    call halo%exchange(grown(:1), ierr=ierr)
    call check_refused(ierr, 108, 'dev_halo%exchange|no room')

    if (mpih%procs_number > 1) then
      do
        if (me == 0) call halo%exchange(reals, ierr=ierr)
        if (me /= 0) call halo%exchange(grown, ierr=ierr)
        if (ierr /= 0) exit
      end do
      call check_refused(ierr, 107, 'real32|int32')
      call halo%destroy()
      call halo%create(ring, [1])
    end if

    call dev_alloc(a, [6], init_value=me)
    call dev_alloc(b, [6], init_value=-1 - me)
    call halo%add(a)
    call halo%add(b)
    call halo%add(grown)
    if (mpih%procs_number > 1) then
      if (me == 0) call halo%remove(a, ierr=ierr)
      if (me /= 0) call halo%remove(b, ierr=ierr)
      call check_refused(ierr, 108, 'different arrays')
    end if
    call halo%remove(b)
    call dev_free(grown)
    call halo%remove(grown)
    call halo%remove(b, ierr=ierr)
    call check_refused(ierr, 108, 'has not been added')
    call halo%start()
    call halo%finish()
    call check_ghosts(a, previous, next, 'an array that stays')
    call check_ghosts(b, -1 - me, -1 - me, 'an array that was removed')

    call dev_alloc_replace(a, [9], init_value=10 + me)
    call halo%remove(a)
    call halo%add(a)
    call halo%start()
    call halo%finish()
    call check_ghosts(a, 10 + previous, 10 + next, 'an array that was replaced')

    call dev_free(b)
    call dev_alloc(b, [6], init_value=0)
    call halo%add(b)
    call dev_free(b)
    call dev_sync()
    call dev_alloc(b, [6], init_value=me) ! at the same address
    call halo%add(b)
    call halo%remove(b)
    call halo%start(ierr=ierr)
    call check_refused(ierr, 103, 'freed')
    call halo%destroy()
    call dev_free(a)
    call dev_free(b)
  end subroutine arrays_that_change

  subroutine twins()
    integer, allocatable, target :: host(:)
    integer, pointer :: on_device(:)
    type(dev_halo) :: halo

    do k = 1, 2
      host = [-1, me, me, -1]
      if (k == 2) call dev_pin(host)
      call dev_alloc_unstr(host)
      call dev_memcpy_to_device_unstr(host)
      call halo%create(ring, [1])
      call halo%add(host)
      call halo%start()
      call halo%finish()
      call halo%destroy()
      call dev_twin_of(host, on_device)
      call check_ghosts(on_device, previous, next, 'the device copy of a twin')
      if (dev_backend_name() /= 'host') call check(host(1) == -1, 'the host array of a twin is left alone')
      call dev_free_unstr(host)
      if (k == 2) call dev_unpin(host)
    end do
  end subroutine twins

  subroutine after_the_end()
    integer, pointer :: a(:)
    type(dev_halo) :: halo

    call dev_alloc(a, [6], init_value=0)
    call halo%create(ring, [1])
    call halo%add(a)
    call halo%start()
    call halo%finish()
    call mpih%finalize()
    call halo%start(ierr=ierr)
    call check_refused(ierr, 108, 'MPI_Finalize')
    k = dev_global_maxval(a, ring, ierr=ierr)
    call check_refused(ierr, 108, 'MPI_Finalize')
    call halo%destroy()
    call dev_free(a)
    call check_nothing_live()
  end subroutine after_the_end

end program exchange
