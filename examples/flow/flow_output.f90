!> Gathering the flow solver's results on rank 0 and writing them. `first` counts the cells before this rank's.
module flow_output
  use, intrinsic :: iso_fortran_env, only: real32, real64
  use mpi_f08
  implicit none
  private
  public :: draw_slice, save_field

contains

  !> The plane k = 1, from dark blue where the gas is thinnest to white, as a PPM picture.
  subroutine draw_slice(file, density, first, cells)
    character(*), intent(in) :: file
    real(real32), intent(in) :: density(:, :)
    integer, intent(in) :: first(3), cells
    real(real32), allocatable :: plane(:, :)
    integer :: unit, i, j, zoom

    allocate (plane(0:cells - 1, 0:cells - 1), source=0.0_real32)
    if (first(3) == 0) plane(first(1):first(1) + size(density, 1) - 1, first(2):first(2) + size(density, 2) - 1) = density
    call MPI_Allreduce(MPI_IN_PLACE, plane, size(plane), MPI_REAL4, MPI_SUM, MPI_COMM_WORLD)
    if (any(first /= 0)) return

    plane = (plane - minval(plane))/max(maxval(plane) - minval(plane), tiny(plane))
    zoom = max(384/cells, 1)
    open (newunit=unit, file=file, status='replace', action='write')
    write (unit, '(a, 3(1x, i0))') 'P3', zoom*cells, zoom*cells, 255
    write (unit, '(3(i0, 1x))') ((nint([0, 40, 110] + [255, 215, 145]*plane(i/zoom, j/zoom)), i=0, zoom*cells - 1), &
                                j=zoom*cells - 1, 0, -1)
    close (unit)
  end subroutine draw_slice

  !> All five variables of the whole box, as raw real64. For comparing small runs: every rank holds all of it.
  subroutine save_field(file, part, first, cells)
    character(*), intent(in) :: file
    real(real64), intent(in) :: part(:, :, :, :)
    integer, intent(in) :: first(3), cells
    real(real64), allocatable :: whole(:, :, :, :)
    integer :: unit, last(3)

    allocate (whole(5, cells, cells, cells), source=0.0_real64)
    last = first + shape(part(1, :, :, :))
    whole(:, first(1) + 1:last(1), first(2) + 1:last(2), first(3) + 1:last(3)) = part
    call MPI_Allreduce(MPI_IN_PLACE, whole, size(whole), MPI_REAL8, MPI_SUM, MPI_COMM_WORLD)
    if (any(first /= 0)) return
    open (newunit=unit, file=file, status='replace', action='write', access='stream')
    write (unit) whole
    close (unit)
  end subroutine save_field

end module flow_output
