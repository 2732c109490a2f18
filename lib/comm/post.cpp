#include "comm/post.hpp"

#include <climits>
#include <utility>

#include "base/text.hpp"

namespace fundal::mpi {
namespace {

constexpr int kLetterTag = 0;
constexpr int kAddressWords = 4;

// MPI counts in int, so a longer message is counted in blocks.
class Extent {
 public:
  explicit Extent(int64_t bytes) : count_(bytes) {
    if (bytes <= INT_MAX) return;
    count_ = ceil_div(bytes, Post::kPadding);
    if (count_ > INT_MAX) fail(FUNDAL_ERR_INVALID_ARGUMENT, "a message of {} is too long for MPI", size_text(bytes));
    check_mpi(MPI_Type_contiguous(Post::kPadding, MPI_BYTE, &type_), "MPI_Type_contiguous");
    check_mpi(MPI_Type_commit(&type_), "MPI_Type_commit");
  }
  Extent(const Extent&) = delete;
  Extent& operator=(const Extent&) = delete;
  ~Extent() {
    if (type_ != MPI_BYTE) MPI_Type_free(&type_);
  }

  [[nodiscard]] int count() const { return static_cast<int>(count_); }
  [[nodiscard]] MPI_Datatype type() const { return type_; }

 private:
  int64_t count_;
  MPI_Datatype type_ = MPI_BYTE;
};

// Receives a message that has arrived with this tag, if there is one.
std::optional<Words> receive_any(MPI_Comm comm, int tag, int& peer) {
  int has_arrived = 0;
  MPI_Message message = MPI_MESSAGE_NULL;
  MPI_Status status;
  check_mpi(MPI_Improbe(MPI_ANY_SOURCE, tag, comm, &has_arrived, &message, &status), "MPI_Improbe");
  if (has_arrived == 0) return std::nullopt;
  peer = status.MPI_SOURCE;
  MPI_Count bytes = 0;
  check_mpi(MPI_Get_elements_x(&status, MPI_BYTE, &bytes), "MPI_Get_elements_x");
  Words words(static_cast<std::size_t>(ceil_div(bytes, sizeof(int64_t))));
  const Extent extent(bytes);
  check_mpi(MPI_Mrecv(words.data(), extent.count(), extent.type(), &message, MPI_STATUS_IGNORE), "MPI_Mrecv");
  return words;
}

}  // namespace

Post::Post(MPI_Comm programs) {
  // MPI has few communicators, and by default would end the job for want of another.
  const ReturningErrors returning(programs);
  check_mpi(MPI_Comm_dup(programs, &comm_), "MPI_Comm_dup");

  check_mpi(MPI_Comm_rank(comm_, &rank_), "MPI_Comm_rank");
  check_mpi(MPI_Comm_size(comm_, &size_), "MPI_Comm_size");
  int* most_tag = nullptr;
  int is_known = 0;
  check_mpi(MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &most_tag, &is_known), "MPI_Comm_get_attr");
  most_tag_ = is_known != 0 ? *most_tag : SHRT_MAX;
}

Post::~Post() {
  if (!mpi_has_ended()) MPI_Comm_free(&comm_);
}

Post::Done Post::send_letter(const Address& to, std::span<const int64_t> words, decltype(MPI_Isend)* send_call) {
  if (to.peer == rank_) {
    arrived_.emplace(to, Words(words.begin(), words.end()));
    return std::make_shared<bool>(true);
  }
  const auto letter = std::make_shared<Words>();
  letter->reserve(kAddressWords + words.size());
  letter->assign({static_cast<int64_t>(to.subject), to.owner, to.number, to.part});
  append(*letter, words);
  const std::size_t bytes = letter->size() * sizeof(int64_t);
  if (bytes > INT_MAX) fail(FUNDAL_ERR_INVALID_ARGUMENT, "the pattern is too long to describe");
  MPI_Request request = MPI_REQUEST_NULL;
  check_mpi(send_call(letter->data(), static_cast<int>(bytes), MPI_BYTE, to.peer, kLetterTag, comm_, &request),
            "MPI_Isend");
  ++balance_;
  return keep(request, letter, false);
}

std::optional<Words> Post::take(const Address& from) {
  const auto found = arrived_.lower_bound(from);
  if (found == arrived_.end() || found->first != from) return std::nullopt;
  return std::move(arrived_.extract(found).mapped());
}

