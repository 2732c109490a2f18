# Each example checks its own result, and CTest runs it.

set(everywhere ON host emulated GPU)

add_executable(permute permute.c)
target_link_libraries(permute PRIVATE FUNDAL::c)
fundal_test(example.permute ${everywhere} COMMAND permute)

if(FUNDAL_HAS_CUDA)
  add_executable(kernel_heap_cuda)
  fundal_gpu_sources(kernel_heap_cuda cuda kernel_heap.cu)
  set_target_properties(kernel_heap_cuda PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(kernel_heap_cuda PRIVATE FUNDAL::c)
  fundal_test(example.kernel_heap ON cuda COMMAND kernel_heap_cuda)
endif()

if(NOT FUNDAL_HAS_FORTRAN)
  return()
endif()

foreach(example IN ITEMS first howto sections)
  fundal_fortran_program(${example} SOURCES ${example}.f90)
endforeach()
fundal_test(example.first ${everywhere} COMMAND first PRINTS "^ 1. 3. 5. 2. 4. 6.$")
fundal_test(example.howto ${everywhere} COMMAND howto PRINTS "ok: counts" "FUNDAL live allocations: 2 .12000 bytes")
fundal_test(example.sections ${everywhere} COMMAND sections)

foreach(model IN ITEMS openmp openacc)
  fundal_fortran_program(kernel_heap_${model} SOURCES kernel_heap.F90 LINK FUNDAL::${model} FUNDAL::heap)
  foreach(example IN ITEMS heat unstructured derived_types particles)
    fundal_fortran_program(${example}_${model} SOURCES ${example}.F90 LINK FUNDAL::${model})
  endforeach()
  foreach(example IN ITEMS heat unstructured derived_types particles kernel_heap)
    fundal_test(example.${example}.${model} ON ${FUNDAL_LOOP_BACKENDS} COMMAND ${example}_${model} LABELS loops)
  endforeach()
  if(FUNDAL_HAS_MPI)
    fundal_fortran_program(flow_${model} SOURCES flow/euler.F90 flow/flow_output.f90 flow/flow.f90
                           LINK FUNDAL::${model} FUNDAL::mpi)
  endif()
endforeach()

if(FUNDAL_HAS_CUDA)
  foreach(example IN ITEMS neko_style overlap)
    fundal_fortran_program(${example} SOURCES scale.f90 ${example}.f90 LINK FUNDAL::neko stdc++)
    fundal_gpu_sources(${example} cuda scale.cu)
    fundal_test(example.${example} ON cuda COMMAND ${example})
  endforeach()
endif()
