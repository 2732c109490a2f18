// The results: progress as they come, a table at the end, and CSV.
#pragma once

#include <ostream>
#include <string>
#include <vector>

namespace bench {

struct Row {
  std::string group;
  std::string name;
  std::string unit;
  double ours;
  double baseline;
  double ratio;  // above 1 where we do better
};

class Report {
 public:
  // The baseline is named once, above the group's rows.
  void begin_group(const std::string& group, const std::string& baseline);

  void add_rate(const std::string& name, double bytes, double our_seconds, double baseline_seconds);
  void add_time(const std::string& name, double our_seconds, double baseline_seconds);
  void add_size(const std::string& name, double our_bytes, double baseline_bytes);

  // Adds the geometric mean and the worst of the group's rows so far.
  void summarise();

  void print_table(std::ostream& out) const;
  void write_csv(std::ostream& out) const;

 private:
  struct Group {
    std::string name;
    std::string baseline;
    std::vector<Row> rows = {};
  };

  void add(const std::string& name, const char* unit, double ours, double baseline, double ratio);

  std::vector<Group> groups_;
};

}  // namespace bench
