// The arithmetic of views: overlap, and their simplest form.
#include <set>

#include "base/error.hpp"
#include "support/catch.hpp"
#include "support/random_views.hpp"
#include "unit/permutation.hpp"
#include "views/overlap.hpp"

using namespace fundal;
using support::dense;
using support::RandomViews;

namespace {

std::multiset<int64_t> bytes_of(const View& view) {
  std::multiset<int64_t> bytes;
  support::for_each_element(view, 0, support::element_count(view), [&](const std::byte* element) {
    for (int64_t k = 0; k < element_size(view); ++k) bytes.insert(address_of(element) + k);
  });
  return bytes;
}

bool is_refused(const StridedCopy& copy) {
  try {
    require_distinct_destination(copy);
    return false;
  } catch (const Error&) {
    return true;
  }
}

}  // namespace

TEST_CASE("Overlap is decided exactly, whatever the strides") {
  RandomViews random(1);
  int overlapping = 0;
  for (int round = 0; round < 5000; ++round) {
    View a = dense(pointer_to(4096 + random.below(40)), 1 + random.below(4),
                   {1 + random.below(4), 1 + random.below(4), 1 + random.below(3)});
    View b = dense_like(a, pointer_to(4096 + random.below(40)));
    for (View* view : {&a, &b}) {
      for (int k = 0; k < 3; ++k) view->stride[k] = random.below(81) - 40;
    }
    const std::multiset<int64_t> in_a = bytes_of(a);
    const bool shared = std::ranges::any_of(bytes_of(b), [&](int64_t byte) { return in_a.contains(byte); });
    const StridedCopy copy = simplified(a, b);
    REQUIRE(overlap(copy, Side::dst, copy, Side::src) == (shared ? Overlap::yes : Overlap::no));
    REQUIRE(is_refused(copy) == (std::ranges::adjacent_find(in_a) != in_a.end()));
    overlapping += shared ? 1 : 0;
  }
  CHECK(overlapping > 500);
  CHECK(overlapping < 4500);
}

TEST_CASE("Simplifying drops unit axes and fuses the rest") {
  CHECK(permutation(8, {4, 1, 5}, {0, 2, 1}).is_flat());
  const StridedCopy copy = permutation(8, {3, 4, 5, 6, 7}, {0, 3, 4, 1, 2});
  CHECK(copy.run == 24);
  REQUIRE(copy.axes.size() == 2);
  CHECK(copy.axes[0] == Axis{42, 24, 480});
  CHECK(copy.axes[1] == Axis{20, 1008, 24});
}
