#include "io/service.h"

#include <stdlib.h>

void noh__jobs_init(struct pool *pool, noh_service_ *service, const char *name) {
  pool->service = service;
  pool->name = name;
  mutex_init(&pool->lock);
  if (uv_cond_init(&pool->stirred) != 0)
    noh_panic("out of memory for a condition variable");
  list_init(&pool->queue);
}

void noh__jobs_destroy(struct pool *pool) {
  uv_cond_destroy(&pool->stirred);
  uv_mutex_destroy(&pool->lock);
  free(pool->threads);
}

static void enqueue(struct pool *pool, struct job *job) {
  job->place = JOB_IN_QUEUE;
  list_append(&pool->queue, &job->link);
  pool->queued++;
}

/* For a job that has left the queue: the next of its lane takes its place. */
static void pass_lane_on(struct pool *pool, struct lane *lane) {
  if (lane && (lane->taken = !list_empty(&lane->waiting)))
    enqueue(pool, CONTAINER_OF(list_take_first(&lane->waiting), struct job, link));
}

static void call_after(struct job *job) {
  if (job->type->after)
    job->type->after(job);
}

/* Between two sections under the lock. */
static void run(struct pool *pool, struct job *job) {
  job->outcome = job->type->run(job);
  if (!noh_service_simulator_(pool->service)) /* which lets the job's borrows go itself */
    noh_step_end();
  if (job->lane) {
    uv_mutex_lock(&pool->lock);
    pass_lane_on(pool, job->lane);
    uv_mutex_unlock(&pool->lock);
  }
  call_after(job);
  noh_outside_wake_(job->value);
  noh_service_unhold_(pool->service);
}

/* Under the lock, which it gives up meanwhile. */
static void take_and_run(struct pool *pool, struct link *link) {
  struct job *job = CONTAINER_OF(link, struct job, link);
  list_remove(link);
  job->place = JOB_BEGUN;
  pool->queued--;
  pool->busy++;
  uv_mutex_unlock(&pool->lock);
  run(pool, job);
  uv_mutex_lock(&pool->lock);
  pool->busy--;
}

static void thread_main(void *argument) {
  struct pool *pool = argument;
  noh_runtime_use(pool->service->runtime);
  uv_mutex_lock(&pool->lock);
  for (;;) {
    if (pool->queued > 0 && pool->busy < pool->limit) {
      take_and_run(pool, pool->queue.next);
    } else if (pool->stopping) {
      break; /* if jobs are left, so is a busy thread */
    } else {
      uv_cond_wait(&pool->stirred, &pool->lock);
    }
  }
  uv_mutex_unlock(&pool->lock);
}

static void run_any(void *argument);

static void run_one_soon(struct pool *pool, const noh_simulator_ *simulator) {
  simulator->after(pool->service, simulator->below(NOH_US(200)), run_any, pool);
}

/* A simulation has this called for each job, in place of threads. It runs one of those that the
 * threads would have begun, which may have ended first. It comes here again while a job waits. */
static void run_any(void *argument) {
  struct pool *pool = argument;
  const noh_simulator_ *simulator = noh_service_simulator_(pool->service);
  uv_mutex_lock(&pool->lock);
  bool left = false;
  if (pool->queued > 0 && pool->busy < pool->limit) {
    uint32_t threads = pool->limit - pool->busy;
    uint32_t begun = pool->queued < threads ? (uint32_t)pool->queued : threads;
    struct link *link = pool->queue.next;
    for (uint32_t skips = simulator->below(begun); skips > 0; skips--)
      link = link->next;
    take_and_run(pool, link);
    left = pool->queued > 0;
  }
  uv_mutex_unlock(&pool->lock);
  if (left) /* they may have found no thread meanwhile */
    run_one_soon(pool, simulator);
}

/* Under the lock: starts threads until there is one for each of `jobs` that may run. */
static int staff(struct pool *pool, size_t jobs) {
  if (jobs == 0 || noh_service_simulator_(pool->service))
    return 0;
  if (!pool->threads && jobs > 0)
    pool->threads = noh__io_alloc(NOH_MAX_POOL_THREADS * sizeof *pool->threads);
  int error = 0;
  while (!error && pool->started < pool->limit && pool->started < jobs) {
    error = noh_service_start_thread_(pool->service, &pool->threads[pool->started], thread_main,
                                      pool, pool->name);
    pool->started += error == 0;
  }
  return pool->started > 0 ? 0 : error;
}

