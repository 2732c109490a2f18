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

// The part of their block that pieces in address order cover.
Span offsets_of(std::span<const PlacedPiece> pieces) {
  Span offsets{pieces.front().offset, 0};
  for (const PlacedPiece& piece : pieces) offsets.end = std::max(offsets.end, piece.offset + piece.span.size());
  return offsets;
}

// Large plain arrays go straight across.
bool goes_alone(std::span<const PlacedPiece> rest) {
  const bool is_overlapped = rest.size() > 1 && rest[1].overlaps_earlier;
  return rest[0].struct_bytes == 0 && rest[0].span.size() >= kLeastBytesAlone && !is_overlapped;
}

// How many of the pieces make up the next parcel, which never parts pieces that overlap.
std::size_t parcel_length(std::span<const PlacedPiece> rest) {
  std::size_t count = 1;
  for (; count < rest.size(); ++count) {
    const bool is_full = rest[count].offset - rest[0].offset >= kParcelBytes;
    if (!rest[count].overlaps_earlier && (is_full || goes_alone(rest.subspan(count)))) break;
  }
  return count;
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
  array_ = allocate(request.bytes);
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
  if (component != nullptr) is_uploaded_ = false;
}

void Mirror::to_device() {
  const std::scoped_lock lock(mutex_);
  is_uploaded_ = false;
  graph_.prune();
  place_components();
  transfer(Side::dst);
  is_uploaded_ = true;
}

void Mirror::from_device() {
  const std::scoped_lock lock(mutex_);
  if (!is_uploaded_) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT,
         "to_device has not been called since the last attach, or failed; attach what has changed and call it");
  }
  graph_.require_unchanged();
  transfer(Side::src);
}

void Mirror::free_device_memory() {
  const std::scoped_lock lock(mutex_);
  is_uploaded_ = false;
  const Cleanup even_if_corrupted([&] { release(array_); });
  release(components_);
  release(array_);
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

void Mirror::place_components() {
  const int64_t bytes_before = std::exchange(layout_, lay_out_components(graph_)).bytes;
  if (components_ == nullptr || layout_.bytes != bytes_before) {
    release(components_);
    components_ = allocate(layout_.bytes);
  }
  const Span array = graph_.root().span;
  for (auto& [site, link] : graph_.links()) {
    const Span target = link.targets.front().span;
    std::byte* const start =
        array.contains(target) ? array_ + (target.begin - array.begin) : components_ + layout_.offset_of(target.begin);
    link.device_address = start + (link.address() - target.begin);
  }
}

void Mirror::transfer(Side device_side) {
  const Cleanup drop_image([&] { std::vector<std::byte>().swap(image_); });
  const auto move = [&](Parcel parcel, std::byte* block) {
    device_side == Side::dst ? upload(parcel, block) : download(parcel, block);
  };
  const PlacedPiece array{graph_.root()};
  move({&array, 1}, array_);
  for (Parcel rest = layout_.pieces; !rest.empty();) {
    const std::size_t count = goes_alone(rest) ? 1 : parcel_length(rest);
    goes_alone(rest) ? copy_alone(rest[0], device_side) : move(rest.first(count), components_);
    rest = rest.subspan(count);
  }
  graph_.take_snapshots();
}

// Calls `visit(link, place)` with each pointer's place in the parcel's image.
template <class Visit>
void Mirror::for_each_link(Parcel parcel, Visit visit) {
  for (const PlacedPiece& piece : parcel) {
    if (piece.struct_bytes == 0) continue;
    std::byte* const image = image_.data() + (piece.offset - parcel[0].offset);
    for (const auto& [site, link] : graph_.links_in(piece.span)) visit(link, image + (site - piece.span.begin));
  }
}

void Mirror::upload(Parcel parcel, std::byte* block) {
  const Span offsets = offsets_of(parcel);
  image_.resize(static_cast<std::size_t>(offsets.size()));
  for (const PlacedPiece& piece : parcel) copy_image(piece, image_.data() + (piece.offset - offsets.begin), Side::dst);
  for_each_link(parcel, [](const Link& link, std::byte* place) {
    std::memcpy(place, static_cast<const void*>(&link.device_address), kPointerBytes);
  });
  copier_.copy(byte_view(block + offsets.begin, image_.size()), byte_view(image_.data(), image_.size()), std::nullopt);
}

void Mirror::download(Parcel parcel, std::byte* block) {
  const Span offsets = offsets_of(parcel);
  image_.resize(static_cast<std::size_t>(offsets.size()));
  copier_.copy(byte_view(image_.data(), image_.size()), byte_view(block + offsets.begin, image_.size()), std::nullopt);
  for_each_link(parcel, [](const Link& link, std::byte* place) {
    // What follows an ambiguous pointer may be another's descriptor, or no descriptor at all.
    std::copy_n(link.descriptor.begin(), link.ambiguous ? kPointerBytes : std::ssize(link.descriptor), place);
  });
  for (const PlacedPiece& piece : parcel) copy_image(piece, image_.data() + (piece.offset - offsets.begin), Side::src);
}

void Mirror::copy_alone(const PlacedPiece& piece, Side device_side) {
  const View host = host_view(piece);
  const View device = view_in_image(piece, components_ + piece.offset);
  copier_.copy(device_side == Side::dst ? device : host, device_side == Side::dst ? host : device, std::nullopt);
}

}  // namespace fundal
