// What a halo keeps, and what it refuses.
#include "mpi/ring.hpp"

using namespace support;

TEST_CASE("Several arrays are under way at once, and finish in any order") {
  const Job job;
  const Cartesian ring({job.size}, {1});
  const RingHalo halo(ring.comm);
  const std::array<Cells, 3> arrays{Cells(4), Cells(4), Cells(7)};
  for (int round = 0; round < 3; ++round) {
    for (std::size_t k = 0; k < arrays.size(); ++k) {
      const fundal_halo_field field = arrays[k].field();
      fill_with(field.array, 100 * round + 10 * static_cast<double>(k) + job.rank);
      expect_ok(fundal_halo_start_with(halo, &field, 0, nullptr));
      fill_with(arrays[k].interior(), -1);
    }
    const fundal_halo_field again = arrays[0].field();
    expect_failure(fundal_halo_start_with(halo, &again, 0, nullptr), 108, {"of this array is under way"});
    for (const std::size_t k : {1U, 2U, 0U}) {
      expect_ok(fundal_halo_finish_with(halo, &arrays[k].view, FUNDAL_TYPE_REAL64, 0, nullptr));
      arrays[k].expect_right_ghosts(job, 100 * round + 10 * static_cast<double>(k));
    }
    expect_failure(fundal_halo_finish_with(halo, &again.array, again.type, 0, nullptr), 108, {"call start first"});
  }
}

