#include "comm/collectives.hpp"

#include <algorithm>
#include <cstring>

namespace fundal::mpi {

void global_reduce(void* result, int reduction, const View* array, fundal_type type, const Communicator& comm,
                   fundal_stream stream) {
  fundal_partial partial{};
  const std::optional<Error> failure = failure_of([&] {
    const View view = resolved(array, type, "array").view;
    check(fundal_reduce_partly(&partial, reduction, &view, type, stream));
  });

  // Ranks must agree before they may differ in MPI's operation. Extremes ride along, and need no second message.
  const Words choices{reduction, type};
  Words words{failure ? 1 : 0, choices[0], choices[1], -choices[0], -choices[1]};
  const std::ptrdiff_t header = std::ssize(words);
  if (reduction != FUNDAL_REDUCE_SUM) words.insert(words.end(), std::begin(partial.words), std::end(partial.words));
  words.resize(static_cast<std::size_t>(header) + FUNDAL_PARTIAL_WORDS);
  comm.combine(words, MPI_MAX);
  if (words[0] != 0) comm.agree(failure);
  if (words[1] != -words[3] || words[2] != -words[4]) comm.require_alike(choices, "the reduction and the array's type");

  if (reduction == FUNDAL_REDUCE_SUM) {
    comm.combine(partial.words, MPI_SUM);
  } else {
    std::copy(words.begin() + header, words.end(), partial.words);
  }
  check(fundal_reduce_finish(result, reduction, &partial, type));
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
