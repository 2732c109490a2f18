#include "comm/communicator.hpp"

#include <array>
#include <utility>

#include "base/cleanup.hpp"

namespace fundal::mpi {
namespace {

int count_of(std::size_t size) {
  if (!std::in_range<int>(size)) fail(FUNDAL_ERR_INVALID_ARGUMENT, "the pattern is too long to describe");
  return static_cast<int>(size);
}

Words gather_on(MPI_Comm comm, const Words& words) {
  int ranks = 0;
  check_mpi(MPI_Comm_size(comm, &ranks), "MPI_Comm_size");
  Words all(words.size() * static_cast<std::size_t>(ranks));
  const int count = count_of(words.size());
  check_mpi(MPI_Allgather(words.data(), count, MPI_INT64_T, all.data(), count, MPI_INT64_T, comm), "MPI_Allgather");
  return all;
}

}  // namespace

Communicator::Communicator(MPI_Comm comm, Use use) : comm_(comm), use_(use) {
  require_running_mpi();
  if (comm == MPI_COMM_NULL) fail(FUNDAL_ERR_INVALID_ARGUMENT, "the communicator is MPI_COMM_NULL");
  int joins_two_groups = 0;
  check_mpi(MPI_Comm_test_inter(comm, &joins_two_groups), "MPI_Comm_test_inter");
  if (joins_two_groups != 0) fail(FUNDAL_ERR_INVALID_ARGUMENT, "the communicator is an intercommunicator");
  check_mpi(MPI_Comm_rank(comm, &rank_), "MPI_Comm_rank");
  check_mpi(MPI_Comm_size(comm, &size_), "MPI_Comm_size");
  if (use == Use::borrowed) return;
  check_mpi(MPI_Comm_dup(comm, &comm_), "MPI_Comm_dup");
  check_mpi(MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN), "MPI_Comm_set_errhandler");
}

Communicator::~Communicator() {
  if (use_ == Use::duplicate && !mpi_has_ended()) MPI_Comm_free(&comm_);
}

void Communicator::agree(const std::optional<Error>& failure) const {
  int64_t culprit = failure ? rank_ : size_;
  combine({&culprit, 1}, MPI_MIN);
  if (culprit == size_) return;

  const int root = static_cast<int>(culprit);
  std::string message = failure ? failure->what() : "";
  std::array status_and_length{failure ? failure->status() : 0, count_of(message.size())};
  check_mpi(MPI_Bcast(status_and_length.data(), 2, MPI_INT, root, comm_), "MPI_Bcast");
  const auto [status, length] = status_and_length;
  message.resize(static_cast<std::size_t>(length));
  check_mpi(MPI_Bcast(message.data(), length, MPI_CHAR, root, comm_), "MPI_Bcast");
  fail(status, "on rank {}, {}", root, message);
}

void Communicator::require_alike(const Words& words, const std::string& what) const {
  Words first = words;
  check_mpi(MPI_Bcast(first.data(), count_of(first.size()), MPI_INT64_T, 0, comm_), "MPI_Bcast");
  together([&] {
    if (words != first) fail(FUNDAL_ERR_SHAPE_MISMATCH, "{} differ from rank 0's", what);
  });
}

void Communicator::combine(std::span<int64_t> words, MPI_Op op) const {
  MPI_Datatype type = op == MPI_SUM ? MPI_UINT64_T : MPI_INT64_T;
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, words.data(), count_of(words.size()), type, op, comm_), "MPI_Allreduce");
}

Words Communicator::gather(const Words& words) const { return gather_on(comm_, words); }

Words Communicator::gather_on_node(const Words& words) const {
  MPI_Comm node = MPI_COMM_NULL;
  check_mpi(MPI_Comm_split_type(comm_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node), "MPI_Comm_split_type");
  const Cleanup free_node([&] { MPI_Comm_free(&node); });
  return gather_on(node, words);
}

Letters Communicator::deliver(const Letters& letters) const {
  std::vector<int> lengths(static_cast<std::size_t>(size_));
  for (const auto& [peer, words] : letters) lengths.at(static_cast<std::size_t>(peer)) = count_of(words.size());
  check_mpi(MPI_Alltoall(MPI_IN_PLACE, 1, MPI_INT, lengths.data(), 1, MPI_INT, comm_), "MPI_Alltoall");

  Letters arrived;
  std::vector<MPI_Request> requests;
  for (int peer = 0; peer < size_; ++peer) {
    const int length = lengths[static_cast<std::size_t>(peer)];
    if (length == 0) continue;
    Words& words = arrived[peer] = Words(static_cast<std::size_t>(length));
    check_mpi(MPI_Irecv(words.data(), length, MPI_INT64_T, peer, kLetterTag, comm_, &requests.emplace_back()),
              "MPI_Irecv");
  }
  for (const auto& [peer, words] : letters) {
    if (words.empty()) continue;
    check_mpi(
        MPI_Isend(words.data(), count_of(words.size()), MPI_INT64_T, peer, kLetterTag, comm_, &requests.emplace_back()),
        "MPI_Isend");
  }
  check_mpi(MPI_Waitall(count_of(requests.size()), requests.data(), MPI_STATUSES_IGNORE), "MPI_Waitall");
  return arrived;
}

}  // namespace fundal::mpi
