!> Fourier transforms along the first dimension, by FFTW, for the host and emulated back ends.
module fft
  use, intrinsic :: iso_c_binding
  use fundal, only: dev_loops_begin, dev_loops_end
  implicit none
  private
  public :: transform, FORWARD, BACKWARD

  integer(c_int), parameter :: FORWARD = -1, BACKWARD = 1, FFTW_ESTIMATE = 64

  interface
    type(c_ptr) function fftw_plan_many_dft(rank, n, howmany, in, inembed, istride, idist, out, onembed, ostride, odist, &
                                            sign, flags) bind(c)
      import
      implicit none
      integer(c_int), value :: rank, howmany, istride, idist, ostride, odist, sign, flags
      integer(c_int), intent(in) :: n(*)
      type(c_ptr), value :: in, inembed, out, onembed
    end function fftw_plan_many_dft

    subroutine fftw_execute(plan) bind(c)
      import
      implicit none
      type(c_ptr), value :: plan
    end subroutine fftw_execute

    subroutine fftw_destroy_plan(plan) bind(c)
      import
      implicit none
      type(c_ptr), value :: plan
    end subroutine fftw_destroy_plan
  end interface

contains

  !> In place, on a whole array. A solver that does this at every step would keep the plan.
  subroutine transform(array, direction)
    complex(c_double_complex), pointer, intent(in) :: array(:, :, :)
    integer(c_int), intent(in) :: direction
    type(c_ptr) :: plan
    integer(c_int) :: n

    if (size(array) == 0) return
    n = size(array, 1)
    plan = fftw_plan_many_dft(1, [n], size(array)/n, c_loc(array), c_null_ptr, 1, n, c_loc(array), c_null_ptr, 1, n, &
                              direction, FFTW_ESTIMATE)
    call dev_loops_begin() ! FFTW stands in for a GPU library here
    call fftw_execute(plan)
    call dev_loops_end()
    call fftw_destroy_plan(plan)
  end subroutine transform

end module fft
