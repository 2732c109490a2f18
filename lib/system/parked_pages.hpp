// A place to put a range's pages aside. Only page tables change, and whole tables move in one step.
#pragma once

#include "base/numbers.hpp"

namespace fundal {

// Moving leaves the source mapped, though empty, so no hole opens that another thread's mmap could fall into.
// It fails on Linux before 5.13, and on some later ones if the range spans two mappings.
class ParkedPages {
 public:
  // `home` is whole pages.
  explicit ParkedPages(Span home);
  ParkedPages(const ParkedPages&) = delete;
  ParkedPages& operator=(const ParkedPages&) = delete;
  ~ParkedPages();

  // Parks another mapping of the shared pages at `shared`.
  [[nodiscard]] bool park_view_of(std::byte* shared);

  [[nodiscard]] bool park();
  [[nodiscard]] bool bring_home();

 private:
  Span home_;
  Span room_;
  std::byte* place_ = nullptr;
};

// The first address from `from` on that lies as `model` does within a unit, which is a power of two.
inline int64_t next_like(int64_t from, int64_t model, int64_t unit) { return from + ((model - from) & (unit - 1)); }

}  // namespace fundal
