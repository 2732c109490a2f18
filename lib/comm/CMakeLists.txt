# A library of its own, so that libfundal.so needs no MPI.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(fundal_mpi_c SHARED ${sources})
add_library(FUNDAL::mpi_c ALIAS fundal_mpi_c)
set_target_properties(fundal_mpi_c PROPERTIES
  OUTPUT_NAME fundal-mpi EXPORT_NAME mpi_c VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
# An installed package finds MPI for the languages of the project that uses it.
target_link_libraries(fundal_mpi_c PUBLIC FUNDAL::c $<BUILD_INTERFACE:MPI::MPI_C> PRIVATE fundal_private)
# MPI's C++ bindings would need a library of their own.
target_compile_definitions(fundal_mpi_c PUBLIC "$<BUILD_INTERFACE:OMPI_SKIP_MPICXX;MPICH_SKIP_MPICXX>")
fundal_compile_by_folder(fundal_mpi_c)
# Nothing here works on the arrays' elements, so optimising harder just lengthens the build.
target_compile_options(fundal_mpi_c PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
# MPI_Finalize calls back into it, even after a dlclose.
target_link_options(fundal_mpi_c PRIVATE LINKER:-z,nodelete)
fundal_export_interfaces(fundal_mpi_c)

install(TARGETS fundal_mpi_c EXPORT FUNDAL-mpi_c)
install(FILES ${PROJECT_SOURCE_DIR}/include/fundal_mpi.h ${PROJECT_SOURCE_DIR}/include/fundal_mpi_constants.h TYPE INCLUDE)
install(EXPORT FUNDAL-mpi_c NAMESPACE FUNDAL:: DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/FUNDAL)

# With the Fortran modules, fortran/CMakeLists.txt defines these two names, and they serve C as well.
if(NOT FUNDAL_HAS_MPI_MODULES)
  add_library(FUNDAL::mpi ALIAS fundal_mpi_c)
  list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE mpi_includes)
  fundal_pkg_config(fundal-mpi DESCRIPTION "libfundal's exchanges between MPI ranks" REQUIRES fundal
    CFLAGS ${mpi_includes} LIBS [[-L${libdir} -lfundal-mpi]] ${MPI_C_LIBRARIES})
endif()
