add_executable(scenarios scenarios.c)
target_link_libraries(scenarios PRIVATE FUNDAL::c)
add_executable(unload unload.c)
target_include_directories(unload PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(unload PRIVATE ${CMAKE_DL_LIBS})

set(everywhere ON host emulated GPU)
fundal_test(process.fork ${everywhere} COMMAND scenarios fork PRINTS "child: works" "child: .*forked after")
fundal_test(process.exit ${everywhere} COMMAND scenarios exit PRINTS "freed at exit" "!FUNDAL (warning|error)")
fundal_test(process.dlclose ${everywhere} COMMAND unload $<TARGET_FILE:fundal_c>)
fundal_test(process.leaks ${everywhere} COMMAND scenarios exit ENV FUNDAL_CHECK=on
            PRINTS [[FUNDAL warning: leak: array "a "b" \{c\} \\ %s\\x0A\\xFF" \(16777216 bytes]] "^    .*scenarios")
fundal_test(process.bad_setting COMMAND scenarios setting PRINTS "fundal_alloc: FUNDAL_POOL=\"perhaps\".*on/off")
fundal_test(process.misspelt COMMAND scenarios threads ENV FUNDAL_MEM_LIMIT=1G FUNDAL_ROOT=/opt
            PRINTS "1:FUNDAL warning" "FUNDAL_MEM_LIMIT .*did you mean FUNDAL_MEMORY_LIMIT")
fundal_test(process.mask ON auto COMMAND scenarios mask)
fundal_test(process.workers COMMAND scenarios threads ENV FUNDAL_THREADS=3 PRINTS "workers: [23]")
fundal_test(process.one_core COMMAND ${FUNDAL_ON_ONE_CORE} $<TARGET_FILE:scenarios> threads PRINTS "workers: 0")
if(NOT FUNDAL_SANITIZE) # which would catch the fault first, and cannot be loaded into Python
  fundal_test(process.host_access ON emulated COMMAND scenarios touch ENDS crashes
              PRINTS "host touched device memory: byte 40 of array \"pressure\"")
  fundal_test(sums ${everywhere} COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/sums_test.py $<TARGET_FILE:fundal_c>
              ENV FUNDAL_THREADS=4)
endif()

set(trace_test ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/trace_test.py)
fundal_test(trace ${everywhere} COMMAND ${trace_test} 1 $<TARGET_FILE:scenarios> trace)
fundal_test(trace.unwritable COMMAND scenarios trace ENV FUNDAL_TRACE=/no/such/folder/t.json ENDS fails
            PRINTS "FUNDAL_TRACE=.*cannot be written")
fundal_test(trace.trouble COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/trace_trouble_test.py $<TARGET_FILE:scenarios>)
if(FUNDAL_HAS_MPI)
  fundal_test(trace.ranks COMMAND ${trace_test} 2 ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 $<TARGET_FILE:scenarios> trace
              ENV ${FUNDAL_MPI_ENVIRONMENT} LABELS mpi)
endif()

fundal_test(docs COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/docs_test.py ${PROJECT_SOURCE_DIR})
fundal_test(example.plumbing COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/plumbing_test.py ${PROJECT_SOURCE_DIR})
if(FUNDAL_HAS_FORTRAN)
  fundal_test(interface
              COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/interface_test.py ${PROJECT_SOURCE_DIR} ${FUNDAL_FYPP})
endif()

fundal_test(info ${everywhere} COMMAND fundal-info PRINTS "^libfundal ${PROJECT_VERSION}" "Self-test: passed" "FUNDAL_POOL=on")
fundal_test(info.bad_setting ON nonsense COMMAND fundal-info ENDS fails PRINTS "FUNDAL_BACKEND=\"nonsense\"")

# With or without a GPU, each plugin must load against the vendor's real runtime and get an answer from it.
foreach(backend IN LISTS FUNDAL_GPU_BACKENDS)
  set(answer "loads|not usable: .*, error [0-9]+")
  if(backend STREQUAL hip AND HIP_PLATFORM STREQUAL nvidia)
    string(APPEND answer "|not usable: .*libcuda.so") # which links NVIDIA's driver
  endif()
  fundal_test(plugin_loads.${backend} COMMAND fundal-info PRINTS "^  ${backend}: (${answer})")
endforeach()

if(NOT FUNDAL_SANITIZE)
  add_executable(fault_handlers fault_handlers.c)
  target_link_libraries(fault_handlers PRIVATE FUNDAL::c)
  fundal_test(faults.passed_on ON emulated GPU COMMAND fault_handlers ENDS fails PRINTS "under another" "1:host touched")
  fundal_test(faults.unnamed ON emulated GPU COMMAND fault_handlers ENV FUNDAL_NAME_FAULTS=off ENDS fails
              PRINTS "under our own" "!FUNDAL")
endif()
