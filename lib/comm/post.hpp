// All messages on one private communicator. Nothing here waits: a caller polls until it has what it needs, and can give
// up meanwhile, which a blocking MPI call could not.
//
// Letters are short lists of words. They share one tag, and are sorted by their address as they arrive. Bulk data have
// a tag each, which a letter announces together with their size, so a receive is never too short.
#pragma once

#include <memory>

#include "comm/mpi_state.hpp"
#include "comm/words.hpp"

namespace fundal::mpi {

enum class Subject { vote, letter, survey, header, receipt, notice };

struct Address {
  Subject subject;
  int64_t owner = 0;   // the halo, exchange or the like; 0 for the communicator itself
  int64_t number = 0;  // of its call
  int64_t part = 0;
  int peer = 0;

  auto operator<=>(const Address&) const = default;
};

class Post {
 public:
  using Done = std::shared_ptr<const bool>;  // becomes true in a poll

  struct Letter {
    Address from;
    Words words;
  };

  // Collective. It duplicates the communicator, so that our messages cannot meet the program's.
  explicit Post(MPI_Comm programs);
  Post(const Post&) = delete;
  Post& operator=(const Post&) = delete;
  ~Post();

  [[nodiscard]] MPI_Comm handle() const { return comm_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  Done send(const Address& to, std::span<const int64_t> words) { return send_letter(to, words, MPI_Isend); }

  // Done once the peer has the letter.
  Done send_registered(const Address& to, std::span<const int64_t> words) { return send_letter(to, words, MPI_Issend); }

  std::optional<Words> take(const Address& from);

  // From any peer, and with the second also with any address of that subject.
  std::optional<Letter> take_from_anyone(Address from);
  std::optional<Letter> take_any(Subject subject);

  // Throws away what has arrived for a call that nobody will carry out.
  void discard(int64_t owner, int64_t number);

  // The memory is kept until the message is done. It may be used up to the next multiple of kPadding.
  static constexpr int64_t kPadding = 256;
  int new_tag();
  Done send_bulk(int peer, int tag, std::span<std::byte> data, std::shared_ptr<void> memory);
  Done receive_bulk(int peer, int tag, std::span<std::byte> data, std::shared_ptr<void> memory);

  // True if a letter has arrived.
  bool poll();

  // Collective, a step at a time. Throws all messages away, and gives true once none is left on any rank.
  bool drain();

 private:
  struct Pending {
    std::shared_ptr<bool> done;
    std::shared_ptr<void> memory;
    bool is_receive;
  };

  Done send_letter(const Address& to, std::span<const int64_t> words, decltype(MPI_Isend)* send_call);
  Done keep(MPI_Request request, std::shared_ptr<void> memory, bool is_receive);
  void test_requests();
  void discard_arrivals();

  MPI_Comm comm_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
  int most_tag_ = 0;
  int last_tag_ = 0;
  std::multimap<Address, Words> arrived_;
  std::vector<MPI_Request> requests_;
  std::vector<Pending> pending_;  // for each request
  int64_t balance_ = 0;           // messages sent, less those received

  bool is_draining_ = false;
  MPI_Request tally_ = MPI_REQUEST_NULL;
  int64_t total_balance_ = 0;
};

}  // namespace fundal::mpi
