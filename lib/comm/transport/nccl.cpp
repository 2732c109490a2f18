#include "comm/transport/nccl.hpp"

#include "comm/round.hpp"
#include "system/libraries.hpp"

namespace fundal::mpi {

// The part of nccl.h that we use. It has been the same since version 2.7, and RCCL's is too.
namespace nccl_h {

struct UniqueId {
  std::array<int64_t, 16> words;
};
enum DataType { kUint8 = 1, kInt64 = 4 };
enum Reduction { kSum = 0, kMax = 2 };

struct Library {
  const char* (*GetErrorString)(int);
  int (*GetUniqueId)(UniqueId*);
  int (*CommInitRank)(void**, int, UniqueId, int);
  int (*CommAbort)(void*);
  int (*GroupStart)();
  int (*GroupEnd)();
  int (*Send)(const void*, std::size_t, DataType, int, void*, NativeStream);
  int (*Recv)(void*, std::size_t, DataType, int, void*, NativeStream);
  int (*AllReduce)(const void*, void*, std::size_t, DataType, Reduction, void*, NativeStream);

  explicit Library(const Traits& backend) {
    const char* const file = backend.platform == std::string_view("rocm") ? "librccl.so.1" : "libnccl.so.2";
    void* const library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) fail(FUNDAL_ERR_BACKEND, "FUNDAL_NCCL is on, but {}", printable(dlerror()));
    const auto find = [&](const char* name, auto& function) {
      find_function(library, name, function);
      if (function == nullptr) fail(FUNDAL_ERR_BACKEND, "FUNDAL_NCCL is on, but {} lacks {}", file, name);
    };
    find("ncclGetErrorString", GetErrorString);
    find("ncclGetUniqueId", GetUniqueId);
    find("ncclCommInitRank", CommInitRank);
    find("ncclCommAbort", CommAbort);
    find("ncclGroupStart", GroupStart);
    find("ncclGroupEnd", GroupEnd);
    find("ncclSend", Send);
    find("ncclRecv", Recv);
    find("ncclAllReduce", AllReduce);
  }

  void check(int result, const char* call) const {
    if (result == 0) return;
    fail(FUNDAL_ERR_BACKEND, "{} failed: {}; NCCL_DEBUG=WARN says more", call, printable(GetErrorString(result)));
  }
};

}  // namespace nccl_h

namespace {

// A rank that has nothing to send or receive has no description, and agrees with any.
void require_same_description(Comm& comm, const std::string& description) {
  const auto hash = static_cast<int64_t>(std::hash<std::string>()(description));
  std::array<int64_t, 2> highest{INT64_MIN, INT64_MIN};  // of the hashes, and of their complements
  if (!description.empty()) highest = {hash, ~hash};
  comm.vote({.choices = "an exchange", .words = highest});
  const bool differ = highest[0] > ~highest[1];
  if (differ) comm.vote({.choices = description});  // which fails, and names two of them
}

}  // namespace

class Nccl::Connection {
 public:
  Connection(Backend& backend, Waits& waits, int device)
      : library(backend.traits()),
        queue{device,
              backend.create_stream(device, FUNDAL_STREAM_NON_BLOCKING, backend.priority_range(device).most_urgent)},
        backend_(backend),
        waits_(waits) {}
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  // Destroying it in NCCL's sense would wait for other ranks.
  ~Connection() {
    best_effort([&] {
      waits_.unless_capturing(queue.device, [&] {
        backend_.sync_stream(queue);
        if (handle != nullptr && !mpi_has_ended()) library.CommAbort(handle);
        backend_.destroy_stream(queue);
      });
    });
  }

  const nccl_h::Library library;
  const Queue queue;  // all of NCCL's work is on one stream, so that every rank runs it in the same order
  void* handle = nullptr;

 private:
  Backend& backend_;
  Waits& waits_;
};

Nccl::Nccl(Comm& comm, int device) : comm_(comm), device_(device) {
  Backend& backend = comm.runtime().backend;
  nccl_h::UniqueId id{};
  const std::optional<Error> failure = failure_of([&] {
    connection_ = std::make_shared<Connection>(backend, comm.runtime().waits, device);
    if (comm.rank() == 0) connection_->library.check(connection_->library.GetUniqueId(&id), "ncclGetUniqueId");
  });
  comm.vote({failure, "NCCL", id.words, true});
  comm.together([&] {
    const int before = backend.current_device();
    backend.set_current_device(device);
    const Cleanup restore([&] { backend.set_current_device(before); });
    const nccl_h::Library& nccl = connection_->library;
    nccl.check(nccl.CommInitRank(&connection_->handle, comm.size(), id, comm.rank()), "ncclCommInitRank");
  });
}

void Nccl::require_free_for(Queue queue) const {
  const auto capture = comm_.runtime().waits.as_of_now(connection_->queue).capture;
  if (capture == 0 || capture == queue.capture) return;
  fail(FUNDAL_ERR_INVALID_ARGUMENT, "another stream is capturing calls on this communicator; end that capture first");
}

void Nccl::launch(Round& round) {
  require_same_description(comm_, round.description());
  if (round.outgoing().empty() && round.incoming().empty()) return;
  const nccl_h::Library& nccl = connection_->library;
  void* const handle = connection_->handle;
  round.finish_after(beside(round.queue(), [&](NativeStream stream) {
    nccl.check(nccl.GroupStart(), "ncclGroupStart");
    Cleanup end_anyway([&] { nccl.GroupEnd(); });
    for (const Parcel& parcel : round.outgoing()) {
      nccl.check(
          nccl.Send(parcel.data, static_cast<std::size_t>(parcel.bytes), nccl_h::kUint8, parcel.peer, handle, stream),
          "ncclSend");
    }
    for (const Parcel& parcel : round.incoming()) {
      nccl.check(
          nccl.Recv(parcel.data, static_cast<std::size_t>(parcel.bytes), nccl_h::kUint8, parcel.peer, handle, stream),
          "ncclRecv");
    }
    end_anyway.cancel();
    nccl.check(nccl.GroupEnd(), "ncclGroupEnd");
  }));
}

void Nccl::combine(Queue queue, std::span<int64_t> words, bool adds) {
  const nccl_h::Library& nccl = connection_->library;
  const Event combined = beside(queue, [&](NativeStream stream) {
    nccl.check(nccl.AllReduce(words.data(), words.data(), words.size(), nccl_h::kInt64,
                              adds ? nccl_h::kSum : nccl_h::kMax, connection_->handle, stream),
               "ncclAllReduce");
  });
  comm_.runtime().backend.wait_event(queue, combined.get());
}

Event Nccl::beside(Queue queue, const std::function<void(NativeStream)>& enqueue) {
  Runtime& runtime = comm_.runtime();
  if (queue.capture != 0) runtime.pools.hold_for_capture(queue, connection_);
  runtime.backend.wait_event(connection_->queue, event_after(runtime, queue).get());
  enqueue(connection_->queue.stream);
  return event_after(runtime, connection_->queue);
}

}  // namespace fundal::mpi
