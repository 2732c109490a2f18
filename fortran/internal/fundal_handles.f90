!> The life of a C handle in a Fortran object. Destroying it twice does nothing, and using it afterwards is refused.
module fundal_handles
  use, intrinsic :: iso_c_binding, only: c_ptr, c_null_ptr
  implicit none
  private
  public :: owned_handle

  type :: owned_handle
    type(c_ptr) :: ptr = c_null_ptr !< Stays after destroy, so that a later use is told what happened.
    logical :: is_live = .false.
  contains
    procedure :: replace
    procedure :: destroyed
  end type owned_handle

  abstract interface
    integer function destroyer(handle)
      import :: c_ptr
      implicit none
      type(c_ptr), value :: handle
    end function destroyer
  end interface

contains

  !> Takes a new handle, and destroys the one that it held.
  subroutine replace(self, fresh, destroy)
    class(owned_handle), intent(inout) :: self
    type(c_ptr), intent(in) :: fresh
    procedure(destroyer) :: destroy
    integer :: ignored

    ignored = self%destroyed(destroy) ! A copy of the object may have destroyed the old one already.
    self%ptr = fresh
    self%is_live = .true.
  end subroutine replace

  !> Returns the status. After a failure the handle may be destroyed again.
  integer function destroyed(self, destroy) result(status)
    class(owned_handle), intent(inout) :: self
    procedure(destroyer) :: destroy

    status = 0
    if (self%is_live) status = destroy(self%ptr)
    if (status == 0) self%is_live = .false.
  end function destroyed

end module fundal_handles
