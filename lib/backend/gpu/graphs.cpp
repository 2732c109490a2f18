#include "backend/gpu/graphs.hpp"

#include "base/cleanup.hpp"

namespace fundal::gpu_graphs {
namespace {

// For a capture whose number the vendor will not tell: one that is spoilt, or that only involves the null stream.
constexpr int64_t kSomeCapture = -1;

}  // namespace

int64_t capture_of(Queue queue) {
  GPU(StreamCaptureStatus) status = GPU(StreamCaptureStatusNone);
  const vendor::Status answer = vendor::capture_status(stream_of(queue), status);
  if (is_expected(answer, GPU(ErrorStreamCaptureImplicit), "asking about a stream")) return kSomeCapture;
  if (status != GPU(StreamCaptureStatusActive)) return status == GPU(StreamCaptureStatusNone) ? 0 : kSomeCapture;

  unsigned long long number = 0;
  GPU(Graph_t) graph = nullptr;
  check(vendor::capture_info(stream_of(queue), number, graph), "asking about a capture");
  return static_cast<int64_t>(number) + 1;
}

NativeGraph end_capture(Queue queue) {
  GPU(Graph_t) graph = nullptr;
  check(GPU(StreamEndCapture)(stream_of(queue), &graph), "ending a capture");
  const Cleanup destroy([&] { static_cast<void>(GPU(GraphDestroy)(graph)); });
  GPU(GraphExec_t) ready = nullptr;
  check(GPU(GraphInstantiateWithFlags)(&ready, graph, 0), "preparing a graph");
  return ready;
}

void hold_for_capture([[maybe_unused]] Queue queue, std::shared_ptr<void> token) {
  using Token = std::shared_ptr<void>;
  // Left to the vendor from here on; where it has no user objects, for good.
  [[maybe_unused]] auto* const held = new Token(std::move(token));
#if FUNDAL_HAS_USER_OBJECTS
  unsigned long long number = 0;
  GPU(Graph_t) graph = nullptr;
  GPU(UserObject_t) object = nullptr;
  const auto drop = [](void* kept) { delete static_cast<Token*>(kept); };
  Cleanup undo([&] { drop(held); });
  check(vendor::capture_info(stream_of(queue), number, graph), "asking about a capture");
  check(GPU(UserObjectCreate)(&object, held, drop, 1, GPU(UserObjectNoDestructorSync)), "keeping memory for a graph");
  undo.cancel();
  check(GPU(GraphRetainUserObject)(graph, object, 1, GPU(GraphUserObjectMove)), "keeping memory for a graph");
#endif
}

}  // namespace fundal::gpu_graphs
