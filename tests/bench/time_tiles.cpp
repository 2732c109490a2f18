// fundal-time-tiles: times every tile that the planner considers for random permutations, for fit_tiles.py.
// usage: fundal-time-tiles large|mid SHAPES SEED > times.csv
#include <iostream>

#include "kernels/kernel_list.hpp"
#include "kernels/transpose/tile_layout.hpp"
#include "measure.hpp"
#include "runtime/runtime.hpp"
#include "shapes.hpp"

namespace {

using fundal::TileRules;

struct Cost {
  const char* name;
  double TileRules::* field;
};

constexpr std::array kCosts{Cost{"tile_cost", &TileRules::tile_cost},
                            Cost{"src_row_cost", &TileRules::src_row_cost},
                            Cost{"dst_row_cost", &TileRules::dst_row_cost},
                            Cost{"ragged_src_row_cost", &TileRules::ragged_src_row_cost},
                            Cost{"ragged_dst_row_cost", &TileRules::ragged_dst_row_cost},
                            Cost{"margin_cost", &TileRules::margin_cost},
                            Cost{"read_cost", &TileRules::read_cost},
                            Cost{"column_cost", &TileRules::column_cost},
                            Cost{"latency_cost", &TileRules::latency_cost}};

// How often a copy pays one cost: its price under rules where that is 1 and all the others are 0.
double times_paid(const fundal::TileProblem& problem, TileRules rules, const fundal::TileShape& tile,
                  const Cost& paid) {
  for (const Cost& cost : kCosts) rules.*cost.field = cost.field == paid.field ? 1 : 0;
  return shape_tile(problem, rules, tile.size, tile.margin_steps > 0).value().cost;
}

void time_candidates(const bench::Shape& shape, bench::Sizes sizes, const support::Stream& stream) {
  const support::Memory dst(shape.bytes());
  const support::Memory src(shape.bytes());
  const fundal_view from =
      support::permuted(support::dense(src.data(), shape.element_bytes, shape.extents), shape.perm);
  const fundal::StridedCopy copy = fundal::simplified(fundal::dense_like(from, dst.data()), from);
  const fundal::TileProblem problem(copy);

  const fundal::Queue queue = fundal::runtime().streams.find(stream).value();
  fundal::Engine& engine = fundal::runtime().backend.engine();
  const TileRules rules = fundal::gpu_tile_rules(copy, engine.warp_threads(queue.device));
  const auto plain_copy = [&] { engine.copy(queue, {dst.data(), src.data(), shape.bytes()}); };
  const auto time = sizes == bench::Sizes::mid ? bench::time_in_graphs : bench::time_launches;

  for (const fundal::TileShape& tile : candidate_tiles(problem, rules)) {
    const fundal::Kernel kernel{fundal::TileKernel{lay_out_tiles(problem, rules, tile), dst.data(), src.data()}};
    const bench::Seconds seconds = time(stream, [&] { engine.launch({queue}, kernel); }, plain_copy);
    const double traffic = 2 * static_cast<double>(shape.bytes());
    std::cout << shape.name << ',' << seconds.ours / seconds.baseline << ',' << tile.cost / traffic;
    for (const Cost& cost : kCosts) std::cout << ',' << times_paid(problem, rules, tile, cost) / traffic;
    std::cout << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string_view kind = argc == 4 ? argv[1] : "";
  if (kind != "large" && kind != "mid") {
    throw std::invalid_argument("usage: fundal-time-tiles large|mid SHAPES SEED > times.csv");
  }
  const bench::Sizes sizes = kind == "mid" ? bench::Sizes::mid : bench::Sizes::large;
  if (!fundal::runtime().backend.traits().is_real_gpu) throw std::runtime_error("it needs a GPU");
  const support::Stream stream;
  std::cout << "shape,time,price";
  for (const Cost& cost : kCosts) std::cout << ',' << cost.name;
  std::cout << '\n';
  for (const bench::Shape& shape : bench::random_shapes(std::stoi(argv[2]), unsigned(std::stoul(argv[3])), sizes)) {
    time_candidates(shape, sizes, stream);
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "fundal-time-tiles: " << error.what() << '\n';
  return 1;
}
