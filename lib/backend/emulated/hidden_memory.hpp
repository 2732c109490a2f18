// The emulated back end's memory. A device allocation is a part of a memory file, mapped twice: the program gets the
// mapping that faults, and the back end works through the other. Not thread-safe.
#pragma once

#include <vector>

#include "backend/backend.hpp"
#include "base/span_map.hpp"
#include "system/parked_pages.hpp"

namespace fundal {

class HiddenMemory {
 public:
  explicit HiddenMemory(int devices);
  ~HiddenMemory();

  void* allocate(Place place, int64_t bytes);
  void release(void* memory);
  // Another process opens the file through /proc. What it has opened, it releases like an allocation.
  SharingKey share(void* memory);
  static int device_of(const SharingKey& key);
  void* open_shared(int device, const SharingKey& key);
  void open_to_host(bool is_open);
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
    enum Origin { allocated, pinned_in_place, opened } origin;
    int64_t offset = 0;                        // in the file
    std::shared_ptr<ParkedPages> parked = {};  // the program's pages, while it may not touch them
    bool is_parked = false;
  };

  void* map_twice(Mapping mapping, int file, int64_t bytes);

  int protection_;  // of the program's mappings
  int file_;
  int64_t file_bytes_ = 0;  // only grows; what is released becomes a hole

  SpanMap<Mapping> regions_;
  std::vector<int64_t> used_;
};

}  // namespace fundal
