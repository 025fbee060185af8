/* What the calling thread is running. */
#ifndef NOH_ACTOR_STEP_H
#define NOH_ACTOR_STEP_H

#include "actor/pass.h"
#include "actor/runtime.h"
#include "base/hooks.h"
#include "gc/cursor.h"
#include "value/borrow.h"

#include <noh/continuation.h>

/* One call of a behaviour's or an async helper's `run`. */
struct call {
  struct message *message;
  struct record *record; /* NULL until it asks for a frame */
  struct call *caller;   /* of a helper */
  uint64_t family;       /* 0 until needed, and in a resume */
  bool in_mailbox;       /* `message` is still the mailbox's oldest */
  bool parked;
  bool nested; /* a helper's first run, inside a behaviour's or an init's step */
};

/* The context of whoever is an actor's runner. */
struct step {
  noh_actor *actor;
  struct call *call; /* NULL in an init, in a finalizer and between calls */
  struct link ready; /* watches whose futures are complete; empty between turns */
  noh_future *trash; /* futures to be destroyed, so that a chain of them needs no recursion */
  bool emptying_trash;
  bool abandoning;    /* what is let go now was still in use when the actor ended */
  bool failure_owned; /* by the spawner, during the init */
  bool finalizing;    /* a collected object */
  struct borrow_mark borrows;
  struct latch *latch; /* what its turn holds; see exclusion.h */
  jump_buffer *on_failure;
  struct step *outer;
};

struct thread {
  /* Sends to this runtime's actors go straight to the mailbox and to this worker. It is NULL
   * whenever sends must be checked, gathered or simulated, so all of those share one branch. */
  noh_runtime *direct;
  struct worker *worker; /* NULL on a plain thread, as is `station` */
  struct station *station;
  struct step *step;    /* NULL outside any actor, and so in a pass */
  struct pass *pass;    /* the innermost pass of a parallel loop on the stack, or NULL */
  noh_runtime *chosen;  /* a plain thread's current runtime; NULL for the default one */
  noh_runtime *closing; /* the one whose last actors this thread is finalizing */
  struct host *host;
  struct seam *seam;           /* of the simulator that it runs, or NULL */
  struct noh_offer *offer;     /* the innermost that is open */
  struct station *own_station; /* on an actor's own thread, which is no worker */
  struct isaac *generator;     /* its station's, once an alt has used that outside a simulation */
  struct span *span;           /* the innermost that is open */
};

extern HIDDEN THREAD_LOCAL struct thread noh__thread;

/* False again in the init of an actor that the pass spawns, though its sends are still gathered. */
static inline bool in_pass(void) { return !noh__thread.step && noh__thread.pass; }
static inline bool gathering(void) { return noh__thread.pass && noh__thread.pass->outbox; }

/* Comes before a deed that another actor could see with no message; see sim/simulator.h. */
static inline void flush_if_simulated(void) {
  if (UNLIKELY(noh__thread.seam))
    noh__sim_flush();
}

static inline void touch_if_simulated(noh_runtime *runtime) {
  if (UNLIKELY(noh__thread.seam || runtime->sched.seam))
    noh__sim_touch(runtime);
}

/* Whether the calling thread runs `runtime` in its simulator. */
static inline bool is_simulated_here(const noh_runtime *runtime) {
  return UNLIKELY(runtime->sched.seam) && runtime->sched.seam == noh__thread.seam;
}

/* A plain thread's clock. */
static inline uint64_t thread_now(void) {
  const struct seam *seam = noh__thread_seam();
  return UNLIKELY(seam) ? seam_now(seam) : noh__os_now();
}

/* Panics, naming `what`, in a pass. */
void noh__refuse_in_pass(const char *what);

/* The same, and outside an actor. */
struct step *noh__running_step(const char *what);

/* The calling thread's station and worker in `runtime`, or NULL if it is not one of its workers. */
static inline struct station *station_in(const noh_runtime *runtime) {
  struct station *station = noh__thread.station;
  return station && station->runtime == runtime ? station : NULL;
}

static inline struct worker *worker_in(const noh_runtime *runtime) {
  return station_in(runtime) ? noh__thread.worker : NULL;
}

/* Where a runner has its families and its generator. The closing thread takes the first. */
static inline struct station *runner_station(const noh_runtime *runtime) {
  if (LIKELY(station_in(runtime)))
    return noh__thread.station;
  return noh__thread.own_station ? noh__thread.own_station : runtime->stations;
}

