#include "objects/mirror.hpp"

#include <cstring>
#include <utility>

#include "base/text.hpp"
#include "kernels/cpu/cpu_copy.hpp"

namespace fundal {
namespace {

constexpr int64_t kParcelBytes = 1 * MiB;
constexpr int64_t kLeastBytesAlone = 1 * MiB;

Span checked_span(const void* address, std::size_t bytes, const char* role) {
  const View view = byte_view(address, bytes);
  validate(view, role);
  return span_of(view);
}

View host_view(const Piece& piece) {
  if (piece.strided) return *piece.strided;
  return byte_view(pointer_to(piece.span.begin), static_cast<std::size_t>(piece.span.size()));
}

View view_in_image(const Piece& piece, std::byte* image) {
  View view = host_view(piece);
  view.data = image + (address_of(view.data) - piece.span.begin);
  return view;
}

// Copies a piece between the host and an image of it; the gaps of a strided one are someone else's.
void copy_image(const Piece& piece, std::byte* image, Side image_side) {
  if (piece.span.size() == 0) return;
  StridedCopy copy{image, pointer_to(piece.span.begin), piece.span.size()};
  if (piece.strided) copy = simplified(view_in_image(piece, image), *piece.strided);
  if (image_side == Side::src) copy = {const_cast<std::byte*>(copy.src), copy.dst, copy.run, copy.axes};
  copy_run_by_run(copy, Stores::cached);
}

// The device memory that pieces in address order cover.
View device_range(std::span<Piece* const> pieces) {
  const std::byte* end = pieces.front()->device_address;
  for (const Piece* piece : pieces) end = std::max<const std::byte*>(end, piece->device_address + piece->span.size());
  return byte_view(pieces.front()->device_address, static_cast<std::size_t>(end - pieces.front()->device_address));
}

void take_snapshot(Piece& piece) {
  if (piece.struct_bytes > 0) piece.uploaded.assign(pointer_to(piece.span.begin), pointer_to(piece.span.end));
}

}  // namespace

Mirror::Mirror(Allocator& allocator, Locator& locator, Copier& copier, void* array, const Request& request)
    : allocator_(allocator),
      locator_(locator),
      copier_(copier),
      place_{Space::device, request.place.device},
      label_(request.label),
      graph_(checked_span(array, static_cast<std::size_t>(request.bytes), "array")) {
  if (request.bytes > 0) locator.require_host_memory(graph_.root().span, "array");
  graph_.root().device_address = allocate(request.bytes);
}

void Mirror::attach(const void* owner, std::size_t owner_bytes, const View* component, std::size_t descriptor_bytes,
                    bool holds_structs) {
  const Span owner_span = checked_span(owner, owner_bytes, "owner");
  if (component != nullptr && component->data == nullptr) component = nullptr;
  if (component != nullptr) validate(*component, "component");
  if (descriptor_bytes < sizeof(void*) || descriptor_bytes > static_cast<std::size_t>(kMaxBytes)) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "descriptor_bytes={} cannot be the size of a pointer or descriptor",
         descriptor_bytes);
  }
  const std::scoped_lock lock(mutex_);
  try {
    if (component != nullptr && !is_empty(*component)) require_host_memory(span_of(*component));
    graph_.attach(owner_span, component, static_cast<int64_t>(descriptor_bytes), holds_structs);
  } catch (const Error& error) {
    throw with_label(error, label_);
  }
  if (component != nullptr) uploaded_.clear();
}

void Mirror::to_device() {
  const std::scoped_lock lock(mutex_);
  uploaded_.clear();
  uploaded_ = graph_.prune();
  Cleanup incomplete([&] { uploaded_.clear(); });
  lay_out();
  transfer(Side::dst, [&](Pieces together) { upload_together(together); });
  incomplete.cancel();
}

void Mirror::from_device() {
  const std::scoped_lock lock(mutex_);
  if (uploaded_.empty())
    fail(FUNDAL_ERR_INVALID_ARGUMENT,
         "to_device has not been called since the last attach, or failed; attach what has changed and call it");
  graph_.require_unchanged(uploaded_);
  transfer(Side::src, [&](Pieces together) { download_together(together); });
  for (Piece* piece : uploaded_) take_snapshot(*piece);
}

void Mirror::free_device_memory() {
  const std::scoped_lock lock(mutex_);
  uploaded_.clear();
  const Cleanup even_if_corrupted([&] { release(graph_.root().device_address); });
  release(components_);
  release(graph_.root().device_address);
}

void Mirror::release(std::byte*& block) {
  if (block != nullptr) allocator_.free(std::exchange(block, nullptr), std::nullopt, Purpose::mirror);
}

// Asking the GPU runtime costs more than the rest of an attach, and small components mostly share a page with the last.
void Mirror::require_host_memory(Span component) {
  if (known_host_pages_.contains(component)) return;
  locator_.require_host_memory(component, "component");
  known_host_pages_ = {component.begin / kCpuPageBytes * kCpuPageBytes, round_up(component.end, kCpuPageBytes)};
}

