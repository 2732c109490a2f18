fundal_decide(BENCH TRUE "")
if(NOT FUNDAL_HAS_BENCH)
  return()
endif()

file(READ shapes.csv large)
file(READ mid-shapes.csv mid)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS shapes.csv mid-shapes.csv)
file(CONFIGURE OUTPUT listed_shapes.hpp CONTENT [[#pragma once
constexpr const char* kListedShapes = R"(${large})";
constexpr const char* kMidShapes = R"(${mid})";
]])

find_package(Threads REQUIRED)
add_library(fundal_bench_tools OBJECT measure.cpp report.cpp shapes.cpp vendor_module.cpp)
target_include_directories(fundal_bench_tools PUBLIC .. ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(fundal_bench_tools PUBLIC ${CMAKE_DL_LIBS})

add_executable(fundal-bench
  allocation.cpp bound_threads.cpp converting.cpp cutensor.cpp gathers.cpp main.cpp permutations.cpp reductions.cpp
  resizing.cpp solver_work.cpp transfers.cpp workflows.cpp)
target_include_directories(fundal-bench PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(fundal-bench PRIVATE fundal_bench_tools FUNDAL::c Threads::Threads)
fundal_compile_by_folder(fundal-bench)
install(TARGETS fundal-bench)
install(FILES shapes.csv mid-shapes.csv DESTINATION ${CMAKE_INSTALL_DATADIR}/fundal)

# It links the core itself, and so must lie beside the plugins.
add_executable(fundal-time-tiles time_tiles.cpp)
target_link_libraries(fundal-time-tiles PRIVATE fundal_bench_tools fundal_core)
set_target_properties(fundal-time-tiles PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})

if(FUNDAL_HAS_MPI)
  add_executable(fundal-bench-mpi
    exchanges.cpp migrations.cpp mpi_main.cpp profiles.cpp ranks.cpp real_grids.cpp returning_early.cpp setting_up.cpp
    slabs.cpp small_sides.cpp steps.cpp)
  target_link_libraries(fundal-bench-mpi PRIVATE fundal_bench_tools fundal_private FUNDAL::mpi_c Threads::Threads)
  fundal_compile_by_folder(fundal-bench-mpi)
  install(TARGETS fundal-bench-mpi)
endif()

if(FUNDAL_HAS_MPI AND FUNDAL_HAS_IO)
  add_executable(fundal-bench-io files.cpp)
  target_link_libraries(fundal-bench-io PRIVATE fundal_bench_tools FUNDAL::io_c Threads::Threads)
  install(TARGETS fundal-bench-io)
endif()

foreach(backend IN LISTS FUNDAL_GPU_BACKENDS)
  add_library(fundal-bench-${backend} MODULE)
  fundal_gpu_sources(fundal-bench-${backend} ${backend} vendor_calls.cu)
  fundal_export_only(fundal-bench-${backend} fundal_bench_vendor_calls)
  add_dependencies(fundal-bench fundal-bench-${backend})
  if(FUNDAL_HAS_MPI)
    add_dependencies(fundal-bench-mpi fundal-bench-${backend})
  endif()
  install(TARGETS fundal-bench-${backend} DESTINATION ${CMAKE_INSTALL_LIBDIR})
endforeach()

if(FUNDAL_HAS_FORTRAN AND NOT FUNDAL_WIDE_INTEGERS)
  add_executable(fundal-bench-fortran transposing.f90)
  target_link_libraries(fundal-bench-fortran PRIVATE FUNDAL::fundal)
endif()
