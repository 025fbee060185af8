/* A loop from its call to its return, and what its threads leave for the caller. */
#include "par/loop.h"

#include "base/hooks.h"

#include <stdlib.h>
#include <string.h>

enum {
  PIECES_PER_WORKER = 8,
  MOST_IN_A_SLICE = 4096, /* the cheapest passes then outweigh a look at the clock */
  GRAIN_MULTIPLE = 64 /* so that pieces share no cache line of an aligned array, and fill vectors */
};

/* What one thread gathered from consecutive indices. */
struct batch {
  struct batch *next;
  size_t from;
  struct outbox outbox;
};

/* What one thread's passes bound or overwrote, which must last as long as the caller's step. */
struct keepsake {
  struct keepsake *next;
  size_t count;
  struct borrow items[];
};

static size_t keepsake_size(size_t count) {
  return sizeof(struct keepsake) + count * sizeof(struct borrow);
}

void noh__keepsake_file(struct work *work, size_t kept) {
  struct borrow_stack *stack = &noh__borrows.kept;
  if (LIKELY(stack->count == kept))
    return;
  struct keepsake *keepsake = pool_alloc(keepsake_size(stack->count - kept));
  keepsake->count = stack->count - kept;
  memcpy(keepsake->items, stack->items + kept, keepsake->count * sizeof *keepsake->items);
  stack->count = kept;
  /* Relaxed: nobody follows the links before the loop's end, which publishes them. */
  keepsake->next = atomic_exchange_explicit(&work->keepsakes, keepsake, memory_order_relaxed);
}

static void take_keepsakes(struct keepsake *keepsake) {
  for (struct keepsake *next; keepsake; keepsake = next) {
    next = keepsake->next;
    for (size_t i = 0; i < keepsake->count; i++)
      borrow_push(&noh__borrows.kept, keepsake->items[i].kind, keepsake->items[i].ref);
    pool_free(keepsake, keepsake_size(keepsake->count));
  }
}

void noh__batch_file(struct strand *strand) {
  if (LIKELY(!strand->outbox.first))
    return;
  struct batch *batch = pool_alloc(sizeof *batch);
  *batch = (struct batch){.from = strand->outbox_from};
  noh__outbox_append(&batch->outbox, &strand->outbox);
  /* Relaxed: as for a keepsake. */
  batch->next = atomic_exchange_explicit(&strand->work->batches, batch, memory_order_relaxed);
}

static int by_index(const void *a, const void *b) {
  size_t left = (*(struct batch *const *)a)->from;
  size_t right = (*(struct batch *const *)b)->from;
  return (left > right) - (left < right);
}

static void concatenate(struct batch *newest, struct outbox *all) {
  size_t count = 0;
  for (const struct batch *batch = newest; batch; batch = batch->next)
    count++;
  struct batch **batches = pool_alloc(count * sizeof *batches);
  for (size_t i = 0; i < count; i++, newest = newest->next)
    batches[i] = newest;
  qsort(batches, count, sizeof *batches, by_index);
  for (size_t i = 0; i < count; i++) {
    noh__outbox_append(all, &batches[i]->outbox);
    pool_free(batches[i], sizeof *batches[i]);
  }
  pool_free(batches, count * sizeof *batches);
}

void noh__work_conclude(struct work *work) {
  /* Relaxed, both: the work's end has published them. */
  take_keepsakes(atomic_load_explicit(&work->keepsakes, memory_order_relaxed));
  struct batch *newest = atomic_load_explicit(&work->batches, memory_order_relaxed);
  if (LIKELY(!newest))
    return;
  struct outbox all = {0};
  concatenate(newest, gathering() ? noh__thread.pass->outbox : &all);
  noh__outbox_send(&all);
}

struct plan noh__plan_range(size_t lo, size_t hi, size_t grain, noh_par_piece *piece, void *data) {
  if (!piece)
    noh_panic("a parallel loop's function is null");
  return (struct plan){
      .piece = piece, .data = data, .base = lo, .count = lo < hi ? hi - lo : 0, .grain = grain};
}

struct plan noh__plan_each(size_t lo, size_t hi, noh_par_piece *piece, void *data) {
  struct plan plan = noh__plan_range(lo, hi, 0, piece, data);
  plan.slice = MOST_IN_A_SLICE;
  plan.gathers = true;
  return plan;
}

noh_runtime *noh__loop_runtime(void) {
  noh_runtime *runtime = runtime_here();
  if (UNLIKELY(runtime_inherited(runtime)))
    noh__runtime_check_fork(runtime);
  return runtime;
}

static struct origin origin_here(void) {
  const struct step *step = noh__thread.step;
  if (!step)
    return noh__thread.pass ? *noh__thread.pass->origin : (struct origin){0};
  return (struct origin){step->actor,
                         step->call ? step->call->message->behaviour->args.name : NULL};
}

static size_t chosen_grain(size_t count, const struct sched *sched) {
  unsigned cpus = sched_cpus(sched);
  size_t share = count / ((size_t)(sched->count < cpus ? sched->count : cpus) * PIECES_PER_WORKER);
  return share < LEAST_GRAIN ? LEAST_GRAIN : (share | (GRAIN_MULTIPLE - 1)) + 1;
}

void noh__loop_init(struct loop *loop, const struct plan *plan, const struct strand *outer) {
  noh_runtime *runtime = noh__loop_runtime();
  work_init(&loop->work, outer ? &outer->innermost->job : NULL, 0, &loop->setting);
  loop->setting = (struct setting){
      .runtime = runtime,
      .origin = origin_here(),
      .mode = float_mode_get(),
      .gathers = plan->gathers || gathering(),
      .alone = outer ? outer->setting->alone : runtime->sched.count == 1 && worker_in(runtime),
  };
  loop->plan = *plan;
  if (plan->grain == 0)
    loop->plan.grain = loop->plan.unit = chosen_grain(plan->count, &runtime->sched);
}

struct buffer *noh__loop_run(const struct plan *plan) {
  if (plan->count == 0)
    return NULL;
  const struct strand *outer = running_strand();
  struct loop loop;
  noh__loop_init(&loop, plan, outer);
  struct sched *sched = sched_of(&loop.setting);
  struct worker *worker = worker_in(loop.setting.runtime);
  bool guest = !outer && !worker; /* no activation keeps the runtime from finding itself quiet */
  if (guest)
    noh__sched_hold(sched, NULL);
  struct task_stack *stack = outer ? outer->stack : noh__stack_claim(sched, worker);
  noh__strand_run(&loop.work, &loop.plan, 0, plan->count, stack, NULL);
  job_wait(sched, stack, &loop.work.job);
  if (!outer)
    noh__stack_return(stack, worker);
  noh__work_conclude(&loop.work);
  if (guest)
    noh__sched_unhold(sched, NULL);
  return work_failure(&loop.work);
}

void noh__loop_raise(struct buffer *failure) {
  if (LIKELY(!failure))
    return;
  if (!noh__thread.step && !noh__thread.pass)
    noh_panic("a pass failed, and its loop has no actor to fail: %s", failure->data);
  noh__fail(failure, ": in a parallel loop");
}

void noh_par_range(size_t lo, size_t hi, size_t grain, noh_par_piece *piece, void *data) {
  struct plan plan = noh__plan_range(lo, hi, grain, piece, data);
  noh__loop_raise(noh__loop_run(&plan));
}

void noh_par_each(size_t lo, size_t hi, noh_par_piece *piece, void *data) {
  struct plan plan = noh__plan_each(lo, hi, piece, data);
  noh__loop_raise(noh__loop_run(&plan));
}
