// Device twins of host arrays, which loops find by the host's address.
#pragma once

#include <mutex>

#include "operations/copier.hpp"

namespace fundal {

class TwinObserver {
 public:
  virtual ~TwinObserver() = default;

  // On a device that shares memory with the host, a twin is its host array.
  virtual bool loops_use_host_arrays(int device) = 0;

  // A copy may need a place of its own within a larger block.
  virtual int64_t slack_for_twin(Span /*host*/) { return 0; }
  virtual std::byte* place_twin(std::byte* block, Span /*host*/) { return block; }

  // May refuse the twin, by throwing.
  virtual void twin_added(const Twin& twin) = 0;
  virtual void twin_leaving(const Twin& twin) = 0;

  // Where the program itself has mapped a host address to, or null.
  virtual std::byte* mapped_address(int device, void* host) = 0;
};

class Twins {
 public:
  Twins(const Traits& traits, AddressTable& table, Allocator& allocator, Locator& locator, Copier& copier,
        TwinObserver& observer)
      : traits_(traits),
        table_(table),
        allocator_(allocator),
        locator_(locator),
        copier_(copier),
        observer_(observer) {}

  // The request says where; its size is worked out here.
  void create(const View& host, const void* element, Request request);
  void destroy(const View& host);

  // `twin_side` is the side of the copy that the twin is on.
  void update(const View& host, Side twin_side, OptionalStream stream);

  // See fundal_twin_of.
  View device_copy(const View& array, int device);
  // The same, but an array that has no device copy stays as it is.
  View device_copy_or_itself(const View& array, int device);

 private:
  std::optional<View> find_device_copy(const View& array, int device);
  Twin twin_holding(const View& host);

  const Traits& traits_;
  AddressTable& table_;
  Allocator& allocator_;
  Locator& locator_;
  Copier& copier_;
  TwinObserver& observer_;
  std::mutex mutex_;
};

}  // namespace fundal
