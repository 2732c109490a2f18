#include "base/constants.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "fundal_mpi_constants.h"

namespace fundal {
namespace {

struct Constant {
  int64_t value;
  const char* name;
};

#define NAMED(constant) \
  Constant { constant, #constant }
constexpr std::array kConstants{NAMED(FUNDAL_SPACE_DEVICE),
                                NAMED(FUNDAL_SPACE_PINNED),
                                NAMED(FUNDAL_SPACE_MANAGED),
                                NAMED(FUNDAL_FIND_MIN),
                                NAMED(FUNDAL_FIND_MAX),
                                NAMED(FUNDAL_FIND_NONFINITE),
                                NAMED(FUNDAL_STREAM_NON_BLOCKING),
                                NAMED(FUNDAL_EVENT_BLOCKING_SYNC),
                                NAMED(FUNDAL_EVENT_NO_TIMING),
                                NAMED(FUNDAL_WRAP_TAKE_OWNERSHIP),
                                NAMED(FUNDAL_MIRROR_STRUCTS),
                                NAMED(FUNDAL_INIT_REQUIRE_DEVICE),
                                NAMED(FUNDAL_INIT_OFFLOAD_LOOPS),
                                NAMED(FUNDAL_INIT_KEEP_DEVICE),
                                NAMED(FUNDAL_TYPE_OTHER),
                                NAMED(FUNDAL_TYPE_INT8),
                                NAMED(FUNDAL_TYPE_INT16),
                                NAMED(FUNDAL_TYPE_INT32),
                                NAMED(FUNDAL_TYPE_INT64),
                                NAMED(FUNDAL_TYPE_REAL32),
                                NAMED(FUNDAL_TYPE_REAL64),
                                NAMED(FUNDAL_TYPE_COMPLEX_REAL32),
                                NAMED(FUNDAL_TYPE_COMPLEX_REAL64),
                                NAMED(FUNDAL_OP_REPLACE),
                                NAMED(FUNDAL_OP_SUM),
                                NAMED(FUNDAL_OP_MIN),
                                NAMED(FUNDAL_OP_MAX),
                                NAMED(FUNDAL_OP_MAXABS),
                                NAMED(FUNDAL_NO_WAIT),
                                NAMED(FUNDAL_HALO_CORNERS),
                                NAMED(FUNDAL_HALO_VARIABLES_FIRST),
                                NAMED(FUNDAL_PENCIL_EXTRA_FIRST),
                                NAMED(FUNDAL_AT_CENTRES),
                                NAMED(FUNDAL_AT_LOWER_FACES),
                                NAMED(FUNDAL_AT_UPPER_FACES),
                                NAMED(FUNDAL_AT_BOTH_FACES),
                                NAMED(FUNDAL_WALL_VALUE),
                                NAMED(FUNDAL_WALL_GRADIENT),
                                NAMED(FUNDAL_CURRENT_DEVICE),
                                NAMED(FUNDAL_ALL_DEVICES)};
#undef NAMED

}  // namespace

std::string flag_names(int64_t bits) {
  std::string names;
  for (const auto& [value, name] : kConstants) {
    if (value >= kLowestFlag && (bits & value) != 0) names += text("{}{}", names.empty() ? "" : " | ", name);
  }
  return names;
}

std::string constant_text(int64_t value) {
  const auto* const found = std::ranges::find(kConstants, value, &Constant::value);
  if (found != kConstants.end()) return text("{} ({})", value, found->name);
  const std::string flags = value > 0 && value % kLowestFlag == 0 ? flag_names(value) : "";
  return flags.empty() ? text("{}", value) : text("{} ({})", value, flags);
}

}  // namespace fundal
