// What the library keeps for one of the program's communicators, and shares among all that is made on it: a duplicate,
// the routes to the other ranks, and the buffers.
#pragma once

#include <set>
#include <thread>

#include "comm/buffers.hpp"
#include "comm/failures.hpp"
#include "comm/patience.hpp"
#include "comm/transport/routes.hpp"

namespace fundal::mpi {

class Round;

// A rank's part in a vote.
struct Ballot {
  std::optional<Error> failure = std::nullopt;
  std::string choices = {};       // in words, for a message. All ranks must have made the same
  std::span<int64_t> words = {};  // as many on all ranks that have made the same choices
  bool adds = false;              // by wrapping addition; otherwise the highest counts
};

class Comm {
 public:
  // One thread uses a Comm at a time, and holds this meanwhile. Waits let others in.
  using Turn = std::unique_lock<Comm>;

  // Collective the first time. It lasts until the program has freed the communicator, and nothing else holds it.
  static std::shared_ptr<Comm> of(MPI_Comm programs);

  Comm(Runtime& runtime, MPI_Comm programs);
  ~Comm();

  [[nodiscard]] Runtime& runtime() const { return runtime_; }
  [[nodiscard]] MPI_Comm handle() const { return post_->handle(); }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  Post& post() { return *post_; }
  Failures& failures() { return failures_; }
  Buffers& buffers() { return buffers_; }
  Routes& routes() { return routes_; }

  // ---- Collective, in votes.cpp. They fail, and do not wait, if a rank has left because of an earlier failure ----

  // If any rank has a failure, all throw that of the lowest. Otherwise the words of all are combined, in place.
  void vote(const Ballot& ballot);
  void agree(const std::optional<Error>& failure) { vote({failure}); }
  void together(const std::function<void()>& action) { agree(failure_of(action)); }

  // Sends each letter to its rank, and returns those that were sent to this one. No rank need know who writes to it.
  // The ballot is voted on as well.
  Letters deliver(const Letters& letters, const Ballot& ballot = {});

  // The words of every rank, one after another. All give as many.
  Words gather(const Words& words);

  // ---- Waiting ----

  // Takes in messages, and serves the rounds under way.
  void progress();

  // `is_over` gives up by throwing. `place` is for the warning of a long wait.
  void wait_until(const std::function<bool()>& is_over);
  void wait_until(const std::function<bool()>& is_over, const std::function<std::string()>& place);

  // Collective, and never fails for an earlier failure: it is how the ranks recover from one.
  void meet();

  std::set<Round*>& rounds() { return rounds_; }

  // ---- Ending ----

  // From any thread, at any time.
  void release_idle_buffers();

  // Gives up the duplicate, whose messages must still be drained.
  std::unique_ptr<Post> close();

  void lock();
  void unlock();

 private:
  void combine_patiently(std::span<int64_t> words, MPI_Op op);

  Runtime& runtime_;
  std::unique_ptr<Post> post_;
  int rank_;
  int size_;
  Failures failures_;
  Buffers buffers_;
  Routes routes_;
  std::set<Round*> rounds_;
  int64_t notices_settled_ = 0;
  Patience patience_;

  std::mutex mutex_;
  std::atomic<std::thread::id> holder_;
  std::thread::id last_holder_;
};

// The ranks of a communicator that share this rank's node. Collective, with plain MPI calls: vote first.
class Node {
 public:
  explicit Node(const Comm& comm);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node() { MPI_Comm_free(&comm_); }

  // The words of each, in the order of their ranks. All give as many.
  [[nodiscard]] std::vector<Words> gather(const Words& words) const;

 private:
  MPI_Comm comm_ = MPI_COMM_NULL;
};

}  // namespace fundal::mpi
