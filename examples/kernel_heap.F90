!> Each team allocates an array inside the kernel, and its threads share it.
program kernel_heap
  use, intrinsic :: iso_c_binding, only: c_ptr, c_associated, c_f_pointer
  use, intrinsic :: iso_fortran_env, only: int64
  use fundal
  use fundal_heap
  implicit none

  integer, parameter :: N = 128, TEAMS = 64
  integer, pointer :: a_dev(:, :)
  integer :: a(N, TEAMS), i
  integer(int64) :: bytes, peak_bytes, failed_requests
  type(dev_heap) :: heap

  call dev_init()
  call dev_alloc(a_dev, ubounds=[N, TEAMS], init_value=0)
  call dev_heap_create(heap, 1024*1024_int64)
  call work(heap, a_dev)
  call dev_memcpy_from_device(a, a_dev)
  call dev_heap_get_stats(heap, bytes, peak_bytes, failed_requests)
  call dev_heap_destroy(heap)
  call dev_free(a_dev)

  if (any(a /= spread([(i, i=1, N)], 2, TEAMS))) error stop 'wrong values'
  if (bytes /= 0 .or. peak_bytes < 4*N .or. failed_requests /= 0) error stop 'wrong statistics'

contains

  subroutine work(heap, a)
    type(dev_heap), intent(in) :: heap
    integer, intent(inout) :: a(:, :)
    integer, pointer :: b(:)
    type(c_ptr) :: memory
    integer :: team, i

    !$acc parallel loop gang vector_length(N) private(memory, b) copyin(heap) present(a)
    !$omp target teams distribute private(memory, b) map(to: heap) has_device_addr(a)
    do team = 1, TEAMS
      memory = dev_heap_alloc(heap, 4_int64*N)
      if (c_associated(memory)) then
        call c_f_pointer(memory, b, [N])
        !$acc loop vector
        !$omp parallel do simd
        do i = 1, N
          b(i) = i
          a(i, team) = b(i)
        end do
        call dev_heap_free(heap, memory)
      end if
    end do
  end subroutine work

end program kernel_heap
