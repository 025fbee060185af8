/* The report of who waits for whom. A request does not name its callee, which would cost every ask;
 * the report finds it by search, for a bounded number of lines. */
#include "inspect/inspect.h"

#include "actor/combine.h"
#include "actor/limit.h"
#include "actor/port.h"
#include "actor/tree.h"
#include "inspect/chains.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_LINES = 32 };

/* A future at the bottom of `future` that keeps it pending. */
static const noh_future *culprit_of(const noh_future *future) {
  for (;;) {
    const noh_future *inner = NULL;
    if (future->status != NOH_PENDING)
      return future;
    if (future->kind == FUTURE_NEXT) {
      inner = noh__group_pending(((const struct taker *)future)->group);
    } else if (future->kind == FUTURE_ALL || future->kind == FUTURE_ANY) {
      const struct combination *whole = (const struct combination *)future;
      for (size_t i = whole->count; i-- > 0;)
        if (whole->members[i].watch.future->status == NOH_PENDING)
          inner = whole->members[i].watch.future;
    }
    if (!inner || inner->kind == FUTURE_NEXT) /* groups can hold each other's futures in a ring */
      return inner ? inner : future;
    future = inner;
  }
}

/* How `actor` has the message, or NULL if it has not. */
static const char *possession(const noh_actor *actor, const struct message *message) {
  for (const struct record *record = actor->records; record; record = record->next)
    if (record->message == message)
      return "which is waiting itself";
  const struct actor_extra *extra = actor_extra(actor);
  for (struct message *held = extra ? extra->backlog : NULL; held;
       held = mailbox_follow(&held->next))
    if (held == message)
      return actor->flags & ACTOR_HELD ? "whose mailbox a holding await keeps shut"
                                       : "which has as many behaviours parked as it may";
  return NULL;
}

static void describe_wait(const struct census *census, const noh_future *future, char *text,
                          size_t size) {
  future = culprit_of(future);
  if (future->status != NOH_PENDING) {
    (void)snprintf(text, size, "the end of another behaviour's holding await");
    return;
  }
  if (future->kind == FUTURE_ROOM) {
    char callee[200];
    noh__actor_describe(((const struct waiter *)future)->to, callee, sizeof callee);
    (void)snprintf(text, size, "room in the full mailbox of %s", callee);
    return;
  }
  if (future->kind > FUTURE_HELPER) {
    (void)snprintf(text, size, "a future that nothing will complete");
    return;
  }
  const noh_actor *ending = noh__awaited_end((const struct request *)future);
  if (ending) {
    char callee[200];
    noh__actor_describe(ending, callee, sizeof callee);
    (void)snprintf(text, size, "the end of %s", callee);
    return;
  }
  const struct message *message = &((const struct request *)future)->message;
  const char *name = message->behaviour->args.name;
  for (size_t i = 0; i < census->count; i++) {
    const char *how = possession(census->actors[i], message);
    if (how) {
      char callee[200];
      noh__actor_describe(census->actors[i], callee, sizeof callee);
      (void)snprintf(text, size, "%s of %s, %s", name, callee, how);
      return;
    }
  }
  const noh_actor *server = noh__call_server((const struct request *)future);
  if (server) {
    char callee[200];
    noh__actor_describe(server, callee, sizeof callee);
    (void)snprintf(text, size, "the port %s of %s, where no alt accepts it", name, callee);
    return;
  }
  (void)snprintf(text, size, "%s, whose deferred reply is kept but never answered", name);
}

static bool in_alt(const struct record *record) {
  return record->alt && noh__alt_is_parked(record->alt);
}

/* Unless it keeps messages waiting, a behaviour in an alt is idle. So is one that awaits helpers,
 * in an actor with such an alt: if a helper is stuck elsewhere, its own record says so. */
static bool is_idle(const noh_actor *actor, const struct record *record) {
  if (actor->flags & ACTOR_BACKLOG)
    return false;
  const struct ports *ports = ports_of(actor);
  const noh_future *future = culprit_of(record->watch.future);
  return in_alt(record) || (ports && alts_are_parked(ports) && future->status == NOH_PENDING &&
                            future->kind == FUTURE_HELPER);
}

size_t noh__report_waits(noh_runtime *runtime, const struct census *census) {
  size_t waiting = 0;
  struct chains chains = noh__chains_take(runtime, census);
  for (size_t i = 0; i < census->count; i++) {
    const noh_actor *actor = census->actors[i];
    for (const struct record *record = actor->records; record; record = record->next) {
      if (is_idle(actor, record) || noh__chains_lead_outside(&chains, record) ||
          ++waiting > MAX_LINES)
        continue;
      char waiter[200];
      char awaited[400];
      noh__actor_describe(actor, waiter, sizeof waiter);
      if (in_alt(record))
        (void)snprintf(awaited, sizeof awaited, "a call, while its shut mailbox holds messages");
      else
        describe_wait(census, record->watch.future, awaited, sizeof awaited);
      noh__log(&runtime->options, "deadlock: %s, in %s at %s:%u, waits for %s", waiter,
               record->message->behaviour->args.name, record->site->file, record->site->line,
               awaited);
    }
  }
  free(chains.possessions);
  if (waiting > MAX_LINES)
    noh__log(&runtime->options, "deadlock: and %zu more behaviours wait", waiting - MAX_LINES);
  return waiting;
}

void noh__report_thread_wait(noh_runtime *runtime, const struct census *census,
                             const noh_future *future) {
  char awaited[400];
  describe_wait(census, future, awaited, sizeof awaited);
  noh__log(&runtime->options, "deadlock: the last plain thread waits for %s", awaited);
}
