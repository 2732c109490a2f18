!> Everyday recipes. Each checks its own result.
program howto
  use, intrinsic :: iso_fortran_env, only: int8, int64, real32, real64
  use fundal
  implicit none

  call dev_init()
  call allocate_with_bounds()
  call count_bytes()
  call grow_an_array()
  call keep_bounds()
  call transpose_on_the_way()
  call add_to_nodes()
  call write_in_background()
  call pick_columns()
  call replay_a_step()
  call time_an_upload()
  call reach_a_twin()
  call survive_a_failure()
  call count_by_device()

contains

  subroutine allocate_with_bounds()
    real(real64), pointer :: a_dev(:, :, :)
    real(real64) :: a(3, 3, 3)

    call dev_alloc(a_dev, lbounds=[-1, 0, 1], ubounds=[1, 2, 3], init_value=-1.0_real64, label='a')
    call dev_memcpy_from_device(a, a_dev)
    call confirm('bounds and a first value', &
                 all(lbound(a_dev) == [-1, 0, 1]) .and. all(ubound(a_dev) == [1, 2, 3]) .and. all(abs(a + 1) <= 0))
    call dev_free(a_dev)
  end subroutine allocate_with_bounds

  subroutine count_bytes()
    integer(int8), pointer :: flags_dev(:)
    real(real32), pointer :: p_dev(:, :)
    integer(int64) :: bytes

    call dev_alloc(flags_dev, ubounds=[100])
    call dev_alloc(p_dev, ubounds=[10, 10])
    call dev_get_alloc_stats(bytes=bytes)
    call confirm('bytes in use', bytes == 500)
    call dev_free(flags_dev)
    call dev_free(p_dev)
  end subroutine count_bytes

  subroutine grow_an_array()
    integer, pointer :: u_dev(:) => null()
    integer :: head(4), n
    integer(int64) :: allocs

    do n = 10, 40, 10
      call dev_alloc_replace(u_dev, ubounds=[n], init_value=n)
    end do
    call dev_memcpy_from_device(head, u_dev(1:4))
    call dev_get_alloc_stats(allocs=allocs)
    call confirm('a replaced array', size(u_dev) == 40 .and. allocs == 1 .and. all(head == 40))
    call dev_free(u_dev)
  end subroutine grow_an_array

  subroutine keep_bounds()
    integer :: f(0:3, -2:2), k
    integer, pointer :: f_dev(:, :) => null()
    integer, allocatable :: g(:, :)

    f = reshape([(k, k=1, size(f))], shape(f))
    call dev_assign_to_device(lbounds=lbound(f), dst=f_dev, src=f)
    call dev_assign_from_device(lbounds=lbound(f_dev), dst=g, src=f_dev)
    call confirm('bounds kept both ways', all([lbound(f_dev), lbound(g)] == [0, -2, 0, -2]) .and. &
                 all([ubound(f_dev), ubound(g)] == [3, 2, 3, 2]) .and. all(g == f))
    call dev_free(f_dev)
  end subroutine keep_bounds

  subroutine transpose_on_the_way()
    integer :: a(2, 3), at(3, 2), buf(2, 3), b(2, 3, 4), i, j, k
    integer, pointer :: a_dev(:, :) => null(), b_dev(:, :, :) => null()
    integer, allocatable :: bt(:, :, :)

    a = reshape([(k, k=1, size(a))], shape(a))
    b = reshape([(k, k=1, size(b))], shape(b))
    buf = 0
    call dev_assign_to_device(a_dev, a)
    call dev_assign_to_device(b_dev, b)
    call dev_memcpy_from_device(bb=reshape([1, 2, 1, 3], [2, 2]), tb=reshape([1, 3, 1, 2], [2, 2]), &
                                dst=at, src=a_dev, buf=buf)
    call dev_assign_from_device(bt, b_dev, ij=[1, 3])
    call confirm('transposes', all(at == transpose(a)) .and. all(shape(bt) == [4, 3, 2]) .and. &
                 all([(((bt(k, j, i) == b(i, j, k), i=1, 2), j=1, 3), k=1, 4)]))
    call dev_free(a_dev)
    call dev_free(b_dev)
  end subroutine transpose_on_the_way

  subroutine add_to_nodes()
    real(real64), pointer :: shares_dev(:) => null(), nodes_dev(:)
    real(real64) :: nodes(4)
    type(dev_index) :: node_of_share

    call dev_assign_to_device(shares_dev, real([1, 2, 3, 4, 5, 6], real64))
    call dev_alloc(nodes_dev, ubounds=[4])
    call node_of_share%create([1, 2, 2, 3, 3, 4]) ! three elements of two nodes each
    call dev_fill(nodes_dev, 0.0_real64) ! the shares are added to what is there
    call dev_scatter(nodes_dev, shares_dev, node_of_share, op=FUNDAL_OP_SUM)
    call dev_copy(nodes, nodes_dev)
    call confirm('shares added at their nodes', all(abs(nodes - [1, 5, 9, 6]) <= 0))
    call node_of_share%destroy()
    call dev_free(shares_dev)
    call dev_free(nodes_dev)
  end subroutine add_to_nodes

  subroutine write_in_background()
    real(real64), pointer :: q_dev(:, :, :)
    real(real32), pointer :: snapshot(:, :, :)
    type(dev_stream) :: output
    type(dev_event) :: taken
    integer :: unit

    call dev_alloc(q_dev, ubounds=[32, 32, 32], init_value=0.5_real64)
    call dev_alloc(snapshot, ubounds=[16, 16, 16], space=FUNDAL_SPACE_PINNED)
    call output%create(FUNDAL_STREAM_NON_BLOCKING)
    call taken%create()
    open (newunit=unit, status='scratch', form='unformatted')
    call dev_profiler_start()

    call dev_copy(snapshot, q_dev(::2, ::2, ::2), stream=output)
    call taken%record(output)
    call dev_fill(q_dev, 1.0_real64, stream=output) ! the solver's next steps, queued behind the copy
    call taken%sync()
    write (unit) snapshot ! while the GPU goes on

    call dev_profiler_stop()
    call confirm('output in the background', all(abs(snapshot - 0.5) <= 0))
    close (unit)
    call taken%destroy()
    call output%destroy()
    call dev_free(snapshot)
    call dev_free(q_dev)
  end subroutine write_in_background

  subroutine pick_columns()
    real(real64), pointer :: field_dev(:, :) => null()
    real(real64) :: probes(2, 2), energy
    type(dev_index) :: columns

    call dev_assign_to_device(field_dev, reshape(real([1, 2, 3, 4, 5, 6], real64), [2, 3]))
    call columns%create([3, 1])
    call dev_gather(probes, field_dev, columns, dim=2) ! probes = field(:, [3, 1])
    energy = dev_dot(field_dev, field_dev)/2
    call confirm('columns picked', all(nint([probes]) == [5, 6, 1, 2]) .and. nint(2*energy) == 91)
    call columns%destroy()
    call dev_free(field_dev)
  end subroutine pick_columns

  subroutine replay_a_step()
    integer, pointer :: old_dev(:), new_dev(:)
    type(dev_stream) :: stream
    type(dev_graph) :: step
    integer :: sums(2)

    call dev_alloc(old_dev, ubounds=[10], init_value=0)
    call dev_alloc(new_dev, ubounds=[10], init_value=7)
    call stream%create()
    call step%begin_capture(stream)
    call dev_copy(old_dev, new_dev, stream=stream) ! recorded, not done
    call dev_fill(new_dev, 0, stream=stream)
    call step%end_capture()
    sums(1) = int(dev_sum(old_dev))
    call step%run(stream)
    call stream%sync()
    sums(2) = int(dev_sum(old_dev))
    call confirm('a step replayed', all(sums == [0, 70]))
    call step%destroy()
    call stream%destroy()
    call dev_free(old_dev)
    call dev_free(new_dev)
  end subroutine replay_a_step

  subroutine time_an_upload()
    integer, allocatable, target :: inflow(:)
    integer, pointer :: inflow_dev(:)
    type(dev_stream) :: uploads, solver
    type(dev_event) :: began, arrived
    real(real64) :: seconds
    integer(int64) :: total
    integer :: least_urgent, most_urgent

    allocate (inflow(100000), source=2)
    call dev_alloc(inflow_dev, ubounds=shape(inflow))
    call dev_stream_priority_range(least_urgent, most_urgent)
    call uploads%create(priority=most_urgent)
    call solver%create()
    call began%create()
    call arrived%create()

    call dev_pin(inflow) ! once, before the time loop
    call began%record(uploads)
    call dev_copy(inflow_dev, inflow, stream=uploads)
    call arrived%record(uploads)
    call solver%wait(arrived) ! the CPU goes on
    total = dev_sum(inflow_dev, stream=solver)
    seconds = arrived%seconds_since(began)
    call confirm('an upload timed', total == 200000 .and. seconds >= 0)

    call dev_unpin(inflow)
    call began%destroy()
    call arrived%destroy()
    call uploads%destroy()
    call solver%destroy()
    call dev_free(inflow_dev)
  end subroutine time_an_upload

  subroutine reach_a_twin()
    integer, target :: flags(4)
    integer, pointer :: flags_dev(:)
    integer :: first

    flags = 0
    call dev_alloc_unstr(flags, init_value=3)
    call dev_twin_of(flags, flags_dev)
    call dev_copy(first, flags_dev(1)) ! from the device copy
    call confirm('a twin reached', first == 3)
    call dev_free_unstr(flags)
  end subroutine reach_a_twin

  subroutine survive_a_failure()
    real(real64), pointer :: cache_dev(:)
    integer(int64) :: free_bytes
    integer :: ierr

    call dev_get_device_memory_info(mem_free=free_bytes)
    print '(i0, 2a)', free_bytes/2**20, ' MiB are free on ', dev_backend_name()
    call dev_alloc(cache_dev, ubounds=[2_int64**50], ierr=ierr)
    if (ierr /= 0) print '(2a)', 'going on without a cache: ', dev_last_error()
    call confirm('a failure survived', ierr == FUNDAL_ERR_FPTR_DEV_NOT_ALLOCATED .and. .not. associated(cache_dev))
  end subroutine survive_a_failure

  subroutine count_by_device()
    real(real64), pointer :: x_dev(:), y_dev(:, :)
    integer(int64) :: allocs(3), bytes(3)

    call dev_alloc(x_dev, ubounds=[1000], label='x')
    call dev_alloc(y_dev, ubounds=[50, 10], label='y')
    call dev_get_alloc_stats(allocs(1), bytes(1))
    call dev_get_alloc_stats(allocs(2), bytes(2), dev_id=mydev)
    call dev_alloc_report()
    call dev_free(x_dev)
    call dev_free(y_dev)
    call dev_get_alloc_stats(allocs(3), bytes(3))
    call confirm('counts', all(allocs == [2, 2, 0]) .and. all(bytes == [12000, 12000, 0]))
  end subroutine count_by_device

  subroutine confirm(recipe, right)
    character(*), intent(in) :: recipe
    logical, intent(in) :: right

    if (.not. right) error stop 'wrong: '//recipe
    print '(2a)', 'ok: ', recipe
  end subroutine confirm

end program howto
