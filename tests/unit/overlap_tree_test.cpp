#include "views/overlap_tree.hpp"

#include <map>

#include "support/arenas.hpp"
#include "support/random_views.hpp"

TEST_CASE("The overlap tree gives random sections the levels that marking each of their bytes gives") {
  support::RandomViews random(support::seed());
  const support::Bytes memory(2 * 40 * 9 * 8 * 7);
  for (int round = 0; round < 20; ++round) {
    std::vector<fundal_view> sections(300);
    for (fundal_view& view : sections) {
      view = random.one_in(10) ? support::dense(memory.data() + 1, 1, {71, 80, 7})
                               : support::dense(memory.data(), 2, {40, 9, 8, 7});
      for (int k = 0; k < view.rank; ++k) {
        const int64_t count = random.one_in(100) ? 0 : 1 + random.below(3);
        view = support::section(view, k, random.below(view.extent[k] - 2), count);
        if (count > 0 && random.one_in(4)) view = support::section(view, k, count - 1, count, -1);
      }
    }
    fundal::OverlapTree tree;
    std::map<const std::byte*, int> levels;
    for (const fundal_view& part : sections) {
      const auto for_each_byte = [&](const auto& visit) {
        support::for_each_element(part, 0, support::element_count(part), [&](const std::byte* element) {
          for (std::size_t byte = 0; byte < part.element_size; ++byte) visit(levels[element + byte]);
        });
      };
      if (support::element_count(part) == 0) continue;
      int highest = 0;
      for_each_byte([&](int level) { highest = std::max(highest, level); });
      REQUIRE(tree.highest_overlapping(part).level == highest);
      tree.insert(part, {highest + 1, 0});
      for_each_byte([&](int& level) { level = highest + 1; });
    }
  }
}
