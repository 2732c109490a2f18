#include "system/parked_pages.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace fundal {
namespace {

constexpr int kKeepSourceMapped = 4;  // MREMAP_DONTUNMAP, which older C libraries lack

// Not the C library's mremap, which MPI libraries replace with ones that may drop its last argument.
bool remap(std::byte* from, int64_t from_bytes, std::byte* to, int64_t bytes, int flags) {
  return from != nullptr && to != nullptr &&
         syscall(SYS_mremap, from, from_bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED | flags, to) == address_of(to);
}

}  // namespace

ParkedPages::ParkedPages(Span home) : home_(home) {
  const int64_t table_bytes = int64_t{getpagesize()} * (getpagesize() / 8);
  const int64_t bytes = home.size() + table_bytes;
  void* const room =
      mmap(nullptr, static_cast<std::size_t>(bytes), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (room == MAP_FAILED) return;
  room_ = Span::at(room, bytes);
  place_ = pointer_to(next_like(room_.begin, home.begin, table_bytes));
}

ParkedPages::~ParkedPages() {
  if (place_ != nullptr) munmap(pointer_to(room_.begin), static_cast<std::size_t>(room_.size()));
}

// To move no bytes is how one asks for that.
bool ParkedPages::park_view_of(std::byte* shared) { return remap(shared, 0, place_, home_.size(), 0); }

bool ParkedPages::park() {
  return remap(pointer_to(home_.begin), home_.size(), place_, home_.size(), kKeepSourceMapped);
}

bool ParkedPages::bring_home() {
  return remap(place_, home_.size(), pointer_to(home_.begin), home_.size(), kKeepSourceMapped);
}

}  // namespace fundal
