#include "objects/mirror_graph.hpp"

#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "base/text.hpp"
#include "objects/address_test.hpp"
#include "objects/descriptors.hpp"

namespace fundal {
namespace {

constexpr int64_t kLeastLargeOwnerBytes = 4 * KiB;

bool is_current(int64_t site, const Link& link) {
  return std::memcmp(pointer_to(site), link.descriptor.data(), link.descriptor.size()) == 0;
}

// Adds a span to a set of them, and calls `visit` for each part that is new. Linear, however many spans overlap.
template <class Visit>
void cover(SpanMap<bool>& covered, Span span, Visit visit) {
  if (span.size() == 0) return;
  Span joined = span;
  int64_t end = span.end;
  while (const auto* const old = covered.overlapping(span)) {
    if (old->span.end < end) visit(Span{old->span.end, end});
    end = old->span.begin;
    joined = {std::min(joined.begin, old->span.begin), std::max(joined.end, old->span.end)};
    covered.erase(old->span.begin);
  }
  if (span.begin < end) visit(Span{span.begin, end});
  covered.insert(joined, true);
}

[[noreturn]] void refuse_changed(int64_t site, std::string_view advice) {
  fail(FUNDAL_ERR_NOT_REGISTERED, "the host has allocated, freed or moved the component described at {}; {}",
       address_text(pointer_to(site)), advice);
}

}  // namespace

int64_t Link::address() const { return word_at(descriptor.data()); }

std::ranges::subrange<MirrorGraph::Links::iterator> MirrorGraph::links_in(Span structs) {
  return {links_.lower_bound(structs.begin), links_.lower_bound(structs.end)};
}

void MirrorGraph::attach(Span owner, const View* component, int64_t descriptor_bytes, bool holds_structs) {
  const auto* const nested = nested_structs_.containing(owner.begin);
  if (!root_.span.contains(owner) && (nested == nullptr || !nested->span.contains(owner))) {
    fail(FUNDAL_ERR_NOT_REGISTERED, "the owner at {} is neither in the mirrored array nor among attached structs",
         address_text(pointer_to(owner.begin)));
  }
  if (component == nullptr) return;

  find_sites(owner, *component);
  const Piece piece{span_of(*component), holds_structs ? element_size(*component) : 0,
                    is_contiguous(*component) ? nullptr : std::make_shared<View>(*component)};
  note_structs(piece);
  const bool is_large = owner.size() >= kLeastLargeOwnerBytes;
  link_sites(piece, descriptor_bytes, owner.end, is_large);
  if (is_large) {
    large_owners_.at({owner.begin, owner.end})
        .attached.push_back({sites_.front(), address_of(component->data), piece, descriptor_bytes});
  }
}

void MirrorGraph::link_sites(const Piece& piece, int64_t descriptor_bytes, int64_t owner_end, bool may_be_more) {
  for (std::size_t k = 0; k < sites_.size(); ++k) {
    Link& link = links_.try_emplace(links_.end(), sites_[k], &memory_)->second;
    link.ambiguous = sites_.size() > 1 || (may_be_more && link.ambiguous && is_current(sites_[k], link));
    if (!link.ambiguous || link.targets.empty() || !is_current(sites_[k], link)) {
      const int64_t room = (k + 1 < sites_.size() ? sites_[k + 1] : owner_end) - sites_[k];
      link.descriptor.assign(pointer_to(sites_[k]), pointer_to(sites_[k]) + std::min(descriptor_bytes, room));
      link.targets.clear();
    }
    const auto covers = [&](const Piece& other) { return !other.strided && other.span.contains(piece.span); };
    if (std::ranges::none_of(link.targets, covers)) link.targets.push_back(piece);
  }
}

void MirrorGraph::find_sites(Span owner, const View& component) {
  sites_.clear();
  const int64_t address = address_of(component.data);
  if (owner.size() < kLeastLargeOwnerBytes) {
    for_each_word(owner, [&](int64_t site, int64_t value) {
      if (value == address) sites_.push_back(site);
    });
  } else {
    LargeOwner& large = large_owners_.try_emplace({owner.begin, owner.end}, SiteFinder(owner)).first->second;
    if (const std::optional<int64_t> site = large.finder.find(address)) sites_.push_back(*site);
  }
  if (!sites_.empty()) return;
  fail(FUNDAL_ERR_INVALID_ARGUMENT, "the component at {} is not an allocatable or pointer component of the owner at {}",
       address_text(component.data), address_text(pointer_to(owner.begin)));
}

// Only for structs that a pruning has reached, since the host may have freed others.
void MirrorGraph::link_aliases(Span structs) {
  auto next = large_owners_.lower_bound({structs.begin, 0});
  for (; next != large_owners_.end() && next->first.first < structs.end; next = large_owners_.erase(next)) {
    const Span owner{next->first.first, std::min(next->first.second, structs.end)};
    std::vector<Attached>& attached = next->second.attached;
    std::erase_if(attached, [&](const Attached& entry) {
      const auto link = links_.find(entry.site);
      return !owner.contains(entry.site) || link == links_.end() || !is_current(entry.site, link->second) ||
             link->second.address() != entry.address;
    });
    struct Aliases {
      std::vector<int64_t> sites;
      Span linked;
    };
    std::unordered_map<int64_t, Aliases> by_address;
    for (const Attached& entry : attached) by_address[entry.address];
    for_each_word(owner, [&](int64_t site, int64_t value) {
      if (const auto found = by_address.find(value); found != by_address.end()) found->second.sites.push_back(site);
    });
    for (const Attached& entry : attached) {
      Aliases& aliases = by_address[entry.address];
      if (aliases.sites.size() < 2 || (aliases.linked.size() > 0 && aliases.linked.contains(entry.piece.span)))
        continue;
      sites_ = aliases.sites;
      // The attach took its site for the only one, and so may have given it the next one's bytes too.
      if (const auto first = links_.find(entry.site); !first->second.ambiguous) first->second.targets.clear();
      link_sites(entry.piece, entry.descriptor_bytes, owner.end, false);
      if (!entry.piece.strided) aliases.linked = entry.piece.span;
    }
  }
}

void MirrorGraph::prune() {
  ++prunings_;
  snapshots_.clear();
  SpanMap<bool> covered;
  const auto reach = [&](Span structs) { cover(covered, structs, [&](Span fresh) { snapshots_.push_back({fresh}); }); };

  std::size_t links_reached = 0;
  reach(root_.span);
  for (std::size_t next = 0; next < snapshots_.size(); ++next) {  // NOLINT(modernize-loop-convert): it grows
    link_aliases(snapshots_[next].span);
    for (auto& [site, link] : links_in(snapshots_[next].span)) {
      if (word_at(pointer_to(site)) == 0) continue;
      if (!is_current(site, link)) refuse_changed(site, "attach it again");
      link.reached_by = prunings_;
      ++links_reached;
      for (const Piece& target : link.targets) {
        if (target.struct_bytes > 0) reach(target.span);
      }
    }
  }
  large_owners_.clear();
  if (links_reached == links_.size()) return;
  std::erase_if(links_, [&](const auto& entry) { return entry.second.reached_by != prunings_; });
}

void MirrorGraph::take_snapshots() {
  AddressTest is_address;
  for (Snapshot& snapshot : snapshots_) {
    snapshot.bytes.assign(pointer_to(snapshot.span.begin), pointer_to(snapshot.span.end));
    snapshot.address_sites.clear();
    auto link = links_.lower_bound(snapshot.span.begin);
    for_each_word(snapshot.span, [&](int64_t site, int64_t value) {
      if (link != links_.end() && link->first == site) {
        ++link;
      } else if (is_address(value)) {
        snapshot.address_sites.push_back(site);
      }
    });
  }
}

// Owners come first, so structs are read only once they are known to be still allocated.
void MirrorGraph::require_unchanged() {
  constexpr std::string_view advice = "attach it and call to_device before from_device";
  AddressTest is_address;
  for (const Snapshot& snapshot : snapshots_) {
    for (const auto& [site, link] : links_in(snapshot.span)) {
      if (!is_current(site, link)) refuse_changed(site, advice);
    }
    // A component that was never attached shows only as a word that has become an address, or is no longer one.
    for_each_word(snapshot.span, [&](int64_t site, int64_t now) {
      const int64_t then = word_at(snapshot.bytes.data() + (site - snapshot.span.begin));
      if (then == now) return;
      const bool was_pointer = then == 0 || std::ranges::binary_search(snapshot.address_sites, site);
      if (was_pointer && (now == 0 || is_address(now))) refuse_changed(site, advice);
    });
    // One that came back at the same address shows in its bounds.
    for (const int64_t site : snapshot.address_sites) {
      const auto then = std::span(snapshot.bytes).subspan(static_cast<std::size_t>(site - snapshot.span.begin));
      if (std::memcmp(pointer_to(site), then.data(), descriptor_size(then)) != 0) refuse_changed(site, advice);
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
      const auto stale = links_in(piece.span);
      for (auto link = stale.begin(); link != stale.end();) {
        link = is_current(link->first, link->second) ? std::next(link) : links_.erase(link);
      }
    }
    nested_structs_.erase(old->span.begin);
  }
  nested_structs_.insert(joined, piece.struct_bytes);
}

}  // namespace fundal
