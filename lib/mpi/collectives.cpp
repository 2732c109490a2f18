#include "mpi/collectives.hpp"

#include <algorithm>
#include <cstring>

namespace fundal::mpi {

void global_reduce(void* result, int reduction, const View* array, fundal_type type, const Communicator& comm,
                   fundal_stream stream) {
  fundal_partial partial{};
  const std::optional<Error> failure = failure_of([&] {
    const View view = resolved(array, "array").view;
    check(fundal_reduce_partly(&partial, reduction, &view, type, stream));
  });

  // A word for failures and one for each type ride along, so that a reduction is one message.
  constexpr std::size_t kFailed = FUNDAL_PARTIAL_WORDS;
  constexpr std::size_t kTypes = FUNDAL_TYPE_COMPLEX_REAL64;
  Words words(partial.words, partial.words + FUNDAL_PARTIAL_WORDS);
  words.resize(kFailed + 1 + kTypes);
  words.at(kFailed + static_cast<std::size_t>(failure ? 0 : type)) = 1;
  comm.combine(words, reduction == FUNDAL_REDUCE_SUM ? MPI_SUM : MPI_MAX);

  if (words[kFailed] != 0) comm.agree(failure);
  if (std::ranges::count(std::span(words).last(kTypes), 0) != kTypes - 1)
    comm.require_alike({type}, "the array's type and kind");
  std::copy_n(words.begin(), FUNDAL_PARTIAL_WORDS, partial.words);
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
