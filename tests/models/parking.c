/* Parking and waking: nobody sleeps on work. A lost wake shows as a deadlock, since the main thread
 * waits for each chore before it closes the scheduler. */
#include "fixtures.h"

static void activate_next(struct chore *chore, struct worker *worker) {
  *chore->next = (struct chore){0};
  worker_activate(worker, chore->next, false);
}

/* Only another worker can end this turn, by taking the next chore from this one's slot. */
static void await_next(struct chore *chore, struct worker *worker) {
  activate_next(chore, worker);
  gate_await(&chore->next->done);
}

struct alarm_clock {
  struct timer timer;
  struct gate rang;
};

static void ring(struct timer *timer) { gate_open(&((struct alarm_clock *)timer)->rang); }

static void pause_at_times(void) {
  if (model_choose(2))
    noh__os_sleep(MICROSECONDS(100));
}

void parking(void) {
  choose_machine();
  unsigned workers = 1 + model_choose(3);
  struct crew *crew = crew_new(workers);
  crew_start(crew);
  struct chore chores[4];
  struct alarm_clock clock = {.timer.fire = ring};
  for (int i = 0; i < 4; i += 2) {
    pause_at_times();
    chores[i] = (struct chore){.run = workers > 1 && model_choose(2) ? await_next : activate_next,
                               .next = &chores[i + 1]};
    EXPECT(noh__sched_inject(&crew->sched, &chores[i]));
    gate_await(&chores[i].done);
  }
  if (model_choose(2)) {
    noh__sched_arm(&crew->sched, NULL, &clock.timer, noh__os_now() + MICROSECONDS(100));
    gate_await(&clock.rang);
  }
  crew_stop(crew);
  for (int i = 0; i < 4; i++)
    EXPECT(chores[i].runs == 1);
  crew_free(crew);
}

/* With a poller, which stands for the kernel. It has one event, which becomes a chore. */

enum { EVENT = 1, INTERRUPTED = 2 };

struct source {
  noh_poller_ poller;
  struct sched *sched;
  struct chore *chore;
  _Atomic uint32_t news;
  _Atomic bool stand_in_called;
};

/* Relaxed, all: the scheduler must not rely on a poller to order anything. */
static uint32_t take_news(struct source *source, uint32_t which) {
  return atomic_fetch_and_explicit(&source->news, ~which, memory_order_relaxed) & which;
}

static void add_news(struct source *source, uint32_t which) {
  atomic_fetch_or_explicit(&source->news, which, memory_order_relaxed);
  noh__os_wake(&source->news);
}

static size_t look(noh_poller_ *poller, noh_events_ *events) {
  (void)events;
  return take_news((struct source *)poller, EVENT);
}

static size_t wait(noh_poller_ *poller, noh_events_ *events, uint64_t deadline) {
  (void)events;
  struct source *source = (struct source *)poller;
  noh__os_wait(&source->news, 0, deadline);
  return take_news(source, EVENT | INTERRUPTED) & EVENT;
}

static void interrupt(noh_poller_ *poller) { add_news((struct source *)poller, INTERRUPTED); }

static void deliver(noh_poller_ *poller, noh_events_ *events, size_t count) {
  (void)events;
  struct source *source = (struct source *)poller;
  EXPECT(count == 1 && noh__sched_inject(source->sched, source->chore));
}

static void call_stand_in(noh_poller_ *poller) {
  atomic_store_explicit(&((struct source *)poller)->stand_in_called, true, memory_order_relaxed);
}

static void stand_in_until(struct source *source, struct gate *done) {
  for (bool on_duty = false; !gate_is_open(done);) {
    noh__os_wait(&done->open, 0, noh__os_now() + MICROSECONDS(1000));
    on_duty |= atomic_exchange_explicit(&source->stand_in_called, false, memory_order_relaxed);
    on_duty = on_duty && noh__sched_stand_in(source->sched);
  }
}

static void await_event(struct chore *chore, struct worker *worker) {
  (void)worker;
  gate_await(&chore->next->done);
}

struct errand {
  struct sched *sched;
  struct chore chore;
};

static void inject_errand(void *argument) {
  struct errand *errand = argument;
  EXPECT(noh__sched_inject(errand->sched, &errand->chore));
}

/* One worker may be stuck until the event has come. The thread that wakes it may still be in the
 * poller when the scheduler closes. */
void polling(void) {
  choose_machine();
  unsigned workers = 1 + model_choose(2);
  struct crew *crew = crew_new(workers);
  crew_start(crew);
  struct chore event = {0};
  struct source *source = malloc(sizeof *source);
  *source = (struct source){.poller = {look, wait, interrupt, deliver, call_stand_in},
                            .sched = &crew->sched,
                            .chore = &event};
  noh__sched_set_poller(&crew->sched, &source->poller);
  pause_at_times();
  bool sticks = workers > 1 && model_choose(2);
  struct errand errand = {&crew->sched, {.run = sticks ? await_event : NULL, .next = &event}};
  os_thread *outsider = model_start(inject_errand, &errand);
  pause_at_times();
  add_news(source, EVENT);
  stand_in_until(source, &event.done);
  gate_await(&errand.chore.done);
  crew_stop(crew);
  noh__sched_await_interrupts(&crew->sched);
  free(source);
  model_join(outsider);
  EXPECT(event.runs == 1 && errand.chore.runs == 1);
  crew_free(crew);
}
