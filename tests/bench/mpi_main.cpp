// fundal-bench-mpi: the speed of exchanges, as ratios to baselines measured in the same run.
#include <array>
#include <iostream>

#include "group_names.hpp"
#include "mpi_groups.hpp"

namespace bench {
namespace {

struct Group {
  std::string_view name;
  void (*run)(Job&);
  bool needs_gpu;
};

constexpr std::array kGroups{
    Group{"halo", halos, false},        Group{"pencils", pencils, false}, Group{"particles", migrations, false},
    Group{"set-up", setting_up, false}, Group{"step", steps, true},       Group{"returning", returning_early, true},
    Group{"profiles", profiles, false}, Group{"walls", walls, false},     Group{"accumulate", accumulating, false},
    Group{"sides", small_sides, false}};

std::string usage() {
  return "usage: mpirun -n RANKS fundal-bench-mpi [--only GROUP,...]\n  --only  some of:" + names_of(kGroups) + '\n';
}

void run(Ranks ranks, const GroupNames& only) {
  Job job{ranks, load_vendor_calls()};
  std::cout << "libfundal " << fundal_version() << " on " << fundal_backend_name() << ", ranks: " << ranks.count
            << (space_that_mpi_takes() == FUNDAL_SPACE_DEVICE ? "; MPI takes" : "; MPI does not take")
            << " device memory\n";
  for (const Group& group : kGroups) {
    if (!only.empty() && !only.contains(group.name)) continue;
    if (group.needs_gpu && job.vendor == nullptr) {
      std::cout << "skipped " << group.name << ": it needs a GPU\n";
    } else {
      group.run(job);
    }
  }
  job.report.print_table(std::cout);
}

// All ranks see the same mistake, so none needs to abort.
int run_command(Ranks ranks, const std::vector<std::string>& arguments) {
  if (arguments == std::vector<std::string>{"--help"}) {
    std::cout << usage();
    return 0;
  }
  GroupNames only;
  try {
    if (arguments.size() == 2 && arguments[0] == "--only") {
      only = chosen_groups(kGroups, arguments[1].c_str());
    } else if (!arguments.empty()) {
      throw std::invalid_argument("the options cannot be read");
    }
  } catch (const std::invalid_argument& error) {
    std::cerr << "fundal-bench-mpi: " << error.what() << '\n' << usage();
    return 2;
  }
  run(ranks, only);
  return 0;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  try {
    int local_rank = 0;
    support::must(fundal_mpi_local_rank(&local_rank));
    support::must(fundal_init(std::max(local_rank, 0), 0));
    MPI_Init(&argc, &argv);
    bench::Ranks ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &ranks.own);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks.count);
    if (ranks.own != 0) {  // one rank's output is enough
      std::cout.setstate(std::ios::failbit);
      std::cerr.setstate(std::ios::failbit);
    }
    const int status = bench::run_command(ranks, {argv + 1, argv + argc});
    MPI_Finalize();
    return status;
  } catch (const std::exception& error) {
    std::cerr.clear();
    std::cerr << "\nfundal-bench-mpi: " << error.what() << '\n';
    return MPI_Abort(MPI_COMM_WORLD, 1);
  }
}
