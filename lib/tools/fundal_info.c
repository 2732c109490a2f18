/* fundal-info: what the library finds on this machine, and whether it works there. */
#include <fundal.h>
#include <stdio.h>
#include <string.h>

enum { ROWS = 301, COLUMNS = 203 };

static void print_line(const char* line, void* context) {
  (void)context;
  puts(line);
}

/* Uploads a matrix, transposes it on the device and reads it back. Returns null, or what went wrong. */
static const char* self_test(int device) {
  static int32_t matrix[COLUMNS][ROWS];
  static int32_t transposed[ROWS][COLUMNS];
  const int64_t extent[] = {ROWS, COLUMNS};
  const int swap[] = {1, 0};
  for (int j = 0; j < COLUMNS; ++j) {
    for (int i = 0; i < ROWS; ++i) {
      matrix[j][i] = j * ROWS + i;
      transposed[i][j] = -1;
    }
  }

  fundal_alloc_options options = FUNDAL_ALLOC_OPTIONS_INIT;
  options.device = device;
  options.label = "self-test";
  void* from = NULL;
  void* to = NULL;
  const int failed = fundal_alloc(&from, sizeof matrix, &options) || fundal_alloc(&to, sizeof matrix, &options) ||
                     fundal_memcpy(from, matrix, sizeof matrix, NULL) ||
                     fundal_permute(to, from, sizeof(int32_t), 2, extent, swap, NULL) ||
                     fundal_memcpy(transposed, to, sizeof matrix, NULL);
  if (fundal_free(from) || fundal_free(to) || failed) return fundal_last_error();

  for (int j = 0; j < COLUMNS; ++j) {
    for (int i = 0; i < ROWS; ++i) {
      if (transposed[i][j] != matrix[j][i]) return "a transpose gave wrong values";
    }
  }
  return NULL;
}

static int show_device(int device) {
  const double gib = 1024.0 * 1024.0 * 1024.0;
  fundal_device_info info = FUNDAL_DEVICE_INFO_INIT;
  if (fundal_get_device_info(device, &info) != FUNDAL_SUCCESS) {
    printf("Device %d: FAILED: %s\n", device, fundal_last_error());
    return 0;
  }
  printf("Device %d: %s (%s, driver %s), %.1f of %.1f GiB free\n", device, info.name, info.vendor, info.driver,
         (double)info.memory_free / gib, (double)info.memory_total / gib);
  const char* const failure = self_test(device);
  printf("  Self-test: %s%s\n", failure ? "FAILED: " : "passed", failure ? failure : "");
  return failure == NULL;
}

int main(int argc, char** argv) {
  if (argc > 1 && strcmp(argv[1], "--version") != 0) {
    const int asked = strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0;
    (void)fputs("usage: fundal-info [--version]\nShows back ends, settings and devices, and tests each device.\n",
                asked ? stdout : stderr);
    return asked ? 0 : 2;
  }
  printf("libfundal %s\n", fundal_version());
  if (argc > 1) return 0;

  int count = 0;
  if (fundal_describe(print_line, NULL) || fundal_get_device_count(&count)) {
    (void)fprintf(stderr, "FUNDAL error: %s\n", fundal_last_error());
    return 1;
  }
  int passed = 1;
  for (int device = 0; device < count; ++device) passed &= show_device(device);
  return passed ? 0 : 1;
}
