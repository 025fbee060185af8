/* Plain layer: sending to an actor whose mailbox has a limit (see noh_spawn_options).
 *
 * A message takes a place from its sending until its behaviour begins. Calls on ports take none.
 * A plain send is delivered even past the limit, and counted. An offer refuses or waits instead. */
#ifndef NOH_LIMIT_H
#define NOH_LIMIT_H

#include "future.h"

NOH_EXTERN_C_BEGIN_

/* Room for an offer, which the caller provides from noh_offer_begin to noh_offer_end. */
typedef struct noh_offer {
  noh_actor *to_;
  struct noh_offer *outer_;
  const void *step_;
  void *first_, *last_;
  int state_;
  uint64_t reserved_[2];
} noh_offer;

/* Makes the calling thread's next send to `to` an offer, which lasts until noh_offer_end. Offers
 * end innermost first, in the step that began them. NULL, and an actor with no limit, always have
 * room.
 *
 * Threads: any.
 * Errors:  returns false if there is no room and `waits` is false. Then send nothing, and do not
 *          end the offer. */
NOH_API bool noh_offer_begin(noh_offer *offer, noh_actor *to, bool waits);

/* Returns NULL unless the offer waits. If it does, returns a borrowed future with no value, which
 * completes when the message is in the mailbox. Waiting messages are let in oldest first, one for
 * each that begins.
 *
 * Errors: NOH_STOPPED or NOH_FAILED if the actor ends first. NOH_DEADLOCK for a cycle of actors
 *         that wait only for room in each other's full mailboxes; one that runs through other waits
 *         is reported as any deadlock is. A time limit or a cancellation has no effect once the
 *         message is in. With any status but NOH_OK, the message was not delivered. */
NOH_API noh_future *noh_offer_end(noh_offer *offer);

/* A borrowed future that has completed with NOH_FULL, to stand for a refused request. */
NOH_API noh_future *noh_refusal(void);

/* How busy a limited actor is. */
typedef struct noh_load {
  size_t queued;       /* messages that have a place */
  size_t waiting;      /* senders that wait for one */
  size_t parked;       /* behaviours that have reached their NOH_BEGIN and not ended */
  uint64_t refused;    /* offers, so far */
  uint64_t overshoots; /* plain sends past the limit, so far */
  uint64_t reserved[3];
} noh_load;

/* The statistics of an actor that has either limit; all zero for any other.
 *
 * Threads: any. */
NOH_API noh_load noh_actor_load(const noh_actor *actor);

NOH_EXTERN_C_END_

#endif
