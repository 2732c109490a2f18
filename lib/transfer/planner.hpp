// The decisions about a copy, as pure functions.
#pragma once

#include <optional>
#include <variant>

#include "backend/backend.hpp"
#include "kernels/run_kernel.hpp"
#include "kernels/transpose/tile_plan.hpp"

namespace fundal {

// Where one side of a copy lives.
struct Endpoint {
  Place place;
  bool partly_pinned = false;  // counts as pageable, and GPU runtimes refuse it
};

struct Endpoints {
  Endpoint dst;
  Endpoint src;

  [[nodiscard]] bool any_in(Space space) const { return dst.place.space == space || src.place.space == space; }
  [[nodiscard]] bool any_on_gpu() const { return dst.place.on_gpu() || src.place.on_gpu(); }
  [[nodiscard]] bool on_two_devices() const {
    return dst.place.space == Space::device && src.place.space == Space::device && dst.place.device != src.place.device;
  }
};

enum class Route {
  cpu,            // host to host, beside a GPU
  engine,         // by the back end's copy or its kernels, in a stream's order
  vendor_staged,  // a flat copy of pageable memory, where the GPU runtime stages as fast as we can
  staged,         // through our pinned buffers
};

struct Circumstances {
  bool has_own_memory;
  bool on_stream;
  bool peer_access;  // between the two sides, if they are on two devices
  int threads;
};

Route choose_route(const StridedCopy& copy, Endpoints ends, Circumstances circumstances);

// The stream can serve if it is on a device that holds a side, or if no side is tied to a device.
bool can_serve(Queue stream, Endpoints ends);

// The device that should do a blocking copy; nothing if any can.
std::optional<int> natural_device(Endpoints ends);

using KernelPlan = std::variant<RunPlan, TilePlan>;

// `leading` is the side on which scattered accesses cost most.
KernelPlan plan_kernel(const StridedCopy& copy, Side leading, int warp_threads);

}  // namespace fundal
