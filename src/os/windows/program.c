/* The program's surroundings and its code, for reports. Paths are as fopen takes them. */
#include "os/frames.h"

#include <fcntl.h>
#include <io.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <windows.h>

const char *noh__os_setting(const char *name) {
  const char *value = getenv(name);
  return value && *value ? value : NULL;
}

int noh__os_file_open(const char *path) {
  return _open(path, _O_WRONLY | _O_CREAT | _O_TRUNC | _O_BINARY | _O_NOINHERIT,
               _S_IREAD | _S_IWRITE);
}

bool noh__os_file_write(int file, const char *data, size_t size) {
  for (size_t done = 0; done < size;) {
    int written =
        _write(file, data + done, size - done < INT_MAX ? (unsigned)(size - done) : INT_MAX);
    if (written <= 0)
      return false;
    done += (size_t)written;
  }
  return true;
}

bool noh__os_file_close(int file) { return _close(file) == 0; }

char *noh__os_create_file(const char *path) {
  int file = noh__os_file_open(path);
  if (file < 0)
    return NULL;
  _close(file);
  return _fullpath(NULL, path, 0);
}

void noh__os_call_site(struct call_site *site, const void *caller) {
  void *frames[OS_FRAMES_SOUGHT];
  int count = CaptureStackBackTrace(0, OS_FRAMES_SOUGHT, frames, NULL);
  *site = call_site_among(frames, count, caller);
}

/* addr2line takes the address that the linker gave. The loader overwrites that in the copy of the
 * header that it maps, so this reads the file's. */
static uintptr_t linked_base(const char *path, HMODULE module) {
  IMAGE_NT_HEADERS header;
  FILE *file = fopen(path, "rb");
  bool known = file && fseek(file, ((const IMAGE_DOS_HEADER *)module)->e_lfanew, SEEK_SET) == 0 &&
               fread(&header, sizeof header, 1, file) == 1;
  if (file)
    (void)fclose(file);
  return known ? (uintptr_t)header.OptionalHeader.ImageBase : 0;
}

void noh__os_describe_return(const void *address, char *text, size_t size) {
  const DWORD by_address =
      GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
  const char *call = (const char *)address - 1; /* the return may lie in the next line */
  HMODULE module;
  char path[MAX_PATH];
  if (GetModuleHandleExA(by_address, call, &module) &&
      GetModuleFileNameA(module, path, sizeof path) > 0)
    (void)snprintf(text, size, "%s+0x%zx", path,
                   (size_t)((uintptr_t)call - (uintptr_t)module + linked_base(path, module)));
  else
    (void)snprintf(text, size, "%p", (const void *)call);
}
