/* Makes a large copy in a program that has loaded an OpenMP runtime, and prints the cores of each copy thread. */
#define _GNU_SOURCE /* NOLINT */
#include <dirent.h>
#include <fundal.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

enum { BYTES = 64 << 20, MOST_THREADS = 256 };

int omp_get_num_procs(void);

static int list_threads(pid_t* threads) {
  DIR* const tasks = opendir("/proc/self/task");
  int count = 0;
  for (struct dirent* entry = NULL; tasks != NULL && count < MOST_THREADS && (entry = readdir(tasks)) != NULL;) {
    if (entry->d_name[0] != '.') threads[count++] = (pid_t)strtol(entry->d_name, NULL, 10);
  }
  if (tasks != NULL) closedir(tasks);
  return count;
}

int main(void) {
  static char host[BYTES];
  pid_t threads[MOST_THREADS];
  void* device = NULL;
  if (omp_get_num_procs() < 1 || fundal_alloc(&device, BYTES, NULL) || fundal_memcpy(device, host, 8, NULL)) {
    puts(fundal_last_error());
    return 1;
  }
  const int before = list_threads(threads);
  if (fundal_memcpy(device, host, BYTES, NULL)) return 1;
  const int after = list_threads(threads);
  for (int k = before; k < after; ++k) {
    cpu_set_t cores;
    if (sched_getaffinity(threads[k], sizeof cores, &cores) != 0) return 1;
    for (size_t core = 0; core < CPU_SETSIZE; ++core) {
      if (CPU_ISSET(core, &cores)) printf("%zu ", core);
    }
    puts("");
  }
  return 0;
}
