# The files MODEL.values were recorded on an H100, with gfortran 12. After a change to a program, record them again:
#   FUNDAL_BACKEND=cuda tests/emulation/values.sh build/bin/programs_MODEL > tests/emulation/MODEL.values

foreach(model IN ITEMS openmp openacc)
  fundal_fortran_program(programs_${model} SOURCES programs.f90 kit.F90 twins.F90 mapped.F90 declared.F90 queued.F90
                         LINK FUNDAL::${model})
  fundal_test(emulation.values.${model} ON emulated LABELS loops
              COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/values.sh $<TARGET_FILE:programs_${model}>
                      ${CMAKE_CURRENT_SOURCE_DIR}/${model}.values)
  fundal_test(emulation.partly_present.${model} ON emulated COMMAND programs_${model} partly_present ENDS fails
              PRINTS "^FUNDAL error: .*384 bytes.*only partly present.* 40 bytes")

  fundal_fortran_program(only_emulated_${model} SOURCES only_emulated.F90 kit.F90 LINK checks FUNDAL::${model})
  function(emulated_case name)
    fundal_test(emulation.${name}.${model} ON emulated COMMAND only_emulated_${model} ${name} LABELS loops ${ARGN})
  endfunction()
  foreach(name IN ITEMS missing_wait empty_update any_path stand_in)
    emulated_case(${name} PRINTS "!FUNDAL")
  endforeach()
  emulated_case(deallocated PRINTS "1:^FUNDAL warning: .*deallocated while they have a device copy")
  emulated_case(written_twice PRINTS "1:^FUNDAL warning: .*by its name and through its device address")
  if(NOT FUNDAL_SANITIZE)
    emulated_case(address_on_host ENDS crashes PRINTS "host touched device memory: the device copy")
  endif()
endforeach()
fundal_test(emulation.missing_wait_between_queues ON emulated COMMAND only_emulated_openacc missing_wait_between_queues
            LABELS loops PRINTS "!FUNDAL")
fundal_test(emulation.dropped_update ON emulated COMMAND only_emulated_openacc dropped_update
            PRINTS "1:^FUNDAL warning: .*update directive moves nothing")
fundal_test(emulation.absent ON emulated COMMAND programs_openacc absent ENDS fails PRINTS "^FUNDAL error: .*400 bytes.*not present")
