#include "api/guard.hpp"

using namespace fundal;

fundal_status fundal_graph_begin(fundal_stream stream) {
  return guarded(__func__, [&](Runtime& runtime) { runtime.graphs.begin(runtime.streams.find(stream)); });
}

fundal_status fundal_graph_end(fundal_graph* graph, fundal_stream stream) {
  return guarded(__func__, [&](Runtime& runtime) {
    fundal_graph& result = required(graph, "graph");
    result = runtime.graph_handles.add(runtime.graphs.end(runtime.streams.find(stream)));
  });
}

fundal_status fundal_graph_run(fundal_graph graph, fundal_stream stream) {
  return guarded(__func__, [&](Runtime& runtime) {
    runtime.graphs.run(*runtime.graph_handles.get(graph), runtime.streams.find(stream));
    if (stream == nullptr) runtime.late_failures.report();
  });
}

fundal_status fundal_graph_destroy(fundal_graph graph) {
  if (graph == nullptr) return FUNDAL_SUCCESS;
  return guarded(__func__, [&](Runtime& runtime) { runtime.graphs.destroy(*runtime.graph_handles.remove(graph)); });
}
