// From the options that a caller passes to a request that the allocator can trust.
#include <cstring>

#include "base/constants.hpp"
#include "runtime/faults.hpp"
#include "runtime/growable.hpp"
#include "runtime/runtime.hpp"

namespace fundal {

Request Runtime::request(std::size_t bytes, const fundal_alloc_options* options, Purpose purpose) {
  fundal_alloc_options chosen = FUNDAL_ALLOC_OPTIONS_INIT;
  if (options != nullptr) chosen = read_growable(options, chosen, "fundal_alloc_options");
  const std::string_view label =
      chosen.label == nullptr ? "" : std::string_view(chosen.label, strnlen(chosen.label, FUNDAL_MAX_LABEL + 1));
  try {
    if (label.size() > FUNDAL_MAX_LABEL) {
      fail(FUNDAL_ERR_INVALID_ARGUMENT, "the label is longer than {} bytes", int{FUNDAL_MAX_LABEL});
    }
    const bool names_space = chosen.space != 0;
    if (!names_space) chosen.space = FUNDAL_SPACE_DEVICE;
    if (chosen.space < FUNDAL_SPACE_DEVICE || chosen.space > FUNDAL_SPACE_MANAGED) {
      fail(FUNDAL_ERR_INVALID_ARGUMENT, "space={} is not one of the FUNDAL_SPACE_ constants",
           constant_text(chosen.space));
    }
    if (bytes > static_cast<std::size_t>(kMaxBytes)) {
      fail(FUNDAL_ERR_FPTR_DEV_NOT_ALLOCATED, "{} bytes not allocated: the size overflows", bytes);
    }
    const Place place{static_cast<Space>(chosen.space - FUNDAL_SPACE_DEVICE), resolve_device(chosen.device)};
    announce_fallback();
    // Not sooner, since MPI_Init and others may set handlers of their own that would not pass a fault on.
    if (settings.name_faults && backend.traits().has_own_memory) watch_for_faults();
    return {static_cast<int64_t>(bytes), place, streams.find(chosen.stream), label, purpose, names_space};
  } catch (const Error& error) {
    throw with_label(error, label);
  }
}

}  // namespace fundal
