#include "kernels/lists/plain_scatter.hpp"

#include "system/default_floats.hpp"

namespace fundal {
namespace {

// So few that an entry's other words are still in the cache when their turn comes.
constexpr int64_t kEntriesAtOnce = 256;

template <int kForm>
void scatter_form(const IndexPlan& plan, int words_per_entry, std::span<const std::int32_t> positions, std::byte* dst,
                  const std::byte* src) {
  const Combine combine = plan.combine;
  const int64_t dst_stride = plan.dst_stride;
  const int64_t src_stride = plan.src_stride;
  for (int64_t first = 0; first < std::ssize(positions); first += kEntriesAtOnce) {
    const int64_t end = std::min(first + kEntriesAtOnce, std::ssize(positions));
    for (int word = 0; word < words_per_entry; ++word) {
      WordPlaces<1> places(word, 0);
      places.follow(plan.others, 0, plan.others.rank);
      for (int64_t entry = first; entry < end; ++entry) {
        std::byte* const to = dst + places.dst[0] + positions[static_cast<std::size_t>(entry)] * dst_stride;
        const std::byte* const from = src + places.src[0] + entry * src_stride;
        if constexpr (kForm < kWordForms) {
          store(to, load<WordOfForm<kForm>>(from));
        } else {
          using Value = NumberOfForm<kForm - kWordForms>;
          store(to, combined(combine, load<Value>(to), load<Value>(from)));
        }
      }
    }
  }
}

}  // namespace

void scatter_plainly(const IndexPlan& plan, int words_per_entry, std::span<const std::int32_t> positions,
                     std::byte* dst, const std::byte* src) {
  constexpr auto kForms = []<int... kForm>(std::integer_sequence<int, kForm...>) {
    return std::array{&scatter_form<kForm>...};
  }(std::make_integer_sequence<int, kWordForms + kNumberForms>{});
  const DefaultFloats floats;
  kForms.at(static_cast<std::size_t>(plan.form))(plan, words_per_entry, positions, dst, src);
}

}  // namespace fundal
