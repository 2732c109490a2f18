#include "io/mpi/mpi_ranks.hpp"

#include "comm/calls/redistribution.hpp"
#include "system/task.hpp"

namespace fundal::io {
namespace {

using mpi::Comm;

// A launcher need not let a rank live long after MPI_Finalize, which begins by deleting MPI_COMM_SELF's attributes.
int finish_files_in_finalize() {
  const auto on_delete = [](MPI_Comm, int, void*, void*) -> int {
    best_effort([] { Task([] {}).wait(); });
    return MPI_SUCCESS;
  };
  int key = MPI_KEYVAL_INVALID;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
  return key;
}

// Inclusive, as redistributions take them.
struct Bounds {
  Words lower;
  Words upper;

  explicit Bounds(const GlobalBox& box) {
    for (const Span along : box) {
      lower.push_back(along.begin);
      upper.push_back(along.end - 1);
    }
  }
};

class MpiRanks final : public Ranks {
 public:
  explicit MpiRanks(MPI_Comm programs) : comm_(Comm::of(programs)), member_(comm_, "file") {
    const Comm::Turn turn(*comm_);
    on_node_ = static_cast<int>(mpi::Node(*comm_).gather({0}).size());
    [[maybe_unused]] static const int key = finish_files_in_finalize();
  }

  [[nodiscard]] int rank() const override { return comm_->rank(); }
  [[nodiscard]] int size() const override { return comm_->size(); }
  [[nodiscard]] int size_on_node() const override { return on_node_; }

  void together(const std::function<void()>& action) const override {
    // After MPI_Finalize a rank can still close a file, and wait for its own part.
    if (mpi::mpi_has_ended()) return action();
    const std::optional<Error> failure = mpi::failure_of(action);
    const Comm::Turn turn(*comm_);
    comm_->meet();  // a checkpoint should outlive a failed exchange
    comm_->agree(failure);
  }

  [[nodiscard]] Words gather(const Words& words) const override {
    mpi::require_running_mpi();
    const Comm::Turn turn(*comm_);
    return comm_->gather(words);
  }

  // As a vote for the highest of each byte, in which the others give zeros.
  [[nodiscard]] std::string broadcast(std::string bytes) const override {
    mpi::require_running_mpi();
    if (rank() != 0) bytes.clear();
    const Comm::Turn turn(*comm_);
    int64_t length = std::ssize(bytes);
    comm_->vote({.words = {&length, 1}});
    Words words(static_cast<std::size_t>(length));
    std::ranges::transform(bytes, words.begin(), [](char byte) { return static_cast<unsigned char>(byte); });
    comm_->vote({.words = words});
    return {words.begin(), words.end()};
  }

  void redistribute(const Placed& dst, const Placed& src, fundal_stream stream) const override {
    const Bounds had(src.box);
    const Bounds wanted(dst.box);
    mpi::Redistribution plan(comm_, static_cast<int>(src.box.size()), {had.lower.data(), had.upper.data()},
                             {wanted.lower.data(), wanted.upper.data()}, 0, nullptr);
    const Cleanup leave([&] { plan.leave(); });
    together([&] { plan.run(&dst.view, &src.view, FUNDAL_TYPE_OTHER, {stream}); });
  }

 private:
  std::shared_ptr<Comm> comm_;
  mpi::Member member_;  // keeps the buffers from one redistribution to the next
  int on_node_ = 0;
};

}  // namespace

std::unique_ptr<Ranks> ranks_of(MPI_Comm comm) { return std::make_unique<MpiRanks>(comm); }

std::unique_ptr<Ranks> ranks_of_fortran(MPI_Fint comm) {
  mpi::require_running_mpi();
  return ranks_of(MPI_Comm_f2c(comm));
}

}  // namespace fundal::io
