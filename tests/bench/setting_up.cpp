// How the time to plan an exchange grows with its size.
#include "mpi_groups.hpp"
#include "views/global_boxes.hpp"

namespace bench {

using namespace support;

namespace {

// From create to the end of the first exchange.
double seconds_to_set_up(const std::function<void(fundal_exchange)>& add_all) {
  MPI_Barrier(MPI_COMM_WORLD);
  return wall_seconds([&] {
    const Owned<fundal_exchange, fundal_exchange_destroy> exchange(fundal_exchange_create, MPI_COMM_WORLD);
    add_all(exchange);
    must(fundal_exchange_start(exchange, nullptr));
    must(fundal_exchange_finish(exchange, nullptr));
  });
}

}  // namespace

void setting_up(Job& job) {
  job.report.begin_group("set-up", "ten times the time for a tenth as many");
  const int next = job.ranks.next();
  const int previous = job.ranks.previous();
  const Memory memory(8 * 50'000 * 6 * 6 * 6);

  for (const bool index_first : {false, true}) {
    const auto sections = [&](int blocks) {
      const fundal_view all = index_first ? dense(memory.data(), 8, {blocks, 6, 6, 6})
                                          : permuted(dense(memory.data(), 8, {6, 6, 6, blocks}), {3, 0, 1, 2});
      return seconds_to_set_up([&](fundal_exchange exchange) {
        for (int block = 0; block < blocks; ++block) {
          const fundal_view edge = section(section(all, 0, block, 1), 1, 4, 1);
          const fundal_view ghost = section(section(all, 0, block, 1), 1, 0, 1);
          must(fundal_exchange_send(exchange, &edge, FUNDAL_TYPE_REAL64, next, block, nullptr, 0));
          must(fundal_exchange_receive(exchange, &ghost, FUNDAL_TYPE_REAL64, previous, block, nullptr, 0, nullptr,
                                       FUNDAL_OP_REPLACE));
        }
      });
    };
    job.report.add_time(index_first ? "100,000 sections, block index first" : "100,000 sections, block index last",
                        sections(50'000), 10 * sections(5'000));
  }

  const auto positions = [&](int count) {
    std::vector<int64_t> list(unsigned_size(count));
    for (std::size_t k = 0; k < list.size(); ++k) list[k] = static_cast<int64_t>(k * 7919 % list.size() * 2);
    const fundal_view nodes = dense(memory.data(), 8, {2 * count});
    return seconds_to_set_up([&](fundal_exchange exchange) {
      const Index index(list);
      must(fundal_exchange_send(exchange, &nodes, FUNDAL_TYPE_REAL64, next, 0, index, 0));
      must(
          fundal_exchange_receive(exchange, &nodes, FUNDAL_TYPE_REAL64, previous, 0, index, 0, nullptr, FUNDAL_OP_SUM));
    });
  };
  job.report.add_time("a million positions, summed", positions(1'000'000), 10 * positions(100'000));

  const auto planning = [](int rows) {
    constexpr int kColumns = 64;
    fundal::Split split{{}, 3};
    for (int number = 0; number < 2 * rows * kColumns; ++number) {
      const fundal::GlobalBox box = fundal::pencil({4096, 4096, 4096}, {rows, kColumns}, number / 2, number % 2, false);
      split.axes.insert(split.axes.end(), box.begin(), box.end());
    }
    return wall_seconds([&] {
      if (std::ssize(fundal::shares_of(split, 70).sent) != rows)
        throw std::runtime_error("wrong result in the planner");
    });
  };
  job.report.add_time("one rank's part of pencils on 4,096 ranks", planning(64), 64.0 / 6 * planning(6));
}

}  // namespace bench
