/* Both kinds of run queue: each runnable and each task runs once, sees what its maker wrote, and is
 * seen by whoever waits for it. */
#include "fixtures.h"

#include "par/loop.h"

/* The actors' queues. The scheduler is closing, so a worker that finds nothing leaves. */

void actor_queues(void) {
  model_cpus = 1; /* nobody spins */
  model_set_clock_step(MICROSECONDS(600));
  struct crew *crew = crew_new(2);
  struct worker *owner = &crew->sched.workers[0];
  atomic_init(&crew->sched.phase, SCHED_CLOSING);
  noh__worker_first(owner);
  os_thread *thief = model_start(be_a_worker, &crew->sched.workers[1]);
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

/* Chains of chores that count as quick, so that a thief takes them on trial and may hand them back.
 */

enum { LAPS = 6, LAPPERS = 4 };

struct lapper {
  struct chore chore;
  int laps;
};

static void run_lap(struct chore *chore, struct worker *worker) {
  counter_add(&worker->messages, 100000);
  struct lapper *lapper = (struct lapper *)chore;
  if (++lapper->laps == LAPS)
    return;
  lapper[1] = (struct lapper){{.run = run_lap}, lapper->laps};
  worker_activate(worker, &lapper[1], model_choose(4) == 0);
}

void balance(void) {
  choose_machine();
  struct crew *crew = crew_new(2 + model_choose(2));
  struct lapper(*tracks)[LAPS] = malloc(LAPPERS * sizeof *tracks);
  crew_start(crew);
  for (int i = 0; i < LAPPERS; i++) {
    tracks[i][0] = (struct lapper){{.run = run_lap}, 0};
    EXPECT(noh__sched_inject(&crew->sched, &tracks[i][0]));
  }
  crew_stop(crew);
  for (int i = 0; i < LAPPERS; i++)
    EXPECT(tracks[i][LAPS - 1].laps == LAPS);
  free(tracks);
  crew_free(crew);
}

/* The loops' stacks of offers. */

struct piece {
  struct job job;
  int runs[2];
};

/* The last to leave a detached job frees it. */
static void run_task(struct task task) {
  struct piece *piece = (struct piece *)task.job;
  piece->runs[task.lo]++;
  if (noh__job_leave(task.job)) {
    EXPECT(piece->runs[0] == 1 && piece->runs[1] == 1);
    free(piece);
  }
}

static struct task_stack *claim_to_steal(struct sched *sched) {
  struct task_stack *own = noh__stack_claim(sched, NULL);
  own->credit = 1; /* so it does not wait for an offer to ripen */
  return own;
}

static void steal_one(void *sched) {
  struct task_stack *own = claim_to_steal(sched);
  struct task task;
  if (noh__task_steal(sched, own, NULL, &task))
    run_task(task);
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

void task_stacks(void) {
  struct crew *crew = crew_new(1);
  os_thread *thief = model_start(steal_one, &crew->sched);
  struct task_stack *stack = noh__stack_claim(&crew->sched, NULL);
  offer_and_take_back(&crew->sched, stack, 2);
  noh__stack_return(stack, NULL);
  model_join(thief);
  crew_free(crew);
}

/* A thief that waits for another job pins a slot only to look, and leaves the offer there. */

struct onlooker {
  struct sched *sched;
  struct task_stack *own;
};

static void look_twice(void *argument) {
  static const struct job another;
  const struct onlooker *onlooker = argument;
  struct task task;
  for (int looks = 0; looks < 2; looks++)
    EXPECT(!noh__task_steal(onlooker->sched, onlooker->own, &another, &task));
}

void pinned_slots(void) {
  struct crew *crew = crew_new(1);
  struct task_stack *stack = noh__stack_claim(&crew->sched, NULL);
  struct onlooker onlooker = {&crew->sched, claim_to_steal(&crew->sched)};
  os_thread *thread = model_start(look_twice, &onlooker);
  offer_and_take_back(&crew->sched, stack, 1);
  model_join(thread);
  crew_free(crew);
}

static void run_loose_task(void *sched) {
  struct task task;
  EXPECT(noh__task_take_loose(sched, NULL, &task));
  run_task(task);
}

void loose_tasks(void) {
  struct crew *crew = crew_new(1);
  struct piece *piece = malloc(sizeof *piece);
  *piece = (struct piece){.job.kind = JOB_DETACHED};
  for (size_t i = 0; i < 2; i++)
    noh__task_let_loose(&crew->sched, (struct task){&piece->job, i, i + 1});
  os_thread *other = model_start(run_loose_task, &crew->sched);
  run_loose_task(&crew->sched);
  model_join(other);
  crew_free(crew);
}

/* The whole runtime. A plain thread's first pass waits for its last, which only a worker that has
 * noticed the loop can run. */

enum { PASSES = 3 };

struct loop_data {
  int runs[PASSES];
  struct gate last_ran;
};

static void count_run(void *runs) { ++*(int *)runs; }

static void run_pass(size_t lo, size_t hi, void *argument) {
  struct loop_data *data = argument;
  EXPECT(hi == lo + 1);
  int other = 0;
  noh_par_fork(count_run, &data->runs[lo], count_run, &other);
  EXPECT(other == 1);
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
