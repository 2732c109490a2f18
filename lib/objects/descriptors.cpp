#include "objects/descriptors.hpp"

#include <cstdint>
#include <cstring>

#include "fundal.h"

namespace fundal {
namespace {

// Each head is followed by three words for each dimension.
struct GfortranHead {
  void* address;
  std::uint64_t offset;
  std::uint64_t element_bytes;
  std::int32_t version;
  std::uint8_t rank;
  std::uint8_t type;
  std::int16_t attribute;
  std::uint64_t span;
};

struct GfortranDimension {
  std::uint64_t stride;
  std::uint64_t lower;
  std::uint64_t upper;
};

struct StandardHead {
  void* address;
  std::uint64_t element_bytes;
  std::int32_t version;  // a date, in flang
  std::uint8_t rank;
};

template <class Part>
Part read(std::span<const std::byte> bytes, std::size_t offset = 0) {
  Part part{};
  if (offset + sizeof part <= bytes.size()) std::memcpy(&part, bytes.data() + offset, sizeof part);
  return part;
}

template <class Head>
std::size_t size_if_plausible(const Head& head, std::size_t room) {
  const std::size_t size = sizeof head + head.rank * sizeof(GfortranDimension);
  return head.rank >= 1 && head.rank <= FUNDAL_MAX_RANK && size <= room ? size : 0;
}

}  // namespace

std::size_t descriptor_size(std::span<const std::byte> bytes) {
  const auto standard = read<StandardHead>(bytes);
  if (standard.version / 1'000'000 == 20) {
    if (const std::size_t size = size_if_plausible(standard, bytes.size())) return size;
  }

  const auto head = read<GfortranHead>(bytes);
  const std::size_t size = head.version == 0 && head.type != 0 ? size_if_plausible(head, bytes.size()) : 0;
  // The offset leads from the address to where index 0 would be.
  std::uint64_t first_element = head.offset;
  for (std::size_t at = sizeof head; at < size; at += sizeof(GfortranDimension)) {
    const auto dimension = read<GfortranDimension>(bytes, at);
    first_element += dimension.stride * dimension.lower;
  }
  return first_element == 0 ? size : 0;
}

}  // namespace fundal
