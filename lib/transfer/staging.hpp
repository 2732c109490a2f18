// Copies that pass through pinned buffers: pageable memory to or from a GPU, and between GPUs that are not peers.
//
// The copy is cut into boxes, which several threads pull through their lanes. A buffer holds its box in the host's
// order, so the CPU only moves runs, and the GPU does any rearranging.
#pragma once

#include "system/workers.hpp"
#include "transfer/lanes.hpp"
#include "transfer/launcher.hpp"
#include "views/boxes.hpp"

namespace fundal {

class Staging {
 public:
  Staging(Backend& backend, Pools& pools, Launcher& launcher, Workers& workers)
      : backend_(backend), launcher_(launcher), workers_(workers), lanes_(backend, pools) {}

  // Earlier work on both sides must have finished. So has the copy when this returns.
  void copy(const StridedCopy& copy, Endpoints ends);

  Lanes& lanes() { return lanes_; }

 private:
  struct Job {
    Endpoints ends;
    Boxes boxes;
    Tickets tickets;
    int64_t bytes;
  };

  void work_on(Job& job, bool uploading);
  void copy_unpinned(const StridedCopy& box, Endpoints ends);
  void upload(Job& job, Lanes::Lease& lane, std::optional<int64_t> box);
  void download(Job& job, Lanes::Lease& lane, std::optional<int64_t> box);
  void drain(const Job& job, const StridedCopy& from_buffer);

  Backend& backend_;
  Launcher& launcher_;
  Workers& workers_;
  Lanes lanes_;
};

}  // namespace fundal