/* Returns the count before. */
static inline uint64_t tally(noh_runtime *runtime, enum tally which) {
  struct station *station = station_in(runtime);
  if (UNLIKELY(!station)) /* Relaxed: as for every counter. */
    return atomic_fetch_add_explicit(&runtime->outside_tallies[which], 1, memory_order_relaxed);
  uint64_t before = counter_read(&station->tallies[which]);
  counter_add(&station->tallies[which], 1);
  return before;
}

/* Makes the calling thread the runner of `actor`, inside whatever it was doing. */
static inline void step_enter(struct step *step, noh_actor *actor) {
  /* Field by field: for a literal, gcc first clears it all with a slow string instruction. */
  step->actor = actor;
  step->call = NULL;
  list_init(&step->ready);
  step->trash = NULL;
  step->emptying_trash = step->abandoning = step->failure_owned = step->finalizing = false;
  step->borrows = borrows_begin();
  step->latch = NULL;
  step->on_failure = NULL;
  step->outer = noh__thread.step;
  noh__thread.step = step;
  region_close_cursor();
}

static inline void step_leave(struct step *step) {
  noh__borrows.floor = step->borrows.floor;
  noh__thread.step = step->outer;
}

/* 0 if the thread has neither, in this step or any around it. */
static inline size_t borrows_and_scopes(void) {
  return noh__borrows.made.count | noh__borrows.kept.count | noh__borrows.depth;
}

static ALWAYS_INLINE void step_release_borrows(struct step *step) {
  if (borrows_since(&step->borrows))
    noh__borrows_end(&step->borrows);
}

/* Calls `body` as the step's actor. Returns false if it failed. */
bool noh__step_guard(struct step *step, void (*body)(struct step *, const void *),
                     const void *argument);

/* dispatch.c: runs turns on the calling worker until its runtime closes. */
void noh__worker_main(struct station *station);

/* dispatch.c: the same for a plain thread that has no borrows, during a visit; see sched/hosted.h.
 */
void noh__worker_visit(struct station *station);

/* turn.c */

enum progress {
  TURN_GOES_ON,
  TURN_AGAIN_LATER, /* the actor has more to do, and must be queued */
  TURN_DONE         /* it is idle, freed or lent to a loop, so no longer the caller's */
};

/* Handles one message, or does whatever else comes next. */
enum progress noh__turn_advance(struct step *step, bool batch_is_used);

/* The same, where the oldest message is known to be a SYSTEM_NOTICE and to come next. */
enum progress noh__turn_take_notice(struct step *step, struct message *notice);

/* Runs an activated actor here until it is idle or freed. */
void noh__actor_run_here(noh_actor *actor);

/* Ends a step: lets its borrows go, honours a stop, and resumes what has become ready,
 * alts too. */
void noh__step_finish(struct step *step);

static ALWAYS_INLINE void step_finish(struct step *step) {
  if (borrows_since(&step->borrows) ||
      (step->actor->flags & (ACTOR_STOPPING | ACTOR_REGION_USED | ACTOR_GUARDED)) ||
      !list_empty(&step->ready))
    noh__step_finish(step);
}

/* Takes in a message that is the runtime's own, or a request that has come back. */
void noh__step_take_in(struct step *step, struct message *message);

/* host.c */

/* A plain thread's stand-in as the owner of futures, with what has come back to it taken in. */
struct step *noh__host_step(void);
struct step *noh__host_step_as_is(void);

/* Takes in what has come back to a plain thread, if it has ever asked. */
void noh__host_poll(void);

/* Sleeps until something comes back to the calling plain thread, at most until `deadline`. */
void noh__host_sleep(uint64_t deadline);

void noh__host_activate(noh_actor *stand_in);
struct wheel *noh__host_wheel(noh_actor *stand_in);

/* For the thread's exit. */
void noh__host_close(void);

/* The actor that is letting go of its values here because it is ending, or NULL. */
static inline const noh_actor *ending_actor(void) {
  const struct step *step = noh__thread.step;
  const noh_actor *actor = step ? step->actor : NULL;
  return actor && (actor->flags & (ACTOR_ALIVE | ACTOR_FROZEN)) != ACTOR_ALIVE ? actor : NULL;
}

/* The step that owns the futures made here. */
static inline struct step *owner_step(void) {
  return LIKELY(noh__thread.step) ? noh__thread.step : noh__host_step();
}

/* The same for a destructor, which must not take in answers. */
static inline struct step *owner_step_as_is(void) {
  return LIKELY(noh__thread.step) ? noh__thread.step : noh__host_step_as_is();
}

/* The step's runtime, else the one that the thread has chosen, else the default one. */
static inline noh_runtime *runtime_here(void) {
  if (noh__thread.step)
    return noh__thread.step->actor->runtime;
  return noh__thread.chosen ? noh__thread.chosen : noh__default_runtime();
}

#endif
