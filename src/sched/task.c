/* Stacks of offered tasks.
 *
 * The owner withdraws its newest offer with one compare-and-swap on that slot, and a thief takes
 * the oldest with one too. A thief first pins the slot, which keeps the job and its parents alive
 * while it decides. The pin is a lock: an owner that comes to that slot meanwhile waits.
 *
 * Moving a task costs several trips between cores, more than a short loop takes in all. So a thief
 * takes only what has stayed on offer for a moment, unless its last steals have paid. While every
 * processor already runs a loop, that moment is milliseconds. */
#include "sched/internal.h"

#include "base/hooks.h"

#include <stdlib.h>
#include <string.h>

#define RIPE_TIME MICROSECONDS(1)
#define SHORT_LOOP MICROSECONDS(8)
#define CROWDED_RIPE_TIME MICROSECONDS(4000)
#define STEAL_COST MICROSECONDS(2)
#define MAX_CREDIT MICROSECONDS(8)
#define STEALS_ON_CREDIT 64

#define WAITER_SPIN MICROSECONDS(60)
#define FIRST_NAP MICROSECONDS(50)
#define LONGEST_NAP MICROSECONDS(1600)

static struct job pinned;

static struct task_stack *first_stack(const struct tasks *tasks) {
  /* [stacks] acquire: shows the stack as its maker left it. Sequentially consistent for [wanted].
   */
  return atomic_load(&tasks->stacks);
}

static struct task_stack *add_stack(struct tasks *tasks, enum task_stack_use use) {
  struct task_stack *stack = aligned_new(_Alignof(struct task_stack), sizeof *stack);
  if (!stack)
    noh__out_of_memory(sizeof *stack);
  memset(stack, 0, sizeof *stack);
  atomic_init(&stack->use, use);
  stack->next = first_stack(tasks);
  /* [stacks] release, and sequentially consistent for [wanted]. */
  while (!atomic_compare_exchange_weak(&tasks->stacks, &stack->next, stack)) {
  }
  return stack;
}

static enum task_stack_use use_of(const struct task_stack *stack) {
  /* [wanted] A plain thread makes its stack active and then reads `wanted`; the last worker to rest
   * sets that and then reads this. With any weaker order each could miss the other, and the loop
   * would get no help. */
  return atomic_load(&stack->use);
}

struct task_stack *noh__worker_stack(struct worker *worker) {
  if (UNLIKELY(!worker->stack))
    worker->stack = add_stack(&worker->sched->tasks, STACK_RESERVED);
  return worker->stack;
}

static struct task_stack *claim(struct sched *sched, struct worker *worker) {
  if (worker && use_of(noh__worker_stack(worker)) == STACK_RESERVED) {
    /* Relaxed: a hint, since a busy worker is watched anyway. */
    atomic_store_explicit(&worker->stack->use, STACK_ACTIVE, memory_order_relaxed);
    return worker->stack;
  }
  for (struct task_stack *stack = first_stack(&sched->tasks); stack; stack = stack->next) {
    enum task_stack_use free = STACK_FREE;
    /* [stack-owner] acquire, and sequentially consistent for [wanted]. */
    if (use_of(stack) == free && atomic_compare_exchange_strong(&stack->use, &free, STACK_ACTIVE))
      return stack;
  }
  return add_stack(&sched->tasks, STACK_ACTIVE);
}

struct task_stack *noh__stack_claim(struct sched *sched, struct worker *worker) {
  struct task_stack *stack = claim(sched, worker);
  counter_add(&stack->loops, 1);
  return stack;
}

void noh__stack_return(struct task_stack *stack, const struct worker *worker) {
  INVARIANT(stack_top(stack) == 0);
  /* [stack-owner] release: hands the owner's fields to the next one. */
  atomic_store_explicit(&stack->use, worker && worker->stack == stack ? STACK_RESERVED : STACK_FREE,
                        memory_order_release);
}

