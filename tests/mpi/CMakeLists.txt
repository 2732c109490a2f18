catch_program(mpi_tests exchange_test.cpp failure_test.cpp grid_test.cpp halo_test.cpp queued_test.cpp
              migration_test.cpp redistribution_test.cpp reduction_test.cpp resources_test.cpp threads_test.cpp
              warnings_test.cpp)
target_link_libraries(mpi_tests PRIVATE FUNDAL::mpi_c)
set_target_properties(mpi_tests PROPERTIES ENABLE_EXPORTS ON) # for its own MPI_Isend and the like

# Emulated devices 0 and 1 are peers, and device 2 is nobody's, so three or more ranks mix the routes.
foreach(ranks IN ITEMS 1 2 3 4 5 6)
  fundal_test(mpi.exchange.${ranks} ON host emulated GPU RANKS ${ranks} COMMAND mpi_tests ENV FUNDAL_EMULATED_DEVICES=3)
endforeach()

# Each route, as the log reports it.
function(route_test name)
  cmake_parse_arguments(PARSE_ARGV 1 route "" "RANKS" "ENV;PRINTS;THROUGH")
  fundal_test(mpi.route.${name} ON emulated GPU RANKS ${route_RANKS} COMMAND ${route_THROUGH} $<TARGET_FILE:mpi_tests>
              "Random*,Packing*,A rank*,Queued*" ENV FUNDAL_LOG=info TEST_PATTERNS=12 FUNDAL_EMULATED_DEVICES=1 ${route_ENV}
              PRINTS ${route_PRINTS})
endfunction()
route_test(direct RANKS 2 PRINTS "rank 0 sends to 1 ranks directly" "!no direct route")
route_test(messages RANKS 3 ENV FUNDAL_DIRECT_EXCHANGE=off FUNDAL_GPU_AWARE_MPI=off
           PRINTS "!to [1-9] ranks directly" "in messages to 0 from device and 2 from pinned")
route_test(mixed RANKS 3 THROUGH bash ${CMAKE_CURRENT_SOURCE_DIR}/without_direct_on_rank_1.sh
           PRINTS "rank 0 sends to 1 ranks directly, to 0 by NCCL, and in messages to 0 from device and 1 from" "!rank 1 sends to [1-9] ranks directly")
fundal_test(mpi.route.refused ON emulated RANKS 3 COMMAND mpi_tests "Packing*" ENV FUNDAL_LOG=info FUNDAL_EMULATED_DEVICES=3
            PRINTS "no direct route.*not peers" "rank 0 sends to 1 ranks directly" "rank 2 sends to 0 ranks directly")

# As several nodes: ranks 0 and 1 share memory, as do 2 and 3, and the pairs talk in messages.
fundal_test(mpi.nodes ON emulated RANKS 4 COMMAND mpi_tests "A rank that fails*,Queued*"
            ENV FUNDAL_LOG=info FUNDAL_EMULATED_DEVICES=4 TEST_PATTERNS=12
            PRINTS "rank 1 sends to 1 ranks directly, to 0 by NCCL, and in messages to 0 from device and 1 from")

fundal_test(mpi.stall RANKS 2 COMMAND mpi_tests "[stall]" ENV FUNDAL_STALL_SECONDS=1
            PRINTS "rank 0 has waited [0-9]+ s for others in call [0-9]+ of the halo"
                   "rank 0 has waited .* its first call on a communicator" "rank 0 has waited .* a call that needs all ranks")
fundal_test(mpi.unfinished ON host emulated RANKS 2 COMMAND mpi_tests "[unfinished]"
            PRINTS "1:warning: rank 0 .*start had no finish" "1:warning: rank 1 .*start had no finish")
fundal_test(mpi.many RANKS 2 COMMAND mpi_tests "[many]")
fundal_test(mpi.threads ON host emulated GPU RANKS 2 COMMAND mpi_tests "[threads]" ENV FUNDAL_EMULATED_DEVICES=1)
fundal_test(mpi.limit ON host emulated GPU RANKS 2 COMMAND mpi_tests "[limit]"
            ENV FUNDAL_MEMORY_LIMIT=64M FUNDAL_EMULATED_DEVICES=1)
if(NOT FUNDAL_SANITIZE) # sanitizers end a process that cannot map memory
  fundal_test(mpi.shortage ON host emulated RANKS 4 COMMAND mpi_tests "[shortage]")
endif()
fundal_test(mpi.stages ON host emulated GPU RANKS 3 COMMAND mpi_tests "[stages]" ENV FUNDAL_EMULATED_DEVICES=3 LABELS large)
fundal_test(mpi.large ON host GPU RANKS 2 COMMAND mpi_tests "[large]" ENV FUNDAL_DIRECT_EXCHANGE=off LABELS large ALONE)
