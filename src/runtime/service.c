/* The place that noh's other libraries have in a runtime. */
#include "runtime/runtime.h"

#include "base/hooks.h"
#include "runtime/service.h"

noh_service_ *noh_service_get_(noh_service_ *(*make)(void)) {
  noh_runtime *runtime = runtime_here();
  noh__runtime_check_fork(runtime);
  struct services *services = &runtime->services;
  lock_take(&services->lock);
  noh_service_ *service = services->first;
  while (service && service->make != make)
    service = service->next;
  if (!service && !services->stopped) {
    service = make();
    service->runtime = runtime;
    service->make = make;
    service->next = services->first;
    services->first = service;
  }
  lock_give(&services->lock);
  return service;
}

void noh__services_stop(noh_runtime *runtime) {
  struct services *services = &runtime->services;
  lock_take(&services->lock);
  noh_service_ *service = services->first;
  services->first = NULL;
  services->stopped = true;
  lock_give(&services->lock);
  noh__sched_await_interrupts(&runtime->sched);
  while (service) {
    noh_service_ *next = service->next;
    service->stop(service);
    service = next;
  }
}

void noh_service_hold_(noh_service_ *service) {
  noh__sched_hold(&service->runtime->sched, worker_in(service->runtime));
}

void noh_service_unhold_(noh_service_ *service) {
  noh__sched_unhold(&service->runtime->sched, worker_in(service->runtime));
}

void noh_service_log_(const noh_service_ *service, const char *line) {
  noh__log(&service->runtime->options, "%s", line);
}

static void count_threads(noh_runtime *runtime, int change) {
  lock_take(&runtime->services.lock);
  runtime->services.threads += (unsigned)change;
  lock_give(&runtime->services.lock);
}

unsigned noh__services_threads(noh_runtime *runtime) {
  lock_take(&runtime->services.lock);
  unsigned threads = runtime->services.threads;
  lock_give(&runtime->services.lock);
  return threads;
}

int noh_service_start_thread_(noh_service_ *service, void **thread, void (*main)(void *),
                              void *argument, const char *name) {
  os_thread *started;
  int error = noh__os_thread_start(&started, main, argument, 0, name);
  *thread = started;
  if (error == 0)
    count_threads(service->runtime, 1);
  return error;
}

void noh_service_join_thread_(noh_service_ *service, void *thread) {
  count_threads(service->runtime, -1);
  noh__os_thread_join(thread);
}

bool noh_service_has_workers_(const noh_service_ *service) { return service->runtime->started > 0; }

void noh_service_set_poller_(noh_service_ *service, noh_poller_ *poller) {
  noh__sched_set_poller(&service->runtime->sched, poller);
}

void noh_service_feed_(noh_service_ *service) { noh__sched_feed(&service->runtime->sched); }

bool noh_service_stand_in_(noh_service_ *service) {
  return noh__sched_stand_in(&service->runtime->sched);
}
