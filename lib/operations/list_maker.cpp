#include "operations/list_maker.hpp"

#include <bit>

#include "base/text.hpp"
#include "kernels/kernel_list.hpp"

namespace fundal {
namespace {

// Each block's survey crosses the bus, so there are only enough to fill a large GPU.
constexpr int64_t kMostSurveyBlocks = 1024;
constexpr int64_t kLeastEntriesPerSurvey = 4096;

Endpoint home_of(const Services& services, const Runner& runner) {
  return runner.queue()                             ? Endpoint{{Space::device, runner.queue()->device}}
         : services.backend.traits().has_own_memory ? Endpoint{}
                                                    : Endpoint{{Space::device, 0}};
}

}  // namespace

ListMaker::ListMaker(const Services& services, const Runner& runner)
    : services_(services), runner_(runner), home_(home_of(services, runner)) {}

void ListMaker::beside(Submission& call, const Operand& array,
                       const std::function<void(ListMaker&, const Integers&)>& work) {
  const View& view = array.view;
  const auto run = [&](const Runner& runner) {
    ListMaker maker(call.services(), runner);
    work(maker, {runner.address(view.data, array.place()), view.extent[0] > 1 ? view.stride[0] : 0, view.extent[0],
                 narrow<int>(element_size(view))});
  };
  if (call.stream()) require_uncaptured(*call.stream(), "waiting for a result");
  if (!call.stream() && array.place().space == Space::pageable && !array.endpoint.partly_pinned) {
    run(call.services().executor.runner_on(std::nullopt));  // which needs no stream, and so spoils no capture
  } else {
    call.launch({array.endpoint, array.endpoint}, run);
  }
}

SurveyedList ListMaker::copy(const Integers& values, int64_t lowest, int64_t highest, const SurveyedList* picks) {
  if (picks != nullptr) {
    return copy_as(picks->is_wide, {values.data, values.stride, picks->size, values.bytes}, lowest, highest,
                   picks->list);
  }
  // Few lists need the width, even among those that come as int64.
  SurveyedList result = copy_as(values.count > INT32_MAX, values, lowest, highest, {});
  if (result.is_wide || result.survey.largest <= INT32_MAX) return result;
  result = {};
  return copy_as(true, values, lowest, highest, {});
}

SurveyedList ListMaker::copy_as(bool is_wide, Integers values, int64_t lowest, int64_t highest, const List& picks) {
  if (values.count == 0) return {};
  SurveyedList result{new_list(values.count, is_wide), values.count, is_wide, {}};
  const int64_t entries_per_block = round_up(ceil_div(values.count, kMostSurveyBlocks), kLeastEntriesPerSurvey);
  const int64_t blocks = ceil_div(values.count, entries_per_block);
  const List surveys = mailbox(blocks * int64_t{sizeof(Survey)});
  runner_.launch({SurveyKernel{values, address(picks), lowest, highest, is_wide, runner_.is_cpu() ? 1 : kBlockThreads,
                               entries_per_block, address(result.list), address<Survey>(surveys)}});
  wait();
  for (int64_t block = 0; block < blocks; ++block)
    result.survey.take_in(reinterpret_cast<Survey*>(surveys.data)[block]);
  return result;
}

SurveyedList ListMaker::select(const Integers& values, ValueTest test, Largest largest) {
  if (values.count == 0) return {};
  const Marked marked = mark(values, test, false);
  SurveyedList result{{}, marked.count, values.count > INT32_MAX, {.largest = marked.count - 1}};
  if (marked.count != 0 && marked.count != values.count) {
    result.survey.largest = values.count - 1;
    result.list = list_marks(marked, result.is_wide, largest == Largest::found ? &result.survey.largest : nullptr);
  }
  return result;
}

GroupedList ListMaker::group(const SurveyedList& positions, List entries) {
  const bool is_wide = positions.is_wide;
  List keys = positions.list;
  if (!positions.survey.falls && !positions.survey.stalls) return {positions.size, keys, {}, entries};
  if (positions.survey.falls) sort(positions, keys, entries);

  const int bytes = position_bytes(is_wide);
  const Marked starts = mark({address(keys), bytes, positions.size, bytes}, {}, true);
  const int64_t groups = starts.count - 1;
  if (groups == positions.size) return {groups, keys, {}, entries};

  const GroupedList result{groups, new_list(groups, is_wide), list_marks(starts, is_wide, nullptr), entries,
                           new_list(groups, is_wide)};
  runner_.launch({GroupEndsKernel{groups, is_wide, address(result.starts), address(keys), address(entries),
                                  address(result.targets), address(result.last_entries)}});
  wait();
  return result;
}

void ListMaker::sort(const SurveyedList& positions, List& keys, List& entries) {
  const bool is_wide = positions.is_wide;
  SortPass pass{positions.size, 0, is_wide, nullptr, nullptr};
  const List places = scratch(int64_t{sizeof(int64_t)} * kDigits * (pass.blocks() + 1));
  pass.places = address<int64_t>(places);
  int64_t* const totals = pass.places + int64_t{kDigits} * pass.blocks();

  // The passes write to these in turn, and leave the caller's lists as they were.
  struct Pair {
    List keys;
    List entries;
  };
  std::array<Pair, 2> results;
  const auto bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(positions.survey.largest)));
  for (; pass.shift < bits; pass.shift += kDigitBits) {
    std::swap(results[0], results[1]);
    Pair& result = results[0];
    if (result.keys.data == nullptr) result = {new_list(pass.count, is_wide), new_list(pass.count, is_wide)};
    pass.keys = address(keys);
    runner_.launch({DigitCountKernel{pass}});
    runner_.launch({ScanKernel{pass.places, kDigits, pass.blocks(), totals}});
    runner_.launch({DigitMoveKernel{pass, totals, address(entries), address(result.keys), address(result.entries)}});
    keys = result.keys;
    entries = result.entries;
  }
}

