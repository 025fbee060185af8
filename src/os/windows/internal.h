/* What the files of this folder share. */
#ifndef NOH_OS_WINDOWS_INTERNAL_H
#define NOH_OS_WINDOWS_INTERNAL_H

#include "os/os.h"

#include <windows.h>

/* Whether the process is past the point where Windows kills every thread but the one that exits.
 * ntdll documents it, but no header declares it. */
BOOLEAN NTAPI RtlDllShutdownInProgress(void);

/* hooks.c: whether this code is a DLL that is being unloaded. It is so before the destructors. */
bool noh__os_is_detached(void);

/* variables.c: for a thread that exits, and for a DLL that no thread will enter again. */
void noh__os_free_own_variables(void);
void noh__os_free_all_variables(void);

/* exit_status.c: for the last destructor. Does what noh__os_fail_exit_status has asked for. */
void noh__os_settle_exit_status(void);

/* exit_status.c: 1 if that has taken a thread, which never runs, and else 0. */
unsigned noh__os_witness_count(void);

#endif
