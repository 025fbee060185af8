/* What libnoh-io keeps for one runtime.
 *
 * channel.h   sockets, signals and processes, and the operations that wait on them
 * backend.h   where a channel's bytes and its readiness come from
 * pool.h      work that blocks: files, name look-ups and declared calls
 * reactor.h   the I/O thread
 * system.h    what differs between operating systems
 *
 * Every operation begins in noh__channel_new, noh__operation_submit or noh__job_submit, and has a
 * name there. Locks are taken in the order: io, a channel, the reactor. Whoever has one channel's
 * lock may try another's, but never waits for it. */
#ifndef NOH_IO_SERVICE_H
#define NOH_IO_SERVICE_H

#include "io/pool.h"
#include "io/reactor.h"
#include "io/system.h"

#include <noh/detail/outside.h>
#include <noh/io.h>

enum pool_kind { POOL_BLOCKING, POOL_FILES, POOL_KINDS };

struct io {
  noh_service_ service;
  _Atomic size_t count; /* the runtime, and each channel, file and job, which may outlive that */
  unsigned forks;
  struct pool pools[POOL_KINDS];
  struct reactor reactor;
  struct brood *brood; /* the I/O thread's */

  uv_mutex_t lock; /* guards the rest */
  bool portable;
  bool stopped;
  struct epoller *epoller; /* constant once it is set */
  struct slab *slabs;
  struct channel *spare;
};

/* The current runtime's, or NULL if that has stopped. */
struct io *noh__io_here(void);

struct io *noh__io_retain(struct io *io);
void noh__io_release(struct io *io);

/* In the child of a fork, the parent's resources are left alone, and using one is a panic. */
static inline bool io_inherited(const struct io *io) { return io->forks != noh_outside_forks_(); }
_Noreturn void noh__io_used_after_fork(void);

static inline void io_refuse_inherited(const struct io *io) {
  if (UNLIKELY(io_inherited(io)))
    noh__io_used_after_fork();
}

/* In a simulation, says that the run cannot be replayed. `io` may be NULL. */
void noh__io_name_outsider(struct io *io, const char *what);

/* The outcome of an operation is 0, an errno value, or this. */
enum { END_OF_STREAM = -1 };

/* Completes an operation. `subject`, such as a path, may be NULL. */
void noh__io_finish(void *operation, int outcome, const char *name, const char *subject);

/* A future that is complete already. */
void *noh__io_settled(int outcome, const char *name, const char *subject);

/* Panics unless the reserved part of the options called `name` is all zeros. */
void noh__io_check_reserved(const char *name, const void *reserved, size_t size);

/* Zeroed. It panics in place of returning NULL. */
void *noh__io_alloc(size_t size);
char *noh__io_copy_text(const char *text); /* NULL gives NULL */

#endif
