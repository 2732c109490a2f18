# Finding what libfundal-io.so needs. Any HDF5 serves, serial or parallel, since no rank shares its use with another.

if(FUNDAL_INSTALLED_CORE)
  if(TARGET FUNDAL::io_c)
    set(io_usable TRUE)
  endif()
  fundal_decide(IO "${io_usable}" "an installed libfundal-io.so")
  return()
endif()

if(FUNDAL_IO)
  find_package(HDF5 1.10.2 QUIET COMPONENTS C)
  find_path(FUNDAL_XXHASH_INCLUDE_DIR xxhash.h)
  if(HDF5_IS_PARALLEL)
    find_package(MPI QUIET COMPONENTS C) # its headers include mpi.h
  endif()
endif()
if(HDF5_FOUND AND FUNDAL_XXHASH_INCLUDE_DIR)
  set(io_usable TRUE)
endif()
fundal_decide(IO "${io_usable}" "HDF5 1.10.2 or later, and xxhash.h")
