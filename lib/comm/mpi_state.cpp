#include "comm/mpi_state.hpp"

#include <array>
#include <utility>

#include "base/cleanup.hpp"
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

void require_running_mpi() {
  int started = 0;
  MPI_Initialized(&started);
  if (started == 0) fail(FUNDAL_ERR_INVALID_ARGUMENT, "MPI has not been started; call MPI_Init first");
  if (mpi_has_ended()) fail(FUNDAL_ERR_INVALID_ARGUMENT, "MPI_Finalize has been called");
}

// MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF, the newest first.
BeforeMpiEnds::BeforeMpiEnds(std::function<void()> action) : action_(std::move(action)) {
  const auto on_delete = [](MPI_Comm, int, void* self, void*) -> int {
    best_effort(std::exchange(static_cast<BeforeMpiEnds*>(self)->action_, nullptr));
    return MPI_SUCCESS;
  };
  check_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key_, nullptr), "MPI_Comm_create_keyval");
  check_mpi(MPI_Comm_set_attr(MPI_COMM_SELF, key_, this), "MPI_Comm_set_attr");
}

BeforeMpiEnds::~BeforeMpiEnds() {
  if (!action_) return;
  MPI_Comm_delete_attr(MPI_COMM_SELF, key_);
  MPI_Comm_free_keyval(&key_);
}

}  // namespace fundal::mpi
