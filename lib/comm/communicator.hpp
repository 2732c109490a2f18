// The ranks that take part, and the ways in which they agree.
#pragma once

#include <map>
#include <vector>

#include "comm/core.hpp"
#include "comm/mpi_state.hpp"

namespace fundal::mpi {

using Words = std::vector<int64_t>;
using Letters = std::map<int, Words>;  // by rank

// Members that talk to other ranks are collective.
class Communicator {
 public:
  enum class Use {
    borrowed,   // for collective calls alone
    duplicate,  // so that our messages cannot meet the program's, and MPI returns its errors to us
  };

  Communicator(MPI_Comm comm, Use use);
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator();

  [[nodiscard]] MPI_Comm handle() const { return comm_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  // If any rank has a failure, all throw that of the lowest.
  void agree(const std::optional<Error>& failure) const;
  void together(const std::function<void()>& action) const { agree(failure_of(action)); }

  // Refuses words that are not those of rank 0. All give as many.
  void require_alike(const Words& words, const std::string& what) const;

  // Word by word, in place. Sums wrap.
  void combine(std::span<int64_t> words, MPI_Op op) const;

  // The words of every rank, one after another. All give as many.
  [[nodiscard]] Words gather(const Words& words) const;
  [[nodiscard]] Words gather_on_node(const Words& words) const;

  // Sends each letter to its rank, and returns those that were sent to this one.
  [[nodiscard]] Letters deliver(const Letters& letters) const;

  // The tag that deliver uses. Higher ones are free.
  static constexpr int kLetterTag = 0;

 private:
  MPI_Comm comm_;
  Use use_;
  int rank_ = 0;
  int size_ = 0;
};

}  // namespace fundal::mpi
