/* Timers that send a message.
 *
 * Each start makes a new ticker, and stopping marks it for good. Its message has a behaviour of the
 * ticker's own, which looks at that mark before it passes the call on: so an expiry that is already
 * in a mailbox is still withdrawn. */
#include "actor/timer.h"

#include "actor/address.h"
#include "actor/outside.h"
#include "actor/proxy.h"
#include "base/hooks.h"

#include <noh/timer.h>
#include <string.h>

struct ticker {
  _Atomic unsigned count; /* its slot, the wheel, and its messages */
  noh_actor *actor;       /* a weak handle, which also keeps the runtime's memory */
  const noh_behaviour *behaviour;
  uint64_t period;
  const void *started_at; /* the address that noh_timer_start returned to */

  struct lock lock; /* guards the rest */
  struct timer timer;
  uint64_t deadline;
  uint64_t expiries; /* that no message has told of; if any, a message is on its way */
  bool strong;       /* it has a count on the actor */
  bool running;
  bool stopped;
};

struct tick {
  uint64_t expiries; /* all that the program's behaviour sees; 0 until it has begun */
  struct ticker *ticker;
};

static void ticker_retain(struct ticker *ticker) {
  /* Relaxed: the caller's own count keeps it, and the increment publishes nothing. */
  atomic_fetch_add_explicit(&ticker->count, 1, memory_order_relaxed);
}

static void ticker_release(struct ticker *ticker) {
  /* Release and acquire: the last holder comes after every other's use. */
  if (atomic_fetch_sub_explicit(&ticker->count, 1, memory_order_acq_rel) > 1)
    return;
  noh__weak_release(ticker->actor);
  pool_free(ticker, sizeof *ticker);
}

static uint64_t take_expiries(struct ticker *ticker) {
  lock_take(&ticker->lock);
  uint64_t expiries = ticker->stopped ? 0 : ticker->expiries;
  ticker->expiries = 0;
  lock_give(&ticker->lock);
  return expiries;
}

static void run_tick(void *state, const void *args) {
  struct tick *tick = (struct tick *)(uintptr_t)args;
  struct ticker *ticker = tick->ticker;
  if (tick->expiries == 0)
    tick->expiries = take_expiries(ticker);
  if (tick->expiries > 0)
    ticker->behaviour->run(state, args);
}

static void end_tick(void *tick) { ticker_release(((struct tick *)tick)->ticker); }

/* Reports name a message by its behaviour, and may do so after the ticker has gone. So there is one
 * for each name, which lasts as long as the process. Two threads may each add one, harmlessly. */
struct disguise {
  noh_behaviour behaviour;
  struct disguise *next;
};

static const noh_behaviour *tick_behaviour(const char *name) {
  static const noh_type_hooks hooks = {.destroy = end_tick};
  static _Atomic(struct disguise *) newest;
  /* [disguises] acquire: shows each that was added before. */
  struct disguise *first = atomic_load_explicit(&newest, memory_order_acquire);
  for (struct disguise *known = first; known; known = known->next)
    if (known->behaviour.args.name == name)
      return &known->behaviour;
  struct disguise *added = noh__calloc(sizeof *added);
  added->behaviour = (noh_behaviour){
      .run = run_tick,
      .args = {name, .size = sizeof(struct tick), .traits = NOH_TRAIT_COUNTED, .hooks = &hooks}};
  added->next = first;
  /* [disguises] release. A failure only reads the link, which it does not follow. */
  while (!atomic_compare_exchange_weak_explicit(&newest, &added->next, added, memory_order_release,
                                                memory_order_relaxed)) {
  }
  return &added->behaviour;
}

/* No message can be withdrawn from another node, so that gets the behaviour's own. */
static void send_tick_away(struct ticker *ticker) {
  uint64_t expiries = take_expiries(ticker);
  if (expiries > 0)
    noh_post_(ticker->actor,
              memcpy(noh_message_new(ticker->behaviour), &expiries, sizeof expiries));
}

static void send_tick(struct ticker *ticker) {
  struct tick *tick = noh_message_new(tick_behaviour(ticker->behaviour->args.name));
  *tick = (struct tick){.ticker = ticker};
  ticker_retain(ticker);
  post(ticker->actor, message_of(tick));
}

static void arm(struct ticker *ticker) {
  noh_runtime *runtime = ticker->actor->runtime;
  ticker_retain(ticker);
  noh__sched_arm(&runtime->sched, worker_in(runtime), &ticker->timer, ticker->deadline);
}

/* Ends a section under the lock. */
static void unlock_and_wind_down(struct ticker *ticker) {
  noh_runtime *runtime = ticker->actor->runtime;
  bool counted = ticker->running && ticker->timer.background;
  bool strong = ticker->strong;
  ticker->running = ticker->strong = false;
  lock_give(&ticker->lock);
  if (counted)
    noh__sched_count_wait(&runtime->sched, worker_in(runtime), WAIT_BACKGROUND, -1);
  if (strong)
    noh__actor_release(ticker->actor);
}

