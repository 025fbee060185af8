/* One thread's part of a loop. While its range is longer than the grain it offers the upper half;
 * then it runs a piece, and takes back its newest offer. So it goes through its indices in order,
 * and what a thief finds first is the largest part and the furthest away. */
#include "par/loop.h"

#include "actor/span.h"
#include "base/hooks.h"

#include <noh/scope.h>

enum { STRIDE_GROWTH = 8, MAX_STRIDE_IN_PIECES = 64 };

/* A free worker aims to look at the clock this often. */
#define SHORT_STRIDE_NS 4000
#define LONG_STRIDE_NS 64000

struct range {
  size_t lo;
  size_t hi;
};

/* The range is longer than `unit`, and begins in the middle of one only after it was let loose. */
static size_t middle_of(struct range range, size_t unit) {
  size_t middle = range.lo + (range.hi - range.lo) / 2;
  if (unit == 0)
    return middle;
  middle -= middle % unit;
  return middle > range.lo ? middle : middle + unit;
}

static void split(struct strand *strand, const struct plan *plan, struct range *range) {
  bool simulated = is_simulated_here(strand->setting->runtime);
  for (size_t top = stack_top(strand->stack);
       range->hi - range->lo > plan->grain && top < strand->room; top++) {
    size_t middle = middle_of(*range, plan->unit);
    struct range lower = {range->lo, middle};
    struct range upper = {middle, range->hi};
    bool swapped = UNLIKELY(simulated) && noh__sim_below(2) == 0;
    struct range offered = swapped ? lower : upper;
    *range = swapped ? upper : lower;
    strand->stack->slots[top].lo = offered.lo;
    strand->stack->slots[top].hi = offered.hi;
    strand_offer(strand, top, strand->work);
  }
}

/* The newest of its offers that nobody has stolen. */
static bool take_back(struct strand *strand, struct range *range) {
  struct task_stack *stack = strand->stack;
  for (size_t index = stack_top(stack); index-- > strand->floor;) {
    if (stack_take_back(stack, index, &strand->work->job)) {
      *range = (struct range){stack->slots[index].lo, stack->slots[index].hi};
      return true;
    }
  }
  return false;
}

static void let_loose(struct strand *strand, struct range rest) {
  for (bool more = true; more;) {
    struct range next;
    while ((more = take_back(strand, &next)) && next.lo == rest.hi)
      rest.hi = next.hi;
    if (rest.lo < rest.hi)
      noh__task_let_loose(sched_of(strand->setting),
                          (struct task){&strand->work->job, rest.lo, rest.hi});
    if (more)
      rest = next;
  }
}

/* Counts a free worker's progress, and now and then asks whether it is needed. The stride has a
 * bound, since cheap indices may be followed by dear ones. */
static void pace(struct strand *strand, const struct plan *plan, size_t length) {
  size_t done = plan->slice ? length : 1;
  if (done < strand->until_look && !worker_has_actors(strand->free_worker)) {
    strand->until_look -= done;
    return;
  }
  size_t most = plan->slice ? plan->slice : MAX_STRIDE_IN_PIECES;
  uint64_t now = sched_now(sched_of(strand->setting));
  uint64_t took = now - strand->looked;
  if (took > LONG_STRIDE_NS)
    strand->stride = 1 + strand->stride / (size_t)(2 * took / LONG_STRIDE_NS);
  else if (took < SHORT_STRIDE_NS && done >= strand->until_look)
    strand->stride = strand->stride < most / STRIDE_GROWTH ? strand->stride * STRIDE_GROWTH : most;
  strand->until_look = strand->stride;
  strand->looked = now;
  strand->leaving = strand->leaving || noh__worker_is_needed(strand->free_worker, now);
}

static void run_piece(struct strand *strand, const struct plan *plan, struct range *range) {
  size_t length = range->hi - range->lo < plan->grain ? range->hi - range->lo : plan->grain;
  if (strand->free_worker && plan->slice && strand->until_look < length)
    length = strand->until_look;
  plan->piece(plan->base + range->lo, plan->base + range->lo + length, plan->data);
  if (UNLIKELY(borrows_in_scope()))
    noh_panic("a pass returned with a scope still open");
  let_go_since(strand->made);
  if (strand->free_worker) {
    pace(strand, plan, length);
    if (strand->unfinished)
      return;
  }
  range->lo += length;
}

static NEVER_INLINE void run_range(struct strand *strand, const struct plan *plan,
                                   struct range range) {
  for (size_t reached = range.lo; LIKELY(!work_failure(strand->work));) {
    if (range.hi - range.lo > plan->grain)
      split(strand, plan, &range);
    if (UNLIKELY(range.lo != reached)) { /* what lies between is run elsewhere, or later */
      noh__batch_file(strand);
      strand->outbox_from = range.lo;
    }
    run_piece(strand, plan, &range);
    reached = range.lo;
    if (UNLIKELY(strand->leaving)) {
      let_loose(strand, range);
      return;
    }
    if (range.lo == range.hi && !take_back(strand, &range))
      return;
  }
}

