if(FUNDAL_HAS_FORTRAN)
  add_subdirectory(fortran)
endif()
if(FUNDAL_INSTALLED_CORE)
  return()
endif()

find_package(Threads REQUIRED)
add_library(test_main STATIC support/main.cpp)
target_include_directories(test_main PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(test_main PUBLIC Catch2::Catch2 Threads::Threads)
target_compile_options(test_main PRIVATE -O0 INTERFACE -O1)

function(catch_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE test_main)
  target_precompile_headers(${name} PRIVATE support/catch.hpp)
endfunction()

catch_program(unit_tests unit/fault_test.cpp unit/layout_test.cpp unit/pool_test.cpp unit/settings_test.cpp)
target_link_libraries(unit_tests PRIVATE fundal_core)
fundal_test(unit ON emulated COMMAND unit_tests ENV FUNDAL_EMULATED_DEVICES=3 FUNDAL_THREADS=1)

catch_program(contract_tests
  contract/batch_test.cpp contract/check_test.cpp contract/copy_test.cpp contract/heap_test.cpp contract/memory_test.cpp
  contract/mirror_test.cpp contract/random_test.cpp contract/soak_test.cpp contract/stream_test.cpp)
target_link_libraries(contract_tests PRIVATE FUNDAL::c)
set(everywhere ON host emulated GPU COMMAND contract_tests)
fundal_test(contract ${everywhere} ENV FUNDAL_THREADS=4 FUNDAL_EMULATED_DEVICES=3)
fundal_test(contract.no_pool ${everywhere} "~[pool]~[views]~[.]" ENV FUNDAL_POOL=off FUNDAL_THREADS=1 TEST_ROUNDS=300
            LABELS variant)
fundal_test(contract.checked ${everywhere} "~[pool]~[views]~[.],[check]" ENV FUNDAL_CHECK=on TEST_ROUNDS=300
            LABELS variant)
fundal_test(contract.limit ${everywhere} "[limit]" ENV FUNDAL_MEMORY_LIMIT=64M)
fundal_test(contract.keep ${everywhere} "[keep]" ENV FUNDAL_POOL_KEEP=100M)
fundal_test(contract.threads ${everywhere} "[threads]" ENV FUNDAL_LOG=info PRINTS "1:using the .* back end")
fundal_test(contract.soak ${everywhere} "[soak]" LABELS soak)
fundal_test(contract.large ${everywhere} "[large]" LABELS large)
fundal_test(contract.heap ON host COMMAND contract_tests "[host]")
# Without peers, a pool waits for its own device alone.
fundal_test(contract.one_device ON emulated COMMAND contract_tests "[pool]" ENV FUNDAL_EMULATED_DEVICES=1)
fundal_test(contract.devices ON emulated COMMAND contract_tests "[devices],[emulated]" ENV FUNDAL_EMULATED_DEVICES=3)

if(FUNDAL_HAS_CUDA)
  catch_program(gpu_tests gpu/gpu_test.cpp)
  fundal_gpu_sources(gpu_tests cuda gpu/kernels.cu)
  target_link_libraries(gpu_tests PRIVATE FUNDAL::c)
  fundal_test(user_kernels ON cuda COMMAND gpu_tests)
endif()

add_subdirectory(process)
if(NOT FUNDAL_SANITIZE)
  add_subdirectory(install)
endif()
