// All that differs between CUDA and HIP. Include it first. GPU(Malloc) is cudaMalloc or hipMalloc.
#pragma once

#ifdef FUNDAL_HIP
#ifdef __HIPCC__
#include <hip/hip_runtime.h>
#else
#include <hip/hip_runtime_api.h>
#endif
#include <hip/hip_version.h>
#define GPU(name) hip##name
#else
#include <cuda_runtime.h>
#include <dlfcn.h>
#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#endif
#define GPU(name) cuda##name
#endif

#include <cstddef>
#include <string>

#if defined(__CUDACC__) || defined(__HIPCC__)
#define FUNDAL_DEVICE __host__ __device__ inline __attribute__((always_inline))
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define FUNDAL_UNROLL _Pragma("unroll")
#else
#define FUNDAL_UNROLL
#endif

// Lets a kernel index its plan where it lies, without a private copy for each thread.
#ifdef FUNDAL_HIP
#define FUNDAL_IN_PLACE
#else
#define FUNDAL_IN_PLACE __grid_constant__
#endif

namespace fundal::vendor {

// Starts a copy of the first `bytes` of an aligned 16 into shared memory.
__device__ inline void fetch_chunk(std::byte* shared, const std::byte* global, [[maybe_unused]] int bytes) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(unsigned(__cvta_generic_to_shared(shared))),
               "l"(global), "r"(bytes));
#else
  *reinterpret_cast<uint4*>(shared) = *reinterpret_cast<const uint4*>(global);
#endif
}

__device__ inline void wait_for_chunks() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

}  // namespace fundal::vendor
#endif

namespace fundal::vendor {

using Status = GPU(Error_t);

enum class MemoryKind { unknown, device, pinned, managed };

#ifdef FUNDAL_HIP

constexpr const char* kBackendName = "hip";
constexpr const char* kPlatform = "rocm";
constexpr const char* kMaker = "AMD";
constexpr auto kWarpSize = hipDeviceAttributeWarpSize;
constexpr auto kMultiprocessorCount = hipDeviceAttributeMultiprocessorCount;
using DeviceProperties = hipDeviceProp_t;

inline Status allocate_pinned(void** memory, std::size_t bytes) {
  return hipHostMalloc(memory, bytes, hipHostMallocPortable | hipHostMallocMapped);
}
inline Status free_pinned(void* memory) { return hipHostFree(memory); }

inline MemoryKind kind_of(const void* address, int& device) {
  hipPointerAttribute_t attributes{};
  if (hipPointerGetAttributes(&attributes, address) != hipSuccess) {
    static_cast<void>(hipGetLastError());
    return MemoryKind::unknown;
  }
  device = attributes.device;
#if HIP_VERSION_MAJOR >= 6
  const hipMemoryType type = attributes.type;
#else
  const hipMemoryType type = attributes.memoryType;
#endif
  if (attributes.isManaged != 0) return MemoryKind::managed;
  if (type == hipMemoryTypeDevice) return MemoryKind::device;
  return type == hipMemoryTypeHost ? MemoryKind::pinned : MemoryKind::unknown;
}

// HIP has one context a device, so the device's number is all there is to remember.
using Context = int;
constexpr Context kNoContext = -1;

inline Context current_context() {
  int device = kNoContext;
  return hipGetDevice(&device) == hipSuccess ? device : kNoContext;
}
inline Status make_current(Context context) { return hipSetDevice(context); }
inline Status wait_for_context() { return hipDeviceSynchronize(); }

inline std::string version_text(int version) { return "HIP " + std::to_string(version); }

// HIP's profiler switch is deprecated and does nothing, and its ranges need another library.
inline void switch_profiler(bool /*on*/) {}
inline void begin_range(const char* /*name*/) {}
inline void end_range() {}

#else

constexpr const char* kBackendName = "cuda";
constexpr const char* kPlatform = "cuda";
constexpr const char* kMaker = "NVIDIA";
constexpr auto kWarpSize = cudaDevAttrWarpSize;
constexpr auto kMultiprocessorCount = cudaDevAttrMultiProcessorCount;
using DeviceProperties = cudaDeviceProp;

inline Status allocate_pinned(void** memory, std::size_t bytes) {
  return cudaHostAlloc(memory, bytes, cudaHostAllocPortable | cudaHostAllocMapped);
}
inline Status free_pinned(void* memory) { return cudaFreeHost(memory); }

inline MemoryKind kind_of(const void* address, int& device) {
  cudaPointerAttributes attributes{};
  if (cudaPointerGetAttributes(&attributes, address) != cudaSuccess) {
    static_cast<void>(cudaGetLastError());
    return MemoryKind::unknown;
  }
  device = attributes.device;
  if (attributes.type == cudaMemoryTypeManaged) return MemoryKind::managed;
  if (attributes.type == cudaMemoryTypeDevice) return MemoryKind::device;
  return attributes.type == cudaMemoryTypeHost ? MemoryKind::pinned : MemoryKind::unknown;
}

// The runtime has loaded the driver by the time that we ask; linking it would keep the plugin from loading without one.
template <class Function>
Function* driver_function(const char* name) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  return reinterpret_cast<Function*>(dlsym(driver, name));
}

// Not always a device's primary context: libgomp makes its own if the program's first loop comes before our first call.
using Context = void*;
constexpr Context kNoContext = nullptr;

inline Context current_context() {
  static auto* const get = driver_function<int(Context*)>("cuCtxGetCurrent");
  Context context = kNoContext;
  get(&context);
  return context;
}

inline Status make_current(Context context) {
  static auto* const set = driver_function<int(Context)>("cuCtxSetCurrent");
  return static_cast<Status>(set(context));
}

// What cudaDeviceSynchronize calls. Large allocations are little more than this wait, and the detour adds a fifth.
inline Status wait_for_context() {
  static auto* const wait = driver_function<int()>("cuCtxSynchronize");
  return static_cast<Status>(wait());
}

inline std::string version_text(int version) {
  return "CUDA " + std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

inline void switch_profiler(bool on) { driver_function<int()>(on ? "cuProfilerStart" : "cuProfilerStop")(); }

#ifdef NVTX_VERSION
inline void begin_range(const char* name) { nvtxRangePushA(name); }
inline void end_range() { nvtxRangePop(); }
#else
inline void begin_range(const char* /*name*/) {}
inline void end_range() {}
#endif

#endif

}  // namespace fundal::vendor
