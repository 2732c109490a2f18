// The emulated back end's memory. A device allocation is one memory file mapped twice: the program gets the mapping
// that faults, and the back end works through the other. Not thread-safe.
#pragma once

#include <vector>

#include "backend/backend.hpp"
#include "base/span_map.hpp"

namespace fundal {

class HiddenMemory {
 public:
  explicit HiddenMemory(int devices) : used_(static_cast<std::size_t>(devices)) {}
  ~HiddenMemory();

  void* allocate(Place place, int64_t bytes);
  void release(void* memory);
  void pin(void* host, int64_t bytes);
  void unpin(void* host);

  [[nodiscard]] int64_t free_bytes(int device) const;
  Region locate(const void* address);

  // The address to work through. Like a GPU runtime, refuses a range that is partly one thing and partly another.
  std::byte* reveal(const void* address, int64_t bytes);

 private:
  struct Mapping {
    Place place;
    std::byte* alias;
    bool mapped;  // by us, as opposed to pinned in place
  };

  SpanMap<Mapping> regions_;
  std::vector<int64_t> used_;
};

}  // namespace fundal
