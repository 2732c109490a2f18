#include "backend/selection.hpp"

#include "backend/emulated/emulated_backend.hpp"
#include "backend/host/host_backend.hpp"
#include "base/text.hpp"

namespace fundal {
namespace {

std::unique_ptr<Backend> open_named(const Settings& settings, const GpuBackends& gpus, Workers& workers) {
  if (settings.backend == "host") return open_host_backend(workers);
  if (settings.backend == "emulated") return open_emulated_backend(settings.emulated_devices);
  try {
    return gpus.open(settings.backend);
  } catch (const Error& error) {
    fail(FUNDAL_ERR_NO_DEVICE, "FUNDAL_BACKEND={} has no device: {}", settings.backend, error.what());
  }
}

}  // namespace

Selection select_backend(const Settings& settings, const GpuBackends& gpus, Workers& workers) {
  if (settings.is_host_by_package) return {open_host_backend(workers), false, "the program links package fundal-cpu"};
  if (settings.backend != "auto")
    return {open_named(settings, gpus, workers), false, "FUNDAL_BACKEND=" + settings.backend};
  if (gpus.names.empty()) return {open_host_backend(workers), false, "the library was built with no GPU back end"};
  if (!settings.host_requested_by.empty()) return {open_host_backend(workers), true, settings.host_requested_by};

  std::string passed_over;
  for (const std::string& name : gpus.names) {
    try {
      return {gpus.open(name), false, "it is the first that found a GPU"};
    } catch (const Error& error) {
      passed_over += text("{}{}: {}", passed_over.empty() ? "" : "; ", name, error.what());
    }
  }
  return {open_host_backend(workers), true, text("no GPU was found ({})", passed_over)};
}

}  // namespace fundal
