/* An actor's ports and the calls that wait on them. All is its runner's, unless marked.
 *
 * A call travels through the mailbox, and is then filed in its port. Its `claim` decides, once,
 * between the server taking it and the caller withdrawing it.
 *
 * C1. A caller that has withdrawn a call posts a withdrawal, which sends the call back. It comes
 *     after the call, since both are from one sender.
 * C2. A server that meets a withdrawn call before its withdrawal sets it aside, and counts it in
 *     `away`. So the actor is not freed while the caller may still post to it. */
#ifndef NOH_ACTOR_PORT_H
#define NOH_ACTOR_PORT_H

#include "actor/call.h"

#include <noh/port.h>

struct noh_port {
  struct message unused; /* tells the owner that the last holder has gone */

  /* A dynamic port's; any thread. */
  _Atomic size_t holders; /* references, and calls not yet taken */
  _Atomic unsigned keeps; /* one for all holders, and one while it is open */

  noh_actor *owner;               /* constant; a dynamic port has a weak count on it */
  const noh_behaviour *behaviour; /* constant; NULL for a dynamic port */
  uint64_t tag;
  struct entry_queue queue; /* while it is open */
  noh_status status;        /* NOH_OK while it is open */
  struct buffer *reason;
  noh_port_set *set;
  struct link in_set;
  uint32_t ready_place; /* in set->ready, while a call waits */
};

struct noh_port_set {
  noh_actor *owner;
  size_t count;
  struct link ports;
  noh_port **ready;
  uint32_t ready_count;
  uint32_t ready_capacity;
};

enum { RECENT_PORTS = 16 };

struct ports {
  struct entries entries;
  noh_port **fixed;
  size_t fixed_count;
  noh_port *recent[RECENT_PORTS]; /* open fixed ports, by a hash of their behaviour */

  /* See alt.c. */
  struct link checked;
  struct link unchecked;
  bool guards_stale;
  unsigned alts_left; /* before it lets other actors run */
};

/* NULL if the actor has needed none, or has ended. */
static inline struct ports *ports_of(const noh_actor *actor) {
  const struct actor_extra *extra = actor_extra(actor);
  return extra ? extra->ports : NULL;
}

/* Descriptors mostly lie side by side, so that their index is a good hash. */
static inline noh_port **recent_port(struct ports *ports, const noh_behaviour *behaviour) {
  return &ports->recent[(uintptr_t)behaviour / 128 % RECENT_PORTS];
}

static inline bool alts_are_parked(const struct ports *ports) {
  return !list_empty(&ports->checked) || !list_empty(&ports->unchecked);
}

static inline uint32_t port_callers(const struct ports *ports, const noh_port *port) {
  return port->status == NOH_OK ? entries_count(&ports->entries, &port->queue) : 0;
}

static inline struct request *port_caller(const struct ports *ports, const noh_port *port,
                                          uint32_t index) {
  return CONTAINER_OF(entries_at(&ports->entries, &port->queue, index), struct request, entry);
}

/* port.c */

/* The running actor; it panics, naming `what`, unless there is one and it is alive. */
noh_actor *noh__port_server(const char *what);

struct ports *noh__ports_need(noh_actor *actor);
noh_port *noh__port_find(noh_actor *actor, const noh_behaviour *behaviour);

/* Takes the count on `reason`. */
void noh__port_close(noh_port *port, noh_status status, struct buffer *reason);

/* For an actor that has ended: closes all, with its fate. */
void noh__ports_end(noh_actor *actor);

void noh__port_retain(noh_port *port);
void noh__port_release(noh_port *port);
void noh__port_take_in_unused(struct message *message);

/* port_set.c */

void noh__set_join(noh_port_set *set, noh_port *port);
void noh__set_leave(noh_port *port);
void noh__set_mark_ready(noh_port *port);
void noh__set_mark_empty(noh_port *port);
void noh__set_release(noh_port_set *set);

/* port_call.c */

/* For a call that is out of the mailbox. The actor may have ended. */
void noh__call_file(noh_actor *actor, struct request *call);

/* The same for a living actor with no alt parked. Returns false, and does nothing, unless it is
 * quickly done. */
static ALWAYS_INLINE bool call_try_file(noh_actor *actor, struct ports *ports,
                                        struct request *call) {
  noh_port *port = *recent_port(ports, call->message.behaviour);
  return LIKELY(call->target == actor && port && port->behaviour == call->message.behaviour) &&
         entries_try_add(&ports->entries, &port->queue, &call->entry);
}

static ALWAYS_INLINE bool call_claim(struct request *call, enum claim by) {
  uint8_t open = CLAIM_NONE;
  /* Relaxed: it only picks the winner. What each side then does reaches the other by message. */
  return atomic_compare_exchange_strong_explicit(&call->claim, &open, (uint8_t)by,
                                                 memory_order_relaxed, memory_order_relaxed);
}

/* For a call, in no port, that the server has failed to claim; see C2. */
void noh__call_set_aside(noh_actor *actor, struct request *call);

/* Takes a call out of its port. Returns false if it has been withdrawn, and so is not the caller's
 * to answer. */
bool noh__call_take(struct ports *ports, noh_port *port, struct request *call);

/* Sends a taken call back unaccepted. Takes the count on `reason`. */
void noh__call_refuse(noh_actor *actor, struct request *call, noh_status status,
                      struct buffer *reason);

/* For the caller's runner. Returns false if the server has taken it. */
bool noh__call_withdraw(struct request *call);

/* For a report: the actor at which the request waits to be accepted, or NULL. */
const noh_actor *noh__call_server(const struct request *request);

void noh__call_take_in_withdrawal(noh_actor *actor, struct message *message);

/* alt.c */

/* Lets one parked alt evaluate its guards again, or returns false if all are up to date. `stepped`
 * says that some other code of the actor has run since the last call. */
bool noh__alts_recheck(struct step *step, bool stepped);

bool noh__alt_is_parked(const struct alt *alt);
void noh__alt_destroy(struct step *step, struct alt *alt);

#endif
