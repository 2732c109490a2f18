#include "comm/patience.hpp"

#include "base/text.hpp"
#include "report/log.hpp"

namespace fundal::mpi {

void Patience::warn_if_spent(Clock::time_point waiting_since, const std::function<std::string()>& place) {
  if (limit_.count() == 0 || Clock::now() - waiting_since < limit_) return;
  log(LogLevel::warn,
      text("rank {} has waited {} s for others in {}. If the job hangs, see that all ranks make the same collective "
           "calls in the same order",
           rank_, limit_.count(), place()));
  limit_ *= 2;
}

}  // namespace fundal::mpi
