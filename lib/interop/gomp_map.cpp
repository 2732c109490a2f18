#include "interop/gomp_map.hpp"

#include <algorithm>
#include <cstring>

#include "objects/words.hpp"

namespace fundal {
namespace {

// Anything larger is an array of values, and not worth searching for addresses.
constexpr int64_t kMostSearchedBytes = 64 * KiB;

// What an entry of the map is. The numbers are part of GCC's ABI with libgomp.
enum class Entry { memory, pointer, whole_struct, value, device_use };

Entry entry_of(const fundal_gomp_map& map, std::size_t k) {
  switch (map.kinds[k] & 0xFFU) {
    case 4:   // pointer
    case 29:  // always pointer
    case 30:  // pointer to an empty section
    case 80:  // attach
    case 82:  // attach an empty section
      return Entry::pointer;
    case 28:  // its size is the number of members that follow
    case 60:
      return Entry::whole_struct;
    case 12:  // firstprivate
    case 13:
      return Entry::value;
    case 14:
    case 16:
      return Entry::device_use;
    default:
      return Entry::memory;
  }
}

Span span_of_entry(const fundal_gomp_map& map, std::size_t k) {
  switch (entry_of(map, k)) {
    case Entry::memory:
      return Span::at(map.addresses[k], static_cast<int64_t>(map.sizes[k]));
    case Entry::pointer:
      return Span::at(map.addresses[k], kPointerBytes);
    case Entry::whole_struct: {
      Span span = Span::at(map.addresses[k], 0);
      for (std::size_t member = k + 1; member <= k + map.sizes[k]; ++member) {
        span.end = std::max(span.end, span_of_entry(map, member).end);
      }
      return span;
    }
    default:
      return {};
  }
}

std::optional<Twin> twin_at(AddressTable& table, int64_t address) {
  return address > 0 && address < kMaxBytes ? table.twin_overlapping({address, address + 1}) : std::nullopt;
}

}  // namespace

// A copy has the alignment of its original.
int64_t GompRegion::Variable::copy_of(int64_t address) const {
  return round_up(address_of(storage.data()), kCpuLineBytes) + span.begin % kCpuLineBytes + (address - span.begin);
}

void GompRegion::redirect(const fundal_gomp_map& map, AddressTable& table) {
  find_variables(map, table);
  copy_variables_that_lead_to_twins(table);
  for (Variable& variable : variables_) {
    if (variable.storage.empty()) continue;
    std::byte* const copy = pointer_to(variable.copy_of(variable.span.begin));
    std::copy(pointer_to(variable.span.begin), pointer_to(variable.span.end), copy);
    for_each_word(Span::at(copy, variable.span.size()), [&](int64_t place, int64_t value) {
      const int64_t address = redirected(value, table);
      std::memcpy(pointer_to(place), &address, sizeof address);
    });
    variable.before.assign(copy, copy + variable.span.size());
  }
  for (std::size_t k = 0; k < map.count; ++k) {
    if (entry_of(map, k) != Entry::value)
      map.addresses[k] = pointer_to(redirected(address_of(map.addresses[k]), table));
  }
}

void GompRegion::find_variables(const fundal_gomp_map& map, AddressTable& table) {
  std::vector<Span> spans;
  for (std::size_t k = 0; k < map.count; ++k) {
    const Span span = span_of_entry(map, k);
    const bool is_searched = span.begin != 0 && span.size() >= kPointerBytes && span.size() <= kMostSearchedBytes;
    if (is_searched && !twin_at(table, span.begin)) spans.push_back(span);
  }
  std::ranges::sort(spans, {}, &Span::begin);
  for (const Span span : spans) {
    if (variables_.empty() || !variables_.back().span.overlaps(span)) variables_.push_back({span});
    variables_.back().span.end = std::max(variables_.back().span.end, span.end);
  }
}

// A variable may point to one that points to a twin, so this goes on until it finds no more.
void GompRegion::copy_variables_that_lead_to_twins(AddressTable& table) {
  for (bool has_found = true; std::exchange(has_found, false);) {
    for (Variable& variable : variables_) {
      if (!variable.storage.empty()) continue;
      bool leads_to_twin = false;
      for_each_word(variable.span, [&](int64_t /*place*/, int64_t value) {
        leads_to_twin = leads_to_twin || redirected(value, table) != value;
      });
      if (leads_to_twin) variable.storage.resize(static_cast<std::size_t>(variable.span.size() + 2 * kCpuLineBytes));
      has_found = has_found || leads_to_twin;
    }
  }
}

int64_t GompRegion::redirected(int64_t address, AddressTable& table) const {
  if (const std::optional<Twin> twin = twin_at(table, address))
    return address_of(twin->address_for(pointer_to(address)));
  const auto has_copy = [&](const Variable& variable) {
    return !variable.storage.empty() && variable.span.contains(address);
  };
  const auto variable = std::ranges::find_if(variables_, has_copy);
  return variable == variables_.end() ? address : variable->copy_of(address);
}

void GompRegion::write_back() const {
  for (const Variable& variable : variables_) {
    int64_t address = variable.span.begin;
    for (const std::byte before : variable.before) {
      const std::byte now = *pointer_to(variable.copy_of(address));
      if (now != before) *pointer_to(address) = now;
      ++address;
    }
  }
}

void update_twins(const fundal_gomp_map& map, AddressTable& table, Twins& twins) {
  constexpr unsigned kTo = 1;
  constexpr unsigned kFrom = 2;
  constexpr unsigned kWithoutForceFlag = 0x7F;
  for (std::size_t k = 0; k < map.count; ++k) {
    const unsigned kind = map.kinds[k] & kWithoutForceFlag;
    if ((kind != kTo && kind != kFrom) || !twin_at(table, address_of(map.addresses[k]))) continue;
    twins.update(byte_view(map.addresses[k], map.sizes[k]), kind == kTo ? Side::dst : Side::src, std::nullopt);
  }
}

void use_device_addresses(const fundal_gomp_map& map, AddressTable& table) {
  for (std::size_t k = 0; k < map.count; ++k) {
    if (entry_of(map, k) != Entry::device_use) continue;
    void*& address = map.addresses[k];
    if (const std::optional<Twin> twin = twin_at(table, address_of(address))) address = twin->address_for(address);
  }
}

}  // namespace fundal
