# The calls that gomp_directives.c and gomp_routines.c step in front of.
set(wrapped
  free realloc
  GOMP_target_ext GOMP_target_update_ext GOMP_target_enter_exit_data GOMP_target_data_ext GOMP_target_end_data
  GOACC_parallel_keyed GOACC_update GOACC_enter_data GOACC_exit_data GOACC_enter_exit_data GOACC_data_start GOACC_data_end
  GOACC_wait
  acc_is_present acc_deviceptr acc_hostptr acc_map_data acc_unmap_data acc_async_test acc_async_test_all acc_get_cuda_stream
  omp_target_is_present omp_get_mapped_ptr omp_target_associate_ptr omp_target_disassociate_ptr
  omp_target_memcpy omp_target_memcpy_rect)
foreach(name IN ITEMS copyin create copyout copyout_finalize delete delete_finalize update_device update_self attach
                      memcpy_to_device memcpy_from_device memcpy_device wait wait_all)
  list(APPEND wrapped acc_${name} acc_${name}_async)
endforeach()
