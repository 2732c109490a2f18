!> dev_reduce against the intrinsics.
program reductions
  use, intrinsic :: iso_fortran_env, only: int8, int32, int64, real32, real64
  use fundal
  use checks
  implicit none

  real(real64), pointer :: field(:, :, :), planes(:, :)
  real(real64) :: host(6, 5, 4)
  integer :: k, ierr

  call dev_init()
  host = reshape([(mod(37*k, 101) - 60, k=1, size(host))], shape(host))
  call dev_alloc(field, ubounds=shape(host), label='field')
  call dev_alloc(planes, ubounds=[4, 6], label='planes')
  call dev_copy(field, host)
  call along_dimensions()
  call other_kinds()
  call twins()
  call refusals()
  call dev_free(field)
  call dev_free(planes)
  call check_nothing_live()

contains

  subroutine along_dimensions()
    real(real64) :: scalar, profile(10), back(2, 3), weights(1, 5, 1)

    call dev_reduce(scalar, field(5:1:-2, :, 2:), FUNDAL_OP_MAXABS)
    call check(scalar == maxval(abs(host(5:1:-2, :, 2:))), 'into a scalar')
    profile = 7
    call dev_reduce(profile(10:2:-2), field, FUNDAL_OP_MIN, keep=[2])
    call check(all(profile(10:2:-2) == minval(minval(host, 3), 1)) .and. all(profile(1::2) == 7), 'into a section')
    weights(1, :, 1) = [1, 2, 3, 4, 5]
    call dev_reduce(planes(4:1:-2, 2:6:2), field(2:3, :, 2:), FUNDAL_OP_SUM, [1, 3], weights)
    call dev_copy(back, planes(4:1:-2, 2:6:2))
    call check(all(back == sum(host(2:3, :, 2:)*spread(spread(weights(1, :, 1), 1, 2), 3, 3), 2)), 'with weights')
  end subroutine along_dimensions

  subroutine other_kinds()
    integer(int8) :: bytes(300, 2), largest(2)
    integer(int64) :: sums(2)
    real(real32) :: seven(2, 1, 2, 1, 2, 1, 2), same(2, 1, 2, 1, 2, 1, 2)

    bytes(:, 1) = 100
    bytes(:, 2) = -3
    call dev_reduce(sums, bytes, FUNDAL_OP_SUM, keep=[2])
    call dev_reduce(largest, bytes, FUNDAL_OP_MAX, keep=[2])
    call check(all(sums == [30000, -900]) .and. all(largest == [100, -3]), 'integers add up in int64')
    seven = reshape([(k, k=1, 16)], shape(seven))
    call dev_reduce(same, seven, FUNDAL_OP_SUM, keep=[(k, k=1, 7)], times=seven)
    call check(all(same == seven**2), 'every dimension of seven kept')
  end subroutine other_kinds

  subroutine twins()
    real(real64), allocatable :: u(:, :), sums(:)

    allocate (u(3, 2), sums(2))
    call dev_alloc_unstr(u)
    call dev_alloc_unstr(sums)
    call dev_fill(u, 2.0_real64)
    call check(dev_sum(u) == 12, 'the name of a twin means its device copy')
    call dev_reduce(sums, u, FUNDAL_OP_SUM, keep=[2], times=u)
    call dev_memcpy_from_device_unstr(sums)
    call check(all(sums == 12), 'so it does for the result and the factors')
    call dev_free_unstr(u)
    call dev_free_unstr(sums)
  end subroutine twins

  subroutine refusals()
    real(real64) :: profile(4)
    real(real32) :: narrow(4)
    integer(int32) :: small
    integer(int64) :: big(4), total
    logical :: flag

    profile = 7
    call dev_reduce(profile, field, FUNDAL_OP_SUM, keep=[2], ierr=ierr)
    call check_refused(ierr, FUNDAL_ERR_SHAPE_MISMATCH, 'dev_reduce|[4]|[5]|field')
    call dev_reduce(planes, field, FUNDAL_OP_SUM, keep=[3, 3], ierr=ierr)
    call check_refused(ierr, FUNDAL_ERR_INVALID_ARGUMENT, 'dimension 3 after 3')
    call dev_reduce(profile, field, FUNDAL_OP_SUM, keep=[0], ierr=ierr)
    call check_refused(ierr, FUNDAL_ERR_INVALID_ARGUMENT, 'dimension 0')
    call check(all(profile == 7), 'a refused call changes nothing')
    call dev_reduce(narrow, field, FUNDAL_OP_SUM, keep=[3], ierr=ierr)
    call check_refused(ierr, FUNDAL_ERR_INVALID_ARGUMENT, 'real32|real64')
    call dev_reduce(small, [1_int32, 2_int32], FUNDAL_OP_SUM, ierr=ierr)
    call check_refused(ierr, FUNDAL_ERR_INVALID_ARGUMENT, 'gives int64')
    call dev_reduce(flag, field, FUNDAL_OP_MAX, ierr=ierr)
    call check_refused(ierr, FUNDAL_ERR_INVALID_ARGUMENT, 'destination')
    big = 2_int64**62
    total = dev_sum(big, ierr=ierr)
    call check_refused(ierr, FUNDAL_ERR_INVALID_ARGUMENT, 'dev_sum|does not fit')
  end subroutine refusals

end program reductions
