/* The program's surroundings and its code, for reports. */
#include "os/frames.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *noh__os_setting(const char *name) {
  const char *value = secure_getenv(name);
  return value && *value ? value : NULL;
}

int noh__os_file_open(const char *path) {
  return open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
}

bool noh__os_file_write(int file, const char *data, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t written = write(file, data + done, size - done);
    if (written < 0 && errno != EINTR)
      return false;
    done += written > 0 ? (size_t)written : 0;
  }
  return true;
}

bool noh__os_file_close(int file) { return close(file) == 0; }

char *noh__os_create_file(const char *path) {
  int file = noh__os_file_open(path);
  if (file < 0)
    return NULL;
  close(file);
  char *whole = realpath(path, NULL);
  return whole ? whole : strdup(path); /* /dev/stdout leads nowhere if it is a pipe */
}

void noh__os_call_site(struct call_site *site, const void *caller) {
  void *frames[OS_FRAMES_SOUGHT];
  int count = backtrace(frames, OS_FRAMES_SOUGHT);
  *site = call_site_among(frames, count, caller);
}

void noh__os_describe_return(const void *address, char *text, size_t size) {
  Dl_info info;
  void *map;
  const char *call = (const char *)address - 1; /* the return may lie in the next line */
  if (dladdr1(call, &info, &map, RTLD_DL_LINKMAP))
    (void)snprintf(text, size, "%s+0x%zx", info.dli_fname,
                   (size_t)((uintptr_t)call - ((struct link_map *)map)->l_addr));
  else
    (void)snprintf(text, size, "%p", (const void *)call);
}
