// A user's own CUDA kernels and calls, for the tests that need a real GPU. Failures throw.
#pragma once

#include <fundal.h>

#include <array>

namespace user {

void* per_thread_stream();
void* create_non_blocking_stream();
void destroy_stream(void* stream);
void sync(void* stream);

void* allocate(std::size_t bytes, bool pinned);
void release(void* block, bool pinned);

// Spins for a few milliseconds first.
void fill_slowly(void* bytes, int64_t count, int value, void* stream);

// Waits for that stream alone.
int64_t count_other_than(const void* bytes, int64_t count, int value, void* stream);

using IpcHandle = std::array<char, 64>;
IpcHandle export_memory(void* slab);
void* import_memory(const IpcHandle& handle);

// Each thread takes a block, marks it as its own, checks it and frees it, `rounds` times. Returns the spoilt words.
int64_t churn_heap(fundal_heap heap, int threads, int rounds);

// Each thread takes a block and keeps it. Returns how many got one.
int64_t drain_heap(fundal_heap heap, int threads, int bytes);

}  // namespace user
