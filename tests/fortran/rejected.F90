!> Mistakes that must not compile. MISTAKE chooses one, and 0 none.
program rejected
  use fundal
  implicit none
  type(dev_stream) :: stream
  type(dev_event) :: event
  type(dev_batch) :: batch
  real, pointer :: a(:), b(:)
  integer :: ierr

  nullify (a, b)
#if MISTAKE == 0
  call stream%create(ierr=ierr)
  call event%create(ierr=ierr)
  call batch%add(a, b(1:2))
#elif MISTAKE == 1
  call stream%create(ierr)
#elif MISTAKE == 2
  call stream%create(FUNDAL_STREAM_NON_BLOCKING, ierr)
#elif MISTAKE == 3
  call event%create(ierr)
#elif MISTAKE == 4
  call batch%add(a, b([2, 1]))
#endif
end program rejected
