// Opening another process's memory can succeed, and traffic between the two GPUs still be lost without an error, as
// behind an IOMMU. So each rank shows a token, and a link counts only if a kernel on the other side can read it.
#include "comm/transport/link_trial.hpp"

#include <random>

#include "comm/comm.hpp"

namespace fundal::mpi {
namespace {

using Link = Direct::Link;
using Token = std::array<int64_t, 2>;

constexpr std::size_t kOfferWords = 32;

// Its words lie apart, so that a kernel moves them, and not the vendor's copy.
Operand token_at(std::byte* address, int device) {
  return {{{{Space::device, device}}, std::nullopt}, {address, sizeof(int64_t), 1, {2}, {2 * sizeof(int64_t)}}};
}

Operand on_host(Token& token) { return {{}, {token.data(), sizeof(int64_t), 1, {2}, {sizeof(int64_t)}}}; }

// The direct route is a gain and no need, so its failures go to the log alone.
bool succeeds(const std::string& subject, const std::function<void()>& action) {
  const std::optional<Error> failure = failure_of(action);
  if (failure) log(LogLevel::info, text("{}: {}", subject, failure->what()));
  return !failure;
}

class Trial {
 public:
  Trial(Runtime& runtime, int device, Signals& signals) : runtime_(runtime), device_(device), signals_(signals) {}

  // What peers need to find our token, and an event of ours.
  Words offer() {
    memory_ = scratch_for(runtime_.pools, {Space::device, device_}, 2 * kBlockAlignment, std::nullopt);
    if (memory_->data() == nullptr) fail(FUNDAL_ERR_FPTR_DEV_NOT_ALLOCATED, "device {} is full", device_);
    std::random_device random;
    Token token{random() + (int64_t{1} << 32), -int64_t{random()} - 1};
    copy(token_at(memory_->data(), device_), on_host(token));

    Words words(token.begin(), token.end());
    SharedAddress::of(runtime_, device_, memory_->data()).write(words);
    if (!succeeds("no events for the direct route", [&] { signals_.record({device_, nullptr}, words); })) {
      words.push_back(Signals::kNone);
    }
    return words;
  }

  Link try_offer(int peer, Reader offer) {
    const bool can_read = succeeds(text("no direct route to or from rank {}", peer), [&] {
      const Token expected{offer.word(), offer.word()};
      const SharedAddress address = SharedAddress::read(offer);
      const std::shared_ptr<std::byte> slab = open_slab(runtime_, device_, address.key);
      const Operand own = token_at(memory_->data() + kBlockAlignment, device_);
      Token token{};
      copy(own, token_at(slab.get() + address.offset, device_));
      copy(on_host(token), own);
      if (token != expected) fail(FUNDAL_ERR_BACKEND, "its memory opens, but reads wrongly; is the IOMMU on?");
    });
    if (!can_read) return Link::refused;
    Event event;
    succeeds(text("no events from rank {}", peer), [&] { event = signals_.open(peer, offer); });
    return event ? Link::memory_and_events : Link::memory;
  }

 private:
  void copy(const Operand& dst, const Operand& src) {
    Submission::run(runtime_.services, std::nullopt, [&](Submission& call) { call.copy(dst, src); });
  }

  Runtime& runtime_;
  int device_;
  Signals& signals_;
  std::shared_ptr<Scratch> memory_;
};

}  // namespace

std::map<int, Link> try_links(Comm& comm, int device, Signals& signals) {
  Runtime& runtime = comm.runtime();
  Trial trial(runtime, device, signals);
  Words own{-1};
  if (runtime.settings.direct_exchange && runtime.backend.traits().has_own_memory) {
    succeeds("no direct route", [&] {
      append(own, trial.offer());
      own[0] = comm.rank();
    });
  }
  own.resize(kOfferWords);

  const Node node(comm);
  const std::vector<Words> offers = node.gather(own);
  Words found;
  for (const Words& offer : offers) {
    Reader reader(offer);
    const int peer = reader.integer();
    const bool both_will = own[0] >= 0 && peer >= 0 && peer != comm.rank();
    found.push_back(static_cast<int64_t>(both_will ? trial.try_offer(peer, reader) : Link::none));
  }

  const std::vector<Words> found_by = node.gather(found);
  std::map<int, Link> links;
  if (own[0] < 0) return links;
  const auto here = static_cast<std::size_t>(std::ranges::find(offers, own) - offers.begin());
  for (std::size_t k = 0; k < offers.size(); ++k) {
    links[static_cast<int>(offers[k][0])] = static_cast<Link>(std::min(found[k], found_by[k][here]));
  }
  return links;
}

}  // namespace fundal::mpi
