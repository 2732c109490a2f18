// A solver's time step: three stages of a halo and a stencil, and then the maximum that limits the next step.
#include <array>

#include "mpi_groups.hpp"
#include "reals.hpp"
#include "slabs.hpp"

namespace bench {

using namespace support;

namespace {

constexpr std::size_t kStages = 3;

// The stencil on periodic cubes without ghost cells. It adds in the kernel's order, and so gives the same bits.
std::vector<double> smoothed(const std::vector<double>& values, int64_t side) {
  std::vector<double> result(values.size());
  in_parallel(std::ssize(values) / side, [&](int64_t first_row, int64_t end_row) {
    for (int64_t row = first_row; row < end_row; ++row) {
      const int64_t y = row % side;
      const int64_t z = row / side % side;
      for (int64_t x = 0; x < side; ++x) {
        const int64_t cell = row * side + x;
        const auto beside = [&](int64_t index, int64_t shift, int64_t stride) {
          const int64_t wrap = index + shift < 0 ? side : index + shift >= side ? -side : 0;
          return values[unsigned_size(cell + (shift + wrap) * stride)];
        };
        double total = 0;
        for (int64_t far = 1; far <= kGhostLayers; ++far) {
          total += beside(x, -far, 1) + beside(x, far, 1) + beside(y, -far, side) + beside(y, far, side) +
                   beside(z, -far, side * side) + beside(z, far, side * side);
        }
        result[unsigned_size(cell)] = total / (6 * kGhostLayers);
      }
    }
  });
  return result;
}

// All ranks start from the same values, so one periodic cube is the reference for each.
class Solver {
 public:
  Solver(const Job& job, int side, const Stream& stream)
      : vendor_(*job.vendor),
        side_(side),
        stream_(stream),
        halo_(job.ranks),
        start_(reals_spanning(10, kCubeVariables * side * side * side)) {
    // The values depend on the number of threads, which ranks need not share.
    MPI_Bcast(start_.data(), static_cast<int>(start_.size()), MPI_DOUBLE, 0, MPI_COMM_WORLD);
    expected_ = start_;
    for (std::size_t stage = 0; stage < kStages; ++stage) expected_ = smoothed(expected_, side);
  }

  void stencils() const {
    for (std::size_t stage = 0; stage < kStages; ++stage) stencil(stage);
  }

  void waiting_step() {
    stages(0);
    must(fundal_global_reduce(&maximum_on_host_, FUNDAL_REDUCE_MAX, &result_, FUNDAL_TYPE_REAL64, MPI_COMM_WORLD,
                              stream_));
  }

  void queued_step() const {
    stages(FUNDAL_NO_WAIT);
    queue_maximum(maximum_on_device_, result_, stream_);
  }

  // `maximum_space` is where the step leaves its maximum.
  void require_right(const std::string& what, const Action& step, int maximum_space) {
    for (const Cube& cube : cubes_) fill(cube.array, NAN, stream_);
    const fundal_view first = interior(cubes_[0].array);
    const fundal_view start = dense(start_.data(), 8, extents_of(first));
    must(fundal_copy(&first, &start, stream_));
    scramble(maximum_on_device_.data(), 8);
    maximum_on_host_ = NAN;
    step();
    stream_.sync();

    std::vector<double> found(expected_.size());
    const fundal_view on_host = dense(found.data(), 8, extents_of(result_));
    must(fundal_copy(&on_host, &result_, nullptr));
    if (maximum_space == FUNDAL_SPACE_DEVICE)
      must(fundal_memcpy(&maximum_on_host_, maximum_on_device_.data(), 8, nullptr));
    require(found == expected_ && maximum_on_host_ == std::ranges::max(expected_), what);
  }

 private:
  void stencil(std::size_t stage) const {
    vendor_.smooth(static_cast<double*>(cubes_.at(1 - stage % 2).array.data),
                   static_cast<const double*>(cubes_.at(stage % 2).array.data), side_, native_stream_);
  }

  void stages(unsigned flags) const {
    for (std::size_t stage = 0; stage < kStages; ++stage) {
      const fundal_halo_field field = cubes_.at(stage % 2).field();
      must(fundal_halo_exchange_with(halo_, &field, flags, stream_));
      stencil(stage);
    }
  }

  VendorCalls& vendor_;
  int side_;
  const Stream& stream_;
  void* native_stream_ = stream_.native();
  SlabHalo halo_;
  std::array<Cube, 2> cubes_{Cube(side_), Cube(side_)};
  fundal_view result_ = interior(cubes_[kStages % 2].array);
  Memory maximum_on_device_{8};
  double maximum_on_host_ = 0;
  std::vector<double> start_;
  std::vector<double> expected_;
};

void time_steps(Job& job, int side) {
  const Stream stream;
  Solver solver(job, side, stream);
  const Action waiting = [&] { solver.waiting_step(); };
  const auto add_row = [&](const std::string& how, const Action& step) {
    const Seconds seconds = time_in_a_row(stream, step, waiting);
    job.report.add_time(cube_name(side) + ", " + how, seconds.ours, seconds.baseline);
  };
  const auto add_checked_row = [&](const std::string& how, const Action& step) {
    add_row(how, step);
    solver.require_right("a step " + how, step, FUNDAL_SPACE_DEVICE);
  };

  solver.require_right("a step that waits", waiting, kPageable);
  add_row("the stencils alone", [&] { solver.stencils(); });
  add_checked_row("without waiting", [&] { solver.queued_step(); });
  if (job.ranks.count > 1) return;
  must(fundal_graph_begin(stream));
  solver.queued_step();
  const Graph graph(stream);
  add_checked_row("as a graph", [&] { must(fundal_graph_run(graph, stream)); });
}

}  // namespace

void steps(Job& job) {
  job.report.begin_group("step", "three halos and stencils and a maximum, by calls that wait");
  for (const int side : {32, 64, 128}) time_steps(job, side);
}

}  // namespace bench