void noh__tasks_destroy(struct tasks *tasks) {
  for (struct task_stack *stack = first_stack(tasks), *next; stack; stack = next) {
    next = stack->next;
    aligned_delete(stack);
  }
}

uint64_t noh__tasks_stolen(const struct tasks *tasks) {
  uint64_t steals = 0;
  for (const struct task_stack *stack = first_stack(tasks); stack; stack = stack->next)
    steals += counter_read(&stack->steals);
  return steals;
}

unsigned noh__tasks_threads(const struct tasks *tasks) {
  unsigned threads = 0;
  for (const struct task_stack *stack = first_stack(tasks); stack; stack = stack->next)
    threads += use_of(stack) == STACK_ACTIVE;
  return threads;
}

bool noh__slot_take_back_slowly(struct task_slot *slot) {
  for (unsigned round = 0;; noh__back_off(&round)) {
    /* [unpin] acquire, both: the thief has counted the task, or has finished looking. */
    struct job *job = atomic_load_explicit(&slot->job, memory_order_acquire);
    if (!job)
      return false;
    if (job != &pinned && atomic_compare_exchange_strong_explicit(
                              &slot->job, &job, NULL, memory_order_acquire, memory_order_relaxed))
      return true;
  }
}

static bool lies_within(const struct job *job, const struct job *outer) {
  while (job && job != outer)
    job = job->parent;
  return job != NULL;
}

static bool take(struct task_slot *slot, const struct job *within, struct task *task) {
  /* Relaxed: the pin decides. */
  struct job *job = atomic_load_explicit(&slot->job, memory_order_relaxed);
  /* [offer] acquire: pairs with stack_offer. */
  if (!job || job == &pinned ||
      !atomic_compare_exchange_strong_explicit(&slot->job, &job, &pinned, memory_order_acquire,
                                               memory_order_relaxed))
    return false;
  bool mine = !within || lies_within(job, within);
  if (mine) {
    *task = (struct task){job, slot->lo, slot->hi};
    job_count_task(job);
  }
  /* [unpin] release: publishes the count, and lets the owner reuse the slot. */
  atomic_store_explicit(&slot->job, mine ? NULL : job, memory_order_release);
  return mine;
}

static bool take_oldest(struct task_stack *victim, uint64_t newest, const struct job *within,
                        struct task *task) {
  size_t top = stack_top(victim);
  for (size_t i = 0; i < top && counter_read(&victim->slots[i].serial) <= newest; i++)
    if (take(&victim->slots[i], within, task))
      return true;
  return false;
}

static bool has_offers(const struct task_stack *stack) {
  /* Relaxed: a hint. */
  for (size_t i = stack_top(stack); i-- > 0;)
    if (atomic_load_explicit(&stack->slots[i].job, memory_order_relaxed))
      return true;
  return false;
}

/* Watches nothing but the clock, and so leaves the owner its cache lines. */
static void pause_for(struct sched *sched, uint64_t time, const struct job *within) {
  for (uint64_t end = sched_now(sched) + time;
       sched_now(sched) < end && !(within && job_is_done(within));)
    cpu_relax();
}

static void sample(struct sample *sample, uint64_t count, uint64_t now) {
  /* Relaxed, both: see struct sample. */
  atomic_store_explicit(&sample->count, count, memory_order_relaxed);
  atomic_store_explicit(&sample->time, now, memory_order_relaxed);
}

static bool take_if_old(struct task_stack *victim, uint64_t now, struct task *task) {
  if (now < counter_read(&victim->old_offers.time) + CROWDED_RIPE_TIME)
    return false;
  if (take_oldest(victim, counter_read(&victim->old_offers.count), NULL, task))
    return true;
  sample(&victim->old_offers, counter_read(&victim->offers), now);
  return false;
}

/* A thief that has just woken may have taken the victim's own processor, and then any offer would
 * seem to stay. One that is still there at its next look does. */
