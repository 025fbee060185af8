/* No wake-up is lost. In each round a few threads give a polled runtime one
 * piece of work each, by a random way and at a random moment, and the host trusts what it is told.
 * Nothing else follows until all of it is done, so a lost wake-up stalls the host. */
#include "polled.h"

enum { FEEDERS = 2, SINKS = 3 };

static _Atomic uint32_t round_begun;
static atomic_uint handled;
static unsigned rounds;

NOH_ACTOR(Sink);
NOH_STATE(Sink);
NOH_INIT(Sink) {}
NOH_DO(Sink, take) { handled += CHECK_ON_HOST(); }
NOH_DO(Sink, take_later, (noh_duration, time)) {
  NOH_BEGIN(f);
  NOH_SLEEP(time);
  Sink_take(Sink_self(self));
  NOH_END;
}
NOH_DO(Sink, ask_and_take, (Gate, gate)) {
  NOH_BEGIN(f);
  NOH_AWAIT(Gate_echo(gate, 0));
  Sink_take(Sink_self(self));
  NOH_END;
}

/* Its init, on another thread, arms a timer and sends nothing. */
NOH_ACTOR(Fuse);
NOH_STATE(Fuse);
NOH_ASYNC(Fuse, void, burn, (noh_duration, time)) {
  NOH_BEGIN(f);
  NOH_SLEEP(time);
  handled++;
  NOH_END;
}
NOH_INIT(Fuse, (noh_duration, time)) { Fuse_burn(self, time); }

NOH_PAR_EACH(do_nothing, i) { (void)i; }
NOH_PAR_DONE(count_loop, status, reason) { handled += CHECK_EQUAL(status, NOH_OK); }

NOH_ACTOR(Courier);
NOH_STATE(Courier);
NOH_INIT(Courier) {}
NOH_DO(Courier, carry, (Sink, sink)) { Sink_take(sink); }

static Sink sinks[SINKS];
static Courier couriers[2]; /* on a worker, and on its own thread */
static Gate gate;

static void give_work(test_random *random) {
  Sink sink = sinks[random_below(random, SINKS)];
  noh_duration time = NOH_US(random_below(random, 150));
  switch (random_below(random, 6)) {
  case 0:
    Sink_take_later(sink, time);
    break;
  case 1:
    Sink_ask_and_take(sink, gate);
    break;
  case 2:
    Courier_carry(couriers[random_below(random, 2)], sink);
    break;
  case 3:
    NOH_SPAWN(Fuse, ON_GUI, time);
    break;
  case 4:
    NOH_PAR_THEN(do_nothing(0, 1000), count_loop());
    break;
  default:
    Sink_take(sink);
  }
}

static void *feed(void *index) {
  test_random random = random_stream(1 + (uintptr_t)index);
  noh_runtime_use(gui);
  for (uint32_t round = 0; round < rounds; round++) {
    while (round_begun == round)
      noh__os_wait(&round_begun, round, OS_NEVER);
    noh_step_end(); /* only now, since letting a handle go is work too */
    for (uint64_t until = noh__os_now() + random_below(&random, 20000); noh__os_now() < until;) {
    }
    give_work(&random);
  }
  return NULL;
}

static bool round_is_done(void *unused) {
  (void)unused;
  return handled == round_begun * FEEDERS;
}

static noh_budget random_budget(test_random *random) {
  return (noh_budget){.turns = random_below(random, 3),
                      .time = NOH_US(random_below(random, 2) * random_below(random, 20))};
}

TEST(every_piece_of_work_reaches_a_trusting_host) {
  longest_timer = NOH_MS(5);
  rounds = (unsigned)scaled(1500, 200000);
  for (size_t i = 0; i < SINKS; i++)
    NOH_SET(sinks[i], NOH_SPAWN(Sink, ON_GUI));
  for (size_t i = 0; i < COUNT_OF(couriers); i++)
    NOH_SET(couriers[i], NOH_SPAWN(Courier, &(noh_spawn_options){.own_thread = i == 1}));
  NOH_SET(gate, Gate_new());
  pthread_t feeders[FEEDERS];
  for (size_t i = 0; i < FEEDERS; i++)
    assert_int_equal(pthread_create(&feeders[i], NULL, feed, (void *)i), 0);

  test_random random = random_stream(0);
  for (unsigned round = 0; round < rounds; round++) {
    round_begun++;
    noh__os_wake(&round_begun);
    while (!round_is_done(NULL)) {
      assert_true(loop_once(random_budget(&random), round_is_done, NULL));
      if (random_below(&random, 8) == 0)
        NOH_SCOPE { assert_answer(Gate_echo(gate, 5), 5); }
    }
  }
  for (size_t i = 0; i < FEEDERS; i++)
    assert_int_equal(pthread_join(feeders[i], NULL), 0);
  assert_in_range(wakes, 1, 1 + pauses);
  for (size_t i = 0; i < SINKS; i++)
    NOH_DROP(sinks[i]);
}

int main(void) {
  const struct CMUnitTest tests[] = {POLLED_TEST(every_piece_of_work_reaches_a_trusting_host)};
  return RUN_TESTS(tests);
}
