#include "backend/gpu/devices.hpp"

#include "backend/gpu/kernels.hpp"
#include "base/cleanup.hpp"

namespace fundal {
namespace {

// CUDA and HIP number these alike.
const char* advice(int code) {
  if (code == 700 || code == 702 || code == 710 || (code >= 714 && code <= 719)) {
    return "; this usually comes from one of the program's own kernels, and the GPU stays unusable until it ends";
  }
  if (code == 209 || code == 222) return "; the library was not built for this GPU's architecture";
  return "";
}

}  // namespace

void check(vendor::Status status, const char* action) {
  if (status == GPU(Success)) return;
  static_cast<void>(GPU(GetLastError)());
  const int code = static_cast<int>(status);
  throw Error(FUNDAL_ERR_BACKEND, std::string(action) + " failed with " + vendor::kBackendName + " error " +
                                      std::to_string(code) + ", " + GPU(GetErrorString)(status) + advice(code));
}

Devices::Scope::Scope(Devices& devices, int device) : previous_(vendor::current_context()) {
  const vendor::Context wanted = devices.started(device).context;
  if (previous_ == wanted) return;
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

void Devices::make_current(int device) { check(vendor::make_current(started(device).context), "selecting a device"); }

Devices::State& Devices::started(int device) {
  State& state = states_[static_cast<std::size_t>(device)];
  if (state.ready.load(std::memory_order_acquire)) return state;
  const std::scoped_lock lock(state.starting);
  if (state.ready) return state;

  // A context that the program already has on this device is where its kernels run, so we share it.
  const vendor::Context previous = vendor::current_context();
  const Cleanup restore([&] { static_cast<void>(vendor::make_current(previous)); });
  if (previous == vendor::kNoContext || current() != device) check(GPU(SetDevice)(device), "starting a device");
  check(GPU(Free)(nullptr), "starting a device");
  check(load_kernels(), "loading the kernels");
  check(GPU(DeviceGetAttribute)(&state.multiprocessors, vendor::kMultiprocessorCount, device), "starting a device");
  check(GPU(DeviceGetAttribute)(&state.warp_threads, vendor::kWarpSize, device), "starting a device");
  state.context = vendor::current_context();
  state.ready.store(true, std::memory_order_release);
  return state;
}

}  // namespace fundal
