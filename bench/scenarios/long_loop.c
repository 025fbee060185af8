/* long-loop: how promptly an actor is served while a ten-second loop has every worker. */
#include "harness/harness.h"

#include <stdatomic.h>

enum { WORKERS = 2, PASSES = 2000000, MOST_PROBES = 30000 };

#define PASS_TIME (WORKERS * NOH_SECONDS(10) / PASSES)

static atomic_bool over; /* relaxed: it publishes nothing */
static noh_duration message_delays[MOST_PROBES], timer_delays[MOST_PROBES];

static bool going_on(void) { return !atomic_load_explicit(&over, memory_order_relaxed); }

NOH_PAR_EACH(toil, i) { compute_for(PASS_TIME); }

NOH_ACTOR(Toiler);
NOH_STATE(Toiler);
NOH_INIT(Toiler) {}
NOH_ASK(Toiler, noh_duration, toil) {
  NOH_BEGIN(f, (noh_duration, began));
  f->began = noh_now();
  NOH_PAR_AWAIT(toil(0, PASSES));
  atomic_store_explicit(&over, true, memory_order_relaxed);
  return noh_now() - f->began;
  NOH_END;
}

NOH_ACTOR(Served);
NOH_STATE(Served, (size_t, probes));
NOH_INIT(Served) {}
NOH_DO(Served, probe, (noh_duration, sent)) { message_delays[self->probes++] = noh_now() - sent; }
NOH_ASK(Served, size_t, tick) {
  NOH_BEGIN(f, (noh_duration, due), (size_t, ticks));
  while (going_on() && f->ticks < MOST_PROBES) {
    f->due = noh_now() + NOH_MS(10);
    NOH_SLEEP(NOH_MS(10));
    timer_delays[f->ticks++] = noh_now() - f->due;
  }
  return f->ticks;
  NOH_END;
}

void long_loop(void) {
  start_runtime(WORKERS);
  Served served = Served_new();
  noh_future(size_t) ticking = Served_tick(served);
  noh_future(noh_duration) toiling = Toiler_toil(Toiler_new());
  size_t probes = 0, ticks = 0;
  for (; going_on() && probes < MOST_PROBES; probes++) {
    sleep_for(NOH_MS(1));
    Served_probe(served, noh_now());
  }
  noh_duration took = 0;
  require(NOH_WAIT(took, toiling) == NOH_OK && NOH_WAIT(ticks, ticking) == NOH_OK, "the loop ends");
  end_runtime();

  report("the loop, with 10 s of work for each worker", in_ms(took) / 1000, "s");
  report("delay of a message, median", in_ms(percentile(message_delays, probes, 50)), "ms");
  report_at_most("delay of a message, p99", in_ms(percentile(message_delays, probes, 99)), 1, "ms");
  report_at_most("delay of a timer, p99", in_ms(percentile(timer_delays, ticks, 99)), 5, "ms");
}
