/* Idle workers, and the inject queue that wakes them.
 *
 * Under sched->lock each worker is one of:
 *   busy      running turns;
 *   lookout   searching, on its way from being woken, or the one napper, which searches again
 *             after each short nap;
 *   sleeper   asleep until it is woken or one of its own timers is due.
 *
 * P1. While a busy worker has work queued or a timer armed, and anyone sleeps, there is a lookout.
 *     The last lookout naps in place of sleeping while anyone is busy. One that turns busy wakes
 *     its successor: at once if others are busy, else, being `unwatched`, when it first queues
 *     something. So a send needs no fence and wakes nobody, and an idle runtime has no timer.
 * P2. Nobody sleeps on work. A thread that gives work to the inject queue or to a worker takes the
 *     lock afterwards and wakes; a worker tests for work under the lock before it sleeps.
 * P3. One wake at a time: nobody is woken for general work while a lookout is awake.
 * P4. A thread in a loop counts as busy for P1, be it a worker or not. The last lookout also asks
 *     to be woken by the next offer of a task, unless that was in vain a moment ago or no processor
 *     is free. It then naps in place of sleeping, and finds long loops by itself.
 *
 * With a poller, one of those who rest does so in it, and P1 has an exception: see poll.c. */
#include "sched/hosted.h"
#include "sched/internal.h"

enum { MAX_INJECTED_SHARE = 256 };

#define SPIN_TIME MICROSECONDS(40) /* about what a sleep and a wake cost */
#define SHORT_NAP MICROSECONDS(50)
#define DOZE MICROSECONDS(400)
#define LONGEST_NAP MICROSECONDS(800)
#define LEAST_SUMMONS_GAP MICROSECONDS(250)
#define LONGEST_SUMMONS_GAP MICROSECONDS(16000)
#define EVENTS_RULE MICROSECONDS(2000)
#define TRIM_AFTER MICROSECONDS(200000)

bool noh__worker_get_up(struct worker *worker) {
  struct sched *sched = worker->sched;
  if (sched->napper == worker) {
    sched->napper = NULL;
    atomic_store_explicit(&sched->dozing, false, memory_order_relaxed); /* a hint */
  } else if (!list_empty(&worker->asleep)) {
    list_remove(&worker->asleep);
    sched->lookouts++;
  } else {
    return false;
  }
  /* Relaxed: the worker takes the lock before it relies on anything. */
  atomic_store_explicit(&worker->woken, 1, memory_order_relaxed);
  return true;
}

/* Ends a section under the lock in which `worker` was made to get up. */
static void unlock_and_wake(struct sched *sched, struct worker *worker) {
  if (LIKELY(sched_polling(sched) != worker)) {
    lock_give(&sched->lock);
    noh__os_wake(&worker->woken);
    return;
  }
  /* [interrupts] Relaxed under the lock. Release: the poller may go once this is seen. */
  atomic_fetch_add_explicit(&sched->interrupts, 1, memory_order_relaxed);
  lock_give(&sched->lock);
  sched_poller(sched)->interrupt(sched_poller(sched));
  atomic_fetch_sub_explicit(&sched->interrupts, 1, memory_order_release);
}

void noh__sched_unlock_and_rouse(struct sched *sched) {
  if (UNLIKELY(sched->hosted)) {
    noh__hosted_unlock_and_ring(sched);
    return;
  }
  struct worker *chosen = NULL;
  if (sched->lookouts == 1)
    chosen = sched->napper;
  else if (sched->lookouts == 0 && !list_empty(&sched->sleepers))
    chosen = CONTAINER_OF(sched->sleepers.next, struct worker, asleep);
  if (chosen && noh__worker_get_up(chosen))
    unlock_and_wake(sched, chosen);
  else
    lock_give(&sched->lock);
}

void noh__sched_wake_all(struct sched *sched) {
  for (unsigned i = 0; i < sched->count; i++)
    if (noh__worker_get_up(&sched->workers[i]))
      noh__os_wake(&sched->workers[i].woken);
  if (sched_polling(sched))
    sched_poller(sched)->interrupt(sched_poller(sched));
}

void noh__worker_summon(struct worker *worker) {
  struct sched *sched = worker->sched;
  worker->unwatched = false;
  lock_take(&sched->lock);
  atomic_store_explicit(&sched->dozing, false, memory_order_relaxed); /* a hint */
  noh__sched_unlock_and_rouse(sched);
}

void noh__tasks_summon(struct sched *sched) {
  struct tasks *tasks = &sched->tasks;
  /* Relaxed: it only picks one of several threads that have offers. */
  if (!atomic_exchange_explicit(&tasks->wanted, false, memory_order_relaxed))
    return;
  uint64_t now = sched_now(sched);
  lock_take(&sched->lock);
  bool hot_on_the_last = now < tasks->next_summons + tasks->summons_gap;
  tasks->summons_gap =
      hot_on_the_last ? earlier(2 * tasks->summons_gap, LONGEST_SUMMONS_GAP) : LEAST_SUMMONS_GAP;
  tasks->next_summons = now + tasks->summons_gap;
  noh__sched_unlock_and_rouse(sched);
}

