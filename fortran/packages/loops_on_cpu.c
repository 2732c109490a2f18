/* Linked into programs by package fundal-cpu, whose link flags ask for this function by name. */
#include <fundal_bindings.h>

__attribute__((constructor)) void fundal_package_cpu(void) { fundal_declare_loops(FUNDAL_LOOPS_ON_CPU); }
