// The host side of a mirror: which pieces of memory belong to it, and which pointers lead to them.
//
// We rely on nothing in Fortran's descriptors but that they begin with the component's address. So a link is any word
// of the owner that equals that address, and the bytes that follow it are remembered only to notice when they change.
#pragma once

#include <map>
#include <memory>
#include <ranges>
#include <vector>

#include "base/span_map.hpp"
#include "objects/site_finder.hpp"
#include "views/view.hpp"

namespace fundal {

// Host memory that belongs to a mirror.
struct Piece {
  Span span;
  int64_t struct_bytes = 0;                 // 0 for plain data, which holds no pointers
  std::shared_ptr<View> strided = nullptr;  // null for a piece without gaps
};

// A pointer, and what it leads to. Its own address is its site.
struct Link {
  explicit Link(std::pmr::memory_resource* memory) : descriptor(memory), targets(memory) {}

  std::pmr::vector<std::byte> descriptor;

  // Several if the owner has other pointers to the same address, as we cannot tell which is which.
  std::pmr::vector<Piece> targets;
  bool ambiguous = false;
  int64_t reached_by = 0;               // the latest pruning that found it
  std::byte* device_address = nullptr;  // what the device's copy of the pointer holds

  [[nodiscard]] int64_t address() const;
};

// Structs as they were at the latest transfer, to notice pointers that were never attached and have changed since.
struct Snapshot {
  Span span;
  std::vector<std::byte> bytes = {};
  std::vector<int64_t> address_sites = {};  // of the words that were addresses then, ascending
};

class MirrorGraph {
  using Links = std::pmr::map<int64_t, Link>;  // by site

 public:
  explicit MirrorGraph(Span root) : root_{root, std::max<int64_t>(root.size(), 1)} {}

  [[nodiscard]] const Piece& root() const { return root_; }

  Links& links() { return links_; }
  std::ranges::subrange<Links::iterator> links_in(Span structs);

  // `component` is null for a null pointer.
  void attach(Span owner, const View* component, int64_t descriptor_bytes, bool holds_structs);

  // Forgets what the host has deallocated, and refuses if it has reallocated a component without attaching it again.
  void prune();

  // Of all the structs that the latest pruning reached.
  void take_snapshots();

  // Refuses if bringing those structs back would overwrite a descriptor that the host has changed since.
  void require_unchanged();

 private:
  struct Attached {
    int64_t site;
    int64_t address;
    Piece piece;
    int64_t descriptor_bytes;
  };

  // An owner too large to search at each attach, which then links one site. The next pruning finds the others.
  struct LargeOwner {
    SiteFinder finder;
    std::vector<Attached> attached = {};
  };

  void find_sites(Span owner, const View& component);
  void link_sites(const Piece& piece, int64_t descriptor_bytes, int64_t owner_end, bool may_be_more);
  void link_aliases(Span structs);
  void note_structs(const Piece& piece);

  Piece root_;
  std::vector<Snapshot> snapshots_;                // disjoint, and owners before their components
  std::pmr::unsynchronized_pool_resource memory_;  // keeps many small links cheap to make and to walk
  Links links_{&memory_};
  int64_t prunings_ = 0;
  SpanMap<int64_t> nested_structs_;                                 // where owners may be, and the size of each
  std::map<std::pair<int64_t, int64_t>, LargeOwner> large_owners_;  // by span, since the latest pruning
  std::vector<int64_t> sites_;                                      // of the attach in progress; kept for its memory
};

}  // namespace fundal
