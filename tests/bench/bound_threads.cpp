// Pageable copies in a program that has loaded libgomp, which binds its main thread as job scripts ask it to.
#include <unistd.h>

#include <cstdio>
#include <map>
#include <regex>

#include "groups.hpp"

namespace bench {
namespace {

using Rates = std::map<std::string, double>;

// The binding happens as a program loads, so this one runs itself again.
Rates rates_with(const std::string& binding) {
  const std::string command = "LD_PRELOAD=libgomp.so.1 OMP_PROC_BIND=" + binding + " /proc/" +
                              std::to_string(getpid()) + "/exe --only pageable --csv /dev/fd/3 3>&1 >/dev/null 2>&1";
  FILE* const rows = popen(command.c_str(), "r");  // NOLINT(cert-env33-c)
  if (rows == nullptr) throw std::runtime_error("cannot start " + command);
  Rates rates;
  for (char line[256]; std::fgets(line, sizeof line, rows) != nullptr;) {
    const std::string row(line);
    std::smatch fields;
    if (std::regex_search(row, fields, std::regex(R"re("(pageable .*)",GB/s,([^,]*))re"))) {
      rates[fields[1]] = std::stod(fields[2]);
    }
  }
  if (pclose(rows) != 0 || rates.empty()) throw std::runtime_error("failed: " + command);
  return rates;
}

}  // namespace

void bound_copies(Bench& bench) {
  bench.report.begin_group("bound", "the same without OMP_PROC_BIND=true");
  const Rates bound = rates_with("true");
  const Rates unbound = rates_with("false");
  for (const auto& [name, rate] : bound) bench.report.add_rate(name, 1e9, 1 / rate, 1 / unbound.at(name));
}

}  // namespace bench
