!> Fourier transforms along the first dimension, by cuFFT, for the cuda back end.
module fft
  use, intrinsic :: iso_c_binding
  use fundal, only: dev_sync
  implicit none
  private
  public :: transform, FORWARD, BACKWARD

  integer(c_int), parameter :: FORWARD = -1, BACKWARD = 1, CUFFT_Z2Z = 105

  interface
    integer(c_int) function plan_1d(plan, n, type, batch) bind(c, name='cufftPlan1d')
      import
      implicit none
      integer(c_int), intent(out) :: plan
      integer(c_int), value :: n, type, batch
    end function plan_1d

    integer(c_int) function execute(plan, in, out, direction) bind(c, name='cufftExecZ2Z')
      import
      implicit none
      integer(c_int), value :: plan, direction
      type(c_ptr), value :: in, out
    end function execute

    integer(c_int) function destroy(plan) bind(c, name='cufftDestroy')
      import
      implicit none
      integer(c_int), value :: plan
    end function destroy
  end interface

contains

  !> In place, on a whole array. A solver that does this at every step would keep the plan.
  subroutine transform(array, direction)
    complex(c_double_complex), pointer, intent(in) :: array(:, :, :)
    integer(c_int), intent(in) :: direction
    integer(c_int) :: plan

    if (size(array) == 0) return
    if (plan_1d(plan, size(array, 1), CUFFT_Z2Z, size(array, 2)*size(array, 3)) /= 0) error stop 'cufftPlan1d failed'
    if (execute(plan, c_loc(array), c_loc(array), direction) /= 0) error stop 'cufftExecZ2Z failed'
    call dev_sync()
    if (destroy(plan) /= 0) error stop 'cufftDestroy failed'
  end subroutine transform

end module fft
