!> Calls from OpenMP threads. The argument names the scenario.
program threads
  use, intrinsic :: iso_fortran_env, only: int64
  use checks
  use device
  use fundal
  use omp_lib
  implicit none
  interface
    integer(c_int) function fundal_get_device(number) bind(c)
      import
      integer(c_int), intent(out) :: number
    end function fundal_get_device
  end interface

  select case (scenario())
  case ('device')
    call dev_init(local_rank=1)
    !$omp parallel num_threads(2)
    call works_on(1)
    if (omp_get_thread_num() == 1) call check(device_for_c() == 0, 'C keeps its rule')
    !$omp barrier
    call dev_set_device_num(2*omp_get_thread_num())
    !$omp barrier
    call works_on(2*omp_get_thread_num())
    !$omp end parallel
    mydev = 1
    !$omp parallel num_threads(2)
    call works_on(1)
    !$omp end parallel
  case ('messages')
    call dev_init()
    !$omp parallel num_threads(2)
    call reads_own_messages(repeat('pressure', 1 + 19*omp_get_thread_num()))
    !$omp end parallel
  case default
    call dev_init()
    call works_on(mydev)
    print '(a, i0)', 'device ', mydev
  end select

contains

  integer function device_for_c() result(number)
    call check(fundal_get_device(number) == 0, 'asking for the device')
  end function device_for_c

  subroutine works_on(expected)
    integer, value :: expected
    type(dev_stream) :: stream
    type(dev_event) :: done
    real, pointer :: array(:)
    type(c_ptr) :: neko_array
    integer(int64) :: allocs
    integer :: ierr

    !$omp critical
    call check(dev_get_device_num() == expected, 'the device of a thread')
    call stream%create()
    call done%create()
    call dev_alloc(array, [100], init_value=1.0, stream=stream)
    call device_alloc(neko_array, 8_c_size_t)
    call dev_get_alloc_stats(allocs, dev_id=expected)
    call check(allocs == 2, 'arrays are on that device')
    call done%record(stream)
    call check(.not. done%is_done(), 'the fill is queued, as only a stream of that device allows')
    call dev_free(array, dev_id=expected, stream=stream, ierr=ierr)
    call check(ierr == 0, 'freeing there')
    call device_free(neko_array)
    call done%destroy()
    call stream%destroy()
    !$omp end critical
  end subroutine works_on

  subroutine reads_own_messages(label)
    character(*), intent(in) :: label
    character(:), allocatable :: first, now
    real, pointer :: array(:)
    integer :: k, ierr

    do k = 1, 100000
      if (mod(k, 100) == 1) call dev_alloc(array, [4], dev_id=77, label=label, ierr=ierr)
      call dev_get_last_error(now)
      if (k == 1) first = now
      call check(len(now) == len(first) .and. now == first .and. index(now, '"'//label//'"') > 0, 'a thread''s message')
    end do
  end subroutine reads_own_messages

end program threads
