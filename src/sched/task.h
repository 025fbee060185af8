/* Tasks: the parts of a parallel loop that a thread offers to others. The scheduler knows a loop
 * only as a job, and a task as a job and two numbers.
 *
 * task.c   each thread's stack of offers, stealing from it, and waiting for what was stolen
 * help.c   how a worker divides its time between tasks and actors
 *
 * T1. A task is in one place: a slot, the scheduler's loose tasks, or a thread's hands.
 * T2. A job counts its tasks that are loose or were stolen, and outlives them. A thief counts one
 *     before it unpins the slot, and an owner cannot pass a pinned slot, so the count is never 0
 *     too soon.
 * T3. A thread that waits for a job runs only tasks of that job and of the jobs inside it. Nothing
 *     else starts above a pass on a stack, so a pass may hold a lock while it runs a loop.
 * T4. A worker that stole a task never waits for the parts that were stolen from it in turn. So
 *     between two pieces it can let the rest loose, and serve actors with an empty stack. */
#ifndef NOH_SCHED_TASK_H
#define NOH_SCHED_TASK_H

#include "base/check.h"
#include "base/list.h"

struct sched;
struct worker;

enum { JOB_SLEEPER = 1, JOB_TASK = 2 };

struct job {
  const struct job *parent; /* the job that it runs inside, or NULL */
  _Atomic uint32_t away;    /* JOB_TASK for each counted task, and the waiter's JOB_SLEEPER */
  uint32_t kind;
};

enum {
  JOB_FORK = 1,    /* the loop layer's business */
  JOB_DETACHED = 2 /* no thread waits for it, so only workers run it */
};

struct task {
  struct job *job;
  size_t lo;
  size_t hi;
};

struct task_slot {
  _Atomic(struct job *) job; /* NULL if it is empty or was stolen; or pinned by a thief */
  _Atomic uint64_t serial;   /* rises with each offer on its stack */
  size_t lo;
  size_t hi;
};

enum { TASK_SLOTS = 1024 }; /* a thread that has filled them works on without offering more */

enum task_stack_use { STACK_FREE, STACK_RESERVED, STACK_ACTIVE };

/* A counter's value at some time. Relaxed: one that two thieves have mixed only mistimes a steal.
 */
struct sample {
  _Atomic uint64_t count;
  _Atomic uint64_t time;
};

/* A worker keeps one. Any other thread has one while it is in a loop. They last as long as the
 * scheduler does, so a thief needs no lock to look at them. */
struct task_stack {
  _Alignas(CACHE_LINE) struct task_stack *next; /* constant */
  _Atomic uint64_t steals;                      /* by its owners */
  uint64_t credit;                              /* the owner's: how well those have paid of late */

  /* Written by thieves. */
  struct sample old_offers; /* those up to this serial were made by this time */
  struct sample pace;       /* of `loops` */

  /* Written by the owner. */
  _Alignas(CACHE_LINE) _Atomic enum task_stack_use use;
  _Atomic uint64_t loops; /* times that it was claimed */
  _Atomic size_t top;
  _Atomic uint64_t offers;
  struct task_slot slots[TASK_SLOTS];
};

/* The scheduler's part. */
struct tasks {
  _Atomic(struct task_stack *) stacks;
  _Atomic bool wanted;  /* an idle worker asks to be woken by the next offer */
  _Atomic size_t loose; /* how many are in the two lists */

  /* Under sched->lock. */
  struct link detached;  /* loose tasks that only workers can run */
  struct link attended;  /* those whose job has a waiter */
  uint64_t next_summons; /* nobody asks to be woken before this time */
  uint64_t summons_gap;  /* it grows while wakes follow each other in vain */
};

/* task.c */

/* `worker` is the caller, or NULL if it is not one of the scheduler's workers. */
struct task_stack *noh__stack_claim(struct sched *sched, struct worker *worker);
void noh__stack_return(struct task_stack *stack, const struct worker *worker);

void noh__tasks_destroy(struct tasks *tasks);
uint64_t noh__tasks_stolen(const struct tasks *tasks);

/* How many threads are in loops. */
unsigned noh__tasks_threads(const struct tasks *tasks);

