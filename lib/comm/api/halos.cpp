#include "comm/api/edge.hpp"
#include "comm/halo/halo.hpp"

using namespace fundal;
using namespace fundal::mpi;

namespace {

auto& halos = *new Members<fundal_halo, Halo>("halo");

// At the centres, and without walls. A null array is left for the call to refuse, so that all ranks hear of it.
class PlainField {
 public:
  PlainField(const fundal_view* array, fundal_type type, unsigned flags) {
    if (array != nullptr) field_ = {*array, type, flags, 0, nullptr, 0, nullptr};
  }

  [[nodiscard]] const fundal_halo_field* get() const { return field_ ? &*field_ : nullptr; }

 private:
  std::optional<fundal_halo_field> field_;
};

}  // namespace

fundal_status fundal_halo_create(fundal_halo* halo, MPI_Comm comm, int dims, const int* widths, unsigned flags) {
  return with_mpi(__func__, [&] { halos.create(halo, comm, dims, widths, flags); });
}

fundal_status fundal_halo_create_f(fundal_halo* halo, MPI_Fint comm, int dims, const int* widths, unsigned flags) {
  return with_mpi(__func__, [&] { halos.create_from_fortran(halo, comm, dims, widths, flags); });
}

fundal_status fundal_halo_exchange(fundal_halo halo, const fundal_view* array, fundal_type type, unsigned flags,
                                   fundal_stream stream) {
  return with_mpi(__func__, [&] { halos.get(halo)->exchange(PlainField(array, type, flags).get(), false, {stream}); });
}

fundal_status fundal_halo_exchange_with(fundal_halo halo, const fundal_halo_field* field, unsigned flags,
                                        fundal_stream stream) {
  return with_mpi(__func__, [&] { halos.get(halo)->exchange(field, false, {stream, flags}); });
}

fundal_status fundal_halo_accumulate(fundal_halo halo, const fundal_halo_field* field, unsigned flags,
                                     fundal_stream stream) {
  return with_mpi(__func__, [&] { halos.get(halo)->exchange(field, true, {stream, flags}); });
}

fundal_status fundal_halo_add(fundal_halo halo, const fundal_view* array, fundal_type type, unsigned flags) {
  return with_mpi(__func__, [&] { halos.get(halo)->add(PlainField(array, type, flags).get()); });
}

fundal_status fundal_halo_add_with(fundal_halo halo, const fundal_halo_field* field) {
  return with_mpi(__func__, [&] { halos.get(halo)->add(field); });
}

fundal_status fundal_halo_start(fundal_halo halo, fundal_stream stream) {
  return with_mpi(__func__, [&] { halos.get(halo)->start(nullptr, {stream}); });
}

fundal_status fundal_halo_finish(fundal_halo halo, fundal_stream stream) {
  return with_mpi(__func__, [&] { halos.get(halo)->finish(nullptr, FUNDAL_TYPE_OTHER, {stream}); });
}

fundal_status fundal_halo_start_with(fundal_halo halo, const fundal_halo_field* field, unsigned flags,
                                     fundal_stream stream) {
  return with_mpi(__func__, [&] { halos.get(halo)->start(field, {stream, flags}); });
}

fundal_status fundal_halo_finish_with(fundal_halo halo, const fundal_view* array, fundal_type type, unsigned flags,
                                      fundal_stream stream) {
  return with_mpi(__func__, [&] { halos.get(halo)->finish(array, type, {stream, flags}); });
}

fundal_status fundal_halo_remove(fundal_halo halo, const void* data) {
  return with_mpi(__func__, [&] { halos.get(halo)->remove(data); });
}

fundal_status fundal_halo_destroy(fundal_halo halo) {
  return guarded(__func__, [&](Runtime&) { halos.destroy(halo); });
}

fundal_status fundal_wall_from_plane(fundal_wall* wall, int condition, const fundal_view* plane, fundal_type type) {
  return guarded(__func__, [&](Runtime& runtime) {
    const std::optional<LiveRange> allocation =
        runtime.registry.overlapping(Span::at(required(plane, "plane").data, 1));
    required(wall, "wall") = {condition, type, 0, *plane, allocation ? allocation->serial : 0};
  });
}
