/* Sleeps and time limits.
 *
 * A fired alarm goes through the mailbox. A time limit takes no other way, so an answer that came
 * in time is seen first. A sleep's is also pushed on actor->urgent, which an actor that is behind
 * with its mailbox looks at each turn. The first to arrive rings it; the second frees it. */
#include "actor/outside.h"

struct alarm {
  struct message message;
  struct timer timer;
  noh_actor *actor;
  struct alarm *next_fired;
  bool limit;
  noh_future *future; /* the runner's, as is the rest; NULL once rung or cleared */
  bool half_back;
};

static struct alarm *alarm_in(uintptr_t urgent) { return (void *)(urgent & ~(uintptr_t)SIGNALS); }

static void push_fired(noh_actor *actor, struct alarm *alarm) {
  /* [alarms] release: publishes next_fired to the runner. Relaxed otherwise: the old top is only
   * linked to, not read. */
  uintptr_t old = atomic_load_explicit(&actor->urgent, memory_order_relaxed);
  do {
    alarm->next_fired = alarm_in(old);
  } while (!atomic_compare_exchange_weak_explicit(&actor->urgent, &old,
                                                  (uintptr_t)alarm | (old & SIGNALS),
                                                  memory_order_release, memory_order_relaxed));
}

static void fire(struct timer *timer) {
  struct alarm *alarm = CONTAINER_OF(timer, struct alarm, timer);
  if (!alarm->limit)
    push_fired(alarm->actor, alarm);
  post(alarm->actor, &alarm->message);
}

uint64_t noh__alarm_deadline(const noh_actor *owner, noh_duration duration) {
  if (duration == NOH_FOREVER)
    return OS_NEVER;
  const noh_runtime *runtime = owner->runtime;
  uint64_t now = runtime ? sched_now(&runtime->sched) : thread_now();
  return duration > 0 ? now + (uint64_t)duration : now;
}

static void alarm_set(noh_future *future, uint64_t deadline, bool limit, bool background) {
  static const noh_behaviour behaviour = {.flags = SYSTEM_ALARM};
  if (deadline == OS_NEVER)
    return;
  noh_actor *actor = future->owner;
  struct alarm *alarm = pool_alloc(sizeof *alarm);
  *alarm = (struct alarm){
      .message.behaviour = &behaviour,
      .timer = {.fire = fire, .background = background},
      .actor = actor,
      .future = future,
      .limit = limit,
      .half_back = limit,
  };
  future->alarm = alarm;
  actor->away++;
  if (background)
    noh__actor_need_extra(actor)->background_alarms++;
  if (actor->runtime)
    noh__sched_arm(&actor->runtime->sched, worker_in(actor->runtime), &alarm->timer, deadline);
  else
    noh__wheel_arm(noh__host_wheel(actor), &alarm->timer, deadline);
}

void noh__alarm_set(noh_future *future, uint64_t deadline, bool limit) {
  alarm_set(future, deadline, limit, false);
}

noh_future *noh__background_sleep(struct step *step, noh_duration duration) {
  struct sleep *sleep = (struct sleep *)noh__future_settled(step, NOH_PENDING);
  sleep->until = noh__alarm_deadline(step->actor, duration);
  alarm_set(&sleep->future, sleep->until, false, true);
  return &sleep->future;
}

static void alarm_free(struct alarm *alarm) {
  alarm->actor->away--;
  if (alarm->timer.background)
    actor_extra(alarm->actor)->background_alarms--;
  pool_free(alarm, sizeof *alarm);
}

void noh__alarm_clear(noh_future *future) {
  struct alarm *alarm = future->alarm;
  noh_runtime *runtime = alarm->actor->runtime;
  future->alarm = NULL;
  alarm->future = NULL;
  if (!noh__timer_cancel(&alarm->timer))
    return; /* it is on its way, and will ring nothing */
  bool holds = runtime && !alarm->timer.background;
  alarm_free(alarm);
  if (holds)
    noh__sched_unhold(&runtime->sched, worker_in(runtime));
}

static void arrive(struct step *step, struct alarm *alarm) {
  noh_future *future = alarm->future;
  if (future) {
    alarm->future = NULL;
    future->alarm = NULL;
    noh__future_abort(step, future, alarm->limit ? NOH_TIMED_OUT : NOH_OK);
  }
  if (alarm->half_back)
    alarm_free(alarm);
  else
    alarm->half_back = true;
}

void noh__alarm_take_in(struct step *step, struct message *message) {
  if (message->behaviour == &noh__outside_behaviour) { /* it too only wakes a future */
    noh__outside_take_in(step, message);
    return;
  }
  step->actor->flags |= ACTOR_ALARMED;
  arrive(step, CONTAINER_OF(message, struct alarm, message));
}

void noh__alarms_ring(struct step *step) {
  noh_actor *actor = step->actor;
  actor->flags &= ~(uint32_t)(ACTOR_ALARMED | ACTOR_BEHIND);
  /* Relaxed: an alarm that is missed here sets the flag again when its message comes. */
  if (!alarm_in(atomic_load_explicit(&actor->urgent, memory_order_relaxed)))
    return;
  /* [alarms] acquire: pairs with fire. */
  struct alarm *newest =
      alarm_in(atomic_fetch_and_explicit(&actor->urgent, SIGNALS, memory_order_acquire));
  struct alarm *oldest = NULL;
  while (newest) {
    struct alarm *alarm = newest;
    newest = alarm->next_fired;
    alarm->next_fired = oldest;
    oldest = alarm;
  }
  while (oldest) {
    struct alarm *alarm = oldest;
    oldest = alarm->next_fired;
    arrive(step, alarm);
  }
}
