#include "backend/gpu/devices.hpp"

#include "backend/gpu/kernels.hpp"
#include "base/cleanup.hpp"

namespace fundal {
namespace {

// A whole page of the driver's. Less would take a page too, and keep it open for the program's own small blocks.
constexpr std::size_t kWitnessBytes = 2 * MiB;

}  // namespace

Devices::Scope::Scope(Devices& devices, int device) : previous_(vendor::current_context()) {
  const State& state = devices.started(device);
  const vendor::Context wanted = state.context;
  if (previous_ == wanted) return;
  if (!has_live_context(state)) refuse_dead_context(device);
  check(vendor::make_current(wanted), "selecting a device");
  // A thread without a context is on device 0 already.
  restore_ = previous_ != vendor::kNoContext || device != 0;
}

Devices::Scope::~Scope() {
  if (restore_) static_cast<void>(vendor::make_current(previous_));
}

int Devices::current() const {
  int device = 0;
  if (count() > 1) check(GPU(GetDevice)(&device), "asking for the current device");
  return device;
}

void Devices::make_current(int device) {
  const State& state = started(device);
  if (!has_live_context(state)) refuse_dead_context(device);
  check(vendor::make_current(state.context), "selecting a device");
}

void Devices::pause(bool holds_anything) {
  for (State& state : states_) {
    const std::scoped_lock lock(state.starting);
    state.ready = false;
    state.may_change_context = !holds_anything;
  }
}

Devices::State& Devices::started(int device) {
  State& state = states_[static_cast<std::size_t>(device)];
  if (state.ready.load(std::memory_order_acquire)) return state;
  const std::scoped_lock lock(state.starting);
  if (state.ready) return state;

  const bool is_first = state.context == vendor::kNoContext;
  const bool is_live = !is_first && has_live_context(state);
  if (!is_first && !is_live && !state.may_change_context) refuse_dead_context(device);
  const vendor::Context now = vendor::current_context();
  const bool has_another = now != vendor::kNoContext && now != state.context && current() == device;
  if (!is_live || (has_another && state.may_change_context)) adopt_context(state, device);
  state.ready.store(true, std::memory_order_release);
  return state;
}

// A context that the program already has on this device is where its kernels run, so we share it.
void Devices::adopt_context(State& state, int device) const {
  const BesideCaptures beside_captures;
  const vendor::Context previous = vendor::current_context();
  const Cleanup restore([&] { static_cast<void>(vendor::make_current(previous)); });
  if (previous == vendor::kNoContext || current() != device) check(GPU(SetDevice)(device), "starting a device");
  check(GPU(Free)(nullptr), "starting a device");
  check(load_kernels(state.can_start_early), "loading the kernels");
  check(GPU(DeviceGetAttribute)(&state.multiprocessors, vendor::kMultiprocessorCount, device), "starting a device");
  check(GPU(DeviceGetAttribute)(&state.warp_threads, vendor::kWarpSize, device), "starting a device");

  if (state.witness != nullptr && has_live_context(state))
    check(GPU(Free)(state.witness.exchange(nullptr)), "leaving a context");
  // On a device too full for one, the context is taken to live.
  void* witness = nullptr;
  is_expected(GPU(Malloc)(&witness, kWitnessBytes), GPU(ErrorMemoryAllocation), "starting a device");
  state.witness_number = witness != nullptr ? vendor::allocation_number(witness) : 0;
  state.witness = witness;
  state.context = vendor::current_context();
}

bool Devices::has_live_context(const State& state) {
  return state.witness == nullptr || vendor::allocation_number(state.witness) == state.witness_number;
}

void Devices::refuse_dead_context(int device) {
  throw Error(FUNDAL_ERR_BACKEND,
              "the program has destroyed or reset the context of device " + std::to_string(device) +
                  " while the library was using it; free every array, stream and event and call fundal_finalize first");
}

}  // namespace fundal
