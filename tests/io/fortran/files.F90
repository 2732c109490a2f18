module particles
  use, intrinsic :: iso_fortran_env, only: int32, real32
  implicit none

  type :: particle
    real(real32) :: x(3)
    integer(int32) :: id
  end type particle
end module particles

module particle_generics
  use particles, only: particle
#define FUNDAL_ELEMENT type(particle)
#include "fundal_generics.H"
end module particle_generics

!> Module fundal_io in one process.
program files
  use, intrinsic :: iso_fortran_env, only: int8, int64, real32, real64
  use checks
  use fundal
  use fundal_io
  use particle_generics
  use particles
  implicit none
  type(dev_file) :: file
  character(64) :: path
  integer :: ierr, unit

  path = 'files.'//dev_backend_name()//'.h5'
  call test_sections()
  call test_values()
  call test_own_type_and_twin()
  call test_refusals()
  call check_nothing_live()
  open (newunit=unit, file=path)
  close (unit, status='delete')

contains

  subroutine test_sections()
    real(real64), pointer :: q(:, :, :, :)
    real(real32), pointer :: part(:, :, :, :)
    real(real64) :: host(0:7, 0:6, 4, 2)
    real(real32) :: back(3, 2, 4, 2)
    type(dev_stream) :: stream
    integer :: k

    host = reshape([(k, k=1, size(host))], shape(host))
    call dev_alloc(q, [7, 6, 4, 2], lbounds=[0, 0, 1, 1])
    call dev_alloc(part, [3, 2, 4, 2])
    call dev_copy(q, host)
    call stream%create()
    call file%create(path)
    call file%write('q', q(1:6, 1:5, :, :), lower=[1, 1], stream=stream)
    call file%write('reversed', q(6:1:-2, 2, :, 1), lower=[1_int64], single=.true.)
    call file%write('point', q(2, 3, 4, 1))
    call file%write('empty', q(1:0, :, 1, 1), lower=[1, 1])
    call dev_fill(q, 0.0_real64, stream=stream)
    call file%close(wait=.false.)

    call file%open(path)
    call check(all(file%shape('q') == [6, 5, 4, 2]), 'the shape of an array')
    call check(size(file%shape('point')) == 0, 'the shape of a scalar')
    call check(all(file%shape('empty') == [0, 7]), 'the shape of nothing')
    call file%read('q', part, lower=[4, 2])
    call dev_copy(back, part)
    call check(all(back == host(4:6, 2:3, :, :)), 'a box, in another kind')
    call file%read('reversed', q(1:3, 0, 4:1:-1, 2))
    call file%read('point', q(0, 0, 1, 1))
    call file%close()
    call dev_copy(back(:, 1, :, 1), q(1:3, 0, 4:1:-1, 2))
    call check(all(back(:, 1, :, 1) == host(6:1:-2, 2, :, 1)), 'a reversed section')
    call check(dev_sum(q) == sum(host(6:1:-2, 2, :, 1)) + host(2, 3, 4, 1), 'one element, and nothing else')
    call stream%destroy()
    call dev_free(q)
    call dev_free(part)
  end subroutine test_sections

  subroutine test_values()
    character(20) :: title, names(2)
    complex(real64) :: z(2)
    integer(int8) :: small
    logical :: flags(3)

    call file%create(path)
    call file%write('title', 'a vortex')
    call file%write('nothing', '')
    call file%write('names', ['rho', 'u  '])
    call file%write('z', [(1.0_real64, 2.0_real64), (3.0_real64, 4.0_real64)], single=.true.)
    call file%write('run/small', 7_int8)
    call file%write('flags', [.true., .false., .true.])
    call check(file%has('title'), 'has, while writing')
    call file%close()

    call file%open(path)
    call check(file%has('run/small  '), 'has')
    call check(.not. file%has('run'), 'a group is no dataset')
    call file%read('title', title)
    call file%read('names', names)
    call check(title == 'a vortex' .and. all(names == ['rho', 'u  ']), 'text')
    call file%read('nothing', title)
    call file%read('z', z)
    call file%read('run/small', small)
    call file%read('flags', flags)
    call check(title == '' .and. z(2) == (3, 4) .and. small == 7 .and. all(flags .eqv. [.true., .false., .true.]), 'values')
    call file%read('title', title(:3), ierr=ierr)
    call check_refused(ierr, FUNDAL_ERR_SHAPE_MISMATCH, 'dev_file%read|"title"|room for 3')
    call file%read('flags', z, lower=[1], ierr=ierr)
    call check_refused(ierr, FUNDAL_ERR_INVALID_ARGUMENT, 'logical|complex')
    call file%close()
  end subroutine test_values

  subroutine test_own_type_and_twin()
    type(particle), pointer :: swarm(:)
    type(particle) :: back(2)
    real(real64), allocatable, target :: twin(:)
    real(real64) :: values(4)
    integer :: k

    call dev_alloc(swarm, [5])
    call dev_copy(swarm, [(particle(real(k, real32), k), k=1, 5)])
    allocate (twin(4), source=1.0_real64)
    call dev_alloc_unstr(twin)
    call dev_fill(twin, 2.0_real64)
    call file%create(path)
    call file%write('swarm', swarm(1:5:2), lower=[1])
    call file%write('twin', twin)
    call file%close()

    call file%open(path)
    call file%read('swarm', back, lower=[2])
    call file%read('twin', values)
    call file%close()
    call check(all(back%id == [3, 5]) .and. back(2)%x(3) == 5, 'an own type')
    call check(all(values == 2), 'a twin stands for its device copy')
    call dev_free(swarm)
    call dev_free_unstr(twin)
  end subroutine test_own_type_and_twin

  subroutine test_refusals()
    real(real32) :: x(2)

    x = [0, 1]
    call file%write('x', x, ierr=ierr)
    call check_refused(ierr, FUNDAL_ERR_INVALID_ARGUMENT, 'dev_file%write|not open')
    call file%create(path)
    call file%write('x', x, lower=[0], ierr=ierr)
    call check_refused(ierr, FUNDAL_ERR_INVALID_ARGUMENT, '"x"|begins at 1')
    call file%describe(x, x, x(:0), time=1.0_real32, ierr=ierr)
    call check_refused(ierr, FUNDAL_ERR_INVALID_ARGUMENT, 'coordinates z')
    call file%open(path)
    call check(size(file%shape('x', ierr)) == 0, 'the shape of an absent dataset')
    call check_refused(ierr, FUNDAL_ERR_INVALID_ARGUMENT, '"x"|no such dataset')
    call check(file%has('twin'), 'the earlier file is kept')
    call file%close()
    call file%wait()
  end subroutine test_refusals

end program files
