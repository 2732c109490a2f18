#include "config/settings.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <initializer_list>

#include "base/text.hpp"
#include "config/spelling.hpp"

namespace fundal {
namespace {

std::string_view trimmed(std::string_view value) {
  constexpr std::string_view blanks = " \t\r\n";
  value.remove_prefix(std::min(value.find_first_not_of(blanks), value.size()));
  return value.substr(0, value.find_last_not_of(blanks) + 1);
}

// Not std::tolower, which follows the program's locale.
std::string normalised(std::string_view value) {
  std::string result(trimmed(value));
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return result;
}

bool is_one_of(std::string_view value, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, value) != choices.end();
}

// Each parser takes a normalised value, and returns nothing if it cannot read it.

std::optional<std::string> parse_backend(const std::string& value) {
  if (is_one_of(value, {"auto", "cuda", "hip", "host", "emulated"})) return value;
  return std::nullopt;
}

std::optional<RegistryPolicy> parse_policy(const std::string& value) {
  if (value == "off") return RegistryPolicy::off;
  if (value == "warn") return RegistryPolicy::warn;
  if (value == "error") return RegistryPolicy::error;
  return std::nullopt;
}

std::optional<LogLevel> parse_log_level(const std::string& value) {
  if (value == "warning") return LogLevel::warn;
  if (value == "err") return LogLevel::error;
  constexpr std::array<std::string_view, 7> names{"trace", "debug", "info", "warn", "error", "critical", "off"};
  const auto* const found = std::ranges::find(names, value);
  if (found == names.end()) return std::nullopt;
  return static_cast<LogLevel>(found - names.begin());
}

std::optional<bool> parse_switch(const std::string& value) {
  if (is_one_of(value, {"on", "1", "true", "yes"})) return true;
  if (is_one_of(value, {"off", "0", "false", "no"})) return false;
  return std::nullopt;
}

template <int kLeast, int kMost>
std::optional<int> parse_count(const std::string& value) {
  int count = 0;
  const char* const end = value.data() + value.size();
  const auto [stop, error] = std::from_chars(value.data(), end, count);
  if (error != std::errc{} || stop != end || count < kLeast || count > kMost) return std::nullopt;
  return count;
}

// As in GNU tools: M and MiB are powers of 1024, MB is a power of 1000.
std::optional<double> unit_bytes(std::string_view unit) {
  if (is_one_of(unit, {"", "b", "byte", "bytes"})) return 1;
  const std::size_t prefix = std::string_view("kmgtp").find(unit[0]);
  const std::string_view suffix = unit.substr(1);
  if (prefix == std::string_view::npos || !is_one_of(suffix, {"", "i", "ib", "b"})) return std::nullopt;
  return std::pow(suffix == "b" ? 1000.0 : 1024.0, static_cast<double>(prefix + 1));
}

std::optional<Amount> parse_amount(const std::string& value) {
  double number = 0;
  const char* const end = value.data() + value.size();
  const auto [stop, error] = std::from_chars(value.data(), end, number);
  if (error != std::errc{} || !std::isfinite(number) || number < 0) return std::nullopt;

  const std::string_view unit = trimmed({stop, end});
  if (unit == "%") return number <= 100 ? std::optional(Amount{.percent = number}) : std::nullopt;
  const std::optional<double> scale = unit_bytes(unit);
  if (!scale || number * *scale > static_cast<double>(kMaxBytes)) return std::nullopt;
  if (*scale == 1 && number != std::floor(number)) return std::nullopt;  // "1.5" has lost its unit
  return Amount{.bytes = std::llround(number * *scale)};
}

class Reader {
 public:
  Reader(const Environment& environment, Settings& settings) : environment_(environment), settings_(settings) {}

  [[nodiscard]] std::string_view raw(const char* name) const {
    const char* const value = environment_(name);
    return value == nullptr ? std::string_view() : trimmed(value);
  }

