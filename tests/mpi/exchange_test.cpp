// Every rank draws the whole job's pattern from one seed, and works out all results with plain loops.
#include <array>
#include <deque>
#include <thread>

#include "mpi/job.hpp"

using namespace support;

namespace {

constexpr int kArrays = 3;  // on each rank
constexpr int64_t kSide = 7;
constexpr int64_t kCells = kSide * kSide * kSide;

struct End {
  int rank;
  std::size_t array;
  fundal_view view;  // of the model
  std::vector<int64_t> positions = {};
  int axis = -1;

  // The cells that travel, with the axis order[0] fastest.
  [[nodiscard]] std::vector<double*> cells(const std::vector<int>& order) const {
    fundal_view listed = view;
    if (axis >= 0) listed.extent[axis] = std::ssize(positions);
    std::vector<double*> result;
    for (int64_t number = 0; number < element_count(listed); ++number) {
      auto* cell = static_cast<std::byte*>(view.data);
      int64_t rest = number;
      for (const int k : order) {
        const int64_t index = rest % listed.extent[k];
        rest /= listed.extent[k];
        cell += (k == axis ? positions[unsigned_size(index)] : index) * view.stride[k];
      }
      result.push_back(reinterpret_cast<double*>(cell));
    }
    return result;
  }
};

struct Message {
  End from;
  End to;
  int tag;
  std::vector<int> perm;
  int op;
};

End random_end(RandomViews& random, std::vector<Reals>& model, int ranks, const Extents& shape) {
  End end{static_cast<int>(random.below(ranks)), 0, {}};
  end.array = unsigned_size(end.rank * kArrays + random.below(kArrays));
  end.view = dense(model[end.array].data(), 8, {kSide, kSide, kSide});
  if (random.one_in(3)) end.axis = static_cast<int>(random.below(3));
  for (int k = 0; k < 3; ++k) {
    const int64_t count = shape[unsigned_size(k)];
    if (k == end.axis) {
      for (int64_t entry = 0; entry < count; ++entry) end.positions.push_back(random.below(kSide));
      continue;
    }
    end.view = section(end.view, k, random.below(kSide - std::max<int64_t>(count, 1) + 1), count);
    if (count > 0 && random.one_in(5)) end.view = section(end.view, k, count - 1, count, -1);
  }
  return end;
}

Message random_message(RandomViews& random, std::vector<Reals>& model, int ranks, int tag) {
  Extents shape{1 + random.below(4), 1 + random.below(4), random.one_in(20) ? 0 : 1 + random.below(4)};
  const std::vector<int> perm = random.one_in(2) ? random_order(random, 3) : std::vector{0, 1, 2};
  const End from = random_end(random, model, ranks, shape);
  const End to = random_end(random, model, ranks, extents_of(permuted(dense(nullptr, 8, shape), perm)));
  return {from, to, tag, perm, FUNDAL_OP_REPLACE + static_cast<int>(random.one_in(2) ? 0 : random.below(4))};
}

// The messages are in the order of their receives.
void run_model(const std::vector<Message>& messages) {
  std::vector<Reals> sent;
  for (const Message& message : messages) {
    sent.emplace_back();
    for (const double* cell : message.from.cells(message.perm)) sent.back().push_back(*cell);
  }
  for (std::size_t k = 0; k < messages.size(); ++k) {
    const double* value = sent[k].data();
    for (double* cell : messages[k].to.cells({0, 1, 2})) {
      const std::array outcomes{*value, *cell + *value, std::min(*cell, *value), std::max(*cell, *value)};
      *cell = outcomes.at(unsigned_size(messages[k].op - FUNDAL_OP_REPLACE));
      ++value;
    }
  }
}

}  // namespace

