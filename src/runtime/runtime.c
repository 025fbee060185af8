/* One runtime, from its making to its freeing. */
#include "runtime/runtime.h"

#include "actor/own_thread.h"
#include "inspect/inspect.h"
#include "mem/pool.h"
#include "runtime/inspection.h"
#include "runtime/service.h"
#include "sim/sim.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void trim_worker(struct worker *worker) {
  (void)worker;
  noh__cache_trim(&noh__thread.station->actors);
  noh__borrows_trim();
  noh__pool_trim();
}

static void worker_thread(void *argument) {
  struct station *station = argument;
  noh__worker_main(station);
  noh__cache_trim(&station->actors);
}

/* Drops one of runtime->heaps. */
static void heap_gone(void *argument) {
  noh_runtime *runtime = argument;
  /* Release and acquire: the last comes after every other thread's use of the runtime. */
  if (atomic_fetch_sub_explicit(&runtime->heaps, 1, memory_order_acq_rel) > 1)
    return;
  for (unsigned i = 0; i < runtime->sched.count; i++)
    free(runtime->stations[i].generator);
  if (runtime->sched.hosted)
    noh__polled_free(runtime);
  noh__inspection_free(runtime);
  if (runtime->sched.seam)
    noh__sim_forget(runtime);
  noh__sched_destroy(&runtime->sched);
  aligned_delete(runtime->stations);
  aligned_delete(runtime);
}

void noh__runtime_pin(noh_runtime *runtime) {
  /* Relaxed: the caller knows that another count is there, and this one publishes nothing. */
  atomic_fetch_add_explicit(&runtime->heaps, 1, memory_order_relaxed);
}

void noh__runtime_unpin(noh_runtime *runtime) { heap_gone(runtime); }

static void give_up(noh_runtime *runtime) {
  for (unsigned i = 0; runtime->stations && i < runtime->sched.count; i++)
    if (runtime->stations[i].actors.heap)
      noh__heap_close(runtime->stations[i].actors.heap);
  if (runtime->outside_actors)
    noh__heap_close(runtime->outside_actors);
  heap_gone(runtime);
}

static bool add_heap(noh_runtime *runtime, struct heap **heap) {
  *heap = noh__heap_new(heap_gone, runtime);
  if (*heap)
    noh__runtime_pin(runtime);
  return *heap != NULL;
}

static void *zeroed_lines(size_t size) {
  void *block = aligned_new(CACHE_LINE, size);
  return block ? memset(block, 0, size) : NULL;
}

/* Returns NULL when out of memory. */
static noh_runtime *runtime_new(const noh_options *options, unsigned workers) {
  noh_runtime *runtime = zeroed_lines(sizeof *runtime);
  if (!runtime)
    return NULL;
  runtime->options = *options;
  runtime->forks = noh__forks;
  atomic_init(&runtime->verdict, NOH_PENDING);
  atomic_init(&runtime->heaps, 1); /* its maker's, until noh_runtime_destroy */
  runtime->stations = zeroed_lines(workers * sizeof *runtime->stations);
  bool whole = runtime->stations && noh__sched_init(&runtime->sched, workers, trim_worker) &&
               add_heap(runtime, &runtime->outside_actors);
  for (unsigned i = 0; whole && i < workers; i++) {
    runtime->stations[i].runtime = runtime;
    runtime->stations[i].worker = &runtime->sched.workers[i];
    whole = add_heap(runtime, &runtime->stations[i].actors.heap);
  }
  if (whole && (!options->polled || noh__polled_init(runtime)))
    return runtime;
  give_up(runtime);
  return NULL;
}

/* Starts as many as the system allows. Returns the errno value of a refusal. */
static int start_workers(noh_runtime *runtime) {
  for (; runtime->started < runtime->sched.count; runtime->started++) {
    struct station *station = &runtime->stations[runtime->started];
    char name[16];
    (void)snprintf(name, sizeof name, "noh-%u", runtime->started);
    int error = noh__os_thread_start(&station->thread, worker_thread, station,
                                     runtime->options.stack_size, name);
    if (error != 0)
      return error;
  }
  return 0;
}

noh_status noh_runtime_create(const noh_options *given, noh_runtime **result) {
  *result = NULL;
  noh_options options = given ? *given : (noh_options){0};
  char error[ERROR_SIZE];
  bool simulated = noh__is_to_be_simulated(&options);
  if (!noh__options_resolve(&options, simulated, error)) {
    noh__log(&options, "%s", error);
    return NOH_INVALID;
  }
  noh_runtime *runtime = runtime_new(&options, simulated ? 1 : options.workers);
  if (!runtime) {
    noh__log(&options, "out of memory for a runtime of %u workers", options.workers);
    return NOH_NO_RESOURCES;
  }
  runtime->serial = noh__process_next_serial();
  noh__simulate_or_name(runtime, simulated);
  noh_status inspection = noh__inspection_start(runtime);
  if (inspection != NOH_OK) {
    if (options.polled)
      noh__polled_close(runtime);
    if (simulated)
      noh__sim_remove(runtime);
    give_up(runtime);
    return inspection;
  }
  int refusal = options.polled || simulated ? 0 : start_workers(runtime);
  if (refusal != 0 && runtime->started == 0) {
    noh__log(&options, "no worker thread could start: %s", strerror(refusal));
    noh__inspection_stop(runtime);
    give_up(runtime);
    return NOH_NO_RESOURCES;
  }
  noh__process_add_runtime(runtime);
  *result = runtime;
  return NOH_OK;
}

