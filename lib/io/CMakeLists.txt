# A library of its own, so that libfundal.so needs no HDF5.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(fundal_io_c SHARED ${sources})
add_library(FUNDAL::io_c ALIAS fundal_io_c)
set_target_properties(fundal_io_c PROPERTIES
  OUTPUT_NAME fundal-io EXPORT_NAME io_c VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
target_link_libraries(fundal_io_c PUBLIC FUNDAL::c PRIVATE fundal_private HDF5::HDF5)
target_include_directories(fundal_io_c SYSTEM PRIVATE ${FUNDAL_XXHASH_INCLUDE_DIR})
target_compile_definitions(fundal_io_c PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
if(HDF5_IS_PARALLEL AND TARGET MPI::MPI_C)
  target_link_libraries(fundal_io_c PRIVATE MPI::MPI_C)
endif()
# Only the checksums work on the arrays' bytes, so optimising the rest harder just lengthens the build.
target_compile_options(fundal_io_c PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
set_source_files_properties(format.cpp PROPERTIES COMPILE_OPTIONS -O3)
# Its tasks and its exit handler outlive a dlclose.
target_link_options(fundal_io_c PRIVATE LINKER:-z,nodelete)
fundal_export_only(fundal_io_c fundal_file_*)

install(TARGETS fundal_io_c EXPORT FUNDAL-io_c)
install(FILES ${PROJECT_SOURCE_DIR}/include/fundal_io.h TYPE INCLUDE)
install(EXPORT FUNDAL-io_c NAMESPACE FUNDAL:: DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/FUNDAL)

set(requires fundal)
if(FUNDAL_HAS_MPI)
  target_sources(fundal_io_c PRIVATE mpi/api.cpp mpi/mpi_ranks.cpp)
  target_link_libraries(fundal_io_c PUBLIC FUNDAL::mpi_c)
  install(FILES ${PROJECT_SOURCE_DIR}/include/fundal_io_mpi.h TYPE INCLUDE)
  set(requires fundal-mpi)
endif()

fundal_compile_by_folder(fundal_io_c)

# With the Fortran module, fortran/io/io.cmake defines these two names, and they serve C as well.
if(NOT FUNDAL_HAS_FORTRAN)
  add_library(FUNDAL::io ALIAS fundal_io_c)
  fundal_pkg_config(fundal-io DESCRIPTION "libfundal's checkpoints and output" REQUIRES ${requires}
    LIBS [[-L${libdir} -lfundal-io]])
endif()
