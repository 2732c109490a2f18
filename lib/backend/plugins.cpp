#include "backend/plugins.hpp"

#include <dlfcn.h>

#include <array>
#include <climits>
#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "backend_version.hpp"
#include "base/text.hpp"

namespace fundal {
namespace {

// Resolved at load time: the loader's name for us may be relative, and the program may change directory.
const std::array<char, PATH_MAX> own_path = []() noexcept {
  std::array<char, PATH_MAX> path{};
  Dl_info info{};
  const bool found = dladdr(&own_path, &info) != 0 && realpath(info.dli_fname, path.data()) != nullptr;
  return found ? path : std::array<char, PATH_MAX>{};
}();

std::unique_ptr<Backend> open_plugin(const std::string& name) {
  if (own_path[0] == '\0') fail(FUNDAL_ERR_NO_DEVICE, "the library cannot find its own folder");
  const auto file = std::filesystem::path(own_path.data()).replace_filename("libfundal-" + name + ".so");
  if (std::error_code ignored; !exists(file, ignored)) {
    fail(FUNDAL_ERR_NO_DEVICE, "its plugin is not installed ({})", printable(file.native()));
  }

  // Never closed: GPU runtimes do not survive being unloaded.
  void* const plugin = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* const entry = plugin == nullptr ? nullptr : dlsym(plugin, "fundal_open_backend");
  if (entry == nullptr) fail(FUNDAL_ERR_NO_DEVICE, "its plugin does not load ({})", printable(dlerror()));

  std::array<char, 512> reason{};
  Backend* const backend =
      reinterpret_cast<decltype(&fundal_open_backend)>(entry)(kBackendVersion, reason.data(), reason.size());
  if (backend == nullptr) throw Error(FUNDAL_ERR_NO_DEVICE, reason.data());
  return std::unique_ptr<Backend>(backend);
}

}  // namespace

GpuBackends installed_plugins() {
  GpuBackends gpus{{}, open_plugin};
  std::istringstream built(FUNDAL_GPU_BACKENDS);
  for (std::string name; built >> name;) gpus.names.push_back(name);
  return gpus;
}

}  // namespace fundal
