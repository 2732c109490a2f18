// Finds the module that holds the vendor's calls.
#include <dlfcn.h>

#include <filesystem>
#include <stdexcept>

#include "vendor_calls.hpp"

namespace bench {

// The module lies beside libfundal.so, like the plugins.
VendorCalls* load_vendor_calls() {
  const std::string backend = fundal_backend_name();
  if (backend == "host" || backend == "emulated") return nullptr;
  Dl_info library{};
  dladdr(fundal_version(), &library);
  const auto file =
      std::filesystem::canonical(library.dli_fname).replace_filename("libfundal-bench-" + backend + ".so");
  void* const module = dlopen(file.c_str(), RTLD_NOW);
  void* const entry = module == nullptr ? nullptr : dlsym(module, "fundal_bench_vendor_calls");
  if (entry == nullptr) throw std::runtime_error(dlerror());
  return reinterpret_cast<decltype(&fundal_bench_vendor_calls)>(entry)();
}

}  // namespace bench