  // Leaves `target` alone if the variable is unset, empty, or spells out the default.
  template <class Target, class Parser>
  void read(const char* name, std::string_view default_text, Target& target, Parser parse, std::string_view accepted) {
    const std::string value = normalised(raw(name));
    note(name, value, default_text);
    if (value.empty() || value == default_text) return;
    const auto parsed = parse(value);
    if (!parsed) {
      fail(FUNDAL_ERR_INVALID_ARGUMENT, "{}={} cannot be read; use {}", name, in_quotes(raw(name).substr(0, 200)),
           accepted);
    }
    target = *parsed;  // NOLINT(bugprone-optional-value-conversion): only some targets are optional
  }

  void note(const char* name, std::string_view value, std::string_view default_text) {
    settings_.names.emplace_back(name);
    settings_.summary.push_back(value.empty() ? text("{}={} (default)", name, default_text)
                                              : text("{}={}", name, printable(value)));
  }

 private:
  const Environment& environment_;
  Settings& settings_;
};

// Under MPI, "run.json" becomes "run.3.json", so that each process has a file of its own.
std::string trace_file_of_process(const Reader& reader) {
  std::filesystem::path file(reader.raw("FUNDAL_TRACE"));
  const std::string word = normalised(file.native());
  const std::optional<bool> as_switch = parse_switch(word);
  if (file.empty() || word == "none" || as_switch == false) return "";
  if (as_switch) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "FUNDAL_TRACE={} cannot be read; use a file name, such as trace.json",
         in_quotes(file.native()));
  }
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "PALS_RANKID", "SLURM_PROCID"}) {
    if (const auto rank = parse_count<0, INT32_MAX>(std::string(reader.raw(name)))) {
      return file.replace_extension(text("{}{}", *rank, file.extension().native()));
    }
  }
  return file;
}

void read_other_runtimes(const Reader& reader, Settings& settings) {
  const std::string openmp = normalised(reader.raw("OMP_TARGET_OFFLOAD"));
  if (openmp == "disabled") settings.host_requested_by = "OMP_TARGET_OFFLOAD=DISABLED";
  if (openmp == "mandatory") settings.gpu_required_by = "OMP_TARGET_OFFLOAD=MANDATORY";

  const std::string openacc = normalised(reader.raw("ACC_DEVICE_TYPE"));
  if (is_one_of(openacc, {"host", "multicore"})) settings.host_requested_by = "ACC_DEVICE_TYPE=" + openacc;
  if (is_one_of(openacc, {"nvidia", "nvptx", "tesla", "radeon", "gcn", "amd", "gpu", "not_host"})) {
    settings.gpu_required_by = "ACC_DEVICE_TYPE=" + openacc;
  }

  for (const char* name : {"OMP_DEFAULT_DEVICE", "ACC_DEVICE_NUM"}) {
    const auto number = parse_count<0, INT32_MAX>(std::string(reader.raw(name)));
    // Site defaults often set one of them to 0.
    if (number && (*number > 0 || !settings.job_device)) settings.job_device = {name, *number};
  }

  settings.cray_gpu_support = reader.raw("MPICH_GPU_SUPPORT_ENABLED") == "1";
  settings.mvapich_cuda = reader.raw("MV2_USE_CUDA") == "1";
  settings.mvapich_rocm = reader.raw("MV2_USE_ROCM") == "1";
  // Slurm's comes last: under mpirun in a batch job, all ranks inherit the same.
  for (const char* name : {"OMPI_COMM_WORLD_LOCAL_RANK", "MVP_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK",
                           "MPI_LOCALRANKID", "PALS_LOCAL_RANKID", "FLUX_TASK_LOCAL_ID", "SLURM_LOCALID"}) {
    if (!settings.local_rank) settings.local_rank = parse_count<0, INT32_MAX>(std::string(reader.raw(name)));
  }
  for (const char* name : {"OMPI_COMM_WORLD_LOCAL_SIZE", "MVP_COMM_WORLD_LOCAL_SIZE", "MV2_COMM_WORLD_LOCAL_SIZE",
                           "MPI_LOCALNRANKS", "PALS_LOCAL_SIZE", "SLURM_NTASKS_PER_NODE"}) {
    if (!settings.local_ranks) settings.local_ranks = parse_count<1, INT32_MAX>(std::string(reader.raw(name)));
  }
}

}  // namespace

