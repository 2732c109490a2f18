#include "objects/mirror_layout.hpp"

#include <algorithm>
#include <array>

#include "kernels/device_code.hpp"
#include "memory/pool.hpp"

namespace fundal {
namespace {

constexpr int64_t kLeastAlignedBytes = 4 * KiB;

// Equal for pieces that are stretches of one lattice: all that have no gaps, or sections such as a(i::2) of one array.
auto lattice_of(const Piece& piece) {
  std::array<int64_t, 2 * FUNDAL_MAX_RANK + 2> numbers{};
  const View& view = *piece.strided;
  const int last = view.rank - 1;
  std::ranges::copy(extents(view).first(static_cast<std::size_t>(last)), numbers.begin());
  std::copy_n(view.stride, view.rank, numbers.begin() + FUNDAL_MAX_RANK);
  numbers[2 * FUNDAL_MAX_RANK] = element_size(view);
  numbers.back() = view.stride[last] == 0 ? 0 : piece.span.begin % view.stride[last];
  return numbers;
}

void extend(Piece& piece, const Piece& later) {
  piece.struct_bytes = std::max(piece.struct_bytes, later.struct_bytes);
  const int64_t more = later.span.end - piece.span.end;
  if (more <= 0) return;
  piece.span.end += more;
  if (!piece.strided) return;
  View view = *piece.strided;
  view.extent[view.rank - 1] += more / std::abs(view.stride[view.rank - 1]);
  if (view.stride[view.rank - 1] < 0) view.data = pointer_to(address_of(view.data) + more);
  piece.strided = std::make_shared<View>(view);
}

// Joins the pieces of one lattice that overlap.
std::vector<PlacedPiece> distinct_pieces(MirrorGraph& graph) {
  std::vector<const Piece*> dense;
  std::map<decltype(lattice_of({})), std::vector<const Piece*>> strided;
  for (const auto& [site, link] : graph.links()) {
    for (const Piece& target : link.targets) {
      if (!graph.root().span.contains(target.span))
        (target.strided ? strided[lattice_of(target)] : dense).push_back(&target);
    }
  }

  std::vector<PlacedPiece> pieces;
  const auto by_address = [](const Piece* piece) { return piece->span.begin; };
  const auto add_lattice = [&](std::vector<const Piece*>& members) {
    std::ranges::stable_sort(members, {}, by_address);
    for (const Piece* piece : members) {
      const bool overlaps = piece != members.front() && piece->span.begin < pieces.back().span.end;
      overlaps ? extend(pieces.back(), *piece) : pieces.push_back({*piece});
    }
  };
  add_lattice(dense);
  for (auto& [lattice, members] : strided) add_lattice(members);
  if (!strided.empty()) std::ranges::stable_sort(pieces, {}, [](const Piece& piece) { return piece.span.begin; });
  return pieces;
}

}  // namespace

int64_t MirrorLayout::offset_of(int64_t address) const {
  const auto& piece =
      *std::prev(std::ranges::upper_bound(pieces, address, {}, [](const Piece& p) { return p.span.begin; }));
  return piece.offset + (address - piece.span.begin);
}

MirrorLayout lay_out_components(MirrorGraph& graph) {
  MirrorLayout layout{distinct_pieces(graph)};
  int64_t host_end = 0;
  for (PlacedPiece& piece : layout.pieces) {
    const Span span = piece.span;
    piece.overlaps_earlier = span.begin < host_end;
    // As misaligned as on the host, so that every type keeps its alignment.
    const int64_t alignment = span.size() >= kLeastAlignedBytes ? kBlockAlignment : kChunkBytes;
    const int64_t apart = round_up(layout.bytes, alignment) + span.begin % kChunkBytes;
    piece.offset = piece.overlaps_earlier ? layout.bytes - (host_end - span.begin) : apart;
    layout.bytes = std::max(layout.bytes, piece.offset + span.size());
    host_end = std::max(host_end, span.end);
  }
  return layout;
}

}  // namespace fundal
