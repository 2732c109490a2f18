// fundal-bench-io: checkpoints against a download, and against the file system's own speed.
// usage: mpirun -n RANKS fundal-bench-io [FOLDER [MEBIBYTES]]
#include <fcntl.h>
#include <fundal_io_mpi.h>
#include <fundal_mpi.h>
#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <iostream>
#include <map>
#include <utility>

#include "measure.hpp"
#include "report.hpp"

namespace bench {
namespace {

using namespace support;

constexpr int kSamples = 3;
constexpr int64_t kGhosts = 3;
constexpr int64_t kBytesPerCall = 8 * MiB;

struct Job {
  int rank = 0;
  int ranks = 1;
  int64_t side = 0;  // of the cube of real64 that the ranks share
  std::string path;
  std::string plain_path;

  [[nodiscard]] int64_t bytes_of_rank() const { return side * side * side * 8 / ranks; }
};

// Until the slowest rank is done.
double seconds_of_all(const Action& action) {
  MPI_Barrier(MPI_COMM_WORLD);
  return wall_seconds([&] {
    action();
    MPI_Barrier(MPI_COMM_WORLD);
  });
}

void require_success(bool succeeded, const std::string& path) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), path);
}

// Each rank moves its own range of a plain file.
void transfer_plainly(const Job& job, const Memory& host, bool is_write) {
  const int file = open(job.plain_path.c_str(), is_write ? O_WRONLY | O_CREAT : O_RDONLY, 0600);
  require_success(file >= 0, job.plain_path);
  for (int64_t done = 0; done < host.size(); done += kBytesPerCall) {
    const std::size_t bytes = unsigned_size(std::min(kBytesPerCall, host.size() - done));
    const int64_t offset = job.rank * host.size() + done;
    const ssize_t moved =
        is_write ? pwrite(file, host.data() + done, bytes, offset) : pread(file, host.data() + done, bytes, offset);
    require_success(std::cmp_equal(moved, bytes), job.plain_path);
  }
  require_success(!is_write || fsync(file) == 0, job.plain_path);
  close(file);
}

void drop_from_cache(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY);
  posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
  close(file);
}

// This rank's slab of the cube, inside its ghost cells.
class Field {
 public:
  Field(const Job& job, std::size_t axis) : extents_(3, job.side), lower_(3), memory_(bytes_with_ghosts(job)) {
    extents_[axis] /= job.ranks;
    lower_[axis] = job.rank * extents_[axis];
    view_ = dense(memory_.data(), 8, {extents_[0] + 2 * kGhosts, extents_[1] + 2 * kGhosts, extents_[2] + 2 * kGhosts});
    for (int k = 0; k < 3; ++k) view_ = section(view_, k, kGhosts, extents_[unsigned_size(k)]);
  }

  void set(const Memory& host) const {
    const fundal_view values = dense(host.data(), 8, extents_);
    must(fundal_copy(&view_, &values, nullptr));
  }

  void save(fundal_file& file, const Job& job, fundal_stream stream) const {
    must(fundal_file_create_mpi(&file, job.path.c_str(), MPI_COMM_WORLD));
    must(fundal_file_write(file, "q", &view_, FUNDAL_TYPE_REAL64, 3, lower_.data(), 0, stream));
    must(fundal_file_close(&file, FUNDAL_FILE_NO_WAIT));
    must(fundal_stream_sync(stream));
  }

  void load(const Job& job) const {
    fundal_file file = nullptr;
    must(fundal_file_open_mpi(&file, job.path.c_str(), MPI_COMM_WORLD));
    must(fundal_file_read(file, "q", &view_, FUNDAL_TYPE_REAL64, 3, lower_.data(), nullptr));
    must(fundal_file_close(&file, 0));
  }

  void verify_restart(const Job& job, const Memory& host) const {
    scramble(memory_.data(), memory_.size());
    load(job);
    const Memory result(host.size());
    const fundal_view packed = dense(result.data(), 8, extents_);
    must(fundal_copy(&packed, &view_, nullptr));
    verify("the restart", result.data(), dense(host.data(), 8, extents_));
  }

 private:
  static int64_t bytes_with_ghosts(const Job& job) {
    return 8 * (job.side + 2 * kGhosts) * (job.side + 2 * kGhosts) * (job.side / job.ranks + 2 * kGhosts);
  }

