// Pageable copies in a program that has loaded libgomp, which binds its main thread as job scripts ask it to.
#include <unistd.h>

#include <cstdio>
#include <map>

#include "groups.hpp"

namespace bench {
namespace {

using Rates = std::map<std::string, std::vector<double>>;

// The binding happens as a program loads, so each sample is a run of this one.
void add_rates(const std::string& binding, Rates& rates) {
  const std::string command = "LD_PRELOAD=libgomp.so.1 OMP_PROC_BIND=" + binding + " /proc/" +
                              std::to_string(getpid()) + "/exe --only pageable --csv /dev/fd/3 3>&1 >/dev/null 2>&1";
  FILE* const rows = popen(command.c_str(), "r");  // NOLINT(cert-env33-c)
  if (rows == nullptr) throw std::runtime_error("cannot start " + command);
  for (char line[256]; std::fgets(line, sizeof line, rows) != nullptr;) {
    const std::string row(line);
    const std::size_t name = row.find(',') + 1;
    const std::size_t unit = row.find(",GB/s,");
    if (row.starts_with("pageable,pageable"))
      rates[row.substr(name, unit - name)].push_back(std::stod(row.substr(unit + 6)));
  }
  if (pclose(rows) != 0) throw std::runtime_error("failed: " + command);
}

}  // namespace

void bound_copies(Bench& bench) {
  bench.report.begin_group("bound", "the same without OMP_PROC_BIND=true");
  Rates bound;
  Rates unbound;
  add_rates("true", bound);
  add_rates("false", unbound);
  for (const auto& [name, rates] : bound)
    bench.report.add_rate(name, 1e9, 1 / median(rates), 1 / median(unbound[name]));
}

}  // namespace bench
