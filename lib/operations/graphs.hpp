// Captures that the library was asked to begin, and the graphs that come of them.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "operations/dependencies.hpp"
#include "transfer/executor.hpp"

namespace fundal {

struct Graph {
  int device;
  Dependencies dependencies;
  NativeStream origin = nullptr;
  NativeGraph native = nullptr;  // null until the capture has ended, and once the graph has been destroyed
  std::mutex mutex = {};
};

class Graphs {
 public:
  Graphs(Backend& backend, Waits& waits, Registry& registry, Executor& executor)
      : backend_(backend), waits_(waits), registry_(registry), executor_(executor) {}

  void begin(OptionalStream stream);
  std::shared_ptr<Graph> end(OptionalStream stream);
  void run(Graph& graph, OptionalStream stream);
  void destroy(Graph& graph);

  // If the stream is capturing one of our graphs, that will refuse to run once this memory has been freed.
  template <class Memory>
  void note_use(OptionalStream stream, const Memory& memory) {
    if (!stream || stream->capture == 0) return;
    const std::scoped_lock lock(mutex_);
    const auto found = capturing_.find(stream->capture);
    if (found != capturing_.end()) found->second->dependencies.add(memory);
  }

 private:
  Backend& backend_;
  Waits& waits_;
  Registry& registry_;
  Executor& executor_;
  std::mutex mutex_;
  std::map<int64_t, std::shared_ptr<Graph>> capturing_;  // by the capture's number
};

}  // namespace fundal
