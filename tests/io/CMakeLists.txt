catch_program(io_tests file_test.cpp)
target_link_libraries(io_tests PRIVATE FUNDAL::io_c)
fundal_test(io.alone ON host emulated GPU COMMAND io_tests
            ENV FUNDAL_THREADS=4 LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/hdf5.leaks)
fundal_test(io.pieces ON emulated GPU COMMAND io_tests "Any section*,The file has*" ENV FUNDAL_SNAPSHOT_MEMORY=0 FUNDAL_POOL=off)
if(NOT FUNDAL_SANITIZE)
  fundal_test(io.limit COMMAND io_tests "[limit]" ENV FUNDAL_SNAPSHOT_MEMORY=8M)
endif()

if(FUNDAL_HAS_MPI)
  target_sources(io_tests PRIVATE ranks_test.cpp)
  fundal_test(io.ranks.2 ON host emulated GPU RANKS 2 COMMAND io_tests "[ranks]")
  fundal_test(io.ranks.5 ON emulated GPU RANKS 5 COMMAND io_tests "[ranks]" ENV FUNDAL_SNAPSHOT_MEMORY=1M FUNDAL_EMULATED_DEVICES=3)
  fundal_test(io.bare_grid RANKS 3 COMMAND io_tests "[bare]" PRINTS "1:warning: bare.h5 has no .* 3 x 3 x 3 points")
  add_executable(checkpoints checkpoints.c)
  target_link_libraries(checkpoints PRIVATE FUNDAL::io_c)
endif()

if(TARGET fundal-bench-io)
  fundal_test(io.bench RANKS 2 COMMAND fundal-bench-io . 2 PRINTS "a split along x, against")
endif()

if(FUNDAL_SANITIZE OR CMAKE_CROSSCOMPILING)
  return()
endif()

set(with_modules bash ${CMAKE_CURRENT_SOURCE_DIR}/python_with.sh)
fundal_test(io.h5py COMMAND ${with_modules} h5py,xxhash ${CMAKE_CURRENT_SOURCE_DIR}/h5py_test.py $<TARGET_FILE:fundal_io_c>)
fundal_test(io.paraview COMMAND ${with_modules} h5py,xxhash,vtkmodules.vtkIOXdmf3 ${CMAKE_CURRENT_SOURCE_DIR}/paraview_test.py
            $<TARGET_FILE:fundal_io_c> ENV PYTHONDONTWRITEBYTECODE=1 LABELS viewer)
if(FUNDAL_HAS_MPI)
  fundal_test(io.kill COMMAND ${with_modules} h5py ${CMAKE_CURRENT_SOURCE_DIR}/kill_test.py 200 ${MPIEXEC_EXECUTABLE}
              ${MPIEXEC_NUMPROC_FLAG} 2 $<TARGET_FILE:checkpoints> ENV ${FUNDAL_MPI_ENVIRONMENT} LABELS mpi large)
endif()
if(TARGET flow_openmp)
  set(flow_test ${CMAKE_CURRENT_SOURCE_DIR}/flow_test.py ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG})
  foreach(model IN ITEMS openmp openacc)
    fundal_test(example.flow.${model} ON ${FUNDAL_LOOP_BACKENDS} ENV ${FUNDAL_MPI_ENVIRONMENT} LABELS mpi loops
      COMMAND ${with_modules} h5py ${flow_test} $<TARGET_FILE:flow_${model}>)
    fundal_test(example.flow.unstable.${model} ON ${FUNDAL_LOOP_BACKENDS} RANKS 2 COMMAND flow_${model} 24 100 8
      LABELS loops ENDS fails PRINTS "NaN after step [1-9][0-9]* in cell( [1-9][0-9]*){3}")
  endforeach()
  fundal_test(example.flow.paraview ENV ${FUNDAL_MPI_ENVIRONMENT} PYTHONDONTWRITEBYTECODE=1 LABELS mpi loops viewer
    COMMAND ${with_modules} h5py,vtkmodules.vtkIOXdmf3 ${flow_test} $<TARGET_FILE:flow_openacc> --viewer)
endif()
if(TARGET channel)
  foreach(check IN ITEMS ranks restart order)
    fundal_test(example.channel.${check} ON ${FUNDAL_LOOP_BACKENDS} ENV ${FUNDAL_MPI_ENVIRONMENT} LABELS mpi loops
      COMMAND ${with_modules} h5py ${CMAKE_CURRENT_SOURCE_DIR}/channel_test.py ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG}
              $<TARGET_FILE:channel> ${check})
  endforeach()
endif()

get_directory_property(tests TESTS)
list(FILTER tests INCLUDE REGEX "h5py|paraview|kill|flow.open|channel")
set_tests_properties(${tests} PROPERTIES SKIP_RETURN_CODE 77)