std::byte* Mirror::allocate(int64_t bytes) {
  return allocator_.allocate({bytes, place_, std::nullopt, label_, Purpose::mirror});
}

// Pieces that overlap on the host overlap in the same way on the device, so that aliases stay aliases.
void Mirror::lay_out() {
  const Piece& root = graph_.root();
  std::vector<std::pair<int64_t, Piece*>> sorted;
  for (Piece* piece : Pieces(uploaded_).subspan(1)) {
    if (root.span.contains(piece->span)) {
      piece->device_address = root.device_address + (piece->span.begin - root.span.begin);
    } else {
      sorted.emplace_back(piece->span.begin, piece);
    }
  }
  std::ranges::stable_sort(sorted, {}, &std::pair<int64_t, Piece*>::first);
  by_address_.clear();
  for (const auto& [address, piece] : sorted) by_address_.push_back(piece);

  std::vector<int64_t> offsets;
  int64_t host_end = 0;
  int64_t end = 0;
  for (Piece* piece : by_address_) {
    const Span span = piece->span;
    piece->overlaps_earlier = span.begin < host_end;
    const int64_t fresh =
        round_up(end, span.size() >= 4 * KiB ? kBlockAlignment : kChunkBytes) + span.begin % kChunkBytes;
    offsets.push_back(piece->overlaps_earlier ? end - (host_end - span.begin) : fresh);
    end = std::max(end, offsets.back() + span.size());
    host_end = std::max(host_end, span.end);
  }

  if (components_ == nullptr || end != components_bytes_) {
    release(components_);
    components_ = allocate(end);
    components_bytes_ = end;
  }
  for (std::size_t k = 0; k < offsets.size(); ++k) by_address_[k]->device_address = components_ + offsets[k];
}

// Large plain arrays go straight across. The rest go in parcels of neighbours, which never part pieces that overlap.
template <class Together>
void Mirror::transfer(Side device_side, Together together) {
  const Cleanup drop_parcel([&] { std::vector<std::byte>().swap(parcel_); });
  together(Pieces(uploaded_).first(1));
  for (Pieces rest = by_address_; !rest.empty();) {
    const auto starts_group = [&](std::size_t k) { return k == rest.size() || !rest[k]->overlaps_earlier; };
    const auto goes_alone = [&](std::size_t k) {
      return rest[k]->struct_bytes == 0 && rest[k]->span.size() >= kLeastBytesAlone && starts_group(k + 1);
    };
    const auto ends_parcel = [&](std::size_t k) {
      return k == rest.size() ||
             (starts_group(k) && (goes_alone(k) || rest[k]->device_address - rest[0]->device_address >= kParcelBytes));
    };
    std::size_t count = 1;
    if (goes_alone(0)) {
      copy_alone(*rest[0], device_side);
    } else {
      while (!ends_parcel(count)) ++count;
      together(rest.first(count));
    }
    rest = rest.subspan(count);
  }
}

std::byte* Mirror::image_of(Pieces parcel, const Piece& piece) {
  return parcel_.data() + (piece.device_address - parcel[0]->device_address);
}

void Mirror::upload_together(Pieces pieces) {
  const View device = device_range(pieces);
  parcel_.resize(static_cast<std::size_t>(byte_count(device)));
  for (Piece* piece : pieces) {
    copy_image(*piece, image_of(pieces, *piece), Side::dst);
    take_snapshot(*piece);
  }
  for (const Piece* piece : pieces) {
    for (const auto& [slot, link] : graph_.links_in(*piece)) {
      const Piece& target = link.targets.front();
      const int64_t address = address_of(target.device_address) + (link.address() - target.span.begin);
      std::memcpy(image_of(pieces, *piece) + (slot - piece->span.begin), &address, kPointerBytes);
    }
  }
  copier_.copy(device, byte_view(parcel_.data(), parcel_.size()), std::nullopt);
}

void Mirror::download_together(Pieces pieces) {
  const View device = device_range(pieces);
  parcel_.resize(static_cast<std::size_t>(byte_count(device)));
  copier_.copy(byte_view(parcel_.data(), parcel_.size()), device, std::nullopt);
  for (const Piece* piece : pieces) {
    for (const auto& [slot, link] : graph_.links_in(*piece)) {
      // What follows an ambiguous pointer may be another's descriptor, or no descriptor at all.
      std::copy_n(link.descriptor.begin(), link.ambiguous ? kPointerBytes : std::ssize(link.descriptor),
                  image_of(pieces, *piece) + (slot - piece->span.begin));
    }
  }
  for (const Piece* piece : pieces) copy_image(*piece, image_of(pieces, *piece), Side::src);
}

void Mirror::copy_alone(const Piece& piece, Side device_side) {
  const View host = host_view(piece);
  const View device = view_in_image(piece, piece.device_address);
  copier_.copy(device_side == Side::dst ? device : host, device_side == Side::dst ? host : device, std::nullopt);
}

}  // namespace fundal