/* Under the lock, for the last lookout. Returns true if somebody must go on looking for tasks. */
static bool ask_for_tasks(struct sched *sched, uint64_t now) {
  struct tasks *tasks = &sched->tasks;
  if (now < tasks->next_summons || noh__tasks_threads(tasks) >= sched_cpus(sched))
    return true;
  if (!atomic_load(&tasks->wanted)) /* [wanted], both */
    atomic_store(&tasks->wanted, true);
  return noh__tasks_threads(tasks) > 0;
}

void noh__worker_poke(struct worker *worker) {
  struct sched *sched = worker->sched;
  lock_take(&sched->lock);
  if (noh__worker_get_up(worker))
    unlock_and_wake(sched, worker);
  else
    noh__sched_unlock_and_rouse(sched);
}

bool noh__sched_inject_begin(struct sched *sched) {
  lock_take(&sched->lock);
  if (sched_phase(sched) != SCHED_STOPPED)
    return true;
  lock_give(&sched->lock);
  return false;
}

void noh__sched_inject_end(struct sched *sched, void *runnable) {
  if (!runnable) {
    lock_give(&sched->lock);
    return;
  }
  counter_add(&sched->outside_begun, 1);
  deque_push(&sched->inject, runnable);
  publish_injected(sched);
  noh__sched_unlock_and_rouse(sched);
}

bool noh__sched_inject(struct sched *sched, void *runnable) {
  if (!noh__sched_inject_begin(sched))
    return false;
  noh__sched_inject_end(sched, runnable);
  return true;
}

/* Every busy worker comes here for one injected runnable, so none waits for the lock. By P2 the
 * runnable is not left behind. */
bool noh__worker_take_injected(struct worker *worker) {
  struct sched *sched = worker->sched;
  if (!lock_try_politely(&sched->lock))
    return false;
  size_t share = (sched->inject.count + sched->count - 1) / sched->count;
  bool takes = share > 0 && sched_phase(sched) == SCHED_RUNNING;
  if (takes) {
    lock_take(&worker->lock);
    deque_move_oldest(&worker->queue, &sched->inject,
                      share < MAX_INJECTED_SHARE ? share : MAX_INJECTED_SHARE);
    worker_unlock(worker);
    publish_injected(sched);
  }
  lock_give(&sched->lock);
  if (takes && worker->unwatched)
    noh__worker_summon(worker);
  return takes;
}

void *noh__sched_take_leftover(struct sched *sched) {
  void *runnable = NULL;
  lock_take(&sched->lock);
  if (sched->inject.count > 0)
    runnable = deque_take_oldest(&sched->inject);
  else
    atomic_store_explicit(&sched->phase, SCHED_STOPPED, memory_order_relaxed); /* under the lock */
  publish_injected(sched);
  lock_give(&sched->lock);
  return runnable;
}

/* A server's worker rests and gets up for every few requests, and the clock is slow to read. So one
 * reading serves until the worker has spun or waited: *now is the last. */
static enum sight search(struct worker *worker, uint64_t *now, uint64_t time) {
  struct sched *sched = worker->sched;
  if (sched_is_paused(sched)) {
    noh__worker_pause(worker);
    *now = sched_now(sched);
  }
  for (uint64_t end = *now + time;; cpu_relax()) {
    noh__worker_fire_timers(worker, worker, *now);
    if (sched_injected(sched) > 0)
      noh__worker_take_injected(worker);
    enum sight sight = worker_has_work(worker) || noh__worker_find_task(worker)
                           ? TOOK_WORK
                           : noh__worker_look(worker, *now);
    if (time > 0 || sight == SAW_QUEUES)
      *now = sched_now(sched);
    if (sight == TOOK_WORK || *now >= end)
      return sight;
  }
}

void noh__worker_trim(struct worker *worker) {
  struct sched *sched = worker->sched;
  worker->untrimmed = false;
  lock_take(&sched->lock);
  noh__deque_trim(&sched->inject);
  lock_give(&sched->lock);
  lock_take(&worker->lock);
  noh__deque_trim(&worker->queue);
  noh__deque_trim(&worker->fresh);
  worker_unlock(worker);
  sched->trim(worker);
}

static bool wait_to_be_woken(struct worker *worker, uint64_t deadline, uint64_t *now) {
  noh__os_wait(&worker->woken, 0, deadline);
  lock_take(&worker->sched->lock);
  bool undisturbed = noh__worker_get_up(worker);
  lock_give(&worker->sched->lock);
  *now = sched_now(worker->sched);
  return undisturbed;
}

