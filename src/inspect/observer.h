/* What a runtime has if the watchdog, the statistics by type or the trace is on.
 *
 * Each worker writes to a lane of its own, so no lock is contended until somebody reads. All other
 * threads share the last lane. Under a seam it is the only one used, which keeps events in order
 * while the clock stands still. */
#ifndef NOH_INSPECT_OBSERVER_H
#define NOH_INSPECT_OBSERVER_H

#include "actor/span.h"

/* One lane's entry for a type and a behaviour. The names are copies: a descriptor may be unloaded
 * before the runtime stops. */
struct label {
  const noh_actor_type *type_key; /* either may be NULL */
  const char *name_key;
  char *type;
  char *name;

  uint64_t facts[FACTS];
  uint64_t messages;
  uint64_t busy;
  uint64_t longest;
  uint64_t collections;
  uint64_t collecting;
};

struct lane {
  _Alignas(CACHE_LINE) struct lock lock; /* guards this group */
  struct label **labels;                 /* a hash table */
  size_t label_count;
  size_t label_capacity;
  struct event *events; /* a ring; NULL before the first */
  uint64_t event_count; /* ever */
  uint64_t last_time;
  uint64_t unread; /* the first event that is not yet in the file */

  /* The worker has `pin` except while it is in a span. So whoever else has it keeps the worker in
   * that span, and may look at its actor. */
  struct lock pin;
  const struct span *span;
  uint64_t spans; /* ever */

  /* The watchdog's. */
  uint64_t seen_spans;
  uint64_t seen_since;
  uint64_t patience;
};

struct observer {
  struct trace *trace; /* constant; NULL unless it traces */
  struct lock looking; /* taken before any pin, by all but its worker */
  unsigned lane_count;
  struct lane lanes[];
};

/* Multiplying by 2^64 over the golden ratio spreads neighbours into the high bits. */
static inline uint64_t address_hash(uint64_t address) {
  return address * 0x9e3779b97f4a7c15U >> 32;
}

/* observer.c */

/* Gives the runtime an observer, if its options or `trace` need one. */
void noh__observer_new(noh_runtime *runtime, struct trace *trace);
void noh__observer_free(struct observer *observer);

/* Both under the lane's lock, with the lane fit to be read. Without memory they give the lock up
 * before they panic, since the abort writes the trace. The block is zeroed. */
void *noh__lane_alloc(struct lane *lane, size_t size);
struct label *noh__label_of(struct lane *lane, const noh_actor *actor, const char *name);

/* Under observer->looking: the worker's outermost span, which lasts until lane->pin is given back.
 * NULL, with the pin not taken, if it is in none. */
static inline const struct span *lane_pin(struct lane *lane) {
  return lock_try_politely(&lane->pin) ? lane->span : NULL;
}

/* As "behaviour add", or "its finalizer". */
void noh__span_describe(const struct span *span, char *text, size_t size);

/* watchdog.c: logs the spans that have lasted too long. Returns when to call it next. */
uint64_t noh__watchdog_look(noh_runtime *runtime);

#endif
