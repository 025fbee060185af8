/* How a worker divides its time between tasks and actors.
 *
 * An idle worker prefers a task. Between its pieces it looks for actors that wait, here or behind a
 * worker that is stuck in a turn, and if there are any it lets the rest of the task loose. A busy
 * worker takes up a loose task when the actors have had as long as its last task had. */
#include "sched/internal.h"

#include "mem/pool.h"

#define TASK_TURN MICROSECONDS(100)   /* a task keeps the worker from actors for this long */
#define TASK_ROUND MICROSECONDS(2000) /* and from a loop that nobody else would run */
#define LOOK_EVERY MICROSECONDS(400)

struct loose_task {
  struct link link;
  struct task task;
};

static void count_loose(struct tasks *tasks, size_t change) {
  /* Relaxed: written under the lock; see sched_loose. */
  atomic_store_explicit(&tasks->loose,
                        atomic_load_explicit(&tasks->loose, memory_order_relaxed) + change,
                        memory_order_relaxed);
}

void noh__task_let_loose(struct sched *sched, struct task task) {
  struct tasks *tasks = &sched->tasks;
  struct loose_task *loose = pool_alloc(sizeof *loose);
  loose->task = task;
  job_count_task(task.job);
  lock_take(&sched->lock);
  list_append(task.job->kind & JOB_DETACHED ? &tasks->detached : &tasks->attended, &loose->link);
  count_loose(tasks, 1);
  noh__sched_unlock_and_rouse(sched);
}

static struct loose_task *find_loose(struct link *list, const struct job *job) {
  for (struct link *link = list->next; link != list; link = link->next) {
    struct loose_task *loose = CONTAINER_OF(link, struct loose_task, link);
    if (!job || loose->task.job == job)
      return loose;
  }
  return NULL;
}

bool noh__task_take_loose(struct sched *sched, const struct job *job, struct task *task) {
  struct tasks *tasks = &sched->tasks;
  if (sched_loose(sched) == 0)
    return false;
  lock_take(&sched->lock);
  struct loose_task *loose = job ? NULL : find_loose(&tasks->detached, NULL);
  if (!loose)
    loose = find_loose(&tasks->attended, job);
  if (loose) {
    list_remove(&loose->link);
    count_loose(tasks, (size_t)-1);
  }
  lock_give(&sched->lock);
  if (!loose)
    return false;
  *task = loose->task;
  pool_free(loose, sizeof *loose);
  return true;
}

bool noh__worker_find_task(struct worker *worker) {
  struct sched *sched = worker->sched;
  /* Relaxed: a hint, which spares a program with no loops the rest. */
  return noh__task_take_loose(sched, NULL, &worker->task) ||
         (atomic_load_explicit(&sched->tasks.stacks, memory_order_relaxed) &&
          noh__task_steal(sched, noh__worker_stack(worker), NULL, &worker->task));
}

bool noh__worker_take_up_loose(struct worker *worker) {
  uint64_t owed = earlier(worker->task_ended - worker->task_began, TASK_TURN);
  return worker->ticked >= worker->task_ended + owed &&
         noh__task_take_loose(worker->sched, NULL, &worker->task);
}

/* It keeps its own time, so that a stream of short tasks looks as often as one long one. */
static bool look_is_due(struct worker *worker, uint64_t now) {
  if (now < worker->next_look)
    return false;
  worker->next_look = now + LOOK_EVERY;
  return true;
}

void noh__worker_run_task(struct worker *worker) {
  struct sched *sched = worker->sched;
  struct task task = worker->task;
  worker->task.job = NULL;
  worker->task_began = sched_now(sched);
  if (worker->unwatched) /* its queue must not wait for a long pass */
    noh__worker_summon(worker);
  struct task_stack *stack = noh__stack_claim(sched, worker);
  noh__task_perform(sched, stack, task, worker);
  noh__stack_return(stack, worker);
  worker->task_ended = sched_now(sched);
  if (!worker_has_work(worker) && look_is_due(worker, worker->task_ended))
    noh__worker_look(worker, worker->task_ended);
}

static bool detached_tasks_wait(struct sched *sched) {
  if (sched_loose(sched) == 0)
    return false;
  lock_take(&sched->lock);
  bool waiting = !list_empty(&sched->tasks.detached);
  lock_give(&sched->lock);
  return waiting;
}

bool noh__worker_is_needed(struct worker *worker, uint64_t now) {
  struct sched *sched = worker->sched;
  if (now < worker->task_began + TASK_TURN)
    return false;
  if (sched->hosted || worker_has_actors(worker) || wheel_due(&worker->wheel) <= now)
    return true;
  if (!look_is_due(worker, now))
    return false;
  return (now >= worker->task_began + TASK_ROUND && detached_tasks_wait(sched)) ||
         noh__worker_look(worker, now) == TOOK_WORK;
}
