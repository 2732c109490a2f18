#include "cutensor.hpp"

#include <dlfcn.h>

#include <array>
#include <cstddef>
#include <iostream>
#include <map>
#include <memory>
#include <numeric>

namespace bench::cutensor {
namespace {

// Values from cutensor.h and library_types.h.
constexpr int kIdentity = 1;
constexpr int kDefaultAlgorithm = -1;
constexpr int kNoCompiling = 0;
const std::map<int64_t, int> kTypeOfSize{{2, 2}, {4, 0}, {8, 1}, {16, 5}};

constexpr std::uint32_t kAlignment = 256;

void* library() {
  static void* const loaded = [] {
    if (fundal_backend_name() != std::string("cuda")) return static_cast<void*>(nullptr);
    void* const found = dlopen("libcutensor.so.2", RTLD_NOW);
    if (found == nullptr) std::cout << "skipped cuTENSOR: " << dlerror() << '\n';
    return found;
  }();
  return loaded;
}

void* symbol(const char* name) {
  void* const address = dlsym(library(), name);
  if (address == nullptr) throw std::runtime_error(dlerror());
  return address;
}

// The arguments must have the very types that the function declares.
template <class... Arguments>
void call_at(void* function, const char* name, Arguments... arguments) {
  const int status = reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
  if (status != 0) throw std::runtime_error(name + (" failed with status " + std::to_string(status)));
}

template <class... Arguments>
void call(const char* name, Arguments... arguments) {
  call_at(symbol(name), name, arguments...);
}

void* handle() {
  static void* const created = [] {
    void* result = nullptr;
    call("cutensorCreate", &result);
    return result;
  }();
  return created;
}

using Object = std::shared_ptr<void>;

template <class... Arguments>
Object create(const char* creator, const char* destroyer, Arguments... arguments) {
  void* object = nullptr;
  call(creator, handle(), &object, arguments...);
  return {object, reinterpret_cast<int (*)(void*)>(symbol(destroyer))};
}

Object dense_tensor(int64_t element_bytes, const support::Extents& extents) {
  return create("cutensorCreateTensorDescriptor", "cutensorDestroyTensorDescriptor",
                static_cast<std::uint32_t>(extents.size()), extents.data(), static_cast<const int64_t*>(nullptr),
                kTypeOfSize.at(element_bytes), kAlignment);
}

}  // namespace

bool is_available() { return library() != nullptr; }

bool takes(const Shape& shape) { return kTypeOfSize.contains(shape.element_bytes); }

void make_finite(support::Bytes& bytes) {
  for (std::size_t high = 1; high < bytes.size(); high += 2) {
    bytes[high] = (bytes[high] & std::byte{0x83}) | std::byte{0x3C};
  }
}

Action permutation(const Shape& shape, void* dst, const void* src, void* stream) {
  std::vector<int> axes(shape.perm.size());
  std::iota(axes.begin(), axes.end(), 0);
  support::Extents permuted_extents;
  for (const int axis : shape.perm) permuted_extents.push_back(shape.extents[support::unsigned_size(axis)]);
  const bool is_double = shape.element_bytes >= 8;
  void* const precision =
      *static_cast<void**>(symbol(is_double ? "CUTENSOR_COMPUTE_DESC_64F" : "CUTENSOR_COMPUTE_DESC_32F"));

  const Object from = dense_tensor(shape.element_bytes, shape.extents);
  const Object to = dense_tensor(shape.element_bytes, permuted_extents);
  const Object operation = create("cutensorCreatePermutation", "cutensorDestroyOperationDescriptor", from.get(),
                                  axes.data(), kIdentity, to.get(), shape.perm.data(), precision);
  const Object preference =
      create("cutensorCreatePlanPreference", "cutensorDestroyPlanPreference", kDefaultAlgorithm, kNoCompiling);
  const Object plan =
      create("cutensorCreatePlan", "cutensorDestroyPlan", operation.get(), preference.get(), std::uint64_t{0});

  static constexpr std::array<double, 2> kComplexOne{1, 0};
  static constexpr float kFloatOne = 1;
  const void* const one = is_double ? static_cast<const void*>(kComplexOne.data()) : &kFloatOne;
  return [=, permute = symbol("cutensorPermute")] {
    call_at(permute, "cutensorPermute", handle(), plan.get(), one, src, dst, stream);
  };
}

}  // namespace bench::cutensor
