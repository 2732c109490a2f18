!> All that the channel needs to run on many GPUs: ranks, ghost points, reductions and files.
!> The library works on the queue of the async(1) loops, and an array's name means its device copy.
module channel_plumbing
  use channel_physics
  use fundal
  use fundal_exchange
  use fundal_halo
  use fundal_io
  use fundal_mpih_object
  use mpi_f08
  implicit none

  integer, parameter :: CENTRE = FUNDAL_AT_CENTRES, FACE = FUNDAL_AT_UPPER_FACES
  type(mpih_object) :: mpih
  type(MPI_Comm) :: grid
  type(dev_stream) :: queue
  type(dev_halo) :: halo
  type(dev_wall) :: no_slip(2, 3), no_flux(2, 3) ! (lower or upper end, dimension)
  type(dev_file) :: checkpoint, plane
  real(real64), pointer :: own(:, :, :, :) ! q without its ghost points
  integer :: ranks(3) = [1, 0, 0], first(3), last(3)

contains

  !> Each rank takes a pencil: all of x, and a part of y and z.
  subroutine start_up(layers)
    integer, intent(in) :: layers

    call mpih%initialize(do_mpi_init=.true., do_device_init=.true.)
    call MPI_Dims_create(mpih%procs_number, 3, ranks)
    call MPI_Cart_create(MPI_COMM_WORLD, 3, ranks, [.true., .true., .false.], .false., grid)
    call dev_pencil_bounds([NX, NY, layers], ranks(2:3), mpih%myrank, 1, first, last)
    call set_up(layers, first, last)
    !$acc enter data copyin(q, dz, acceleration, rates, sums, integrals, fastest, time)
    own => q(first(1):last(1), first(2):last(2), first(3):last(3), :)
    call queue%wrap_acc_queue(1)
    call halo%create(grid, widths=[1, 1, 1], corners=.true.)
    no_slip(:, 3) = dev_wall_value(0.0_real64)
    no_flux(:, 3) = dev_wall_gradient(0.0_real64)
  end subroutine start_up

  subroutine exchange_velocity()
    call halo%exchange(q(:, :, :, U), at=[FACE, CENTRE, CENTRE], walls=no_slip, stream=queue, wait=.false.)
    call halo%exchange(q(:, :, :, V), at=[CENTRE, FACE, CENTRE], walls=no_slip, stream=queue, wait=.false.)
    call halo%exchange(q(:, :, :, W), at=[CENTRE, CENTRE, FACE], walls=no_slip, stream=queue, wait=.false.)
  end subroutine exchange_velocity

  subroutine exchange_pressure()
    call halo%exchange(q(:, :, :, P), walls=no_flux, stream=queue, wait=.false.)
  end subroutine exchange_pressure

  !> The result stays on the device, where the next loops read it.
  subroutine find_fastest()
    call dev_global_reduce(fastest, rates, FUNDAL_OP_MAX, grid, stream=queue, wait=.false.)
  end subroutine find_fastest

  !> Every rank gets whole profiles, in which its own layers begin at first(3).
  subroutine sum_planes()
    call dev_global_reduce(sums(:, :, 1), own, FUNDAL_OP_SUM, grid, keep=[3, 4], lower=[first(3), 1], stream=queue, wait=.false.)
    call dev_global_reduce(sums(:, :, 2), own, FUNDAL_OP_SUM, grid, keep=[3, 4], lower=[first(3), 1], times=own, &
                           stream=queue, wait=.false.)
  end subroutine sum_planes

  !> The solver goes on while the file is written.
  subroutine save_checkpoint(path, step)
    character(*), intent(in) :: path
    integer, intent(in) :: step

    call checkpoint%create(path, grid)
    call checkpoint%write('step', step)
    call checkpoint%write('time', time, stream=queue)
    call checkpoint%write('integrals', integrals, stream=queue)
    call checkpoint%write('q', own, lower=first, stream=queue)
    call checkpoint%close(wait=.false.)
  end subroutine save_checkpoint

  !> Any number of ranks may have written it.
  subroutine load_checkpoint(path, step)
    character(*), intent(in) :: path
    integer, intent(out) :: step

    call checkpoint%open(path, grid)
    call checkpoint%read('step', step)
    call checkpoint%read('time', time)
    call checkpoint%read('integrals', integrals)
    call checkpoint%read('q', own, lower=first)
    call checkpoint%close()
  end subroutine load_checkpoint

  subroutine fetch_statistics()
    !$acc update self(sums, integrals, time) wait(1)
  end subroutine fetch_statistics

  !> The plane j = 1, for ParaView. On ranks that have no part of it, the section is empty.
  subroutine save_plane(path)
    character(*), intent(in) :: path

    call plane%create(path, grid)
    call plane%describe(x, y(1:1), z, time)
    call plane%write('u', q(1:NX, first(2):1, first(3):last(3), U), lower=first, single=.true., stream=queue)
    call plane%close()
  end subroutine save_plane

  subroutine shut_down()
    call checkpoint%wait()
    call halo%destroy()
    !$acc exit data delete(q, dz, acceleration, rates, sums, integrals, fastest, time)
    call mpih%finalize()
  end subroutine shut_down

end module channel_plumbing
