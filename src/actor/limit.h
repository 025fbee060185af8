/* An actor's limits. Such an actor is `gated`, so every send to it comes through here.
 *
 * L1. `queued` counts the messages that have not begun, and the places that offers have reserved.
 * L2. Senders wait only while queued >= most_queued, so nobody passes them. Only the runner lets
 *     them in, and it does so under the lock, so they keep their order. */
#ifndef NOH_ACTOR_LIMIT_H
#define NOH_ACTOR_LIMIT_H

#include "actor/call.h"

#include <noh/limit.h>

struct limit {
  size_t most_queued; /* constant, both; SIZE_MAX for none */
  size_t most_parked;

  struct lock lock; /* guards these four */
  noh_load load;
  struct link line; /* of waiters */
  size_t vacancies; /* SYSTEM_VACANCY messages on their way */
  bool ended;

  struct jam *jam; /* the runner's; see jam.c */
};

/* A waiting send. It is its sender's, but for what is marked. */
struct waiter {
  noh_future future;
  struct message message; /* comes back when it is let in or dismissed */
  noh_actor *to;          /* with a weak count */
  struct link in_line;    /* under the lock of `to`, which owns the rest while it is in line */
  struct message *held;   /* linked by `next` */
  struct buffer *reason;
  noh_status outcome;
};

/* Only for an ACTOR_LIMITED. */
static inline struct limit *limit_of(const noh_actor *actor) { return actor_extra(actor)->limit; }

/* limit.c */

void noh__limit_new(noh_actor *actor, const noh_spawn_options *options);

/* For the runner: a message that had a place has begun or was dropped, or a vacancy has come. */
void noh__limit_vacate(struct step *step, bool vacancy);

/* For the runner: a behaviour has got its record, or lost it. */
void noh__limit_count_parked(struct step *step, bool more);

/* For an actor that has ended: dismisses the senders that wait. */
void noh__limit_end(struct step *step);

/* Destroys a chain of messages that were never let in. */
void noh__limit_drop_held(noh_actor *to, struct message *held);

/* offer.c */

/* Gives a message to a limited actor its place. Returns false if an offer holds it instead. */
bool noh__offer_admit(noh_actor *to, struct message *message);

/* For a step or a pass that fails: ends the offers that it began. */
void noh__offers_abandon(void);

/* For the sender's runner. Returns false if it is no longer in line. */
bool noh__waiter_withdraw(struct waiter *waiter);

void noh__waiter_free(struct waiter *waiter);

/* jam.c */

/* For a limited actor that is about to idle with its mailbox shut. */
void noh__jam_suspect(struct step *step);

/* Before an ACTOR_JAMMED runs any code of its own, or ends. */
void noh__jam_clear(struct step *step);

void noh__jam_after_fork(void);

#endif
