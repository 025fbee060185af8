/* Actors that have a thread of their own. To the scheduler such a thread is one more outside, and
 * each of its activations is a hold. The actor is `gated`, so no send queues it on a worker.
 *
 * O1. The thread has at most one order, since only the actor's would-be runner gives one.
 * O2. Activations are handed over under the scheduler's lock, and only while that is running. Later
 *     ones go to the closing thread, which runs them once the actor has ended.
 * O3. The thread lets go of an actor that has ended, under that lock too. What is left of the actor
 *     runs no code of the program's, and goes to the workers.
 * O4. Each thread that ends joins the one that ended before it, and the runtime joins the last. */
#ifndef NOH_ACTOR_OWN_THREAD_H
#define NOH_ACTOR_OWN_THREAD_H

#include "actor/step.h"

/* NULL if the actor has none, or no longer. It only ever changes to NULL, and whoever acts on
 * anything else has the scheduler's lock or is the runner. [retired] acquire: the thread's last
 * look at the actor, which comes after its turn, is before a worker's first turn. */
static inline struct own_thread *own_thread_of(const noh_actor *actor) {
  const struct actor_extra *extra = UNLIKELY(actor->gated) ? actor_extra(actor) : NULL;
  return extra ? atomic_load_explicit(&extra->thread, memory_order_acquire) : NULL;
}

/* For the spawner, before the init. Returns 0 or an errno value. */
int noh__own_thread_start(noh_actor *actor);

/* For the spawner or the closing thread: calls `run` on the actor's thread, as if from here, and
 * waits for it. With no such thread it calls it here. */
void noh__own_thread_call(noh_actor *actor, void (*run)(noh_actor *, const void *),
                          const void *argument);

/* Ends a section under the scheduler's lock by beginning an activation. */
void noh__own_thread_unlock_and_activate(struct own_thread *thread);

/* For a runtime whose actors have all ended. */
void noh__own_threads_join(noh_runtime *runtime);

#endif
