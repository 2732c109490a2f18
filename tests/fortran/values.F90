module small_logicals
#define FUNDAL_ELEMENT logical(1)
#include "fundal_generics.H"
end module small_logicals

module short_words
#define FUNDAL_ELEMENT character(5)
#include "fundal_generics.H"
end module short_words

!> The calls that look at values or keep them, against Fortran's own intrinsics, and a program's own types.
program values
  use, intrinsic :: ieee_arithmetic, only: ieee_is_nan, ieee_quiet_nan, ieee_value
  use, intrinsic :: iso_fortran_env, only: int8, int64, real32, real64
  use checks
  use fundal
  use short_words
  use small_logicals
  implicit none

  real(real64), allocatable, target :: host(:, :, :)
  real(real64), pointer :: field(:, :, :)
  integer :: i, ierr

  allocate (host(-1:5, 0:8, 4))
  host = reshape([(mod(37*i, 101) - 60.25_real64, i=1, size(host))], shape(host))
  call dev_alloc_like(field, host, label='field')
  call check(all(lbound(field) == lbound(host) .and. ubound(field) == ubound(host)), 'the bounds of the mold')
  call dev_copy(field, host)
  call conversions()
  call lists()
  call twins()
  call reductions()
  call dev_free(field)
  call resizing()
  call own_types()
  call check_nothing_live()