TEST_CASE("Random sections and lists arrive and combine as a plain loop has it") {
  const Job job;
  RandomViews random(seed());
  const Stream stream;
  for (int round = 0; round < from_environment("TEST_PATTERNS", 40); ++round) {
    INFO("round " << round);
    std::vector<Reals> model(unsigned_size(job.size * kArrays), Reals(kCells));
    std::deque<Memory> arrays;
    for (Reals& values : model) {
      for (double& value : values) value = 1 / static_cast<double>(1 + random.below(1'000'000));
      arrays.emplace_back(8 * kCells, random_space(random)).write(bytes_of(values));
    }
    // Equal tags match in order, and different ones in any.
    const bool repeats_tags = random.one_in(2);
    std::vector<Message> messages;
    for (int64_t k = 1 + random.below(8 * job.size); k > 0; --k) {
      messages.push_back(
          random_message(random, model, job.size, static_cast<int>(repeats_tags ? k % 2 : INT32_MIN + k)));
    }

    const Exchange exchange;
    const auto add = [&](const Message& message, bool is_send) {
      const End& end = is_send ? message.from : message.to;
      if (end.rank != job.rank) return;
      const fundal_view view = moved(end.view, model[end.array].data(), arrays[end.array].data());
      const Index list(end.positions);  // the exchange outlives it
      fundal_index index = end.axis >= 0 ? fundal_index{list} : nullptr;
      expect_ok(is_send ? fundal_exchange_send(exchange, &view, FUNDAL_TYPE_REAL64, message.to.rank, message.tag, index,
                                               end.axis)
                        : fundal_exchange_receive(exchange, &view, FUNDAL_TYPE_REAL64, message.from.rank, message.tag,
                                                  index, end.axis, message.perm.data(), message.op));
    };
    for (const Message& message : messages) add(message, true);
    if (!repeats_tags) std::ranges::reverse(messages);
    for (const Message& message : messages) add(message, false);

    for (int step = 0; step < 3; ++step) {
      exchange.run(step == 1 ? fundal_stream{stream} : nullptr);
      run_model(messages);
    }
    for (std::size_t k = 0; k < kArrays; ++k) {
      const std::size_t array = unsigned_size(job.rank) * kArrays + k;
      expect_same(arrays[array].read(), bytes_of(model[array]));
    }
  }
  REQUIRE(stats().allocs == 0);
}

TEST_CASE("A plain list matches any shape of its size, and extents of 1 do not count") {
  const Job job;
  const Memory source(8 * 24);
  const Memory target(8 * 48);
  Reals values(24);
  std::iota(values.begin(), values.end(), 0.0);
  source.write(bytes_of(values));
  fill_with(dense(target.data(), 8, {48}), -1);
  const Exchange exchange;
  const fundal_view middle = section(dense(source.data(), 8, {4, 3, 2}), 0, 1, 2);
  exchange.send(middle, job.next(), 0);
  exchange.send(section(middle, 1, 2, 1), job.next(), 1);
  exchange.send(middle, MPI_PROC_NULL, 2);
  exchange.receive(section(dense(target.data(), 8, {48}), 0, 0, 12, 2), job.previous(), 0);
  exchange.receive(section(dense(target.data() + 8 * 24, 8, {3, 2}), 0, 0, 2), job.previous(), 1);
  exchange.run();
  Reals expected(48, -1);
  for (std::size_t k = 0; k < 12; ++k) expected[2 * k] = values[k / 2 * 4 + k % 2 + 1];
  std::ranges::copy(Reals{9, 10, -1, 21, 22}, expected.begin() + 24);
  expect_same(target.read(), bytes_of(expected));
}

TEST_CASE("Packing and unpacking follow the work that is on the stream") {
  const Job job;
  const Memory memory(2 * MiB);
  const fundal_view out = dense(memory.data(), 8, {MiB / 8});
  const fundal_view in = dense(memory.data() + MiB, 8, {MiB / 8});
  const Exchange exchange;
  exchange.send(out, job.next(), 0);
  exchange.receive(in, job.previous(), 0, FUNDAL_OP_SUM);
  const Stream stream;
  for (int step = 1; step <= 20; ++step) {
    fill_with(out, job.rank + step, stream);
    fill_with(in, 1000 * step, stream);
    expect_ok(fundal_exchange_start(exchange, stream));
    fill_with(out, -1, stream);
    expect_ok(fundal_exchange_finish(exchange, stream));
    expect_all(in, 1001 * step + job.previous());
  }
}

