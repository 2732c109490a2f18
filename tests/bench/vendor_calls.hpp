// The GPU runtime's own calls, which are the baselines, and the benchmark's own kernels. They live in a module for each
// vendor, so that fundal-bench starts on any machine. Failures throw.
#pragma once

#include <fundal.h>

#include <cstddef>

namespace bench {

struct Box {
  void* data;
  std::size_t row_pitch;
  std::size_t rows_per_plane;
};

struct BoxSize {
  std::size_t row_bytes;
  std::size_t rows;
  std::size_t planes;
};

// Blocks of real64 cells with ghost layers. Strides count elements, along x, y, z, the variables and the blocks.
struct BlockMesh {
  static constexpr int kSide = 16;
  static constexpr int kGhosts = 3;
  static constexpr int kVariables = 5;
  static constexpr int kBlocks = 4096;

  double* values;
  const int* neighbours;  // for each of the six faces, of each block
  int64_t strides[5];
};

class VendorCalls {
 public:
  virtual ~VendorCalls() = default;

  virtual void copy_blocking(void* dst, const void* src, std::size_t bytes) = 0;
  virtual void copy_and_wait(void* dst, const void* src, std::size_t bytes) = 0;
  virtual void copy_rows_and_wait(Box dst, Box src, BoxSize size) = 0;
  virtual void copy(void* dst, const void* src, std::size_t bytes, void* stream) = 0;
  virtual void copy_box(Box dst, Box src, BoxSize size, void* stream) = 0;
  virtual void set_bytes(void* dst, int value, std::size_t bytes, void* stream) = 0;

  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* block) = 0;
  virtual void allocate_and_release(std::size_t bytes, void* stream) = 0;

  // Peers of the typed calls, on real64. False where the toolkit has none.
  virtual bool has_peers() = 0;
  virtual double reduce(int reduction, const double* values, int count, void* stream) = 0;
  virtual void gather(double* dst, const double* src, const int* positions, int count, void* stream) = 0;
  virtual void scatter(double* dst, const double* src, const int* positions, int count, void* stream) = 0;
  virtual void add_atomically(double* dst, const double* src, const int* positions, int count, void* stream) = 0;

  // CUB on int32, with its work space kept. The sort looks at the low `bits`; the selection waits for its count.
  virtual void sort(int* sorted_keys, int* sorted_values, const int* keys, const int* values, int count, int bits,
                    void* stream) = 0;
  virtual int select(int* positions, const int* mask, int count, void* stream) = 0;

  // What a solver would write: a thread for each ghost cell, in the order of memory.
  virtual void fill_ghost_cells(const BlockMesh& mesh, void* stream) = 0;

  // For each cell of five cubes that have three ghost layers, the mean of the 18 nearest cells along the axes.
  virtual void smooth(double* dst, const double* src, int side, void* stream) = 0;

  // Adds 1 to every byte, and takes longer the more rounds it is given.
  virtual void increment(void* bytes, std::size_t count, int rounds, void* stream) = 0;

  // Thread i allocates sizes[i] bytes into blocks[i], or frees that; a null heap is the vendor's own.
  virtual bool size_own_heap(std::size_t bytes) = 0;
  virtual void allocate_in_kernel(fundal_heap heap, void** blocks, const int* sizes, int threads, void* stream) = 0;
  virtual void free_in_kernel(fundal_heap heap, void** blocks, int threads, void* stream) = 0;
};

// Those of the back end in use, or null if it has no GPU.
VendorCalls* load_vendor_calls();

}  // namespace bench

extern "C" bench::VendorCalls* fundal_bench_vendor_calls();