static bool has_run_short_loops(struct task_stack *victim, uint64_t now) {
  uint64_t loops = counter_read(&victim->loops);
  uint64_t begun = loops - counter_read(&victim->pace.count);
  uint64_t since = counter_read(&victim->pace.time);
  sample(&victim->pace, loops, now);
  return begun > 1 && now < since + begun * SHORT_LOOP;
}

/* A short task can seem to pay only because its data had to change cores, and would then be stolen
 * for ever. So now and then an idle thief judges the loops anew. */
static bool has_credit(const struct task_stack *own, const struct job *within) {
  return own->credit > 0 && (within || counter_read(&own->steals) % STEALS_ON_CREDIT != 0);
}

static bool steal_from(struct sched *sched, struct task_stack *victim, const struct task_stack *own,
                       const struct job *within, struct task *task) {
  if (!within && noh__tasks_threads(&sched->tasks) >= sched_cpus(sched))
    return take_if_old(victim, sched_now(sched), task);
  if (has_credit(own, within))
    return take_oldest(victim, UINT64_MAX, within, task);
  if (!within && has_run_short_loops(victim, sched_now(sched)))
    return false;
  uint64_t newest = counter_read(&victim->offers);
  pause_for(sched, RIPE_TIME, within);
  return take_oldest(victim, newest, within, task);
}

bool noh__task_steal(struct sched *sched, struct task_stack *own, const struct job *within,
                     struct task *task) {
  /* Each thief begins after its own stack, so that they spread over the victims. */
  for (struct task_stack *victim = own;;) {
    victim = victim->next ? victim->next : first_stack(&sched->tasks);
    if (victim == own)
      return false;
    if (has_offers(victim) && steal_from(sched, victim, own, within, task)) {
      counter_add(&own->steals, 1);
      return true;
    }
  }
}

void noh__task_perform(struct sched *sched, struct task_stack *own, struct task task,
                       struct worker *free_worker) {
  uint64_t began = sched_now(sched);
  noh__loop_run_task(&task, own, free_worker);
  uint64_t earned = own->credit + (sched_now(sched) - began);
  own->credit = earned < STEAL_COST ? 0 : earlier(earned - STEAL_COST, MAX_CREDIT);
}

bool noh__job_leave(struct job *job) {
  bool detached = job->kind & JOB_DETACHED; /* the job may be gone after the next line */
  /* [job-done] release: publishes what the passes wrote. Acquire: for a detached job's last. */
  uint32_t before = atomic_fetch_sub_explicit(&job->away, JOB_TASK, memory_order_acq_rel);
  if (before == (JOB_TASK | JOB_SLEEPER)) /* a wake needs no memory, and waiters test again */
    noh__os_wake(&job->away);
  return detached && before == JOB_TASK;
}

/* Only the job's end wakes its waiter. It finds new tasks by looking again after each nap. */
static void nap(struct job *job, uint64_t until) {
  /* Relaxed, both: the kernel compares the word, and job_is_done reads it again. */
  uint32_t away = atomic_fetch_or_explicit(&job->away, JOB_SLEEPER, memory_order_relaxed);
  if (away >= JOB_TASK)
    noh__os_wait(&job->away, away | JOB_SLEEPER, until);
  atomic_fetch_and_explicit(&job->away, ~(uint32_t)JOB_SLEEPER, memory_order_relaxed);
}

void noh__job_wait_slowly(struct sched *sched, struct task_stack *own, struct job *job) {
  uint64_t idle_since = sched_now(sched);
  for (uint64_t nap_time = FIRST_NAP; !job_is_done(job);) {
    struct task task;
    if (noh__task_take_loose(sched, job, &task) || noh__task_steal(sched, own, job, &task)) {
      noh__task_perform(sched, own, task, NULL);
      idle_since = sched_now(sched);
      nap_time = FIRST_NAP;
    } else if (sched_cpus(sched) > 1 && sched_now(sched) < idle_since + WAITER_SPIN) {
      pause_for(sched, RIPE_TIME, job);
    } else {
      nap(job, sched_now(sched) + nap_time);
      nap_time = earlier(2 * nap_time, LONGEST_NAP);
    }
  }
}
