// A GPU without a GPU, and as unforgiving: the host cannot touch its memory, and its streams run as late as they may.
#pragma once

#include <memory>
#include <mutex>

#include "backend/backend.hpp"
#include "backend/emulated/hidden_memory.hpp"
#include "backend/emulated/late_streams.hpp"

namespace fundal {

constexpr int64_t kEmulatedDeviceBytes = 8 * GiB;

// The back end's insides, for the program's own loops. Queued work runs with the mutex held.
struct Emulator {
  std::recursive_mutex& mutex;
  HiddenMemory& memory;
  LateStreams& streams;
};

Emulator emulator_of(Backend& emulated);

// Devices 0 and 1 are peers, 2 and 3, and so on.
std::unique_ptr<Backend> open_emulated_backend(int devices);

}  // namespace fundal
