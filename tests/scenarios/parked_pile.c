/* parked-pile: a stalled service does not make parked behaviours pile up in front of it. */
#include "fixtures/scenario.h"

enum { CAP = 1000, LIMIT = 100, SENDERS = 4 };

/* Each sender has more than CAP + LIMIT, or one could finish alone. */
static size_t offers(void) { return scaled(SLOWED ? 4800 : 20000, 1000000); }

/* It is stalled until it is told to serve. */
NOH_ACTOR(Service);
NOH_STATE(Service);
NOH_INIT(Service) {}
NOH_PORT(Service, void, work);
NOH_DO(Service, serve) {
  NOH_BEGIN(f);
  for (;;)
    NOH_ALT(NOH_FOREVER, (Service_work));
  NOH_END;
}

static shared_count done;

NOH_ACTOR(Front);
NOH_STATE(Front, (Service, service), (size_t, parked));
NOH_INIT(Front, (Service, service)) { NOH_SET(self->service, service); }
NOH_DO(Front, forward) {
  NOH_BEGIN(f);
  CHECK(++self->parked <= CAP);
  CHECK_EQUAL(NOH_LOAD(Front_self(self)).parked, self->parked);
  NOH_AWAIT(Service_work(self->service));
  self->parked--;
  count_up(&done);
  NOH_END;
}

NOH_DO(Service, press, (Front, front)) {
  NOH_BEGIN(f, (size_t, sent));
  while (f->sent++ < offers() / SENDERS)
    NOH_AWAIT(NOH_SEND_WHEN_ROOM(Front_forward, front));
  NOH_END;
}

static Front front_of(Service service) {
  count_set(&done, 0);
  return NOH_SPAWN(Front, &(noh_spawn_options){.mailbox_limit = LIMIT, .parked_limit = CAP},
                   service);
}

static void assert_stalls_and_recovers(Service service, Front front, size_t waiting, size_t total) {
  noh_wait_until_idle();
  assert_int_equal(NOH_LOAD(front).parked, CAP);
  assert_int_equal(NOH_LOAD(front).queued, LIMIT);
  assert_int_equal(NOH_LOAD(front).waiting, waiting);
  Service_serve(service);
  noh_wait_until_idle();
  assert_int_equal(count_of(&done), total);
  assert_int_equal(NOH_LOAD(front).parked + NOH_LOAD(front).queued, 0);
}

static void waiting_senders_stop_and_go_on(void **state) {
  (void)state;
  Service service = Service_new();
  Front front = front_of(service);
  for (int i = 0; i < SENDERS; i++)
    Service_press(Service_new(), front);
  assert_stalls_and_recovers(service, front, SENDERS, offers());
}

static void other_senders_are_refused(void **state) {
  (void)state;
  Service service = Service_new();
  Front front = front_of(service);
  size_t accepted = 0;
  for (size_t i = 0; i < offers(); i++) {
    if (NOH_TRY_SEND(Front_forward, front))
      accepted++;
    else if (accepted < CAP + LIMIT)
      noh_wait_until_idle();
  }
  assert_int_equal(accepted, CAP + LIMIT);
  assert_int_equal(noh_get_stats().refused, offers() - accepted);
  assert_stalls_and_recovers(service, front, 0, accepted);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      EACH_WORKERS_TEST(waiting_senders_stop_and_go_on),
      EACH_WORKERS_TEST(other_senders_are_refused),
  };
  return RUN_TESTS(tests);
}
