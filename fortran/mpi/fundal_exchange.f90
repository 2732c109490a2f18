!> Exchanges of any pattern between MPI ranks, migrations, redistributions and global reductions.
module fundal_exchange
  use fundal_errors, only: conclude
  use fundal_global_profiles
  use fundal_global_reductions
  use fundal_list_exchanges
  use fundal_mpi_c_api, only: fundal_mpi_is_gpu_aware
  use fundal_migrations
  use fundal_redistributions
  implicit none
  private
  public :: dev_exchange, dev_migration, dev_redistribution, dev_pencil_bounds
  public :: dev_global_sum, dev_global_minval, dev_global_maxval, dev_global_maxabs, dev_global_dot
  public :: dev_global_reduce, dev_mpi_is_gpu_aware

contains

  !> Whether the MPI library takes device memory.
  logical function dev_mpi_is_gpu_aware()
    integer :: aware

    aware = 0
    call conclude('dev_mpi_is_gpu_aware', fundal_mpi_is_gpu_aware(aware))
    dev_mpi_is_gpu_aware = aware /= 0
  end function dev_mpi_is_gpu_aware

end module fundal_exchange