/* Naps for `nap` or sleeps, as P1 asks, at most until `deadline`. Returns false at closing. */
static bool rest(struct worker *worker, uint64_t *now, uint64_t *nap, uint64_t deadline) {
  struct sched *sched = worker->sched;
  lock_take(&sched->lock);
  bool running = sched_phase(sched) == SCHED_RUNNING;
  if (!running || sched->inject.count + sched_loose(sched) > 0 || worker_has_work(worker)) {
    lock_give(&sched->lock);
    *now = sched_now(sched);
    return running;
  }
  if (worker->task_ended - worker->task_began > SPIN_TIME) { /* that was worth a wake */
    worker->task_began = worker->task_ended;
    sched->tasks.next_summons = 0;
  }
  deadline = earlier(deadline, wheel_due(&worker->wheel));
  atomic_store_explicit(&worker->woken, 0, memory_order_relaxed); /* under the lock */
  bool polls = sched_poller(sched) && !sched_polling(sched);
  if (polls) /* Relaxed: see sched_polling. */
    atomic_store_explicit(&sched->polling, worker, memory_order_relaxed);
  if (sched->lookouts == 1 && (ask_for_tasks(sched, *now) || sched->busy > 0)) {
    sched->napper = worker;
    if (*nap >= DOZE)
      atomic_store_explicit(&sched->dozing, true, memory_order_relaxed); /* a hint */
    deadline = earlier(deadline, *now + *nap);
  } else {
    sched->lookouts--;
    (polls ? list_append : list_prepend)(&sched->sleepers, &worker->asleep);
  }
  noh__sched_unlock_maybe_quiet(sched);

  counter_add(&worker->parks, 1);
  bool undisturbed = polls ? noh__worker_wait_for_events(worker, deadline, now)
                           : wait_to_be_woken(worker, deadline, now);
  *nap = undisturbed ? earlier(2 * *nap, LONGEST_NAP) : SHORT_NAP;
  return true;
}

/* Ends the section in which the worker has turned busy. */
static void unlock_and_find_successor(struct worker *worker) {
  struct sched *sched = worker->sched;
  if (worker->fed_until != 0 && sched->inject.count + sched_loose(sched) == 0 &&
      !worker->task.job) {
    if (sched->lookouts == 0 && !list_empty(&sched->sleepers))
      (void)ask_for_tasks(sched, worker->ticked);
    lock_give(&sched->lock);
    return;
  }
  bool more_than_one = worker_waiting(worker) + worker_has_next(worker) > 1;
  bool relied_on = sched->busy > 1 || wheel_due(&worker->wheel) != OS_NEVER;
  if (sched->lookouts == 0 && !relied_on && !list_empty(&sched->sleepers))
    relied_on = worker->task.job || ask_for_tasks(sched, worker->ticked);
  if (more_than_one || sched->inject.count + sched_loose(sched) > 0 ||
      (relied_on && sched->lookouts == 0)) {
    noh__sched_unlock_and_rouse(sched);
    return;
  }
  worker->unwatched = sched->lookouts == 0 && !list_empty(&sched->sleepers);
  lock_give(&sched->lock);
}

/* Under the lock. Returns the poller if its stand-in must be called afterwards, or else NULL. */
static noh_poller_ *count_as_busy(struct sched *sched) {
  sched->busy++;
  noh_poller_ *poller = sched_poller(sched);
  bool calls_stand_in = poller && !sched->stood_in;
  sched->stood_in |= calls_stand_in;
  return calls_stand_in ? poller : NULL;
}

static void turn_busy(struct worker *worker, uint64_t now) {
  struct sched *sched = worker->sched;
  worker->untrimmed = true;
  worker->ticked = now;
  worker->until_tick = worker->tick_turns = 1;
  lock_take(&sched->lock);
  sched->lookouts--;
  noh_poller_ *poller = count_as_busy(sched);
  unlock_and_find_successor(worker);
  if (UNLIKELY(poller))
    poller->call_stand_in(poller);
}

void noh__worker_first(struct worker *worker) {
  worker->untrimmed = true;
  lock_take(&worker->sched->lock);
  noh_poller_ *poller = count_as_busy(worker->sched);
  lock_give(&worker->sched->lock);
  if (poller) /* this thread has been so slow to start that the stand-in has left again */
    poller->call_stand_in(poller);
}

bool noh__worker_idle(struct worker *worker) {
  struct sched *sched = worker->sched;
  uint64_t idle_since = sched_now(sched);
  if (worker->trial.donor)
    noh__worker_review(worker, idle_since, true);
  worker->unwatched = false;
  worker->fed_until = 0;

  lock_take(&sched->lock);
  sched->busy--;
  bool spin = ++sched->lookouts - (sched->napper != NULL) <= sched->max_spinners;
  noh__sched_unlock_maybe_quiet(sched);
  /* Where work comes from events, spinning would only keep the worker from the next ones. */
  spin = spin && idle_since >= counter_read(&sched->last_fed) + EVENTS_RULE;

  uint64_t now = idle_since, nap = SHORT_NAP;
  for (enum sight sight = search(worker, &now, spin ? SPIN_TIME : 0); sight != TOOK_WORK;
       sight = search(worker, &now, 0)) {
    if (sight == SAW_QUEUES)
      nap = earlier(nap, DOZE / 2);
    if (worker->untrimmed && now >= idle_since + TRIM_AFTER) {
      turn_busy(worker, now); /* this can take long, so it must not pass for a lookout */
      noh__worker_trim(worker);
      return true;
    }
    if (!rest(worker, &now, &nap, worker->untrimmed ? idle_since + TRIM_AFTER : OS_NEVER))
      return false;
  }
  turn_busy(worker, now);
  return true;
}
