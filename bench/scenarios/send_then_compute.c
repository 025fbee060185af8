/* send-then-compute: how soon a message begins while its sender goes on computing. */
#include "harness/harness.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

enum { WORKERS = 4, ROUNDS = 500 };

static noh_duration delays[ROUNDS];
static atomic_bool begun; /* relaxed: it only ends the computing */

NOH_ACTOR(Receiver);
NOH_STATE(Receiver, (unsigned, rounds));
NOH_INIT(Receiver) {}
NOH_DO(Receiver, begin, (noh_duration, sent)) {
  delays[self->rounds++] = noh_now() - sent;
  atomic_store_explicit(&begun, true, memory_order_relaxed);
}

NOH_ACTOR(Computer);
NOH_STATE(Computer, (Receiver, receiver));
NOH_INIT(Computer, (Receiver, receiver)) { NOH_SET(self->receiver, receiver); }

/* What follows the receiver's start cannot change the delay, so the 500 ms end there. */
static void compute_until_begun(noh_duration sent) {
  while (!atomic_load_explicit(&begun, memory_order_relaxed) && noh_now() - sent < NOH_MS(500))
    continue;
}

NOH_DO(Computer, send_and_compute) {
  noh_duration sent = noh_now();
  Receiver_begin(self->receiver, sent);
  compute_until_begun(sent);
}

/* The same between two bare threads. It shows how much of the delay is the machine's. */
static sem_t posted, taken;
static noh_duration bare_sent, bare_delays[ROUNDS];

static void *receive_bare(void *unused) {
  for (size_t round = 0; round < ROUNDS; round++) {
    sem_wait(&posted);
    bare_delays[round] = noh_now() - bare_sent;
    atomic_store_explicit(&begun, true, memory_order_relaxed);
    sem_post(&taken);
  }
  return unused;
}

static void send_bare_and_compute(void) {
  bare_sent = noh_now();
  sem_post(&posted);
  compute_until_begun(bare_sent);
  sem_wait(&taken);
}

/* The pause varies, so that the other workers may be searching, or long asleep. */
static void prepare(unsigned round) {
  atomic_store_explicit(&begun, false, memory_order_relaxed);
  sleep_for(NOH_MS(round % 10));
}

void send_then_compute(void) {
  pthread_t bare;
  sem_init(&posted, 0, 0);
  sem_init(&taken, 0, 0);
  require(pthread_create(&bare, NULL, receive_bare, NULL) == 0, "a thread can start");
  start_runtime(WORKERS);
  Computer computer = Computer_new(Receiver_new());
  for (unsigned round = 0; round < ROUNDS; round++) {
    prepare(round);
    Computer_send_and_compute(computer);
    noh_wait_until_idle();
    prepare(round);
    send_bare_and_compute();
  }
  end_runtime();
  pthread_join(bare, NULL);
  report("delay until the receiver begins, median", in_ms(percentile(delays, ROUNDS, 50)), "ms");
  report_at_most("delay until the receiver begins, p99", in_ms(percentile(delays, ROUNDS, 99)), 2,
                 "ms");
  report("the same between bare threads, p99", in_ms(percentile(bare_delays, ROUNDS, 99)), "ms");
}
