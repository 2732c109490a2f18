#include "comm/transport/routes.hpp"

#include "comm/comm.hpp"
#include "interop/mpi_support.hpp"

namespace fundal::mpi {
namespace {

bool wants_nccl(const Comm& comm) {
  return comm.runtime().settings.nccl && comm.runtime().backend.traits().is_real_gpu && comm.size() > 1;
}

}  // namespace

bool mpi_takes_device_memory(const Runtime& runtime) {
  const Traits& backend = runtime.backend.traits();
  return mpi_is_gpu_aware(runtime.settings, backend, claims_of_loaded_mpi(backend, mpi_is_running()));
}

void Routes::connect(const std::string& purpose) {
  Runtime& runtime = comm_.runtime();
  const int device = runtime.device_choice.current();
  std::array<int64_t, 3> any{device != device_ ? 1 : 0, comm_.rounds().empty() ? 0 : 1,
                             runtime.backend.traits().has_own_memory ? 1 : 0};
  comm_.vote({.choices = text("a new {}{}", purpose, wants_nccl(comm_) ? " with FUNDAL_NCCL=on" : ""), .words = any});
  const auto [has_new_device, is_busy, has_device_memory] = any;
  if (has_new_device == 0 || is_busy != 0) return;

  await_receipts();
  mpi_takes_device_memory_ = mpi_takes_device_memory(runtime);
  if (nccl() == nullptr && has_device_memory != 0 && comm_.size() > 1) {
    comm_.buffers().release_idle();  // they may wait for events of the old links
    comm_.agree(std::nullopt);
    direct_ = std::make_unique<Direct>(comm_, device);
  }
  device_ = device;
}

Nccl* Routes::nccl() {
  if (!nccl_ && wants_nccl(comm_)) nccl_ = std::make_unique<Nccl>(comm_, comm_.runtime().device_choice.current());
  return nccl_.get();
}

Transport& Routes::transport_to(int peer, std::optional<int> device, bool waits) {
  if (nccl_) return *nccl_;
  // Without events, the receiver would have to wait for its unpacking. With a message it need not.
  const bool is_direct = may_be_direct(peer) && device == direct_->device() &&
                         (waits || direct_->link_with(peer) == Direct::Link::memory_and_events);
  return transport(is_direct ? Transport::Kind::direct : Transport::Kind::messages);
}

Transport& Routes::transport(Transport::Kind kind) {
  if (kind == Transport::Kind::nccl) return *nccl_;
  if (kind == Transport::Kind::direct) return *direct_;
  return messages_;
}

std::vector<Transport*> Routes::transports() {
  if (nccl_) return {nccl_.get()};
  if (direct_) return {direct_.get(), &messages_};
  return {&messages_};
}

bool Routes::may_be_direct(int peer) const { return direct_ && direct_->link_with(peer) >= Direct::Link::memory; }

Place Routes::place_for_message(int peer, std::optional<int> device) const {
  if (nccl_) return {Space::device, nccl_->device()};
  // Where the system has refused to share memory, as with one GPU for each task of a job, MPI's own attempt would
  // abort.
  const bool is_refused = direct_ && direct_->link_with(peer) == Direct::Link::refused;
  if (device && mpi_takes_device_memory_ && !is_refused) return {Space::device, *device};
  return {Space::pinned, device_.value_or(0)};
}

void Routes::read_receipts() {
  if (direct_) direct_->read_receipts();
}

// Waiting only saves memory. It must end, since a peer may put off its finish until this rank has made another call.
void Routes::await_receipts() {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point deadline = Clock::now() + std::chrono::seconds(2);
  comm_.wait_until([&] {
    return !direct_ || !direct_->awaits_receipts() || comm_.failures().is_broken() || Clock::now() > deadline;
  });
}

void Routes::forget_loans() {
  if (direct_) direct_->forget_loans();
}

void Routes::stop_reading() {
  if (direct_) direct_->stop_reading();
}

}  // namespace fundal::mpi
