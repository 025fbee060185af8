/* Ties a garbage-collected region to its actor. */
#ifndef NOH_ACTOR_COLLECTOR_H
#define NOH_ACTOR_COLLECTOR_H

#include "actor/request.h"

/* For a behaviour that begins or resumes off the quick paths, which a watched actor never takes. */
static inline void collector_note_step(noh_actor *actor) {
  if (UNLIKELY(actor->flags & ACTOR_REGION_WATCHED))
    actor->flags |= ACTOR_REGION_USED;
}

/* For ACTOR_REGION_USED, once the step's borrows are gone: collects, if that is due. */
void noh__collector_attend(struct step *step);

/* For the runner: the bytes that its region holds. */
size_t noh__collector_held(const noh_actor *actor);

/* Finalizes and frees the region of an actor whose state and records have been destroyed. */
void noh__collector_end(struct step *step);

/* A helper's answer is known to the region, if it needs tracing, from the helper's end until it is
 * destroyed. */
void noh__collector_root_answer(struct request *request);
void noh__collector_unroot_answer(struct request *request);

#endif
