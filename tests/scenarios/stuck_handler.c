/* stuck-handler: while a handler that a timer woke keeps its worker, and four blocking calls keep
 * their threads, other timers and sockets go on, and the watchdog names the handler. */
#include "fixtures/scenario.h"

#include <noh/io.h>
#include <string.h>

enum { BLOCKING_CALLS = 4, ROUNDS = 20 };

static shared_count stuck, released, ticks;

static void stay_stuck(void) {
  count_up(&stuck);
  CHECK(count_reaches(&released, 1));
}

NOH_BLOCKING(void, block) { stay_stuck(); }

NOH_ACTOR(Bystander);
NOH_STATE(Bystander, (noh_socket, socket));
NOH_INIT(Bystander, (noh_socket, socket)) { NOH_MOVE(self->socket, *socket); }
NOH_DO(Bystander, tick, (uint64_t, expiries)) { count_up(&ticks); }
NOH_DO(Bystander, echo) {
  NOH_BEGIN(f, (noh_bytes, bytes));
  for (;;) {
    NOH_AWAIT(f->bytes, noh_socket_read(&self->socket, 1));
    NOH_AWAIT(noh_socket_write(&self->socket, f->bytes));
  }
  NOH_END;
}

NOH_ACTOR(Sleeper);
NOH_STATE(Sleeper, (noh_timer, timer), (noh_timer, others));
NOH_INIT(Sleeper) {}
NOH_DO(Sleeper, oversleep, (uint64_t, expiries)) { stay_stuck(); }

/* Both timers are thus on the wheel of the worker that is about to be stuck. */
NOH_DO(Sleeper, set, (Bystander, bystander)) {
  noh_timer_start(&self->others, NOH_ADDRESS_OF(noh_tick, Bystander, tick, bystander),
                  &(noh_timer_options){.every = NOH_MS(1), .background = true});
  noh_timer_start(&self->timer, NOH_ADDRESS_OF(noh_tick, Sleeper, oversleep, Sleeper_self(self)),
                  &(noh_timer_options){.after = NOH_MS(1)});
}

static bool log_has(void *part) { return strstr(runtime_log(), part) != NULL; }

static void carry_on(unsigned workers, bool portable) {
  restart_runtime((noh_options){.workers = workers, .watchdog = NOH_MS(20)});
  noh_io_configure(&(noh_io_options){.portable = portable});
  count_set(&stuck, 0);
  count_set(&released, 0);
  noh_listener *listener = NOH_SLOT(noh_listener);
  noh_socket *near = NOH_SLOT(noh_socket), *far = NOH_SLOT(noh_socket);
  noh_tcp_listen(listener, noh_endpoint_of("127.0.0.1", 0), NULL);
  assert_int_equal(NOH_WAIT(NOH_ALL(noh_listener_accept(listener, far),
                                    noh_tcp_connect(near, noh_listener_local(listener), NULL))),
                   NOH_OK);
  Bystander bystander = Bystander_new(far);
  Bystander_echo(bystander);
  Sleeper sleeper = Sleeper_new();
  Sleeper_set(sleeper, bystander);
  for (int i = 0; i < BLOCKING_CALLS; i++)
    block();
  CHECK(count_reaches(&stuck, 1 + BLOCKING_CALLS));

  for (int round = 0; round < ROUNDS; round++) {
    noh_socket_write_from(near, "?", 1);
    CHECK_EQUAL(NOH_WAIT(NOH_WITHIN(NOH_SECONDS(10), noh_socket_read(near, 1))), NOH_OK);
  }
  CHECK(count_reaches(&ticks, count_of(&ticks) + ROUNDS));
  CHECK(eventually(log_has, "watchdog: Sleeper #"));
  CHECK(log_has("in behaviour oversleep"));
  count_up(&released);
  assert_int_equal(noh_runtime_stop(test_runtime()), NOH_OK);
}

static void others_carry_on(void **state) {
  (void)state;
  carry_on(2, false);
  carry_on(4, false);
  carry_on(8, false);
  carry_on(4, true);
}

int main(void) {
  const struct CMUnitTest tests[] = {RUNTIME_TEST(others_carry_on)};
  return RUN_TESTS(tests);
}
