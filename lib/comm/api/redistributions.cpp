#include "comm/api/edge.hpp"
#include "comm/calls/redistribution.hpp"

using namespace fundal;
using namespace fundal::mpi;

namespace {

using Bounds = Redistribution::Bounds;

auto& redistributions = *new Members<fundal_redistribution, Redistribution>("redistribution");

}  // namespace

fundal_status fundal_redistribution_create(fundal_redistribution* redistribution, MPI_Comm comm, int dims,
                                           const int64_t* src_lower, const int64_t* src_upper, const int64_t* dst_lower,
                                           const int64_t* dst_upper, int perm_length, const int* perm) {
  return with_mpi(__func__, [&] {
    redistributions.create(redistribution, comm, dims, Bounds{src_lower, src_upper}, Bounds{dst_lower, dst_upper},
                           perm_length, perm);
  });
}

fundal_status fundal_redistribution_create_f(fundal_redistribution* redistribution, MPI_Fint comm, int dims,
                                             const int64_t* src_lower, const int64_t* src_upper,
                                             const int64_t* dst_lower, const int64_t* dst_upper, int perm_length,
                                             const int* perm) {
  return with_mpi(__func__, [&] {
    redistributions.create_from_fortran(redistribution, comm, dims, Bounds{src_lower, src_upper},
                                        Bounds{dst_lower, dst_upper}, perm_length, perm);
  });
}

fundal_status fundal_redistribution_run(fundal_redistribution redistribution, const fundal_view* dst,
                                        const fundal_view* src, fundal_type type, fundal_stream stream) {
  return with_mpi(__func__, [&] { redistributions.get(redistribution)->run(dst, src, type, {stream}); });
}

fundal_status fundal_redistribution_run_with(fundal_redistribution redistribution, const fundal_view* dst,
                                             const fundal_view* src, fundal_type type, unsigned flags,
                                             fundal_stream stream) {
  return with_mpi(__func__, [&] { redistributions.get(redistribution)->run(dst, src, type, {stream, flags}); });
}

fundal_status fundal_redistribution_destroy(fundal_redistribution redistribution) {
  return guarded(__func__, [&](Runtime&) { redistributions.destroy(redistribution); });
}

// Mere arithmetic, which should not start the library.
fundal_status fundal_pencil_bounds(int64_t* lower, int64_t* upper, const int64_t* n, const int* grid, int rank,
                                   int axis, unsigned flags) try {
  required(lower, "lower");
  required(upper, "upper");
  require_flags(flags, FUNDAL_PENCIL_EXTRA_FIRST);
  const GlobalBox box =
      pencil({required(n, "n"), n[1], n[2]}, {required(grid, "grid"), grid[1]}, rank, axis, flags != 0);
  for (std::size_t k = 0; k < box.size(); ++k) {
    lower[k] = box[k].begin;
    upper[k] = box[k].end - 1;
  }
  return FUNDAL_SUCCESS;
} catch (...) {
  return report_current_exception(__func__);
}
