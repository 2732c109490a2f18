!> dev_mirror with awkward components. The device's copy is read through copies, so this runs on every back end.
program mirrors
  use, intrinsic :: iso_fortran_env, only: int8, int64, real64
  use, intrinsic :: iso_c_binding, only: c_f_pointer, c_intptr_t, c_loc, c_null_ptr
  use checks
  use fundal
  implicit none

  type :: leaf
    complex(real64), allocatable :: z(:, :)
  end type leaf

  type :: block
    real(real64) :: time = 0
    integer(int8), allocatable :: flags(:), empty(:), never(:, :, :, :, :, :, :)
    integer, pointer :: stepped(:) => null()
    integer, allocatable :: whole(:)
    logical, allocatable :: scalar
    type(leaf), allocatable :: leaves(:)
  end type block

  type(block), allocatable, target :: s(:)
  type(block), target :: stranger
  integer, target :: pool(9)
  type(dev_mirror) :: mirror
  integer(int64) :: reserved
  integer :: ierr, i, k

  call dev_init()
  pool = [(k, k=1, 9)]
  allocate (s(3))
  call mirror%create(s, label='blocks')
  do i = 1, size(s)
    s(i)%time = i
    allocate (s(i)%flags(-i:i), s(i)%empty(0), source=int(i, int8))
    allocate (s(i)%scalar, source=.true.)
    allocate (s(i)%leaves(2))
    allocate (s(i)%leaves(2)%z(0:1, i), source=cmplx(i, -i, real64))
    if (i == 2) s(i)%stepped => pool(9:1:-4)
    call mirror%attach(s(i), s(i)%flags)
    call mirror%attach(s(i), s(i)%empty)
    call mirror%attach(s(i), s(i)%never)
    call mirror%attach(s(i), s(i)%stepped)
    call mirror%attach(s(i), s(i)%scalar)
    call mirror%attach(s(i), s(i)%leaves)
    call mirror%attach(s(i)%leaves(1), s(i)%leaves(1)%z)
    call mirror%attach(s(i)%leaves(2), s(i)%leaves(2)%z)
  end do
  call mirror%to_device()

  call check_device_copy()

  pool = 0
  do i = 1, size(s)
    s(i)%time = 0
    s(i)%flags = 0
    s(i)%scalar = .false.
    s(i)%leaves(2)%z = 0
  end do
  call mirror%from_device()
  call check(all(pool == [1, 0, 0, 0, 5, 0, 0, 0, 9]), 'a strided component, and not its gaps')
  do i = 1, size(s)
    call check(nint(s(i)%time) == i .and. all(s(i)%flags == i) .and. s(i)%scalar, 'scalars and data come back')
    call check(all(nint(aimag(s(i)%leaves(2)%z)) == -i), 'nested data comes back')
    call check(lbound(s(i)%flags, 1) == -i .and. allocated(s(i)%empty) .and. .not. allocated(s(i)%never), 'descriptors')
  end do

  allocate (stranger%flags(1))
  call mirror%attach(stranger, stranger%flags, ierr)
  call check_refused(ierr, 103, 'dev_mirror%attach|owner|blocks')
  call mirror%attach(s(1), s(2)%flags, ierr)
  call check_refused(ierr, 108, 'not an allocatable or pointer component')
  deallocate (stranger%flags)

  ! So small a change usually gets the same address back, and shows only in the bounds.
  deallocate (s(1)%flags)
  allocate (s(1)%flags(5), source=9_int8)
  call mirror%from_device(ierr)
  call check_refused(ierr, 103, 'dev_mirror%from_device|attach')
  call check(size(s(1)%flags) == 5 .and. all(s(1)%flags == 9), 'a reallocated component is not damaged')
  call mirror%to_device(ierr)
  call check_refused(ierr, 103, 'attach it again')
  call mirror%attach(s(1), s(1)%flags)
  deallocate (s(3)%leaves)
  call mirror%to_device()
  s(1)%flags = 0
  call mirror%from_device()
  call check(all(s(1)%flags == 9) .and. .not. allocated(s(3)%leaves), 'attached again')

  allocate (s(2)%never(1, 1, 1, 1, 1, 1, 2), source=3_int8)
  call mirror%from_device(ierr)
  call check(ierr == 103 .and. allocated(s(2)%never), 'a newly allocated component is not damaged')

  ! Two pointers of one owner begin at the same address, and the one that covers less is attached last.
  allocate (s(1)%whole(9), source=7)
  s(1)%stepped => s(1)%whole(::4)
  call mirror%create(s(1:1))
  call mirror%attach(s(1), s(1)%whole)
  call mirror%attach(s(1), s(1)%stepped)
  call mirror%to_device()
  s(1)%whole = 0
  call mirror%from_device()
  call check(all(s(1)%whole == 7), 'both pointers are served')

  call check_strings()
  call mirror%create(s(::2), ierr=ierr)
  call check_refused(ierr, 105, 'dev_mirror%create')
  call mirror%destroy()
  call dev_pool_trim()
  call dev_get_alloc_stats(reserved_bytes=reserved)
  call check(reserved == 0, 'destroy frees everything')
  deallocate (s)