TEST_CASE("A repeated start does not wait for the neighbours") {
  const Job job;
  if (std::getenv("FUNDAL_NCCL") != nullptr) {
    WARN("skipped: with NCCL, the hosts vote before each launch");
    return;
  }
  const Cartesian ring({job.size}, {1});
  const RingHalo halo(ring.comm);
  const Cells cells;
  for (int round = 0; round < 3; ++round) cells.expect_working(job, halo);
  const fundal_halo_field field = cells.field();
  fill_with(cells.view, job.rank);
  if (job.rank > 0) MPI_Recv(nullptr, 0, MPI_BYTE, job.rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  expect_ok(fundal_halo_start_with(halo, &field, 0, nullptr));
  if (!job.is_last()) MPI_Send(nullptr, 0, MPI_BYTE, job.rank + 1, 0, MPI_COMM_WORLD);
  expect_ok(fundal_halo_finish_with(halo, &field.array, field.type, 0, nullptr));
  cells.expect_right_ghosts(job, 0);
}

TEST_CASE("Lists that name one array serve another of its shape") {
  const Job job;
  const Index upper_ghost(std::vector{5});
  const Index lower_ghost(std::vector{0});
  const Index first(std::vector{1});
  const Index last(std::vector{4});
  for (const bool as_sections : {false, true}) {
    const Exchange exchange;
    {
      const Cells model;
      const auto list = [&](int64_t from, const Index& from_list, int side, const Index& to_list, int to, int source) {
        const fundal_view out = as_sections ? section(model.view, 0, from, 1) : model.view;
        const fundal_view in = as_sections ? model.ghost(side) : model.view;
        expect_ok(fundal_exchange_send(exchange, &out, FUNDAL_TYPE_REAL64, to, side,
                                       as_sections ? nullptr : fundal_index{from_list}, 0));
        expect_ok(fundal_exchange_receive(exchange, &in, FUNDAL_TYPE_REAL64, source, side,
                                          as_sections ? nullptr : fundal_index{to_list}, 0, nullptr,
                                          FUNDAL_OP_REPLACE));
      };
      list(4, last, 0, lower_ghost, job.next(), job.previous());
      list(1, first, 1, upper_ghost, job.previous(), job.next());
    }
    const std::array<Cells, 2> arrays;
    for (std::size_t k = 0; k < arrays.size(); ++k) {
      fill_with(arrays[k].view, 10 * static_cast<double>(k) + job.rank);
      expect_ok(fundal_exchange_start_with(exchange, &arrays[k].view, FUNDAL_TYPE_REAL64, 0, nullptr));
    }
    for (std::size_t k = 0; k < arrays.size(); ++k) {
      expect_ok(fundal_exchange_finish_with(exchange, &arrays[k].view, FUNDAL_TYPE_REAL64, 0, nullptr));
      arrays[k].expect_right_ghosts(job, 10 * static_cast<double>(k));
    }
    const Cells longer(5);
    expect_failure(fundal_exchange_start_with(exchange, &longer.view, FUNDAL_TYPE_REAL64, 0, nullptr), 107,
                   {"shape [7,3]"});
    expect_failure(fundal_exchange_start_with(exchange, &arrays[0].view, FUNDAL_TYPE_INT64, 0, nullptr), 107,
                   {"int64"});
    expect_failure(fundal_exchange_start(exchange, nullptr), 103, {"cells", "freed"});
  }
}

TEST_CASE("Listed sections do not serve an array that has their array's size but another shape") {
  const Job job;
  const Memory listed(8 * 60);
  const Memory other(8 * 60);
  const fundal_view u = dense(listed.data(), 8, {5, 4, 3});
  const fundal_view like_u = dense(other.data(), 8, {5, 4, 3});
  const fundal_view staggered = dense(other.data(), 8, {4, 5, 3});
  const fundal_view planes = dense(listed.data(), 8, {20, 3});
  const fundal_view backwards = section(u, 0, 4, 5, -1);
  const auto check = [&](const fundal_view& array, int axis, const fundal_view& wrong) {
    const Exchange exchange;
    exchange.send(section(array, axis, 1, 1), job.next(), 0);
    exchange.receive(section(array, axis, 0, 1), job.previous(), 0);
    expect_failure(fundal_exchange_start_with(exchange, &wrong, FUNDAL_TYPE_REAL64, 0, nullptr), 107,
                   {"no section of", "another shape"});
    for (const fundal_view& right : {like_u, dense(other.data(), 8, {60})}) {
      fill_with(like_u, -1);
      fill_with(section(like_u, array.rank == 2 ? 2 : axis, 1, 1), job.rank);
      expect_ok(fundal_exchange_start_with(exchange, &right, FUNDAL_TYPE_REAL64, 0, nullptr));
      expect_ok(fundal_exchange_finish_with(exchange, &right, FUNDAL_TYPE_REAL64, 0, nullptr));
      expect_all(section(like_u, array.rank == 2 ? 2 : axis, 0, 1), job.previous());
    }
  };
  for (const int axis : {0, 1, 2}) check(u, axis, staggered);
  check(backwards, 1, staggered);
  check(planes, 1, dense(other.data(), 8, {3, 4, 5}));
}

TEST_CASE("Lists that name two arrays serve no other") {
  const Job job;
  const std::array<Cells, 3> arrays;
  const Exchange exchange;
  exchange.send(arrays[0].view, job.next(), 0);
  exchange.receive(arrays[1].view, job.previous(), 0);
  expect_failure(fundal_exchange_start_with(exchange, &arrays[2].view, FUNDAL_TYPE_REAL64, 0, nullptr), 108,
                 {"more than one array"});
  exchange.run();
}

TEST_CASE("Removing takes one array, and a freed one that is left is named") {
  const Job job;
  const Cartesian ring({job.size}, {1});
  const RingHalo halo(ring.comm);
  expect_failure(fundal_halo_start(halo, nullptr), 108, {"no array has been added"});
  const Cells kept;
  auto first = std::make_unique<Cells>(4, "first");
  auto second = std::make_unique<Cells>(4, "second");
  for (const Cells* cells : {&kept, static_cast<const Cells*>(first.get()), static_cast<const Cells*>(second.get())}) {
    expect_ok(fundal_halo_add(halo, &cells->view, FUNDAL_TYPE_REAL64, 0));
  }
  first.reset();
  second.reset();
  expect_ok(fundal_halo_remove(halo, nullptr));
  expect_failure(fundal_halo_start(halo, nullptr), 103, {"second", "freed"});
  expect_ok(fundal_halo_remove(halo, nullptr));
  expect_failure(fundal_halo_remove(halo, nullptr), 108, {"has not been added"});

  fill_with(kept.view, job.rank);
  expect_ok(fundal_halo_start(halo, nullptr));
  expect_ok(fundal_halo_finish(halo, nullptr));
  kept.expect_right_ghosts(job, 0);
}

TEST_CASE("An array that has been removed is left out of later exchanges") {
  const Job job;
  const Cartesian ring({job.size}, {1});
  const RingHalo halo(ring.comm);
  const Cells kept;
  const Cells removed;
  const auto exchange_from = [&](int base) {
    for (const Cells* cells : {&kept, &removed}) fill_with(cells->interior(), base + job.rank);
    expect_ok(fundal_halo_start(halo, nullptr));
    expect_ok(fundal_halo_finish(halo, nullptr));
  };
  for (const Cells* cells : {&kept, &removed}) expect_ok(fundal_halo_add(halo, &cells->view, FUNDAL_TYPE_REAL64, 0));
  exchange_from(10);
  expect_ok(fundal_halo_remove(halo, removed.view.data));
  exchange_from(20);
  kept.expect_right_ghosts(job, 20);
  removed.expect_right_ghosts(job, 10);
}

TEST_CASE("Neighbours whose arrays differ are told the label and the dimension") {
  const Job job;
  if (job.size == 1) {
    WARN("skipped: one rank has no neighbour");
    return;
  }
  const Cartesian ring({job.size}, {1});
  const Cells cells(4, "velocity", job.is_last() ? 2 : 3);
  const Cells alike(4, "pressure");
  const int at = job.is_last() ? FUNDAL_AT_BOTH_FACES : FUNDAL_AT_CENTRES;
  fundal_halo_field staggered = alike.field();
  staggered.at_count = 1;
  staggered.at = &at;
  {
    const RingHalo halo(ring.comm);
    expect_failure(fundal_halo_add(halo, &cells.view, FUNDAL_TYPE_REAL64, 0), 107,
                   {"velocity", "[6,2]", "[6,3]", "dimension 2"});
    expect_failure(fundal_halo_add_with(halo, &staggered), 107,
                   {"pressure", "FUNDAL_AT_BOTH_FACES", "dimension 1", "neighbour"});
    alike.expect_working(job, halo);
  }
  const RingHalo halo(ring.comm);
  expect_failure(first_failure([&] { return cells.exchange(halo); }), 107,
                 {"velocity", "[6,2]", "[6,3]", "dimension 2"});
}

TEST_CASE("Bad walls are refused by array, dimension and side") {
  const Job job;
  const Cartesian row({job.size}, {0});
  const RingHalo halo(row.comm);
  const Cells cells(4, "velocity");
  std::array<fundal_wall, 2> walls{};
  fundal_halo_field field = cells.field();
  field.wall_count = 2;
  field.walls = walls.data();
  const auto exchange = [&] { return fundal_halo_exchange_with(halo, &field, 0, nullptr); };
  const std::string where = "the upper wall of dimension 1";

  auto plane = std::make_unique<Memory>(8 * 4, FUNDAL_SPACE_DEVICE, "inflow");
  const auto set_plane = [&](int64_t points, int64_t bytes, fundal_type type) {
    const fundal_view view = dense(plane->data(), bytes, {points});
    expect_ok(fundal_wall_from_plane(&walls[1], FUNDAL_WALL_VALUE, &view, type));
  };
  set_plane(4, 8, FUNDAL_TYPE_REAL64);
  expect_failure(exchange(), 107, {"velocity", where, "shape [4]", "needs [3]"});
  set_plane(3, 4, FUNDAL_TYPE_REAL32);
  expect_failure(exchange(), 107, {"velocity", where, "real32"});
  set_plane(3, 8, FUNDAL_TYPE_REAL64);
  field.type = FUNDAL_TYPE_INT64;
  expect_failure(exchange(), 108, {"velocity", where, "int64"});
  field.type = FUNDAL_TYPE_REAL64;
  expect_ok(exchange());

  expect_ok(fundal_halo_add_with(halo, &field));
  plane.reset();
  must(fundal_sync());
  const Memory in_its_place(8 * 4);
  expect_failure(exchange(), 103, {"velocity", where, "freed"});
  expect_failure(fundal_halo_start(halo, nullptr), 103, {"velocity", where, "inflow", "freed"});
  walls[1] = {FUNDAL_OP_SUM, 0, 0, {}, 0};
  expect_failure(exchange(), 108, {where, "FUNDAL_OP_SUM"});

  const int width = job.size + 1;
  const RingHalo wide(row.comm, width);
  const Cells one_cell(2 * width - 1, "thin");
  walls[1] = {FUNDAL_WALL_GRADIENT, 0, 1, {}, 0};
  field.array = one_cell.view;
  expect_failure(fundal_halo_exchange_with(wide, &field, 0, nullptr), 108, {"thin", where, "outside the grid"});
  expect_ok(one_cell.exchange(wide));
}
