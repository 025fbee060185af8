#include "io/service.h"

#include "io/channel.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_BLOCKING_THREADS = 16, DEFAULT_FILE_THREADS = 4 };

void *noh__io_alloc(size_t size) {
  void *block = calloc(1, size);
  if (!block)
    noh_panic("out of memory for %zu bytes", size);
  return block;
}

char *noh__io_copy_text(const char *text) {
  size_t size = text ? strlen(text) + 1 : 0;
  return text ? memcpy(noh__io_alloc(size), text, size) : NULL;
}

void noh__io_check_reserved(const char *name, const void *reserved, size_t size) {
  for (const char *byte = reserved; size > 0; size--)
    if (*byte++ != 0)
      noh_panic("%s has a reserved field set: zero the struct, or use a later noh", name);
}

void noh__io_used_after_fork(void) {
  noh_panic("a socket or other resource was used in the child of a fork: open it anew there");
}

void noh__io_name_outsider(struct io *io, const char *what) {
  const noh_simulator_ *simulator = io ? noh_service_simulator_(&io->service) : NULL;
  if (simulator)
    simulator->name(&io->service, what);
}

struct io *noh__io_retain(struct io *io) {
  /* Relaxed: the caller's own count keeps it, and the increment publishes nothing. */
  atomic_fetch_add_explicit(&io->count, 1, memory_order_relaxed);
  return io;
}

void noh__io_release(struct io *io) {
  /* Release and acquire: the last holder comes after every other's use. */
  if (atomic_fetch_sub_explicit(&io->count, 1, memory_order_acq_rel) > 1)
    return;
  noh__channels_free(io);
  noh__reactor_destroy(&io->reactor);
  for (unsigned kind = 0; kind < POOL_KINDS; kind++)
    noh__jobs_destroy(&io->pools[kind]);
  uv_mutex_destroy(&io->lock);
  free(io);
}

/* Closing the channels comes first, since a blocking call may wait on one. */
static void stop(noh_service_ *service) {
  struct io *io = CONTAINER_OF(service, struct io, service);
  uv_mutex_lock(&io->lock);
  io->stopped = true;
  uv_mutex_unlock(&io->lock);
  noh__channels_close(io);
  for (unsigned kind = 0; kind < POOL_KINDS; kind++)
    noh__jobs_stop(&io->pools[kind]);
  noh__reactor_stop(&io->reactor);
  noh__epoller_free(io->epoller);
  noh__io_release(io);
}

static bool environment_asks_for_libuv(void) {
  const char *wish = getenv("NOH_IO");
  if (wish && *wish && strcmp(wish, "libuv") != 0)
    noh_panic("NOH_IO is \"%.64s\", but must be \"libuv\" or empty", wish);
  return wish && *wish;
}

static void apply(struct io *io, const noh_io_options *options) {
  unsigned blocking = options->blocking_threads, files = options->file_threads;
  noh__jobs_limit(&io->pools[POOL_BLOCKING], blocking ? blocking : DEFAULT_BLOCKING_THREADS);
  noh__jobs_limit(&io->pools[POOL_FILES], files ? files : DEFAULT_FILE_THREADS);
  bool portable = environment_asks_for_libuv() || options->portable;
  uv_mutex_lock(&io->lock);
  io->portable = portable;
  uv_mutex_unlock(&io->lock);
}

static noh_service_ *make(void) {
  struct io *io = noh__io_alloc(sizeof *io);
  io->service.stop = stop;
  atomic_init(&io->count, 1);
  io->forks = noh_outside_forks_();
  mutex_init(&io->lock);
  noh__jobs_init(&io->pools[POOL_BLOCKING], &io->service, "noh-blocking");
  noh__jobs_init(&io->pools[POOL_FILES], &io->service, "noh-files");
  noh__reactor_init(&io->reactor, &io->service);
  apply(io, &(noh_io_options){0});
  return &io->service;
}

struct io *noh__io_here(void) {
  noh_service_ *service = noh_service_get_(make);
  return service ? CONTAINER_OF(service, struct io, service) : NULL;
}

void noh_io_configure(const noh_io_options *options) {
  if (!options)
    noh_panic("noh_io_configure was given no options");
  noh__io_check_reserved("noh_io_options", options->reserved, sizeof options->reserved);
  if (options->blocking_threads > NOH_MAX_POOL_THREADS ||
      options->file_threads > NOH_MAX_POOL_THREADS)
    noh_panic("noh_io_configure: a pool has at most %d threads", NOH_MAX_POOL_THREADS);
  struct io *io = noh__io_here();
  if (io)
    apply(io, options);
}

int noh_io_errno(const noh_future *future) { return noh_outside_error_(future); }

static NEVER_INLINE void fail(void *operation, int error, const char *name, const char *subject) {
  char cause[100], words[400];
  (void)snprintf(words, sizeof words, "%s%s%.256s: %s", name, subject ? " " : "",
                 subject ? subject : "", noh__error_words(error, cause, sizeof cause));
  noh_outside_finish_(operation, NOH_IO_ERROR, error, words);
}

void noh__io_finish(void *operation, int outcome, const char *name, const char *subject) {
  if (LIKELY(outcome == 0))
    noh_outside_finish_(operation, NOH_OK, 0, NULL);
  else if (outcome == END_OF_STREAM || outcome == ECANCELED)
    noh_outside_finish_(operation, outcome == ECANCELED ? NOH_CANCELLED : NOH_CLOSED, 0, NULL);
  else
    fail(operation, outcome, name, subject);
}

static void do_nothing(void *operation) { (void)operation; }

void *noh__io_settled(int outcome, const char *name, const char *subject) {
  static const noh_outside_type_ type = {.destroy = do_nothing};
  void *operation = noh_outside_new_(&type, 0, 0);
  noh__io_finish(operation, outcome, name, subject);
  return noh_outside_future_(operation);
}
