// An exchange of very many small faces, where the cost for each face outweighs that of its bytes.
#include <deque>
#include <numeric>

#include "ghost_cells.hpp"
#include "mpi_groups.hpp"
#include "reals.hpp"

namespace bench {

using namespace support;

namespace {

// Blocks of 4^3 cells with one ghost layer. Each sends its six faces to the following block on the next rank.
class SmallBlocks {
 public:
  static constexpr int kFaces = 6;
  static constexpr int kCount = 2304;

  SmallBlocks(Ranks ranks, bool as_lists, int op) : ranks_(ranks), op_(op) {
    for (int face = 0; face < kFaces; ++face) {
      const Index& edge_list = lists_.emplace_back(positions(edge, face));
      const Index& ghost_list = lists_.emplace_back(positions(ghosts, face));
      for (int block = 0; block < kCount; ++block) {
        const auto side = [&](Part part, int number) {
          const std::byte* const first = memory_.data() + 8 * kCells * number;
          return as_lists ? dense(first, 8, {kCells}) : part(first, face);
        };
        const fundal_view sent = side(edge, block);
        const fundal_view received = side(ghosts, (block + 1) % kCount);
        const int tag = kFaces * block + face;
        must(fundal_exchange_send(exchange_, &sent, FUNDAL_TYPE_REAL64, ranks.next(), tag,
                                  as_lists ? fundal_index{edge_list} : nullptr, 0));
        must(fundal_exchange_receive(exchange_, &received, FUNDAL_TYPE_REAL64, ranks.previous(), tag,
                                     as_lists ? fundal_index{ghost_list} : nullptr, 0, nullptr, op));
      }
    }
    uploaded(memory_, values_of(ranks.own));
    settle([&] { exchange(); });
    require_right();
  }

  void exchange() const {
    must(fundal_exchange_start(exchange_, nullptr));
    must(fundal_exchange_finish(exchange_, nullptr));
  }

 private:
  static constexpr int64_t kPadded = 6;
  static constexpr int64_t kCells = kPadded * kPadded * kPadded;

  using Part = fundal_view (*)(const void* block, int face);

  static fundal_view layer(const void* block, int axis, int64_t index) {
    return layers(dense(block, 8, {kPadded, kPadded, kPadded}), axis, index, 1);
  }
  static fundal_view edge(const void* block, int face) {
    return layer(block, face / 2, face % 2 == 0 ? 1 : kPadded - 2);
  }
  static fundal_view ghosts(const void* block, int face) {
    return layer(block, face / 2, face % 2 == 0 ? kPadded - 1 : 0);
  }

  static std::vector<int64_t> positions(Part part, int face) {
    const std::vector<double> block(kCells);
    const fundal_view view = part(block.data(), face);
    std::vector<int64_t> list;
    for_each_element(view, 0, element_count(view), [&](const std::byte* element) {
      list.push_back(reinterpret_cast<const double*>(element) - block.data());
    });
    return list;
  }

  static std::vector<double> values_of(int rank) {
    std::vector<double> values(kCells * kCount);
    std::iota(values.begin(), values.end(), 1e6 * rank);
    return values;
  }

  void require_right() const {
    std::vector<double> expected = values_of(ranks_.own);
    uploaded(memory_, expected);
    exchange();
    const std::vector<double> sent = values_of(ranks_.previous());
    for (int face = 0; face < kFaces; ++face) {
      const std::vector<int64_t> from = positions(edge, face);
      const std::vector<int64_t> to = positions(ghosts, face);
      for (int block = 0; block < kCount; ++block) {
        for (std::size_t k = 0; k < from.size(); ++k) {
          double& ghost = expected[unsigned_size((block + 1) % kCount * kCells + to[k])];
          ghost = (op_ == FUNDAL_OP_SUM ? ghost : 0) + sent[unsigned_size(block * kCells + from[k])];
        }
      }
    }
    verify("small sides", memory_.data(), dense(expected.data(), 8, {std::ssize(expected)}));
  }

  Ranks ranks_;
  int op_;
  Memory memory_{8 * kCells * kCount};
  std::deque<Index> lists_;
  Owned<fundal_exchange, fundal_exchange_destroy> exchange_{fundal_exchange_create, MPI_COMM_WORLD};
};

}  // namespace

void small_sides(Job& job) {
  job.report.begin_group("small sides", "the same faces as plain sections");
  const SmallBlocks plain(job.ranks, false, FUNDAL_OP_REPLACE);
  const auto add_row = [&](const std::string& how, bool as_lists, int op) {
    const SmallBlocks blocks(job.ranks, as_lists, op);
    const Seconds seconds = time_together([&] { blocks.exchange(); }, [&] { plain.exchange(); }, 15);
    job.report.add_time("13,824 faces of 4 x 4, as " + how, seconds.ours, seconds.baseline);
  };
  static_assert(SmallBlocks::kFaces * SmallBlocks::kCount == 13'824);
  add_row("lists", true, FUNDAL_OP_REPLACE);
  add_row("sums", false, FUNDAL_OP_SUM);
  add_row("sums of lists", true, FUNDAL_OP_SUM);
}

}  // namespace bench
