/* Turning a clean exit into a failed one.
 *
 * No exit handler is told the status. But ExitProcess gives it to every other thread as it ends
 * them, before it tells the loaded modules. So a thread that never runs serves as a witness. */
#include "os/windows/internal.h"

#include <stdio.h>

/* Sequentially consistent, both: this is no fast path. */
static atomic_bool asked;
static _Atomic(HANDLE) witness;

static DWORD WINAPI never_run(void *unused) { return (void)unused, 0; }

unsigned noh__os_witness_count(void) { return atomic_load(&witness) != NULL; }

static void NTAPI replace_clean_status(void *thread) {
  DWORD status;
  if (!GetExitCodeThread(thread, &status) || status != 0)
    return;
  (void)fflush(NULL);
  TerminateProcess(GetCurrentProcess(), 1);
}

/* A DLL's destructors run inside ExitProcess. A program's run before it, and leave the rest to the
 * clean-up of the exiting thread's fiber storage. */
void noh__os_settle_exit_status(void) {
  HANDLE thread = atomic_load(&witness);
  if (thread && RtlDllShutdownInProgress())
    replace_clean_status(thread);
  else if (thread)
    FlsSetValue(FlsAlloc(replace_clean_status), thread);
}

void noh__os_fail_exit_status(void) {
  if (noh__os_is_detached() || atomic_exchange(&asked, true))
    return;
  HMODULE own;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                     (const void *)&asked, &own);
  atomic_store(&witness, CreateThread(NULL, 0, never_run, NULL, CREATE_SUSPENDED, NULL));
}
