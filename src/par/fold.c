/* A fold. Each run has a value of its own, which one thread at a time adds to, a step at a time.
 * The loop's indices are those steps. They are fixed like the runs, so the user's function is
 * called alike on every schedule, and even code that reorders its additions gives the same bits. */
#include "par/loop.h"

#include <string.h>

enum { MAX_RUNS = 1024, MAX_STEPS_PER_RUN = 64 };

struct fold {
  size_t lo;
  size_t count;
  size_t step;        /* indices */
  unsigned run_shift; /* a run is 2^run_shift steps */
  size_t runs;
  noh_par_adder *add;
  noh_par_joiner *join;
  void *data;
  void *total;
  size_t size;
  char *values;
};

static void add_steps(size_t lo, size_t hi, void *data) {
  const struct fold *fold = data;
  for (size_t step = lo; step < hi; step++) {
    size_t run = step >> fold->run_shift;
    void *value = fold->values + run * fold->size;
    if (step == run << fold->run_shift && value != fold->total)
      memcpy(value, fold->total, fold->size);
    size_t from = step * fold->step;
    size_t length = fold->count - from < fold->step ? fold->count - from : fold->step;
    fold->add(fold->lo + from, fold->lo + from + length, fold->data, value);
  }
}

/* A pass, since the user's join may fail or send like any other. */
static void join_runs(size_t lo, size_t hi, void *data) {
  (void)lo, (void)hi;
  const struct fold *fold = data;
  for (size_t gap = 1; gap < fold->runs; gap *= 2)
    for (size_t i = 0; i + gap < fold->runs; i += 2 * gap)
      fold->join(fold->values + i * fold->size, fold->values + (i + gap) * fold->size, fold->data);
  memcpy(fold->total, fold->values, fold->size);
}

static void cut(struct fold *fold) {
  size_t run = LEAST_GRAIN;
  while ((fold->count - 1) / run >= MAX_RUNS)
    run *= 2;
  fold->runs = (fold->count - 1) / run + 1;
  fold->step = run / MAX_STEPS_PER_RUN < LEAST_GRAIN ? LEAST_GRAIN : run / MAX_STEPS_PER_RUN;
  fold->run_shift = lowest_bit(run / fold->step);
}

void noh_par_fold(size_t lo, size_t hi, noh_par_adder *add, noh_par_joiner *join, void *data,
                  void *total, size_t size) {
  if (!add || !join || !total || size == 0 || size > SIZE_MAX / MAX_RUNS)
    noh_panic("a fold needs its two functions, and a total with its size");
  if (lo >= hi)
    return;
  struct fold fold = {.lo = lo,
                      .count = hi - lo,
                      .add = add,
                      .join = join,
                      .data = data,
                      .total = total,
                      .size = size};
  cut(&fold);
  fold.values = fold.runs > 1 ? pool_alloc(fold.runs * size) : total;

  struct plan plan = noh__plan_each(0, (fold.count - 1) / fold.step + 1, add_steps, &fold);
  plan.slice = MAX_STEPS_PER_RUN / 2;
  plan.grain = plan.unit = (size_t)1 << fold.run_shift;
  struct buffer *failure = noh__loop_run(&plan);
  if (fold.runs > 1) {
    plan = noh__plan_each(0, 1, join_runs, &fold);
    failure = failure ? failure : noh__loop_run(&plan);
    pool_free(fold.values, fold.runs * size);
  }
  noh__loop_raise(failure);
}
