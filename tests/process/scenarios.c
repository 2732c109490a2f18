/* What the library does as a process forks, faults and ends. The argument names the scenario; CTest checks the output.
 */
#define _POSIX_C_SOURCE 200809L /* NOLINT */
#include <fundal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LARGE = 16 << 20 };

static const char* const AWKWARD_LABEL = "a \"b\" {c} \\ %s\n\xFF";

static void require(int condition, const char* what) {
  if (condition) return;
  (void)fprintf(stderr, "FAILED: %s (%s)\n", what, fundal_last_error());
  exit(1);
}

static void* allocate(size_t bytes, const char* label) {
  fundal_alloc_options options = FUNDAL_ALLOC_OPTIONS_INIT;
  options.label = label;
  void* block = NULL;
  require(fundal_alloc(&block, bytes, &options) == 0, "allocating");
  return block;
}

/* Large enough to start the worker threads. */
static void* busy_block(const char* label) {
  static char host[LARGE];
  void* const block = allocate(LARGE, label);
  require(fundal_memcpy(block, host, LARGE, NULL) == 0, "uploading");
  return block;
}

static fundal_status allocation_in_child(void) {
  const pid_t child = fork();
  if (child == 0) {
    void* block = NULL;
    alarm(60);
    const fundal_status status = fundal_alloc(&block, 8, NULL);
    (void)fprintf(stderr, "child: %s\n", status == 0 ? "works" : fundal_last_error());
    _exit(status);
  }
  int outcome = 0;
  require(waitpid(child, &outcome, 0) == child && WIFEXITED(outcome), "the child ends by itself");
  return WEXITSTATUS(outcome);
}

static void forks(void) {
  const fundal_status early = allocation_in_child();
  void* const block = busy_block(NULL);
  require(early == 0, "a child forked before the first call works");
  require(allocation_in_child() == FUNDAL_ERR_BACKEND, "a later child gets an error");
  require(fundal_free(block) == 0, "the parent goes on");
}

static void* last_block;
static void free_last_block(void) { puts(fundal_free(last_block) == 0 ? "freed at exit" : fundal_last_error()); }

static void exits(void) {
  require(atexit(free_last_block) == 0, "atexit");
  last_block = allocate(8, NULL);
  busy_block(AWKWARD_LABEL);
}

static void corrects_setting(void) {
  void* block = NULL;
  setenv("FUNDAL_POOL", "perhaps", 1);
  require(fundal_alloc(&block, 8, NULL) == FUNDAL_ERR_INVALID_ARGUMENT, "a bad setting is refused");
  puts(fundal_last_error());
  require(strcmp(fundal_backend_name(), "none") == 0, "there is no back end yet");
  setenv("FUNDAL_POOL", "off", 1);
  allocate(8, NULL);
}

static void hides_gpus(void) {
  setenv("CUDA_VISIBLE_DEVICES", "", 1);
  setenv("HIP_VISIBLE_DEVICES", "-1", 1);
  require(strcmp(fundal_backend_name(), "host") == 0, "a mask set after loading holds");
}

static void touches_device_memory(void) {
  const volatile char* const block = allocate(100, "pressure");
  printf("%d\n", block[40]);
}

static int thread_count(void) {
  FILE* const status = fopen("/proc/self/status", "r");
  require(status != NULL, "reading /proc");
  char line[256];
  long count = 0;
  while (count == 0 && fgets(line, sizeof line, status) != NULL) {
    if (strncmp(line, "Threads:", 8) == 0) count = strtol(line + 8, NULL, 10);
  }
  (void)fclose(status);
  return (int)count;
}

static void counts_threads(void) {
  allocate(8, NULL);
  const int before = thread_count();
  busy_block(NULL);
  printf("workers: %d\n", thread_count() - before);
}

static void traces(void) { require(fundal_free(busy_block(AWKWARD_LABEL)) == 0, "freeing"); }

static void traces_at_length(void) {
  for (int k = 0; k < 1000; ++k) require(fundal_free(allocate(8, AWKWARD_LABEL)) == 0, "freeing");
}

/* Keeps its trace open until its standard input ends. */
static void traces_and_waits(void) {
  traces_at_length();
  puts("ready");
  require(fflush(stdout) == 0 && getchar() == EOF, "waiting");
  traces_at_length();
}

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    void (*run)(void);
  } scenarios[] = {{"fork", forks},
                   {"exit", exits},
                   {"setting", corrects_setting},
                   {"mask", hides_gpus},
                   {"threads", counts_threads},
                   {"trace", traces},
                   {"long_trace", traces_at_length},
                   {"held_trace", traces_and_waits},
                   {"touch", touches_device_memory}};
  for (size_t k = 0; argc == 2 && k < sizeof scenarios / sizeof scenarios[0]; ++k) {
    if (strcmp(argv[1], scenarios[k].name) != 0) continue;
    scenarios[k].run();
    return 0;
  }
  return 2;
}
