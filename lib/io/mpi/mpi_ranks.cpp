#include "io/mpi/mpi_ranks.hpp"

#include <array>

#include "base/cleanup.hpp"
#include "base/text.hpp"
#include "fundal_mpi.h"
#include "system/task.hpp"

namespace fundal::io {
namespace {

void check_mpi(int code) {
  if (code != MPI_SUCCESS) fail(FUNDAL_ERR_BACKEND, "MPI has failed with code {}", code);
}

void check_call(fundal_status status) {
  if (status != FUNDAL_SUCCESS) throw Error(status, detail_of(fundal_last_error()));
}

bool mpi_has_ended() {
  int ended = 0;
  MPI_Finalized(&ended);
  return ended != 0;
}

void require_running_mpi() {
  int started = 0;
  MPI_Initialized(&started);
  if (started == 0 || mpi_has_ended()) fail(FUNDAL_ERR_INVALID_ARGUMENT, "MPI is not running");
}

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
  explicit MpiRanks(MPI_Comm comm) {
    require_running_mpi();
    if (comm == MPI_COMM_NULL) fail(FUNDAL_ERR_INVALID_ARGUMENT, "the communicator is MPI_COMM_NULL");
    check_mpi(MPI_Comm_dup(comm, &comm_));
    MPI_Comm_rank(comm_, &rank_);
    MPI_Comm_size(comm_, &size_);
    MPI_Comm node = MPI_COMM_NULL;
    check_mpi(MPI_Comm_split_type(comm_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
    MPI_Comm_size(node, &on_node_);
    MPI_Comm_free(&node);
    [[maybe_unused]] static const int key = finish_files_in_finalize();
  }
  ~MpiRanks() override {
    if (!mpi_has_ended()) MPI_Comm_free(&comm_);
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  [[nodiscard]] int size_on_node() const override { return on_node_; }

  // After MPI_Finalize a rank can still close a file, and wait for its own part.
  void together(const std::function<void()>& action) const override {
    if (mpi_has_ended()) return action();
    fundal_status status = FUNDAL_SUCCESS;
    std::string message;
    try {
      action();
    } catch (...) {
      status = current_failure().status;
      message = current_failure().detail;
    }
    int culprit = status != FUNDAL_SUCCESS ? rank_ : size_;
    check_mpi(MPI_Allreduce(MPI_IN_PLACE, &culprit, 1, MPI_INT, MPI_MIN, comm_));
    if (culprit == size_) return;
    check_mpi(MPI_Bcast(&status, 1, MPI_INT, culprit, comm_));
    fail(status, "on rank {}, {}", culprit, broadcast_from(culprit, message));
  }

  [[nodiscard]] Words gather(const Words& words) const override {
    require_running_mpi();
    Words all(words.size() * static_cast<std::size_t>(size_));
    const int count = static_cast<int>(words.size());
    check_mpi(MPI_Allgather(words.data(), count, MPI_INT64_T, all.data(), count, MPI_INT64_T, comm_));
    return all;
  }

  [[nodiscard]] std::string broadcast(std::string bytes) const override { return broadcast_from(0, std::move(bytes)); }

  void redistribute(const Placed& dst, const Placed& src, fundal_stream stream) const override {
    const Bounds had(src.box);
    const Bounds wanted(dst.box);
    fundal_redistribution plan = nullptr;
    check_call(fundal_redistribution_create(&plan, comm_, static_cast<int>(src.box.size()), had.lower.data(),
                                            had.upper.data(), wanted.lower.data(), wanted.upper.data(), 0, nullptr));
    const Cleanup destroy([&] { fundal_redistribution_destroy(plan); });
    together([&] { check_call(fundal_redistribution_run(plan, &dst.view, &src.view, FUNDAL_TYPE_OTHER, stream)); });
  }

 private:
  [[nodiscard]] std::string broadcast_from(int root, std::string bytes) const {
    require_running_mpi();
    int length = static_cast<int>(bytes.size());
    check_mpi(MPI_Bcast(&length, 1, MPI_INT, root, comm_));
    bytes.resize(static_cast<std::size_t>(length));
    check_mpi(MPI_Bcast(bytes.data(), length, MPI_CHAR, root, comm_));
    return bytes;
  }

  MPI_Comm comm_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
  int on_node_ = 0;
};

}  // namespace

std::unique_ptr<Ranks> ranks_of(MPI_Comm comm) { return std::make_unique<MpiRanks>(comm); }

std::unique_ptr<Ranks> ranks_of_fortran(MPI_Fint comm) {
  require_running_mpi();
  return ranks_of(MPI_Comm_f2c(comm));
}

}  // namespace fundal::io
