/* The linker routes noh's page mappings and thread starts through here.
 *
 * Without a sanitizer this file also replaces the allocator's entry points, so the requests of
 * libuv and of the C library count too. A sanitizer needs those to succeed for its own sake, so
 * there only noh's requests are routed. */
#include "refusals.h"

#include "os/os.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#ifdef WHOLE_PROCESS
#define OURS(name) name
#define THEIRS(name) __libc_##name
#define __libc_aligned_alloc __libc_memalign
#else
#define OURS(name) __wrap_##name
#define THEIRS(name) __real_##name
#endif

/* All relaxed: the starts of threads order the settings, and a refusal is seen by whoever hears of
 * the error that it caused. */
static _Atomic enum resource scarce = RESOURCES;
static _Atomic uint64_t first_refused, last_refused, requests;

static atomic_bool libraries_spared;

static _Thread_local bool just_refused;

void refuse(enum resource resource, uint64_t first, uint64_t last) {
  atomic_store_explicit(&first_refused, first, memory_order_relaxed);
  atomic_store_explicit(&last_refused, last, memory_order_relaxed);
  atomic_store_explicit(&scarce, resource, memory_order_relaxed);
}

void refuse_no_more(void) { atomic_store_explicit(&scarce, RESOURCES, memory_order_relaxed); }

void spare_libraries(void) { atomic_store_explicit(&libraries_spared, true, memory_order_relaxed); }

static bool is_spared(const void *caller) {
  extern const char __executable_start[], etext[]; /* from the linker */
  return atomic_load_explicit(&libraries_spared, memory_order_relaxed) &&
         ((uintptr_t)caller < (uintptr_t)__executable_start ||
          (uintptr_t)caller >= (uintptr_t)etext);
}

uint64_t requests_made(void) { return atomic_load_explicit(&requests, memory_order_relaxed); }

bool any_was_refused(void) {
  return requests_made() >= atomic_load_explicit(&first_refused, memory_order_relaxed);
}

static bool is_refused(enum resource resource) {
  if (atomic_load_explicit(&scarce, memory_order_relaxed) != resource)
    return false;
  uint64_t number = 1 + atomic_fetch_add_explicit(&requests, 1, memory_order_relaxed);
  just_refused = number >= atomic_load_explicit(&first_refused, memory_order_relaxed) &&
                 number <= atomic_load_explicit(&last_refused, memory_order_relaxed);
  if (just_refused)
    errno = ENOMEM;
  return just_refused;
}

#define REFUSABLE(ours, theirs, parameters, arguments)                                       \
  void *theirs parameters;                                                                   \
  void *ours parameters;                                                                     \
  void *ours parameters {                                                                    \
    return !is_spared(__builtin_return_address(0)) && is_refused(MEMORY) ? NULL              \
                                                                         : theirs arguments; \
  }

REFUSABLE(OURS(malloc), THEIRS(malloc), (size_t size), (size))
REFUSABLE(OURS(calloc), THEIRS(calloc), (size_t count, size_t size), (count, size))
REFUSABLE(OURS(realloc), THEIRS(realloc), (void *block, size_t size), (block, size))
REFUSABLE(OURS(aligned_alloc), THEIRS(aligned_alloc), (size_t alignment, size_t size),
          (alignment, size))
REFUSABLE(__wrap_noh__os_map, __real_noh__os_map, (size_t size, size_t alignment, bool huge),
          (size, alignment, huge))

#ifdef WHOLE_PROCESS
_Noreturn void abort(void);
_Noreturn void abort(void) {
  Dl_info caller;
  if (just_refused && dladdr(__builtin_return_address(0), &caller) &&
      strstr(caller.dli_fname, "libuv.so"))
    (void)!write(STDERR_FILENO, LIBUV_ABORTS, strlen(LIBUV_ABORTS));
  raise(SIGABRT);
  _exit(1);
}
#endif

__typeof__(pthread_create) __real_pthread_create, __wrap_pthread_create;
int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*main)(void *), void *argument) {
  return is_refused(THREADS) ? EAGAIN : __real_pthread_create(thread, attributes, main, argument);
}
