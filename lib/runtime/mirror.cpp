#include "runtime/mirror.hpp"

#include <cstring>
#include <utility>

#include "layout/cpu_copy.hpp"

namespace fundal {
namespace {

constexpr int64_t kParcelBytes = 16 * MiB;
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

// The device memory from the first piece to the end of the last.
View device_range(std::span<Piece* const> pieces) {
  const std::byte* const end = pieces.back()->device_address + pieces.back()->span.size();
  return byte_view(pieces.front()->device_address, static_cast<std::size_t>(end - pieces.front()->device_address));
}

}  // namespace

Mirror::Mirror(Runtime& runtime, void* array, std::size_t bytes, const fundal_alloc_options* options)
    : runtime_(runtime), graph_(checked_span(array, bytes, "array")) {
  const Request request = runtime.request(bytes, options);
  place_ = {Space::device, request.place.device};
  label_ = request.label;
  if (bytes > 0) runtime.copier.require_host_memory(graph_.root().span, "array");
  graph_.root().device_address = allocate(request.bytes);
}

void Mirror::attach(const void* owner, std::size_t owner_bytes, const View* component, std::size_t descriptor_bytes) {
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
    graph_.attach(owner_span, component, static_cast<int64_t>(descriptor_bytes));
  } catch (const Error& error) {
    throw with_label(error, label_);
  }
  if (component != nullptr) uploaded_.clear();
}

void Mirror::to_device() {
  const std::scoped_lock lock(mutex_);
  std::vector<Piece*> pieces = graph_.prune();
  uploaded_.clear();
  lay_out(Pieces(pieces).subspan(1));
  uploaded_ = std::move(pieces);
  Cleanup incomplete([&] { uploaded_.clear(); });
  transfer(Side::dst, [&](Pieces together) { upload_together(together); });
  incomplete.cancel();
}

void Mirror::from_device() {
  const std::scoped_lock lock(mutex_);
  if (uploaded_.empty()) fail(FUNDAL_ERR_INVALID_ARGUMENT, "to_device has not been called since the last attach");
  require_unchanged(uploaded_);
  transfer(Side::src, [&](Pieces together) { download_together(together); });
}

void Mirror::free_device_memory() {
  const std::scoped_lock lock(mutex_);
  uploaded_.clear();
  const auto free = [&](std::byte*& block) {
    if (block != nullptr) runtime_.allocator.free(std::exchange(block, nullptr), std::nullopt, Purpose::mirror);
  };
  const Cleanup even_if_corrupted([&] { free(graph_.root().device_address); });
  free(components_);
  free(graph_.root().device_address);
}

// Asking the GPU runtime costs more than the rest of an attach, and small components mostly share a page with the last.
void Mirror::require_host_memory(Span component) {
  constexpr int64_t kPage = 4 * KiB;
  if (known_host_pages_.contains(component)) return;
  runtime_.copier.require_host_memory(component, "component");
  known_host_pages_ = {component.begin / kPage * kPage, round_up(component.end, kPage)};
}

std::byte* Mirror::allocate(int64_t bytes) {
  return runtime_.allocator.allocate({bytes, place_, std::nullopt, label_, Purpose::mirror});
}

void Mirror::lay_out(Pieces components) {
  // Each keeps the host's alignment within a chunk, so that the elements of a strided one stay aligned.
  const auto place_after = [](int64_t end, const Piece& piece) {
    return round_up(end, piece.span.size() >= 4 * KiB ? kBlockAlignment : kChunkBytes) + piece.span.begin % kChunkBytes;
  };
  int64_t bytes = 0;
  for (const Piece* piece : components) bytes = place_after(bytes, *piece) + piece->span.size();

  if (components_ == nullptr || bytes != components_bytes_) {
    if (components_ != nullptr)
      runtime_.allocator.free(std::exchange(components_, nullptr), std::nullopt, Purpose::mirror);
    components_ = allocate(bytes);
    components_bytes_ = bytes;
  }
  int64_t end = 0;
  for (Piece* piece : components) {
    piece->device_address = components_ + place_after(end, *piece);
    end = place_after(end, *piece) + piece->span.size();
  }
}

// Large plain arrays go straight across. The rest go in parcels of neighbours.
template <class Together>
void Mirror::transfer(Side device_side, Together together) {
  const auto goes_alone = [](const Piece* piece) {
    return !piece->has_owners && piece->span.size() >= kLeastBytesAlone;
  };
  const Cleanup drop_parcel([&] { std::vector<std::byte>().swap(parcel_); });
  together(Pieces(uploaded_).first(1));
  for (Pieces rest = Pieces(uploaded_).subspan(1); !rest.empty();) {
    std::size_t count = 1;
    if (goes_alone(rest[0])) {
      copy_alone(*rest[0], device_side);
    } else {
      while (count < rest.size() && !goes_alone(rest[count]) &&
             rest[count]->device_address - rest[0]->device_address < kParcelBytes) {
        ++count;
      }
      together(rest.first(count));
    }
    rest = rest.subspan(count);
  }
}

void Mirror::upload_together(Pieces pieces) {
  const View device = device_range(pieces);
  parcel_.resize(static_cast<std::size_t>(byte_count(device)));
  for (Piece* piece : pieces) {
    std::byte* const image = parcel_.data() + (piece->device_address - pieces[0]->device_address);
    copy_image(*piece, image, Side::dst);
    if (piece->has_owners && !piece->strided) piece->uploaded.assign(image, image + piece->span.size());
    for (const auto& [offset, link] : piece->links) {
      const std::byte* const address = link.target->device_address + (link.address() - link.target->span.begin);
      std::memcpy(image + offset, static_cast<const void*>(&address), sizeof address);
    }
  }
  runtime_.copier.copy(device, byte_view(parcel_.data(), parcel_.size()), std::nullopt);
}

void Mirror::download_together(Pieces pieces) {
  const View device = device_range(pieces);
  parcel_.resize(static_cast<std::size_t>(byte_count(device)));
  runtime_.copier.copy(byte_view(parcel_.data(), parcel_.size()), device, std::nullopt);
  for (Piece* piece : pieces) {
    std::byte* const image = parcel_.data() + (piece->device_address - pieces[0]->device_address);
    for (const auto& [offset, link] : piece->links) std::ranges::copy(link.descriptor, image + offset);
    copy_image(*piece, image, Side::src);
    if (!piece->uploaded.empty()) piece->uploaded.assign(image, image + piece->span.size());
  }
}

void Mirror::copy_alone(const Piece& piece, Side device_side) {
  const View host = host_view(piece);
  const View device = view_in_image(piece, piece.device_address);
  runtime_.copier.copy(device_side == Side::dst ? device : host, device_side == Side::dst ? host : device,
                       std::nullopt);
}

}  // namespace fundal
