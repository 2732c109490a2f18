// fundal-bench: the library's speed, as ratios to baselines measured in the same run.
#include <getopt.h>

#include <array>
#include <charconv>
#include <fstream>
#include <iostream>
#include <sstream>

#include "group_names.hpp"
#include "groups.hpp"
#include "listed_shapes.hpp"

namespace bench {
namespace {

struct Group {
  std::string_view name;
  void (*run)(Bench&);
  bool needs_gpu;
};

constexpr std::array kGroups{Group{"shapes", listed_permutations, false},
                             Group{"random", random_permutations, false},
                             Group{"mid", listed_mid_permutations, true},
                             Group{"random-mid", random_mid_permutations, true},
                             Group{"interiors", interiors, true},
                             Group{"reversing", reversing_transposes, true},
                             Group{"batches", batches, true},
                             Group{"pageable", pageable_copies, true},
                             Group{"bound", bound_copies, true},
                             Group{"sizes", copies_of_every_size, true},
                             Group{"transposing", transposing_copies, true},
                             Group{"faces", face_copies, true},
                             Group{"fills", fills, true},
                             Group{"allocation", allocation, true},
                             Group{"memory", memory_overhead, false},
                             Group{"pipeline", pipeline, true},
                             Group{"mirror", mirror_upload, true},
                             Group{"halo", halo_packing, true},
                             Group{"heap", kernel_heap, true},
                             Group{"converting", converting_copies, true},
                             Group{"output", converting_download, true},
                             Group{"reductions", reductions, true},
                             Group{"gathers", gathers, true},
                             Group{"indices", fresh_indices, false},
                             Group{"resizing", resizing, true}};

struct Options {
  std::string shapes_file;
  std::string csv_file;
  GroupNames only;
  int random_count = 200;
  int seed = 1;
  bool help = false;
};

std::string usage() {
  return "usage: fundal-bench [--shapes FILE] [--only GROUP,...] [--random COUNT] [--seed NUMBER] [--csv FILE]\n"
         "  --shapes  time these permutations, and no other group unless --only names it;\n"
         "            the columns are name,element_bytes,extents,permutation, as in cube,8,64x64x64,3x2x1,\n"
         "            or as a heading names them, with commas, semicolons or tabs\n"
         "  --only    some of:" +
         names_of(kGroups) +
         "\n"
         "  --random  how many random shapes (200), drawn with --seed (1)\n"
         "  --csv     also write every row to a file\n";
}

int whole_number(std::string_view option, std::string_view value) {
  constexpr int kMost = 1'000'000;
  int number = 0;
  const auto [stop, error] = std::from_chars(value.begin(), value.end(), number);
  if (error == std::errc{} && stop == value.end() && number >= 0 && number <= kMost) return number;
  throw std::invalid_argument(std::string(option) + " takes a number from 0 to 1000000, not " + std::string(value));
}

Options parse(int argc, char** argv) {
  const std::array<option, 7> known{{{"shapes", required_argument, nullptr, 's'},
                                     {"only", required_argument, nullptr, 'o'},
                                     {"random", required_argument, nullptr, 'r'},
                                     {"seed", required_argument, nullptr, 'e'},
                                     {"csv", required_argument, nullptr, 'c'},
                                     {"help", no_argument, nullptr, 'h'},
                                     {}}};
  Options options;
  for (int code = 0; (code = getopt_long(argc, argv, "h", known.data(), nullptr)) != -1;) {
    if (code == 's') options.shapes_file = optarg;
    if (code == 'o') options.only.merge(chosen_groups(kGroups, optarg));
    if (code == 'r') options.random_count = whole_number("--random", optarg);
    if (code == 'e') options.seed = whole_number("--seed", optarg);
    if (code == 'c') options.csv_file = optarg;
    if (code == 'h') options.help = true;
    if (code == '?') throw std::invalid_argument("the options cannot be read");
  }
  if (optind < argc) throw std::invalid_argument(std::string("unexpected argument ") + argv[optind]);
  if (!options.shapes_file.empty() && options.only.empty()) options.only.insert("shapes");
  return options;
}

std::vector<Shape> built_in_shapes(const char* table) {
  std::istringstream lines(table);
  return read_shapes(lines);
}

std::vector<Shape> listed_shapes(const std::string& file) {
  if (file.empty()) return built_in_shapes(kListedShapes);
  std::ifstream lines(file);
  if (!lines) throw std::runtime_error("cannot read " + file);
  return read_shapes(lines);
}

void run(const Options& options) {
  Bench bench{{},
              nullptr,
              listed_shapes(options.shapes_file),
              random_shapes(options.random_count, unsigned(options.seed)),
              built_in_shapes(kMidShapes),
              random_shapes(options.random_count, unsigned(options.seed), Sizes::mid)};
  // Before the long run, and without emptying it yet.
  if (!options.csv_file.empty() && !std::ofstream(options.csv_file, std::ios::app)) {
    throw std::runtime_error("cannot write " + options.csv_file);
  }

  fundal_device_info device = FUNDAL_DEVICE_INFO_INIT;
  support::must(fundal_get_device_info(FUNDAL_CURRENT_DEVICE, &device));
  bench.vendor = load_vendor_calls();
  std::cout << "libfundal " << fundal_version() << " on " << fundal_backend_name() << ": " << device.name << ", "
            << device.driver << ", " << thread_count() << " copy threads\n";

  for (const Group& group : kGroups) {
    if (!options.only.empty() && !options.only.contains(group.name)) continue;
    if (group.needs_gpu && bench.vendor == nullptr) {
      std::cout << "skipped " << group.name << ": it needs a GPU\n";
    } else {
      group.run(bench);
    }
  }
  bench.report.print_table(std::cout);
  if (options.csv_file.empty()) return;
  std::ofstream csv(options.csv_file);
  bench.report.write_csv(csv);
  if (!csv.flush()) throw std::runtime_error("cannot write " + options.csv_file);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  try {
    const bench::Options options = bench::parse(argc, argv);
    if (options.help) {
      std::cout << bench::usage();
    } else {
      bench::run(options);
    }
    return 0;
  } catch (const std::invalid_argument& error) {
    std::cerr << "fundal-bench: " << error.what() << '\n' << bench::usage();
    return 2;
  } catch (const std::exception& error) {
    std::cerr << "\nfundal-bench: " << error.what() << '\n';
    return 1;
  }
}
