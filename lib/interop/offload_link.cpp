#include "interop/offload_link.hpp"

#include "base/text.hpp"

namespace fundal {
namespace {

// GCC and NVIDIA agree on these values of acc_device_t.
constexpr int kAccHost = 2;
constexpr int kAccNotHost = 4;

}  // namespace

void OffloadLink::select(int device) {
  if (!on_gpu_) {
    if (runtime_.omp_set_default_device != nullptr) runtime_.omp_set_default_device(runtime_.omp_get_initial_device());
    // With its number, or libgomp would look for host number ACC_DEVICE_NUM, and end the program.
    if (runtime_.acc_set_device_num != nullptr) runtime_.acc_set_device_num(0, kAccHost);
    return;
  }
  // libgomp adopts the context that is current when it opens a device. OpenACC must be the one to open it, or its
  // first loop stops with "device already active".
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
  if (openmp_reaches(mapping.device)) {
    introduce(mapping.device);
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
  if (openmp_reaches(device)) introduce(device);
  if (openmp_reaches(device) && runtime_.omp_get_mapped_ptr != nullptr) {
    return static_cast<std::byte*>(runtime_.omp_get_mapped_ptr(host, device));
  }
  const bool can_ask = openacc_reaches(device) && runtime_.acc_deviceptr != nullptr;
  return can_ask ? static_cast<std::byte*>(runtime_.acc_deviceptr(host)) : nullptr;
}

std::optional<NativeStream> OffloadLink::stream_of_queue(int device, int queue) {
  if (!openacc_reaches(device)) return std::nullopt;
  const bool is_cuda = backend_.traits().platform == std::string_view("cuda");
  const auto stream_of = is_cuda ? runtime_.acc_get_cuda_stream : runtime_.acc_get_hip_stream;
  if (stream_of != nullptr) {
    if (!introduced_.contains(device)) select(device);
    if (stream_of(queue) == nullptr) runtime_.acc_wait_all_async(queue);  // a queue gets its stream at its first use
    if (NativeStream stream = stream_of(queue)) return stream;
  }
  fail(FUNDAL_ERR_BACKEND, "the OpenACC runtime does not give out the stream of queue {}", queue);
}

bool OffloadLink::openmp_reaches(int device) const {
  return on_gpu_ && runtime_.omp_get_num_devices != nullptr && device < runtime_.omp_get_num_devices();
}

bool OffloadLink::openacc_reaches(int device) const {
  return on_gpu_ && runtime_.acc_get_num_devices != nullptr && device < runtime_.acc_get_num_devices(kAccNotHost) &&
         runtime_.acc_get_device_type() != kAccHost;
}

// Opens a device in the runtime the right way before a mapping opens it the wrong way.
void OffloadLink::introduce(int device) {
  if (introduced_.contains(device)) return;
  const int current = backend_.current_device();
  const int openmp_device = runtime_.omp_get_default_device();
  const int openacc_device =
      openacc_reaches(device) ? runtime_.acc_get_device_num(runtime_.acc_get_device_type()) : device;
  select(device);
  // Allocating on another device must not move the program's loops there.
  if (current != device) {
    if (openacc_device != device && openacc_reaches(openacc_device)) select(std::max(openacc_device, 0));
    runtime_.omp_set_default_device(openmp_device);
    backend_.set_current_device(current);
  }
  introduced_.insert(device);
}

}  // namespace fundal
