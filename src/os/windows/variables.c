/* Thread-local variables, which gcc emulates on Windows: each use calls a function.
 *
 * libgcc's function does not suit a plug-in. It frees a thread's variables before a DLL's
 * destructors run, and never gives back its key, of which a process has only 1,088. */
#include "os/compiler.h"
#include "os/windows/internal.h"

#include <stdio.h>
#include <string.h>

/* What gcc emits for each variable. */
struct variable {
  size_t size;
  size_t alignment;
  _Atomic size_t number; /* from 1; 0 until it is first used */
  const void *initial;   /* NULL for zeros */
};

/* One thread's variables, by number. */
struct storage {
  struct storage *next, **place;
  size_t count;
  void **values;
};

static SRWLOCK lock = SRWLOCK_INIT; /* guards the next two, and the writing of `key` */
static size_t numbers_given;
static struct storage *storages;

/* [key] Written before any variable's number, and so published by that. */
static DWORD key = TLS_OUT_OF_INDEXES;

/* noh_panic would itself use a thread's variables. */
static _Noreturn void give_up(void) {
  (void)fputs("noh: panic: out of memory: the system refused room for a thread's variables\n",
              stderr);
  abort();
}

static void *needed(void *block) {
  if (!block)
    give_up();
  return block;
}

static struct storage *own_storage(void) {
  if (key == TLS_OUT_OF_INDEXES && (key = TlsAlloc()) == TLS_OUT_OF_INDEXES)
    give_up();
  struct storage *storage = TlsGetValue(key);
  if (storage)
    return storage;
  storage = needed(malloc(sizeof *storage));
  *storage = (struct storage){.next = storages, .place = &storages};
  if (storages)
    storages->place = &storage->next;
  storages = storage;
  TlsSetValue(key, storage);
  return storage;
}

static NEVER_INLINE void *first_use(struct variable *variable) {
  AcquireSRWLockExclusive(&lock);
  struct storage *storage = own_storage();
  size_t number = atomic_load_explicit(&variable->number, memory_order_relaxed); /* locked */
  if (number == 0)                                                               /* [key] release */
    atomic_store_explicit(&variable->number, number = ++numbers_given, memory_order_release);
  if (number > storage->count) {
    storage->values = needed(realloc(storage->values, numbers_given * sizeof(void *)));
    while (storage->count < numbers_given)
      storage->values[storage->count++] = NULL;
  }
  ReleaseSRWLockExclusive(&lock);
  /* Lines of its own, or threads would write to each other's. */
  size_t alignment = variable->alignment > CACHE_LINE ? variable->alignment : CACHE_LINE;
  void *value = needed(aligned_new(alignment, (variable->size + alignment - 1) & -alignment));
  storage->values[number - 1] = value;
  return variable->initial ? memcpy(value, variable->initial, variable->size)
                           : memset(value, 0, variable->size);
}

void *noh_thread_variable_(void *control) {
  struct variable *variable = control;
  size_t number = atomic_load_explicit(&variable->number, memory_order_acquire); /* [key] */
  const struct storage *storage = LIKELY(number) ? TlsGetValue(key) : NULL;
  void *value = LIKELY(storage && number <= storage->count) ? storage->values[number - 1] : NULL;
  return LIKELY(value) ? value : first_use(variable);
}

static void free_storage(struct storage *storage) {
  for (size_t i = 0; i < storage->count; i++)
    aligned_delete(storage->values[i]);
  free(storage->values);
  free(storage);
}

void noh__os_free_own_variables(void) {
  AcquireSRWLockExclusive(&lock);
  struct storage *storage = key == TLS_OUT_OF_INDEXES ? NULL : TlsGetValue(key);
  if (storage) {
    *storage->place = storage->next;
    if (storage->next)
      storage->next->place = storage->place;
    TlsSetValue(key, NULL);
    free_storage(storage);
  }
  ReleaseSRWLockExclusive(&lock);
}

void noh__os_free_all_variables(void) {
  for (struct storage *next; storages; storages = next) {
    next = storages->next;
    free_storage(storages);
  }
  if (key != TLS_OUT_OF_INDEXES)
    TlsFree(key);
  key = TLS_OUT_OF_INDEXES;
}