bool noh__slot_take_back_slowly(struct task_slot *slot);

/* Takes another thread's oldest task that is worth moving. `within` is the job that the caller
 * waits for, or NULL for an idle worker. */
bool noh__task_steal(struct sched *sched, struct task_stack *own, const struct job *within,
                     struct task *task);

/* Runs a counted task. `free_worker` is the caller, if it has no pass or behaviour on its stack. */
void noh__task_perform(struct sched *sched, struct task_stack *own, struct task task,
                       struct worker *free_worker);

/* Uncounts a task. Returns true if it was the last of a detached job. */
bool noh__job_leave(struct job *job);

void noh__job_wait_slowly(struct sched *sched, struct task_stack *own, struct job *job);

/* help.c */

/* Counts a task and leaves it to any worker, or to its job's waiter. Outside the workers, the
 * caller must hold the scheduler open. */
void noh__task_let_loose(struct sched *sched, struct task task);

/* Takes the oldest loose task of `job`, or of any if that is NULL. */
bool noh__task_take_loose(struct sched *sched, const struct job *job, struct task *task);

/* For a free worker between two pieces: whether it should now let the rest of its task loose. */
bool noh__worker_is_needed(struct worker *worker, uint64_t now);

/* park.c: wakes the worker that asked for it. */
void noh__tasks_summon(struct sched *sched);

/* Relaxed: only the owner writes it, and to a thief it is a hint. */
static inline size_t stack_top(const struct task_stack *stack) {
  return atomic_load_explicit(&stack->top, memory_order_relaxed);
}

static inline void stack_set_top(struct task_stack *stack, size_t top) {
  atomic_store_explicit(&stack->top, top, memory_order_relaxed);
}

/* Whether the newest `count` offers are all there still, as thieves take the oldest. Relaxed: a
 * hint. */
static inline bool stack_has_unstolen(const struct task_stack *stack, size_t top, size_t count) {
  return top >= count &&
         atomic_load_explicit(&stack->slots[top - count].job, memory_order_relaxed) != NULL;
}

/* `top` is the stack's, and below TASK_SLOTS. The caller has set the slot's bounds, if it has any.
 */
static ALWAYS_INLINE void stack_offer(struct task_stack *stack, size_t top, struct job *job) {
  struct task_slot *slot = &stack->slots[top];
  uint64_t serial = counter_read(&stack->offers) + 1;
  /* Relaxed, both: they only tell a thief how old the offer is. */
  atomic_store_explicit(&stack->offers, serial, memory_order_relaxed);
  atomic_store_explicit(&slot->serial, serial, memory_order_relaxed);
  /* [offer] release: publishes the bounds, the job and all that its passes read to a thief. */
  atomic_store_explicit(&slot->job, job, memory_order_release);
  stack_set_top(stack, top + 1);
}

/* Withdraws the newest offer, which is of `job` and in slot `index`. False if it was stolen. */
static ALWAYS_INLINE bool stack_take_back(struct task_stack *stack, size_t index, struct job *job) {
  struct task_slot *slot = &stack->slots[index];
  stack_set_top(stack, index);
  /* [unpin] acquire: a thief that only looked has finished with the job and the slot. */
  return LIKELY(atomic_compare_exchange_strong_explicit(
             &slot->job, &job, NULL, memory_order_acquire, memory_order_relaxed)) ||
         noh__slot_take_back_slowly(slot);
}

static inline bool job_is_done(const struct job *job) {
  /* [job-done] acquire: pairs with noh__job_leave, and shows all that the passes wrote. */
  return atomic_load_explicit(&job->away, memory_order_acquire) < JOB_TASK;
}

/* For the job's caller, once its own offers are withdrawn. */
static inline void job_wait(struct sched *sched, struct task_stack *own, struct job *job) {
  if (!job_is_done(job))
    noh__job_wait_slowly(sched, own, job);
}

/* Relaxed: whoever has the count that keeps the job open publishes this one with the task. */
static inline void job_count_task(struct job *job) {
  atomic_fetch_add_explicit(&job->away, JOB_TASK, memory_order_relaxed);
}

#endif
