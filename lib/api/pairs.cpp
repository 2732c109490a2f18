#include "api/guard.hpp"

using namespace fundal;

fundal_status fundal_associate(const void* host, void* device_ptr, size_t bytes) {
  return guarded(__func__, [&](Runtime& runtime) {
    if (host == nullptr || device_ptr == nullptr) {
      fail(FUNDAL_ERR_INVALID_ARGUMENT, "the {} address is a null pointer", host == nullptr ? "host" : "device");
    }
    const View range = byte_view(device_ptr, bytes);
    validate(range, "device range");
    if (bytes > 0) runtime.locator.locate(span_of(range), "device range");
    runtime.table.associate(host, device_ptr);
  });
}

fundal_status fundal_deassociate(const void* host) {
  return guarded(__func__, [&](Runtime& runtime) { runtime.table.deassociate(host); });
}

fundal_status fundal_deassociate_all() {
  return guarded(__func__, [](Runtime& runtime) { runtime.table.deassociate_all(); });
}

fundal_status fundal_lookup(const void* host, void** device_ptr) {
  return guarded(__func__, [&](Runtime& runtime) { required(device_ptr, "device_ptr") = runtime.table.lookup(host); });
}
