// Which back end to run on, and why.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "backend/backend.hpp"
#include "config/settings.hpp"
#include "system/workers.hpp"

namespace fundal {

struct Selection {
  std::unique_ptr<Backend> backend;
  bool is_fallback = false;  // on the host, although the library has GPU back ends and the host was not named
  std::string reason;
};

// The GPU back ends of this build, and the way to open one, which throws the reason if it cannot.
struct GpuBackends {
  std::vector<std::string> names;
  std::function<std::unique_ptr<Backend>(const std::string& name)> open;
};

Selection select_backend(const Settings& settings, const GpuBackends& gpus, Workers& workers);

}  // namespace fundal
