// Random grids, placements and walls, against a plain model.
#include <optional>

#include "mpi/grid_model.hpp"

using namespace support;

namespace {

GridModel random_model(RandomViews& random, int ranks, bool has_walls) {
  GridModel model{unsigned_size(1 + random.below(3)), {}, 1 + random.below(3), random.one_in(2)};
  std::array<std::size_t, 3> ranks_along{1, 1, 1};
  for (int factor = 2; ranks > 1; ++factor) {
    for (; ranks % factor == 0; ranks /= factor)
      ranks_along[unsigned_size(random.below(static_cast<int64_t>(model.dims)))] *= unsigned_size(factor);
  }
  for (std::size_t k = 0; k < model.dims; ++k) {
    ModelAxis& axis = model.axes[k];
    axis = {
        {}, static_cast<int>(random.below(4)), random.one_in(2), FUNDAL_AT_CENTRES + static_cast<int>(random.below(4))};
    const int64_t least = !has_walls && random.one_in(3) ? 0 : 1;
    const int64_t spread = random.one_in(2) ? 2 : 7;
    for (std::size_t rank = 0; rank < ranks_along[k]; ++rank) axis.cells.push_back(least + random.below(spread));
    axis.cells.back() += std::max<int64_t>(0, (has_walls && !axis.is_periodic ? axis.width : 1) - axis.all_cells());
    for (ModelWall& wall : axis.walls) {
      if (!has_walls || random.one_in(4)) continue;
      wall = {random.one_in(2) ? FUNDAL_WALL_VALUE : FUNDAL_WALL_GRADIENT, random.one_in(2),
              scrambled({random.below(99)}, 1)};
    }
  }
  return model;
}

// A rank's part of a model, in memory that the library can exchange.
template <class Real>
class LocalGrid {
 public:
  LocalGrid(const GridModel& model, bool variables_first, int space)
      : model_(model),
        variables_first_(variables_first),
        space_(space),
        grid_(ranks_of(model), periods_of(model)),
        halo(fundal_halo_create, grid_.comm, static_cast<int>(model.dims), widths_of(model).data(),
             model.corners ? unsigned{FUNDAL_HALO_CORNERS} : 0U),
        whole(model.box(grid_.here.data(), true)),
        interior(model.box(grid_.here.data(), false)),
        owned(model.owned_by(grid_.here.data())) {
    field = {allocate(std::nullopt),
             kTypeOf<Real>,
             variables_first ? unsigned{FUNDAL_HALO_VARIABLES_FIRST} : 0U,
             static_cast<int>(model.dims),
             at_.data(),
             0,
             walls_.data()};
    for (std::size_t k = 0; k < model.dims; ++k) at_[k] = model.axes[k].at;
  }

  void add_walls() {
    field.wall_count = 2 * static_cast<int>(model_.dims);
    for (std::size_t dim = 0; dim < model_.dims; ++dim) {
      for (const std::size_t side : {0U, 1U}) {
        const ModelWall& wall = model_.axes[dim].walls[side];
        walls_[2 * dim + side] = {wall.condition, 0, wall.number, {}, 0};
        if (!wall.has_plane) continue;
        const fundal_view plane = allocate(dim);
        write(plane, whole.with(dim, 0, 1), [&](const Point& p) { return model_.wall_term(dim, side, p); });
        expect_ok(fundal_wall_from_plane(&walls_[2 * dim + side], wall.condition, &plane, kTypeOf<Real>));
      }
    }
  }

  void write(const std::function<double(const Point&)>& value) { write(field.array, whole, value); }

  [[nodiscard]] fundal_view part(const PointBox& box) const {
    fundal_view view = field.array;
    int axis = 0;
    for (const std::size_t k : order())
      view = section(view, axis++, box.begin[k] - whole.begin[k], box.end[k] - box.begin[k]);
    return view;
  }

  void for_each_value(const std::function<void(const Point&, Real)>& visit) const {
    const std::vector<Real> values =
        values_of<Real>(read(field.array.data, element_count(field.array) * int64_t{sizeof(Real)}));
    whole.for_each([&](const Point& p) { visit(p, values[offset_of(whole, p)]); });
  }

 private:
  static std::vector<int> along(const GridModel& model, const std::function<int64_t(const ModelAxis&)>& number) {
    std::vector<int> numbers(model.dims);
    for (std::size_t k = 0; k < model.dims; ++k) numbers[k] = static_cast<int>(number(model.axes[k]));
    return numbers;
  }
  static std::vector<int> ranks_of(const GridModel& model) {
    return along(model, [](const ModelAxis& axis) { return std::ssize(axis.cells); });
  }
  static std::vector<int> periods_of(const GridModel& model) { return along(model, &ModelAxis::is_periodic); }
  static std::vector<int> widths_of(const GridModel& model) { return along(model, &ModelAxis::width); }

  [[nodiscard]] std::vector<std::size_t> order() const {
    std::vector<std::size_t> dims(model_.dims);
    std::iota(dims.begin(), dims.end(), 0);
    dims.insert(variables_first_ ? dims.begin() : dims.end(), 3);
    return dims;
  }

  [[nodiscard]] std::size_t offset_of(const PointBox& box, const Point& p) const {
    int64_t offset = 0;
    int64_t stride = 1;
    for (const std::size_t k : order())
      offset += (p[k] - box.begin[k]) * std::exchange(stride, stride * (box.end[k] - box.begin[k]));
    return unsigned_size(offset);
  }

