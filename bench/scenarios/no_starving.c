/* no-starving: how late outside messages and timers are on one worker that is never free. */
#include "harness/harness.h"

#include <stdatomic.h>

enum { TICKS = 100, PROBES = 1000, FLOOD = 1000 };

static atomic_bool over; /* relaxed: it publishes nothing */
static noh_duration probe_delays[PROBES];

static bool going_on(void) { return !atomic_load_explicit(&over, memory_order_relaxed); }

NOH_ACTOR(Rally);
NOH_STATE(Rally);
NOH_INIT(Rally) {}
NOH_DO(Rally, hit, (Rally, from)) {
  if (going_on())
    Rally_hit(from, Rally_self(self));
}

NOH_ACTOR(Flooded);
NOH_STATE(Flooded);
NOH_INIT(Flooded) {}

/* Each drop replaces itself, so the mailbox stays FLOOD deep. */
NOH_DO(Flooded, drop) {
  if (going_on())
    Flooded_drop(Flooded_self(self));
}

NOH_ASK(Flooded, unsigned, count_punctual_ticks) {
  NOH_BEGIN(f, (noh_duration, due), (unsigned, ticks), (unsigned, punctual));
  for (f->due = noh_now(); f->ticks < TICKS; f->ticks++) {
    f->due += NOH_MS(10);
    NOH_SLEEP(f->due - noh_now());
    f->punctual += noh_now() - f->due <= NOH_MS(5);
  }
  return f->punctual;
  NOH_END;
}

NOH_ACTOR(Probed);
NOH_STATE(Probed, (unsigned, count));
NOH_INIT(Probed) {}
NOH_DO(Probed, probe, (noh_duration, sent)) { probe_delays[self->count++] = noh_now() - sent; }

void no_starving(void) {
  start_runtime(1);
  Rally_hit(Rally_new(), Rally_new());
  Flooded flooded = Flooded_new();
  for (size_t i = 0; i < FLOOD; i++)
    Flooded_drop(flooded);
  noh_future(unsigned) ticks = Flooded_count_punctual_ticks(flooded);

  Probed probed = Probed_new();
  for (size_t i = 0; i < PROBES; i++) {
    sleep_for(NOH_MS(1));
    Probed_probe(probed, noh_now());
  }
  unsigned punctual = 0;
  require(NOH_WAIT(punctual, ticks) == NOH_OK, "the ticks end");
  atomic_store_explicit(&over, true, memory_order_relaxed);
  end_runtime();

  report("delay of an outside message, median", in_ms(percentile(probe_delays, PROBES, 50)), "ms");
  report_at_most("delay of an outside message, p99", in_ms(percentile(probe_delays, PROBES, 99)), 1,
                 "ms");
  report_at_least("ticks within 5 ms of their time, of 100", punctual, 95, "");
}
