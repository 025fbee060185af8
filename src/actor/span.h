/* What actors tell an observer: the watchdog, the statistics and the trace, all in src/inspect.
 *
 * In a runtime that has one, every actor is ACTOR_OBSERVED, which keeps it off the quick paths of a
 * turn. If sends are observed too, every actor is `gated`. So the quick paths test nothing more. */
#ifndef NOH_ACTOR_SPAN_H
#define NOH_ACTOR_SPAN_H

#include "actor/step.h"

enum span_kind { SPAN_BEHAVIOUR, SPAN_RESUME, SPAN_FINALIZER, SPAN_COLLECTION, SPAN_LOOP };

/* A stretch of one thread's time. While one is open, its actor's mailbox and backlog only grow. */
struct span {
  enum span_kind kind;
  noh_runtime *runtime;
  const noh_actor *actor;        /* NULL only for a loop */
  const char *name;              /* the behaviour's, if there is one */
  const struct message *message; /* that it begins with, or NULL */

  /* The observer's. */
  struct span *outer;
  const void *landing; /* of a failure in it */
  struct label *label;
  uint64_t began;
  uint64_t event;
  bool failed;
};

enum fact { FACT_SPAWNED, FACT_ENDED, FACT_FAILED, FACT_SENT, FACT_DROPPED, FACTS };

static inline bool actor_is_observed(const noh_actor *actor) {
  return UNLIKELY(actor->flags & ACTOR_OBSERVED);
}

/* A plain thread has no runtime, so an answer to one is observed where it is given. */
static inline struct observer *observer_of_answers(void) {
  const noh_actor *actor = noh__thread.step ? noh__thread.step->actor : NULL;
  return actor && actor->runtime ? actor->runtime->observer : NULL;
}

static inline struct span span_of(const noh_actor *actor, enum span_kind kind) {
  return (struct span){.kind = kind, .runtime = actor->runtime, .actor = actor};
}

/* The rest is defined in inspect/. */

void noh__span_begin(struct span *span);
void noh__span_end(struct span *span);

/* For a step that fails: ends the spans whose stack frames are about to go. */
void noh__spans_abandon(const struct step *step);

/* For the spawner, before the init. `caller` is the address that noh_spawn returns to. */
void noh__observe_spawn(noh_actor *actor, const void *caller);

/* Any thread, for an actor whose runtime has an observer. */
void noh__observe(const noh_actor *actor, enum fact fact);

/* Both take any message. The first is for one that is about to be posted, the second for an answer
 * or a call that has left the mailbox. */
void noh__observe_send(const noh_actor *to, struct message *message);
void noh__observe_arrival(const noh_actor *actor, struct message *message);

#endif
