// The C edge of libfundal-mpi: exceptions become a status and the thread's last error.
#include "base/handles.hpp"
#include "base/required.hpp"
#include "comm/collectives.hpp"
#include "comm/exchange.hpp"
#include "comm/halo.hpp"
#include "comm/redistribution.hpp"
#include "fundal_mpi.h"

using namespace fundal;
using namespace fundal::mpi;

namespace {

// Never destroyed: at exit, ending an exchange would wait for ranks that may be gone.
auto& exchanges = *new Handles<fundal_exchange, std::shared_ptr<Exchange>>("exchange");
auto& halos = *new Handles<fundal_halo, std::shared_ptr<Halo>>("halo");
auto& redistributions = *new Handles<fundal_redistribution, std::shared_ptr<Redistribution>>("redistribution");

fundal_status guarded(const char* call, const std::function<void()>& body) {
  const std::optional<Error> failure = failure_of(body);
  return failure ? fundal_raise(failure->status(), call, failure->what()) : FUNDAL_SUCCESS;
}

fundal_status with_mpi(const char* call, const std::function<void()>& body) {
  return guarded(call, [&] {
    require_running_mpi();
    body();
  });
}

// MPI converts a communicator only while it is running.
fundal_status from_fortran(const char* call, MPI_Fint comm, const std::function<fundal_status(MPI_Comm)>& body) {
  return with_mpi(call, [&] { check(body(MPI_Comm_f2c(comm))); });
}

template <class Handle, class Object, class... Arguments>
void create(Handles<Handle, std::shared_ptr<Object>>& handles, Handle* result, Arguments... arguments) {
  const auto object = std::make_shared<Object>(arguments...);
  required(result, "the place for the handle");
  *result = handles.add(object);
}

// A Fortran variable that is created twice would lose its buffers.
template <class Handle, class Object>
void require_unused(Handles<Handle, Object>& handles, const Handle* handle, MPI_Comm comm) {
  Communicator(comm, Communicator::Use::borrowed).together([&] {
    if (handles.contains(required(handle, "the place for the handle"))) {
      fail(FUNDAL_ERR_INVALID_ARGUMENT, "it exists already; destroy it first");
    }
  });
}

template <class Handle, class Object>
void destroy(Handles<Handle, Object>& handles, Handle handle) {
  if (handle == nullptr) return;
  if (!mpi_has_ended()) handles.get(handle)->require_idle();
  handles.remove(handle);
}

}  // namespace

fundal_status fundal_mpi_local_rank(int* rank) {
  return guarded(__func__, [&] {
    fundal_process_facts facts{};
    check(fundal_get_process_facts(&facts));
    required(rank, "rank") = facts.local_rank;
  });
}

fundal_status fundal_mpi_ranks_per_device(int* count, MPI_Comm comm) {
  return with_mpi(__func__, [&] { required(count, "count") = ranks_per_device({comm, Communicator::Use::borrowed}); });
}

fundal_status fundal_exchange_create(fundal_exchange* exchange, MPI_Comm comm) {
  return with_mpi(__func__, [&] { create(exchanges, exchange, comm); });
}

fundal_status fundal_exchange_send(fundal_exchange exchange, const fundal_view* array, fundal_type type, int rank,
                                   int32_t tag, fundal_index index, int axis) {
  return with_mpi(__func__, [&] { exchanges.get(exchange)->send({array, type, rank, tag, index, axis}); });
}

fundal_status fundal_exchange_receive(fundal_exchange exchange, const fundal_view* array, fundal_type type, int rank,
                                      int32_t tag, fundal_index index, int axis, const int* perm, int op) {
  return with_mpi(__func__, [&] { exchanges.get(exchange)->receive({array, type, rank, tag, index, axis}, perm, op); });
}

fundal_status fundal_exchange_start(fundal_exchange exchange, fundal_stream stream) {
  return with_mpi(__func__, [&] { exchanges.get(exchange)->start(stream); });
}

fundal_status fundal_exchange_finish(fundal_exchange exchange, fundal_stream stream) {
  return with_mpi(__func__, [&] { exchanges.get(exchange)->finish(stream); });
}

fundal_status fundal_exchange_destroy(fundal_exchange exchange) {
  return guarded(__func__, [&] { destroy(exchanges, exchange); });
}

fundal_status fundal_halo_create(fundal_halo* halo, MPI_Comm comm, int dims, const int* widths, unsigned flags) {
  return with_mpi(__func__, [&] { create(halos, halo, comm, dims, widths, flags); });
}

fundal_status fundal_halo_exchange(fundal_halo halo, const fundal_view* array, fundal_type type, unsigned flags,
                                   fundal_stream stream) {
  return with_mpi(__func__, [&] { halos.get(halo)->exchange(array, type, flags, stream); });
}

