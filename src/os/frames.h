/* Finding a call site among the return addresses of a stack. For this folder only. */
#ifndef NOH_OS_FRAMES_H
#define NOH_OS_FRAMES_H

#include "os/os.h"

enum { OS_FRAMES_SOUGHT = 16 };

static inline struct call_site call_site_among(void *const *frames, int count, const void *caller) {
  for (int i = 0; i + 1 < count; i++)
    if (frames[i] == caller)
      return (struct call_site){{caller, frames[i + 1]}};
  return (struct call_site){{caller, NULL}};
}

#endif
