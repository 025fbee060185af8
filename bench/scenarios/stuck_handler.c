/* stuck-handler: of four workers, one sleeps for 5 s in a handler that a timer woke. Four blocking
 * calls sleep as long. How late are another timer and a loopback echo, and the watchdog? */
#include "harness/harness.h"

#include <noh/io.h>
#include <stdatomic.h>
#include <string.h>

#define STUCK_TIME NOH_SECONDS(5)
#define PERIOD NOH_MS(5)

enum { SAMPLES = STUCK_TIME / PERIOD - 100, BLOCKING_CALLS = 4 };

static _Atomic noh_duration stuck_at, named_at;
static noh_duration started_at, timer_delays[SAMPLES];

NOH_BLOCKING(void, sleep_in_pool) { sleep_for(STUCK_TIME); }

NOH_ACTOR(Onlooker);
NOH_STATE(Onlooker, (noh_socket, socket), (noh_duration, expiries), (size_t, ticks));
NOH_INIT(Onlooker, (noh_socket, socket)) { NOH_MOVE(self->socket, *socket); }
NOH_DO(Onlooker, tick, (uint64_t, expiries)) {
  if (self->ticks < SAMPLES)
    timer_delays[self->ticks++] = noh_now() - started_at - (self->expiries + 1) * PERIOD;
  self->expiries += (noh_duration)expiries;
}
NOH_DO(Onlooker, echo) {
  NOH_BEGIN(f, (noh_bytes, bytes), (size_t, echoes));
  for (; f->echoes < SAMPLES; f->echoes++) {
    NOH_AWAIT(f->bytes, noh_socket_read(&self->socket, 1));
    NOH_AWAIT(noh_socket_write(&self->socket, f->bytes));
  }
  NOH_END;
}

NOH_ACTOR(Oversleeper);
NOH_STATE(Oversleeper, (noh_timer, timer), (noh_timer, others));
NOH_INIT(Oversleeper) {}
NOH_DO(Oversleeper, wake, (uint64_t, expiries)) {
  stuck_at = noh_now();
  sleep_for(STUCK_TIME);
}
NOH_DO(Oversleeper, set, (Onlooker, onlooker)) {
  started_at = noh_now();
  noh_timer_start(&self->others, NOH_ADDRESS_OF(noh_tick, Onlooker, tick, onlooker),
                  &(noh_timer_options){.every = PERIOD, .background = true});
  noh_timer_start(&self->timer, NOH_ADDRESS_OF(noh_tick, Oversleeper, wake, Oversleeper_self(self)),
                  &(noh_timer_options){.after = NOH_MS(1)});
}

static void note_report(const char *line, void *unused) {
  (void)unused;
  if (strstr(line, "Oversleeper") && named_at == 0)
    named_at = noh_now();
}

void stuck_handler(void) {
  noh_configure(&(noh_options){.workers = 4, .watchdog = NOH_MS(500), .log = note_report});
  noh_listener *listener = NOH_SLOT(noh_listener);
  noh_socket *near = NOH_SLOT(noh_socket), *far = NOH_SLOT(noh_socket);
  noh_tcp_listen(listener, noh_endpoint_of("127.0.0.1", 0), NULL);
  noh_tcp_connect(near, noh_listener_local(listener), NULL);
  require(NOH_WAIT(noh_listener_accept(listener, far)) == NOH_OK, "loopback connects");
  Onlooker onlooker = Onlooker_new(far);
  Onlooker_echo(onlooker);
  Oversleeper_set(Oversleeper_new(), onlooker);
  for (int i = 0; i < BLOCKING_CALLS; i++)
    sleep_in_pool();

  static noh_duration echoes[SAMPLES];
  for (size_t i = 0; i < SAMPLES; i++) {
    sleep_for(PERIOD);
    noh_duration start = noh_now();
    noh_socket_write_from(near, "?", 1);
    require(NOH_WAIT(noh_socket_read(near, 1)) == NOH_OK, "the echo comes");
    echoes[i] = noh_now() - start;
  }
  require(noh_shutdown() == NOH_OK && named_at != 0, "the watchdog names the actor");
  report("another timer's delay, median", in_ms(percentile(timer_delays, SAMPLES, 50)), "ms");
  report_at_most("another timer's delay, longest", in_ms(percentile(timer_delays, SAMPLES, 100)),
                 10, "ms");
  report("an echo, median", in_ms(percentile(echoes, SAMPLES, 50)), "ms");
  report_at_most("an echo, longest", in_ms(percentile(echoes, SAMPLES, 100)), 10, "ms");
  report_at_most("until the watchdog names the actor", in_ms(named_at - stuck_at), 1000, "ms");
}
