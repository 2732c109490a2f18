function(generate name)
  add_custom_command(
    OUTPUT ${name}.f90
    COMMAND ${FUNDAL_FYPP} -I${PROJECT_SOURCE_DIR}/fortran/internal ${ARGN} ${CMAKE_CURRENT_SOURCE_DIR}/${name}.fypp ${name}.f90
    DEPENDS ${name}.fypp ${PROJECT_SOURCE_DIR}/fortran/internal/kinds.fypp
    VERBATIM)
  set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/${name}.f90 PROPERTIES COMPILE_OPTIONS -O0)
endfunction()

add_library(checks STATIC checks.f90)
target_link_libraries(checks PUBLIC FUNDAL::fundal)
# The tests hold results to the bit.
target_compile_options(checks INTERFACE $<$<Fortran_COMPILER_ID:GNU>:-Wno-compare-reals>)
set_target_properties(checks PROPERTIES Fortran_MODULE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/checks.modules)
target_include_directories(checks PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/checks.modules)

set(everywhere ON host emulated GPU)

generate(every_type)
foreach(name IN ITEMS every_type arrays devices mirrors neko reductions)
  fundal_fortran_program(${name}_test SOURCES ${name}.f90 LINK checks FUNDAL::neko)
  fundal_test(fortran.${name} ${everywhere} COMMAND ${name}_test)
endforeach()
fundal_fortran_program(values_test SOURCES values.F90 LINK checks)
fundal_test(fortran.values ${everywhere} COMMAND values_test)
fundal_test(fortran.large ${everywhere} COMMAND arrays_test large LABELS large)

generate(every_call -DWITH_MPI=$<BOOL:${FUNDAL_HAS_MPI_MODULES}> -DWITH_IO=$<BOOL:${FUNDAL_HAS_IO}>)
fundal_fortran_program(every_call SOURCES every_call.f90 LINK FUNDAL::neko FUNDAL::heap $<TARGET_NAME_IF_EXISTS:fundal-mpi>
                       $<TARGET_NAME_IF_EXISTS:fundal-io>)

foreach(model IN ITEMS openmp openacc)
  fundal_fortran_program(loops_${model} SOURCES loops.F90 LINK checks FUNDAL::${model} FUNDAL::heap)
  fundal_test(fortran.loops.${model} ON ${FUNDAL_LOOP_BACKENDS} COMMAND loops_${model} LABELS loops)
  fundal_test(fortran.loop_first.${model} ON ${FUNDAL_LOOP_BACKENDS} COMMAND loops_${model} loop_first LABELS loops)
endforeach()

if(emulated IN_LIST FUNDAL_LOOP_BACKENDS)
  add_subdirectory(../emulation emulation)
  set(unforgiving ${FUNDAL_LOOP_BACKENDS})
  list(REMOVE_ITEM unforgiving host)
  function(planted_fault bug remedy)
    fundal_test(bug.${bug}.${model} ON ${unforgiving} COMMAND bugs_${model} ${bug} LABELS loops ${ARGN}
                PRINTS "1:host touched device memory: byte [0-9]+ of array \"pressure\".*${remedy}")
  endfunction()
  foreach(model IN ITEMS openmp openacc)
    fundal_fortran_program(regions_${model} SOURCES regions.F90 LINK checks FUNDAL::${model})
    fundal_test(fortran.regions.${model} ON ${FUNDAL_LOOP_BACKENDS} COMMAND regions_${model} LABELS loops)

    fundal_fortran_program(bugs_${model} SOURCES planted_bugs.F90 LINK checks FUNDAL::${model})
    if(FUNDAL_HAS_MPI_MODULES)
      target_link_libraries(bugs_${model} PRIVATE MPI::MPI_Fortran)
      target_compile_definitions(bugs_${model} PRIVATE WITH_MPI)
      planted_fault(given_to_mpi "not GPU-aware" RANKS 1 ENDS crashes)
    endif()
    if(NOT FUNDAL_SANITIZE)
      foreach(bug IN ITEMS host_read do_concurrent contiguous_dummy region_on_host)
        planted_fault(${bug} dev_copy ENDS crashes)
      endforeach()
      planted_fault(write "output list" ENDS crashes)
    endif()
    foreach(bug IN ITEMS missing_upload missing_download missing_wait)
      fundal_test(bug.${bug}.${model} ON emulated COMMAND bugs_${model} ${bug} ENDS fails PRINTS "FAILED: wrong values")
    endforeach()
  endforeach()
