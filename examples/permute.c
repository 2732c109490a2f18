/* Uploads a 2 x 3 x 4 array with its axes reversed, and checks it. */
#include <fundal.h>
#include <stdio.h>

int main(void) {
  double a[4][3][2]; /* C's last index is the library's first axis */
  double reversed[2][3][4];
  for (int n = 0; n < 24; ++n) a[n / 6][n / 2 % 3][n % 2] = n;

  const int64_t extent[] = {2, 3, 4};
  const int perm[] = {2, 1, 0};
  fundal_alloc_options options = FUNDAL_ALLOC_OPTIONS_INIT;
  options.label = "reversed";
  void* device = NULL;
  if (fundal_alloc(&device, sizeof a, &options) || fundal_permute(device, a, sizeof(double), 3, extent, perm, NULL) ||
      fundal_memcpy(reversed, device, sizeof a, NULL) || fundal_free(device)) {
    puts(fundal_last_error());
    return 1;
  }

  for (int n = 0; n < 24; ++n) {
    if (reversed[n % 2][n / 2 % 3][n / 6] != n) return 1;
  }
  printf("permuted on the %s back end\n", fundal_backend_name());
  return 0;
}
