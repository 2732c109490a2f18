# The libraries are static, so that they can lie beside their compiler's modules and need no search path.

set(CMAKE_Fortran_MODULE_DIRECTORY ${PROJECT_BINARY_DIR}/modules)
file(MAKE_DIRECTORY ${CMAKE_Fortran_MODULE_DIRECTORY})
set(export FUNDAL-fortran-${CMAKE_Fortran_COMPILER_ID})
set(source_dir ${CMAKE_INSTALL_DATADIR}/fundal/fortran)

file(GLOB template_parts CONFIGURE_DEPENDS internal/*.fypp mpi/handle_methods.fypp)

if(FUNDAL_HAS_MPI_MODULES AND NOT MPI_Fortran_HAVE_F08_MODULE)
  set(template_flags -DNO_MPI_F08)
endif()

# Any further arguments are fypp's.
function(fundal_generate output template)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${FUNDAL_FYPP} -I${CMAKE_CURRENT_SOURCE_DIR}/internal ${template_flags} ${ARGN}
            ${CMAKE_CURRENT_SOURCE_DIR}/${template} ${output}
    DEPENDS ${template} ${template_parts}
    VERBATIM)
endfunction()

# Sources come in an order in which they compile, and are installed with that order for compilers that we have not met.
# A template that mentions PLAIN has two forms.
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/plain)
function(fundal_fortran_library target name)
  set(full_sources "")
  set(plain_sources "")
  foreach(source IN LISTS ARGN)
    set(full ${CMAKE_CURRENT_SOURCE_DIR}/${source})
    set(plain ${full})
    if(source MATCHES "([^/]+)\\.fypp$")
      set(full ${CMAKE_CURRENT_BINARY_DIR}/${CMAKE_MATCH_1}.f90)
      set(plain ${full})
      fundal_generate(${full} ${source})
      file(STRINGS ${source} mentions REGEX PLAIN)
      if(mentions)
        cmake_path(GET full FILENAME file)
        set(plain ${CMAKE_CURRENT_BINARY_DIR}/plain/${file})
        fundal_generate(${plain} ${source} -DPLAIN)
      endif()
    endif()
    list(APPEND full_sources ${full})
    list(APPEND plain_sources ${plain})
  endforeach()
  add_custom_target(${target}-sources DEPENDS ${full_sources} ${plain_sources})
  set(sources ${full_sources})
  if(FUNDAL_HAS_PLAIN_FORTRAN)
    set(sources ${plain_sources})
  endif()

  add_library(${target} STATIC ${sources})
  add_dependencies(${target} ${target}-sources)
  add_library(FUNDAL::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON Fortran_PREPROCESS OFF)
  # The specifics only forward their arguments, so optimising them harder just lengthens the build.
  # -frecursive keeps local arrays off static storage, where threads would share them.
  target_compile_options(${target} PRIVATE
    "$<$<Fortran_COMPILER_ID:GNU>:$<$<NOT:$<CONFIG:Debug>>:-O1>;-frecursive>"
    ${fundal_layer_flags})

  install(FILES ${full_sources} DESTINATION ${source_dir})
  install(FILES ${plain_sources} DESTINATION ${source_dir}/plain)
  list(TRANSFORM sources REPLACE ".*/" "")
  list(JOIN sources "\n" order)
  file(CONFIGURE OUTPUT ${target}.txt CONTENT "${order}\n")
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${target}.txt DESTINATION ${source_dir})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${target}.txt DESTINATION ${source_dir}/plain)
endfunction()

function(fundal_fortran_package name)
  fundal_pkg_config(${name} ${ARGN} DESTINATIONS ${FUNDAL_FORTRAN_DIR}/pkgconfig)
endfunction()

set(internal
  c_api.fypp text.f90 errors.f90 handles.f90 views.fypp class_views.fypp elements.fypp streams.fypp options.f90 devices.f90
  accounts.f90 pointers.fypp allocation.fypp resizing.fypp transfer.fypp assignment.fypp host_arrays.fypp batches.fypp lists.fypp
  reduced_arrays.fypp reductions.fypp graphs.f90 mirrors.fypp)
