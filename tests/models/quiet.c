/* Quiescence: a wait for it ends, never too soon, and shows all that was done. */
#include "fixtures.h"

/* The counters alone. The first worker hands an activation to the second, or leaves a wait for the
 * world outside, which the second ends. */

struct relay {
  struct sched *sched;
  bool by_wait;
  _Atomic uint32_t handed;
  int steps[2];
};

/* As a worker that turns idle does. */
static void end_activation(struct sched *sched, struct worker *worker) {
  noh__sched_unhold(sched, worker);
  lock_take(&sched->lock);
  noh__sched_unlock_maybe_quiet(sched);
}

static void hand_on(void *argument) {
  struct relay *relay = argument;
  struct worker *worker = &relay->sched->workers[0];
  if (relay->by_wait)
    noh__sched_count_wait(relay->sched, worker, WAIT_FOREGROUND, 1);
  else
    noh__sched_hold(relay->sched, worker);
  atomic_store_explicit(&relay->handed, 1, memory_order_release); /* as a queue does */
  noh__os_wake(&relay->handed);
  relay->steps[0]++;
  end_activation(relay->sched, worker);
}

static void take_over(void *argument) {
  struct relay *relay = argument;
  struct worker *worker = &relay->sched->workers[1];
  while (!atomic_load_explicit(&relay->handed, memory_order_acquire)) /* see hand_on */
    noh__os_wait(&relay->handed, 0, OS_NEVER);
  if (relay->by_wait) {
    noh__sched_hold(relay->sched, worker);
    noh__sched_count_wait(relay->sched, worker, WAIT_FOREGROUND, -1);
  }
  relay->steps[1]++;
  end_activation(relay->sched, worker);
}

void quiet_counters(void) {
  struct crew *crew = crew_new(2);
  struct relay relay = {.sched = &crew->sched, .by_wait = model_choose(2)};
  noh__sched_hold(&crew->sched, NULL);
  os_thread *threads[] = {model_start(hand_on, &relay), model_start(take_over, &relay)};
  noh__sched_wait_quiet(&crew->sched, relay.by_wait, OS_NEVER);
  EXPECT(relay.steps[0] == 1 && relay.steps[1] == 1);
  model_join(threads[0]);
  model_join(threads[1]);
  crew_free(crew);
}

/* A plain thread has a hold, and the reader takes no lock, as in runtime/wait.c. */

static void use_hold(void *argument) {
  struct relay *relay = argument;
  relay->steps[0]++;
  noh__sched_unhold(relay->sched, NULL);
}

void quiet_without_lock(void) {
  struct crew *crew = crew_new(1);
  struct relay relay = {.sched = &crew->sched};
  noh__sched_hold(&crew->sched, NULL);
  os_thread *holder = model_start(use_hold, &relay);
  uint64_t ended = noh__sched_ended(&crew->sched);
  EXPECT(ended != noh__sched_begun(&crew->sched) || relay.steps[0] == 1);
  model_join(holder);
  crew_free(crew);
}

/* The whole runtime. A plain thread sends through two actors and waits, beside another sender. */

struct link_in_chain {
  noh_actor *next;
};

struct note {
  int *hops;
};

static void pass_on(void *state, const void *args);
static const noh_behaviour passing = {.run = pass_on, .args = TYPE_OF(note)};

static void send_note(noh_actor *to, struct note note) {
  struct note *args = noh_message_new(&passing);
  *args = note;
  noh_send(to, args);
}

static void pass_on(void *state, const void *args) {
  const struct link_in_chain *self = state;
  const struct note *note = args;
  ++*note->hops;
  if (self->next)
    send_note(self->next, *note);
}

static void link_to(void *state, const void *next) {
  *(struct link_in_chain *)state = *(const struct link_in_chain *)next;
}

static void send_and_wait(void *argument) {
  noh_actor *first = argument;
  int hops = 0;
  noh_runtime_use(first->runtime);
  send_note(first, (struct note){&hops});
  noh_wait_until_idle();
  EXPECT(hops == 2);
}

/* It is no hold, and sends to the first actor at a time when no activation need be open. */
struct background {
  struct timer timer;
  noh_actor *first;
  int hops;
  struct gate fired;
};

static void fire(struct timer *timer) {
  struct background *background = (struct background *)timer;
  send_note(background->first, (struct note){&background->hops});
  gate_open(&background->fired);
}

void quiet_on_workers(void) {
  static const noh_actor_type type = {.state = TYPE_OF(link_in_chain), .init = link_to};
  noh_runtime *runtime = runtime_with_workers(1 + model_choose(2));
  noh_actor *last = spawn(&type, NULL, &(struct link_in_chain){NULL});
  noh_actor *first = spawn(&type, NULL, &(struct link_in_chain){last});
  if (model_choose(2)) {
    os_thread *other = model_start(send_and_wait, first);
    send_and_wait(first);
    model_join(other);
  } else {
    struct background background = {.timer = {.fire = fire, .background = true}, .first = first};
    noh__sched_arm(&runtime->sched, NULL, &background.timer, noh__os_now());
    noh__os_sleep(MICROSECONDS(100));
    send_and_wait(first);
    gate_await(&background.fired);
    noh_wait_until_idle();
    EXPECT(background.hops == 2);
  }
  noh__actor_release(first);
  noh__actor_release(last);
  end_runtime(runtime);
}
