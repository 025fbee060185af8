/* What the models share. All that they check with is plain memory, so a missing edge of
 * happens-before shows as a data race. */
#ifndef NOH_MODELS_FIXTURES_H
#define NOH_MODELS_FIXTURES_H

#include "models.h"

#include "actor/send.h"
#include "sched/internal.h"

#include <noh/scope.h>

#define EXPECT(condition) \
  ((condition) ? (void)0 : model_fail("a failed check of " #condition, __func__, __LINE__))

/* Lets one thread wait for another, and orders nothing. */
struct gate {
  _Atomic uint32_t open;
};

void gate_open(struct gate *gate);
bool gate_is_open(struct gate *gate);
void gate_await(struct gate *gate);

/* Draws how fast the clock runs and how many processors there are, which steer the scheduler. */
void choose_machine(void);

/* A scheduler alone, whose runnables are chores. */

struct chore {
  void (*run)(struct chore *chore, struct worker *worker); /* or NULL */
  struct chore *next;                                      /* for `run` to use */
  int runs;
  struct gate done;
};

struct crew {
  struct sched sched;
  os_thread *threads[3];
};

struct crew *crew_new(unsigned workers);
void crew_start(struct crew *crew);
void crew_stop(struct crew *crew);
void crew_free(struct crew *crew);

/* Both run the worker's chores until it is told to leave. The second first counts it as busy. */
void run_chores(struct worker *worker);
void be_a_worker(void *worker);

/* A whole runtime, which becomes the calling thread's current one. */

noh_runtime *runtime_with_workers(unsigned workers);

/* It has no thread. From the first call below until the second it counts as stopped, so whoever
 * activates an actor runs its turn there and then. That leaves few enough steps to try them all. */
noh_runtime *runtime_in_place(void);
void begin_running_in_place(noh_runtime *runtime);
void end_runtime(noh_runtime *runtime);

/* The caller owns a count on the handle. */
noh_actor *spawn(const noh_actor_type *type, const noh_spawn_options *options, const void *args);

/* For a behaviour with no arguments. */
void tell(noh_actor *actor, const noh_behaviour *behaviour);

#define TYPE_OF(type) \
  { .name = #type, .size = sizeof(struct type) }
#define BEHAVIOUR(function) \
  { .run = function, .args.name = #function }

#endif
