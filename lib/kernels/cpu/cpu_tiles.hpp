// A tile plan carried out by one CPU thread.
#pragma once

#include <vector>

#include "kernels/cpu/cpu_vectors.hpp"
#include "kernels/transpose/tile_load.hpp"
#include "system/workers.hpp"

namespace fundal {

class CpuTiles {
 public:
  CpuTiles(const TilePlan& plan, const StridedCopy& copy, const CpuVectors& vectors, bool streaming);

  void run(Tickets& tiles);

 private:
  template <Side kSide>
  void find_rows(int64_t tile, std::vector<TileRow>& rows) const;
  void load();
  void store();
  void store_neighbours(std::span<const TileRow> rows);
  void prefetch(int64_t bytes);

  const TilePlan& plan_;
  Conversion conversion_;
  StridedCopy copy_;  // stretched
  const CpuVectors& vectors_;
  bool streaming_;
  int64_t pitch_;

  std::vector<std::byte> buffer_;
  std::vector<std::byte> finished_rows_;
  std::vector<int> columns_;
  std::vector<TileRow> src_rows_;
  std::vector<TileRow> dst_rows_;

  // How far the next tile's source has been prefetched.
  std::size_t prefetch_row_ = 0;
  int prefetch_byte_ = 0;
};

}  // namespace fundal
