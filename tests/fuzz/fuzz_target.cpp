// A libFuzzer target. Settings and views may be refused, but only with an Error, quickly, and without undefined
// behaviour.
#include <fuzzer/FuzzedDataProvider.h>

#include <cstdlib>

#include "base/error.hpp"
#include "config/settings.hpp"
#include "transfer/planner.hpp"
#include "views/boxes.hpp"
#include "views/overlap.hpp"

using namespace fundal;

namespace {

void require(bool condition) {
  if (!condition) std::abort();
}

void fuzz_settings(FuzzedDataProvider& input) {
  int countdown = input.ConsumeIntegralInRange(0, 24);
  const std::string value = input.ConsumeRemainingBytesAsString();
  const Settings settings = read_settings([&](const char*) { return countdown-- == 0 ? value.c_str() : nullptr; });
  require(settings.pool_keep.of(GiB) >= 0 && settings.emulated_devices > 0);
}

int64_t number(FuzzedDataProvider& input) {
  return input.ConsumeBool() ? input.ConsumeIntegral<int64_t>() : input.ConsumeIntegral<std::int16_t>();
}

void fuzz_views(FuzzedDataProvider& input) {
  View dst{nullptr, static_cast<std::size_t>(number(input)), input.ConsumeIntegralInRange(-1, 17), {}, {}};
  for (int k = 0; k < std::min(dst.rank, FUNDAL_MAX_RANK); ++k) dst.extent[k] = number(input);
  View src = dst;
  for (View* view : {&dst, &src}) {
    view->data = pointer_to(number(input) ^ (1024 * GiB));
    for (int k = 0; k < std::min(dst.rank, FUNDAL_MAX_RANK); ++k) view->stride[k] = number(input);
    validate(*view, "view");
  }
  if (is_empty(dst)) return;

  const StridedCopy copy = simplified(dst, src);
  require(copy.bytes() == byte_count(dst) && copy.span(Side::src) == span_of(src));
  require_distinct_destination(copy);
  overlap(copy, Side::dst, copy, Side::src);
  const Boxes boxes(copy, Side::dst, kMostBytesPerLaunch);
  const KernelPlan plan = plan_kernel(boxes[boxes.count() - 1], Side::dst, input.ConsumeBool() ? 32 : 64);
  if (const auto* const tiles = std::get_if<TilePlan>(&plan)) require(tiles->buffer_bytes <= 48 * KiB);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  FuzzedDataProvider input(data, size);
  try {
    input.ConsumeBool() ? fuzz_settings(input) : fuzz_views(input);
  } catch (const Error& error) {
    require(error.status() == FUNDAL_ERR_INVALID_ARGUMENT || error.status() == FUNDAL_ERR_FPTR_DEV_NOT_ALLOCATED);
  }
  return 0;
}
