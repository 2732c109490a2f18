#include "fundal.H"
!> The program's loops reach our memory under each kind of data clause, and allocate from a heap.
program loops
  use, intrinsic :: iso_c_binding, only: c_ptr, c_associated, c_f_pointer
  use, intrinsic :: iso_fortran_env, only: int64
  use checks
  use fundal
  use fundal_heap
  implicit none

  integer, parameter :: N = 20000
  integer, pointer :: d(:)
  integer :: host(N), i

  if (scenario() == 'loop_first') then
    !$acc parallel loop copyout(host)
    !$omp OMPLOOP
    do i = 1, N
      host(i) = i
    end do
    call check(host(N) == N, 'a loop before the first call')
  end if

  call dev_init()
  call clauses(FUNDAL_SPACE_DEVICE)
  call dev_pool_trim() ! the next slab may get the same address
  call clauses(FUNDAL_SPACE_DEVICE)
  call clauses(FUNDAL_SPACE_MANAGED)
  call heap_blocks_never_overlap(256*1024_int64)
  call heap_blocks_never_overlap(64*1024*1024_int64)
#ifdef DEV_OAC
  call shares_a_queue()
#endif

contains

  subroutine clauses(space)
    integer, intent(in) :: space

    call dev_alloc(d, [N], init_value=1, space=space)
    !$acc parallel loop DEVICEVAR(d)
    !$omp OMPLOOP DEVICEPTR(d)
    do i = 1, N
      d(i) = d(i) + i
    end do
    !$acc parallel loop
    !$omp OMPLOOP
    do i = 1, N
      d(i) = 2*d(i)
    end do
    call dev_memcpy_from_device(host, d)
    call check(all(host == [(2*(1 + i), i=1, N)]), 'loops with and without a clause')
    call dev_free(d)
  end subroutine clauses

  subroutine heap_blocks_never_overlap(capacity)
    integer(int64), intent(in) :: capacity
    type(dev_heap) :: heap
    integer(int64) :: bytes, failed_requests, bad_frees
    integer :: spoilt

    call dev_heap_create(heap, capacity)
    call dev_alloc(d, [N])
    call take_blocks(heap, d)
    call dev_memcpy_from_device(host, d)
    spoilt = count(host < 0)
    call dev_heap_get_stats(heap, bytes=bytes, failed_requests=failed_requests, bad_frees=bad_frees)
    call check(spoilt == 0 .and. bad_frees == 0, 'heap blocks are their owners'' alone')
    call check(failed_requests == count(host == 0) .and. bytes == sum(int(host(::2), int64)), 'the heap''s statistics')
    call check((failed_requests > 0) .eqv. (capacity < 1024*1024), 'only the small heap runs out')
    call dev_free(d)
    call dev_heap_destroy(heap)
  end subroutine heap_blocks_never_overlap

  !> Odd iterations keep their blocks. Each reports its block's bytes, 0 for none, or -1 if another wrote to it.
  subroutine take_blocks(heap, outcome)
    type(dev_heap), intent(in) :: heap
    integer, intent(inout) :: outcome(:)
    integer, pointer, volatile :: block(:)
    type(c_ptr) :: memory
    integer :: i, k, words

    !$acc parallel loop private(memory, block) copyin(heap) DEVICEVAR(outcome)
    !$omp OMPLOOP private(memory, block, words) DEVICEPTR(outcome)
    do i = 1, N
      words = 16*(1 + mod(i*7, 70))
      memory = dev_heap_alloc(heap, 4_int64*words)
      outcome(i) = 0
      if (.not. c_associated(memory)) cycle
      call c_f_pointer(memory, block, [words])
      do k = 1, words, 16
        block(k) = i
      end do
      outcome(i) = 4*words
      do k = 1, words, 16
        if (block(k) /= i) outcome(i) = -1
      end do
      if (mod(i, 2) == 0) call dev_heap_free(heap, memory)
    end do
  end subroutine take_blocks

#ifdef DEV_OAC
  subroutine shares_a_queue()
    type(dev_stream) :: queue

    call queue%wrap_acc_queue(1)
    call dev_alloc(d, [N], init_value=0)
    call dev_fill(d, 1, stream=queue)
    !$acc parallel loop async(1) present(d)
    do i = 1, N
      d(i) = d(i) + i
    end do
    call dev_copy(host, d, stream=queue)
    call check(all(host == [(1 + i, i=1, N)]), 'a copy on an OpenACC queue follows its loops')
    !$acc wait(1)
    call queue%destroy()
    call dev_free(d)
  end subroutine shares_a_queue
#endif

end program loops
