/* Events from outside, such as sockets that have become ready. None of this runs until a library
 * sets a poller.
 *
 * E1. The first worker to rest waits in the poller in place of its futex, and runs what it is given
 *     itself. So while no worker is busy, one is in the poller or about to be.
 * E2. A busy worker looks for events at a tick, if nobody has for a while and it has had as many
 *     turns as it last found events: new ones would only queue behind those. Its looks keep the
 *     stand-in from acting, so with each it calls any worker that rests to the poller.
 * E3. While a worker is busy and none waits in the poller, the library's stand-in is on duty. If
 *     nobody has looked for a while at its round, it wakes a worker, or if all are busy looks
 *     itself.
 * E4. A worker that events have made busy is `fed`. It wakes no lookout, for a wake costs more than
 *     most requests do, until it has been busy for a while. Until then the stand-in, which is on
 *     duty, is its lookout.
 * E5. Events are delivered under a hold that began while the scheduler was running. Later ones are
 *     dropped: whoever waited for them is about to be cancelled. */
#include "sched/internal.h"

#define LOOK_GAP MICROSECONDS(250)
#define FED_TIME MICROSECONDS(500)
#define STALE_LOOK MICROSECONDS(500)

static void note_look(struct sched *sched, uint64_t now) {
  /* Relaxed: a stale value only moves a look. */
  atomic_store_explicit(&sched->looked, now, memory_order_relaxed);
}

static void note_feed(struct sched *sched, uint64_t now) {
  /* Relaxed: it only decides whether a worker spins. */
  atomic_store_explicit(&sched->last_fed, now, memory_order_relaxed);
}

void noh__sched_feed(struct sched *sched) { note_feed(sched, sched_now(sched)); }

static void deliver(struct sched *sched, struct worker *worker, noh_events_ *events, size_t count) {
  noh_poller_ *poller = sched_poller(sched);
  noh__sched_hold(sched, worker);
  if (noh__sched_is_running(sched))
    poller->deliver(poller, events, count);
  noh__sched_unhold(sched, worker);
  if (worker)
    worker->served_at = counter_read(&worker->turns) + count;
}

static void look(struct sched *sched, struct worker *worker) {
  noh_poller_ *poller = sched_poller(sched);
  noh_events_ events;
  size_t count = poller->look(poller, &events);
  if (count > 0)
    deliver(sched, worker, &events, count);
}

void noh__sched_set_poller(struct sched *sched, noh_poller_ *poller) {
  lock_take(&sched->lock);
  /* [poller] release: publishes it to busy workers, which take no lock. */
  atomic_store_explicit(&sched->poller, poller, memory_order_release);
  sched->stood_in = true;
  noh__sched_unlock_and_rouse(sched);
  poller->call_stand_in(poller);
}

bool noh__worker_wait_for_events(struct worker *worker, uint64_t deadline, uint64_t *now) {
  struct sched *sched = worker->sched;
  noh_poller_ *poller = sched_poller(sched);
  noh_events_ events;
  size_t count = poller->wait(poller, &events, deadline);

  lock_take(&sched->lock);
  bool undisturbed = noh__worker_get_up(worker);
  /* Relaxed: see sched_polling. */
  atomic_store_explicit(&sched->polling, NULL, memory_order_relaxed);
  lock_give(&sched->lock);
  *now = sched_now(sched);
  note_look(sched, *now);
  if (count > 0) {
    note_feed(sched, *now);
    deliver(sched, worker, &events, count);
    worker->fed_until = worker_has_work(worker) ? *now + FED_TIME : 0;
  }
  return undisturbed;
}

void noh__worker_poll(struct worker *worker, uint64_t now) {
  struct sched *sched = worker->sched;
  if (worker->fed_until != 0 && now >= worker->fed_until) {
    worker->fed_until = 0;
    if (!worker->alone)
      noh__worker_summon(worker);
  }
  bool serving = worker_waiting(worker) > 0 && counter_read(&worker->turns) < worker->served_at;
  if (worker->fed_until != 0 || serving || sched_polling(sched) ||
      now < counter_read(&sched->looked) + LOOK_GAP)
    return;
  note_look(sched, now);
  if (!worker->alone)
    noh__worker_summon(worker);
  look(sched, worker);
}

bool noh__sched_stand_in(struct sched *sched) {
  bool stale = counter_read(&sched->looked) + STALE_LOOK <= sched_now(sched);
  lock_take(&sched->lock);
  bool running = sched_phase(sched) == SCHED_RUNNING;
  bool needed = running && stale && sched->busy > 0;
  bool nobody_else = needed && sched->lookouts == 0 && list_empty(&sched->sleepers);
  bool stays = sched->stood_in = running && (needed || !stale);
  if (needed && sched->lookouts == 0)
    noh__sched_unlock_and_rouse(sched);
  else
    lock_give(&sched->lock);
  if (nobody_else)
    look(sched, NULL);
  return stays;
}

void noh__sched_await_interrupts(struct sched *sched) {
  /* [interrupts] acquire: pairs with the decrement, which ends that thread's use of the poller. */
  for (unsigned round = 0; atomic_load_explicit(&sched->interrupts, memory_order_acquire) > 0;)
    noh__back_off(&round);
}
