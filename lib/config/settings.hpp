// The environment, which nothing else reads.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/numbers.hpp"
#include "report/log.hpp"

namespace fundal {

enum class RegistryPolicy { off, warn, error };

// A number of bytes, or a share of a device's memory.
struct Amount {
  int64_t bytes = 0;
  double percent = 0;

  [[nodiscard]] int64_t of(int64_t total) const {
    return bytes + static_cast<int64_t>(static_cast<double>(total) * percent / 100);
  }
};

struct Settings {
  std::string backend = "auto";
  bool is_host_by_package = false;
  RegistryPolicy registry = RegistryPolicy::warn;
  LogLevel log_level = LogLevel::warn;
  bool pool = true;
  Amount pool_keep{.percent = 10};
  std::optional<Amount> memory_limit;
  bool bridge = true;
  std::optional<int> threads;
  bool check = false;
  bool name_faults = true;
  std::string trace_file;
  int emulated_devices = 2;
  std::optional<bool> gpu_aware_mpi;
  bool direct_exchange = true;
  bool nccl = false;
  int stall_seconds = 60;
  Amount snapshot_memory{.percent = 25};  // a share is of the node's free memory, for all its ranks together

  // The variable, as NAME=value, by which the user asks the compiler's runtime for that side; empty if there is none.
  std::string host_requested_by;
  std::string gpu_required_by;

  // The device that the job script names for the compiler's runtime.
  struct JobDevice {
    const char* variable;
    int number;
  };
  std::optional<JobDevice> job_device;

  // For the MPI libraries that have no call to ask.
  bool cray_gpu_support = false;
  bool mvapich_cuda = false;
  bool mvapich_rocm = false;
  // The process's rank on its node, as the launcher gives it before MPI has started.
  std::optional<int> local_rank;
  std::optional<int> local_ranks;  // how many the node has

  // Each FUNDAL_* variable as it is in force, for people to read.
  std::vector<std::string> summary;
  std::vector<std::string> names;
};

using Environment = std::function<const char*(const char* name)>;

// With `loops_are_on_cpu`, the default back end is host.
Settings read_settings(bool loops_are_on_cpu);
Settings read_settings(const Environment& environment, bool loops_are_on_cpu = false);

// A warning for each variable of the process that looks like a setting and is none.
std::vector<std::string> misspelt_settings(const Settings& settings);

RegistryPolicy parse_registry_policy(std::string_view value);

}  // namespace fundal
