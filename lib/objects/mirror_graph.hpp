// The host side of a mirror: which pieces of memory belong to it, and which pointers lead to them.
//
// We know nothing of Fortran's descriptors but that they begin with the component's address. So a link is any word of
// the owner that equals that address, and the bytes that follow it are remembered only to notice when they change.
#pragma once

#include <map>
#include <memory>
#include <ranges>
#include <vector>

#include "base/span_map.hpp"
#include "views/view.hpp"

namespace fundal {

constexpr int64_t kPointerBytes = sizeof(void*);

// Pieces may overlap, where pointers alias.
struct Piece {
  Span span;
  int64_t struct_bytes = 0;                 // 0 for plain data, which holds no pointers
  std::shared_ptr<View> strided = nullptr;  // null for a piece without gaps

  std::byte* device_address = nullptr;   // of span.begin
  bool overlaps_earlier = false;         // in address order
  std::vector<std::byte> uploaded = {};  // structs, as the host had them
};

struct Link {
  explicit Link(std::pmr::memory_resource* memory) : descriptor(memory), targets(memory) {}

  std::pmr::vector<std::byte> descriptor;

  // Several if the owner has other pointers to the same address, as we cannot tell which is which.
  std::pmr::vector<Piece> targets;
  bool ambiguous = false;
  int64_t reached_by = 0;  // the latest pruning that found it

  [[nodiscard]] int64_t address() const;
};

class MirrorGraph {
  using Links = std::pmr::map<int64_t, Link>;  // by the pointer's own address

 public:
  explicit MirrorGraph(Span root) : root_{root, std::max<int64_t>(root.size(), 1)} {}

  Piece& root() { return root_; }

  std::ranges::subrange<Links::iterator> links_in(const Piece& piece);

  // `component` is null for a null pointer.
  void attach(Span owner, const View* component, int64_t descriptor_bytes, bool holds_structs);

  // Forgets what the host has deallocated, and refuses if it has reallocated a component without attaching it again.
  // Returns the pieces that remain, root first, and owners before their components.
  std::vector<Piece*> prune();

  // Refuses if bringing back those pieces would overwrite a descriptor that the host has changed since the upload.
  void require_unchanged(const std::vector<Piece*>& pieces);

 private:
  void note_structs(const Piece& piece);

  Piece root_;
  std::pmr::unsynchronized_pool_resource memory_;  // keeps many small links cheap to make and to walk
  Links links_{&memory_};
  int64_t prunings_ = 0;
  SpanMap<int64_t> nested_structs_;  // where owners may be, and the size of each
  std::vector<int64_t> slots_;       // of the attach in progress; kept for its memory
};

}  // namespace fundal
