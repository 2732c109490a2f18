// libfundal.so as this library uses it: through the C interface alone, with exceptions and owners.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "base/text.hpp"
#include "fundal_bindings.h"
#include "views/view.hpp"

namespace fundal::mpi {

// Throws the core's last error.
void check(fundal_status status);

// What an action threw, for failures that must wait until the other ranks have been served.
std::optional<Error> failure_of(const std::function<void()>& action);

using Buffer = std::shared_ptr<std::byte>;
Buffer allocate_buffer(int64_t bytes, int space, int device);

using HeldIndex = std::shared_ptr<fundal_index_handle>;

// A view of the memory that an exchange works on, which for a twin is the device copy.
struct Array {
  View view;
  fundal_residence residence;
  fundal_type type = FUNDAL_TYPE_OTHER;

  [[nodiscard]] bool is_pageable() const { return residence.space < 0; }
  [[nodiscard]] bool is_on_device() const { return !is_pageable() && residence.space != FUNDAL_SPACE_PINNED; }
  [[nodiscard]] bool is_live() const { return fundal_is_live(view.data, residence.serial) != 0; }

  // `count` indices along an axis, from `first`.
  [[nodiscard]] Array section(int axis, int64_t first, int64_t count) const {
    return {section_of(view, axis, first, first + count), residence, type};
  }
};

Array resolved(const View* view, fundal_type type, const char* role);

// Also refuses a view that has the same element twice.
Array resolved_destination(const View* view, fundal_type type, const char* role);

}  // namespace fundal::mpi
