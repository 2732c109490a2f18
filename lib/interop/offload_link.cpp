#include "interop/offload_link.hpp"

#include <algorithm>

#include "base/cleanup.hpp"
#include "base/text.hpp"
#include "report/log.hpp"

namespace fundal {
namespace {

// Values of acc_device_t in GCC. To NVIDIA's runtime the second means its own GPUs, which serves as well.
constexpr int kAccHost = 2;
constexpr int kAccNotHost = 4;
constexpr int kAccNvidia = 5;
constexpr int kAccRadeon = 8;

}  // namespace

void OffloadLink::select(int device) {
  if (rules_.side == LoopSide::gpu) {
    if (kinship_with(device) != Kinship::none) send_loops_to(device);
    return;
  }
  if (rules_.side == LoopSide::host_for_want_of_gpu && has_foreign_gpu()) return;
  if (runtime_.omp_set_default_device != nullptr) runtime_.omp_set_default_device(runtime_.omp_get_initial_device());
  // With its number, or libgomp would look for host number ACC_DEVICE_NUM, and end the program.
  if (runtime_.acc_set_device_num != nullptr) runtime_.acc_set_device_num(0, kAccHost);
}

bool OffloadLink::has_foreign_gpu() const {
  if (runtime_.acc_get_num_devices == nullptr || runtime_.acc_get_num_devices(kAccNotHost) == 0) {
    return runtime_.omp_get_num_devices != nullptr && runtime_.omp_get_num_devices() > 0;
  }
  const int type = runtime_.acc_get_device_type();
  const char* const backend = type == kAccRadeon ? "hip" : type == kAccNvidia || type == kAccNotHost ? "cuda" : "";
  return type != kAccHost && std::ranges::find(rules_.gpu_backends, backend) == rules_.gpu_backends.end();
}

// libgomp adopts the context that is current when it opens a device. OpenACC must be the one to open it, or its first
// loop stops with "device already active".
void OffloadLink::send_loops_to(int device) {
  const bool openacc = openacc_reaches(device);
  const bool openmp = openmp_reaches(device);
  if (openacc || openmp) backend_.set_current_device(device);
  if (openacc) runtime_.acc_set_device_num(device, runtime_.acc_get_device_type());
  if (openmp) runtime_.omp_set_default_device(device);
}

int OffloadLink::default_device() const {
  const int openmp = openmp_reaches(0) ? runtime_.omp_get_default_device() : 0;
  if (openmp > 0 && openmp_reaches(openmp)) return openmp;
  return openacc_reaches(0) ? std::max(runtime_.acc_get_device_num(runtime_.acc_get_device_type()), 0) : 0;
}

// libgomp's two models share one table, which we enter through OpenMP: after acc_map_data, any later mapping into that
// range, the program's own too, would stop with "already mapped". Runtimes with OpenACC alone take deviceptr, so their
// slabs need no entry.
bool OffloadLink::enter(const Mapping& mapping) {
  void* const start = pointer_to(mapping.addresses.begin);
  const auto bytes = static_cast<std::size_t>(mapping.addresses.size());
  if (kinship_with(mapping.device) != Kinship::same) return true;
  if (openmp_reaches(mapping.device)) {
    if (runtime_.omp_target_is_present(start, mapping.device) != 0 ||
        runtime_.omp_target_associate_ptr(start, mapping.memory, bytes, 0, mapping.device) != 0) {
      return false;
    }
  } else if (openacc_reaches(mapping.device) && !mapping.is_slab()) {
    runtime_.acc_map_data(start, mapping.memory, bytes);
  } else {
    return true;
  }
  entered_.insert(mapping.addresses.begin);
  return true;
}

void OffloadLink::leave(const Mapping& mapping) {
  if (entered_.erase(mapping.addresses.begin) == 0) return;
  if (openmp_reaches(mapping.device)) {
    runtime_.omp_target_disassociate_ptr(pointer_to(mapping.addresses.begin), mapping.device);
  } else {
    runtime_.acc_unmap_data(pointer_to(mapping.addresses.begin));
  }
}

std::byte* OffloadLink::mapped_address(int device, void* host) {
  if (kinship_with(device) != Kinship::same) return nullptr;
  if (openmp_reaches(device) && runtime_.omp_get_mapped_ptr != nullptr) {
    return static_cast<std::byte*>(runtime_.omp_get_mapped_ptr(host, device));
  }
  const bool can_ask = openacc_reaches(device) && runtime_.acc_deviceptr != nullptr;
  return can_ask ? static_cast<std::byte*>(runtime_.acc_deviceptr(host)) : nullptr;
}

std::optional<NativeStream> OffloadLink::stream_of_queue(int device, int queue) {
  if (!openacc_reaches(device) || kinship_with(device) == Kinship::none) return std::nullopt;
  const bool is_cuda = backend_.traits().platform == std::string_view("cuda");
  const auto stream_of = is_cuda ? runtime_.acc_get_cuda_stream : runtime_.acc_get_hip_stream;
  if (stream_of != nullptr) {
    if (stream_of(queue) == nullptr) runtime_.acc_wait_all_async(queue);  // a queue gets its stream at its first use
    if (NativeStream stream = stream_of(queue)) return stream;
  }
  fail(FUNDAL_ERR_BACKEND, "the OpenACC runtime does not give out the stream of queue {}", queue);
}

bool OffloadLink::openmp_reaches(int device) const {
  return rules_.side == LoopSide::gpu && runtime_.omp_get_num_devices != nullptr &&
         device < runtime_.omp_get_num_devices();
}

bool OffloadLink::openacc_reaches(int device) const {
  return rules_.side == LoopSide::gpu && runtime_.acc_get_num_devices != nullptr &&
         device < runtime_.acc_get_num_devices(kAccNotHost) && runtime_.acc_get_device_type() != kAccHost;
}

// Also opens the device in the runtime the right way, before a mapping opens it the wrong way.
OffloadLink::Kinship OffloadLink::kinship_with(int device) {
  if (const auto known = kinships_.find(device); known != kinships_.end()) return known->second;
  if (!reaches(device)) return Kinship::none;

  // Asking about a device must not move the program's loops there.
  const int current = backend_.current_device();
  const int openmp_device = openmp_reaches(device) ? runtime_.omp_get_default_device() : 0;
  const int openacc_device =
      openacc_reaches(device) ? runtime_.acc_get_device_num(runtime_.acc_get_device_type()) : device;
  send_loops_to(device);
  const Kinship kinship = kinships_[device] = examine(device);
  if (current != device || kinship == Kinship::none) {
    if (openacc_device != device && openacc_reaches(openacc_device)) {
      const int earlier = std::max(openacc_device, 0);
      if (earlier < backend_.device_count()) backend_.set_current_device(earlier);
      runtime_.acc_set_device_num(earlier, runtime_.acc_get_device_type());
    }
    if (openmp_reaches(device)) runtime_.omp_set_default_device(openmp_device);
    backend_.set_current_device(current);
  }
  return kinship;
}

OffloadLink::Kinship OffloadLink::examine(int device) {
  const auto warn_once = [&](const std::string& message) {
    if (!std::exchange(has_warned_, true)) log(LogLevel::warn, message);
  };
  const int never_mapped = 0;
  if (openmp_reaches(device) && runtime_.omp_target_is_present(&never_mapped, device) != 0) {
    return Kinship::shares_host_memory;
  }
  const Place place = place_of_its_memory(device);
  if (!place.on_gpu()) {
    warn_once(
        text("the offload runtime's device {} is not a GPU of the {} back end, so its loops cannot use our arrays. "
             "Build the program for that GPU, or set FUNDAL_BACKEND=host",
             device, backend_.traits().name));
    return Kinship::none;
  }
  // ROCm may call any of the runtime's memory device 0's, so the two must also count alike.
  const int count = openmp_reaches(device) ? runtime_.omp_get_num_devices() : runtime_.acc_get_num_devices(kAccNotHost);
  const bool trusts_place = backend_.traits().platform != std::string_view("rocm");
  if (place.device != device || (!trusts_place && count != backend_.device_count())) {
    warn_once(
        text("the offload runtime's device {0} may not be our device {0}, so loops may miss our arrays. Choose "
             "GPUs with CUDA_VISIBLE_DEVICES or ROCR_VISIBLE_DEVICES, which both follow, and not with "
             "HIP_VISIBLE_DEVICES",
             device));
  }
  return Kinship::same;
}

// A runtime that cannot spare a byte is given the benefit of the doubt.
Place OffloadLink::place_of_its_memory(int device) {
  const bool openmp = openmp_reaches(device);
  void* const probe = openmp ? runtime_.omp_target_alloc(1, device) : runtime_.acc_malloc(1);
  if (probe == nullptr) return {Space::device, device};
  const Cleanup release([&] { openmp ? runtime_.omp_target_free(probe, device) : runtime_.acc_free(probe); });
  return backend_.locate(probe).place;
}

}  // namespace fundal
