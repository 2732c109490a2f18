/* Allocates and transposes in C; mixed.f90 checks and frees. */
#include <fundal.h>

void* transposed_in_c(void) {
  const int values[] = {1, 2, 3, 4, 5, 6};
  const int64_t extent[] = {2, 3};
  const int swap[] = {1, 0};
  void* device = NULL;
  if (fundal_alloc(&device, sizeof values, NULL) ||
      fundal_permute(device, values, sizeof(int), 2, extent, swap, NULL)) {
    return NULL;
  }
  return device;
}
