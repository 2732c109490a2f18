# The CMake package, and CPack's .deb and tarball.

include(CMakePackageConfigHelpers)
write_basic_package_version_file(FUNDALConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/FUNDALConfig.cmake ${PROJECT_BINARY_DIR}/FUNDALConfigVersion.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/FUNDAL)

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

install(FILES README.md CHANGELOG.md CONTRIBUTING.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/libfundal)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/libfundal)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME libfundal)
set(CPACK_PACKAGE_CONTACT "The libfundal maintainers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
# Not dpkg-shlibdeps, which would make the HIP runtime a requirement on machines that will never load that plugin.
execute_process(COMMAND getconf GNU_LIBC_VERSION OUTPUT_VARIABLE libc ERROR_QUIET)
string(REGEX MATCH "[0-9.]+" libc "${libc}")
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= ${libc}), libstdc++6")
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  string(REGEX MATCH "^[0-9]+" gcc_major ${CMAKE_CXX_COMPILER_VERSION})
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS " (>= ${gcc_major})")
endif()
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gfortran, pkg-config")
set(CPACK_SOURCE_IGNORE_FILES "/\\\\.git/" "/build[^/]*/")
include(CPack)
