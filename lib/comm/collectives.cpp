#include "comm/collectives.hpp"

#include <algorithm>
#include <cstring>

#include "base/required.hpp"
#include "runtime/runtime.hpp"

namespace fundal::mpi {

void global_reduce(void* result, int reduction, const View* array, fundal_type type, const Communicator& comm,
                   fundal_stream stream) {
  Runtime& running = runtime();
  OptionalStream queue;
  comm.together([&] { queue = running.streams.find(stream); });
  Submission::run(running.services, queue, [&](Submission& call) {
    int64_t number = 0;
    std::optional<Reduction> checked;
    comm.together([&] {
      running.locator.require_host_memory(Span::at(&required(static_cast<std::byte*>(result), "result"), 1), "result");
      const Operand source = call.source(required(array, "array"), type, "array");
      const fundal_type wanted = result_type(reduction, type);
      const auto bytes = static_cast<std::size_t>(reducible_type(wanted, false).number_bytes);
      checked.emplace(call, Operand{{}, dense_view(&number, bytes, 0, nullptr), wanted}, source, reduction);
    });
    comm.require_alike({reduction, type}, "the reduction and the array's type");
    running.reducer.run(call, *checked, [&](Submission&, const Operand& words, bool adds) {
      Words on_host(static_cast<std::size_t>(element_count(words.view)));
      const Operand copy{{}, dense_like(words.view, on_host.data()), words.type};
      call.copy(copy, words);
      comm.combine(on_host, adds ? MPI_SUM : MPI_MAX);
      call.copy(words, copy);
    });
    std::memcpy(result, &number, checked->dst.view.element_size);
  });
}

int ranks_per_device(const Communicator& comm) {
  fundal_process_facts facts{};
  comm.together([&] { check(fundal_get_process_facts(&facts)); });
  Words ours(sizeof facts.device_address / sizeof(int64_t));
  std::memcpy(ours.data(), facts.device_address, sizeof facts.device_address);

  const Words on_node = comm.gather_on_node(ours);
  int count = 0;
  for (auto theirs = on_node.begin(); theirs != on_node.end(); theirs += std::ssize(ours)) {
    if (std::equal(ours.begin(), ours.end(), theirs)) ++count;
  }
  return count;
}

}  // namespace fundal::mpi
