#include "runtime/mirror_graph.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/text.hpp"

namespace fundal {
namespace {

int64_t word_at(const std::byte* address) {
  int64_t word = 0;
  std::memcpy(&word, address, sizeof word);
  return word;
}

bool is_current(const Piece& piece, int64_t offset, const Link& link) {
  return std::memcmp(pointer_to(piece.span.begin + offset), link.descriptor.data(), link.descriptor.size()) == 0;
}

bool looks_allocated(int64_t word) {
  constexpr int64_t kMallocAlignment = 16;
  static const int64_t page = sysconf(_SC_PAGESIZE);
  unsigned char resident = 0;
  return word > 0 && word <= kMaxBytes && word % kMallocAlignment == 0 &&
         mincore(pointer_to(word / page * page), 1, &resident) == 0;
}

[[noreturn]] void refuse_changed(const Piece& piece, int64_t offset, std::string_view advice) {
  fail(FUNDAL_ERR_NOT_REGISTERED, "the host has allocated, freed or moved the component described at {}; {}",
       address_text(pointer_to(piece.span.begin + offset)), advice);
}

}  // namespace

int64_t Link::address() const { return word_at(descriptor.data()); }

MirrorGraph::MirrorGraph(Span root) {
  pieces_.push_back(std::make_unique<Piece>(Piece{root}));
  pieces_.front()->has_owners = true;
}

void MirrorGraph::attach(Span owner, const View* component, int64_t descriptor_bytes) {
  Piece* const holder = piece_holding(owner);
  if (holder == nullptr) {
    fail(FUNDAL_ERR_NOT_REGISTERED, "the owner at {} is neither in the mirrored array nor in an attached component",
         address_text(pointer_to(owner.begin)));
  }
  if (component == nullptr) {
    holder->has_owners = true;
    return;
  }

  slots_.clear();
  for (int64_t slot = round_up(owner.begin, kPointerBytes); slot + kPointerBytes <= owner.end; slot += kPointerBytes) {
    if (word_at(pointer_to(slot)) == address_of(component->data)) slots_.push_back(slot);
  }
  if (slots_.empty()) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT,
         "the component at {} is not an allocatable or pointer component of the owner at {}",
         address_text(component->data), address_text(pointer_to(owner.begin)));
  }

  holder->has_owners = true;
  Piece& target = piece_for(*component);
  for (const int64_t slot : slots_) {
    // Two pointers of one owner may begin at the same address, and the longer target must serve both.
    const int64_t offset = slot - holder->span.begin;
    const auto old = holder->links.find(offset);
    if (slots_.size() > 1 && old != holder->links.end() && is_current(*holder, offset, old->second) &&
        old->second.target->span.contains(target.span)) {
      continue;
    }
    const std::byte* const descriptor = pointer_to(slot);
    const int64_t known = slots_.size() > 1 ? kPointerBytes : std::min(descriptor_bytes, owner.end - slot);
    holder->links[offset] = {&target, {descriptor, descriptor + known}};
  }
}

std::vector<Piece*> MirrorGraph::prune() {
  for (const auto& piece : pieces_) piece->reached = false;
  root().reached = true;
  std::vector<Piece*> reached{&root()};
  for (std::size_t next = 0; next < reached.size(); ++next) {
    Piece& piece = *reached[next];
    std::erase_if(piece.links,
                  [&](const auto& link) { return word_at(pointer_to(piece.span.begin + link.first)) == 0; });
    for (const auto& [offset, link] : piece.links) {
      if (!is_current(piece, offset, link)) refuse_changed(piece, offset, "attach it again");
      if (!std::exchange(link.target->reached, true)) reached.push_back(link.target);
    }
  }

  std::erase_if(pieces_, [&](const std::unique_ptr<Piece>& piece) {
    if (piece->reached) return false;
    newest_.extract_if(piece->span.begin, [&](const Piece* indexed) { return indexed == piece.get(); });
    return true;
  });
  return reached;
}

// Parents come before their components, so a piece is read only once it is known to be still allocated.
void require_unchanged(const std::vector<Piece*>& pieces) {
  constexpr std::string_view advice = "attach it and call to_device before from_device";
  for (const Piece* piece : pieces) {
    for (const auto& [offset, link] : piece->links) {
      if (!is_current(*piece, offset, link)) refuse_changed(*piece, offset, advice);
    }
    // A component that was never attached shows only as a word that has become an address.
    const int64_t first = round_up(piece->span.begin, kPointerBytes) - piece->span.begin;
    for (int64_t offset = first; offset + kPointerBytes <= std::ssize(piece->uploaded); offset += kPointerBytes) {
      const int64_t then = word_at(piece->uploaded.data() + offset);
      const int64_t now = word_at(pointer_to(piece->span.begin + offset));
      if (then != now && (then == 0 || looks_allocated(then)) && (now == 0 || looks_allocated(now))) {
        refuse_changed(*piece, offset, advice);
      }
    }
  }
}

Piece* MirrorGraph::piece_holding(Span owner) {
  if (root().span.contains(owner)) return &root();
  const auto* const entry = newest_.containing(owner.begin);
  return entry != nullptr && entry->span.contains(owner) ? entry->value : nullptr;
}

Piece& MirrorGraph::piece_for(const View& component) {
  const Span span = span_of(component);
  if (root().span.contains(span)) return root();

  const bool dense = is_contiguous(component);
  const auto* other = newest_.overlapping(span);
  if (dense && other != nullptr && other->span == span && !other->value->strided) return *other->value;

  Piece& piece =
      *pieces_.emplace_back(std::make_unique<Piece>(Piece{span, dense ? nullptr : std::make_unique<View>(component)}));
  if (span.size() > 0) {
    for (; other != nullptr; other = newest_.overlapping(span)) newest_.erase(other->span.begin);
    newest_.insert(span, &piece);
  }
  return piece;
}

}  // namespace fundal
