/* usage: load_modules LIBRARY ROUTINE ...   Opens each library privately, as Python does, and calls its routine. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char** argv) {
  for (int k = 1; k + 1 < argc; k += 2) {
    void* const library = dlopen(argv[k], RTLD_NOW | RTLD_LOCAL);
    void (*routine)(void) = NULL;
    if (library != NULL) *(void**)&routine = dlsym(library, argv[k + 1]);
    if (routine == NULL) {
      puts(dlerror());
      return 1;
    }
    routine();
  }
  return argc > 2 ? 0 : 2;
}
