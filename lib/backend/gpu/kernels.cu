// The one entry point of every kernel in kernels/kernel_list.hpp.
#include "backend/gpu/kernels.hpp"

#include "kernels/kernel_list.hpp"

namespace fundal {
namespace {

__device__ ResultTally tallies[kTallies];

// What kernel_list.hpp promises a body.
struct GpuBlock {
  template <class Step>
  __device__ static void each_thread(Step step, int /*busy*/ = kBlockThreads) {
    step(static_cast<int>(threadIdx.x));
  }

  __device__ static void await_earlier_work() { vendor::await_earlier_kernel(); }
  __device__ static void barrier() { __syncthreads(); }
  __device__ static std::uint32_t add_atomically(std::uint32_t& word, std::uint32_t value) {
    return atomicAdd(&word, value);
  }

  // The vendors' atomics know 64 bits only by this name.
  template <class Bits>
  using Native = std::conditional_t<sizeof(Bits) == 8, unsigned long long, unsigned>;

  template <class Bits>
  __device__ static Bits add_in_memory(Bits* address, Bits value) {
    vendor::assume_outside_block(address);
    return atomicAdd(reinterpret_cast<Native<Bits>*>(address), Native<Bits>{value});
  }

  template <class Bits>
  __device__ static Bits swap_if_equal(Bits* address, Bits expected, Bits value) {
    return atomicCAS(reinterpret_cast<Native<Bits>*>(address), Native<Bits>{expected}, Native<Bits>{value});
  }

  __device__ static void wait_for_value(const volatile std::uint32_t* address, std::uint32_t value) {
    while (*address != value) {
    }
    __threadfence();
  }

  __device__ static void raise_in_memory(int64_t* address, int64_t value) {
    vendor::assume_outside_block(address);
#ifdef __HIP__
    __hip_atomic_fetch_max(address, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);  // HIP 5 has no such atomicMax
#else
    atomicMax(reinterpret_cast<long long*>(address), static_cast<long long>(value));
#endif
  }

  __device__ static bool arrives_last(std::uint32_t* arrivals, int blocks) {
    const auto others = static_cast<unsigned>(blocks - 1);
    __threadfence();
    if (atomicInc(arrivals, others) != others) return false;
    __threadfence();
    return true;
  }

  __device__ static ResultTally& tally(int number) { return tallies[number]; }

  __device__ static std::byte* shared() {
    extern __shared__ __attribute__((aligned(kGpuLineBytes))) Chunk memory[];
    return reinterpret_cast<std::byte*>(memory);
  }

  template <class Value>
  __device__ static Value* reach(Value* address) {
    return address;
  }

  __device__ static void fetch_chunk(std::byte* to, const std::byte* from) { vendor::fetch_chunk(to, from); }
  __device__ static void wait_for_chunks() { vendor::wait_for_chunks(); }
  __device__ static void prefetch(const std::byte* address) { vendor::prefetch(address); }
};

template <class SomeKernel>
concept StartsEarly = SomeKernel::kStartsEarly;

// 0 leaves the number of registers to the compiler.
template <class SomeKernel>
constexpr int kBlocksAtOnce = 0;
template <class SomeKernel>
  requires(SomeKernel::kBlocksAtOnce > 0)
constexpr int kBlocksAtOnce<SomeKernel> = SomeKernel::kBlocksAtOnce;

template <class SomeKernel, int kForm>
__global__ void __launch_bounds__(kBlockThreads, kBlocksAtOnce<SomeKernel>)
    entry(const FUNDAL_IN_PLACE SomeKernel kernel, int blocks, bool shares_memory) {
  for (unsigned number = blockIdx.x; number < static_cast<unsigned>(blocks); number += gridDim.x) {
    if (shares_memory && number != blockIdx.x) __syncthreads();
    kernel.template run<kForm>(GpuBlock{}, static_cast<int>(number));
  }
}

template <class SomeKernel, int kForm>
const void* address_of_entry() {
  return reinterpret_cast<const void*>(&entry<SomeKernel, kForm>);
}

template <class SomeKernel>
void load_forms(vendor::Status& status, GPU(FuncAttributes) & attributes) {
  for_each_form<SomeKernel>([&](auto form) {
    if (status != GPU(Success)) return;
    status = GPU(FuncGetAttributes)(&attributes, address_of_entry<SomeKernel, decltype(form)::value>());
  });
}

template <class... Kernels>
vendor::Status load_all(const std::variant<Kernels...>* /*list*/, GPU(FuncAttributes) & attributes) {
  vendor::Status status = GPU(Success);
  (load_forms<Kernels>(status, attributes), ...);
  return status;
}

}  // namespace

vendor::Status load_kernels(bool& can_start_early) {
  GPU(FuncAttributes) attributes{};
  const vendor::Status status = load_all(static_cast<const KernelList*>(nullptr), attributes);
  can_start_early = vendor::can_start_early(attributes);
  return status;
}

// Not the <<< >>> form, whose status must be fished out of the last-error slot, where the program's own errors wait.
vendor::Status launch_kernel(const Kernel& kernel, GPU(Stream_t) stream, int most_at_once, bool may_start_early) {
  vendor::Status status{};
  with_form(kernel, [&](const auto& chosen, auto form) {
    using SomeKernel = std::remove_cvref_t<decltype(chosen)>;
    int blocks = chosen.blocks();
    bool shares_memory = chosen.shared_bytes() > 0;
    void* arguments[] = {const_cast<SomeKernel*>(&chosen), &blocks, &shares_memory};
    status = vendor::launch(address_of_entry<SomeKernel, decltype(form)::value>(),
                            dim3(static_cast<unsigned>(std::min(blocks, most_at_once))), dim3(kBlockThreads), arguments,
                            static_cast<std::size_t>(chosen.shared_bytes()), stream,
                            may_start_early && StartsEarly<SomeKernel>);
  });
  return status;
}

}  // namespace fundal
