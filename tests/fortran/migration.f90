!> dev_migration with a program's own type, with an array for each property, and with bad arguments.
module migration_types
  use, intrinsic :: iso_fortran_env, only: real64
  implicit none
  type :: grain
    real(real64) :: x = 0, y = 0
    integer :: id = 0
  contains
    procedure :: height
  end type grain

contains

  real(real64) function height(self)
    class(grain), intent(in) :: self

    height = self%y
  end function height
end module migration_types

program migration_test
  use, intrinsic :: iso_fortran_env, only: int64, real32, real64
  use checks
  use fundal
  use fundal_exchange
  use migration_types
  use mpi_f08
  implicit none
  type(dev_migration) :: migration
  integer :: rank, ranks, next, previous, count, ierr
  integer(int64) :: wide_count
  integer, allocatable :: expected(:)

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call dev_init()
  next = modulo(rank + 1, ranks)
  previous = modulo(rank - 1, ranks)
  ! Item k of rank r has the number 10*r + k.
  expected = [10*rank + 3, 10*previous + 1, 10*previous + 4]
  if (ranks == 1) expected = [1, 3, 4]

  call migration%create(MPI_COMM_WORLD)
  call migration%plan(int([-1, -1], int64), wide_count)
  call check(wide_count == 0, 'every item is dropped')
  call migration%plan([next, -1, rank, next], count)
  call check(count == 3, 'the count')
  call migration%plan([0, ranks], count, ierr=ierr)
  call check_refused(ierr, FUNDAL_ERR_INVALID_ARGUMENT, 'dev_migration%plan|item 2 ')
  call own_type()
  call properties()
  call migration%destroy()
  call migration%plan([0], count, ierr=ierr)
  call check_refused(ierr, FUNDAL_ERR_INVALID_ARGUMENT, 'destroyed')
  deallocate (expected)
  call MPI_Finalize()

contains

  subroutine own_type()
    type(grain) :: grains(4)
    real(real64) :: y(3)
    integer :: k

    grains = [(grain(x=-1, y=10*rank + k, id=10*rank + k), k=1, 4)]
    ! Some compilers cannot describe this section. It must then be refused.
    call migration%run(y, grains%y, ierr=ierr)
    if (ierr == 0) then
      call check(all(nint(y) == expected), 'a component section')
    else
      call check_refused(ierr, FUNDAL_ERR_INVALID_ARGUMENT, 'component section')
    end if
    call migration%run(grains(:3), grains)
    call check(all(grains(:3)%id == expected) .and. nint(grains(3)%height()) == expected(3), 'a type with a method')
  end subroutine own_type

  subroutine properties()
    real(real32), pointer :: rows(:, :), columns(:, :)
    real(real32) :: found(3, 2)
    integer :: numbers(4), k
    character(3) :: names(4)

    numbers = [(10*rank + k, k=1, 4)]
    call dev_alloc(rows, [4, 2], label='rows')
    call dev_alloc(columns, [2, 4])
    call dev_copy(rows, reshape(real([numbers, -numbers], real32), [4, 2]))
    call dev_copy(columns, rows, perm=[2, 1])
    call migration%run(rows(:3, :), rows, dim=1)
    call dev_copy(found, rows(:3, :))
    call check(all(nint(found(:, 1)) == expected .and. nint(found(:, 2)) == -expected), 'items along the first dimension')
    call migration%run(columns(:, 2:), columns)
    call dev_copy(found, columns(:, 2:), perm=[2, 1])
    call check(all(nint(found(:, 1)) == expected .and. nint(found(:, 2)) == -expected), 'items along the last')
    write (names, '(i3)') numbers
    call migration%run(names(:3), names)
    read (names(:3), '(i3)') numbers(:3)
    call check(all(numbers(:3) == expected), 'text')

    call migration%run(numbers(:3), rows(:, 1), ierr=ierr)
    call check_refused(ierr, FUNDAL_ERR_INVALID_ARGUMENT, 'dev_migration%run|different types')
    call migration%run(rows(:2, :), rows, 1, ierr=ierr)
    call check_refused(ierr, FUNDAL_ERR_SHAPE_MISMATCH, 'rows')
    call dev_free(rows)
    call dev_free(columns)
  end subroutine properties
end program migration_test