std::optional<Post::Letter> Post::take_from_anyone(Address from) {
  from.peer = 0;
  const auto found = arrived_.lower_bound(from);
  if (found == arrived_.end()) return std::nullopt;
  from.peer = found->first.peer;
  if (found->first != from) return std::nullopt;
  return Letter{from, std::move(arrived_.extract(found).mapped())};
}

std::optional<Post::Letter> Post::take_any(Subject subject) {
  const auto found = arrived_.lower_bound({subject});
  if (found == arrived_.end() || found->first.subject != subject) return std::nullopt;
  return take_from_anyone(found->first);
}

void Post::discard(int64_t owner, int64_t number) {
  std::erase_if(arrived_,
                [&](const auto& letter) { return letter.first.owner == owner && letter.first.number == number; });
}

int Post::new_tag() { return last_tag_ = last_tag_ % most_tag_ + 1; }

Post::Done Post::send_bulk(int peer, int tag, std::span<std::byte> data, std::shared_ptr<void> memory) {
  const Extent extent(std::ssize(data));
  MPI_Request request = MPI_REQUEST_NULL;
  check_mpi(MPI_Isend(data.data(), extent.count(), extent.type(), peer, tag, comm_, &request), "MPI_Isend");
  ++balance_;
  return keep(request, std::move(memory), false);
}

Post::Done Post::receive_bulk(int peer, int tag, std::span<std::byte> data, std::shared_ptr<void> memory) {
  const Extent extent(std::ssize(data));
  MPI_Request request = MPI_REQUEST_NULL;
  check_mpi(MPI_Irecv(data.data(), extent.count(), extent.type(), peer, tag, comm_, &request), "MPI_Irecv");
  return keep(request, std::move(memory), true);
}

Post::Done Post::keep(MPI_Request request, std::shared_ptr<void> memory, bool is_receive) {
  requests_.push_back(request);
  return pending_.emplace_back(Pending{std::make_shared<bool>(false), std::move(memory), is_receive}).done;
}

bool Post::poll() {
  test_requests();
  bool has_news = false;
  for (int peer = 0; std::optional<Words> words = receive_any(comm_, kLetterTag, peer); has_news = true) {
    --balance_;
    const Address from{static_cast<Subject>((*words)[0]), (*words)[1], (*words)[2], (*words)[3], peer};
    words->erase(words->begin(), words->begin() + kAddressWords);
    arrived_.emplace(from, std::move(*words));
  }
  return has_news;
}

void Post::test_requests() {
  if (requests_.empty()) return;
  std::vector<int> numbers(requests_.size());
  std::vector<MPI_Status> statuses(requests_.size());
  int count = 0;
  const int outcome =
      MPI_Testsome(static_cast<int>(requests_.size()), requests_.data(), &count, numbers.data(), statuses.data());
  for (std::size_t k = 0; std::cmp_less(k, count); ++k) {
    const Pending& pending = pending_[static_cast<std::size_t>(numbers[k])];
    int was_cancelled = 0;
    if (is_draining_ && pending.is_receive) MPI_Test_cancelled(&statuses[k], &was_cancelled);
    if (pending.is_receive && was_cancelled == 0) --balance_;
    *pending.done = true;
  }
  if (count > 0) {
    std::erase(requests_, MPI_REQUEST_NULL);
    std::erase_if(pending_, [](const Pending& pending) { return *pending.done; });
  }
  check_mpi(outcome, "MPI_Testsome");
}

void Post::discard_arrivals() {
  for (int peer = 0; receive_any(comm_, MPI_ANY_TAG, peer);) --balance_;
  arrived_.clear();
}

// No rank sends once it has begun, so when the balances add up to 0, every message has been received.
bool Post::drain() {
  if (!std::exchange(is_draining_, true)) {
    for (std::size_t k = 0; k < requests_.size(); ++k) {
      if (pending_[k].is_receive) check_mpi(MPI_Cancel(&requests_[k]), "MPI_Cancel");
    }
  }
  test_requests();
  discard_arrivals();
  if (tally_ == MPI_REQUEST_NULL) {
    total_balance_ = balance_;
    check_mpi(MPI_Iallreduce(MPI_IN_PLACE, &total_balance_, 1, MPI_INT64_T, MPI_SUM, comm_, &tally_), "MPI_Iallreduce");
  }
  int is_counted = 0;
  check_mpi(MPI_Test(&tally_, &is_counted, MPI_STATUS_IGNORE), "MPI_Test");
  if (is_counted == 0 || total_balance_ != 0) return false;
  while (!requests_.empty()) test_requests();
  is_draining_ = false;
  return true;
}

}  // namespace fundal::mpi
