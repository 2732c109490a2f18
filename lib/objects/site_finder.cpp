#include "objects/site_finder.hpp"

namespace fundal {
namespace {

// Making the index costs about as much as this many searches of the whole struct.
constexpr int64_t kSearchesPerIndex = 32;

}  // namespace

SiteFinder::SiteFinder(Span owner)
    : words_{round_up(owner.begin, kPointerBytes), owner.end / kPointerBytes * kPointerBytes}, latest_(words_.begin) {}

// Programs mostly attach in order, so the next site is near the latest. The index is for those that do not.
std::optional<int64_t> SiteFinder::find(int64_t address) {
  if (bytes_searched_ > kSearchesPerIndex * words_.size()) {
    index_.clear();
    for_each_word(words_, [&](int64_t site, int64_t value) { index_.try_emplace(value, site); });
    bytes_searched_ = 0;
  }
  const auto known = index_.find(address);
  const bool is_known = known != index_.end() && word_at(pointer_to(known->second)) == address;
  const std::optional<int64_t> site = is_known ? known->second : search_outwards(address);
  latest_ = site.value_or(latest_);
  return site;
}

std::optional<int64_t> SiteFinder::search_outwards(int64_t address) {
  for (int64_t reach = 0; reach < words_.size(); reach += kPointerBytes) {
    bytes_searched_ += kPointerBytes;
    for (const int64_t site : {latest_ + reach, latest_ - reach}) {
      if (words_.contains(site) && word_at(pointer_to(site)) == address) return site;
    }
  }
  return std::nullopt;
}

}  // namespace fundal
