// Lets the program's OpenMP and OpenACC loops reach our memory.
//
// Those runtimes look every address up in a table of their own, so each slab and twin is entered there. One that is
// loaded later, as by a Python module, is told of them all at our next call. Without one, all of this does nothing.
#pragma once

#include <atomic>
#include <list>
#include <map>
#include <mutex>

#include "interop/offload_link.hpp"
#include "memory/pools.hpp"
#include "objects/twins.hpp"
#include "system/libraries.hpp"

namespace fundal {

class Bridge final : public SlabObserver, public TwinObserver {
 public:
  Bridge(Backend& backend, BridgeRules rules, bool enabled)
      : backend_(backend), rules_(std::move(rules)), on_gpu_(rules_.side == LoopSide::gpu), enabled_(enabled) {}

  void notice_new_runtimes() {
    if (enabled_ && libraries_loaded() != libraries_seen_.load(std::memory_order_acquire)) search();
  }

  // Sends the calling thread's loops to the side where our memory is.
  void select(int device);

  // Whether an offload runtime in this process can run loops on that device.
  bool reaches(int device);

  // The device that the program has chosen for its loops, or 0.
  int default_device();

  // Nothing if OpenACC loops do not run on that device.
  std::optional<NativeStream> stream_of_queue(int device, int queue);

  void slab_added(int device, Span slab) override;
  void slab_leaving(Span slab) override;
  bool loops_use_host_arrays(int device) override;
  void twin_added(const Twin& twin) override;
  void twin_leaving(const Twin& twin) override;
  std::byte* mapped_address(int device, void* host) override;

 private:
  using Key = std::pair<int64_t, bool>;  // a managed array may be in a slab and have a twin

  void search();
  void remove(Key key);
  static void enter_or_warn(OffloadLink& link, const Mapping& mapping);

  Backend& backend_;
  BridgeRules rules_;
  bool on_gpu_;
  bool enabled_;
  std::atomic<std::uint64_t> libraries_seen_{0};
  std::mutex mutex_;
  std::list<OffloadLink> links_;
  std::map<Key, Mapping> mappings_;
  std::optional<int> selected_;
};

}  // namespace fundal
