/* A fork is a loop of two calls. One inside a pass, as all but the first of a recursion are, takes
 * a short way: it stays in the pass's strand, and costs at most one offer.
 *
 * An offer that comes back unstolen was wasted, so the next few forks make none, as long as older
 * ones are there for a thief to find. Only a few, since a chain of forks whose work all lies in the
 * second calls must get them offered on its way down. */
#include "par/loop.h"

#include "base/hooks.h"

enum { SKIPS_AFTER_WASTE = 16, ENOUGH_OFFERS = 4 };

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
  if (!first || !second)
    noh_panic("a parallel loop's function is null");
  noh_par_range(0, 2, 1, call_one, &calls);
}

/* Waits for the second call of a fork. Returns its reason if it failed. */
static struct buffer *await_thief(struct strand *strand, struct work *fork) {
  job_wait(sched_of(strand->setting), strand->stack, &fork->job);
  noh__work_conclude(fork);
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

static NEVER_INLINE void call_both(void (*first)(void *), void *first_data, void (*second)(void *),
                                   void *second_data) {
  call(first, first_data);
  call(second, second_data);
}

static NEVER_INLINE void offer_second(void (*first)(void *), void *first_data,
                                      void (*second)(void *), void *second_data,
                                      struct strand *strand, size_t top) {
  if (UNLIKELY(sched_of(strand->setting)->seam)) { /* which then decides the order */
    fork_as_loop(first, first_data, second, second_data);
    return;
  }
  struct work *outer = strand->innermost;
  struct fork fork;
  work_init(&fork.work, &outer->job, JOB_FORK, strand->setting);
  fork.second = second;
  fork.data = second_data;
  strand->innermost = &fork.work;
  strand_offer(strand, top, &fork.work);
  call(first, first_data);
  strand->innermost = outer;
  if (LIKELY(stack_take_back(strand->stack, top, &fork.work.job))) {
    strand->skips = SKIPS_AFTER_WASTE;
    call(fork.second, fork.data);
  } else {
    join_thief(strand, &fork.work);
  }
}

static ALWAYS_INLINE bool skips_offer(struct strand *strand, size_t top) {
  if (top >= strand->room)
    return true;
  if (strand->skips == 0 || !stack_has_unstolen(strand->stack, top, ENOUGH_OFFERS))
    return false;
  strand->skips--;
  return true;
}

void noh_par_fork(void (*first)(void *), void *first_data, void (*second)(void *),
                  void *second_data) {
  struct strand *strand = running_strand();
  if (UNLIKELY(!strand)) {
    fork_as_loop(first, first_data, second, second_data);
    return;
  }
  size_t top = stack_top(strand->stack);
  if (skips_offer(strand, top))
    call_both(first, first_data, second, second_data);
  else
    offer_second(first, first_data, second, second_data, strand, top);
}
