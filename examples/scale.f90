!> The launcher in scale.cu.
module scale_launcher
  use, intrinsic :: iso_c_binding, only: c_double, c_int, c_ptr
  implicit none
  private
  public :: launch_scale

  interface
    subroutine launch_scale(x, n, factor, stream) bind(c)
      import
      implicit none
      type(c_ptr), value :: x, stream
      integer(c_int), value :: n
      real(c_double), value :: factor
    end subroutine launch_scale
  end interface
end module scale_launcher
