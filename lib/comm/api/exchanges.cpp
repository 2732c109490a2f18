#include "comm/api/edge.hpp"
#include "comm/calls/exchange.hpp"

using namespace fundal;
using namespace fundal::mpi;

namespace {

auto& exchanges = *new Members<fundal_exchange, Exchange>("exchange");

}  // namespace

fundal_status fundal_exchange_create(fundal_exchange* exchange, MPI_Comm comm) {
  return with_mpi(__func__, [&] { exchanges.create(exchange, comm); });
}

fundal_status fundal_exchange_create_f(fundal_exchange* exchange, MPI_Fint comm) {
  return with_mpi(__func__, [&] { exchanges.create_from_fortran(exchange, comm); });
}

fundal_status fundal_exchange_send(fundal_exchange exchange, const fundal_view* array, fundal_type type, int rank,
                                   int32_t tag, fundal_index index, int axis) {
  return with_mpi(__func__, [&] { exchanges.get(exchange)->add({array, type, rank, tag, index, axis}); });
}

fundal_status fundal_exchange_receive(fundal_exchange exchange, const fundal_view* array, fundal_type type, int rank,
                                      int32_t tag, fundal_index index, int axis, const int* perm, int op) {
  return with_mpi(__func__,
                  [&] { exchanges.get(exchange)->add({array, type, rank, tag, index, axis, true, perm, op}); });
}

fundal_status fundal_exchange_start(fundal_exchange exchange, fundal_stream stream) {
  return with_mpi(__func__, [&] { exchanges.get(exchange)->start(nullptr, FUNDAL_TYPE_OTHER, {stream}); });
}

fundal_status fundal_exchange_finish(fundal_exchange exchange, fundal_stream stream) {
  return with_mpi(__func__, [&] { exchanges.get(exchange)->finish(nullptr, FUNDAL_TYPE_OTHER, {stream}); });
}

fundal_status fundal_exchange_start_with(fundal_exchange exchange, const fundal_view* array, fundal_type type,
                                         unsigned flags, fundal_stream stream) {
  return with_mpi(__func__, [&] { exchanges.get(exchange)->start(array, type, {stream, flags}); });
}

fundal_status fundal_exchange_finish_with(fundal_exchange exchange, const fundal_view* array, fundal_type type,
                                          unsigned flags, fundal_stream stream) {
  return with_mpi(__func__, [&] { exchanges.get(exchange)->finish(array, type, {stream, flags}); });
}

fundal_status fundal_exchange_destroy(fundal_exchange exchange) {
  return guarded(__func__, [&](Runtime&) { exchanges.destroy(exchange); });
}
