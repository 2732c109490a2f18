#include "comm/calls/exchange.hpp"

#include "base/required.hpp"
#include "views/element_type.hpp"

namespace fundal::mpi {
namespace {

constexpr int kArraySlot = 1;

Slotted as_listed(const Slotted& listed) { return listed; }

bool is_same_view(const View& a, const View& b) {
  return a.data == b.data && same_shape(a, b) && std::equal(a.stride, a.stride + a.rank, b.stride);
}

}  // namespace

// A rank that does not exist is left to the first start, where all ranks hear of it.
Exchange::Item Exchange::checked(Submission& call, const Request& request) const {
  if (layout_) fail(FUNDAL_ERR_INVALID_ARGUMENT, "the exchange has been started, so nothing more can be added");
  const View& view = required(request.array, "array");
  const Operand array =
      request.is_receive ? call.destination(view, request.type, "array") : call.source(view, request.type, "array");
  checked_op(request.op, view, request.type, "array");
  Item item{{{array}, request.rank, request.tag, request.op}, view.data, request.is_receive, {}};
  if (request.index != nullptr) {
    item.transfer.index = comm().runtime().indices.get(request.index);
    item.transfer.index->require_within(view, request.axis);
    item.transfer.axis = request.axis;
  } else if (request.axis > 0) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "a dimension is given for the positions, but no index that lists them");
  }
  if (request.perm != nullptr) {
    item.perm.assign(request.perm, request.perm + view.rank);
    unpermuted(view, item.perm);  // refuses a bad one
  }
  return item;
}

void Exchange::add(const Request& request) {
  const std::optional<Error> failure = failure_of([&] {
    Submission::run(services(), std::nullopt, [&](Submission& call) {
      Item item = checked(call, request);
      has_requests_ = true;
      if (request.rank == MPI_PROC_NULL) return;
      arrays_.add(item.named, item.transfer.array);
      items_.push_back(std::move(item));
    });
  });
  if (!failure) return;
  excuse_ = *failure;
  throw Error(*failure);
}

// Other ranks may be waiting in the first start, which this one will now never join.
void Exchange::excuse() {
  if (!layout_) failure_of([&] { call([&] { throw Error(excuse_); }); });
}

Pattern Exchange::pattern(const Placing& placing) const {
  Pattern result;
  result.slots = kArraySlot + 1;
  result.description = "listed elements";
  for (const Item& item : items_) {
    Transfer& transfer = (item.is_receive ? result.receives : result.sends).emplace_back(item.transfer);
    transfer.array = placing(transfer.array);
    if (item.perm.empty()) continue;
    transfer.array.view = unpermuted(transfer.array.view, item.perm);
    transfer.axis = item.perm[static_cast<std::size_t>(transfer.axis)];
  }
  return result;
}

std::shared_ptr<const Phases> Exchange::planned(const Placing& placing) const {
  const auto phases = std::make_shared<Phases>();
  phases->push_back(std::make_unique<Plan>(comm(), pattern(placing), *layout_));
  return phases;
}

// The lists name one array if all were given the same view, or sections of one of our allocations.
Exchange::Placing Exchange::placing_in(const Operand& array) const {
  const Slotted stand_in = Bindings::stand_in(array, kArraySlot);
  const auto has_elements = [](const Item& item) { return !is_empty(item.transfer.array.view); };
  const auto first = std::ranges::find_if(items_, has_elements);
  if (first == items_.end()) return as_listed;
  const Operand& listed = first->transfer.array;
  const auto all_have = [&](const std::function<bool(const Operand&)>& property) {
    return std::ranges::all_of(items_, [&](const Item& item) {
      return !has_elements(item) || (item.transfer.array.type == listed.type && property(item.transfer.array));
    });
  };
  const bool is_one_view = all_have([&](const Operand& other) { return is_same_view(other.view, listed.view); });
  const bool is_one_allocation =
      listed.allocation && all_have([&](const Operand& other) { return serial_of(other) == serial_of(listed); });
  if (!is_one_view && !is_one_allocation) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT,
         "the lists name more than one array, or sections of one that is not from this library, so no other can take "
         "its place");
  }
  if (array.type == listed.type && array.view.element_size == listed.view.element_size) {
    if (is_one_view && same_shape(array.view, listed.view)) {
      return [stand_in](const Slotted& part) { return is_empty(part.view) ? part : stand_in; };
    }
    const bool is_section = !is_one_view || !listed.allocation || byte_count(listed.view) != listed.allocation->bytes;
    if (is_one_allocation && is_section && is_contiguous(array.view) &&
        byte_count(array.view) == listed.allocation->bytes) {
      return [stand_in,
              shift = address_of(stand_in.view.data) - address_of(listed.allocation->address)](const Slotted& part) {
        Slotted placed = stand_in.viewed_as(part.view);
        placed.view.data = pointer_to(address_of(part.view.data) + shift);
        if (is_section_of(placed.view, stand_in.view)) return placed;
        fail(FUNDAL_ERR_SHAPE_MISMATCH,
             "the array has shape {}, but the lists name one of another shape: their part of shape {} is no section of "
             "this one",
             shape_text(stand_in.view), shape_text(part.view));
      };
    }
  }
  fail(FUNDAL_ERR_SHAPE_MISMATCH, "the array has shape {} of {}, but the lists name {} of {}", shape_text(array.view),
       element_text(array),
       is_one_view ? "shape " + shape_text(listed.view)
                   : text("sections of a contiguous array of {} elements",
                          listed.allocation->bytes / element_size(listed.view)),
       element_text(listed));
}

void Exchange::pair_with_other_ranks() {
  int64_t has_requests = has_requests_ ? 1 : 0;
  comm().vote({.choices = "the first start of an exchange", .words = {&has_requests, 1}});
  // One rank alone may well have no neighbours.
  if (has_requests == 0 && comm().size() > 1)
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "no rank has added a send or a receive");
  layout_ = Layout::by_tags(pattern(as_listed), comm());
}

std::shared_ptr<const Phases> Exchange::phases_of_lists(Submission& call) {
  if (arrays_.have_moved()) {
    for (Item& item : items_) arrays_.update(item.named, item.transfer.array);
    phases_.reset();
  }
  arrays_.use_in(call);
  if (!phases_) phases_ = planned(as_listed);
  return phases_;
}

void Exchange::start(const View* array, fundal_type type, Ordering ordering) {
  if (!layout_) voted_call([&] { pair_with_other_ranks(); });
  submit(ordering, [&](Submission& call) {
    std::optional<Operand> other;
    if (array != nullptr) other = call.destination(*array, type, "array");
    started_.require_idle(other ? &*other : nullptr);
    Bindings bindings;
    std::shared_ptr<const Phases> phases;
    if (other) {
      Words key;
      append_layout(key, *other);
      phases = plans_.find_or(key, [&] { return planned(placing_in(*other)); });
      bindings.set_address(kArraySlot, other->view.data);
    } else {
      phases = phases_of_lists(call);
    }
    const Timing timing = Timing::of(comm(), call.stream(), ordering.may_return_early(), device_of(*phases));
    started_.add({std::make_unique<UnderWay>(*this, phases, std::move(bindings), timing, true), other});
  });
}

void Exchange::finish(const View* array, fundal_type type, Ordering ordering) {
  submit(ordering, [&](Submission& call) { started_.finish(comm(), call, array, type, ordering.may_return_early()); });
}

}  // namespace fundal::mpi
