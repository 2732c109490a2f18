!> Everything that a program needs: `use fundal`.
module fundal
  use fundal_accounts
  use fundal_allocation, only: dev_alloc, dev_alloc_replace, dev_alloc_like, dev_free
  use fundal_assignment
  use fundal_batches
  use fundal_c_api, only: FUNDAL_STREAM_NON_BLOCKING, FUNDAL_EVENT_BLOCKING_SYNC, FUNDAL_EVENT_NO_TIMING
  use fundal_c_api, only: FUNDAL_OP_REPLACE, FUNDAL_OP_SUM, FUNDAL_OP_MIN, FUNDAL_OP_MAX, FUNDAL_OP_MAXABS
  use fundal_devices
  use fundal_elements, only: dev_element_view, dev_elements
  use fundal_env
  use fundal_errors, only: dev_last_error, dev_get_last_error
  use fundal_graphs
  use fundal_host_arrays
  use fundal_lists, only: dev_index, dev_gather, dev_scatter
  use fundal_mirrors
  use fundal_reductions
  use fundal_resizing, only: dev_resize
  use fundal_streams, only: dev_stream, dev_event, dev_stream_priority_range
  use fundal_transfer, only: dev_memcpy_to_device, dev_memcpy_from_device, dev_copy, dev_fill
  implicit none
  public
end module fundal
