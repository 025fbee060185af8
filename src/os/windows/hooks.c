/* Calls into the library when a thread exits, or the library is unloaded.
 *
 * Each hook is stored by every caller, always with the same value, and is a pointer to code. So it
 * publishes nothing, and relaxed order is enough. */
#include "os/compiler.h"
#include "os/windows/internal.h"

enum { MOST_RUNS = 4 };

static void (*_Atomic thread_exit_hook)(void); /* NULL again once the library is unloaded */
static bool (*_Atomic unload_hook)(void);

static THREAD_LOCAL bool wants_exit_hook;

/* Relaxed: set and read under the loader's lock. */
static atomic_bool detached;

static void leave_thread(void) {
  void (*hook)(void) = atomic_load_explicit(&thread_exit_hook, memory_order_relaxed);
  for (int run = 0; hook && run < MOST_RUNS && wants_exit_hook; run++) {
    wants_exit_hook = false;
    hook();
  }
  noh__os_free_own_variables();
}

static void NTAPI hear_loader(void *module, DWORD reason, void *unused) {
  (void)module, (void)unused;
  if (reason == DLL_THREAD_DETACH)
    leave_thread();
  else if (reason == DLL_PROCESS_DETACH)
    atomic_store_explicit(&detached, true, memory_order_relaxed);
}

/* The loader calls what is in this section as it does a DLL's entry point, also in a program. The
 * name sorts before that of the call in which the C library frees the program's own variables. */
__attribute__((used, section(".CRT$XLB"))) static const PIMAGE_TLS_CALLBACK loader_call =
    hear_loader;

bool noh__os_is_detached(void) { return atomic_load_explicit(&detached, memory_order_relaxed); }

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
  if (!RtlDllShutdownInProgress() && (!hook || hook())) {
    atomic_store_explicit(&thread_exit_hook, NULL, memory_order_relaxed);
    if (noh__os_is_detached()) /* else a program exits, whose threads may still run */
      noh__os_free_all_variables();
  }
  noh__os_settle_exit_status();
}

/* Windows has no fork. */
void noh__os_at_fork_child(void (*hook)(void)) { (void)hook; }
