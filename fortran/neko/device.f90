!> The interface of the Neko CFD code's module of this name. Older callers get iso_c_binding from it too.
module device
  use, intrinsic :: iso_c_binding
  use fundal_neko_devices
  use fundal_neko_memory
  use fundal_neko_streams
  implicit none
  public
  private :: begin_on_stream, end_on_stream
end module device
