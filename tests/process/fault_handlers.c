/* A program with a SIGSEGV handler of its own, which makes a guard page writable and ends on any other fault. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <fundal.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static char* guard;

static void on_fault(int signal, siginfo_t* info, void* context) {
  (void)signal;
  (void)context;
  if (info->si_addr != guard) _exit(3);
  mprotect(guard, 1, PROT_READ | PROT_WRITE);
}

int main(void) {
  struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
  sigaction(SIGSEGV, &action, NULL);
  guard = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  void* device = NULL;
  if (fundal_alloc(&device, 100, NULL)) {
    puts(fundal_last_error());
    return 1;
  }
  *(volatile char*)guard = 1;
  sigaction(SIGSEGV, NULL, &action);
  printf("past the guard page, under %s handler\n", action.sa_sigaction == on_fault ? "our own" : "another");
  (void)fflush(stdout);
  return *(volatile char*)device;
}