static NEVER_INLINE void run_guarded(struct strand *strand, const struct plan *plan,
                                     struct range range) {
  if (!JUMP_SET(strand->on_failure))
    run_range(strand, plan, range);
}

static NEVER_INLINE void run_observed(struct strand *strand, const struct plan *plan,
                                      struct range range) {
  const struct setting *setting = strand->setting;
  struct span span = {.kind = SPAN_LOOP,
                      .runtime = setting->runtime,
                      .actor = setting->origin.actor,
                      .name = setting->origin.behaviour};
  noh__span_begin(&span);
  run_guarded(strand, plan, range);
  noh__span_end(&span);
}

static void strand_init(struct strand *strand, struct work *work, struct task_stack *stack,
                        struct worker *free_worker) {
  const struct setting *setting = work->setting;
  strand->pass = (struct pass){setting->gathers ? &strand->outbox : NULL, &setting->origin};
  strand->innermost = strand->work = work;
  strand->setting = setting;
  strand->stack = stack;
  strand->room = setting->alone && !sched_of(setting)->seam ? 0 : TASK_SLOTS;
  strand->skips = 0;
  strand->floor = stack_top(stack);
  strand->outbox = (struct outbox){0};
  strand->free_worker = free_worker;
  strand->leaving = strand->unfinished = false;
  if (free_worker) {
    strand->stride = strand->until_look = 1;
    strand->looked = free_worker->task_began;
  }
}

void noh__strand_run(struct work *work, const struct plan *plan, size_t lo, size_t hi,
                     struct task_stack *stack, struct worker *free_worker) {
  struct strand strand;
  strand_init(&strand, work, stack, free_worker);
  strand.outbox_from = lo;

  struct thread *thread = &noh__thread;
  noh_runtime *direct = thread->direct;
  noh_runtime *chosen = thread->chosen;
  struct step *step = thread->step;
  struct pass *pass = thread->pass;
  thread->direct = strand.pass.outbox ? NULL : direct;
  thread->chosen = work->setting->runtime;
  thread->step = NULL;
  thread->pass = &strand.pass;
  region_close_cursor();
  struct borrow_mark borrows = borrows_begin();
  strand.made = borrows.made;

  if (UNLIKELY(work->setting->runtime->observer))
    run_observed(&strand, plan, (struct range){lo, hi});
  else
    run_guarded(&strand, plan, (struct range){lo, hi});
  if (UNLIKELY(work_failure(work))) {
    for (struct range skipped; take_back(&strand, &skipped);) {
    }
    borrows.kept = noh__borrows.kept.count;
    noh__borrows_end(&borrows);
  }
  noh__batch_file(&strand);

  noh__borrows.floor = borrows.floor;
  thread->direct = direct;
  thread->chosen = chosen;
  thread->step = step;
  thread->pass = pass;
}

static void call_second(size_t lo, size_t hi, void *data) {
  (void)lo, (void)hi;
  const struct fork *fork = data;
  fork->second(fork->data);
}

void noh__loop_run_task(const struct task *task, struct task_stack *stack,
                        struct worker *free_worker) {
  struct work *work = CONTAINER_OF(task->job, struct work, job);
  size_t kept = noh__borrows.kept.count;
  float_mode own_mode = float_mode_get();
  if (own_mode != work->setting->mode)
    float_mode_set(work->setting->mode);
  if (work->job.kind & JOB_FORK) {
    struct plan plan = {.piece = call_second, .data = work, .count = 1, .grain = 1};
    noh__strand_run(work, &plan, 0, 1, stack, NULL);
  } else {
    struct loop *loop = CONTAINER_OF(work, struct loop, work);
    noh__strand_run(work, &loop->plan, task->lo, task->hi, stack, free_worker);
  }
  noh__keepsake_file(work, kept);
  if (noh__job_leave(&work->job))
    noh__later_end(CONTAINER_OF(work, struct loop, work), stack);
  if (own_mode != float_mode_get())
    float_mode_set(own_mode);
}

void noh__pass_let_go(size_t made) {
  noh_scope scope = noh_scope_enter();
  scope.mark_ = made;
  noh_scope_leave(scope);
}

void noh__work_fail(struct work *work, struct buffer *reason) {
  struct buffer *none = NULL;
  /* Relaxed: see work_failure. */
  if (!atomic_compare_exchange_strong_explicit(&work->failure, &none, reason, memory_order_relaxed,
                                               memory_order_relaxed))
    noh__buffer_release(reason);
}

/* A fork has no landing of its own, so it is ended before the jump takes its stack frame. */
void noh__pass_fail(struct buffer *reason) {
  struct strand *strand = running_strand();
  noh__work_fail(strand->work, reason);
  while (strand->innermost != strand->work)
    noh__fork_abandon(strand);
  JUMP_TO(strand->on_failure);
}
