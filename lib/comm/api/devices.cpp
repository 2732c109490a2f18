#include "comm/api/edge.hpp"

using namespace fundal;
using namespace fundal::mpi;

namespace {

int ranks_per_device(MPI_Comm programs) {
  const std::shared_ptr<Comm> comm = Comm::of(programs);
  const Comm::Turn turn(*comm);
  Runtime& runtime = comm->runtime();
  constexpr std::size_t kMostAddressBytes = 64;
  std::string address;
  comm->together([&] { address = runtime.backend.names(runtime.resolve_device(FUNDAL_CURRENT_DEVICE)).address; });
  address.resize(kMostAddressBytes);
  mpi::Words ours;
  append_text(ours, address);
  return narrow<int>(std::ranges::count(Node(*comm).gather(ours), ours));
}

}  // namespace

fundal_status fundal_mpi_local_rank(int* rank) {
  return guarded(__func__,
                 [&](Runtime& runtime) { required(rank, "rank") = runtime.settings.local_rank.value_or(-1); });
}

fundal_status fundal_mpi_is_gpu_aware(int* aware) {
  return guarded(__func__,
                 [&](Runtime& runtime) { required(aware, "aware") = mpi_takes_device_memory(runtime) ? 1 : 0; });
}

fundal_status fundal_mpi_ranks_per_device(int* count, MPI_Comm comm) {
  return with_mpi(__func__, [&] { required(count, "count") = ranks_per_device(comm); });
}

fundal_status fundal_mpi_ranks_per_device_f(int* count, MPI_Fint comm) {
  return with_mpi(__func__, [&] { required(count, "count") = ranks_per_device(MPI_Comm_f2c(comm)); });
}