fundal_status fundal_halo_add(fundal_halo halo, const fundal_view* array, fundal_type type, unsigned flags) {
  return with_mpi(__func__, [&] { halos.get(halo)->add(array, type, flags); });
}

fundal_status fundal_halo_start(fundal_halo halo, fundal_stream stream) {
  return with_mpi(__func__, [&] { halos.get(halo)->start(stream); });
}

fundal_status fundal_halo_finish(fundal_halo halo, fundal_stream stream) {
  return with_mpi(__func__, [&] { halos.get(halo)->finish(stream); });
}

fundal_status fundal_halo_remove(fundal_halo halo, const void* data) {
  return with_mpi(__func__, [&] { halos.get(halo)->remove(data); });
}

fundal_status fundal_halo_destroy(fundal_halo halo) {
  return guarded(__func__, [&] { destroy(halos, halo); });
}

fundal_status fundal_redistribution_create(fundal_redistribution* redistribution, MPI_Comm comm, int dims,
                                           const int64_t* src_lower, const int64_t* src_upper, const int64_t* dst_lower,
                                           const int64_t* dst_upper, int perm_length, const int* perm) {
  using Bounds = Redistribution::Bounds;
  return with_mpi(__func__, [&] {
    create(redistributions, redistribution, comm, dims, Bounds{src_lower, src_upper}, Bounds{dst_lower, dst_upper},
           perm_length, perm);
  });
}

fundal_status fundal_redistribution_run(fundal_redistribution redistribution, const fundal_view* dst,
                                        const fundal_view* src, fundal_type type, fundal_stream stream) {
  return with_mpi(__func__, [&] { redistributions.get(redistribution)->run(dst, src, type, stream); });
}

fundal_status fundal_redistribution_destroy(fundal_redistribution redistribution) {
  return guarded(__func__, [&] { destroy(redistributions, redistribution); });
}

fundal_status fundal_pencil_bounds(int64_t* lower, int64_t* upper, const int64_t* n, const int* grid, int rank,
                                   int axis, unsigned flags) {
  return guarded(__func__, [&] {
    required(lower, "lower");
    required(upper, "upper");
    require_flags(flags, FUNDAL_PENCIL_EXTRA_FIRST);
    const GlobalBox box =
        pencil({required(n, "n"), n[1], n[2]}, {required(grid, "grid"), grid[1]}, rank, axis, flags != 0);
    for (std::size_t k = 0; k < box.size(); ++k) {
      lower[k] = box[k].begin;
      upper[k] = box[k].end - 1;
    }
  });
}

fundal_status fundal_global_reduce(void* result, int reduction, const fundal_view* array, fundal_type type,
                                   MPI_Comm comm, fundal_stream stream) {
  return with_mpi(__func__,
                  [&] { global_reduce(result, reduction, array, type, {comm, Communicator::Use::borrowed}, stream); });
}

fundal_status fundal_mpi_ranks_per_device_f(int* count, MPI_Fint comm) {
  return from_fortran(__func__, comm, [&](MPI_Comm in_c) { return fundal_mpi_ranks_per_device(count, in_c); });
}

fundal_status fundal_exchange_create_f(fundal_exchange* exchange, MPI_Fint comm) {
  return from_fortran(__func__, comm, [&](MPI_Comm in_c) {
    require_unused(exchanges, exchange, in_c);
    return fundal_exchange_create(exchange, in_c);
  });
}

fundal_status fundal_halo_create_f(fundal_halo* halo, MPI_Fint comm, int dims, const int* widths, unsigned flags) {
  return from_fortran(__func__, comm, [&](MPI_Comm in_c) {
    require_unused(halos, halo, in_c);
    return fundal_halo_create(halo, in_c, dims, widths, flags);
  });
}

fundal_status fundal_redistribution_create_f(fundal_redistribution* redistribution, MPI_Fint comm, int dims,
                                             const int64_t* src_lower, const int64_t* src_upper,
                                             const int64_t* dst_lower, const int64_t* dst_upper, int perm_length,
                                             const int* perm) {
  return from_fortran(__func__, comm, [&](MPI_Comm in_c) {
    require_unused(redistributions, redistribution, in_c);
    return fundal_redistribution_create(redistribution, in_c, dims, src_lower, src_upper, dst_lower, dst_upper,
                                        perm_length, perm);
  });
}

fundal_status fundal_global_reduce_f(void* result, int reduction, const fundal_view* array, fundal_type type,
                                     MPI_Fint comm, fundal_stream stream) {
  return from_fortran(__func__, comm, [&](MPI_Comm in_c) {
    return fundal_global_reduce(result, reduction, array, type, in_c, stream);
  });
}
