#include "comm/mpi_state.hpp"

#include <array>
#include <map>
#include <mutex>

#include "base/text.hpp"

namespace fundal::mpi {
namespace {

// Threads may set one communicator's handler aside at once. The last of them puts it back.
struct HandlersAside {
  struct Entry {
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    int users = 0;
  };

  std::mutex mutex;
  std::map<MPI_Comm, Entry> entries;
};

HandlersAside& aside = *new HandlersAside;  // never destroyed: a program may call us from its own exit handlers

}  // namespace

void check_mpi(int code, const char* call) {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> reason{};
  int length = 0;
  MPI_Error_string(code, reason.data(), &length);
  fail(FUNDAL_ERR_BACKEND, "{} failed: {}", call, printable(reason.data()));
}

ReturningErrors::ReturningErrors(MPI_Comm comm) : comm_(comm) {
  const std::scoped_lock lock(aside.mutex);
  if (!aside.entries.contains(comm)) {
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    check_mpi(MPI_Comm_get_errhandler(comm, &handler), "MPI_Comm_get_errhandler");
    aside.entries[comm].handler = handler;
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  }
  ++aside.entries[comm].users;
}

ReturningErrors::~ReturningErrors() {
  const std::scoped_lock lock(aside.mutex);
  const auto entry = aside.entries.find(comm_);
  if (--entry->second.users > 0) return;
  MPI_Comm_set_errhandler(comm_, entry->second.handler);
  MPI_Errhandler_free(&entry->second.handler);
  aside.entries.erase(entry);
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
