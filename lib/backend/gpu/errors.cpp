#include "backend/gpu/errors.hpp"

#include "backend/backend.hpp"

namespace fundal {
namespace {

// CUDA and HIP number these alike.
const char* advice(int code) {
  if (code == 700 || code == 702 || code == 710 || (code >= 714 && code <= 719)) {
    return "; this usually comes from one of the program's own kernels, and the GPU stays unusable until it ends";
  }
  const bool is_rocm_without_code = vendor::kIsAmd && (code == 98 || code == 218);
  if (code == 209 || code == 222 || is_rocm_without_code)
    return "; the library was not built for this GPU's architecture";
  return "";
}

}  // namespace

void check(vendor::Status status, const char* action) {
  if (status == GPU(Success)) return;
  static_cast<void>(GPU(GetLastError)());
  const int code = static_cast<int>(status);
  const std::string message = std::string(action) + " failed with " + vendor::kBackendName + " error " +
                              std::to_string(code) + ", " + GPU(GetErrorString)(status) + advice(code);
  if (status == GPU(ErrorMemoryAllocation)) throw OutOfMemory(FUNDAL_ERR_BACKEND, message);
  throw Error(FUNDAL_ERR_BACKEND, message);
}

bool is_expected(vendor::Status status, vendor::Status expected, const char* action) {
  if (status != expected) {
    check(status, action);
    return false;
  }
  // "Not ready" is never stored as the last error, so reading that would only erase one of the program's own.
  if (status != GPU(ErrorNotReady)) static_cast<void>(GPU(GetLastError)());
  return true;
}

}  // namespace fundal
