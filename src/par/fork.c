/* A fork is a loop of two calls. One inside a pass, as all but the first of a recursion are, takes
 * a short way: it stays in the pass's strand, and costs one offer. */
#include "par/loop.h"

#include "base/hooks.h"

struct calls {
  void (*function[2])(void *);
  void *data[2];
};

static void call_one(size_t lo, size_t hi, void *data) {
  (void)hi;
  const struct calls *calls = data;
  calls->function[lo](calls->data[lo]);
}

static NEVER_INLINE void fork_as_loop(void (*first)(void *), void *first_data,
                                      void (*second)(void *), void *second_data) {
  struct calls calls = {{first, second}, {first_data, second_data}};
  noh_par_range(0, 2, 1, call_one, &calls);
}

/* Waits for the second call of a fork. Returns its reason if it failed. */
static struct buffer *await_thief(struct strand *strand, struct work *fork) {
  job_wait(sched_of(strand->setting), strand->stack, &fork->job);
  noh__batches_send(fork);
  return work_failure(fork);
}

static struct work *outer_work(const struct work *fork) {
  return CONTAINER_OF((uintptr_t)fork->job.parent, struct work, job);
}

void noh__fork_abandon(struct strand *strand) {
  struct work *fork = strand->innermost;
  strand->innermost = outer_work(fork);
  if (!stack_take_back(strand->stack, stack_top(strand->stack) - 1, &fork->job))
    noh__buffer_release(await_thief(strand, fork));
}

static NEVER_INLINE void join_thief(struct strand *strand, struct work *fork) {
  noh__loop_raise(await_thief(strand, fork));
}

static ALWAYS_INLINE void call(void (*function)(void *), void *data) {
  size_t made = noh__borrows.made.count;
  function(data);
  let_go_since(made);
}

void noh_par_fork(void (*first)(void *), void *first_data, void (*second)(void *),
                  void *second_data) {
  struct strand *strand = running_strand();
  if (UNLIKELY(!strand)) {
    fork_as_loop(first, first_data, second, second_data);
    return;
  }
  size_t top = stack_top(strand->stack);
  if (top >= strand->room) {
    call(first, first_data);
    call(second, second_data);
    return;
  }
  struct fork fork;
  work_init(&fork.work, &strand->innermost->job, JOB_FORK, strand->setting);
  fork.second = second;
  fork.data = second_data;
  strand->innermost = &fork.work;
  strand_offer(strand, top, &fork.work);
  call(first, first_data);
  strand->innermost = outer_work(&fork.work);
  if (LIKELY(stack_take_back(strand->stack, top, &fork.work.job)))
    call(fork.second, fork.data);
  else
    join_thief(strand, &fork.work);
}
