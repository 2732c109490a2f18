#include "fundal.H"
!> What the programs share. Each runs on a small and a large array, since the emulated back end treats them differently.
module kit
  use, intrinsic :: iso_fortran_env, only: int64, output_unit
  implicit none
  private
  public :: LARGE, run, show, add, add_later, wait_for_all

  integer, parameter :: SMALL = 100, LARGE = 100003

  abstract interface
    subroutine small_program(n)
      implicit none
      integer, intent(in) :: n
    end subroutine small_program
  end interface

contains

  !> Runs the program if the command line names it. With no name there, lists it.
  subroutine run(name, body)
    character(*), intent(in) :: name
    procedure(small_program) :: body
    character(80) :: wanted

    call get_command_argument(1, wanted)
    if (wanted == '') print '(a)', name
    if (wanted /= name) return
    call body(SMALL)
    write (*, '(a)', advance='no') ' |'
    call body(LARGE)
  end subroutine run

  !> Prints a value for an array that is all one value, and otherwise its ends and its sum.
  subroutine show(a)
    integer, intent(in) :: a(:)

    if (all(a == a(1))) then
      write (*, '(1x, i0)', advance='no') a(1)
    else
      write (*, '(1x, i0, "..", i0, "=", i0)', advance='no') a(1), a(size(a)), sum(int(a, int64))
    end if
    flush (output_unit)
  end subroutine show

  !> With no data clause, so it uses the device copy if there is one, and copies both ways if not.
  subroutine add(a, amount)
    integer, intent(inout) :: a(:)
    integer, value :: amount
    integer :: i

    !$acc parallel loop
    !$omp OMPLOOP
    do i = 1, size(a)
      a(i) = a(i) + amount
    end do
  end subroutine add

  !> Its variables have gone by the time that anything waits.
  subroutine add_later(a, amount, queue)
    integer, intent(inout) :: a(:)
    integer, value :: amount, queue
    integer :: i

    !$acc parallel loop present(a) async(queue)
    !$omp OMPLOOP
    do i = 1, size(a)
      a(i) = a(i) + amount + 0*queue
    end do
  end subroutine add_later

  subroutine wait_for_all()
    !$acc wait
    !$omp taskwait
  end subroutine wait_for_all

end module kit
