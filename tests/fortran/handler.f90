!> mpih_object. With an argument, the last rank alone ends the job that way.
program handler
  use, intrinsic :: iso_fortran_env, only: real64
  use checks
  use fundal
  use fundal_mpih_object
  implicit none
  type(mpih_object) :: mpih
  real(real64) :: now, elapsed

  call mpih%initialize(do_mpi_init=.true., do_device_init=.true., myrankstr_char_length=3, verbose=.true.)
  if (mpih%myrank == mpih%procs_number - 1) then
    if (scenario() == 'error_stop') call mpih%error_stop(msg='alone')
    if (scenario() == 'abort') call mpih%abort(error_code=3, msg='alone')
  end if
  call check(mpih%myrankstr == '[mpi-00'//achar(iachar('0') + mpih%myrank)//']', 'myrankstr')
  call check(mydev == mod(mpih%myrank, devs_number) .and. associated(mpih%mydev, mydev), 'ranks spread over the devices')
  call check(lbound(mpih%req_send_recv, 1) == 0 .and. size(mpih%req_send_recv) == 2*mpih%procs_number, 'requests')
  call check(mpih%hos_memory_avail > 0 .and. mpih%dev_memory_total > 0, 'memory')

  call mpih%barrier(tictoc=.true., timing=now)
  call check(mpih%tictoc == 2 .and. abs(now - mpih%timing(1)) <= 0, 'a barrier stores the time and flips the slot')
  call mpih%barrier(tictoc=.true., single=.true.)
  call check(mpih%tictoc == 2 .and. mpih%tictoc_timing() >= 0, 'single keeps the slot')
  call mpih%tic()
  elapsed = mpih%toc()
  call check(elapsed >= 0 .and. mpih%timing(1) >= now, 'tic and toc')
  call mpih%print_message('hello   ')
  call mpih%finalize()
end program handler