  Extents extents_;
  Extents lower_;
  Memory memory_;
  fundal_view view_{};
};

using Medians = std::map<std::string, double>;

Medians measure(const Job& job, std::size_t axis) {
  const Memory host(job.bytes_of_rank(), FUNDAL_SPACE_PINNED);
  const Memory device(host.size());
  const Field field(job, axis);
  const Stream stream;
  randomise(host.data(), host.size(), unsigned_size(job.rank));
  must(fundal_memcpy(device.data(), host.data(), unsigned_size(host.size()), nullptr));
  field.set(host);

  std::map<std::string, std::vector<double>> samples;
  const auto time = [&](const char* name, const Action& action) { samples[name].push_back(seconds_of_all(action)); };
  for (int sample = 0; sample <= kSamples; ++sample) {
    if (sample == 1) samples.clear();  // the first file pins its snapshots
    time("download", [&] { must(fundal_memcpy(host.data(), device.data(), unsigned_size(host.size()), nullptr)); });
    if (job.rank == 0) std::filesystem::remove(job.plain_path);
    time("plain write", [&] { transfer_plainly(job, host, true); });

    fundal_file file = nullptr;
    time("durable", [&] {
      time("lost", [&] { field.save(file, job, sample % 2 == 0 ? stream : fundal_stream{}); });
      must(fundal_file_wait(&file));
    });
    time("plain read", [&] { transfer_plainly(job, host, false); });
    time("read", [&] { field.load(job); });
    drop_from_cache(job.plain_path);
    drop_from_cache(job.path);
    time("plain cold read", [&] { transfer_plainly(job, host, false); });
    time("cold read", [&] { field.load(job); });
  }
  field.verify_restart(job, host);

  Medians medians;
  for (const auto& [name, seconds] : samples) medians[name] = median(seconds);
  return medians;
}

void compare(Report& report, const Job& job) {
  Medians along_z = measure(job, 2);
  report.begin_group("checkpoints", "a pinned download, pwrite and fsync, and read, of as many bytes");
  report.add_time("time that the solver loses", along_z["lost"], along_z["download"]);
  report.add_time("until the file is durable", along_z["durable"], along_z["plain write"]);
  report.add_time("reading to the device, from the cache", along_z["read"], along_z["plain read"]);
  report.add_time("reading to the device, from the disk", along_z["cold read"], along_z["plain cold read"]);
  if (job.ranks == 1) return;

  Medians along_x = measure(job, 0);
  report.begin_group("a split along x", "a split along z");
  report.add_time("time that the solver loses", along_x["lost"], along_z["lost"]);
  report.add_time("until the file is durable", along_x["durable"], along_z["durable"]);
  report.add_time("reading to the device, from the cache", along_x["read"], along_z["read"]);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  try {
    bench::Job job;
    MPI_Comm_rank(MPI_COMM_WORLD, &job.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &job.ranks);
    if (job.rank != 0) std::cerr.setstate(std::ios::failbit);  // one rank's progress is enough
    int local_rank = 0;
    support::must(fundal_mpi_local_rank(&local_rank));
    support::must(fundal_init(std::max(local_rank, 0), 0));

    const std::filesystem::path folder = argc > 1 ? argv[1] : ".";
    const double elements = (argc > 2 ? std::stod(argv[2]) : 1024) * support::MiB / 8;
    job.side = job.ranks * std::max<int64_t>(std::llround(std::cbrt(elements) / job.ranks), 1);
    job.path = folder / "fundal-bench-io.h5";
    job.plain_path = folder / "fundal-bench-io.plain";

    bench::Report report;
    bench::compare(report, job);
    if (job.rank == 0) {
      std::filesystem::remove(job.path);
      std::filesystem::remove(job.plain_path);
      std::cout << "libfundal " << fundal_version() << " on " << fundal_backend_name() << ", ranks: " << job.ranks
                << ", " << job.side << "^3 real64\n";
      report.print_table(std::cout);
    }
    return MPI_Finalize();
  } catch (const std::exception& error) {
    std::cerr.clear();
    std::cerr << "\nfundal-bench-io: " << error.what() << '\n';
    return MPI_Abort(MPI_COMM_WORLD, 1);
  }
}
