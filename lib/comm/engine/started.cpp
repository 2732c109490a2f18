#include "comm/engine/started.hpp"

namespace fundal::mpi {
namespace {

// An empty array may have any address, and another at each call.
const void* key_of(const Operand* array) {
  return array == nullptr || is_empty(array->view) ? nullptr : array->view.data;
}

bool is_same_array(const Operand& a, const Operand& b) {
  if (is_empty(a.view)) return is_empty(b.view);
  return serial_of(a) == serial_of(b) && a.type == b.type && a.view.element_size == b.view.element_size &&
         same_shape(a.view, b.view) && std::equal(a.view.stride, a.view.stride + a.view.rank, b.view.stride);
}

}  // namespace

Started::Entries::const_iterator Started::find(const Operand* array) const {
  const auto [first, last] = entries_.equal_range(key_of(array));
  const auto found = std::find_if(first, last, [&](const auto& entry) {
    const std::optional<Operand>& started = entry.second.array;
    return array == nullptr ? !started : started && is_same_array(*started, *array);
  });
  return found == last ? entries_.end() : found;
}

// Empty arrays cannot be told apart, and need not be.
void Started::require_idle(const Operand* array) const {
  if (find(array) == entries_.end() || (array != nullptr && is_empty(array->view))) return;
  fail(FUNDAL_ERR_INVALID_ARGUMENT, "an exchange {}is under way; call finish first",
       array != nullptr ? "of this array " : "");
}

void Started::add(Entry entry) {
  const void* const address = key_of(entry.array ? &*entry.array : nullptr);
  entries_.emplace(address, std::move(entry));
}

bool Started::are_live(Registry& registry) const {
  return std::ranges::all_of(entries_, [&](const auto& entry) {
    const std::optional<Operand>& array = entry.second.array;
    return !array || !array->allocation || registry.is_live(array->allocation->address, array->allocation->serial);
  });
}

void Started::finish(Comm& comm, Submission& call, const View* view, fundal_type type, bool may_return_early) {
  const Operand operand = view != nullptr ? call.source(*view, type, "array") : Operand{};
  const Operand* const array = view != nullptr ? &operand : nullptr;
  const auto found = find(array);
  if (found == entries_.end()) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "no exchange {}is under way; call start first{}",
         array != nullptr ? "of this array " : "",
         entries_.empty() ? "" : ", and give finish the same array, not resized, mapped or unmapped since");
  }
  UnderWay& exchange = *found->second.exchange;
  exchange.begin_finish(Timing::of(comm, call.stream(), may_return_early, exchange.device()));
  const auto entry = entries_.extract(found);
  if (entry.mapped().check) entry.mapped().check();
  exchange.end_finish();
}

}  // namespace fundal::mpi