void noh__jobs_limit(struct pool *pool, unsigned threads) {
  uv_mutex_lock(&pool->lock);
  pool->limit = threads;
  if (!pool->stopping)
    (void)staff(pool, pool->busy + pool->queued);
  uv_cond_broadcast(&pool->stirred);
  uv_mutex_unlock(&pool->lock);
}

void noh__jobs_stop(struct pool *pool) {
  uv_mutex_lock(&pool->lock);
  pool->stopping = true;
  uv_cond_broadcast(&pool->stirred);
  uv_mutex_unlock(&pool->lock);
  for (unsigned i = 0; i < pool->started; i++)
    noh_service_join_thread_(pool->service, pool->threads[i]);
}

/* An operation is the value, then the job, and last a pointer to the job. */
static struct job **job_pointer(void *operation) {
  return (struct job **)(void *)((char *)operation + noh_outside_size_(operation)) - 1;
}

static struct job *job_of(void *operation) { return *job_pointer(operation); }

static void woken(void *operation) {
  const struct job *job = job_of(operation);
  noh__io_finish(operation, job->outcome, job->name, job->subject);
}

static bool cancel(void *operation) {
  struct job *job = job_of(operation);
  struct pool *pool = job->pool;
  if (io_inherited(job->io))
    return false;
  uv_mutex_lock(&pool->lock);
  bool dropped = job->place != JOB_BEGUN;
  if (dropped) {
    list_remove(&job->link);
    if (job->place == JOB_IN_QUEUE) {
      pool->queued--;
      pass_lane_on(pool, job->lane);
    }
    noh_service_unhold_(pool->service); /* the lock keeps the runtime from going */
  }
  uv_mutex_unlock(&pool->lock);
  if (dropped) {
    noh_outside_take_back_(operation);
    call_after(job);
  }
  return true;
}

static void destroy(void *operation) {
  struct job *job = job_of(operation);
  if (job->type->destroy)
    job->type->destroy(job);
  free(job->subject);
  if (job->io)
    noh__io_release(job->io);
}

void *noh__job_new(const struct job_type *type, size_t size, size_t value_size) {
  static const noh_outside_type_ outside = {.woken = woken, .cancel = cancel, .destroy = destroy};
  size_t room = aligned_size(value_size);
  char *operation =
      noh_outside_new_(&outside, room + aligned_size(size) + NOH_MAX_ALIGN, type->flags);
  struct job *job = (void *)(operation + room);
  *job_pointer(operation) = job;
  job->type = type;
  job->value = operation;
  job->name = type->name;
  return job;
}

void *noh__job_refuse(struct job *job, int error) {
  noh_future *future = noh_outside_future_(job->value);
  call_after(job);
  noh__io_finish(job->value, error, job->name, job->subject);
  return future;
}

void *noh__job_submit(struct job *job, struct io *io, unsigned pool_kind, struct lane *lane) {
  if (!io)
    return noh__job_refuse(job, ECANCELED);
  io_refuse_inherited(io);
  struct pool *pool = &io->pools[pool_kind];
  job->io = noh__io_retain(io);
  job->pool = pool;
  job->lane = lane;
  uv_mutex_lock(&pool->lock);
  bool follows = lane && lane->taken;
  int error = pool->stopping ? ECANCELED : follows ? 0 : staff(pool, pool->busy + pool->queued + 1);
  if (error) {
    uv_mutex_unlock(&pool->lock);
    return noh__job_refuse(job, error);
  }
  noh_service_hold_(pool->service);
  noh_outside_lend_(job->value);
  if (follows)
    list_append(&lane->waiting, &job->link);
  else
    enqueue(pool, job);
  if (lane)
    lane->taken = true;
  uv_mutex_unlock(&pool->lock);
  noh_future *future = noh_outside_future_(job->value);
  const noh_simulator_ *simulator = noh_service_simulator_(pool->service);
  if (simulator)
    run_one_soon(pool, simulator);
  else if (!follows)
    uv_cond_signal(&pool->stirred);
  return future;
}