list(TRANSFORM internal PREPEND internal/fundal_)
fundal_fortran_library(fundal-fortran fundal internal/fundal_variables.f90 fundal_env.f90 ${internal} fundal.f90)
# libfundal.so defines those variables.
add_custom_command(TARGET fundal-fortran POST_BUILD
  COMMAND ${CMAKE_AR} ds $<TARGET_FILE:fundal-fortran> fundal_variables.f90.o VERBATIM)
set(generics ${CMAKE_Fortran_MODULE_DIRECTORY}/fundal_generics.H)
set(heap ${CMAKE_Fortran_MODULE_DIRECTORY}/fundal_heap.F90)
fundal_generate(${generics} fundal_generics.fypp)
add_custom_target(fundal_generics DEPENDS ${generics})
add_dependencies(fundal-fortran fundal_generics)
# Targets in other folders compile this one, so it must exist before the build begins.
execute_process(COMMAND ${FUNDAL_FYPP} ${CMAKE_CURRENT_SOURCE_DIR}/fundal_heap.fypp ${heap}.new COMMAND_ERROR_IS_FATAL ANY)
file(COPY_FILE ${heap}.new ${heap} ONLY_IF_DIFFERENT)
file(REMOVE ${heap}.new)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS fundal_heap.fypp)
install(FILES ${generics} ${heap} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/fundal)
target_link_libraries(fundal-fortran PUBLIC FUNDAL::c)
target_include_directories(fundal-fortran INTERFACE
  "$<BUILD_INTERFACE:${CMAKE_Fortran_MODULE_DIRECTORY};${CMAKE_CURRENT_SOURCE_DIR}/include>"
  $<INSTALL_INTERFACE:${FUNDAL_FORTRAN_DIR}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/fundal>)
set(pc_dir "\${libdir}/fundal/${CMAKE_Fortran_COMPILER_ID}")
fundal_fortran_package(fundal-fortran DESCRIPTION "libfundal's Fortran modules" REQUIRES fundal
  CFLAGS -I${pc_dir} [[-I${includedir}/fundal]] LIBS -L${pc_dir} -lfundal-fortran)

fundal_fortran_library(fundal-neko neko neko/neko_streams.f90 neko/neko_memory.fypp neko/neko_devices.f90 neko/device.f90)
target_link_libraries(fundal-neko PUBLIC fundal-fortran)
# A folder of its own, so that a program that has its own module `device` never finds ours.
set_target_properties(fundal-neko PROPERTIES Fortran_MODULE_DIRECTORY ${CMAKE_Fortran_MODULE_DIRECTORY}/neko)
file(MAKE_DIRECTORY ${CMAKE_Fortran_MODULE_DIRECTORY}/neko)
target_include_directories(fundal-neko INTERFACE
  $<BUILD_INTERFACE:${CMAKE_Fortran_MODULE_DIRECTORY}/neko> $<INSTALL_INTERFACE:${FUNDAL_FORTRAN_DIR}/neko>)
fundal_fortran_package(fundal-neko DESCRIPTION "Neko's module device, on libfundal" REQUIRES fundal-fortran
  CFLAGS -I${pc_dir}/neko LIBS -L${pc_dir} -lfundal-neko)

