/* Finding all actors through their heaps, so that a spawn joins no list. */
#include "inspect/inspect.h"

#include <stdlib.h>

struct collector {
  struct census census;
  size_t capacity;
};

static void collect(void *block, void *context) {
  struct collector *collector = context;
  struct census *census = &collector->census;
  if (!actor_alive(block))
    return;
  if (census->count == collector->capacity) {
    collector->capacity = 2 * collector->capacity + 64;
    census->actors = noh__realloc(census->actors, collector->capacity * sizeof(noh_actor *));
  }
  census->actors[census->count++] = block;
}

static int by_number(const void *a, const void *b) {
  return noh_actor_compare(*(noh_actor *const *)a, *(noh_actor *const *)b);
}

struct census noh__census_take(noh_runtime *runtime) {
  struct collector collector = {{NULL, 0}, 0};
  noh__heap_visit(runtime->outside_actors, collect, &collector);
  for (unsigned i = 0; i < runtime->sched.count; i++)
    noh__heap_visit(runtime->stations[i].actors.heap, collect, &collector);
  if (collector.census.count > 1)
    qsort(collector.census.actors, collector.census.count, sizeof(noh_actor *), by_number);
  return collector.census;
}
