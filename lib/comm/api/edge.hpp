// What the entry points of libfundal-mpi have in common.
#pragma once

#include "api/guard.hpp"
#include "base/handles.hpp"
#include "comm/member.hpp"
#include "fundal_mpi.h"

namespace fundal::mpi {

template <class Body>
fundal_status with_mpi(const char* call, Body body) noexcept {
  return guarded(call, [&](Runtime&) {
    require_running_mpi();
    body();
  });
}

// The members of one kind that exist. Make it with `new`: at exit, ending one would wait for ranks that may be gone.
template <class Handle, class Object>
class Members {
 public:
  explicit Members(const char* kind) : handles_(kind) {}

  std::shared_ptr<Object> get(Handle handle) { return handles_.get(handle); }

  template <class... Arguments>
  void create(Handle* result, MPI_Comm comm, Arguments... arguments) {
    const auto object = std::make_shared<Object>(comm, arguments...);
    required(result, "the place for the handle");
    *result = handles_.add(object);
  }

  // A Fortran variable that is created twice would lose its first member.
  template <class... Arguments>
  void create_from_fortran(Handle* result, MPI_Fint comm, Arguments... arguments) {
    {
      const std::shared_ptr<Comm> shared = Comm::of(MPI_Comm_f2c(comm));
      const Comm::Turn turn(*shared);
      shared->meet();
      shared->together([&] {
        if (handles_.contains(required(result, "the place for the handle"))) {
          fail(FUNDAL_ERR_INVALID_ARGUMENT, "it exists already; destroy it first");
        }
      });
    }
    create(result, MPI_Comm_f2c(comm), arguments...);
  }

  void destroy(Handle handle) {
    if (handle == nullptr) return;
    handles_.get(handle)->leave();
    handles_.remove(handle);
  }

 private:
  Handles<Handle, std::shared_ptr<Object>> handles_;
};

}  // namespace fundal::mpi
