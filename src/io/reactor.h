/* The I/O thread. It runs a libuv loop, which no other thread may touch: they post errands. */
#ifndef NOH_IO_REACTOR_H
#define NOH_IO_REACTOR_H

#include "base/check.h"
#include "base/list.h"

#include <noh/detail/outside.h>
#include <uv.h>

struct errand {
  struct link link; /* under the reactor's lock */
  void (*run)(struct errand *errand);
};

struct reactor {
  noh_service_ *service;
  uv_loop_t uv;
  uv_handle_t *rounds; /* the stand-in's, if there is one; it is closed with the loop */

  uv_mutex_t lock; /* guards the rest */
  uv_async_t bell;
  struct link errands;
  void *thread; /* NULL until it has started */
  bool stopping;
};

static inline void mutex_init(uv_mutex_t *mutex) {
  if (uv_mutex_init(mutex) != 0)
    noh_panic("out of memory for a lock");
}

static inline void errand_init(struct errand *errand, void (*run)(struct errand *)) {
  list_init(&errand->link);
  errand->run = run;
}

void noh__reactor_init(struct reactor *reactor, noh_service_ *service);
void noh__reactor_destroy(struct reactor *reactor);

/* Starts the thread unless it runs. Returns 0 or an errno value. */
int noh__reactor_start(struct reactor *reactor);

/* Runs what was posted, and waits until the handles that this closes have gone. */
void noh__reactor_stop(struct reactor *reactor);

/* Posting an errand that waits already does nothing. Returns false if the loop has stopped. */
bool noh__reactor_post(struct reactor *reactor, struct errand *errand);
void noh__reactor_withdraw(struct reactor *reactor, struct errand *errand);

/* Waits until all that was posted has run, unless the caller is an I/O thread. */
void noh__reactor_flush(struct reactor *reactor);

#endif