TEST_CASE("A rank that only sends does not overwrite what its peer has yet to unpack") {
  const Job job;
  const Memory memory(8 * 1000);
  const fundal_view view = dense(memory.data(), 8, {1000});
  fill_with(view, 0);
  const Exchange exchange;
  if (job.rank == 0 && job.size > 1) exchange.send(view, job.size - 1, 0);
  if (job.is_last() && job.size > 1) exchange.receive(view, 0, 0, FUNDAL_OP_SUM);
  for (int step = 1; step <= 10; ++step) {
    if (job.rank == 0) fill_with(view, step);
    if (job.is_last()) std::this_thread::sleep_for(std::chrono::milliseconds(5));
    exchange.run();
  }
  if (job.is_last()) expect_all(view, job.size > 1 ? 55 : 10);
}

TEST_CASE("Sections of 20,000 blocks are exchanged, with the block's index first or last") {
  const Job job;
  constexpr int64_t kBlocks = 20'000;
  const Memory memory(8 * 8 * kBlocks);
  for (const fundal_view& blocks :
       {dense(memory.data(), 8, {kBlocks, 4, 2}), permuted(dense(memory.data(), 8, {4, 2, kBlocks}), {2, 0, 1})}) {
    const Exchange exchange;
    for (int block = 0; block < kBlocks; ++block) {
      exchange.send(section(section(blocks, 0, block, 1), 1, 0, 2), job.next(), block);
      exchange.receive(section(section(blocks, 0, kBlocks - 1 - block, 1), 1, 2, 2), job.previous(), block);
    }
    const auto values_of_rank = [&](int rank) { return random_bytes(memory.size(), static_cast<unsigned>(rank)); };
    memory.write(values_of_rank(job.rank));
    exchange.run();

    const Bytes theirs = values_of_rank(job.previous());
    const fundal_view sent = section(section(blocks, 0, kBlocks - 1, kBlocks, -1), 1, 0, 2);
    Bytes expected = values_of_rank(job.rank);
    scatter(moved(section(blocks, 1, 2, 2), memory.data(), expected.data()),
            gathered(moved(sent, memory.data(), theirs.data())));
    expect_same(memory.read(), expected);
  }
}

TEST_CASE("A message may have more than 2 GiB", "[.][large]") {
  const Job job;
  constexpr int64_t kColumn = 64 * MiB / 8;
  constexpr int64_t kColumns = 33;
  const Memory memory(8 * kColumn * kColumns);
  const fundal_view view = dense(memory.data(), 8, {kColumn, kColumns});
  for (int k = 0; k < kColumns; ++k) fill_with(section(view, 1, k, 1), job.rank == 0 ? k : -1);
  const Exchange exchange;
  if (job.rank == 0) exchange.send(view, 1, 0);
  if (job.rank == 1) exchange.receive(view, 0, 0);
  exchange.run();
  for (int k = 0; k < kColumns; ++k) expect_all(section(view, 1, k, 1), k);
}

TEST_CASE("Global reductions have the bits of one rank's, however the values are split") {
  const Job job;
  RandomViews random(seed());
  for (int round = 0; round < 10; ++round) {
    Reals values(unsigned_size(random.below(3000)));
    for (double& value : values) {
      value =
          std::ldexp(static_cast<double>(random.below(1 << 30) - (1 << 29)), static_cast<int>(random.below(200)) - 100);
    }
    Extents cuts{0, std::ssize(values)};
    for (int k = 1; k < job.size; ++k) cuts.push_back(random.one_in(3) ? 0 : random.below(std::ssize(values) + 1));
    std::ranges::sort(cuts);
    const Memory memory(8 * std::ssize(values), random_space(random));
    memory.write(bytes_of(values));
    const fundal_view whole = dense(memory.data(), 8, {std::ssize(values)});
    const std::size_t rank = unsigned_size(job.rank);
    const fundal_view part = section(whole, 0, cuts[rank], cuts[rank + 1] - cuts[rank]);
    for (const int reduction : {FUNDAL_REDUCE_SUM, FUNDAL_REDUCE_MIN, FUNDAL_REDUCE_MAX, FUNDAL_REDUCE_MAXABS}) {
      double result = 0;
      expect_ok(fundal_global_reduce(&result, reduction, &part, FUNDAL_TYPE_REAL64, MPI_COMM_WORLD, nullptr));
      REQUIRE(result == reduced(reduction, whole));
    }
  }
}
