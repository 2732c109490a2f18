#include "io/format.hpp"

// Compiled in, which leaves no run-time dependency.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/required.hpp"

namespace fundal::io {
namespace {

constexpr int64_t kBlockBytes = 4096;

GlobalBox checked_box(const Shape& shape, int64_t element_bytes) {
  GlobalBox box = whole_box(shape);
  dense_box(nullptr, element_bytes, box);
  return box;
}

}  // namespace

std::optional<std::string> normal_name(std::string_view name) {
  if (name.starts_with('/')) name.remove_prefix(1);
  const std::string enclosed = text("/{}/", name);
  if (enclosed.find("//") != std::string::npos || enclosed.find("/./") != std::string::npos) return std::nullopt;
  return std::string(name);
}

std::string checked_name(const char* name) {
  const std::optional<std::string> normal = normal_name(&required(name, "the name"));
  if (!normal) fail(FUNDAL_ERR_INVALID_ARGUMENT, "the name, or a group in it, is empty or a dot");
  return *normal;
}

std::string name_of_checksums(const std::string& dataset) { return text("{}/checksums/{}", kOwnGroup, dataset); }

std::string name_of_coordinates(std::size_t axis) { return text("{}/grid/{}", kOwnGroup, "xyz"[axis]); }

std::string name_for_viewers(const std::string& dataset) {
  if (dataset.find_first_of(":|") == std::string::npos && static_cast<signed char>(dataset.back()) > ' ')
    return dataset;
  return text("{}/aliases/{:016x}", kOwnGroup, checksum_of(std::as_bytes(std::span(dataset))));
}

Blocks::Blocks(const Shape& shape, int64_t element_bytes)
    : Cut(checked_box(shape, element_bytes), kBlockBytes / element_bytes), element_bytes_(element_bytes) {}

void Blocks::for_each_stretch(const GlobalBox& box, int64_t most_bytes,
                              const std::function<void(Span run, int64_t before)>& visit) const {
  const int64_t most_blocks = ceil_div(most_bytes, this->most_bytes());
  int64_t before = 0;
  for_each_run(box, grid(), [&](Span run) {
    for (int64_t first = run.begin; first < run.end; first += most_blocks) {
      const Span stretch{first, std::min(first + most_blocks, run.end)};
      visit(stretch, before);
      before += bytes_of(stretch).size();
    }
  });
}

std::vector<Checksum> Blocks::checksums_of(Span run, const std::byte* values) const {
  std::vector<Checksum> checksums;
  checksums.reserve(static_cast<std::size_t>(run.size()));
  for (int64_t block = run.begin; block < run.end; ++block) {
    const auto bytes = static_cast<std::size_t>(bytes_of({block, block + 1}).size());
    checksums.push_back(checksum_of({values, bytes}));
    values += bytes;
  }
  return checksums;
}

Checksum checksum_of(std::span<const std::byte> bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace fundal::io