Settings read_settings(bool loops_are_on_cpu) {
  return read_settings([](const char* name) { return std::getenv(name); }, loops_are_on_cpu);
}

Settings read_settings(const Environment& environment, bool loops_are_on_cpu) {
  constexpr std::string_view a_switch = "on/off, 1/0, true/false or yes/no";
  constexpr std::string_view a_size = "a size such as 512M, 2GiB or 1.5 GB, or a share of the device such as 25%";

  Settings settings;
  Reader reader(environment, settings);
  settings.is_host_by_package = loops_are_on_cpu && normalised(reader.raw("FUNDAL_BACKEND")).empty();
  if (settings.is_host_by_package) settings.backend = "host";
  reader.read("FUNDAL_BACKEND", settings.is_host_by_package ? "host" : "auto", settings.backend, parse_backend,
              "auto, cuda, hip, host or emulated");
  reader.read("FUNDAL_REGISTRY", "warn", settings.registry, parse_policy, "off, warn or error");
  reader.read("FUNDAL_LOG", "warn", settings.log_level, parse_log_level,
              "trace, debug, info, warn, error, critical or off");
  reader.read("FUNDAL_POOL", "on", settings.pool, parse_switch, a_switch);
  reader.read("FUNDAL_POOL_KEEP", "10%", settings.pool_keep, parse_amount, a_size);
  reader.read("FUNDAL_MEMORY_LIMIT", "none", settings.memory_limit, parse_amount, a_size);
  reader.read("FUNDAL_BRIDGE", "on", settings.bridge, parse_switch, a_switch);
  reader.read("FUNDAL_THREADS", "auto", settings.threads, parse_count<0, 1024>, "auto or a number from 0 to 1024");
  reader.read("FUNDAL_CHECK", "off", settings.check, parse_switch, a_switch);
  reader.read("FUNDAL_NAME_FAULTS", "on", settings.name_faults, parse_switch, a_switch);
  reader.read("FUNDAL_EMULATED_DEVICES", "2", settings.emulated_devices, parse_count<1, 64>, "a number from 1 to 64");
  reader.read("FUNDAL_GPU_AWARE_MPI", "auto", settings.gpu_aware_mpi, parse_switch, text("auto, {}", a_switch));
  reader.read("FUNDAL_DIRECT_EXCHANGE", "on", settings.direct_exchange, parse_switch, a_switch);
  reader.read("FUNDAL_NCCL", "off", settings.nccl, parse_switch, a_switch);
  reader.read("FUNDAL_STALL_SECONDS", "60", settings.stall_seconds, parse_count<0, INT32_MAX>,
              "a whole number of seconds, or 0 for no warning");
  reader.read("FUNDAL_SNAPSHOT_MEMORY", "25%", settings.snapshot_memory, parse_amount,
              "a size such as 512M, 2GiB or 1.5 GB, or a share of the node's free memory such as 50%");
  settings.trace_file = trace_file_of_process(reader);
  reader.note("FUNDAL_TRACE", settings.trace_file, "none");
  read_other_runtimes(reader, settings);
  return settings;
}

std::vector<std::string> misspelt_settings(const Settings& settings) {
  std::vector<std::string> warnings;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view variable(*entry);
    if (auto warning = misspelling(variable.substr(0, variable.find('=')), settings.names))
      warnings.push_back(*warning);
  }
  return warnings;
}

RegistryPolicy parse_registry_policy(std::string_view value) {
  const std::optional<RegistryPolicy> policy = parse_policy(normalised(value));
  if (!policy) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "{} is not a registry policy; use off, warn or error",
         in_quotes(value.substr(0, 200)));
  }
  return *policy;
}

}  // namespace fundal
