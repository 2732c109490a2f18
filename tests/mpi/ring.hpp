// The simplest halo: all ranks in a row, and on each a list of cells with one ghost at either end.
#pragma once

#include <array>

#include "mpi/job.hpp"

namespace support {

struct RingHalo : Halo {
  explicit RingHalo(MPI_Comm comm, int width = 1) : Halo(fundal_halo_create, comm, 1, &width, 0U) {}
};

struct Cells {
  Memory memory;
  fundal_view view;

  explicit Cells(int64_t count = 4, const char* label = "cells", int64_t columns = 3)
      : memory(8 * (count + 2) * columns, FUNDAL_SPACE_DEVICE, label),
        view(dense(memory.data(), 8, {count + 2, columns})) {}

  [[nodiscard]] fundal_view interior() const { return section(view, 0, 1, view.extent[0] - 2); }
  [[nodiscard]] fundal_view ghost(int side) const { return section(view, 0, side == 0 ? 0 : view.extent[0] - 1, 1); }
  [[nodiscard]] fundal_halo_field field() const { return {view, FUNDAL_TYPE_REAL64, 0, 0, nullptr, 0, nullptr}; }

  fundal_status exchange(fundal_halo halo, fundal_stream stream = nullptr) const {
    return fundal_halo_exchange(halo, &view, FUNDAL_TYPE_REAL64, 0, stream);
  }

  void expect_right_ghosts(const Job& job, double base) const {
    expect_all(ghost(0), base + job.previous());
    expect_all(ghost(1), base + job.next());
  }

  // Of a periodic halo.
  void expect_working(const Job& job, fundal_halo halo) const {
    fill_with(view, 70 + job.rank);
    expect_ok(exchange(halo));
    expect_right_ghosts(job, 70);
  }
};

}  // namespace support
