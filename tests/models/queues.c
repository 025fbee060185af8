/* Both kinds of run queue: each runnable and each task runs once, sees what its maker wrote, and is
 * seen by whoever waits for it. */
#include "fixtures.h"

#include "par/loop.h"

/* The actors' queues. The scheduler is closing, so a worker that finds nothing leaves. */

static void work_and_leave(void *worker) {
  noh__worker_first(worker);
  run_chores(worker);
}

void actor_queues(void) {
  model_cpus = 1; /* nobody spins */
  model_set_clock_step(MICROSECONDS(600));
  struct crew *crew = crew_new(2);
  struct worker *owner = &crew->sched.workers[0];
  atomic_init(&crew->sched.phase, SCHED_CLOSING);
  noh__worker_first(owner);
  os_thread *thief = model_start(work_and_leave, &crew->sched.workers[1]);
  struct chore chores[3];
  unsigned count = 1 + model_choose(3); /* the slot, the queue, and the fresh ones */
  for (unsigned i = 0; i < count; i++) {
    chores[i] = (struct chore){0};
    worker_activate(owner, &chores[i], i == 2);
  }
  run_chores(owner);
  model_join(thief);
  for (unsigned i = 0; i < count; i++)
    EXPECT(chores[i].runs == 1);
  crew_free(crew);
}

/* The loops' stacks of offers. */

struct piece {
  struct job job;
  int runs[2];
};

struct theft {
  struct sched *sched;
  const struct job *within;
};

static void steal_one(void *argument) {
  const struct theft *theft = argument;
  struct task_stack *own = noh__stack_claim(theft->sched, NULL);
  own->credit = 1; /* so it does not wait for an offer to ripen */
  struct task task;
  if (noh__task_steal(theft->sched, own, theft->within, &task)) {
    EXPECT(!theft->within);
    ((struct piece *)task.job)->runs[task.lo]++;
    noh__job_leave(task.job);
  }
  noh__stack_return(own, NULL);
}

static void offer_and_take_back(struct sched *sched, struct task_stack *stack, size_t count) {
  struct piece *piece = malloc(sizeof *piece);
  *piece = (struct piece){0};
  for (size_t i = 0; i < count; i++) {
    stack->slots[i].lo = i;
    stack_offer(stack, i, &piece->job);
  }
  for (size_t i = count; i-- > 0;)
    if (stack_take_back(stack, i, &piece->job))
      piece->runs[i]++;
  job_wait(sched, stack, &piece->job);
  EXPECT(piece->runs[0] == 1 && piece->runs[1] == (count == 2));
  free(piece);
}

/* The thief is idle, or waits for another job, and then only pins a slot to look. */
void task_stacks(void) {
  static const struct job another;
  struct crew *crew = crew_new(1);
  struct theft theft = {&crew->sched, model_choose(2) ? &another : NULL};
  os_thread *thief = model_start(steal_one, &theft);
  struct task_stack *stack = noh__stack_claim(&crew->sched, NULL);
  offer_and_take_back(&crew->sched, stack, 2);
  noh__stack_return(stack, NULL);
  model_join(thief);
  crew_free(crew);
}

/* The whole runtime. A plain thread's first pass waits for its last, which only a worker that has
 * noticed the loop can run. */

enum { PASSES = 3 };

struct loop_data {
  int runs[PASSES];
  struct gate last_ran;
};

static void run_pass(size_t lo, size_t hi, void *argument) {
  struct loop_data *data = argument;
  EXPECT(hi == lo + 1);
  data->runs[lo]++;
  if (lo == 0)
    gate_await(&data->last_ran);
  if (lo == PASSES - 1)
    gate_open(&data->last_ran);
}

void loops_on_workers(void) {
  noh_runtime *runtime = runtime_with_workers(1 + model_choose(2));
  for (int round = 0; round < 2; round++) {
    struct loop_data data = {0};
    noh_par_range(0, PASSES, 1, run_pass, &data);
    for (int i = 0; i < PASSES; i++)
      EXPECT(data.runs[i] == 1);
  }
  end_runtime(runtime);
}
