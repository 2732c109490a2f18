/* What the two files of wrappers share. */
#ifndef GOMP_WRAPPERS_H
#define GOMP_WRAPPERS_H

#include <fundal_gomp.h>
#include <stdio.h>
#include <stdlib.h>

/* A directive has no way to return a status. */
static inline void stop_with(const char* message) {
  (void)fprintf(stderr, "FUNDAL error: %s\n", message);
  exit(EXIT_FAILURE); /* NOLINT(concurrency-mt-unsafe): as libgomp does */
}

static inline void must(fundal_status status) {
  if (status != FUNDAL_SUCCESS) stop_with(fundal_last_error());
}

static inline void emulate(fundal_gomp_directive directive) {
  void* prepared = NULL;
  must(fundal_gomp_prepare(&prepared, &directive));
  must(fundal_gomp_perform(prepared));
}

#endif
