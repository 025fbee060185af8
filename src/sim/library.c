/* What the simulator offers noh's other libraries; see detail/outside.h. */
#include "sim/simulator.h"

#include "base/hooks.h"
#include "mem/pool.h"

#include <noh/detail/outside.h>

struct event {
  struct timer timer;
  noh_runtime *runtime;
  void (*happen)(void *argument);
  void *argument;
};

/* It runs as a plain thread of that runtime would, whatever this thread was doing. */
static void run(struct event *given) {
  struct event event = *given;
  pool_free(given, sizeof event);
  struct step *step = noh__thread.step;
  noh_runtime *chosen = noh__thread.chosen;
  noh__thread.step = NULL;
  noh__thread.chosen = event.runtime;
  region_close_cursor();
  struct borrow_mark borrows = borrows_begin();
  event.happen(event.argument);
  noh__borrows_end(&borrows);
  noh__borrows.floor = borrows.floor;
  noh__thread.step = step;
  noh__thread.chosen = chosen;
}

/* A blocking call may wait, and the timers that expired with its own must not wait behind it. */
static void fire(struct timer *timer) {
  struct event *event = CONTAINER_OF(timer, struct event, timer);
  noh__sched_hold(&event->runtime->sched, event->runtime->sched.workers);
  deque_push(&simulator_here()->events, event);
}

bool noh__events_run(struct simulator *simulator) {
  bool any = simulator->events.count > 0;
  while (simulator->events.count > 0) {
    struct event *event = deque_take_oldest(&simulator->events);
    struct sched *sched = &event->runtime->sched;
    run(event);
    noh__sched_unhold(sched, sched->workers);
  }
  return any;
}

static bool runs(const noh_service_ *service) {
  return simulator_runs(simulator_here(), service->runtime);
}

static void after(noh_service_ *service, noh_duration delay, void (*happen)(void *),
                  void *argument) {
  struct sched *sched = &service->runtime->sched;
  struct event *event = pool_alloc(sizeof *event);
  *event = (struct event){{.fire = fire}, service->runtime, happen, argument};
  noh__sim_flush();
  if (runs(service))
    noh__sched_arm(sched, sched->workers, &event->timer, sched_now(sched) + (uint64_t)delay);
  else
    run(event);
}

static unsigned faults(void) { return simulator_here()->faults; }

static void name(noh_service_ *service, const char *what) {
  noh__sim_name(service->runtime, OUTSIDER_LIBRARY, what);
}

static void refuse(noh_service_ *service, const char *address) {
  struct simulator *simulator = simulator_here();
  if (!simulator->has_refused)
    noh__log(&service->runtime->options,
             "this simulated run reaches no outside socket, and nothing in the program is at %s",
             address);
  simulator->has_refused = true;
}

const noh_simulator_ *noh_service_simulator_(const noh_service_ *service) {
  static const noh_simulator_ offered = {.below = noh__sim_below,
                                         .faults = faults,
                                         .flush = noh__sim_flush,
                                         .runs = runs,
                                         .after = after,
                                         .name = name,
                                         .refuse = refuse};
  return is_simulated_here(service->runtime) ? &offered : NULL;
}
