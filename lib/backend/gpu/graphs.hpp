// The vendor's graph capture. The queue's device is current.
#pragma once

#include "backend/gpu/devices.hpp"

namespace fundal::gpu_graphs {

// As in Backend.
int64_t capture_of(Queue queue);
NativeGraph end_capture(Queue queue);
void launch(Queue queue, NativeGraph graph);
void destroy(NativeGraph graph);
void hold_for_capture(Queue queue, std::shared_ptr<void> token);

}  // namespace fundal::gpu_graphs
