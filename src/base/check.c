#include "base/check.h"

#include "base/hooks.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

unsigned noh__forks;

void noh_panic(const char *format, ...) {
  char text[1024];
  char where[256];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  noh__step_describe(where, sizeof where);
  (void)fprintf(stderr, "noh: panic%s%s: %s\n", *where ? " in " : "", where, text);
  abort();
}

void noh__out_of_memory(size_t size) {
  noh_panic("out of memory: the system refused %zu bytes", size);
}

void *noh__calloc(size_t size) {
  void *block = calloc(1, size);
  if (!block)
    noh__out_of_memory(size);
  return block;
}

void *noh__realloc(void *block, size_t size) {
  void *moved = realloc(block, size);
  if (!moved)
    noh__out_of_memory(size);
  return moved;
}
