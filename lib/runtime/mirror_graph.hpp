// The host side of a mirror: which pieces of memory belong to it, and which pointer in one leads to which other.
//
// We know nothing of Fortran's descriptors but that they begin with the component's address. So a link is any word of
// the owner that equals that address, and the bytes that follow it are remembered only to notice when they change.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "base/span_map.hpp"
#include "layout/view.hpp"

namespace fundal {

constexpr int64_t kPointerBytes = sizeof(void*);

struct Piece;

struct Link {
  Piece* target;
  std::vector<std::byte> descriptor;

  [[nodiscard]] int64_t address() const;
};

struct Piece {
  Span span;
  std::unique_ptr<View> strided = nullptr;  // null for a piece without gaps
  std::map<int64_t, Link> links = {};       // by their offset in the piece
  bool has_owners = false;                  // so it holds structs, perhaps with pointers that were null

  std::byte* device_address = nullptr;   // of span.begin
  std::vector<std::byte> uploaded = {};  // of a piece with owners, as the host had it
  bool reached = false;
};

class MirrorGraph {
 public:
  explicit MirrorGraph(Span root);

  Piece& root() { return *pieces_.front(); }

  // `component` is null for a null pointer.
  void attach(Span owner, const View* component, int64_t descriptor_bytes);

  // Forgets what the host has deallocated, and refuses if it has reallocated a component without attaching it again.
  // Returns the pieces that remain, root first.
  std::vector<Piece*> prune();

 private:
  Piece* piece_holding(Span owner);
  Piece& piece_for(const View& component);

  std::vector<std::unique_ptr<Piece>> pieces_;

  // For finding owners and shared targets. A new piece displaces those that it overlaps: their memory has been reused.
  SpanMap<Piece*> newest_;

  std::vector<int64_t> slots_;  // of the attach in progress; kept for its memory
};

// Refuses if bringing back what was uploaded would overwrite a descriptor that the host has changed since.
void require_unchanged(const std::vector<Piece*>& pieces);

}  // namespace fundal
