! Allocation inside OpenMP and OpenACC loops. Compile this file with your program, so that it gets your offload flags.
! fundal_heap.h describes the heap's layout and the algorithm, which this file follows step for step.
#ifdef _OPENACC
#define ON_DEVICE !$acc routine seq
#define ATOMIC !$acc atomic
#define END_ATOMIC !$acc end atomic
#else
#define ON_DEVICE !$omp declare target
#define ATOMIC !$omp atomic
#define END_ATOMIC !$omp end atomic
#endif

module fundal_heap
  use, intrinsic :: iso_fortran_env, only: int32, int64
  use fundal_c_api
  use fundal_errors, only: conclude
  use fundal_options, only: set_options
  implicit none
  private
  public :: dev_heap, dev_heap_create, dev_heap_get_stats, dev_heap_reset, dev_heap_destroy ! on the host
  public :: dev_heap_alloc, dev_heap_free ! in loops

  !> Holds only a device address, so loops may take it by any data clause or none.
  type :: dev_heap
    integer(c_intptr_t) :: address = 0
  end type dev_heap

  integer(int64), parameter :: GRANULE = 64, CLASSES = 12, TRIES = 64, REACH = 256

  ! The words of fundal_heap_state, and the first word of the bits.
  integer, parameter :: GRANULES = 1, LENGTHS_OFFSET = 2, DATA_OFFSET = 3, CURSOR = 4, USED = 5, PEAK = 6
  integer, parameter :: FAILURES = 7, IGNORED_FREES = 8, BITS = 9

