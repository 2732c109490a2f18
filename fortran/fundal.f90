!> Everything that a program needs: `use fundal`.
module fundal
  use fundal_accounts
  use fundal_allocation
  use fundal_assignment
  use fundal_batches
  use fundal_c_api, only: FUNDAL_STREAM_NON_BLOCKING, FUNDAL_EVENT_BLOCKING_SYNC, FUNDAL_EVENT_NO_TIMING
  use fundal_devices
  use fundal_env
  use fundal_errors, only: dev_last_error, dev_get_last_error
  use fundal_graphs
  use fundal_host_arrays
  use fundal_mirrors
  use fundal_streams, only: dev_stream, dev_event, dev_stream_priority_range
  use fundal_transfer
  implicit none
  public
end module fundal
