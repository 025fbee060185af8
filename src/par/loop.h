/* A loop, and one thread's stay in it.
 *
 * strand.c   running a range: splitting it, taking the halves back, and failing
 * loop.c     a loop from its call to its return
 * fork.c     a loop of two calls, with a short way for one inside a pass
 * later.c    loops that no thread waits for
 * fold.c, sum.c, find.c   the reductions */
#ifndef NOH_PAR_LOOP_H
#define NOH_PAR_LOOP_H

#include "actor/step.h"
#include "mem/pool.h"
#include "os/float_mode.h"

#include <noh/loop.h>

enum { LEAST_GRAIN = 128 }; /* of those that noh chooses */

/* What a loop does with the indices from 0 to `count`. */
struct plan {
  noh_par_piece *piece;
  void *data;
  size_t base; /* is added to each index for `piece` */
  size_t count;
  size_t grain; /* 0 until it is chosen */
  size_t unit;  /* it is split only at multiples of this: 0, or the grain */
  size_t slice; /* unless 0, a free worker takes a piece in calls of at most this many */
  bool gathers;
};

/* What a loop hands to its passes, on whichever thread they run. */
struct setting {
  noh_runtime *runtime;
  struct origin origin;
  float_mode mode;
  bool gathers;
  bool alone; /* no other thread could take a part */
};

/* What a loop and a fork have in common. Any of their threads may write the last three. */
struct work {
  struct job job;
  const struct setting *setting;
  _Atomic(struct buffer *) failure; /* the first reason */
  _Atomic(struct batch *) batches;  /* gathered sends, in no order */
  _Atomic(struct keepsake *) keepsakes;
};

/* It has its cache lines to itself, since every piece reads it. */
struct loop {
  _Alignas(CACHE_LINE) struct work work;
  struct plan plan;
  struct setting setting;
};

/* Its first call is made by the caller, and only the second is offered. */
struct fork {
  struct work work;
  void (*second)(void *);
  void *data;
};

/* One thread's stay in one loop. */
struct strand {
  struct pass pass;
  struct work *innermost; /* `work`, or a fork that a pass is in */
  const struct setting *setting;
  struct task_stack *stack;
  size_t room;  /* it offers nothing once the stack is this high */
  size_t skips; /* see fork.c */
  struct work *work;
  size_t floor; /* the stack's height when it came */
  size_t made;  /* and how much the thread had borrowed */

  struct outbox outbox;
  size_t outbox_from; /* the index at which those sends began */

  /* For a worker with nothing else on its stack; NULL on any other thread. */
  struct worker *free_worker;
  bool leaving;    /* it is needed elsewhere */
  bool unfinished; /* the last piece returned early for that reason, and is to be run again */
  size_t stride;   /* between two looks at the clock: indices if it slices, else pieces */
  size_t until_look;
  uint64_t looked;

  jump_buffer on_failure;
};

/* The strand whose pass the thread is running, or NULL. An init inside a pass has none. */
static inline struct strand *running_strand(void) {
  return in_pass() ? CONTAINER_OF(noh__thread.pass, struct strand, pass) : NULL;
}

static inline struct sched *sched_of(const struct setting *setting) {
  return &setting->runtime->sched;
}

static ALWAYS_INLINE void work_init(struct work *work, const struct job *parent, uint32_t kind,
                                    const struct setting *setting) {
  *work = (struct work){.job = {.parent = parent, .kind = kind}, .setting = setting};
}

static inline struct buffer *work_failure(const struct work *work) {
  /* Relaxed: while the loop runs it is a hint to stop, and the loop's end publishes the reason. */
  return atomic_load_explicit(&work->failure, memory_order_relaxed);
}

static ALWAYS_INLINE void strand_offer(struct strand *strand, size_t top, struct work *work) {
  struct sched *sched = sched_of(strand->setting);
  stack_offer(strand->stack, top, &work->job);
  if (UNLIKELY(atomic_load(&sched->tasks.wanted))) /* [wanted] */
    noh__tasks_summon(sched);
}

/* strand.c */

/* Runs the indices from `lo` to `hi`, but for what is stolen or let loose. The thread is in the
 * work's floating-point mode. What the passes keep stays among its borrows. */
void noh__strand_run(struct work *work, const struct plan *plan, size_t lo, size_t hi,
                     struct task_stack *stack, struct worker *free_worker);

/* Takes the count on `reason`. */
void noh__work_fail(struct work *work, struct buffer *reason);

void noh__pass_let_go(size_t made);

/* For a piece that calls the user's code many times. `made` is what noh__borrows.made counted. */
static ALWAYS_INLINE void let_go_since(size_t made) {
  if (UNLIKELY(noh__borrows.made.count != made))
    noh__pass_let_go(made);
}

/* loop.c */

struct plan noh__plan_range(size_t lo, size_t hi, size_t grain, noh_par_piece *piece, void *data);
struct plan noh__plan_each(size_t lo, size_t hi, noh_par_piece *piece, void *data);

/* The runtime that a loop started here runs on. */
noh_runtime *noh__loop_runtime(void);

/* Fills in a loop that starts here, inside `outer` unless that is NULL. */
void noh__loop_init(struct loop *loop, const struct plan *plan, const struct strand *outer);

/* Runs the plan to its end. Returns the reason if a pass failed, for the caller to raise. */
struct buffer *noh__loop_run(const struct plan *plan);
void noh__loop_raise(struct buffer *failure); /* NULL does nothing */

/* Leaves the strand's gathered sends with its work. */
void noh__batch_file(struct strand *strand);

/* Leaves with the work what the thread has kept since noh__borrows.kept had that count. */
void noh__keepsake_file(struct work *work, size_t kept);

/* For work that has ended: takes over what its passes kept, and makes its sends in order, or adds
 * them to those of the pass here. */
void noh__work_conclude(struct work *work);

/* fork.c */

/* Ends the strand's innermost fork, whose call here has failed. */
void noh__fork_abandon(struct strand *strand);

/* sum.c: the sums, with any of the processor's instruction sets. */

struct instruction_set;
double noh__sum_doubles(const struct instruction_set *set, const double *items, size_t count);
float noh__sum_floats(const struct instruction_set *set, const float *items, size_t count);

/* later.c: ends a detached loop, after its last piece. */
void noh__later_end(struct loop *loop, struct task_stack *stack);

#endif
