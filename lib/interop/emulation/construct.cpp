#include "interop/emulation/construct.hpp"

#include <algorithm>
#include <optional>

#include "base/text.hpp"

namespace fundal {
namespace {

// The kinds of items. The numbers are part of GCC's ABI with libgomp.
enum Kind : unsigned {
  alloc = 0,
  to = 1,
  from = 2,
  pointer = 4,
  descriptor = 5,
  present = 6,
  delete_all = 7,
  device_pointer = 8,
  if_present = 11,
  firstprivate = 12,
  firstprivate_number = 13,
  use_device = 14,
  empty_section = 15,
  use_device_if_present = 16,
  always = 16,  // with to or from
  release = 23,
  members = 28,
  always_pointer = 29,
  pointer_to_empty_section = 30,
  delete_empty_section = 31,
  attach = 80,
  detach = 81,
  attach_empty_section = 82,
  unordered_members = 92,
  implicit = 96,  // with alloc, to or from
  force = 128,    // the same
  present_only = 132,
  always_present = 148,
  force_detach = 209,
};

constexpr int64_t kPointerSize = sizeof(void*);

bool leaves(unsigned kind) {
  return kind == from || kind == (force | from) || kind == release || kind == delete_all || kind == detach ||
         kind == force_detach;
}

// Nothing for those that have no bearing on what is present.
std::optional<Item> read_item(const fundal_gomp_directive& directive, std::size_t position, fundal_gomp_action action) {
  const unsigned kind = directive.kinds[position] & 0xFFU;
  void* const address = directive.addresses[position];
  Item item{Item::Role::data, Span::at(address, 0), position};
  switch (kind) {
    case device_pointer:
    case firstprivate:
    case firstprivate_number:
    case empty_section:
    case delete_empty_section:
    case members:  // each follows as an item, and is mapped by itself
    case unordered_members:
      return std::nullopt;
    case pointer:
    case always_pointer:
    case pointer_to_empty_section:
      return Item{Item::Role::pointer, Span::at(address, kPointerSize), position};
    case attach:
    case attach_empty_section:
    case detach:
    case force_detach:
      return Item{Item::Role::attachment, Span::at(address, kPointerSize), position};
    case use_device:
    case use_device_if_present:
      item = {Item::Role::device_use, Span::at(address, 1), position};
      item.must_be_present = kind == use_device && directive.is_openacc != 0;
      return item;
    default:
      break;
  }

  item.span.end += static_cast<int64_t>(directive.sizes[position]);
  const unsigned manner = kind & ~(to | from);
  if (kind == descriptor) {
    item.role = Item::Role::descriptor;
  } else if (kind == present || kind == delete_all || kind == release || kind == if_present) {
    item.must_be_present = kind == present;
    item.drops_all_references = kind == delete_all;
    if (kind == if_present) return std::nullopt;
  } else if (manner == alloc || manner == always || manner == implicit || manner == force || manner == present_only ||
             manner == always_present) {
    item.copies_in = (kind & to) != 0;
    item.copies_out = (kind & from) != 0;
    item.always = manner == always || manner == always_present;
    item.may_be_partly_present = manner == implicit;
    item.must_be_present =
        manner == present_only || manner == always_present || (manner == force && action == FUNDAL_GOMP_UPDATE);
    item.drops_all_references = manner == force;
  } else {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "emulated cannot model this compiler's data clause of kind {}", kind);
  }
  return item;
}

fundal_gomp_action action_of(const fundal_gomp_directive& directive) {
  if (directive.action != FUNDAL_GOMP_ENTER_OR_EXIT) return directive.action;
  const std::span kinds(directive.kinds, directive.count);
  const bool is_exit = std::ranges::any_of(kinds, [](unsigned kind) { return leaves(kind & 0xFFU); });
  return is_exit ? FUNDAL_GOMP_EXIT : FUNDAL_GOMP_ENTER;
}

// OpenACC counts no references for a component's descriptor, which GCC may list as data. Its attachment tells it apart.
void find_component_descriptors(std::vector<Item>& items) {
  for (const Item& attachment : items) {
    if (attachment.role != Item::Role::attachment) continue;
    for (Item& item : items) {
      if (item.role == Item::Role::data && item.span.begin == attachment.span.begin) item.role = Item::Role::descriptor;
    }
  }
}

}  // namespace

Construct::Construct(const fundal_gomp_directive& directive, bool in_parallel_region)
    : action(action_of(directive)),
      is_openacc(directive.is_openacc != 0),
      is_among_threads(in_parallel_region),
      queue(directive.queue),
      is_late(directive.is_task != 0 || queue != FUNDAL_GOMP_NO_QUEUE),
      body(directive.body),
      arguments(directive.addresses, directive.addresses + directive.count),
      results(directive.addresses) {
  for (std::size_t position = 0; position < directive.count; ++position) {
    auto* const address = static_cast<std::byte*>(directive.addresses[position]);
    if (address == nullptr) continue;  // an absent argument, or an array that is not allocated
    if ((directive.kinds[position] & 0xFFU) == firstprivate) {
      const int64_t alignment = int64_t{1} << (directive.kinds[position] >> 8U);
      auto& room = private_values_.emplace_back(directive.sizes[position] + static_cast<std::size_t>(alignment));
      std::byte* const value = pointer_to(round_up(address_of(room.data()), alignment));
      std::copy_n(address, directive.sizes[position], value);
      arguments[position] = value;
    }
    const std::optional<Item> item = read_item(directive, position, action);
    if (item && item->span.size() > 0) items.push_back(*item);
  }
  if (is_openacc && (action == FUNDAL_GOMP_ENTER || action == FUNDAL_GOMP_EXIT)) find_component_descriptors(items);
  for (Item& item : items) {
    if (item.role == Item::Role::data || item.role == Item::Role::device_use || action == FUNDAL_GOMP_EXIT) continue;
    item.value.assign(pointer_to(item.span.begin), pointer_to(item.span.end));
  }
}

}  // namespace fundal
