/* Calls into the library when a thread exits, the process forks, or the library is unloaded.
 *
 * Each hook is stored by every caller, always with the same value, and is a pointer to code. So it
 * publishes nothing, and relaxed order is enough. */
#include "os/os.h"

#include <pthread.h>

static void (*_Atomic thread_exit_hook)(void);
static void (*_Atomic fork_hook)(void);
static bool (*_Atomic unload_hook)(void);

static pthread_key_t exit_key;
/* False again once the key is deleted: its number may then be given to someone else. */
static atomic_bool exit_key_exists;

static void run_thread_exit_hook(void *unused) {
  (void)unused;
  atomic_load_explicit(&thread_exit_hook, memory_order_relaxed)();
}

static void create_exit_key(void) {
  atomic_store(&exit_key_exists, pthread_key_create(&exit_key, run_thread_exit_hook) == 0);
}

void noh__os_at_thread_exit(void (*hook)(void)) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  atomic_store_explicit(&thread_exit_hook, hook, memory_order_relaxed);
  pthread_once(&once, create_exit_key);
  if (atomic_load(&exit_key_exists))
    pthread_setspecific(exit_key, &exit_key); /* any value but NULL arms the destructor */
}

void noh__os_at_unload(bool (*hook)(void)) {
  atomic_store_explicit(&unload_hook, hook, memory_order_relaxed);
}

/* The lowest priority open to programs, so it runs after the destructors of the code that this
 * library is linked into, which may still use it. */
__attribute__((destructor(101))) static void unload(void) {
  bool (*hook)(void) = atomic_load_explicit(&unload_hook, memory_order_relaxed);
  if (hook && !hook())
    return;
  if (atomic_exchange(&exit_key_exists, false))
    pthread_key_delete(exit_key);
}

static void run_fork_hook(void) { atomic_load_explicit(&fork_hook, memory_order_relaxed)(); }

/* The C library forgets the handler when this code is unloaded. */
static void register_fork_hook(void) { pthread_atfork(NULL, NULL, run_fork_hook); }

void noh__os_at_fork_child(void (*hook)(void)) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  atomic_store_explicit(&fork_hook, hook, memory_order_relaxed);
  pthread_once(&once, register_fork_hook);
}
