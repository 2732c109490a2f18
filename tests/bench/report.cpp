#include "report.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <iostream>

namespace bench {
namespace {

constexpr std::size_t kMostRowsPrinted = 60;  // longer groups print their summary; the CSV has every row

bool is_summary(const Row& row) { return row.name == "geometric mean" || row.name.starts_with("worst: "); }

}  // namespace

void Report::begin_group(const std::string& group, const std::string& baseline) {
  groups_.push_back({group, baseline});
  if (isatty(STDERR_FILENO) == 0) std::cerr << "measuring " << group << '\n';
}

void Report::add_rate(const std::string& name, double bytes, double our_seconds, double baseline_seconds) {
  add(name, "GB/s", bytes / our_seconds / 1e9, bytes / baseline_seconds / 1e9, baseline_seconds / our_seconds);
}

void Report::add_time(const std::string& name, double our_seconds, double baseline_seconds) {
  add(name, "us", our_seconds * 1e6, baseline_seconds * 1e6, baseline_seconds / our_seconds);
}

void Report::add_size(const std::string& name, double our_bytes, double baseline_bytes) {
  add(name, "MB", our_bytes / 1e6, baseline_bytes / 1e6, baseline_bytes / our_bytes);
}

void Report::summarise() {
  const std::vector<Row> rows = groups_.back().rows;
  if (rows.empty()) return;
  const auto mean = [&](double Row::* field) {
    double logs = 0;
    for (const Row& row : rows) logs += std::log(row.*field);
    return std::exp(logs / static_cast<double>(rows.size()));
  };
  const Row& worst = *std::ranges::min_element(rows, {}, &Row::ratio);
  add("geometric mean", worst.unit.c_str(), mean(&Row::ours), mean(&Row::baseline), mean(&Row::ratio));
  add("worst: " + worst.name, worst.unit.c_str(), worst.ours, worst.baseline, worst.ratio);
}

void Report::add(const std::string& name, const char* unit, double ours, double baseline, double ratio) {
  Group& group = groups_.back();
  group.rows.push_back({group.name, name, unit, ours, baseline, ratio});
  if (isatty(STDERR_FILENO) != 0) std::cerr << "\r\033[K" << group.name << ' ' << group.rows.size() << ": " << name;
}

void Report::print_table(std::ostream& out) const {
  if (isatty(STDERR_FILENO) != 0) std::cerr << "\r\033[K";
  for (const Group& group : groups_) {
    out << '\n' << group.name << ", against " << group.baseline << '\n';
    out << std::setw(62) << "ours" << std::setw(12) << "baseline" << std::setw(15) << "ratio" << '\n';
    for (const Row& row : group.rows) {
      if (group.rows.size() > kMostRowsPrinted && !is_summary(row)) continue;
      out << "  " << std::left << std::setw(48) << row.name << std::right << std::fixed << std::setprecision(2)
          << std::setw(12) << row.ours << std::setw(12) << row.baseline << ' ' << std::left << std::setw(5) << row.unit
          << std::right << std::setw(9) << row.ratio << '\n';
    }
  }
}

void Report::write_csv(std::ostream& out) const {
  out << "group,case,unit,ours,baseline,ratio\n" << std::setprecision(5);
  for (const Group& group : groups_) {
    for (const Row& row : group.rows) {
      out << row.group << ',' << std::quoted(row.name, '"', '"') << ',' << row.unit << ',' << row.ours << ','
          << row.baseline << ',' << row.ratio << '\n';
    }
  }
}

}  // namespace bench
