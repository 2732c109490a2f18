// A device copy of an array of structs and of the memory that their pointers lead to.
//
// The array has a block of its own, so that its address never changes. All components share a second block, and small
// ones travel together, so that the number of transfers does not grow with their number.
#pragma once

#include <mutex>

#include "objects/mirror_layout.hpp"
#include "operations/copier.hpp"

namespace fundal {

class Mirror {
 public:
  // The request has the array's size.
  Mirror(Allocator& allocator, Locator& locator, Copier& copier, void* array, const Request& request);

  void attach(const void* owner, std::size_t owner_bytes, const View* component, std::size_t descriptor_bytes,
              bool holds_structs);
  void to_device();
  void from_device();
  void* device_address() { return array_; }

  // Not the destructor, because freeing can report corruption.
  void free_device_memory();

 private:
  // Neighbouring pieces that cross the bus as one copy.
  using Parcel = std::span<const PlacedPiece>;

  void require_host_memory(Span component);
  std::byte* allocate(int64_t bytes);
  void release(std::byte*& block);
  void place_components();
  void transfer(Side device_side);
  void upload(Parcel parcel, std::byte* block);
  void download(Parcel parcel, std::byte* block);
  void copy_alone(const PlacedPiece& piece, Side device_side);

  template <class Visit>
  void for_each_link(Parcel parcel, Visit visit);

  Allocator& allocator_;
  Locator& locator_;
  Copier& copier_;
  std::mutex mutex_;
  Place place_;
  std::string label_;
  MirrorGraph graph_;
  Span known_host_pages_;
  MirrorLayout layout_;
  std::byte* array_ = nullptr;  // this and the next are device memory
  std::byte* components_ = nullptr;
  bool is_uploaded_ = false;
  std::vector<std::byte> image_;  // of a parcel, as the device has it
};

}  // namespace fundal
