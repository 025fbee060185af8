/* A plain thread's stand-in: an actor with no runtime, whose mailbox takes the thread's answers and
 * alarms, and which the thread itself runs. Futures thus work the same everywhere.
 *
 * The sender that activates it leaves the activation in `signal`. If the thread has exited by then,
 * that sender runs it instead, and the one who takes in the last answer frees it. */
#include "actor/future.h"

#include "base/hooks.h"

#include <stdlib.h>

enum { HOST_AWAY, HOST_ACTIVATED, HOST_ASLEEP, HOST_GONE };

#define SPIN_NS 20000 /* an answer that comes this soon spares a sleep and a wake */

struct host {
  noh_actor actor;
  struct step step;
  struct wheel wheel;
  _Atomic uint32_t signal;
  bool spins;
  size_t outside_waits;
};

static struct host *host_of(noh_actor *stand_in) {
  return CONTAINER_OF(stand_in, struct host, actor);
}
struct wheel *noh__host_wheel(noh_actor *stand_in) {
  return noh__thread.seam ? &noh__thread.seam->wheel : &host_of(stand_in)->wheel;
}

size_t *noh__host_outside_waits(noh_actor *stand_in) { return &host_of(stand_in)->outside_waits; }

static bool activated(struct host *host) {
  /* [host] acquire: pairs with noh__host_activate. */
  return atomic_load_explicit(&host->signal, memory_order_acquire) == HOST_ACTIVATED;
}

/* Fails if the stand-in has been activated. */
static bool change_signal(struct host *host, uint32_t from, uint32_t to) {
  /* [host] release: with HOST_GONE, hands the stand-in over to whoever activates it next. */
  return atomic_compare_exchange_strong_explicit(&host->signal, &from, to, memory_order_release,
                                                 memory_order_relaxed);
}

static void take_in(struct host *host) {
  struct step *step = &host->step;
  struct mailbox *box = &host->actor.mailbox;
  step->outer = noh__thread.step;
  noh__thread.step = step;
  if (wheel_due(&host->wheel) != OS_NEVER)
    noh__wheel_advance(&host->wheel, noh__os_now());
  if (activated(host)) {
    /* Relaxed: the idle mark publishes it to the next sender that activates. */
    atomic_store_explicit(&host->signal, HOST_AWAY, memory_order_relaxed);
    do {
      struct message *message = mailbox_await_link(&box->first);
      mailbox_remove(box, message, 0);
      noh__step_take_in(step, message);
    } while (!mailbox_try_idle(box, MAILBOX_IDLE));
    noh__alarms_ring(step);
  }
  while (!list_empty(&step->ready))
    notify_next(step);
  noh__thread.step = step->outer;
}

struct step *noh__host_step_as_is(void) {
  if (UNLIKELY(!noh__thread.host)) {
    noh__thread_enrol();
    struct host *host = noh__calloc(sizeof *host);
    host->actor.flags = ACTOR_ALIVE;
    host->actor.gated = true;
    host->step.actor = &host->actor;
    host->spins = noh__os_cpu_count() > 1;
    list_init(&host->step.ready);
    noh__wheel_init(&host->wheel, noh__os_now());
    mailbox_init(&host->actor.mailbox);
    mailbox_try_idle(&host->actor.mailbox, MAILBOX_IDLE);
    noh__thread.host = host;
  }
  return &noh__thread.host->step;
}

struct step *noh__host_step(void) {
  noh__refuse_in_pass("an ask, or any other use of a future,");
  struct step *step = noh__host_step_as_is();
  take_in(noh__thread.host);
  return step;
}

void noh__host_poll(void) {
  if (noh__thread.host && !noh__thread.step && !noh__thread.pass)
    take_in(noh__thread.host);
}

void noh__host_sleep(uint64_t deadline) {
  struct host *host = noh__thread.host;
  if (wheel_due(&host->wheel) < deadline)
    deadline = wheel_due(&host->wheel);
  if (host->spins)
    for (uint64_t end = noh__os_now() + SPIN_NS; !activated(host) && noh__os_now() < end;)
      cpu_relax();
  if (!change_signal(host, HOST_AWAY, HOST_ASLEEP))
    return;
  noh__os_wait(&host->signal, HOST_ASLEEP, deadline);
  change_signal(host, HOST_ASLEEP, HOST_AWAY);
}

static void wind_up(struct host *host) {
  do {
    take_in(host);
    if (host->actor.away == 0) {
      noh__wheel_destroy(&host->wheel);
      free(host);
      return;
    }
  } while (!change_signal(host, HOST_AWAY, HOST_GONE));
}

void noh__host_activate(noh_actor *stand_in) {
  struct host *host = host_of(stand_in);
  /* [host] release: publishes the message. Acquire: takes over from a thread that has gone. */
  uint32_t old = atomic_exchange_explicit(&host->signal, HOST_ACTIVATED, memory_order_acq_rel);
  if (old == HOST_ASLEEP)
    noh__os_wake(&host->signal);
  else if (old == HOST_GONE)
    wind_up(host);
}

void noh__host_close(void) {
  struct host *host = noh__thread.host;
  noh__thread.host = NULL;
  if (host)
    wind_up(host);
}
