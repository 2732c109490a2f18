#include "comm/comm.hpp"

#include "comm/lifetimes.hpp"
#include "comm/round.hpp"

namespace fundal::mpi {

Comm::Comm(Runtime& runtime, MPI_Comm programs)
    : runtime_(runtime),
      post_(std::make_unique<Post>(programs)),
      rank_(post_->rank()),
      size_(post_->size()),
      failures_(*post_),
      buffers_(runtime),
      routes_(*this),
      patience_(rank_, runtime.settings.stall_seconds) {}

Comm::~Comm() {
  if (post_) best_effort([&] { drain_in_background(close()); });
}

void Comm::progress() {
  if (size_ == 1 || !post_->poll()) return;
  failures_.read_notices();
  routes_.read_receipts();
  for (Round* round : rounds_) round->read_headers();
}

void Comm::wait_until(const std::function<bool()>& is_over) {
  wait_until(is_over, [] { return "a call that needs all ranks, such as a create, a reduction or one on a file"; });
}

void Comm::wait_until(const std::function<bool()>& is_over, const std::function<std::string()>& place) {
  // Ranks often outnumber the cores, and not every MPI gives way by itself.
  constexpr int kPollsBeforeYielding = 64;
  std::optional<Patience::Clock::time_point> yielding_since;
  for (int polls = 0; !is_over(); polls = std::min(polls + 1, kPollsBeforeYielding)) {
    if (polls == kPollsBeforeYielding) {
      unlock();
      std::this_thread::yield();
      lock();
      if (!yielding_since) yielding_since = Patience::Clock::now();
      patience_.warn_if_spent(*yielding_since, place);
    }
    progress();
  }
}

void Comm::meet() {
  if (size_ == 1) return;
  int64_t notices = failures_.notices_sent();
  combine_patiently({&notices, 1}, MPI_SUM);
  if (notices == notices_settled_) return;

  wait_until([&] { return failures_.notices_heard() >= notices; });
  notices_settled_ = notices;
  int64_t is_troubled = failures_.is_troubled() ? 1 : 0;
  combine_patiently({&is_troubled, 1}, MPI_MAX);
  if (is_troubled == 0) return;

  Words standings = failures_.standings();
  combine_patiently(standings, MPI_MAX);
  failures_.recover(standings);
  notices_settled_ = 0;
  routes_.stop_reading();
  while (!post_->drain()) std::this_thread::yield();
  check_mpi(MPI_Barrier(handle()), "MPI_Barrier");  // or a slower rank would throw our next letter away
  routes_.forget_loans();
}

void Comm::combine_patiently(std::span<int64_t> words, MPI_Op op) {
  MPI_Request request = MPI_REQUEST_NULL;
  check_mpi(
      MPI_Iallreduce(MPI_IN_PLACE, words.data(), static_cast<int>(words.size()), MPI_INT64_T, op, handle(), &request),
      "MPI_Iallreduce");
  wait_until([&] {
    int is_done = 0;
    check_mpi(MPI_Test(&request, &is_done, MPI_STATUS_IGNORE), "MPI_Test");
    return is_done != 0;
  });
}

void Comm::release_idle_buffers() {
  const std::thread::id caller = std::this_thread::get_id();
  if (holder_ == caller || !mutex_.try_lock()) return;
  holder_ = caller;
  const Turn turn(*this, std::adopt_lock);
  // Peers may still be reading. Only a thread that has called MPI for us is sure to be allowed to ask them.
  if (post_ && last_holder_ == caller) best_effort([&] { routes_.await_receipts(); });
  routes_.stop_reading();
  buffers_.release_idle();
}

std::unique_ptr<Post> Comm::close() {
  best_effort([&] { routes_.stop_reading(); });
  return std::move(post_);
}

void Comm::lock() {
  mutex_.lock();
  holder_ = last_holder_ = std::this_thread::get_id();
}

void Comm::unlock() {
  holder_ = std::thread::id();
  mutex_.unlock();
}

Node::Node(const Comm& comm) {
  check_mpi(MPI_Comm_split_type(comm.handle(), MPI_COMM_TYPE_SHARED, comm.rank(), MPI_INFO_NULL, &comm_),
            "MPI_Comm_split_type");
}

std::vector<Words> Node::gather(const Words& words) const {
  int ranks = 0;
  check_mpi(MPI_Comm_size(comm_, &ranks), "MPI_Comm_size");
  Words all(words.size() * static_cast<std::size_t>(ranks));
  const int count = static_cast<int>(words.size());
  check_mpi(MPI_Allgather(words.data(), count, MPI_INT64_T, all.data(), count, MPI_INT64_T, comm_), "MPI_Allgather");
  std::vector<Words> by_rank;
  for (auto first = all.begin(); first != all.end(); first += count) by_rank.emplace_back(first, first + count);
  return by_rank;
}

}  // namespace fundal::mpi
