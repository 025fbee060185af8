/* Bounded pools of threads, for work that blocks. libuv's own pool is one for the whole process,
 * and has a size that is fixed at its first use.
 *
 * A job is lent to its pool until it has run, and holds the runtime open for as long. */
#ifndef NOH_IO_POOL_H
#define NOH_IO_POOL_H

#include "io/reactor.h"

struct io;

struct pool {
  noh_service_ *service;
  const char *name;

  uv_mutex_t lock; /* guards the rest, and its lanes and the places of its jobs */
  uv_cond_t stirred;
  struct link queue;
  size_t queued;
  void **threads;
  unsigned started;
  unsigned busy;
  unsigned limit;
  bool stopping;
};

/* Jobs that run one at a time, in order. */
struct lane {
  struct link waiting;
  bool taken; /* one of them runs, or is in the pool's queue */
};

struct job;

/* All but `run` may be NULL. */
struct job_type {
  const char *name;
  unsigned flags;                 /* NOH_OUTSIDE_... */
  int (*run)(struct job *job);    /* on the pool; returns 0 or an errno value */
  void (*after)(struct job *job); /* once, on any thread, when it has run or never will */
  void (*destroy)(struct job *job);
};

enum job_place { JOB_IN_LANE, JOB_IN_QUEUE, JOB_BEGUN };

struct job {
  const struct job_type *type;
  void *value; /* the start of its operation */
  const char *name;
  char *subject; /* for an error's words; the job frees it */
  struct io *io; /* counted, once it is submitted */
  struct pool *pool;
  struct lane *lane;
  struct link link;
  enum job_place place;
  int outcome;
};

static inline size_t aligned_size(size_t size) {
  return (size + NOH_MAX_ALIGN - 1) / NOH_MAX_ALIGN * NOH_MAX_ALIGN;
}

/* A zeroed block of `size` that begins with a job, beside room for a value. */
void *noh__job_new(const struct job_type *type, size_t size, size_t value_size);

/* Returns its future. `lane` may be NULL. So may `io`, which cancels the job. */
void *noh__job_submit(struct job *job, struct io *io, unsigned pool_kind, struct lane *lane);

/* In place of submitting it. */
void *noh__job_refuse(struct job *job, int error);

void noh__jobs_init(struct pool *pool, noh_service_ *service, const char *name);
void noh__jobs_limit(struct pool *pool, unsigned threads);

/* Runs what was submitted, and joins the threads. */
void noh__jobs_stop(struct pool *pool);
void noh__jobs_destroy(struct pool *pool);

#endif
