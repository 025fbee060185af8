/* send-then-compute: how soon a message begins while its sender goes on computing. */
#include "harness/harness.h"

#include <stdatomic.h>

enum { WORKERS = 4, ROUNDS = 500 };

static noh_duration delays[ROUNDS];
static _Atomic unsigned begun; /* relaxed: it only ends the computing */

NOH_ACTOR(Receiver);
NOH_STATE(Receiver, (unsigned, rounds));
NOH_INIT(Receiver) {}
NOH_DO(Receiver, begin, (noh_duration, sent)) {
  delays[self->rounds++] = noh_now() - sent;
  atomic_store_explicit(&begun, self->rounds, memory_order_relaxed);
}

NOH_ACTOR(Computer);
NOH_STATE(Computer, (Receiver, receiver));
NOH_INIT(Computer, (Receiver, receiver)) { NOH_SET(self->receiver, receiver); }

/* What follows the receiver's start cannot change the delay, so the 500 ms end there. */
NOH_DO(Computer, send_and_compute, (unsigned, round)) {
  noh_duration sent = noh_now();
  Receiver_begin(self->receiver, sent);
  while (atomic_load_explicit(&begun, memory_order_relaxed) <= round &&
         noh_now() - sent < NOH_MS(500))
    continue;
}

void send_then_compute(void) {
  start_runtime(WORKERS);
  Computer computer = Computer_new(Receiver_new());
  for (unsigned round = 0; round < ROUNDS; round++) {
    sleep_for(NOH_MS(round % 10)); /* the other workers may be searching, or long asleep */
    Computer_send_and_compute(computer, round);
    noh_wait_until_idle();
  }
  end_runtime();
  report("delay until the receiver begins, median", in_ms(percentile(delays, ROUNDS, 50)), "ms");
  report_at_most("delay until the receiver begins, p99", in_ms(percentile(delays, ROUNDS, 99)), 2,
                 "ms");
}
