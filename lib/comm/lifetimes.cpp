#include "comm/lifetimes.hpp"

#include "comm/comm.hpp"

namespace fundal::mpi {
namespace {

struct Lifetimes {
  std::mutex mutex;
  int key = MPI_KEYVAL_INVALID;  // of the attribute that holds a communicator's Comm
  std::vector<std::weak_ptr<Comm>> comms;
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

// MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF.
int before_mpi_ends(MPI_Comm /*self*/, int /*key*/, void* /*value*/, void* /*state*/) {
  best_effort([] {
    for (const std::shared_ptr<Comm>& comm : live_comms()) drain_in_background(comm->close());
    while (!drain_a_step()) std::this_thread::yield();
  });
  return MPI_SUCCESS;
}

int forget_comm(MPI_Comm /*programs*/, int /*key*/, void* held, void* /*state*/) {
  delete static_cast<std::shared_ptr<Comm>*>(held);
  return MPI_SUCCESS;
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
  if (programs == MPI_COMM_NULL) fail(FUNDAL_ERR_INVALID_ARGUMENT, "the communicator is MPI_COMM_NULL");
  const int key = attribute_key();
  std::shared_ptr<Comm>* held = nullptr;
  int is_known = 0;
  check_mpi(MPI_Comm_get_attr(programs, key, static_cast<void*>(&held), &is_known), "MPI_Comm_get_attr");
  if (is_known != 0) return *held;

  int joins_two_groups = 0;
  check_mpi(MPI_Comm_test_inter(programs, &joins_two_groups), "MPI_Comm_test_inter");
  if (joins_two_groups != 0) fail(FUNDAL_ERR_INVALID_ARGUMENT, "the communicator is an intercommunicator");
  drain_a_step();
  auto comm = std::make_shared<Comm>(fundal::runtime(), programs);
  check_mpi(MPI_Comm_set_attr(programs, key, new std::shared_ptr<Comm>(comm)), "MPI_Comm_set_attr");
  const std::scoped_lock lock(lifetimes.mutex);
  std::erase_if(lifetimes.comms, [](const std::weak_ptr<Comm>& known) { return known.expired(); });
  lifetimes.comms.push_back(comm);
  return comm;
}

}  // namespace fundal::mpi