endif()

function(neko_misuse scenario pattern)
  fundal_test(fortran.neko.${scenario} ON emulated COMMAND neko_test ${scenario} ENDS fails PRINTS "^FUNDAL error: ${pattern}")
endfunction()
neko_misuse(mapped "device_map: x_d is not null")
neko_misuse(unmapped "device_get_ptr: .*not mapped")
neko_misuse(wrong_pair "device_unmap: x_d is not the pointer")
neko_misuse(past_array "device_memcpy: n=7, but the array has 6")
neko_misuse(past_block "device_memcpy: .*bytes 0 to 87 of array .80 bytes")
neko_misuse(direction "device_memcpy: dir=3")
neko_misuse(strided "device_associate: .*not contiguous")
neko_misuse(stream "device_sync: the stream .* has been destroyed")
neko_misuse(event "device_event_sync: the event .* has been destroyed")

fundal_fortran_program(outcomes SOURCES outcomes.f90 LINK checks)
function(outcome scenario policy)
  fundal_test(fortran.${scenario}.${policy} ON emulated COMMAND outcomes ${scenario} ENV FUNDAL_REGISTRY=${policy} ${ARGN})
endfunction()
outcome(free_section warn PRINTS "^FUNDAL warning: dev_free: .*victim" "live 1, associated F")
outcome(free_section off PRINTS "!FUNDAL" "live 1, associated F")
outcome(free_section error ENDS fails PRINTS "^FUNDAL error: dev_free: .*victim")
outcome(replace_section warn PRINTS "^FUNDAL warning: dev_alloc_replace: .*victim" "live 2")
outcome(replace_section off PRINTS "!FUNDAL" "live 2")
outcome(replace_section error ENDS fails PRINTS "^FUNDAL error: dev_alloc_replace")
outcome(wrong_device warn PRINTS "^FUNDAL warning: dev_free: dev_id=1" "live 0")
outcome(wrong_device off PRINTS "!FUNDAL" "live 0")
outcome(wrong_device error ENDS fails PRINTS "^FUNDAL error: dev_free: dev_id=1")
outcome(mismatch off ENDS fails PRINTS "^FUNDAL error: dev_memcpy_to_device: .*victim")

# The host-fallback policy, with any GPU hidden.
function(fallback name scenario)
  cmake_parse_arguments(PARSE_ARGV 2 row "" "" ENV)
  fundal_test(fortran.fallback.${name} ON auto COMMAND outcomes ${scenario} ${row_UNPARSED_ARGUMENTS}
              ENV CUDA_VISIBLE_DEVICES= HIP_VISIBLE_DEVICES=-1 ${row_ENV})
endfunction()
fallback(cpu_mode require PRINTS "ierr 0, fallback F" "!FUNDAL" ENV FUNDAL_BACKEND=host OMP_TARGET_OFFLOAD=MANDATORY)
fallback(named init ENDS fails PRINTS "FUNDAL error: dev_init: FUNDAL_BACKEND=cuda has no device" ENV FUNDAL_BACKEND=cuda)
if(FUNDAL_GPU_BACKENDS)
  list(GET FUNDAL_GPU_BACKENDS -1 last)
  fallback(warns_once init PRINTS "1:^FUNDAL warning: running on the host.*${last}: " "host, fallback T")
  fallback(required require PRINTS "ierr 102, fallback T" ENV OMP_TARGET_OFFLOAD=DISABLED)
  fallback(mandatory init ENDS fails PRINTS "no device.*OMP_TARGET_OFFLOAD=MANDATORY" ENV OMP_TARGET_OFFLOAD=MANDATORY)
  fallback(acc_gpu init ENDS fails PRINTS "no device.*ACC_DEVICE_TYPE=nvidia" ENV ACC_DEVICE_TYPE=nvidia)
  fallback(acc_host init PRINTS "host, fallback T" "!FUNDAL" ENV ACC_DEVICE_TYPE=host)
