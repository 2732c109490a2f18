# Everything here is set for this directory and below, so a project that embeds us keeps its own flags.

set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

# The plugins must lie beside the library, in the build tree too.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
file(RELATIVE_PATH lib_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set(CMAKE_INSTALL_RPATH "$ORIGIN/${lib_from_bin}")

# A parent project without a build type should still get a fast library.
add_compile_options($<$<CONFIG:>:-O2>)

# flang warns of c_loc on logical arrays, which Fortran has allowed since 2008, once for every specific.
add_compile_options($<$<COMPILE_LANG_AND_ID:Fortran,LLVMFlang>:-w>)

if(FUNDAL_STRICT)
  set(c_warnings -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion -Werror)
  set(cxx_warnings -Wnon-virtual-dtor -Woverloaded-virtual)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    list(APPEND cxx_warnings -Wno-restrict -Wno-use-after-free) # false alarms inside std::string and std::vector
  endif()
  set(gfortran_warnings -std=f2018 -Wall -Wextra -Wimplicit-interface -fimplicit-none -Werror)
  # gfortran 12 takes the descriptors of unallocated arrays and strings for uninitialised variables.
  list(APPEND gfortran_warnings -Wno-maybe-uninitialized -Wno-uninitialized)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:C,CXX>:${c_warnings}>"
    "$<$<COMPILE_LANGUAGE:CXX>:${cxx_warnings}>"
    "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:${gfortran_warnings}>")
endif()

if(FUNDAL_INVARIANTS)
  add_compile_definitions(FUNDAL_INVARIANTS)
endif()

if(FUNDAL_SANITIZE)
  add_compile_options(-fsanitize=${FUNDAL_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${FUNDAL_SANITIZE})
endif()

# Compiles the target's C++ files of each folder as one, since most of the time would go on the headers that they share.
# So names that are private to a file must differ within its folder. Files with flags of their own stay apart.
function(fundal_compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "[.]cpp$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source OUTPUT_VARIABLE path)
    cmake_path(GET path PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# Exports only the symbols that match a pattern. Without a version script, those of std:: leak out too.
function(fundal_export_only target pattern)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.exports)
  file(CONFIGURE OUTPUT ${script} CONTENT "{ global: ${pattern}; local: *; };\n")
  target_link_options(${target} PRIVATE LINKER:--version-script=${script})
endfunction()
