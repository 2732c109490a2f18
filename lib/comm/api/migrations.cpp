#include "comm/api/edge.hpp"
#include "comm/calls/migration.hpp"

using namespace fundal;
using namespace fundal::mpi;

namespace {

auto& migrations = *new Members<fundal_migration, Migration>("migration");

}  // namespace

fundal_status fundal_migration_create(fundal_migration* migration, MPI_Comm comm) {
  return with_mpi(__func__, [&] { migrations.create(migration, comm); });
}

fundal_status fundal_migration_create_f(fundal_migration* migration, MPI_Fint comm) {
  return with_mpi(__func__, [&] { migrations.create_from_fortran(migration, comm); });
}

fundal_status fundal_migration_plan(fundal_migration migration, int64_t* count, const fundal_view* to,
                                    fundal_stream stream) {
  return with_mpi(__func__, [&] { migrations.get(migration)->plan(count, INT64_MAX, to, stream); });
}

fundal_status fundal_migration_plan_f(fundal_migration migration, int64_t* count, int count_bytes,
                                      const fundal_view* to, fundal_stream stream) {
  const int64_t most = count_bytes < 8 ? INT32_MAX : INT64_MAX;
  return with_mpi(__func__, [&] { migrations.get(migration)->plan(count, most, to, stream); });
}

fundal_status fundal_migration_run(fundal_migration migration, const fundal_view* dst, const fundal_view* src, int axis,
                                   fundal_stream stream) {
  return with_mpi(__func__, [&] { migrations.get(migration)->run({dst, src, axis, stream, nullptr}); });
}

fundal_status fundal_migration_run_f(fundal_migration migration, const fundal_view* dst, const fundal_view* src,
                                     int axis, fundal_stream stream, const char* refusal) {
  return with_mpi(__func__, [&] { migrations.get(migration)->run({dst, src, axis, stream, refusal}); });
}

fundal_status fundal_migration_destroy(fundal_migration migration) {
  return guarded(__func__, [&](Runtime&) { migrations.destroy(migration); });
}
