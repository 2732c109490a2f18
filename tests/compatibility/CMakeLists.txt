# A release's examples and tutorial, against today's install.
cmake_minimum_required(VERSION 3.22)
project(compatibility VERSION 1.1.0 LANGUAGES C CXX Fortran)

# The release's scripts look for their helpers from here.
set(PROJECT_SOURCE_DIR ${RELEASE})
include(GNUInstallDirs)
include(${RELEASE}/cmake/Options.cmake)
include(${RELEASE}/cmake/CompilerFlags.cmake)
include(${RELEASE}/cmake/PkgConfig.cmake)
include(${RELEASE}/cmake/Fortran.cmake)
include(${RELEASE}/cmake/Mpi.cmake)
find_package(FUNDAL REQUIRED)

enable_testing()
include(${RELEASE}/cmake/Testing.cmake)
if(TARGET FUNDAL::gomp)
  list(APPEND FUNDAL_LOOP_BACKENDS emulated)
endif()
add_subdirectory(${RELEASE}/examples examples)

# The release leaves out what it cannot build, which here must not pass for success.
foreach(program IN ITEMS mesh_diffusion howto step3_mpi flow_openacc)
  if(NOT TARGET ${program})
    message(FATAL_ERROR "The release's example ${program} is missing")
  endif()
endforeach()
foreach(model IN ITEMS openmp openacc)
  fundal_test(example.flow.${model} ON ${FUNDAL_LOOP_BACKENDS} ENV ${FUNDAL_MPI_ENVIRONMENT}
    COMMAND ${Python3_EXECUTABLE} ${RELEASE}/tests/fortran/flow_test.py ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG}
            $<TARGET_FILE:flow_${model}>)
endforeach()
