#include "io/stopover.hpp"

namespace fundal::io {

Stopover::Stopover(const Part& part, const GlobalBox& cells)
    : array_{{}, dense_box(nullptr, part.element.bytes, cells), part.array.type}, stream_(part.stream_handle) {
  if (is_empty(cells)) return;
  const auto bytes = static_cast<std::size_t>(byte_count(array_.view));
  const fundal_alloc_options options{sizeof options, part.device, FUNDAL_SPACE_DEVICE, stream_, "a piece of a file"};
  if (part.array.place().on_gpu() && fundal_alloc(&array_.view.data, bytes, &options) == FUNDAL_SUCCESS) {
    array_.endpoint.place = {Space::device, part.device};
    return;
  }
  on_host_ = std::make_unique_for_overwrite<std::byte[]>(bytes);
  array_.view.data = on_host_.get();
}

Stopover::~Stopover() {
  if (array_.place().on_gpu()) fundal_free_on(array_.view.data, stream_);
}

}  // namespace fundal::io
