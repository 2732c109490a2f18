!> What the Fortran tests share.
module checks
  use, intrinsic :: iso_fortran_env, only: int64
  use fundal, only: dev_get_alloc_stats, dev_last_error
  implicit none
  private
  public :: check, check_refused, check_nothing_live, live_allocs, scenario

contains

  subroutine check(condition, what)
    logical, intent(in) :: condition
    character(*), intent(in) :: what

    if (condition) return
    print '(4a)', 'FAILED: ', what, '; the last error was: ', dev_last_error()
    error stop 1
  end subroutine check

  !> The message must have each of the words, which are separated by bars.
  recursive subroutine check_refused(ierr, expected, words)
    integer, intent(in) :: ierr, expected
    character(*), intent(in) :: words
    integer :: bar

    bar = index(words//'|', '|')
    call check(ierr == expected, 'the status for '//words)
    call check(index(dev_last_error(), words(:bar - 1)) > 0, 'the message has '//words(:bar - 1))
    if (bar <= len(words)) call check_refused(ierr, expected, words(bar + 1:))
  end subroutine check_refused

  integer(int64) function live_allocs()
    call dev_get_alloc_stats(allocs=live_allocs)
  end function live_allocs

  subroutine check_nothing_live()
    integer(int64) :: allocs, bytes

    call dev_get_alloc_stats(allocs, bytes)
    call check(allocs == 0 .and. bytes == 0, 'everything has been freed')
  end subroutine check_nothing_live

  character(32) function scenario()
    call get_command_argument(1, scenario)
  end function scenario

end module checks
