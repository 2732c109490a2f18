!> Calls whose outcome is a warning or a stop. The argument names the scenario; CTest checks the output.
program outcomes
  use checks
  use fundal
  implicit none
  integer, pointer :: d(:), alias(:)
  integer :: host(11), ierr

  call check(.not. dev_is_host_fallback(), 'no fallback before dev_init')
  host = 0
  select case (scenario())
  case ('init')
    call dev_init()
    call dev_init()
    print '(2a, l2)', dev_backend_name(), ', fallback', dev_is_host_fallback()
  case ('require')
    call dev_init(require_device=.true., ierr=ierr)
    print '(a, i0, a, l2)', 'ierr ', ierr, ', fallback', dev_is_host_fallback()
    call dev_init(ierr=ierr)
    call check(ierr == 0, 'dev_init after a failure')
  case default
    call dev_alloc(d, [10], label='victim')
    alias => d(:4)
    if (scenario() == 'free_section') call dev_free(alias)
    if (scenario() == 'replace_section') call dev_alloc_replace(alias, [5])
    if (scenario() == 'wrong_device') call dev_free(d, dev_id=1)
    if (scenario() == 'mismatch') call dev_memcpy_to_device(d, host)
    print '(a, i0, a, l2)', 'live ', live_allocs(), ', associated', associated(alias)
  end select
end program outcomes
