# What the tests and the examples share.

if(FUNDAL_TESTS)
  find_package(Catch2 QUIET)
  find_package(Python3 QUIET COMPONENTS Interpreter)
endif()
if(Catch2_FOUND AND Python3_FOUND)
  set(tests_usable TRUE)
endif()
fundal_decide(TESTS "${tests_usable}" "Catch2 and Python 3")

# Open MPI refuses root, and more ranks than cores, unless it is told otherwise.
set(FUNDAL_MPI_ENVIRONMENT OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_btl=self,vader OMP_NUM_THREADS=1)

# Goes before a command.
set(FUNDAL_ON_ONE_CORE bash -c [[taskset -c "$(taskset -cp $$ | grep -o '[0-9]*$')" "$@"]] taskset)

# fundal_test(<name> COMMAND <program> <argument>...
#             [ON <back end>...]            one test <name>.<back end> for each; GPU stands for those that were built
#             [RANKS <n>]                   under mpirun
#             [ENDS succeeds|fails|crashes] [PRINTS <pattern>...]    as in tests/support/expect.sh
#             [ALONE]                       with no other test running
#             [ENV <NAME=value>...] [LABELS <label>...])
function(fundal_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "ALONE" "RANKS;ENDS" "COMMAND;ON;PRINTS;ENV;LABELS")
  list(POP_FRONT test_COMMAND program)
  if(TARGET ${program})
    set(program $<TARGET_FILE:${program}>)
  endif()
  set(command ${CMAKE_CROSSCOMPILING_EMULATOR} ${program} ${test_COMMAND})
  if(test_RANKS)
    list(PREPEND command ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${test_RANKS})
    list(APPEND test_ENV ${FUNDAL_MPI_ENVIRONMENT})
    list(APPEND test_LABELS mpi)
  endif()
  if(test_ENDS OR test_PRINTS)
    if(NOT test_ENDS)
      set(test_ENDS succeeds)
    endif()
    list(PREPEND command bash ${PROJECT_SOURCE_DIR}/tests/support/expect.sh ${test_ENDS} ${test_PRINTS} --)
  endif()

  if(NOT DEFINED test_ON)
    set(test_ON host)
  endif()
  list(TRANSFORM test_ON REPLACE "^GPU$" "${FUNDAL_GPU_BACKENDS}")
  foreach(backend ${test_ON})
    add_test(NAME ${name}.${backend} COMMAND ${command})
    set(environment FUNDAL_BACKEND=${backend} ${test_ENV})
    set(labels ${backend} ${test_LABELS})
    set_tests_properties(${name}.${backend} PROPERTIES ENVIRONMENT "${environment}" LABELS "${labels}" TIMEOUT 600
                         RUN_SERIAL ${test_ALONE})
    if(large IN_LIST labels OR install IN_LIST labels)
      set_tests_properties(${name}.${backend} PROPERTIES COST 100) # the longest start first
    endif()
    if(backend IN_LIST FUNDAL_GPU_BACKENDS)
      set_tests_properties(${name}.${backend} PROPERTIES SKIP_REGULAR_EXPRESSION "FUNDAL_BACKEND=${backend} has no device")
    endif()
  endforeach()
endfunction()

# Loops can run on the GPU only with offload flags for it, which we detect for NVIDIA's.
set(FUNDAL_LOOP_BACKENDS host)
if(TARGET fundal-gomp)
  list(APPEND FUNDAL_LOOP_BACKENDS emulated)
endif()
if(FUNDAL_HAS_CUDA AND (FUNDAL_NVPTX_WORKS OR CMAKE_Fortran_COMPILER_ID STREQUAL NVHPC))
  list(APPEND FUNDAL_LOOP_BACKENDS cuda)
  if(FUNDAL_HAS_HIP AND HIP_PLATFORM STREQUAL nvidia)
    list(APPEND FUNDAL_LOOP_BACKENDS hip)
  endif()
endif()

# fundal_fortran_program(<name> SOURCES <file>... [LINK <target>...]); FUNDAL::fundal without LINK.
function(fundal_fortran_program name)
  cmake_parse_arguments(PARSE_ARGV 1 program "" "" "SOURCES;LINK")
  add_executable(${name} ${program_SOURCES})
  target_link_libraries(${name} PRIVATE ${program_LINK} FUNDAL::fundal)
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE Fortran Fortran_MODULE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name}.modules)
endfunction()
