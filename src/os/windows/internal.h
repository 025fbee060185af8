/* What the files of this folder share. */
#ifndef NOH_OS_WINDOWS_INTERNAL_H
#define NOH_OS_WINDOWS_INTERNAL_H

#include "os/os.h"

#include <windows.h>

/* Whether the process is past the point where Windows kills every thread but the one that exits.
 * ntdll documents it, but no header declares it. */
BOOLEAN NTAPI RtlDllShutdownInProgress(void);

/* Has the loader call `function` as it would a DLL's entry point, also in a program. The C library
 * frees a thread's variables in such a call, and the section's name sorts before that one's. */
#define LOADER_CALLS(function) \
  __attribute__((used, section(".CRT$XLB"))) static const PIMAGE_TLS_CALLBACK function##_ = function

/* exit_status.c: once the process exits, does what noh__os_fail_exit_status has asked for. */
void noh__os_replace_clean_status(void);

/* exit_status.c: 1 if that has taken a thread, which never runs, and else 0. */
unsigned noh__os_witness_count(void);

#endif
