#include "operations/graphs.hpp"

#include "base/text.hpp"

namespace fundal {

void Graphs::begin(OptionalStream stream) {
  if (!stream || is_default_stream(stream->stream)) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "the stream is null or a default stream, which cannot be captured; create one");
  }
  require_uncaptured(*stream, "beginning another capture");
  const std::shared_ptr<Graph> graph(new Graph{stream->device, Dependencies(registry_), stream->stream});
  const int64_t capture = waits_.begin_capture(*stream).capture;
  const std::scoped_lock lock(mutex_);
  // The program may have ended an earlier capture on this stream with the vendor's call.
  std::erase_if(capturing_, [&](const auto& entry) { return entry.second->origin == stream->stream; });
  capturing_[capture] = graph;
}

std::shared_ptr<Graph> Graphs::end(OptionalStream stream) {
  std::unique_lock lock(mutex_);
  // By stream, as a spoilt capture may no longer tell its number.
  const auto found = std::ranges::find_if(
      capturing_, [&](const auto& entry) { return stream && entry.second->origin == stream->stream; });
  if (found == capturing_.end()) fail(FUNDAL_ERR_INVALID_ARGUMENT, "no capture has been begun on this stream");
  std::shared_ptr<Graph> graph = capturing_.extract(found).mapped();
  lock.unlock();
  graph->native = backend_.end_capture(*stream);
  return graph;
}

void Graphs::run(Graph& graph, OptionalStream stream) {
  if (stream) require_uncaptured(*stream, "running a graph");
  const std::scoped_lock lock(graph.mutex);
  if (graph.native == nullptr) fail(FUNDAL_ERR_INVALID_ARGUMENT, "the graph has been destroyed");
  graph.dependencies.require_live("the graph was captured");
  const Endpoint home{{Space::device, graph.device}};
  executor_.in_order({home, home}, stream, [&](Queue queue) { backend_.launch_graph(queue, graph.native); });
}

void Graphs::destroy(Graph& graph) {
  const std::scoped_lock lock(graph.mutex);
  backend_.destroy_graph(graph.device, std::exchange(graph.native, nullptr));
}

}  // namespace fundal
