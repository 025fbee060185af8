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

void noh__os_replace_clean_status(void) {
  HANDLE thread = atomic_load(&witness);
  DWORD status;
  if (!thread || !GetExitCodeThread(thread, &status) || status != 0)
    return;
  (void)fflush(NULL);
  TerminateProcess(GetCurrentProcess(), 1);
}

/* A DLL's destructors are still to come, and its last one does this. A program's have run. */
static void NTAPI replace_in_program(void *module, DWORD reason, void *unused) {
  (void)unused;
  if (reason != DLL_PROCESS_DETACH)
    return;
  if (module == GetModuleHandleW(NULL))
    noh__os_replace_clean_status();
  else
    atomic_store(&asked, true); /* from now on it is too late to ask */
}
LOADER_CALLS(replace_in_program);

void noh__os_fail_exit_status(void) {
  if (atomic_exchange(&asked, true))
    return;
  HMODULE own;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                     (const void *)&asked, &own);
  atomic_store(&witness, CreateThread(NULL, 0, never_run, NULL, CREATE_SUSPENDED, NULL));
}
