#include "interop/mpi_support.hpp"

#include "support/catch.hpp"

using namespace fundal;

TEST_CASE("MPI gets device memory only if the library that is running takes it") {
  constexpr Traits kCuda{"cuda", "cuda", true, true};
  constexpr Traits kHip{"hip", "rocm", true, true};
  Settings settings;
  REQUIRE(mpi_is_gpu_aware(settings, kCuda, {"Open MPI v4.1.6", true, true}));
  REQUIRE(!mpi_is_gpu_aware(settings, kCuda, {"Open MPI v4.1.6", true, false}));
  REQUIRE(mpi_is_gpu_aware(settings, kHip, {"Open MPI v5.0.3", true, false}));
  REQUIRE(!mpi_is_gpu_aware(settings, kCuda, {"MPI VERSION : CRAY MPICH version 8.1", true, {}}));

  settings.cray_gpu_support = settings.mvapich_cuda = true;
  REQUIRE(!mpi_is_gpu_aware(settings, kCuda, {"Open MPI v4.1.6", false, {}}));
  REQUIRE(!mpi_is_gpu_aware(settings, kCuda, {"MPICH Version: 4.0.2", false, {}}));
  REQUIRE(mpi_is_gpu_aware(settings, kHip, {"MPI VERSION : CRAY MPICH version 8.1", false, {}}));
  REQUIRE(mpi_is_gpu_aware(settings, kCuda, {"MVAPICH2 Version : 2.3.7", false, {}}));
  REQUIRE(!mpi_is_gpu_aware(settings, kHip, {"MVAPICH2 Version : 2.3.7", false, {}}));
}
