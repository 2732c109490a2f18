#include "runtime/reports.hpp"

#include "backend/plugins.hpp"
#include "base/text.hpp"

namespace fundal {
namespace {

std::string state_of(const Backend& in_use, const GpuBackends& gpus, const std::string& name) {
  if (name == in_use.traits().name) return "in use";
  try {
    return text("loads, with {} devices", gpus.open(name)->device_count());
  } catch (const Error& error) {
    const bool built = std::ranges::find(gpus.names, name) != gpus.names.end();
    return built ? text("not usable: {}", error.what()) : "not built";
  }
}

}  // namespace

std::vector<std::string> allocation_report(Registry& registry) {
  std::vector<std::string> lines;
  int64_t bytes = 0;
  for (const Allocation& allocation : registry.all()) {
    if (allocation.purpose != Purpose::array) continue;
    lines.push_back(text("FUNDAL live allocation: address={} bytes={} device={} label={}",
                         address_text(allocation.address), allocation.bytes, allocation.place.device,
                         in_quotes(allocation.label)));
    bytes += allocation.bytes;
  }
  lines.push_back(text("FUNDAL live allocations: {} ({} bytes)", lines.size(), bytes));
  return lines;
}

std::vector<std::string> description(const Selection& selection, const Settings& settings, int copy_threads) {
  std::vector<std::string> lines{text("Back end: {} ({})", selection.backend->traits().name, selection.reason)};
  const GpuBackends gpus = installed_plugins();
  for (const char* name : {"cuda", "hip"})
    lines.push_back(text("  {}: {}", name, state_of(*selection.backend, gpus, name)));
  lines.emplace_back("  host, emulated: built in");
  lines.push_back(text("Copy threads: {}", copy_threads));
  lines.emplace_back("Settings:");
  for (const std::string& setting : settings.summary) lines.push_back("  " + setting);
  return lines;
}

}  // namespace fundal
