/* Finding all actors through their heaps, so that a spawn joins no list. */
#include "inspect/inspect.h"

#include "actor/port.h"

#include <stdlib.h>

struct roll {
  struct census census;
  size_t capacity;
};

static void collect(void *block, void *context) {
  struct roll *roll = context;
  struct census *census = &roll->census;
  if (!noh__block_shows_actor(block) || !actor_alive(block))
    return;
  if (census->count == roll->capacity) {
    roll->capacity = 2 * roll->capacity + 64;
    census->actors = noh__realloc(census->actors, roll->capacity * sizeof(noh_actor *));
  }
  census->actors[census->count++] = block;
}

static int by_number(const void *a, const void *b) {
  return noh_actor_compare(*(noh_actor *const *)a, *(noh_actor *const *)b);
}

void noh__blocks_visit(noh_runtime *runtime, void (*visit)(void *block, void *context),
                       void *context) {
  noh__heap_visit(runtime->outside_actors, visit, context);
  for (unsigned i = 0; i < runtime->sched.count; i++)
    noh__heap_visit(runtime->stations[i].actors.heap, visit, context);
}

struct census noh__census_take(noh_runtime *runtime) {
  struct roll roll = {{NULL, 0}, 0};
  noh__blocks_visit(runtime, collect, &roll);
  if (roll.census.count > 1)
    qsort(roll.census.actors, roll.census.count, sizeof(noh_actor *), by_number);
  return roll.census;
}

/* It stops at the message that was newest when it began, or senders could keep it for ever. */
void noh__mailbox_visit(noh_actor *actor, message_visitor *visit, void *context) {
  /* Relaxed: the word is only compared. */
  uintptr_t tail = atomic_load_explicit(&actor->mailbox.tail, memory_order_relaxed);
  uintptr_t last = tail & ~(uintptr_t)MAILBOX_MARKS;
  struct message *message;
  for (_Atomic(struct message *) *link = &actor->mailbox.first;
       (uintptr_t)link != last && (message = mailbox_follow(link)); link = &message->next)
    visit(message, context);
}

void noh__backlog_visit(const noh_actor *actor, message_visitor *visit, void *context) {
  const struct actor_extra *extra = actor_extra(actor);
  for (struct message *held = extra ? extra->backlog : NULL; held;
       held = mailbox_follow(&held->next))
    visit(held, context);
}

void noh__calls_visit(const noh_actor *actor, message_visitor *visit, void *context) {
  const struct ports *ports = ports_of(actor);
  for (size_t i = 0; ports && i < ports->entries.queues; i++) {
    const noh_port *port = CONTAINER_OF(ports->entries.controls[i].queue, noh_port, queue);
    for (uint32_t k = 0; k < port_callers(ports, port); k++)
      visit(&port_caller(ports, port, k)->message, context);
  }
}
