#include "operations/reduction.hpp"

#include "base/text.hpp"

namespace fundal {
namespace {

PerAxis<int> checked_axes(std::span<const int> keep, const View& src) {
  PerAxis<int> axes;
  for (const int axis : keep) {
    if (axis < 0 || axis >= src.rank) {
      fail(FUNDAL_ERR_INVALID_ARGUMENT, "keep has dimension {}, counted from 1, but the source has rank {}",
           int64_t{axis} + 1, src.rank);
    }
    if (!axes.empty() && axis <= axes.back()) {
      fail(FUNDAL_ERR_INVALID_ARGUMENT, "keep has dimension {} after {}, counted from 1, but they must rise", axis + 1,
           axes.back() + 1);
    }
    axes.push_back(axis);
  }
  return axes;
}

void require_factors(const Operand& times, const Operand& src) {
  if (times.type != src.type) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "the source is {}, but its factors are {}", checked_type(src.type, "source").name,
         checked_type(times.type, "array of factors").name);
  }
  const auto fits = [](int64_t factors, int64_t values) { return factors == 1 || factors == values; };
  if (std::ranges::equal(extents(times.view), extents(src.view), fits)) return;
  fail(FUNDAL_ERR_SHAPE_MISMATCH,
       "the source has shape {} and its factors {}; they need the same rank, and each extent the same or 1",
       shape_text(src.view), shape_text(times.view));
}

// The shape of the results that the source has a part in.
View box_of(const View& src, const PerAxis<int>& keep) {
  View box = src;
  box.rank = keep.size();
  for (int k = 0; k < keep.size(); ++k) box.extent[k] = src.extent[keep[k]];
  return box;
}

void require_room(const View& dst, const View& box, std::span<const int64_t> lower, bool has_elements) {
  if (!lower.empty() && std::ssize(lower) != box.rank) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "lower has {} entries, and keep {}", lower.size(), box.rank);
  }
  if (dst.rank != box.rank || (lower.empty() && !same_shape(dst, box))) {
    fail(FUNDAL_ERR_SHAPE_MISMATCH, "the destination has shape {}, but the kept dimensions of the source have shape {}",
         shape_text(dst), shape_text(box));
  }
  for (std::size_t k = 0; k < lower.size() && has_elements; ++k) {
    if (lower[k] >= 0 && lower[k] <= dst.extent[k] - box.extent[k]) continue;
    fail(FUNDAL_ERR_SHAPE_MISMATCH,
         "the destination has shape {}, so along its dimension {} it has no {} elements from position {}, counted from "
         "1",
         shape_text(dst), k + 1, box.extent[k], std::min(lower[k], INT64_MAX - 1) + 1);
  }
}

}  // namespace

ElementType reducible_type(fundal_type type, bool must_be_real) {
  const ElementType found = checked_type(type, "array");
  if (!found.is_complex() && (is_real(found.number) || !must_be_real)) return found;
  fail(FUNDAL_ERR_INVALID_ARGUMENT, "the array is {}, but must be {}", found.name,
       must_be_real ? "real" : "integer or real");
}

fundal_type result_type(int op, fundal_type source) {
  return op == FUNDAL_OP_SUM && !is_real(reducible_type(source, false).number) ? FUNDAL_TYPE_INT64 : source;
}

Reduction::Reduction(const Submission& call, const Operand& destination, const Operand& source, int operation,
                     ReductionOptions options)
    : dst(destination),
      src(source),
      has_factors(options.times != nullptr),
      op(operation),
      type(reducible_type(source.type, options.times != nullptr)),
      keep(checked_axes(options.keep, source.view)),
      lower(keep.size(), 0) {
  if (op < FUNDAL_OP_SUM || op > FUNDAL_OP_MAXABS) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "op={} is not FUNDAL_OP_SUM, FUNDAL_OP_MIN, FUNDAL_OP_MAX or FUNDAL_OP_MAXABS",
         op);
  }
  if (const fundal_type wanted = result_type(op, src.type); dst.type != wanted) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "the destination is {}, but this reduction of {} gives {}",
         checked_type(dst.type, "destination").name, type.name, checked_type(wanted, "result").name);
  }
  if (options.times != nullptr) require_factors(*options.times, src);
  require_room(dst.view, box_of(src.view, keep), options.lower, !is_empty(src.view));
  if (is_empty(dst.view)) return;

  // An empty array lives nowhere.
  if (is_empty(src.view)) {
    src.endpoint = dst.endpoint;
  } else {
    std::ranges::copy(options.lower, lower.begin());
    if (options.times != nullptr) times = *options.times;
  }
  Executor& executor = call.services().executor;
  for (const Operand* other : {&dst, times ? &*times : &src}) {
    const Endpoints ends{other->endpoint, src.endpoint};
    executor.require_capturable(ends, call.stream());
    if (call.stream() && ends.on_two_devices()) require_uncaptured(*call.stream(), "using another device's memory");
  }
}

}  // namespace fundal
