#include "comm/pattern.hpp"

#include <algorithm>

#include "views/element_type.hpp"

namespace fundal::mpi {
namespace {

// What a sender tells the receiver about one send.
struct Offer {
  int64_t tag;
  Layout::Source source;
  fundal_type type;
  View shape;
};

// By peer and tag; equal ones keep their order.
using Offers = std::multimap<std::pair<int, int64_t>, Offer>;

void write_offer(Words& words, const Offer& offer) {
  words.insert(words.end(), {offer.tag, static_cast<int64_t>(offer.source.send), offer.source.offset, offer.type,
                             element_size(offer.shape), offer.shape.rank});
  words.insert(words.end(), extents(offer.shape).begin(), extents(offer.shape).end());
}

// Takes it off the front of the words.
Offer read_offer(std::span<const int64_t>& words) {
  constexpr std::size_t kBeforeExtents = 6;
  const int rank = static_cast<int>(words[5]);
  const Offer offer{words[0],
                    {static_cast<std::size_t>(words[1]), words[2]},
                    static_cast<fundal_type>(words[3]),
                    dense_view(nullptr, static_cast<std::size_t>(words[4]), rank, words.data() + kBeforeExtents)};
  words = words.subspan(kBeforeExtents + static_cast<std::size_t>(rank));
  return offer;
}

// Kernels are fastest on aligned data, but padding should not swell a message of many small parts.
int64_t aligned_offset(int64_t end, int64_t bytes) { return round_up(end, bytes >= 4 * KiB ? 256 : 16); }

void require_peers_exist(const Communicator& comm, const std::vector<Transfer>& transfers, const char* kind) {
  for (const Transfer& transfer : transfers) {
    if (transfer.peer >= 0 && transfer.peer < comm.size()) continue;
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "the {} rank {} with tag {} names a rank that does not exist: there are 0 to {}",
         kind, transfer.peer, transfer.tag, comm.size() - 1);
  }
}

std::string describe(const View& shape, fundal_type type) {
  if (type != FUNDAL_TYPE_OTHER) return text("shape {} of {}", shape_text(shape), checked_type(type, "array").name);
  return text("shape {} and elements of {} bytes", shape_text(shape), shape.element_size);
}

bool shapes_fit(const View& sent, const View& wanted) {
  const View a = squeezed(sent);
  const View b = squeezed(wanted);
  return element_count(a) == element_count(b) && (is_empty(a) || a.rank == 1 || b.rank == 1 || same_shape(a, b));
}

void require_fit(const Offer& offer, const Transfer& receive, bool is_generated) {
  const View wanted = receive.packed();
  if (offer.type == receive.array.type && offer.shape.element_size == wanted.element_size &&
      (is_generated ? same_shape(offer.shape, wanted) : shapes_fit(offer.shape, wanted))) {
    return;
  }
  fail(FUNDAL_ERR_SHAPE_MISMATCH, "what is to come from rank {}{} has {}, but that rank sends {}", receive.peer,
       is_generated ? "" : text(" with tag {}", receive.tag), describe(wanted, receive.array.type),
       describe(offer.shape, offer.type));
}

// A send that is left over from the same rank is most likely the one that was meant.
[[noreturn]] void refuse_without_send(const Transfer& receive, const Offers& unpaired) {
  const auto other = unpaired.lower_bound({receive.peer, INT64_MIN});
  const bool has_other = other != unpaired.end() && other->first.first == receive.peer;
  fail(FUNDAL_ERR_INVALID_ARGUMENT, "the receive from rank {} with tag {} has no send{}", receive.peer, receive.tag,
       has_other ? text(", and that rank's send with tag {} has no receive", other->second.tag) : "");
}

void pair_receives(const Pattern& pattern, const Letters& letters, Layout& layout) {
  Offers unpaired;
  for (const auto& [peer, letter] : letters) {
    for (std::span<const int64_t> words = letter; !words.empty();) {
      const Offer offer = read_offer(words);
      layout.bytes_from[peer] = offer.source.offset + byte_count(offer.shape);
      unpaired.emplace(std::pair(peer, offer.tag), offer);
    }
  }
  const Transfer* without_send = nullptr;
  for (const Transfer& receive : pattern.receives) {
    const std::pair<int, int64_t> name(receive.peer, receive.tag);
    const auto found = unpaired.lower_bound(name);
    if (found == unpaired.end() || found->first != name) {
      if (without_send == nullptr) without_send = &receive;
      continue;
    }
    if (without_send == nullptr) require_fit(found->second, receive, pattern.is_generated);
    layout.sources.push_back(found->second.source);
    unpaired.erase(found);
  }
  if (without_send != nullptr) refuse_without_send(*without_send, unpaired);
  if (unpaired.empty()) return;
  const auto [peer, tag] = unpaired.begin()->first;
  fail(FUNDAL_ERR_INVALID_ARGUMENT, "there is no receive for the send from rank {} with tag {}", peer, tag);
}

}  // namespace

std::optional<int> Pattern::device() const {
  for (const std::vector<Transfer>* transfers : {&sends, &receives}) {
    for (const Transfer& transfer : *transfers) {
      if (transfer.array.is_on_device()) return transfer.array.residence.device;
    }
  }
  return std::nullopt;
}

Layout match(const Communicator& comm, const Pattern& pattern) {
  Layout layout;
  Letters letters;
  comm.together([&] {
    require_peers_exist(comm, pattern.sends, "send to");
    require_peers_exist(comm, pattern.receives, "receive from");
    for (const Transfer& send : pattern.sends) {
      const View shape = send.packed();
      int64_t& end = layout.bytes_to[send.peer];
      const int64_t offset = aligned_offset(end, byte_count(shape));
      write_offer(letters[send.peer], {send.tag, {layout.send_offsets.size(), offset}, send.array.type, shape});
      layout.send_offsets.push_back(offset);
      end = offset + byte_count(shape);
    }
  });
  const Letters arrived = comm.deliver(letters);
  comm.together([&] { pair_receives(pattern, arrived, layout); });
  return layout;
}

}  // namespace fundal::mpi