contains

  !> Follows a descriptor of the device's copy, which begins with its address, as a kernel would.
  subroutine check_device_copy()
    integer(int8), pointer :: device_bytes(:), device_flags(:)
    integer(int8), allocatable :: host_bytes(:), bytes(:)
    integer(int8) :: flags(7)
    integer(c_intptr_t), allocatable :: words(:)
    integer(c_intptr_t) :: address
    integer :: site

    call c_f_pointer(c_loc(s), device_bytes, [size(s)*storage_size(s)/8])
    host_bytes = device_bytes
    bytes = host_bytes
    call c_f_pointer(mirror%device_ptr(), device_bytes, shape(bytes))
    call dev_copy(bytes, device_bytes)
    address = transfer(c_loc(s(3)%flags), address)
    site = findloc(transfer(host_bytes, [address]), address, dim=1)
    words = transfer(bytes, [address])
    call check(words(site) /= address, 'the device has an address of its own')
    call c_f_pointer(transfer(words(site), c_null_ptr), device_flags, [7])
    call dev_copy(flags, device_flags)
    call check(all(flags == 3), 'the device has the component')
  end subroutine check_device_copy

  subroutine check_strings()
    integer, parameter :: WIDE = selected_char_kind('ISO_10646')
    type :: boundary
      character(:), allocatable :: name, blank
      character(6), allocatable :: species(:, :)
      character(3, WIDE), allocatable :: wide(:)
      character(6), pointer :: corner(:) => null()
      real, allocatable :: values(:)
    end type boundary
    type(boundary), target :: wall
    character(6), target :: names(5)

    names = ['oxygen', 'helium', 'carbon', 'sulfur', 'sodium']
    wall%name = 'no-slip isothermal wall'
    wall%blank = ''
    wall%species = reshape(names(:4), [2, 2])
    allocate (wall%wide(2), source=WIDE_'abc')
    wall%corner => names(::2)
    wall%values = [1, 2]
    call mirror%create(wall)
    call mirror%attach(wall, wall%name)
    call mirror%attach(wall, wall%blank)
    call mirror%attach(wall, wall%species)
    call mirror%attach(wall, wall%wide)
    call mirror%attach(wall, wall%corner)
    call mirror%attach(wall, wall%values)
    call mirror%to_device()
    wall%name(:) = '?'
    wall%species(:, :) = '?'
    wall%wide(:) = WIDE_'?'
    names = '?'
    call mirror%from_device()
    call check(wall%name == 'no-slip isothermal wall' .and. wall%species(2, 2) == 'sulfur', 'whole strings')
    call check(wall%wide(2) == WIDE_'abc' .and. all(nint(wall%values) == [1, 2]), 'wide strings, and their neighbours')
    call check(all(names == ['oxygen', '?     ', 'carbon', '?     ', 'sodium']), 'a section of strings')
  end subroutine check_strings

end program mirrors
