#include "comm/engine/pattern.hpp"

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
  append(words, extents(offer.shape));
}

Offer read_offer(Reader& reader) {
  Offer offer{reader.word(), {static_cast<std::size_t>(reader.word()), reader.word()}, reader.integer(), {}};
  const auto element_size = static_cast<std::size_t>(reader.word());
  const int rank = reader.integer();
  offer.shape = dense_view(nullptr, element_size, rank, reader.words(rank).data());
  return offer;
}

// Kernels are fastest on aligned data, but padding should not swell a message of many small parts.
int64_t place_in_parcel(int64_t& end, const Transfer& transfer) {
  const int64_t bytes = byte_count(transfer.packed());
  const int64_t offset = bytes == 0 ? end : round_up(end, bytes >= 4 * KiB ? 256 : 16);
  end = offset + bytes;
  return offset;
}

void require_peers_exist(const Comm& comm, const std::vector<Transfer>& transfers, const char* kind) {
  for (const Transfer& transfer : transfers) {
    if (transfer.peer >= 0 && transfer.peer < comm.size()) continue;
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "the {} rank {} with tag {} names a rank that does not exist: there are 0 to {}",
         kind, transfer.peer, transfer.tag, comm.size() - 1);
  }
}

std::string describe(const View& shape, fundal_type type) {
  return text("shape {} of {}", shape_text(shape), element_text({{}, shape, type}));
}

bool shapes_fit(const View& sent, const View& wanted) {
  const View a = squeezed(sent);
  const View b = squeezed(wanted);
  return element_count(a) == element_count(b) && (is_empty(a) || a.rank == 1 || b.rank == 1 || same_shape(a, b));
}

void require_fit(const Offer& offer, const Transfer& receive, Locator& locator) {
  const View wanted = receive.packed();
  if (offer.type == receive.array.type && offer.shape.element_size == wanted.element_size &&
      shapes_fit(offer.shape, wanted)) {
    return;
  }
  fail(FUNDAL_ERR_SHAPE_MISMATCH, "what is to come from rank {} with tag {} has {}{}, but that rank sends {}",
       receive.peer, receive.tag, describe(wanted, receive.array.type),
       label_suffix(locator.label_of(receive.array.view)), describe(offer.shape, offer.type));
}

// A send that is left over from the same rank is most likely the one that was meant.
[[noreturn]] void refuse_without_send(const Transfer& receive, const Offers& unpaired) {
  const auto other = unpaired.lower_bound({receive.peer, INT64_MIN});
  const bool has_other = other != unpaired.end() && other->first.first == receive.peer;
  fail(FUNDAL_ERR_INVALID_ARGUMENT, "the receive from rank {} with tag {} has no send{}", receive.peer, receive.tag,
       has_other ? text(", and that rank's send with tag {} has no receive", other->second.tag) : "");
}

void pair_receives(const Pattern& pattern, const Letters& letters, Layout& layout, Locator& locator) {
  Offers unpaired;
  for (const auto& [peer, letter] : letters) {
    for (Reader reader(letter); !reader.rest().empty();) {
      const Offer offer = read_offer(reader);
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
    if (without_send == nullptr) require_fit(found->second, receive, locator);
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
      if (device_of(transfer.array)) return device_of(transfer.array);
    }
  }
  for (const std::vector<Move>* moves : {&before, &after}) {
    for (const Move& move : *moves) {
      if (device_of(move.dst)) return device_of(move.dst);
    }
  }
  return std::nullopt;
}

void Pattern::reverse(int op) {
  std::swap(sends, receives);
  for (Transfer& send : sends) send.op = FUNDAL_OP_REPLACE;
  for (Transfer& receive : receives) receive.op = op;
}

Layout Layout::in_order(const Pattern& pattern, int rank) {
  Layout layout;
  std::vector<std::size_t> own_sends;
  for (const Transfer& send : pattern.sends) {
    if (send.peer == rank) own_sends.push_back(layout.send_offsets.size());
    layout.send_offsets.push_back(place_in_parcel(layout.bytes_to[send.peer], send));
  }
  auto next_own = own_sends.begin();
  for (const Transfer& receive : pattern.receives) {
    layout.sources.push_back(
        {receive.peer == rank ? *next_own++ : 0, place_in_parcel(layout.bytes_from[receive.peer], receive)});
  }
  return layout;
}

Layout Layout::by_tags(const Pattern& pattern, Comm& comm) {
  Layout layout;
  Letters letters;
  const std::optional<Error> failure = failure_of([&] {
    require_peers_exist(comm, pattern.sends, "send to");
    require_peers_exist(comm, pattern.receives, "receive from");
    for (const Transfer& send : pattern.sends) {
      const int64_t offset = place_in_parcel(layout.bytes_to[send.peer], send);
      write_offer(letters[send.peer], {send.tag, {layout.send_offsets.size(), offset}, send.array.type, send.packed()});
      layout.send_offsets.push_back(offset);
    }
  });
  const Letters arrived = comm.deliver(letters, {failure});
  comm.together([&] { pair_receives(pattern, arrived, layout, comm.runtime().locator); });
  return layout;
}

std::string element_text(const Operand& array) {
  if (array.type != FUNDAL_TYPE_OTHER) return checked_type(array.type, "array").name;
  return text("elements of {} bytes", array.view.element_size);
}

}  // namespace fundal::mpi
