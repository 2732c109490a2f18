if(NOT FUNDAL_HAS_FORTRAN OR NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

foreach(way IN ITEMS exports pkg_config find_package fetch_content packages sources plain_sources)
  fundal_test(install.${way} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/ways_in.sh ${way} ${PROJECT_BINARY_DIR}
              ENV FC=${CMAKE_Fortran_COMPILER} CC=${CMAKE_C_COMPILER} ${FUNDAL_MPI_ENVIRONMENT} LABELS install)
  # Each install rewrites the manifest in the build folder.
  set_tests_properties(install.${way}.host PROPERTIES RESOURCE_LOCK install)
endforeach()
