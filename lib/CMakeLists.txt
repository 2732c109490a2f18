find_package(Threads REQUIRED)
find_package(spdlog REQUIRED)
find_package(fmt REQUIRED)

# Makes <output> from cmake/<output>.in, with a digest of the headers that match the further arguments.
function(fundal_digest target output)
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${ARGN})
  set(template ${PROJECT_SOURCE_DIR}/cmake/${output}.in)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} "-DHEADERS=${headers}" -DTEMPLATE=${template} -DOUTPUT=${output}
            -P ${PROJECT_SOURCE_DIR}/cmake/Digest.cmake
    DEPENDS ${headers} ${template}
    VERBATIM)
  add_custom_target(${target} DEPENDS ${output})
endfunction()
fundal_digest(fundal_backend_version backend_version.hpp
  backend/backend.hpp base/error.hpp base/numbers.hpp views/*.hpp kernels/*.hpp)
fundal_digest(fundal_exports exports *.hpp)

# For a library that offers its C++ interface to the project's others, as well as its C interface to programs.
function(fundal_export_interfaces target)
  set(script ${PROJECT_BINARY_DIR}/lib/exports)
  add_dependencies(${target} fundal_exports)
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${script})
  target_link_options(${target} PRIVATE LINKER:--version-script=${script} LINKER:-Bsymbolic-functions)
endfunction()

# The core as objects, so that the unit tests can reach what libfundal.so hides.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER core_sources EXCLUDE REGEX "^(backend/gpu|comm|io)/")
add_library(fundal_core OBJECT ${core_sources})
set_target_properties(fundal_core PROPERTIES POSITION_INDEPENDENT_CODE ON)
# The kernels, which are compiled for the CPU too, treat the user's bytes as words of any size.
target_compile_options(fundal_core PRIVATE -fno-strict-aliasing -fno-semantic-interposition)
# Exact sums rely on each operation being rounded, whatever flags a parent project has.
target_compile_options(fundal_core PRIVATE -fno-fast-math -ffp-contract=off)
target_link_libraries(fundal_core PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(fundal_core PUBLIC . ${PROJECT_SOURCE_DIR}/include PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(fundal_core fundal_backend_version)

# Only the headers of spdlog and fmt: log.cpp and text.cpp compile them in, which leaves no run-time dependency.
foreach(library IN ITEMS fmt::fmt-header-only spdlog::spdlog_header_only)
  get_target_property(headers ${library} INTERFACE_INCLUDE_DIRECTORIES)
  target_include_directories(fundal_core SYSTEM PUBLIC ${headers})
endforeach()
set_source_files_properties(report/log.cpp PROPERTIES COMPILE_DEFINITIONS SPDLOG_FMT_EXTERNAL)
# Messages need not be fast, and these two take longest to optimise.
set_source_files_properties(report/log.cpp base/text.cpp PROPERTIES COMPILE_OPTIONS -O1)

fundal_compile_by_folder(fundal_core)
# The unit tests have the linker intercept calls to these.
set_source_files_properties(backend/emulated/call_lock.cpp backend/emulated/hidden_memory.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON)

list(JOIN FUNDAL_GPU_BACKENDS " " built)
set_source_files_properties(backend/plugins.cpp PROPERTIES COMPILE_DEFINITIONS "FUNDAL_GPU_BACKENDS=\"${built}\"")
set_source_files_properties(api/devices.cpp PROPERTIES COMPILE_DEFINITIONS "FUNDAL_VERSION_TEXT=\"${PROJECT_VERSION}\"")

add_library(fundal_c SHARED $<TARGET_OBJECTS:fundal_core>)
add_library(FUNDAL::c ALIAS fundal_c)
set_target_properties(fundal_c PROPERTIES
  OUTPUT_NAME fundal EXPORT_NAME c VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} INSTALL_RPATH "")
target_include_directories(fundal_c INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(fundal_c PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# Blocks, threads and handlers outlive a dlclose, so the code must too.
target_link_options(fundal_c PRIVATE LINKER:-z,nodelete)
fundal_export_interfaces(fundal_c)

# What a library of this project links to use the core's C++ interface.
add_library(fundal_private INTERFACE)
target_include_directories(fundal_private INTERFACE .)
get_target_property(fmt_headers fmt::fmt-header-only INTERFACE_INCLUDE_DIRECTORIES)
target_include_directories(fundal_private SYSTEM INTERFACE ${fmt_headers})
target_link_libraries(fundal_private INTERFACE FUNDAL::c Threads::Threads ${CMAKE_DL_LIBS})

file(GLOB plugin_sources CONFIGURE_DEPENDS backend/gpu/*.cpp)
foreach(backend IN LISTS FUNDAL_GPU_BACKENDS)
  add_library(fundal-${backend} MODULE ${plugin_sources})
  fundal_compile_by_folder(fundal-${backend})
  fundal_gpu_sources(fundal-${backend} ${backend} backend/gpu/kernels.cu)
  target_include_directories(fundal-${backend} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  add_dependencies(fundal-${backend} fundal_backend_version)
  list(JOIN fundal_${backend}_architectures " " architectures)
  target_compile_definitions(fundal-${backend} PRIVATE "FUNDAL_ARCHITECTURES=\"${architectures}\"")
  fundal_export_only(fundal-${backend} fundal_open_backend)
  add_dependencies(fundal_c fundal-${backend})
  install(TARGETS fundal-${backend} DESTINATION ${CMAKE_INSTALL_LIBDIR})
endforeach()

add_executable(fundal-info tools/fundal_info.c)
target_link_libraries(fundal-info PRIVATE FUNDAL::c)

install(TARGETS fundal_c EXPORT FUNDAL-c)
install(TARGETS fundal-info)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ TYPE INCLUDE PATTERN fundal_mpi.h EXCLUDE PATTERN fundal_io*.h EXCLUDE)
install(EXPORT FUNDAL-c NAMESPACE FUNDAL:: DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/FUNDAL)
fundal_pkg_config(fundal DESCRIPTION "${PROJECT_DESCRIPTION}: the C library"
  CFLAGS [[-I${includedir}]] LIBS [[-L${libdir} -Wl,-rpath,${libdir} -lfundal]])
