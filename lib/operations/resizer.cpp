#include "operations/resizer.hpp"

#include "base/text.hpp"

namespace fundal {
namespace {

using Bounds = std::array<int64_t, FUNDAL_MAX_RANK>;

Bounds or_zeros(const int64_t* bounds, int rank) {
  Bounds result{};
  if (bounds != nullptr) std::copy_n(bounds, rank, result.begin());
  return result;
}

// How far one lower bound lies above another, where beyond any extent all distances are alike.
int64_t distance(int64_t from, int64_t to) {
  int64_t difference = 0;
  if (__builtin_sub_overflow(to, from, &difference)) difference = to > from ? INT64_MAX : INT64_MIN;
  return std::clamp(difference, -2 * kMaxBytes, 2 * kMaxBytes);
}

}  // namespace

struct Resizer::Job {
  View fresh;
  Bounds old_start;  // where the old array begins, in the new one's indices from 0
  const void* element;
  Request request;
};

void Resizer::resize(View& array, const int64_t* old_lower, const int64_t* lower, const int64_t* upper,
                     const void* element, OptionalStream stream) {
  const Allocation old = checked_allocation(array);
  Job job{{}, {}, element, {0, old.place, stream, old.label}};
  try {
    const Bounds first = or_zeros(lower, array.rank);
    job.fresh = shape_from_bounds(array, first.data(), upper);
    std::ranges::transform(first, or_zeros(old_lower, array.rank), job.old_start.begin(), distance);
    if (element != nullptr) locator_.require_host_memory(Span::at(element, element_size(array)), "init_value");
    if (stream) require_uncaptured(*stream, "resizing");
  } catch (const Error& error) {
    throw with_label(error, old.label);
  }
  if (same_shape(job.fresh, array) && job.old_start == Bounds{}) return;

  // Like a plain free, it is safe while any stream still uses the array.
  if (!stream) waits_.for_device(old.place.space == Space::device ? old.place.device : FUNDAL_ALL_DEVICES);

  job.request.bytes = byte_count(job.fresh);
  try {
    job.fresh.data = allocator_.allocate(job.request);
  } catch (const Error& error) {
    if (error.status() != FUNDAL_ERR_FPTR_DEV_NOT_ALLOCATED) throw;
    resize_through_host(array, job, error);
    return;
  }
  populate(job, array);
  allocator_.free(std::exchange(array, job.fresh).data, stream);
}

Allocation Resizer::checked_allocation(const View& array) {
  validate(array, "array");
  const auto block = arrays_.whole_block(array);
  if (const auto* const reason = std::get_if<std::string>(&block)) throw Error(FUNDAL_ERR_NOT_REGISTERED, *reason);
  return registry_.containing(array.data).value();
}

void Resizer::resize_through_host(View& array, Job job, const Error& shortage) {
  const int64_t old_bytes = byte_count(array);
  const Place place = job.request.place;
  if (!place.on_gpu() || job.request.bytes > pools_.memory(place.device).free + old_bytes) throw Error(shortage);

  const auto values = std::make_unique_for_overwrite<std::byte[]>(static_cast<std::size_t>(old_bytes));
  const View saved = dense_like(array, values.get());
  copier_.copy(saved, array, std::exchange(job.request.stream, std::nullopt));

  try {
    allocator_.free(array.data, std::nullopt);
    job.fresh.data = allocator_.allocate(job.request);
    populate(job, saved);
  } catch (...) {
    restore(array, saved, job.request);
    throw;
  }
  array = job.fresh;
}

// Frees the new block if it fails.
void Resizer::populate(const Job& job, const View& old) {
  Cleanup undo([&] { allocator_.free(job.fresh.data, std::nullopt); });
  // Axis by axis, what lies before and after the old array is filled and cut off, until what is kept remains.
  View kept = job.fresh;
  View source = old;
  for (int k = 0; k < kept.rank; ++k) {
    const int64_t start = job.old_start.at(static_cast<std::size_t>(k));
    const int64_t begin = std::clamp<int64_t>(start, 0, kept.extent[k]);
    const int64_t end = std::clamp<int64_t>(start + old.extent[k], begin, kept.extent[k]);
    if (job.element != nullptr) {
      copier_.fill(section_of(kept, k, 0, begin), job.element, job.request.stream);
      copier_.fill(section_of(kept, k, end, kept.extent[k]), job.element, job.request.stream);
    }
    kept = section_of(kept, k, begin, end);
    source = begin == end ? section_of(source, k, 0, 0) : section_of(source, k, begin - start, end - start);
  }
  copier_.copy(kept, source, job.request.stream);
  undo.cancel();
}

// Another thread or process may have taken the old array's memory meanwhile. Kernels can still reach pinned memory.
void Resizer::restore(View& array, const View& saved, Request request) {
  request.bytes = byte_count(saved);
  array.data = nullptr;
  try {
    array.data = allocator_.allocate(request);
  } catch (const Error& error) {
    request.place.space = Space::pinned;
    array.data = allocator_.allocate(request);
    log(LogLevel::warn, text("an array that could not be resized is now in pinned host memory: {}", error.what()));
  }
  copier_.copy(array, saved, std::nullopt);
}

}  // namespace fundal
