// How the ranks of a Comm agree. Votes are made of letters, since one of MPI's own collectives could not be given up.
#include <bit>

#include "base/invariant.hpp"
#include "comm/comm.hpp"

namespace fundal::mpi {
namespace {

// Beyond this, MPI combines words faster than letters can.
constexpr std::size_t kMostWordsInBallot = 4096;

// The ballots of some ranks, taken together.
struct Tally {
  int first_rank;
  int culprit;  // the lowest rank with a failure
  std::optional<Error> failure;
  std::string choices;
  Words words;

  [[nodiscard]] Words written() const {
    Words letter{first_rank, failure ? culprit : -1};
    if (failure) append_error(letter, *failure);
    append_text(letter, choices);
    append(letter, words);
    return letter;
  }

  static Tally read(const Words& letter) {
    Reader reader(letter);
    Tally tally{reader.integer(), reader.integer(), std::nullopt, {}, {}};
    if (tally.culprit >= 0) tally.failure = reader.error();
    tally.choices = reader.text();
    append(tally.words, reader.rest());
    return tally;
  }

  // Two ranks that take in each other's tallies get the same.
  void take_in(Tally other, bool adds) {
    if (other.first_rank < first_rank) std::swap(*this, other);
    if (other.failure && (!failure || other.culprit < culprit)) {
      culprit = other.culprit;
      failure = other.failure;
    }
    if (failure) return;
    if (other.choices != choices || other.words.size() != words.size()) {
      culprit = other.first_rank;
      failure = Error(FUNDAL_ERR_SHAPE_MISMATCH, text("on rank {}, the call is for {}, but on rank {} for {}", culprit,
                                                      other.choices_text(), first_rank, choices_text()));
      return;
    }
    std::ranges::transform(words, other.words, words.begin(), [&](int64_t a, int64_t b) {
      return adds ? static_cast<int64_t>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b))
                  : std::max(a, b);
    });
  }

  [[nodiscard]] std::string choices_text() const {
    return choices.empty() ? text("a step with {} numbers to agree on", words.size()) : choices;
  }
};

int64_t begin_vote(Comm& comm) {
  comm.wait_until([&] { return comm.failures().may_vote(); });
  return comm.failures().begin_vote();
}

// By recursive doubling. Ranks beyond the largest power of two first hand their ballots to ranks within it.
Tally count_ballots(Comm& comm, int64_t number, Tally tally, bool adds) {
  std::vector<Post::Done> sent;
  const auto send = [&](int peer) {
    sent.push_back(comm.post().send({Subject::vote, 0, number, 0, peer}, tally.written()));
  };
  const auto receive = [&](int peer) {
    std::optional<Words> letter;
    comm.wait_until([&] {
      comm.failures().require_hope_for_vote();
      return (letter = comm.post().take({Subject::vote, 0, number, 0, peer})).has_value();
    });
    return Tally::read(*letter);
  };

  const int rank = comm.rank();
  const auto core = static_cast<int>(std::bit_floor(static_cast<unsigned>(comm.size())));
  if (rank >= core) {
    send(rank - core);
    return receive(rank - core);
  }
  const bool has_guest = rank + core < comm.size();
  if (has_guest) tally.take_in(receive(rank + core), adds);
  for (int distance = 1; distance < core; distance *= 2) {
    send(rank ^ distance);
    tally.take_in(receive(rank ^ distance), adds);
  }
  if (has_guest) send(rank + core);
  // A long letter moves only while its sender is in MPI.
  comm.wait_until([&] { return std::ranges::all_of(sent, [](const Post::Done& done) { return *done; }); });
  return tally;
}

void hold_vote(Comm& comm, int64_t number, const Ballot& ballot) {
  const bool carries_words = ballot.words.size() <= kMostWordsInBallot;
  Tally own{comm.rank(), comm.rank(), std::nullopt, ballot.choices, {}};
  if (ballot.failure) own.failure = on_rank(comm.rank(), *ballot.failure);
  append(own.words, carries_words ? ballot.words : std::span<const int64_t>());

  const Tally all = count_ballots(comm, number, std::move(own), ballot.adds);
  comm.failures().end_vote();
  if (all.failure) throw Error(*all.failure);
  if (carries_words) {
    std::ranges::copy(all.words, ballot.words.begin());
    return;
  }
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, ballot.words.data(), narrow<int>(ballot.words.size()),
                          ballot.adds ? MPI_UINT64_T : MPI_INT64_T, ballot.adds ? MPI_SUM : MPI_MAX, comm.handle()),
            "MPI_Allreduce");
}

}  // namespace

void Comm::vote(const Ballot& ballot) { hold_vote(*this, begin_vote(*this), ballot); }

// A rank votes once its letters have arrived, so when the vote is over, all have.
Letters Comm::deliver(const Letters& letters, const Ballot& ballot) {
  const int64_t number = begin_vote(*this);
  std::vector<Post::Done> sent;
  Ballot own = ballot;
  if (!own.failure) {
    own.failure = failure_of([&] {
      for (const auto& [peer, words] : letters) {
        sent.push_back(post_->send_registered({Subject::letter, 0, number, 0, peer}, words));
      }
    });
  }
  wait_until([&] {
    failures_.require_hope_for_vote();
    while (!sent.empty() && *sent.back()) sent.pop_back();
    return sent.empty();
  });

  const std::optional<Error> failure = failure_of([&] { hold_vote(*this, number, own); });
  Letters arrived;
  while (std::optional<Post::Letter> letter = post_->take_from_anyone({Subject::letter, 0, number})) {
    arrived[letter->from.peer] = std::move(letter->words);
  }
  if (failure) throw Error(*failure);
  return arrived;
}

Words Comm::gather(const Words& words) {
  vote({.choices = text("gathering {} numbers", words.size())});
  Words all(words.size() * static_cast<std::size_t>(size_));
  const int count = narrow<int>(words.size());
  check_mpi(MPI_Allgather(words.data(), count, MPI_INT64_T, all.data(), count, MPI_INT64_T, handle()), "MPI_Allgather");
  return all;
}

}  // namespace fundal::mpi
