#include "comm/lifetimes.hpp"

#include "comm/round.hpp"

namespace fundal::mpi {
namespace {

struct Lifetimes {
  std::mutex mutex;
  int key = MPI_KEYVAL_INVALID;  // of the attribute whose deletion says that the program has freed a communicator
  std::map<MPI_Comm, std::shared_ptr<Comm>> by_programs_handle;
  std::vector<std::weak_ptr<Comm>> comms;  // also those that only their members still hold
  std::vector<std::unique_ptr<Post>> draining;
};

Lifetimes& lifetimes = *new Lifetimes;  // never destroyed: at exit, the other ranks may be gone

std::vector<std::shared_ptr<Comm>> live_comms() {
  const std::scoped_lock lock(lifetimes.mutex);
  std::vector<std::shared_ptr<Comm>> comms;
  for (const std::weak_ptr<Comm>& known : lifetimes.comms) {
    if (std::shared_ptr<Comm> comm = known.lock()) comms.push_back(std::move(comm));
  }
  return comms;
}

// True once none is left.
bool drain_a_step() {
  const std::scoped_lock lock(lifetimes.mutex);
  std::erase_if(lifetimes.draining, [](const std::unique_ptr<Post>& post) {
    bool is_over = true;  // also if MPI fails
    best_effort([&] { is_over = post->drain(); });
    return is_over;
  });
  return lifetimes.draining.empty();
}

// After a failure there is nothing left to finish.
void warn_of_unfinished_rounds(Comm& comm) {
  if (comm.rounds().empty() || comm.failures().is_troubled()) return;
  log(LogLevel::warn,
      text("rank {} has reached MPI_Finalize with an exchange of {} under way: its start had no finish, "
           "so data are missing",
           comm.rank(), (*comm.rounds().begin())->description()));
}

// MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF.
int before_mpi_ends(MPI_Comm /*self*/, int /*key*/, void* /*value*/, void* /*state*/) {
  best_effort([] {
    for (const std::shared_ptr<Comm>& comm : live_comms()) {
      warn_of_unfinished_rounds(*comm);
      drain_in_background(comm->close());
    }
    while (!drain_a_step()) std::this_thread::yield();
  });
  return MPI_SUCCESS;
}

int forget_comm(MPI_Comm /*programs*/, int /*key*/, void* value, void* /*state*/) {
  const std::unique_ptr<MPI_Comm> handle(static_cast<MPI_Comm*>(value));
  std::unique_lock lock(lifetimes.mutex);
  const auto entry = lifetimes.by_programs_handle.extract(*handle);
  lock.unlock();  // the Comm's end takes it again
  return MPI_SUCCESS;
}

std::shared_ptr<Comm> known_comm(MPI_Comm programs) {
  const std::scoped_lock lock(lifetimes.mutex);
  const auto found = lifetimes.by_programs_handle.find(programs);
  return found == lifetimes.by_programs_handle.end() ? nullptr : found->second;
}

// In Fortran, any integer can take a communicator's place. MPI 3 blames MPI_COMM_WORLD for that, and MPI 4
// MPI_COMM_SELF.
void require_usable(MPI_Comm programs) {
  if (programs == MPI_COMM_NULL) fail(FUNDAL_ERR_INVALID_ARGUMENT, "the communicator is MPI_COMM_NULL");
  const ReturningErrors of_world(MPI_COMM_WORLD);
  const ReturningErrors of_self(MPI_COMM_SELF);
  int joins_two_groups = 0;
  if (MPI_Comm_test_inter(programs, &joins_two_groups) != MPI_SUCCESS) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT,
         "comm is no communicator: it has been freed, or another argument is in its place");
  }
  if (joins_two_groups != 0) fail(FUNDAL_ERR_INVALID_ARGUMENT, "the communicator is an intercommunicator");
}

// The duplication that follows blocks, so it could not warn of a rank that never comes.
void await_all_ranks(MPI_Comm programs) {
  int rank = 0;
  check_mpi(MPI_Comm_rank(programs, &rank), "MPI_Comm_rank");
  Patience patience(rank, runtime().settings.stall_seconds);
  const Patience::Clock::time_point since = Patience::Clock::now();
  MPI_Request barrier = MPI_REQUEST_NULL;
  check_mpi(MPI_Ibarrier(programs, &barrier), "MPI_Ibarrier");
  for (int is_over = 0; is_over == 0; std::this_thread::yield()) {
    patience.warn_if_spent(since, [] { return "its first call on a communicator"; });
    check_mpi(MPI_Test(&barrier, &is_over, MPI_STATUS_IGNORE), "MPI_Test");
  }
}

void release_all_idle_buffers() {
  for (const std::shared_ptr<Comm>& comm : live_comms()) comm->release_idle_buffers();
}

int attribute_key() {
  const std::scoped_lock lock(lifetimes.mutex);
  if (lifetimes.key != MPI_KEYVAL_INVALID) return lifetimes.key;
  int ending = MPI_KEYVAL_INVALID;
  check_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, before_mpi_ends, &ending, nullptr), "MPI_Comm_create_keyval");
  check_mpi(MPI_Comm_set_attr(MPI_COMM_SELF, ending, nullptr), "MPI_Comm_set_attr");
  check_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget_comm, &lifetimes.key, nullptr),
            "MPI_Comm_create_keyval");
  runtime().pools.before_trimming(release_all_idle_buffers);
  return lifetimes.key;
}

}  // namespace

void drain_in_background(std::unique_ptr<Post> post) {
  const std::scoped_lock lock(lifetimes.mutex);
  if (post) lifetimes.draining.push_back(std::move(post));
}

std::shared_ptr<Comm> Comm::of(MPI_Comm programs) {
  require_running_mpi();
  if (std::shared_ptr<Comm> known = known_comm(programs)) return known;

  require_usable(programs);
  const int key = attribute_key();
  await_all_ranks(programs);
  drain_a_step();
  auto comm = std::make_shared<Comm>(fundal::runtime(), programs);
  check_mpi(MPI_Comm_set_attr(programs, key, new MPI_Comm(programs)), "MPI_Comm_set_attr");
  const std::scoped_lock lock(lifetimes.mutex);
  lifetimes.by_programs_handle.emplace(programs, comm);
  std::erase_if(lifetimes.comms, [](const std::weak_ptr<Comm>& known) { return known.expired(); });
  lifetimes.comms.push_back(comm);
  return comm;
}

}  // namespace fundal::mpi
