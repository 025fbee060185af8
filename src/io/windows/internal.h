/* What the files of this folder share. */
#ifndef NOH_IO_WINDOWS_INTERNAL_H
#define NOH_IO_WINDOWS_INTERNAL_H

#include "io/channel.h"

/* For a code from GetLastError or WSAGetLastError. */
static inline int errno_of_code(DWORD code) {
  return noh__errno_of(uv_translate_sys_error((int)code));
}

/* system.c: UTF-8 as UTF-16, which the caller frees; NULL if it is malformed. */
wchar_t *noh__widen(const char *text);

#endif
