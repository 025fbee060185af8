#include "round.h"

#include "os/os.h"

#include <noh/inspect.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { PATIENCE_SECONDS = 20 };

static os_thread *thread;
static pthread_mutex_t leash = PTHREAD_MUTEX_INITIALIZER;
static _Atomic uint32_t dismissed;

static _Noreturn void bark(void) {
  fprintf(stderr, "the round hangs: it has handled no message for %d s\n", PATIENCE_SECONDS);
  if (pthread_mutex_trylock(&leash) == 0)
    for (size_t stage = 0; stage < STAGES; stage++)
      if (stages[stage])
        fputs(noh_str_data(noh_dump(stages[stage], NOH_DUMP_TEXT)), stderr);
  abort();
}

static void keep_watch(void *unused) {
  (void)unused;
  uint64_t before = 0;
  /* Relaxed: the join that follows a dismissal orders the rest. */
  for (int still = 0; !atomic_load_explicit(&dismissed, memory_order_relaxed);) {
    noh__os_wait(&dismissed, 0, noh__os_now() + NOH_SECONDS(1));
    uint64_t now = counted(HANDLED);
    still = now == before ? still + 1 : 0;
    before = now;
    if (still == PATIENCE_SECONDS)
      bark();
  }
}

void watchdog_start(void) {
  CHECK_EQUAL(noh__os_thread_start(&thread, keep_watch, NULL, 0, "watchdog"), 0);
}

void watchdog_stop(void) {
  atomic_store_explicit(&dismissed, 1, memory_order_relaxed); /* see keep_watch */
  noh__os_wake(&dismissed);
  noh__os_thread_join(thread);
}

void watchdog_leash(bool on) { (on ? pthread_mutex_lock : pthread_mutex_unlock)(&leash); }
