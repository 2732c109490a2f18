# The library under job scripts: bound threads, device variables, launchers, OpenMP threads and shared objects.

set(environments
  OMP_PROC_BIND=true OMP_PLACES=cores "OMP_PROC_BIND=spread OMP_PLACES=threads" ACC_DEVICE_NUM=1 OMP_DEFAULT_DEVICE=1)
foreach(model IN ITEMS openmp openacc)
  foreach(environment IN LISTS environments)
    string(MAKE_C_IDENTIFIER ${environment} name)
    separate_arguments(environment)
    fundal_test(job.heat.${model}.${name} ON ${FUNDAL_LOOP_BACKENDS} COMMAND heat_${model} ENV ${environment} LABELS loops)
    if(TARGET flow_${model})
      fundal_test(job.flow.${model}.${name} ON ${FUNDAL_LOOP_BACKENDS} RANKS 2 COMMAND flow_${model} 24 0.05
                  ENV ${environment} PRINTS "density error [0-9.]+E-0[3-9]" LABELS loops)
    endif()
  endforeach()
  fundal_test(job.heat.${model}.taskset ON ${FUNDAL_LOOP_BACKENDS} COMMAND ${FUNDAL_ON_ONE_CORE} $<TARGET_FILE:heat_${model}>
              ENV OMP_PROC_BIND=true LABELS loops)
endforeach()

fundal_fortran_program(threads_test SOURCES threads.f90 LINK checks FUNDAL::openmp FUNDAL::neko)
fundal_test(job.threads.device ON emulated COMMAND threads_test device ENV FUNDAL_EMULATED_DEVICES=3)
fundal_test(job.threads.messages ON host emulated GPU COMMAND threads_test messages)
foreach(variable IN ITEMS ACC_DEVICE_NUM OMP_DEFAULT_DEVICE)
  fundal_test(job.device.${variable} ON emulated COMMAND threads_test default ENV ${variable}=1 PRINTS "^device 1$" "!FUNDAL")
  fundal_test(job.device.${variable}.missing ON emulated COMMAND threads_test default ENV ${variable}=2
              PRINTS "^device 0$" "1:FUNDAL warning: ${variable}=2")
endforeach()
if(FUNDAL_HAS_MPI_MODULES)
  set(mpi_library $<TARGET_FILE:fundal-mpi>)
endif()
if(CMAKE_Fortran_COMPILER_ID STREQUAL GNU)
  fundal_test(job.no_static_lengths PRINTS "fundal_errors" "! slen[.]"
              COMMAND ${CMAKE_NM} $<TARGET_FILE:fundal-fortran> $<TARGET_FILE:fundal-neko> ${mpi_library})
endif()

find_package(OpenMP QUIET COMPONENTS C)
if(OpenMP_C_FOUND)
  add_executable(bound_threads bound_threads.c)
  target_link_libraries(bound_threads PRIVATE FUNDAL::c OpenMP::OpenMP_C)
  fundal_test(job.cores ON host GPU COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/cores_test.py
              $<TARGET_FILE:bound_threads> ${MPIEXEC_EXECUTABLE} ENV ${FUNDAL_MPI_ENVIRONMENT})
endif()

# Two Python-style modules, each with its own copy of the static Fortran library. Only one has offloaded loops.
foreach(model IN ITEMS fundal openmp)
  add_library(module_${model} MODULE module.F90)
  target_link_libraries(module_${model} PRIVATE FUNDAL::${model})
  set_target_properties(module_${model} PROPERTIES Fortran_MODULE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${model}.modules)
endforeach()
add_executable(load_modules load_modules.c)
target_link_libraries(load_modules PRIVATE ${CMAKE_DL_LIBS})
set(plain $<TARGET_FILE:module_fundal>)
set(offloading $<TARGET_FILE:module_openmp>)
fundal_test(job.modules.plain_first ON emulated COMMAND load_modules ${plain} choose ${offloading} follow)
fundal_test(job.modules.offloading_first ON emulated COMMAND load_modules ${offloading} choose ${plain} follow)
fundal_test(job.modules.late_loops ON ${FUNDAL_LOOP_BACKENDS} COMMAND load_modules ${plain} choose ${offloading} loop)
