#include "objects/mirror_graph.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/text.hpp"

namespace fundal {
namespace {

int64_t word_at(const std::byte* address) {
  int64_t word = 0;
  std::memcpy(&word, address, sizeof word);
  return word;
}

bool is_current(int64_t slot, const Link& link) {
  return std::memcmp(pointer_to(slot), link.descriptor.data(), link.descriptor.size()) == 0;
}

// Any two signs will do: a block that has been freed may be unmapped, and a pointer into an array may be unaligned.
bool looks_like_address(int64_t word) {
  if (word <= 0 || word >= int64_t{1} << 48) return false;
  const bool aligned = word % 16 == 0;
  const bool high = word >= int64_t{1} << 44;
  if (aligned == high) return aligned;
  static const int64_t page = sysconf(_SC_PAGESIZE);
  unsigned char resident = 0;
  return mincore(pointer_to(word / page * page), 1, &resident) == 0;
}

[[noreturn]] void refuse_changed(int64_t slot, std::string_view advice) {
  fail(FUNDAL_ERR_NOT_REGISTERED, "the host has allocated, freed or moved the component described at {}; {}",
       address_text(pointer_to(slot)), advice);
}

}  // namespace

int64_t Link::address() const { return word_at(descriptor.data()); }

std::ranges::subrange<MirrorGraph::Links::iterator> MirrorGraph::links_in(const Piece& piece) {
  if (piece.struct_bytes == 0) return {links_.end(), links_.end()};
  return {links_.lower_bound(piece.span.begin), links_.lower_bound(piece.span.end)};
}

void MirrorGraph::attach(Span owner, const View* component, int64_t descriptor_bytes, bool holds_structs) {
  const auto* const nested = nested_structs_.containing(owner.begin);
  if (!root_.span.contains(owner) && (nested == nullptr || !nested->span.contains(owner))) {
    fail(FUNDAL_ERR_NOT_REGISTERED, "the owner at {} is neither in the mirrored array nor among attached structs",
         address_text(pointer_to(owner.begin)));
  }
  if (component == nullptr) return;

  slots_.clear();
  for (int64_t slot = round_up(owner.begin, kPointerBytes); slot + kPointerBytes <= owner.end; slot += kPointerBytes) {
    if (word_at(pointer_to(slot)) == address_of(component->data)) slots_.push_back(slot);
  }
  if (slots_.empty()) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT,
         "the component at {} is not an allocatable or pointer component of the owner at {}",
         address_text(component->data), address_text(pointer_to(owner.begin)));
  }

  const Piece piece{span_of(*component), holds_structs ? element_size(*component) : 0,
                    is_contiguous(*component) ? nullptr : std::make_shared<View>(*component)};
  note_structs(piece);
  for (std::size_t k = 0; k < slots_.size(); ++k) {
    Link& link = links_.try_emplace(links_.end(), slots_[k], &memory_)->second;
    link.ambiguous = slots_.size() > 1;
    if (!link.ambiguous || link.targets.empty() || !is_current(slots_[k], link)) {
      const int64_t room = (k + 1 < slots_.size() ? slots_[k + 1] : owner.end) - slots_[k];
      link.descriptor.assign(pointer_to(slots_[k]), pointer_to(slots_[k]) + std::min(descriptor_bytes, room));
      link.targets.clear();
    }
    const auto covers = [&](const Piece& other) { return !other.strided && other.span.contains(piece.span); };
    if (std::ranges::none_of(link.targets, covers)) link.targets.push_back(piece);
  }
}

std::vector<Piece*> MirrorGraph::prune() {
  ++prunings_;
  std::size_t links_reached = 0;
  std::vector<Piece*> reached{&root_};
  for (std::size_t next = 0; next < reached.size(); ++next) {
    for (auto& [slot, link] : links_in(*reached[next])) {
      if (link.reached_by == prunings_ || word_at(pointer_to(slot)) == 0) continue;
      if (!is_current(slot, link)) refuse_changed(slot, "attach it again");
      link.reached_by = prunings_;
      ++links_reached;
      for (Piece& target : link.targets) reached.push_back(&target);
    }
  }
  if (links_reached < links_.size())
    std::erase_if(links_, [&](const auto& entry) { return entry.second.reached_by != prunings_; });
  return reached;
}

// Owners come first, so a piece is read only once it is known to be still allocated.
void MirrorGraph::require_unchanged(const std::vector<Piece*>& pieces) {
  constexpr std::string_view advice = "attach it and call to_device before from_device";
  for (const Piece* piece : pieces) {
    for (const auto& [slot, link] : links_in(*piece)) {
      if (!is_current(slot, link)) refuse_changed(slot, advice);
    }
    // A component that was never attached shows only as a word that has become an address, or is no longer one.
    const int64_t end = piece->span.begin + std::ssize(piece->uploaded);
    for (int64_t slot = round_up(piece->span.begin, kPointerBytes); slot + kPointerBytes <= end;
         slot += kPointerBytes) {
      const int64_t then = word_at(piece->uploaded.data() + (slot - piece->span.begin));
      const int64_t now = word_at(pointer_to(slot));
      if (then != now && (then == 0 || looks_like_address(then)) && (now == 0 || looks_like_address(now))) {
        refuse_changed(slot, advice);
      }
    }
  }
}

// Where structs of another size were, the memory has been reused, and the links in it mean nothing any more.
void MirrorGraph::note_structs(const Piece& piece) {
  if (piece.struct_bytes == 0 || piece.span.size() == 0 || root_.span.contains(piece.span)) return;
  Span joined = piece.span;
  while (const auto* const old = nested_structs_.overlapping(piece.span)) {
    if (old->value == piece.struct_bytes || old->span.contains(piece.span)) {
      joined = {std::min(joined.begin, old->span.begin), std::max(joined.end, old->span.end)};
    }
    if (old->value != piece.struct_bytes) {
      const auto stale = links_in(piece);
      for (auto link = stale.begin(); link != stale.end();) {
        link = is_current(link->first, link->second) ? std::next(link) : links_.erase(link);
      }
    }
    nested_structs_.erase(old->span.begin);
  }
  nested_structs_.insert(joined, piece.struct_bytes);
}

}  // namespace fundal
