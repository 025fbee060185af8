/* send-then-compute: a message does not wait for its sender's behaviour to end. Here a sender
 * stays in its behaviour until the receivers have begun, so a stranded message fails the test. */
#include "fixtures/scenario.h"
#include "os/os.h"

static shared_count begun;

static bool stay_until_begun(size_t count) { return CHECK(count_reaches(&begun, count)); }

NOH_ACTOR(Receiver);
NOH_STATE(Receiver);
NOH_INIT(Receiver) {}

/* It stays too, until all have begun: each needs a worker of its own. */
NOH_DO(Receiver, begin, (size_t, all)) {
  count_up(&begun);
  stay_until_begun(all);
}

NOH_ASK(Receiver, void, answer) { count_up(&begun); }
NOH_ASK(Receiver, void, echo) {}

NOH_DO(Receiver, begin_after, (noh_duration, delay)) {
  NOH_BEGIN(f);
  NOH_SLEEP(delay);
  count_up(&begun);
  NOH_END;
}

NOH_ACTOR(Computer);
NOH_STATE(Computer, (Receiver, receiver));
NOH_INIT(Computer) { NOH_SET(self->receiver, Receiver_new()); }

NOH_ASK(Computer, bool, send) {
  Receiver_begin(self->receiver, 1);
  return stay_until_begun(1);
}

NOH_ASK(Computer, bool, ask) {
  (void)Receiver_answer(self->receiver);
  return stay_until_begun(1);
}

NOH_ASK(Computer, bool, send_to_new_actors) {
  size_t others = noh_get_stats().workers - 1;
  for (size_t i = 0; i < others; i++)
    Receiver_begin(Receiver_new(), others);
  return stay_until_begun(others);
}

/* By then the scheduler takes the two for a cheap pair, which belongs on one worker. */
NOH_ASK(Computer, bool, send_after_chatter) {
  NOH_BEGIN(f, (int, exchanges));
  while (f->exchanges++ < 2000)
    NOH_AWAIT(Receiver_echo(self->receiver));
  Receiver_begin(self->receiver, 1);
  return stay_until_begun(1);
  NOH_END;
}

/* The receiver's timer is most likely armed on the worker that is about to be taken. */
NOH_ASK(Computer, bool, leave_a_timer) {
  NOH_BEGIN(f);
  Receiver_begin_after(self->receiver, NOH_MS(1));
  NOH_AWAIT(Receiver_echo(self->receiver));
  return stay_until_begun(1);
  NOH_END;
}

static void receivers_begin_while_the_sender_computes(void **state) {
  (void)state;
  noh_future(bool) (*const ways[])(Computer) = {
      Computer_send, Computer_ask, Computer_send_to_new_actors, Computer_send_after_chatter,
      Computer_leave_a_timer};
  test_random random = random_stream(0);
  Computer computer = Computer_new();
  for (size_t round = 0; round < scaled(50, 1000); round++) {
    /* From under a microsecond to 2 ms, to catch the others searching, napping and asleep. */
    noh__os_sleep(random_below(&random, (uint64_t)NOH_MS(2)) >> random_below(&random, 8));
    count_set(&begun, 0);
    bool overlapped = false;
    assert_int_equal(NOH_WAIT(overlapped, ways[round % COUNT_OF(ways)](computer)), NOH_OK);
    if (!overlapped)
      fail_msg("a message was stranded by way %zu", round % COUNT_OF(ways));
    noh_wait_until_idle();
  }
}

static shared_count over;

NOH_DO(Receiver, rally, (Receiver, from)) {
  if (!count_of(&over))
    Receiver_rally(from, Receiver_self(self));
}

/* No worker is idle, so none goes looking for work. */
static void receivers_begin_while_the_other_workers_are_busy(void **state) {
  (void)state;
  count_set(&over, false);
  for (unsigned i = 0; i < 4 * noh_get_stats().workers; i++)
    Receiver_rally(Receiver_new(), Receiver_new());
  Computer computer = Computer_new();
  bool overlapped = true;
  for (size_t round = 0; overlapped && round < scaled(10, 200); round++) {
    count_set(&begun, 0);
    noh_future(bool) outcome =
        round % 2 ? Computer_ask(computer) : Computer_leave_a_timer(computer);
    overlapped = CHECK_EQUAL(NOH_WAIT(outcome), NOH_OK) && NOH_VALUE(outcome);
  }
  count_set(&over, true);
}

NOH_ASK(Computer, size_t, send_and_look) {
  Receiver_begin(self->receiver, 1);
  noh__os_sleep((uint64_t)NOH_MS(5));
  return count_of(&begun);
}

static void one_worker_runs_the_receiver_afterwards(void **state) {
  (void)state;
  count_set(&begun, 0);
  size_t begun_meanwhile = 1;
  assert_int_equal(NOH_WAIT(begun_meanwhile, Computer_send_and_look(Computer_new())), NOH_OK);
  assert_int_equal(begun_meanwhile, 0);
  noh_wait_until_idle();
  assert_int_equal(count_of(&begun), 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      WORKERS_TEST(one_worker_runs_the_receiver_afterwards, 1),
      WORKERS_TEST(receivers_begin_while_the_sender_computes, 2),
      WORKERS_TEST(receivers_begin_while_the_sender_computes, 4),
      WORKERS_TEST(receivers_begin_while_the_sender_computes, 8),
      WORKERS_TEST(receivers_begin_while_the_other_workers_are_busy, 2),
      WORKERS_TEST(receivers_begin_while_the_other_workers_are_busy, 8),
  };
  return RUN_TESTS(tests);
}