contains

  subroutine conversions()
    real(real32) :: single(4, 3), one
    real(real32), pointer :: packed(:)
    complex(real64) :: wide(2)
    type(dev_batch) :: batch

    call dev_copy(single, field(1:3, 2, :), perm=[2, 1])
    call check(all(single == real(transpose(host(1:3, 2, :)), real32)), 'a converting transpose')
    call dev_copy(one, field(2, 3, 4))
    call check(one == real(host(2, 3, 4), real32), 'a converted scalar')
    host(0, 0, 1) = 0.5
    call dev_copy(field(0, 0, 1), 0.5_real64)
    call dev_copy(wide, [(1.0, 0.1), (2.0, 0.2)])
    call check(all(wide == [(1.0, 0.1), (2.0, 0.2)]), 'complex numbers widen')
    call dev_alloc(packed, [12], space=FUNDAL_SPACE_PINNED)
    call batch%add(packed, field(1:3, 2, :))
    call batch%run()
    call check(all(packed == real(pack(host(1:3, 2, :), .true.), real32)), 'a converting batch')
    call batch%destroy()
    call dev_free(packed)
  end subroutine conversions

  subroutine lists()
    real(real64) :: rows(7, 3, 4), back(7, 9, 4)
    type(dev_index) :: list

    call list%create([1_int64])
    call list%create([9, 2, 9])
    call dev_gather(rows, field, list, dim=2)
    call check(all(rows == host(:, [8, 1, 8], :)), 'positions count from 1, whatever the bounds')
    call dev_scatter(field, rows, list, dim=2, op=FUNDAL_OP_SUM)
    host(:, 1, :) = 2*host(:, 1, :)
    host(:, 8, :) = 3*host(:, 8, :)
    call dev_copy(back, field)
    call check(all(back == host), 'repeated positions add up')
    call dev_gather(rows(:3, :, :), field(:, :2, :), list, ierr=ierr)
    call check_refused(ierr, FUNDAL_ERR_INVALID_ARGUMENT, 'dev_gather|entry 1|position 9|field')
    call dev_scatter(field, rows, list, FUNDAL_OP_SUM, ierr=ierr)
    call check_refused(ierr, FUNDAL_ERR_INVALID_ARGUMENT, 'dev_scatter|write op=FUNDAL_OP_SUM')
    call list%destroy()
    call dev_gather(rows, field, list, dim=2, ierr=ierr)
    call check_refused(ierr, FUNDAL_ERR_INVALID_ARGUMENT, 'destroyed|field')
    call selections()
  end subroutine lists

  subroutine selections()
    logical, pointer :: mask_dev(:)
    type(dev_index) :: list
    integer :: picked(2), count
    integer(int64) :: wide_count

    call dev_alloc(mask_dev, lbounds=[-2], ubounds=[2], init_value=.false.)
    call dev_fill(mask_dev(-1::3), .true.)
    call list%select(mask_dev, count)
    call dev_gather(picked, [10, 20, 30, 40, 50], list)
    call check(count == 2 .and. all(picked == [20, 50]), 'selected positions count from 1, whatever the bounds')
    call list%select(mask_dev(2:-2:-1))
    call dev_gather(picked, [10, 20, 30, 40, 50], list)
    call check(all(picked == [10, 40]), 'a second selection, of a reversed mask')
    call list%select(logical([.true., .false., .true.], int8), wide_count)
    call dev_gather(picked, [10, 20, 30], list)
    call check(wide_count == 2 .and. all(picked == [10, 30]), 'a mask of bytes')
    call list%select(mask_dev(1:0), count)
    call check(count == 0, 'an empty mask')
    call list%destroy()
    call dev_free(mask_dev)
  end subroutine selections

  subroutine twins()
    real(real64), pointer :: twin(:, :, :)

    if (dev_backend_name() /= 'host') then
      call dev_twin_of(host, twin, ierr)
      call check_refused(ierr, FUNDAL_ERR_NOT_REGISTERED, 'dev_twin_of|twin')
    end if
    call dev_alloc_unstr(host)
    call dev_memcpy_to_device_unstr(host)
    call dev_twin_of(host, twin)
    call check(all(lbound(twin) == lbound(host)), 'the bounds of a twin')
    call check(associated(twin, host) .eqv. dev_backend_name() == 'host', 'a twin is other storage, except on the host')
    call check(dev_sum(twin(0:, :, 2)) == sum(host(0:, :, 2)), 'the values of a twin')
    call dev_twin_of(host(::2, :, :), twin, ierr)
    call check_refused(ierr, FUNDAL_ERR_NOT_CONTIGUOUS, 'dev_twin_of')
    call dev_free_unstr(host)
  end subroutine twins

  subroutine reductions()
    integer(int8) :: bytes(300)

    associate (part => host(4:0:-2, 1:, :))
      call check(dev_sum(field(4:0:-2, 1:, :)) == sum(part), 'dev_sum')
      call check(dev_dot(field(4:0:-2, 1:, :), part) == sum(part**2), 'dev_dot')
      call check(dev_minval(field(4:0:-2, 1:, :)) == minval(part), 'dev_minval')
      call check(dev_maxval(field(4:0:-2, 1:, :)) == maxval(part), 'dev_maxval')
      call check(dev_maxabs(field(4:0:-2, 1:, :)) == maxval(abs(part)), 'dev_maxabs')
      call check(all(dev_minloc(field(4:0:-2, 1:, :)) == minloc(part)), 'dev_minloc')
      call check(all(dev_maxloc(field(4:0:-2, 1:, :)) == maxloc(part)), 'dev_maxloc')
    end associate
    bytes = 100
    call check(dev_sum(bytes) == 30000, 'integers add up in int64')
    call check(dev_minval(bytes(:0)) == minval(bytes(:0)), 'the minimum of nothing')
    call check(all(dev_find_nonfinite(field) == 0), 'all is finite')
    call dev_copy(field(2, 3, 4), ieee_value(1.0_real64, ieee_quiet_nan))
    call check(all(dev_find_nonfinite(field) == [4, 4, 4]), 'the position of a NaN')
    call check(ieee_is_nan(dev_maxval(field)), 'a NaN is the maximum')
  end subroutine reductions

  subroutine resizing()
    integer, pointer :: grid(:, :), part(:, :)
    integer :: back(3, 2)

    nullify (grid)
    call dev_alloc_like(part, grid, ierr)
    call check_refused(ierr, FUNDAL_ERR_INVALID_ARGUMENT, 'dev_alloc_like|mold|null')
    call dev_resize(grid, [1, 1], lbounds=[0, 1], init_value=1)
    call dev_resize(grid, [1_int64, 2_int64], init_value=2)
    call check(all(lbound(grid) == [0, 1]), 'lower bounds are kept')
    call dev_resize(grid, [1, 2], lbounds=[-1, 1], init_value=3)
    part => grid(0:, :)
    call dev_resize(part, [5, 5], ierr)
    call check_refused(ierr, FUNDAL_ERR_NOT_REGISTERED, 'dev_resize')
    call check(associated(part, grid(0:, :)), 'a refused pointer stays as it was')
    call dev_copy(back, grid)
    call check(all(back == reshape([3, 1, 1, 3, 2, 2], [3, 2])), 'values stay with their indices')
    call dev_free(grid)
  end subroutine resizing

  subroutine own_types()
    logical(1), pointer :: mask(:, :)
    character(5), pointer :: words(:)
    logical(1) :: flag
    character(5) :: back(3)

    call dev_alloc(mask, [2, 3], init_value=.true._1)
    flag = .false.
    call dev_copy(flag, mask(2, 2))
    call check(logical(flag), 'logical(1)')
    call dev_alloc(words, [2], init_value='first')
    call dev_resize(words, [3], init_value='later')
    call dev_copy(back, words(3:1:-1))
    call check(all(back == ['later', 'first', 'first']), 'characters')
    call dev_free(mask)
    call dev_free(words)
  end subroutine own_types
end program values
