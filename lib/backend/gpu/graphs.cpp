#include "backend/gpu/graphs.hpp"

#include <map>

#include "base/cleanup.hpp"

namespace fundal::gpu_graphs {
namespace {

// For a capture whose number the vendor will not tell: one that is spoilt, or that only involves the null stream.
constexpr int64_t kSomeCapture = -1;

GPU(GraphExec_t) graph_of(NativeGraph graph) { return static_cast<GPU(GraphExec_t)>(graph); }

using Token = std::shared_ptr<void>;

// HIP before 6.2 cannot say when a graph has gone, so we keep its memory: for our own graphs until they are destroyed,
// and for the program's for good.
struct Kept {
  std::vector<Token> tokens;
  GPU(Event_t) last_run = nullptr;
};

struct KeptMemory {
  std::mutex mutex;
  std::map<int64_t, Kept> by_capture;
  std::map<NativeGraph, Kept> by_graph;
};

KeptMemory& kept_memory() {
  static auto* const memory = new KeptMemory;  // never destroyed, like the pools that the tokens belong to
  return *memory;
}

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
  const std::scoped_lock lock(kept_memory().mutex);
  if (auto kept = kept_memory().by_capture.extract(queue.capture))
    kept_memory().by_graph[ready] = std::move(kept.mapped());
  return ready;
}

void launch(Queue queue, NativeGraph graph) {
  check(GPU(GraphLaunch)(graph_of(graph), stream_of(queue)), "launching a graph");
  const std::scoped_lock lock(kept_memory().mutex);
  const auto kept = kept_memory().by_graph.find(graph);
  if (kept == kept_memory().by_graph.end()) return;
  GPU(Event_t)& last_run = kept->second.last_run;
  if (last_run == nullptr) check(GPU(EventCreateWithFlags)(&last_run, GPU(EventDisableTiming)), "launching a graph");
  check(GPU(EventRecord)(last_run, stream_of(queue)), "launching a graph");
}

void destroy(NativeGraph graph) {
  std::unique_lock lock(kept_memory().mutex);
  const auto kept = kept_memory().by_graph.extract(graph);
  lock.unlock();
  if (kept && kept.mapped().last_run != nullptr) {
    check(GPU(EventSynchronize)(kept.mapped().last_run), "destroying a graph");
    check(GPU(EventDestroy)(kept.mapped().last_run), "destroying a graph");
  }
  check(GPU(GraphExecDestroy)(graph_of(graph)), "destroying a graph");
}

void hold_for_capture(Queue queue, std::shared_ptr<void> token) {
#if FUNDAL_HAS_USER_OBJECTS
  auto* const held = new Token(std::move(token));  // left to the vendor from here on
  unsigned long long number = 0;
  GPU(Graph_t) graph = nullptr;
  GPU(UserObject_t) object = nullptr;
  const auto drop = [](void* kept) { delete static_cast<Token*>(kept); };
  Cleanup undo([&] { drop(held); });
  check(vendor::capture_info(stream_of(queue), number, graph), "asking about a capture");
  check(GPU(UserObjectCreate)(&object, held, drop, 1, GPU(UserObjectNoDestructorSync)), "keeping memory for a graph");
  undo.cancel();
  check(GPU(GraphRetainUserObject)(graph, object, 1, GPU(GraphUserObjectMove)), "keeping memory for a graph");
#else
  const std::scoped_lock lock(kept_memory().mutex);
  kept_memory().by_capture[queue.capture].tokens.push_back(std::move(token));
#endif
}

}  // namespace fundal::gpu_graphs
