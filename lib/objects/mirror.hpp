// A device copy of an array of structs and of the memory that their pointers lead to.
//
// The array has a block of its own, so that its address never changes. All components share a second block, and small
// ones travel together, so that the number of transfers does not grow with their number.
#pragma once

#include <mutex>

#include "objects/mirror_graph.hpp"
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
  void* device_address() { return graph_.root().device_address; }

  // Not the destructor, because freeing can report corruption.
  void free_device_memory();

 private:
  using Pieces = std::span<Piece* const>;

  void require_host_memory(Span component);
  std::byte* allocate(int64_t bytes);
  void release(std::byte*& block);
  void lay_out();
  std::byte* image_of(Pieces parcel, const Piece& piece);
  void upload_together(Pieces pieces);
  void download_together(Pieces pieces);
  void copy_alone(const Piece& piece, Side device_side);

  template <class Together>
  void transfer(Side device_side, Together together);

  Allocator& allocator_;
  Locator& locator_;
  Copier& copier_;
  std::mutex mutex_;
  Place place_;
  std::string label_;
  MirrorGraph graph_;
  Span known_host_pages_;
  std::byte* components_ = nullptr;
  int64_t components_bytes_ = 0;
  std::vector<Piece*> uploaded_;    // empty while the device's copy is out of date
  std::vector<Piece*> by_address_;  // those of them that are not part of the array
  std::vector<std::byte> parcel_;
};

}  // namespace fundal