elseif(NOT FUNDAL_INSTALLED_CORE)
  fallback(no_gpu_built require PRINTS "ierr 0, fallback F" "!FUNDAL")
endif()

# The first run only skips the test without a GPU.
function(beside_gpu name program)
  fundal_test(fortran.${name} ON GPU COMMAND bash -c [["$0" init >/dev/null && env -u FUNDAL_BACKEND "$0" init]]
              $<TARGET_FILE:${program}> ${ARGN})
endfunction()
beside_gpu(cpu_loops_warning outcomes PRINTS "1:^FUNDAL warning: this program's Fortran loops run on the CPU")
foreach(package IN ITEMS cpu openmp)
  fundal_fortran_program(outcomes_${package} SOURCES outcomes.f90 LINK checks FUNDAL::${package})
endforeach()
beside_gpu(no_loops_no_warning outcomes_openmp PRINTS "!FUNDAL")
beside_gpu(cpu_package_beside_gpu outcomes_cpu PRINTS "host, fallback F" "!FUNDAL")
fundal_test(fortran.cpu_package COMMAND env -u FUNDAL_BACKEND $<TARGET_FILE:outcomes_cpu> init
            ENV OMP_TARGET_OFFLOAD=MANDATORY PRINTS "host, fallback F" "!FUNDAL")
fundal_test(fortran.cpu_package ON emulated COMMAND outcomes_cpu init PRINTS "emulated, fallback F")

if(NOT FUNDAL_HAS_MPI_MODULES)
  return()
endif()

fundal_fortran_program(halo_test SOURCES halo.f90 LINK checks FUNDAL::mpi)
foreach(ranks IN ITEMS 1 2 4)
  fundal_test(mpi.halo.${ranks} ${everywhere} RANKS ${ranks} COMMAND halo_test)
endforeach()
fundal_test(mpi.halo.staged RANKS 2 COMMAND halo_test ENV FUNDAL_GPU_AWARE_MPI=off)

fundal_fortran_program(exchange_test SOURCES exchange.f90 LINK checks FUNDAL::mpi)
foreach(ranks IN ITEMS 1 3)
  fundal_test(mpi.fortran.${ranks} ${everywhere} RANKS ${ranks} COMMAND exchange_test)
endforeach()

fundal_fortran_program(handler_test SOURCES handler.f90 LINK checks FUNDAL::mpi)
fundal_test(mpi.handler ${everywhere} RANKS 3 COMMAND handler_test PRINTS "mpi-002.hello$" "mpi-001.*device memory_total .GB.")
fundal_test(mpi.handler.error_stop RANKS 2 COMMAND handler_test error_stop ENDS fails PRINTS "mpi-001.error stop alone")
fundal_test(mpi.handler.abort RANKS 2 COMMAND handler_test abort ENDS fails PRINTS "mpi-001.abort alone")

if(FUNDAL_EXAMPLES)
  foreach(model IN ITEMS openmp openacc)
    fundal_test(example.flow.${model} ON ${FUNDAL_LOOP_BACKENDS} ENV ${FUNDAL_MPI_ENVIRONMENT} LABELS mpi loops
      COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/flow_test.py ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG}
              $<TARGET_FILE:flow_${model}>)
    fundal_test(example.flow.unstable.${model} ON ${FUNDAL_LOOP_BACKENDS} RANKS 2 COMMAND flow_${model} 24 100 field 8
      LABELS loops ENDS fails PRINTS "NaN after step [1-9][0-9]* in cell( [1-9][0-9]*){3}")
  endforeach()
endif()
