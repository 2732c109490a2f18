/* Loads the library named by the argument, leaves a block live, unloads it, and finds the block again. */
#include <dlfcn.h>
#include <fundal.h>
#include <stdio.h>
#include <string.h>

static void find(void* library, const char* name, void* function) {
  void* const symbol = dlsym(library, name);
  memcpy(function, (const void*)&symbol, sizeof symbol);
}

int main(int argc, char** argv) {
  void* block = NULL;
  for (int round = 0; round < 2; ++round) {
    void* const library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
    if (library == NULL) return 2;
    fundal_status (*replace)(void**, size_t, const fundal_alloc_options*) = NULL;
    const char* (*last_error)(void) = NULL;
    find(library, "fundal_replace", (void*)&replace);
    find(library, "fundal_last_error", (void*)&last_error);
    if (replace(&block, 1000, NULL) != FUNDAL_SUCCESS) {
      puts(last_error());
      return 1;
    }
    if (dlclose(library) != 0) return 1;
  }
  return 0;
}
