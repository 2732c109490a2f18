#include "fundal.H"
!> Variables that are on the device by their declaration.
module declared_programs
  use kit
  implicit none
  private
  public :: run_declared_programs

  integer :: factor(2) = 2
  integer :: table(LARGE)
  !$acc declare copyin(factor) create(table)
  !$omp declare target(factor, table)

contains

  subroutine run_declared_programs()
    call run('declared_updated', updated)
    call run('declared_local', local)
    call run('unlisted_stale_factor', stale_factor)
    call run('unlisted_missing_update', missing_update)
  end subroutine run_declared_programs

  integer function scaled(i)
    integer, value :: i
    !$acc routine seq
    !$omp declare target

    scaled = factor(1)*i
  end function scaled

  subroutine fill_table(n)
    integer, intent(in) :: n
    integer :: i

    !$acc parallel loop
    !$omp OMPLOOP
    do i = 1, n
      table(i) = scaled(i)
    end do
  end subroutine fill_table

  subroutine updated(n)
    integer, intent(in) :: n

    factor = 3
    !$acc update device(factor(1:1))
    !$omp target update to(factor(1:1))
    call fill_table(n)
    !$acc update self(table(1:n))
    !$omp target update from(table(1:n))
    call show(table(:n))
  end subroutine updated

  subroutine local(n)
    integer, intent(in) :: n
    integer :: work(50)
    !$acc declare create(work)

    work = n
    !$omp target data map(alloc: work)
    !$acc update device(work)
    !$omp target update to(work)
    call add(work, 1)
    call show(work)
    !$acc update self(work)
    !$omp target update from(work)
    !$omp end target data
    call show(work)
  end subroutine local

  subroutine stale_factor(n)
    integer, intent(in) :: n

    factor = 3
    call fill_table(n)
    !$acc update self(table(1:n))
    !$omp target update from(table(1:n))
    call show(table(:n))
  end subroutine stale_factor

  subroutine missing_update(n)
    integer, intent(in) :: n

    table = 1
    call fill_table(n)
    call show(table)
  end subroutine missing_update

end module declared_programs