/* With the workers gone, the caller is every actor's runner. Newer actors end first, but children
 * before their owners. */
static bool finalize_leftovers(noh_runtime *runtime) {
  noh_runtime *outer = noh__thread.closing;
  noh__thread.closing = runtime;
  struct census census = noh__census_take(runtime);
  bool deadlock = noh__report_waits(runtime, &census) > 0;
  while (census.count > 0)
    noh__actor_end_at_shutdown(census.actors[--census.count]);
  free(census.actors);
  for (noh_actor *actor; (actor = noh__sched_take_leftover(&runtime->sched));)
    noh__actor_run_here(actor);
  noh__thread.closing = outer;
  noh__own_threads_join(runtime);
  return deadlock;
}

static void stop_workers(noh_runtime *runtime) {
  noh__runtime_wait_idle(runtime);
  noh__sched_close(&runtime->sched);
  for (unsigned i = 0; i < runtime->started; i++)
    noh__os_thread_join(runtime->stations[i].thread);
}

static noh_status stop(noh_runtime *runtime) {
  noh__host_poll();
  if (runtime->options.polled)
    noh__polled_close(runtime);
  else
    stop_workers(runtime);
  bool deadlock = finalize_leftovers(runtime);
  noh__services_stop(runtime);
  /* Relaxed: see note_thread_deadlock. */
  deadlock |= atomic_load_explicit(&runtime->thread_deadlocked, memory_order_relaxed);
  noh__host_poll();
  noh__inspection_stop(runtime);
  noh__process_remove_runtime(runtime);
  if (runtime->sched.seam)
    noh__sim_remove(runtime);
  if (deadlock)
    return NOH_DEADLOCK;
  return noh_runtime_get_stats(runtime).failures > 0 ? NOH_FAILED : NOH_OK;
}

noh_status noh_runtime_stop(noh_runtime *runtime) {
  if (!runtime)
    noh_panic("noh_runtime_stop was given NULL: the default runtime stops in noh_shutdown");
  noh__refuse_in_pass("stopping a runtime");
  noh__runtime_check_fork(runtime);
  bool inside = station_in(runtime) != NULL;
  for (const struct step *step = noh__thread.step; step; step = step->outer)
    inside |= step->actor->runtime == runtime;
  if (inside)
    noh_panic("a runtime cannot be stopped by one of its own actors, which it would wait for");
  if (runtime->options.polled && sched_phase(&runtime->sched) == SCHED_RUNNING) {
    noh__require_plain_thread("stopping a polled runtime");
    noh__polled_claim(runtime, "noh_runtime_stop");
  }
  noh__require_simulators_thread(runtime, "noh_runtime_stop");

  uint32_t verdict;
  /* Relaxed: it only picks the one who stops. */
  if (!atomic_exchange_explicit(&runtime->stopping, true, memory_order_relaxed)) {
    verdict = stop(runtime);
    /* [verdict] release: publishes all that the stop did to other stoppers. */
    atomic_store_explicit(&runtime->verdict, verdict, memory_order_release);
    noh__os_wake(&runtime->verdict);
    return (noh_status)verdict;
  }
  /* [verdict] acquire: pairs with the store above. */
  while ((verdict = atomic_load_explicit(&runtime->verdict, memory_order_acquire)) == NOH_PENDING)
    noh__os_wait(&runtime->verdict, NOH_PENDING, OS_NEVER);
  return (noh_status)verdict;
}

noh_status noh_runtime_destroy(noh_runtime *runtime) {
  if (!runtime)
    return NOH_OK;
  noh_status verdict = noh_runtime_stop(runtime);
  if (noh__thread.chosen == runtime)
    noh__thread.chosen = NULL;
  give_up(runtime);
  noh__pool_trim(); /* blocks from its workers would keep their slabs */
  return verdict;
}

static uint64_t total(const noh_runtime *runtime, enum tally which) {
  uint64_t sum = counter_read(&runtime->outside_tallies[which]);
  for (unsigned i = 0; i < runtime->sched.count; i++)
    sum += counter_read(&runtime->stations[i].tallies[which]);
  return sum;
}

noh_stats noh_runtime_get_stats(noh_runtime *runtime) {
  if (!runtime)
    noh_panic("noh_runtime_get_stats was given NULL: noh_get_stats reads the default runtime");
  noh_stats stats = {
      .workers = runtime->sched.seam ? runtime->options.workers : runtime->started,
      .workers_wanted = runtime->options.polled ? 0 : runtime->options.workers,
      .messages = total(runtime, TALLY_MESSAGES),
      .turns = total(runtime, TALLY_TURNS),
      .task_steals = noh__tasks_stolen(&runtime->sched.tasks),
      .spawned = total(runtime, TALLY_SPAWNED),
      .finalized = total(runtime, TALLY_FINALIZED),
      .dropped = total(runtime, TALLY_DROPPED),
      .failures = total(runtime, TALLY_FAILURES),
      .calls = total(runtime, TALLY_CALLS),
      .refused = total(runtime, TALLY_REFUSED),
      .overshoots = total(runtime, TALLY_OVERSHOOTS),
      .restarts = total(runtime, TALLY_RESTARTS),
  };
  for (unsigned i = 0; i < runtime->sched.count; i++) {
    const struct worker *worker = &runtime->sched.workers[i];
    stats.messages += counter_read(&worker->messages);
    stats.turns += counter_read(&worker->turns);
    stats.steals += counter_read(&worker->steals);
    stats.parks += counter_read(&worker->parks);
  }
  return stats;
}
