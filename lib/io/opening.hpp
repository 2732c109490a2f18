// How the C calls with and without MPI begin a file.
#pragma once

#include "fundal_io.h"
#include "io/ranks.hpp"

namespace fundal::io {

enum class Purpose { reading, writing };

fundal_status begin_file(const char* call, fundal_file* file, const char* path, Purpose purpose,
                         const std::function<std::unique_ptr<Ranks>()>& make_ranks) noexcept;

}  // namespace fundal::io
