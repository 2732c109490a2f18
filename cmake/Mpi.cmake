# Finding MPI. libfundal-mpi.so needs its C interface, and the Fortran modules need its module mpi as well.

if(FUNDAL_MPI)
  find_package(MPI QUIET COMPONENTS C)
endif()
if(FUNDAL_INSTALLED_CORE AND NOT TARGET FUNDAL::mpi_c)
  fundal_decide(MPI FALSE "an installed libfundal-mpi.so")
else()
  fundal_decide(MPI "${MPI_C_FOUND}" "an MPI library")
endif()

if(FUNDAL_HAS_MPI AND FUNDAL_HAS_FORTRAN)
  find_package(MPI QUIET COMPONENTS Fortran)
  if(MPI_Fortran_FOUND AND MPI_Fortran_HAVE_F90_MODULE)
    set(mpi_modules_usable TRUE)
  endif()
  set(FUNDAL_MPI_MODULES ${FUNDAL_MPI})
  fundal_decide(MPI_MODULES "${mpi_modules_usable}" "an MPI library with module mpi for this Fortran compiler")
endif()
