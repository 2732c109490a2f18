!> What an allocation asks for, apart from its size.
module fundal_options
  use fundal_c_api
  use fundal_streams, only: dev_stream, stream_handle
  implicit none
  private
  public :: set_options

contains

  !> The options point to the label in `storage`, which must outlive them.
  subroutine set_options(options, storage, dev_id, label, stream, space)
    type(fundal_alloc_options), intent(out) :: options
    character(:, kind=c_char), allocatable, target, intent(out) :: storage
    integer, intent(in), optional :: dev_id
    character(*), intent(in), optional :: label
    type(dev_stream), intent(in), optional :: stream
    integer, intent(in), optional :: space

    options%size = c_sizeof(options)
    options%stream = stream_handle(stream)
    if (present(dev_id)) options%device = dev_id
    if (present(space)) options%space = space
    if (present(label)) then
      storage = trim(label)//c_null_char
      options%label = c_loc(storage)
    end if
  end subroutine set_options

end module fundal_options