# A little C that a package links into the program. It is hidden, so that each shared object has its own.
function(fundal_package_library target name source)
  add_library(${target} STATIC packages/${source})
  add_library(FUNDAL::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
  target_link_libraries(${target} PUBLIC fundal-fortran)
  target_link_options(${target} INTERFACE ${ARGN})
  install(TARGETS ${target} EXPORT ${export} ARCHIVE DESTINATION ${FUNDAL_FORTRAN_DIR})
endfunction()

fundal_package_library(fundal-cpu cpu loops_on_cpu.c -Wl,-u,fundal_package_cpu)
fundal_fortran_package(fundal-cpu DESCRIPTION "libfundal's Fortran modules, for loops on the CPU" REQUIRES fundal-fortran
  LIBS -Wl,-u,fundal_package_cpu -L${pc_dir} -lfundal-cpu)

set(gomp_libs "")
if(CMAKE_Fortran_COMPILER_ID STREQUAL GNU)
  include(packages/wrapped.cmake)
  list(JOIN wrapped ,--wrap= wrapped)
  set(wrap_flag -Wl,-u,__wrap_GOMP_target_ext,-u,__wrap_acc_wait,--wrap=${wrapped})
  fundal_package_library(fundal-gomp gomp gomp_directives.c ${wrap_flag})
  target_sources(fundal-gomp PRIVATE packages/gomp_routines.c)
  target_link_libraries(fundal-gomp INTERFACE gomp)
  set(gomp_libs ${wrap_flag} -L${pc_dir} -lfundal-gomp -lgomp)
endif()

set(models openmp openacc)
set(macros DEV_OMP DEV_OAC)
foreach(model macro IN ZIP_LISTS models macros)
  add_library(fundal-${model} INTERFACE)
  add_library(FUNDAL::${model} ALIAS fundal-${model})
  set_target_properties(fundal-${model} PROPERTIES EXPORT_NAME ${model})
  target_link_libraries(fundal-${model} INTERFACE fundal-fortran)
  if(TARGET fundal-gomp)
    target_link_libraries(fundal-${model} INTERFACE fundal-gomp)
  endif()
  target_compile_definitions(fundal-${model} INTERFACE ${macro})
  foreach(flag IN LISTS fundal_${model}_flags)
    target_compile_options(fundal-${model} INTERFACE $<$<COMPILE_LANGUAGE:Fortran>:${flag}>)
    target_link_options(fundal-${model} INTERFACE ${flag})
  endforeach()
  target_link_options(fundal-${model} INTERFACE ${fundal_offload_link_flags})
  fundal_fortran_package(fundal-${model} DESCRIPTION "libfundal's Fortran modules, with the flags for ${model}"
    REQUIRES fundal-fortran CFLAGS -D${macro} ${fundal_${model}_flags}
    LIBS ${fundal_${model}_flags} ${fundal_offload_link_flags} ${gomp_libs})
endforeach()

add_library(fundal-heap INTERFACE)
add_library(FUNDAL::heap ALIAS fundal-heap)
set_target_properties(fundal-heap PROPERTIES EXPORT_NAME heap)
target_link_libraries(fundal-heap INTERFACE fundal-fortran)
target_sources(fundal-heap INTERFACE
  $<BUILD_INTERFACE:${heap}>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/fundal/fundal_heap.F90>)

install(TARGETS fundal-fortran fundal-neko fundal-openmp fundal-openacc fundal-heap EXPORT ${export}
        ARCHIVE DESTINATION ${FUNDAL_FORTRAN_DIR})
install(EXPORT ${export} NAMESPACE FUNDAL:: DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/FUNDAL)
install(DIRECTORY ${CMAKE_Fortran_MODULE_DIRECTORY}/ DESTINATION ${FUNDAL_FORTRAN_DIR} PATTERN *.H EXCLUDE PATTERN *.F90 EXCLUDE)
install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/fundal)

if(FUNDAL_HAS_MPI_MODULES)
  fundal_fortran_library(fundal-mpi mpi
    mpi/fundal_mpi_c_api.fypp mpi/fundal_mpih_object.f90 mpi/fundal_walls.fypp mpi/fundal_halo.fypp
    mpi/fundal_list_exchanges.fypp mpi/fundal_migrations.fypp mpi/fundal_redistributions.fypp mpi/fundal_global_reductions.fypp
    mpi/fundal_global_profiles.fypp mpi/fundal_exchange.f90)
  set_target_properties(fundal-mpi PROPERTIES OUTPUT_NAME fundal-mpi-fortran)
  target_link_libraries(fundal-mpi PUBLIC fundal-fortran FUNDAL::mpi_c MPI::MPI_Fortran)
  install(TARGETS fundal-mpi EXPORT FUNDAL-mpi-${CMAKE_Fortran_COMPILER_ID} ARCHIVE DESTINATION ${FUNDAL_FORTRAN_DIR})
  install(EXPORT FUNDAL-mpi-${CMAKE_Fortran_COMPILER_ID} NAMESPACE FUNDAL::
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/FUNDAL)

  set(mpi_includes ${MPI_Fortran_INCLUDE_DIRS} ${MPI_C_INCLUDE_DIRS})
  list(TRANSFORM mpi_includes PREPEND -I)
  fundal_fortran_package(fundal-mpi DESCRIPTION "libfundal's exchanges between MPI ranks" REQUIRES fundal-fortran
    CFLAGS ${mpi_includes} LIBS -L${pc_dir} -lfundal-mpi-fortran [[-L${libdir} -lfundal-mpi]] ${MPI_Fortran_LIBRARIES})
endif()

if(FUNDAL_HAS_IO)
  include(io/io.cmake)
endif()
