// All that differs between CUDA and HIP. Include it first. GPU(Malloc) is cudaMalloc or hipMalloc.
#pragma once

#ifdef FUNDAL_HIP
#ifdef __HIP_PLATFORM_NVIDIA__
#include "backend/gpu/hip_over_cuda.hpp"
#endif
#if defined(__HIPCC__) || defined(__CUDACC__)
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
#include <cstdint>
#include <string>

#include "base/numbers.hpp"

#if defined(__CUDACC__) || defined(__HIPCC__)
#define FUNDAL_DEVICE __host__ __device__ inline __attribute__((always_inline))
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define FUNDAL_UNROLL _Pragma("unroll")
#define FUNDAL_KEEP_ROLLED _Pragma("unroll 1")  // for a loop of few rounds, where unrolling costs more than it saves
#else
#define FUNDAL_UNROLL
#define FUNDAL_KEEP_ROLLED
#endif

// Lets a kernel index its plan where it lies, without a private copy for each thread.
#if !defined(__CUDACC__) || (defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700)
#define FUNDAL_IN_PLACE
#else
#define FUNDAL_IN_PLACE __grid_constant__
#endif

namespace fundal::vendor {

// Starts a copy of 16 aligned bytes into shared memory.
__device__ inline void fetch_chunk(std::byte* shared, const std::byte* global) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(unsigned(__cvta_generic_to_shared(shared))),
               "l"(global));
#else
  *reinterpret_cast<uint4*>(shared) = *reinterpret_cast<const uint4*>(global);
#endif
}

__device__ inline void wait_for_chunks() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

// Otherwise a thread waits for each atomic, to learn whether the address was in shared memory.
__device__ inline void assume_outside_block([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
  __builtin_assume(__isGlobal(address) != 0);
#endif
}

__device__ inline void prefetch([[maybe_unused]] const std::byte* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

// From Hopper on, a kernel may start while the one before it on the stream is still running, and work out its addresses
// meanwhile. That saves a microsecond or two, which is much of a copy of a few megabytes.
__device__ inline void await_earlier_kernel() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  // The next may start only now, or a queue of waiting kernels would fill the multiprocessors unevenly.
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

}  // namespace fundal::vendor
#endif

namespace fundal::vendor {

using Status = GPU(Error_t);

enum class MemoryKind { unknown, device, pinned, managed };

// The GPU's maker, which is not the same as the interface: HIP also runs over CUDA.
#ifdef __HIP_PLATFORM_AMD__
constexpr bool kIsAmd = true;

// Empty if the runtime does not say.
inline std::string architecture_of(int device) {
  hipDeviceProp_t properties{};
  if (hipGetDeviceProperties(&properties, device) != hipSuccess) return "";
  const std::string name = properties.gcnArchName;
  return name.substr(0, name.find(':'));
}
#else
constexpr bool kIsAmd = false;

inline std::string architecture_of(int device) {
  int major = 0;
  int minor = 0;
  const bool is_known = cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device) == cudaSuccess &&
                        cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device) == cudaSuccess;
  return is_known ? std::to_string(10 * major + minor) : "";
}
#endif

constexpr const char* kPlatform = kIsAmd ? "rocm" : "cuda";
constexpr const char* kMaker = kIsAmd ? "AMD" : "NVIDIA";
constexpr const char* kArchitectureSetting = kIsAmd ? "FUNDAL_HIP_ARCHITECTURES" : "FUNDAL_CUDA_ARCHITECTURES";

#ifdef FUNDAL_HIP

constexpr const char* kBackendName = "hip";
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
  if (type == hipMemoryTypeDevice) {
    // ROCm 6 puts all memory that HIP did not allocate, such as OpenMP's, in one endless range on device 0.
    // The current device is likelier.
    hipDeviceptr_t start{};
    std::size_t bytes = 0;
    if (kIsAmd && device == 0 &&
        (hipMemGetAddressRange(&start, &bytes, hipDeviceptr_t(address)) != hipSuccess || bytes == SIZE_MAX)) {
      static_cast<void>(hipGetLastError());
      static_cast<void>(hipGetDevice(&device));
    }
    return MemoryKind::device;
  }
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

// Contexts cannot be destroyed, so any number will do.
inline std::uint64_t allocation_number(const void* /*memory*/) { return 1; }

inline Status size_of_range(void* start, std::size_t& bytes) {
#ifdef __HIP_PLATFORM_AMD__
  return hipMemPtrGetInfo(start, &bytes);  // ROCm 6.2 and 6.3 give the attribute only 32 bits
#else
  return hipPointerGetAttribute(&bytes, HIP_POINTER_ATTRIBUTE_RANGE_SIZE, hipDeviceptr_t(start));
#endif
}