  fundal_view allocate(std::optional<std::size_t> without) {
    Extents shape;
    for (const std::size_t k : order()) {
      if (k != without) shape.push_back(whole.end[k] - whole.begin[k]);
    }
    fundal_view view = dense(nullptr, sizeof(Real), shape);
    view.data = blocks_.emplace_back(std::max<int64_t>(element_count(view), 1) * int64_t{sizeof(Real)}, space_).data();
    return view;
  }

  void write(const fundal_view& view, const PointBox& box, const std::function<double(const Point&)>& value) const {
    std::vector<Real> values(unsigned_size(element_count(view)));
    box.for_each([&](const Point& p) { values[offset_of(box, p)] = static_cast<Real>(value(p)); });
    must(fundal_memcpy(view.data, values.data(), values.size() * sizeof(Real), nullptr));
  }

  const GridModel& model_;
  bool variables_first_;
  int space_;
  Cartesian grid_;
  std::deque<Memory> blocks_;
  std::array<int, 3> at_{};
  std::array<fundal_wall, 6> walls_{};

 public:
  Halo halo;
  PointBox whole;
  PointBox interior;
  PointBox owned;
  fundal_halo_field field{};
};

enum class Way { at_once, in_halves, added };

void exchange(Way way, fundal_halo halo, const fundal_halo_field& field, fundal_stream stream,
              const std::function<void()>& in_between) {
  if (way == Way::at_once) {
    expect_ok(fundal_halo_exchange_with(halo, &field, FUNDAL_NO_WAIT, stream));
  } else {
    expect_ok(fundal_halo_start_with(halo, way == Way::added ? nullptr : &field, FUNDAL_NO_WAIT, stream));
    in_between();
    expect_ok(
        fundal_halo_finish_with(halo, way == Way::added ? nullptr : &field.array, field.type, FUNDAL_NO_WAIT, stream));
  }
  if (stream != nullptr) expect_ok(fundal_stream_sync(stream));
}

template <class Real>
void check_exchanges(const Job& job, RandomViews& random, fundal_stream stream) {
  const bool has_walls = !random.one_in(3);
  const GridModel model = random_model(random, job.size, has_walls);
  const bool variables_first = random.one_in(2);
  LocalGrid<Real> grid(model, variables_first, random_space(random));
  if (has_walls) grid.add_walls();
  expect_ok(fundal_halo_add_with(grid.halo, &grid.field));

  const auto before = [&](const Point& p) {
    const bool is_known = grid.owned.dimensions_outside(p) == 0 || (!model.corners && model.is_beyond_a_wall(p));
    return scrambled(p, is_known ? 0 : 1000 + job.rank);
  };
  FilledGrid<Real> filled(model);
  // A solver updates its own points while the ghosts travel.
  const PointBox own_points = grid.owned.within(grid.interior);
  const fundal_view updated = grid.part(own_points);
  const Real update = 77;
  for (const Way way : {Way::in_halves, Way::at_once, Way::added, Way::in_halves}) {
    grid.write(before);
    fundal_stream chosen = random.one_in(2) ? stream : nullptr;
    const bool updates = random.one_in(2) && way != Way::at_once;
    exchange(way, grid.halo, grid.field, chosen, [&] {
      if (updates) expect_ok(fundal_fill(&updated, &update, chosen));
    });
    grid.for_each_value([&](const Point& p, Real value) {
      const bool is_filled = model.corners || grid.interior.dimensions_outside(p) <= 1;
      const bool is_updated = updates && own_points.dimensions_outside(p) == 0;
      const Real expected = is_updated ? update : is_filled ? filled[p] : static_cast<Real>(before(p));
      if (value == expected) return;
      FAIL("rank " << job.rank << " has " << value << ", not " << expected << ", at " << p[0] << "," << p[1] << ","
                   << p[2]);
    });
  }
}

double small_integer(const Point& p, int64_t salt) { return std::floor(8 * scrambled(p, salt)); }

}  // namespace

TEST_CASE("Random grids and walls match one rank that holds the whole grid") {
  const Job job;
  const Stream stream;
  RandomViews random(seed());
  for (int round = 0; round < 2 * from_environment("TEST_PATTERNS", 60); ++round) {
    INFO("round " << round);
    round % 2 == 0 ? check_exchanges<double>(job, random, stream) : check_exchanges<float>(job, random, stream);
  }
}

TEST_CASE("Random accumulations are the adjoints of their exchanges") {
  const Job job;
  RandomViews random(seed());
  for (int round = 0; round < from_environment("TEST_PATTERNS", 60); ++round) {
    INFO("round " << round);
    const GridModel model = random_model(random, job.size, false);
    const bool variables_first = random.one_in(2);
    LocalGrid<double> grid(model, variables_first, random_space(random));
    const auto is_owned = [&](const Point& p) { return grid.owned.dimensions_outside(p) == 0; };
    const auto x = [&](const Point& p) { return is_owned(p) ? small_integer(p, 1) : 0; };
    const auto y = [&](const Point& p) { return small_integer(p, 2 + job.rank); };

    std::array<double, 2> products{};
    grid.write(x);
    expect_ok(fundal_halo_exchange_with(grid.halo, &grid.field, 0, nullptr));
    grid.for_each_value([&](const Point& p, double exchanged) { products[0] += exchanged * y(p); });
    grid.write(y);
    expect_ok(fundal_halo_accumulate(grid.halo, &grid.field, 0, nullptr));
    grid.for_each_value([&](const Point& p, double accumulated) {
      products[1] += x(p) * accumulated;
      if (!is_owned(p) && accumulated != y(p)) FAIL("a ghost point has changed");
    });
    MPI_Allreduce(MPI_IN_PLACE, products.data(), 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    REQUIRE(products[0] == products[1]);
  }
}
