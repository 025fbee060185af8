/* await-ring: how soon a ring of holding awaits is broken while another actor stays busy. */
#include "harness/harness.h"

enum { LONGEST = 100 };

NOH_ACTOR(Spinner);
NOH_STATE(Spinner);
NOH_DO(Spinner, spin) { Spinner_spin(Spinner_self(self)); }
NOH_DO(Spinner, stop) { noh_quit(); }
NOH_INIT(Spinner) { Spinner_spin(Spinner_self(self)); }

NOH_ACTOR(Holder);
NOH_STATE(Holder);
NOH_INIT(Holder) {}
NOH_ASK(Holder, void, visit) {}

/* Answers how long after `start` its ask was refused, or 0 if it was not. */
NOH_ASK(Holder, noh_duration, hold_for, (Holder, next), (noh_duration, start)) {
  NOH_BEGIN(f, (noh_status, status));
  NOH_AWAIT_HOLDING(NOH_AFTER(start - noh_now()));
  NOH_TRY_AWAIT_HOLDING(f->status, Holder_visit(next));
  return f->status == NOH_DEADLOCK ? noh_now() - start : 0;
  NOH_END;
}

static void measure_ring(const char *what, size_t length) {
  Holder first = Holder_new();
  Holder holder = first;
  void *answers[LONGEST];
  noh_duration start = noh_now() + NOH_MS(50);
  for (size_t i = 0; i < length; i++) {
    Holder next = i + 1 < length ? Holder_new() : first;
    answers[i] = NOH_TO_POINTER(Holder_hold_for(holder, next, start));
    NOH_LET(holder, next);
  }
  noh_duration took = 0;
  for (size_t i = 0; i < length; i++) {
    require(noh_wait(answers[i]) == NOH_OK, "each holder goes on");
    took += *(const noh_duration *)noh_future_value(answers[i]);
  }
  require(took > 0, "an ask is refused");
  report_at_most(what, in_ms(took), 100, "ms");
}

void await_ring(void) {
  start_runtime(2);
  Spinner spinner = Spinner_new();
  measure_ring("a ring of 1 is broken after", 1);
  measure_ring("a ring of 2", 2);
  measure_ring("a ring of 3", 3);
  measure_ring("a ring of 100", LONGEST);
  Spinner_stop(spinner);
  end_runtime();
}
