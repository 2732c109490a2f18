# A release's examples and Fortran tests, against today's install. run.sh explains the two ways.
cmake_minimum_required(VERSION 3.22)
project(compatibility VERSION 1.0.0 LANGUAGES C CXX Fortran)

# The release's scripts look for their helpers from here.
set(PROJECT_SOURCE_DIR ${RELEASE})
include(GNUInstallDirs)
include(${RELEASE}/cmake/Options.cmake)
include(${RELEASE}/cmake/CompilerFlags.cmake)
include(${RELEASE}/cmake/PkgConfig.cmake)
include(${RELEASE}/cmake/Fortran.cmake)

if(WAY STREQUAL binaries)
  find_library(library fundal REQUIRED)
  add_library(FUNDAL::c SHARED IMPORTED)
  set_target_properties(FUNDAL::c PROPERTIES IMPORTED_LOCATION ${library} INTERFACE_INCLUDE_DIRECTORIES ${RELEASE}/include)
  add_subdirectory(${RELEASE}/fortran fortran)
else()
  find_package(FUNDAL 1.0 REQUIRED)
endif()

enable_testing()
set(FUNDAL_INSTALLED_CORE ON)
include(${RELEASE}/cmake/Testing.cmake)
set(FUNDAL_EXAMPLES ON)
add_subdirectory(${RELEASE}/examples examples)
add_subdirectory(${RELEASE}/tests/fortran tests)