inline Span pinned_range_of(const void* address) {
  void* start = nullptr;
  std::size_t bytes = 0;
  if (hipPointerGetAttribute(static_cast<void*>(&start), HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                             hipDeviceptr_t(address)) != hipSuccess ||
      size_of_range(start, bytes) != hipSuccess) {
    static_cast<void>(hipGetLastError());
    return {};
  }
  return Span::at(start, static_cast<int64_t>(bytes));
}

inline Status capture_status(hipStream_t stream, hipStreamCaptureStatus& status) {
  return hipStreamIsCapturing(stream, &status);
}

inline Status capture_info(hipStream_t stream, unsigned long long& number, hipGraph_t& graph) {
  hipStreamCaptureStatus status{};
  const hipGraphNode_t* dependencies = nullptr;
  std::size_t count = 0;
  return hipStreamGetCaptureInfo_v2(stream, &status, &number, &graph, &dependencies, &count);
}

inline void exchange_capture_mode(hipStreamCaptureMode& mode) {
  static_cast<void>(hipThreadExchangeStreamCaptureMode(&mode));
}

// Before 6.2, HIP has no user objects, or an instantiated graph drops them.
#define FUNDAL_HAS_USER_OBJECTS (100 * HIP_VERSION_MAJOR + HIP_VERSION_MINOR >= 602)

inline bool can_start_early(const hipFuncAttributes& /*kernel*/) { return false; }

inline Status launch(const void* kernel, dim3 blocks, dim3 threads, void** arguments, std::size_t shared_bytes,
                     hipStream_t stream, bool /*starts_early*/) {
  return hipLaunchKernel(kernel, blocks, threads, arguments, shared_bytes, stream);
}

inline std::string version_text(int version) { return "HIP " + std::to_string(version); }

// HIP's profiler switch is deprecated and does nothing, and its ranges need another library.
inline void switch_profiler(bool /*on*/) {}
inline void begin_range(const char* /*name*/) {}
inline void end_range() {}

#else

constexpr const char* kBackendName = "cuda";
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

// `attribute` is a CUpointer_attribute. Any address may be asked about, also one whose context has gone.
template <class Value>
Value pointer_attribute(const void* address, int attribute) {
  static auto* const get = driver_function<int(void*, int, const void*)>("cuPointerGetAttribute");
  Value value{};
  return get(&value, attribute, address) == 0 ? value : Value{};
}

// Never reused; 0 if there is no allocation at the address.
inline std::uint64_t allocation_number(const void* memory) {
  constexpr int kBufferId = 7;
  return pointer_attribute<std::uint64_t>(memory, kBufferId);
}

inline Span pinned_range_of(const void* address) {
  constexpr int kRangeStart = 11;
  constexpr int kRangeSize = 12;
  return Span::at(pointer_attribute<void*>(address, kRangeStart), pointer_attribute<int64_t>(address, kRangeSize));
}

// These two are on the path of every call, and the driver's own are several times as fast as the runtime's.
inline Status capture_status(cudaStream_t stream, cudaStreamCaptureStatus& status) {
  static auto* const ask = driver_function<int(cudaStream_t, cudaStreamCaptureStatus*)>("cuStreamIsCapturing");
  return static_cast<Status>(ask(stream, &status));
}

inline void exchange_capture_mode(cudaStreamCaptureMode& mode) {
  static auto* const exchange = driver_function<int(cudaStreamCaptureMode*)>("cuThreadExchangeStreamCaptureMode");
  exchange(&mode);
}

inline Status capture_info(cudaStream_t stream, unsigned long long& number, cudaGraph_t& graph) {
  cudaStreamCaptureStatus status{};
  return cudaStreamGetCaptureInfo(stream, &status, &number, &graph);
}

#define FUNDAL_HAS_USER_OBJECTS 1

// What counts is the GPU that it was compiled for: older code lacks the wait, whatever it runs on. Graphs can hold such
// a launch from CUDA 12.3 on.
inline bool can_start_early(const cudaFuncAttributes& kernel) {
  constexpr int kOldestCuda = 12030;
  int driver = 0;
  return kernel.ptxVersion >= 90 && CUDART_VERSION >= kOldestCuda && cudaDriverGetVersion(&driver) == cudaSuccess &&
         driver >= kOldestCuda;
}

inline Status launch(const void* kernel, dim3 blocks, dim3 threads, void** arguments, std::size_t shared_bytes,
                     cudaStream_t stream, bool starts_early) {
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{blocks, threads, shared_bytes, stream, &early, starts_early ? 1U : 0U};
  return cudaLaunchKernelExC(&config, kernel, arguments);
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
