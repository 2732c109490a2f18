!> The rate of transposing copies made from Fortran, against the plain copy of the same array.
program transposing
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use fundal
  implicit none

  integer, parameter :: N = 400, SAMPLES = 9
  real(real64), allocatable :: host(:, :, :), back(:, :, :)
  real(real64), pointer :: device(:, :, :) => null()
  real(real64) :: seconds(SAMPLES, 4)
  integer :: other, sample, way

  allocate (host(N, N, N), back(N, N, N))
  call random_number(host)
  do other = 2, 3
    do sample = 1, SAMPLES
      do way = 1, 4
        seconds(sample, way) = timed(way, other)
      end do
    end do
    call dev_assign_to_device(device, host, ij=[1, other])
    call dev_assign_from_device(back, device)
    if (any(abs(back - reshape(host, [N, N, N], order=merge([2, 1, 3], [3, 2, 1], other == 2))) > 0)) error stop 'wrong upload'
    call dev_assign_from_device(back, device, ij=[1, other])
    if (any(abs(back - host) > 0)) error stop 'wrong download'
    call show('up', seconds(:, 2), seconds(:, 1))
    call show('down', seconds(:, 4), seconds(:, 3))
  end do
  call dev_free(device)

contains

  real(real64) function timed(way, other)
    integer, intent(in) :: way, other
    integer(int64) :: start, finish, rate

    call system_clock(start, rate)
    if (way == 1) call dev_assign_to_device(device, host)
    if (way == 2) call dev_assign_to_device(device, host, ij=[1, other])
    if (way == 3) call dev_assign_from_device(back, device)
    if (way == 4) call dev_assign_from_device(back, device, ij=[1, other])
    call system_clock(finish)
    timed = real(finish - start, real64)/real(rate, real64)
  end function timed

  real(real64) function median(values)
    real(real64), intent(in) :: values(:)
    integer :: k

    median = minval(values, mask=[(count(values <= values(k)) > size(values)/2, k=1, size(values))])
  end function median

  subroutine show(direction, swapping, plain)
    character(*), intent(in) :: direction
    real(real64), intent(in) :: swapping(:), plain(:)
    real(real64), parameter :: GIGABYTES = 8*real(N, real64)**3/1e9_real64

    print '(a4, a, i0, a, f7.2, a, f7.2, a, f5.2)', direction, ', swapping 1 and ', other, ':', GIGABYTES/median(swapping), &
      ' GB/s; plain', GIGABYTES/median(plain), ' GB/s; ratio', median(plain)/median(swapping)
  end subroutine show

end program transposing
