/* Calls into the library when a thread exits, or the library is unloaded.
 *
 * Each hook is stored by every caller, always with the same value, and is a pointer to code. So it
 * publishes nothing, and relaxed order is enough. */
#include "os/windows/internal.h"

enum { MOST_RUNS = 4 };

static void (*_Atomic thread_exit_hook)(void); /* NULL again once the library is unloaded */
static bool (*_Atomic unload_hook)(void);

static _Thread_local bool wants_exit_hook;

static void NTAPI run_thread_exit_hook(void *module, DWORD reason, void *unused) {
  (void)module, (void)unused;
  void (*hook)(void) = atomic_load_explicit(&thread_exit_hook, memory_order_relaxed);
  if (reason != DLL_THREAD_DETACH || !hook)
    return;
  for (int run = 0; run < MOST_RUNS && wants_exit_hook; run++) {
    wants_exit_hook = false;
    hook();
  }
}
LOADER_CALLS(run_thread_exit_hook);

void noh__os_at_thread_exit(void (*hook)(void)) {
  atomic_store_explicit(&thread_exit_hook, hook, memory_order_relaxed);
  wants_exit_hook = true;
}

void noh__os_at_unload(bool (*hook)(void)) {
  atomic_store_explicit(&unload_hook, hook, memory_order_relaxed);
}

/* The lowest priority open to programs, so it runs after the destructors of the code that this
 * library is linked into, which may still use it. */
__attribute__((destructor(101))) static void unload(void) {
  bool (*hook)(void) = atomic_load_explicit(&unload_hook, memory_order_relaxed);
  if (RtlDllShutdownInProgress())
    noh__os_replace_clean_status();
  else if (!hook || hook())
    atomic_store_explicit(&thread_exit_hook, NULL, memory_order_relaxed);
}

/* Windows has no fork. */
void noh__os_at_fork_child(void (*hook)(void)) { (void)hook; }
