#include "comm/mpi_state.hpp"

#include <array>

#include "base/text.hpp"

namespace fundal::mpi {

void check_mpi(int code, const char* call) {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> reason{};
  int length = 0;
  MPI_Error_string(code, reason.data(), &length);
  fail(FUNDAL_ERR_BACKEND, "{} failed: {}", call, printable(reason.data()));
}

bool mpi_has_ended() {
  int ended = 0;
  MPI_Finalized(&ended);
  return ended != 0;
}

bool mpi_is_running() {
  int started = 0;
  MPI_Initialized(&started);
  return started != 0 && !mpi_has_ended();
}

void require_running_mpi() {
  if (mpi_is_running()) return;
  fail(FUNDAL_ERR_INVALID_ARGUMENT, "{}",
       mpi_has_ended() ? "MPI_Finalize has been called" : "MPI has not been started; call MPI_Init first");
}

std::optional<Error> failure_of(const std::function<void()>& action) {
  try {
    action();
    return std::nullopt;
  } catch (const std::exception&) {
    const Failure failure = current_failure();
    return Error(failure.status, failure.detail);
  }
}

Error on_rank(int rank, const Error& error) {
  if (std::string_view(error.what()).starts_with("on rank ")) return error;
  return {error.status(), text("on rank {}, {}", rank, error.what())};
}

}  // namespace fundal::mpi
