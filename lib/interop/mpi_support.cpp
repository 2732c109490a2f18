#include "interop/mpi_support.hpp"

#include <dlfcn.h>

#include <vector>

#include "system/libraries.hpp"

namespace fundal {
namespace {

// Also in a library that was loaded privately, as Python's modules are.
void* find_symbol(const std::string& name) {
  void* symbol = nullptr;
  for (void* const library : libraries_defining(name.c_str())) {
    if (symbol == nullptr) symbol = dlsym(library, name.c_str());
    dlclose(library);
  }
  return symbol;
}

bool is_loaded(const char* name) {
  void* const library = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
  if (library != nullptr) dlclose(library);
  return library != nullptr;
}

bool query(const std::string& platform) {
  auto* const function = reinterpret_cast<int (*)()>(find_symbol("MPIX_Query_" + platform + "_support"));
  return function != nullptr && function() == 1;
}

}  // namespace

MpiClaims claims_of_loaded_mpi(const Traits& backend, bool mpi_is_running) {
  MpiClaims claims;
  if (!backend.is_real_gpu) return claims;
  if (auto* const get = reinterpret_cast<int (*)(char*, int*)>(find_symbol("MPI_Get_library_version"))) {
    std::vector<char> version(64 * KiB);  // MPICH may write 8 KiB
    int length = 0;
    get(version.data(), &length);
    claims.version = version.data();
  }
  claims.query_says_yes = mpi_is_running && (query(backend.platform) || query(backend.name));
  claims.ucx_lacks_gpus = is_loaded("libucp.so.0") && !is_loaded("libuct_cuda.so.0") && !is_loaded("libuct_rocm.so.0");
  if (const void* const flag = find_symbol("opal_cuda_support"))
    claims.open_mpi_uses_cuda = *static_cast<const bool*>(flag);
  return claims;
}

bool mpi_is_gpu_aware(const Settings& settings, const Traits& backend, const MpiClaims& claims) {
  if (settings.gpu_aware_mpi) return *settings.gpu_aware_mpi;
  if (!backend.is_real_gpu) return !backend.has_own_memory;
  const bool on_cuda = std::string_view(backend.platform) == "cuda";
  const auto is_from = [&](const char* maker) { return claims.version.find(maker) != std::string::npos; };
  if (is_from("CRAY")) return settings.cray_gpu_support;
  if (is_from("MVAPICH") && (on_cuda ? settings.mvapich_cuda : settings.mvapich_rocm)) return true;
  return claims.query_says_yes && !claims.ucx_lacks_gpus && (!on_cuda || claims.open_mpi_uses_cuda.value_or(true));
}

}  // namespace fundal