contains

  subroutine dev_heap_create(heap, bytes, label, ierr)
    type(dev_heap), intent(out) :: heap
    integer(int64), intent(in) :: bytes
    character(*), intent(in), optional :: label
    integer(int32), intent(out), optional :: ierr
    type(fundal_alloc_options) :: options
    character(:, kind=c_char), allocatable, target :: label_storage
    type(c_ptr) :: address

    address = c_null_ptr
    call set_options(options, label_storage, label=label)
    call conclude('dev_heap_create', fundal_heap_create(address, bytes, options), ierr)
    heap%address = transfer(address, heap%address)
  end subroutine dev_heap_create

  subroutine dev_heap_get_stats(heap, bytes, peak_bytes, failed_requests, bad_frees, capacity, ierr)
    type(dev_heap), intent(in) :: heap
    integer(int64), intent(out), optional :: bytes, peak_bytes, failed_requests, bad_frees, capacity
    integer(int32), intent(out), optional :: ierr
    type(fundal_heap_stats) :: stats

    stats%size = c_sizeof(stats)
    call conclude('dev_heap_get_stats', fundal_heap_get_stats(transfer(heap%address, c_null_ptr), stats), ierr)
    if (present(bytes)) bytes = stats%bytes
    if (present(peak_bytes)) peak_bytes = stats%peak_bytes
    if (present(failed_requests)) failed_requests = stats%failed_requests
    if (present(bad_frees)) bad_frees = stats%bad_frees
    if (present(capacity)) capacity = stats%capacity
  end subroutine dev_heap_get_stats

  subroutine dev_heap_reset(heap, ierr)
    type(dev_heap), intent(in) :: heap
    integer(int32), intent(out), optional :: ierr

    call conclude('dev_heap_reset', fundal_heap_reset(transfer(heap%address, c_null_ptr)), ierr)
  end subroutine dev_heap_reset

  subroutine dev_heap_destroy(heap, ierr)
    type(dev_heap), intent(inout) :: heap
    integer(int32), intent(out), optional :: ierr

    call conclude('dev_heap_destroy', fundal_heap_destroy(transfer(heap%address, c_null_ptr)), ierr)
    heap%address = 0
  end subroutine dev_heap_destroy

  !> Null if there is no room.
  function dev_heap_alloc(heap, bytes) result(block)
    ON_DEVICE
    type(dev_heap), intent(in) :: heap
    integer(int64), value :: bytes
    type(c_ptr) :: block
    integer(int64), pointer, contiguous :: words(:)
    integer(int64) :: count, first, before, in_use

    call c_f_pointer(transfer(heap%address, block), words, [huge(0_int32)])
    block = c_null_ptr
    count = (max(bytes, 1_int64) - 1)/GRANULE + 1
    in_use = peek(words(USED))
    first = -1
    if (bytes >= 0 .and. count <= min(words(GRANULES) - in_use, int(huge(0_int32), int64))) then
      first = take_low(words, count)
      if (first < 0) first = take_anywhere(words, count)
    end if
    if (first < 0) then
      before = fetch_add(words(FAILURES), 1_int64)
      return
    end if
    call raise(words(CURSOR), first + count)
    before = swap_length(heap%address + words(LENGTHS_OFFSET), first, count)
    in_use = fetch_add(words(USED), count) + count
    call raise(words(PEAK), in_use)
    block = transfer(heap%address + words(DATA_OFFSET) + first*GRANULE, block)
    !$omp flush
  end function dev_heap_alloc

  !> From any thread or later loop. Null is accepted.
  subroutine dev_heap_free(heap, block)
    ON_DEVICE
    type(dev_heap), intent(in) :: heap
    type(c_ptr), value :: block
    integer(int64), pointer, contiguous :: words(:)
    integer(int64) :: offset, first, count, before

    if (.not. c_associated(block)) return
    call c_f_pointer(transfer(heap%address, block), words, [huge(0_int32)])
    offset = transfer(block, heap%address) - heap%address - words(DATA_OFFSET)
    first = offset/GRANULE
    count = 0
    if (offset >= 0 .and. mod(offset, GRANULE) == 0 .and. first < words(GRANULES)) then
      count = swap_length(heap%address + words(LENGTHS_OFFSET), first, 0_int64)
    end if
    if (count == 0) then
      before = fetch_add(words(IGNORED_FREES), 1_int64)
      return
    end if
    before = fetch_add(words(USED), -count)
    !$omp flush
    call clear(words, first, first + count)
    call announce(words, first, first + count)
  end subroutine dev_heap_free

  !> This and the next return the first granule of what they have claimed, or -1.
  integer(int64) function take_low(words, count) result(first)
    ON_DEVICE
    integer(int64), intent(inout) :: words(*)
    integer(int64), value :: count
    integer(int64) :: mark, next, try

    mark = mark_of(words, class_of(count))
    first = fetch_add(words(mark), count)
    do try = 1, TRIES
      if (first + count > words(GRANULES)) exit
      next = claim(words, first, first + count)
      if (next == 0) return
      if (peek(words(mark)) == first + count) then
        call raise(words(mark), next + count)
        first = next
      else
        call raise(words(mark), next)
        first = fetch_add(words(mark), count)
      end if
    end do
    call lower(words(mark), first)
    first = -1
  end function take_low

  integer(int64) function take_anywhere(words, count) result(first)
    ON_DEVICE
    integer(int64), intent(inout) :: words(*)
    integer(int64), value :: count
    integer(int64) :: next, searched

    first = modulo(fetch_add(words(CURSOR), count), words(GRANULES))
    searched = 0
    do while (searched <= words(GRANULES) + count)
      next = words(GRANULES)
      if (first + count <= words(GRANULES)) next = claim(words, first, first + count)
      if (next == 0) then
        if (searched > 0) next = fetch_add(words(CURSOR), searched)
        return
      end if
      searched = searched + next - first
      first = merge(next, 0_int64, next < words(GRANULES))
    end do
    first = -1
  end function take_anywhere

  !> Tells the classes that fit the gap which a freed block has become part of.
  subroutine announce(words, first, last)
    ON_DEVICE
    integer(int64), intent(inout) :: words(*)
    integer(int64), value :: first, last
    integer(int64) :: lowest, highest, gap_first, gap_last, largest, unseen, size_class

    lowest = max(first - REACH, 0_int64)
    highest = min(last + REACH, words(GRANULES))
    gap_first = clear_from(words, lowest, first)
    gap_last = find(words, last, highest, 0_int64)
    largest = class_of(gap_last - gap_first)
    if ((gap_first == lowest .and. lowest > 0) .or. gap_last == highest) largest = CLASSES - 1
    do size_class = 0, largest
      unseen = merge(shiftl(4_int64, int(2*size_class)), 0_int64, gap_first == lowest)
      call lower(words(mark_of(words, size_class)), max(gap_first - unseen, 0_int64))
    end do
    if (peek(words(CURSOR)) == last) call lower(words(CURSOR), gap_first)
  end subroutine announce

  !> Claims the granules from `first` up to `last` and returns 0, or returns the next granule that is worth trying.
  integer(int64) function claim(words, first, last) result(next)
    ON_DEVICE
    integer(int64), intent(inout) :: words(*)
    integer(int64), value :: first, last
    integer(int64) :: at, word, wanted, taken

    next = clear_from(words, first, last)
    at = first
    do while (next == first .and. at < last)
      word = BITS + at/64
      wanted = mask(at, last)
      ATOMIC capture
      taken = words(word)
      words(word) = ior(words(word), wanted)
      END_ATOMIC
      if (iand(taken, wanted) /= 0) then
        call clear_bits(words(word), iand(wanted, not(taken)))
        call clear(words, first, at)
        next = at - mod(at, 64_int64) + 64 - leadz(iand(taken, wanted))
      end if
      at = ior(at, 63_int64) + 1
    end do
    if (next == first) then
      next = 0
    else
      next = find(words, next, min(ior(next, 63_int64) + 1, words(GRANULES)), -1_int64)
    end if
  end function claim

  !> Where the clear stretch that ends at `last` begins, looking back no further than `first`.
  integer(int64) function clear_from(words, first, last) result(at)
    ON_DEVICE
    integer(int64), intent(inout) :: words(*)
    integer(int64), value :: first, last
    integer(int64) :: base, taken

    at = first
    do while (last > first)
      base = (last - 1)/64*64
      at = max(base, first)
      taken = iand(peek(words(BITS + at/64)), mask(at, last))
      if (taken /= 0) then
        at = base + 64 - leadz(taken)
        return
      end if
      last = at
    end do
  end function clear_from

  !> The first granule from `first` on that is taken, or with `flip` of -1 clear; `last` if there is none before it.
  integer(int64) function find(words, first, last, flip) result(at)
    ON_DEVICE
    integer(int64), intent(inout) :: words(*)
    integer(int64), value :: first, last, flip
    integer(int64) :: found

    at = first
    do while (at < last)
      found = iand(ieor(peek(words(BITS + at/64)), flip), mask(at, last))
      if (found /= 0) then
        at = at/64*64 + trailz(found)
        return
      end if
      at = ior(at, 63_int64) + 1
    end do
    at = last
  end function find

  integer(int64) function class_of(count)
    ON_DEVICE
    integer(int64), value :: count

    class_of = min(int((63 - leadz(count))/2, int64), CLASSES - 1)
  end function class_of

  !> Which of the words is a class's mark.
  integer(int64) function mark_of(words, size_class)
    ON_DEVICE
    integer(int64), intent(in) :: words(*)
    integer(int64), value :: size_class

    mark_of = words(DATA_OFFSET)/8 - CLASSES + size_class + 1
  end function mark_of

  subroutine clear(words, first, last)
    ON_DEVICE
    integer(int64), intent(inout) :: words(*)
    integer(int64), value :: first, last

    do while (first < last)
      call clear_bits(words(BITS + first/64), mask(first, last))
      first = ior(first, 63_int64) + 1
    end do
  end subroutine clear

  !> The bits of the granules from `first` up to `last`, as far as they share a word with `first`.
  integer(int64) function mask(first, last)
    ON_DEVICE
    integer(int64), value :: first, last

    mask = shiftl(maskr(int(min(last - first, 64_int64)), int64), int(mod(first, 64_int64)))
  end function mask

  subroutine clear_bits(word, unwanted)
    ON_DEVICE
    integer(int64), intent(inout) :: word
    integer(int64), value :: unwanted

    ATOMIC update
    word = iand(word, not(unwanted))
  end subroutine clear_bits

  subroutine raise(word, least)
    ON_DEVICE
    integer(int64), intent(inout) :: word
    integer(int64), value :: least

    if (peek(word) >= least) return
    ATOMIC update
    word = max(word, least)
  end subroutine raise

  subroutine lower(word, most)
    ON_DEVICE
    integer(int64), intent(inout) :: word
    integer(int64), value :: most

    if (peek(word) <= most) return
    ATOMIC update
    word = min(word, most)
  end subroutine lower

  integer(int64) function peek(word) result(seen)
    ON_DEVICE
    integer(int64), intent(inout) :: word

    ATOMIC read
    seen = word
  end function peek

  integer(int64) function fetch_add(word, amount) result(before)
    ON_DEVICE
    integer(int64), intent(inout) :: word
    integer(int64), value :: amount

    ATOMIC capture
    before = word
    word = word + amount
    END_ATOMIC
  end function fetch_add

  integer(int64) function swap_length(lengths, first, count)
    ON_DEVICE
    integer(c_intptr_t), value :: lengths
    integer(int64), value :: first, count
    integer(int32), pointer :: length
    integer(int32) :: before, after

    call c_f_pointer(transfer(lengths + 4*first, c_null_ptr), length)
    after = int(count, int32)
    ATOMIC capture
    before = length
    length = after
    END_ATOMIC
    swap_length = before
  end function swap_length

end module fundal_heap

#undef ON_DEVICE
#undef ATOMIC
#undef END_ATOMIC
