# Module fundal_io, for fortran/CMakeLists.txt.

set(io_ranks io/serial/fundal_io_ranks.f90)
set(io_needs fundal-fortran)
if(FUNDAL_HAS_MPI_MODULES)
  set(io_ranks io/mpi/fundal_io_ranks.fypp)
  set(io_needs fundal-mpi)
endif()

fundal_fortran_library(fundal-io io io/fundal_io_c_api.fypp ${io_ranks} io/fundal_io.fypp)
set_target_properties(fundal-io PROPERTIES OUTPUT_NAME fundal-io-fortran)
target_link_libraries(fundal-io PUBLIC ${io_needs} FUNDAL::io_c)
install(TARGETS fundal-io EXPORT FUNDAL-io-${CMAKE_Fortran_COMPILER_ID} ARCHIVE DESTINATION ${FUNDAL_FORTRAN_DIR})
install(EXPORT FUNDAL-io-${CMAKE_Fortran_COMPILER_ID} NAMESPACE FUNDAL:: DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/FUNDAL)
fundal_fortran_package(fundal-io DESCRIPTION "libfundal's checkpoints and output" REQUIRES ${io_needs}
  LIBS -L${pc_dir} -lfundal-io-fortran [[-L${libdir} -lfundal-io]])
