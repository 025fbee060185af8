/* quiet-idle: what a runtime with nothing, or next to nothing, to do costs its host. */
#include "harness/harness.h"

enum { WORKERS = 32, ACTORS = 10000, NUDGES = 300 };

NOH_ACTOR(Idler);
NOH_STATE(Idler, (unsigned, nudges));
NOH_INIT(Idler) {}
NOH_DO(Idler, nudge) { self->nudges++; }

static Idler idlers[ACTORS];

static void measure_rest(void) {
  usage start = usage_now();
  sleep_for(NOH_SECONDS(2)); /* workers wake once more, to give memory back */
  usage settled = usage_now();
  sleep_for(NOH_SECONDS(8));
  usage whole = usage_since(start), late = usage_since(settled);
  report_at_most("CPU in 10 s of rest", in_ms(whole.cpu), 10, "ms");
  report("futex calls in the first 2 s", (double)(settled.futex_calls - start.futex_calls), "");
  report_at_most("futex calls in the last 8 s", (double)late.futex_calls, 0, "");
}

static void measure_trickle(void) {
  usage start = usage_now();
  for (size_t i = 0; i < NUDGES; i++) {
    sleep_for(NOH_MS(10));
    Idler_nudge(idlers[i]);
  }
  noh_wait_until_idle();
  usage used = usage_since(start);
  report_at_most("CPU with a message every 10 ms, of one core", 100 * cores_used(used), 2, "%");
  report("futex calls for each", (double)used.futex_calls / NUDGES, "");
}

void quiet_idle(void) {
  start_runtime(WORKERS);
  for (size_t i = 0; i < ACTORS; i++) {
    NOH_LET(idlers[i], Idler_new());
    Idler_nudge(idlers[i]);
  }
  noh_wait_until_idle();
  measure_rest();
  measure_trickle();
  end_runtime();
}
