!> Runs the small program that the command line names, or lists them all.
program programs
  use declared_programs
  use fundal
  use mapped_programs
  use queued_programs
  use twin_programs
  implicit none

  if (command_argument_count() > 0) call dev_init()
  call run_twin_programs()
  call run_mapped_programs()
  call run_declared_programs()
  call run_queued_programs()
end program programs
