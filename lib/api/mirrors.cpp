#include "api/guard.hpp"
#include "objects/mirror.hpp"

using namespace fundal;

fundal_status fundal_mirror_create(fundal_mirror* mirror, void* array, size_t bytes,
                                   const fundal_alloc_options* options) {
  return guarded(__func__, [&](Runtime& runtime) {
    fundal_mirror& result = required(mirror, "mirror");
    result = runtime.mirrors.add(std::make_shared<Mirror>(runtime.allocator, runtime.locator, runtime.copier, array,
                                                          runtime.request(bytes, options)));
  });
}

fundal_status fundal_mirror_attach(fundal_mirror mirror, const void* owner, size_t owner_bytes,
                                   const fundal_view* component, size_t descriptor_bytes, unsigned flags) {
  return guarded(__func__, [&](Runtime& runtime) {
    require_flags(flags, FUNDAL_MIRROR_STRUCTS);
    runtime.mirrors.get(mirror)->attach(owner, owner_bytes, component, descriptor_bytes,
                                        (flags & FUNDAL_MIRROR_STRUCTS) != 0);
  });
}

fundal_status fundal_mirror_to_device(fundal_mirror mirror) {
  return guarded(__func__, [&](Runtime& runtime) { runtime.mirrors.get(mirror)->to_device(); });
}

fundal_status fundal_mirror_from_device(fundal_mirror mirror) {
  return guarded(__func__, [&](Runtime& runtime) { runtime.mirrors.get(mirror)->from_device(); });
}

fundal_status fundal_mirror_device_ptr(fundal_mirror mirror, void** device_ptr) {
  return guarded(__func__, [&](Runtime& runtime) {
    required(device_ptr, "device_ptr") = runtime.mirrors.get(mirror)->device_address();
  });
}

fundal_status fundal_mirror_destroy(fundal_mirror mirror) {
  if (mirror == nullptr) return FUNDAL_SUCCESS;
  return guarded(__func__, [&](Runtime& runtime) { runtime.mirrors.remove(mirror)->free_device_memory(); });
}
