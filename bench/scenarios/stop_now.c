/* stop-now: how soon a kill ends an actor that has a long backlog. */
#include "harness/harness.h"

#include <stdio.h>

enum { BACKLOG = 100000, ROUNDS = 20 };

static noh_duration finalized_at;

NOH_ACTOR(Drudge);
NOH_STATE(Drudge);
NOH_INIT(Drudge) {}
NOH_FINAL(Drudge) { finalized_at = noh_now(); }
NOH_DO(Drudge, toil, (noh_str, payload)) { compute_for(NOH_MS(1)); }

NOH_DO(Drudge, wait_in_vain) {
  NOH_BEGIN(f);
  NOH_AWAIT_HOLDING(NOH_AFTER(NOH_FOREVER));
  NOH_END;
}

static void measure_kills(const char *state, bool awaits) {
  noh_duration ends[ROUNDS], confirmations[ROUNDS];
  for (size_t round = 0; round < ROUNDS; round++) {
    Drudge drudge = Drudge_new();
    if (awaits)
      Drudge_wait_in_vain(drudge);
    for (size_t i = 0; i < BACKLOG; i++)
      NOH_SCOPE { Drudge_toil(drudge, noh_str_format("job %zu", i)); }
    if (awaits)
      noh_wait_until_idle();
    noh_duration began = noh_now();
    require(NOH_WAIT(NOH_KILL(drudge)) == NOH_OK, "the end is confirmed");
    confirmations[round] = noh_now() - began;
    ends[round] = finalized_at - began;
    noh_step_end();
    noh_wait_until_idle();
  }
  char what[64];
  (void)snprintf(what, sizeof what, "%s, until it has ended, median", state);
  report(what, in_ms(percentile(ends, ROUNDS, 50)), "ms");
  (void)snprintf(what, sizeof what, "%s, until it has ended, longest", state);
  report_at_most(what, in_ms(percentile(ends, ROUNDS, 100)), 10, "ms");
  (void)snprintf(what, sizeof what, "%s, until confirmed, median", state);
  report(what, in_ms(percentile(confirmations, ROUNDS, 50)), "ms");
}

void stop_now(void) {
  start_runtime(2);
  measure_kills("busy", false);
  measure_kills("awaiting", true);
  end_runtime();
}