static void fire(struct timer *timer) {
  struct ticker *ticker = CONTAINER_OF(timer, struct ticker, timer);
  struct sched *sched = &ticker->actor->runtime->sched;
  bool reached =
      (!timer->background || noh__sched_is_running(sched)) && noh__weak_upgrade(ticker->actor);
  lock_take(&ticker->lock);
  bool expires = reached && !ticker->stopped;
  bool sends = expires && ticker->expiries == 0;
  if (expires && ticker->period > 0) {
    uint64_t now = sched_now(sched);
    uint64_t periods = 1 + (now > ticker->deadline ? (now - ticker->deadline) / ticker->period : 0);
    ticker->expiries += periods;
    ticker->deadline += periods * ticker->period;
    arm(ticker);
    lock_give(&ticker->lock);
  } else {
    ticker->expiries += expires;
    unlock_and_wind_down(ticker);
  }
  if (sends && proxy_hooks(ticker->actor))
    send_tick_away(ticker);
  else if (sends)
    send_tick(ticker);
  if (reached)
    noh__actor_release(ticker->actor);
  ticker_release(ticker);
}

bool noh__ticker_view(struct timer *timer, struct ticker_view *view) {
  if (timer->fire != fire)
    return false;
  const struct ticker *ticker = CONTAINER_OF(timer, struct ticker, timer);
  *view = (struct ticker_view){ticker->actor, ticker->behaviour->args.name, ticker->period,
                               ticker->started_at, timer->background};
  return true;
}

static void halt(struct ticker *ticker) {
  noh_runtime *runtime = ticker->actor->runtime;
  touch_if_simulated(runtime);
  lock_take(&ticker->lock);
  ticker->stopped = true;
  bool disarmed = ticker->running && noh__timer_cancel(&ticker->timer);
  unlock_and_wind_down(ticker);
  if (disarmed && !ticker->timer.background)
    noh__sched_unhold(&runtime->sched, worker_in(runtime));
  if (disarmed)
    ticker_release(ticker);
}

void noh_timer_destroy_(void *timer) {
  struct ticker *ticker = timer;
  if (runtime_inherited(ticker->actor->runtime))
    return;
  halt(ticker);
  ticker_release(ticker);
}

void noh_timer_stop(noh_timer *timer) {
  void *ticker = timer->pointer;
  timer->noh_native_ = NULL;
  if (ticker)
    noh_timer_destroy_(ticker);
}

static void count_background(noh_runtime *runtime) {
  /* Relaxed, both: see is_alone in runtime/wait_future.c. */
  if (!atomic_load_explicit(&noh__background_timers_used, memory_order_relaxed))
    atomic_store_explicit(&noh__background_timers_used, true, memory_order_relaxed);
  noh__sched_count_wait(&runtime->sched, worker_in(runtime), WAIT_BACKGROUND, 1);
}

void noh_timer_start(noh_timer *timer, noh_tick to, const noh_timer_options *options) {
  noh_actor *actor = target_actor(to.noh_address_.target_);
  if (!actor || !options)
    noh_panic("noh_timer_start was given %s", actor ? "no options" : "a null address");
  static const noh_timer_options none;
  if (memcmp(options->reserved, none.reserved, sizeof none.reserved) != 0)
    noh_panic("noh_timer_options has a reserved field set: zero the struct, or use a later noh");
  if (noh__is_local(timer))
    noh_panic("noh_timer_start was given a local variable, which nothing would stop");
  noh__refuse_in_pass("starting a timer");
  noh_runtime *runtime = actor->runtime;
  noh__runtime_check_fork(runtime);
  noh_timer_stop(timer);
  touch_if_simulated(runtime);

  noh_duration first = options->after != 0 ? options->after : options->every;
  if (first == NOH_FOREVER)
    return;
  struct ticker *ticker = pool_alloc(sizeof *ticker);
  *ticker = (struct ticker){
      .count = 1,
      .actor = actor,
      .behaviour = to.noh_address_.behaviour,
      .period = options->every > 0 && options->every != NOH_FOREVER ? (uint64_t)options->every : 0,
      .started_at = RETURN_ADDRESS(),
      .timer = {.fire = fire, .background = options->background},
      .deadline = sched_now(&runtime->sched) + (first > 0 ? (uint64_t)first : 0),
      .strong = !target_is_weak(to.noh_address_.target_),
      .running = true,
  };
  noh__weak_retain(actor);
  if (ticker->strong)
    noh__actor_retain(actor);
  if (options->background)
    count_background(runtime);
  timer->noh_native_ = ticker;
  arm(ticker);
}
