// A permuting copy between made-up addresses, for tests that only plan.
#pragma once

#include "support/resources.hpp"
#include "views/strided_copy.hpp"
#include "views/view.hpp"

namespace fundal {

inline StridedCopy permutation(int64_t size, const support::Extents& extents, const std::vector<int>& perm) {
  const View src = support::permuted(support::dense(pointer_to(GiB), size, extents), perm);
  return simplified(dense_like(src, pointer_to(64 * GiB)), src);
}

}  // namespace fundal
