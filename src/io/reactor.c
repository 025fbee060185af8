#include "io/reactor.h"

#include "io/system.h"

static _Thread_local bool on_io_thread;

static void run_errands(uv_async_t *bell) {
  struct reactor *reactor = CONTAINER_OF(bell, struct reactor, bell);
  uv_mutex_lock(&reactor->lock);
  while (!list_empty(&reactor->errands)) {
    struct errand *errand = CONTAINER_OF(list_take_first(&reactor->errands), struct errand, link);
    uv_mutex_unlock(&reactor->lock);
    errand->run(errand);
    uv_mutex_lock(&reactor->lock);
  }
  if (reactor->stopping) {
    uv_close((uv_handle_t *)&reactor->bell, NULL);
    if (reactor->rounds)
      uv_close(reactor->rounds, NULL);
  }
  uv_mutex_unlock(&reactor->lock);
}

static void close_loop(struct reactor *reactor) {
  uv_run(&reactor->uv, UV_RUN_DEFAULT);
  uv_loop_close(&reactor->uv);
}

static void thread_main(void *reactor) {
  on_io_thread = true;
  close_loop(reactor);
}

void noh__reactor_init(struct reactor *reactor, noh_service_ *service) {
  reactor->service = service;
  mutex_init(&reactor->lock);
  list_init(&reactor->errands);
}

void noh__reactor_destroy(struct reactor *reactor) { uv_mutex_destroy(&reactor->lock); }

static int start(struct reactor *reactor) {
  int error = noh__system_prepare();
  if (error || (error = noh__errno_of(uv_loop_init(&reactor->uv))))
    return error;
  if ((error = noh__errno_of(uv_async_init(&reactor->uv, &reactor->bell, run_errands))) == 0) {
    error = noh_service_start_thread_(reactor->service, &reactor->thread, thread_main, reactor,
                                      "noh-io");
    if (error == 0)
      return 0;
    reactor->thread = NULL;
    uv_close((uv_handle_t *)&reactor->bell, NULL);
  }
  close_loop(reactor);
  return error;
}

int noh__reactor_start(struct reactor *reactor) {
  uv_mutex_lock(&reactor->lock);
  int error = reactor->thread ? 0 : start(reactor);
  uv_mutex_unlock(&reactor->lock);
  return error;
}

void noh__reactor_stop(struct reactor *reactor) {
  uv_mutex_lock(&reactor->lock);
  reactor->stopping = true;
  void *thread = reactor->thread;
  if (thread)
    uv_async_send(&reactor->bell);
  uv_mutex_unlock(&reactor->lock);
  if (thread)
    noh_service_join_thread_(reactor->service, thread);
}

bool noh__reactor_post(struct reactor *reactor, struct errand *errand) {
  uv_mutex_lock(&reactor->lock);
  bool runs = reactor->thread && !reactor->stopping;
  if (runs && list_empty(&errand->link)) {
    if (list_empty(&reactor->errands))
      uv_async_send(&reactor->bell);
    list_append(&reactor->errands, &errand->link);
  }
  uv_mutex_unlock(&reactor->lock);
  return runs;
}

void noh__reactor_withdraw(struct reactor *reactor, struct errand *errand) {
  uv_mutex_lock(&reactor->lock);
  list_remove(&errand->link);
  uv_mutex_unlock(&reactor->lock);
}

struct flush {
  struct errand errand;
  uv_sem_t done;
};

static void end_flush(struct errand *errand) { uv_sem_post(&((struct flush *)errand)->done); }

void noh__reactor_flush(struct reactor *reactor) {
  struct flush flush;
  if (on_io_thread || uv_sem_init(&flush.done, 0) != 0)
    return;
  errand_init(&flush.errand, end_flush);
  if (noh__reactor_post(reactor, &flush.errand))
    uv_sem_wait(&flush.done);
  uv_sem_destroy(&flush.done);
}
