#include "actor/own_thread.h"

#include "base/hooks.h"
#include "mem/pool.h"

#include <stdio.h>
#include <stdlib.h>

#define TRIM_AFTER_NS ((uint64_t)200 * 1000 * 1000)

enum order { ORDER_NONE, ORDER_NONE_ASLEEP, ORDER_TURNS, ORDER_ERRAND };

struct errand {
  void (*run)(noh_actor *actor, const void *argument);
  const void *argument;
  const struct thread *caller;
  _Atomic uint32_t done; /* a futex */
};

struct own_thread {
  struct station station; /* only for its families and its generator */
  noh_actor *actor;       /* a weak handle, so that its flags can be read after a turn */
  os_thread *thread;
  struct errand *errand;
  _Atomic uint32_t order; /* a futex */
};

/* The thread may be gone as soon as it has the order. Returns whether it must be woken. */
static bool give_order(struct own_thread *thread, enum order order) {
  /* [order] release: publishes the actor, and the errand. */
  return atomic_exchange_explicit(&thread->order, order, memory_order_release) == ORDER_NONE_ASLEEP;
}

static bool has_order(const struct own_thread *thread) {
  /* Relaxed: taking the order acquires. */
  return atomic_load_explicit(&thread->order, memory_order_relaxed) >= ORDER_TURNS;
}

static enum order await_order(struct own_thread *thread) {
  uint32_t none = ORDER_NONE;
  /* Relaxed: it publishes nothing, and the kernel compares the word. */
  if (atomic_compare_exchange_strong_explicit(&thread->order, &none, ORDER_NONE_ASLEEP,
                                              memory_order_relaxed, memory_order_relaxed)) {
    for (uint64_t trim_at = noh__os_now() + TRIM_AFTER_NS; !has_order(thread);) {
      noh__os_wait(&thread->order, ORDER_NONE_ASLEEP, trim_at);
      if (!has_order(thread) && noh__os_now() >= trim_at) {
        trim_at = OS_NEVER;
        noh__borrows_trim();
        noh__pool_trim();
      }
    }
  }
  /* [order] acquire: pairs with give_order. */
  return (enum order)atomic_exchange_explicit(&thread->order, ORDER_NONE, memory_order_acquire);
}

void noh__own_thread_unlock_and_activate(struct own_thread *thread) {
  struct sched *sched = &thread->station.runtime->sched;
  _Atomic uint32_t *futex = &thread->order;
  counter_add(&sched->outside_begun, 1);
  bool asleep = give_order(thread, ORDER_TURNS);
  lock_give(&sched->lock);
  if (asleep)
    noh__os_wake(futex);
}

void noh__own_thread_call(noh_actor *actor, void (*run)(noh_actor *, const void *),
                          const void *argument) {
  struct own_thread *thread = own_thread_of(actor);
  if (!thread) {
    run(actor, argument);
    return;
  }
  struct errand errand = {.run = run, .argument = argument, .caller = &noh__thread};
  _Atomic uint32_t *futex = &thread->order;
  thread->errand = &errand;
  if (give_order(thread, ORDER_ERRAND))
    noh__os_wake(futex);
  /* [errand] acquire: shows all that it did. */
  while (!atomic_load_explicit(&errand.done, memory_order_acquire))
    noh__os_wait(&errand.done, 0, OS_NEVER);
}

/* The caller is blocked, so an init may take a child from its step and add to its pass's sends. */
static void run_errand(const struct errand *errand, noh_actor *actor) {
  struct thread own = noh__thread;
  noh__thread.step = errand->caller->step;
  noh__thread.pass = errand->caller->pass;
  noh__thread.closing = errand->caller->closing;
  errand->run(actor, errand->argument);
  noh__thread.step = own.step;
  noh__thread.pass = own.pass;
  noh__thread.closing = own.closing;
}

static void end_errand(struct errand *errand) {
  _Atomic uint32_t *futex = &errand->done;
  atomic_store_explicit(futex, 1, memory_order_release); /* [errand] release */
  noh__os_wake(futex);
}

/* Nobody waits behind it, but the end of a batch is also when alarms pass a backlog. */
static void run_turns(struct step *step, const void *unused) {
  (void)unused;
  noh_runtime *runtime = step->actor->runtime;
  for (enum progress progress = TURN_AGAIN_LATER; progress != TURN_DONE;) {
    tally(runtime, TALLY_TURNS);
    unsigned left = runtime->options.batch;
    while ((progress = noh__turn_advance(step, left == 0)) == TURN_GOES_ON)
      left -= left > 0;
  }
}

static void run_activation(noh_actor *actor) {
  struct step step;
  step_enter(&step, actor);
  while (!noh__step_guard(&step, run_turns, NULL))
    noh__actor_end(&step, NOH_CAUSE_FAILED);
  step_leave(&step);
}

/* Returns false if the actor has been activated again. Else *before is the thread to join. */
static bool try_retire(struct own_thread *thread, os_thread **before) {
  noh_runtime *runtime = thread->station.runtime;
  lock_take(&runtime->sched.lock);
  bool retires = !has_order(thread);
  if (retires) {
    /* [retired] release: pairs with own_thread_of. */
    atomic_store_explicit(&actor_extra(thread->actor)->thread, NULL, memory_order_release);
    *before = runtime->last_own_thread;
    runtime->last_own_thread = thread->thread;
    runtime->own_threads--;
  }
  lock_give(&runtime->sched.lock);
  if (retires)
    noh__weak_release(thread->actor);
  return retires;
}

static void thread_main(void *argument) {
  struct own_thread *thread = argument;
  noh__thread.own_station = &thread->station;
  os_thread *before = NULL;
  for (bool retired = false; !retired;) {
    struct errand *errand = await_order(thread) == ORDER_ERRAND ? thread->errand : NULL;
    if (errand)
      run_errand(errand, thread->actor);
    else
      run_activation(thread->actor);
    retired = !actor_alive(thread->actor) && try_retire(thread, &before);
    if (errand)
      end_errand(errand);
    else
      noh__sched_unhold(&thread->station.runtime->sched, NULL);
  }
  noh__thread.own_station = NULL;
  free(thread->station.generator);
  aligned_delete(thread);
  if (before)
    noh__os_thread_join(before);
}

int noh__own_thread_start(noh_actor *actor) {
  noh_runtime *runtime = actor->runtime;
  struct own_thread *thread = aligned_new(_Alignof(struct own_thread), sizeof *thread);
  if (!thread)
    noh__out_of_memory(sizeof *thread);
  *thread = (struct own_thread){
      .station = {.runtime = runtime, .worker = runtime->sched.workers},
      .actor = actor,
  };
  char name[16];
  (void)snprintf(name, sizeof name, "noh-%.11s", actor->type->state.name);
  int error =
      noh__os_thread_start(&thread->thread, thread_main, thread, runtime->options.stack_size, name);
  if (error != 0) {
    aligned_delete(thread);
    return error;
  }
  noh__weak_retain(actor);
  actor->gated = true;
  lock_take(&runtime->sched.lock);
  /* Relaxed: nobody else has the actor yet. */
  atomic_store_explicit(&noh__actor_need_extra(actor)->thread, thread, memory_order_relaxed);
  runtime->own_threads++;
  lock_give(&runtime->sched.lock);
  return 0;
}

void noh__own_threads_join(noh_runtime *runtime) {
  lock_take(&runtime->sched.lock);
  INVARIANT(runtime->own_threads == 0);
  os_thread *last = runtime->last_own_thread;
  runtime->last_own_thread = NULL;
  lock_give(&runtime->sched.lock);
  if (last)
    noh__os_thread_join(last);
}