ListMaker::Marked ListMaker::mark(const Integers& values, ValueTest test, bool finds_changes) {
  Marks marks{values.count + (finds_changes ? 1 : 0), nullptr, nullptr};
  const List words = scratch(int64_t{sizeof(std::uint32_t)} * ceil_div(marks.entries, kMarksPerWord));
  const List counts = scratch(int64_t{sizeof(int64_t)} * marks.blocks());
  const List total = mailbox(sizeof(int64_t));
  marks.words = address<std::uint32_t>(words);
  marks.counts = address<int64_t>(counts);
  runner_.launch({MarkKernel{values, test, finds_changes, marks}});
  runner_.launch({ScanKernel{marks.counts, 1, marks.blocks(), address<int64_t>(total)}});
  wait();
  return {marks, load<int64_t>(total.data), words, counts};
}

// Waits only if `last` is wanted.
List ListMaker::list_marks(const Marked& marked, bool is_wide, int64_t* last) {
  List list = new_list(marked.count, is_wide);
  const List found = last != nullptr ? mailbox(sizeof *last) : List{};
  runner_.launch({ListingKernel{marked.marks, marked.count, is_wide, address(list), address<int64_t>(found)}});
  if (last != nullptr) {
    wait();
    *last = load<int64_t>(found.data);
  }
  return list;
}

List ListMaker::new_list(int64_t size, bool is_wide) {
  return services_.executor.temporary_beside(home_, size * position_bytes(is_wide), std::nullopt);
}

List ListMaker::scratch(int64_t bytes) { return services_.executor.temporary_beside(home_, bytes, runner_.queue()); }

List ListMaker::mailbox(int64_t bytes) {
  if (runner_.is_cpu()) return services_.executor.temporary_beside({}, bytes, std::nullopt);
  // The work is over before it goes back, so the next one may have it without a wait.
  const Place place{Space::pinned, home_.place.device};
  const auto memory = std::make_shared<Scratch>(services_.pools, place, bytes, Owner::exactly(nullptr));
  if (memory->data() == nullptr) fail(FUNDAL_ERR_FPTR_DEV_NOT_ALLOCATED, "no memory can be pinned for the result");
  return {memory->data(), {place}, memory};
}

void ListMaker::wait() const {
  if (!runner_.is_cpu()) services_.backend.sync_stream(*runner_.queue());
}

int64_t value_at(Executor& executor, const List& list, bool is_wide, int64_t entry) {
  const List value = downloaded(executor, {list.data + entry * position_bytes(is_wide), list.end}, 1, is_wide);
  return is_wide ? load<int64_t>(value.data) : load<std::int32_t>(value.data);
}

List downloaded(Executor& executor, const List& list, int64_t size, bool is_wide) {
  if (list.data == nullptr || list.end.place.space == Space::pageable) return list;
  const int64_t bytes = size * position_bytes(is_wide);
  List result = executor.temporary_beside({}, bytes, std::nullopt);
  executor.copy({result.data, list.data, bytes}, {result.end, list.end}, std::nullopt);
  return result;
}

}  // namespace fundal
