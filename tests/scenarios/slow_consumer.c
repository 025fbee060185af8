/* slow-consumer: a limit keeps fast producers from filling memory, and loses nothing unawares. */
#include "fixtures/scenario.h"

enum { PRODUCERS = 8, LIMIT = 1024 };

NOH_STRUCT(Parcel, (size_t, producer), (size_t, number), (char, padding, 256 - 2 * sizeof(size_t)));

static size_t offers_each(void) { return scaled(SLOWED ? 600 : 1500, 1000000 / PRODUCERS); }

static size_t most_mapped;

NOH_ACTOR(Consumer);
NOH_STATE(Consumer, (size_t, next, PRODUCERS), (size_t, taken));
NOH_INIT(Consumer) {}
NOH_DO(Consumer, take, (Parcel, parcel)) {
  CHECK(parcel.number >= self->next[parcel.producer]);
  self->next[parcel.producer] = parcel.number + 1;
  self->taken++;
  CHECK(NOH_LOAD(Consumer_self(self)).queued <= LIMIT);
  most_mapped = mapped_bytes() > most_mapped ? mapped_bytes() : most_mapped;
  for (noh_duration end = noh_now() + NOH_US(10); noh_now() < end;) {
  }
}
NOH_ASK(Consumer, size_t, taken) { return self->taken; }

NOH_ACTOR(Producer);
NOH_STATE(Producer);
NOH_INIT(Producer) {}

/* Both give how many were accepted. */
NOH_ASK(Producer, size_t, wait, (Consumer, to), (size_t, index)) {
  NOH_BEGIN(f, (size_t, sent));
  for (; f->sent < offers_each(); f->sent++)
    NOH_AWAIT(NOH_SEND_WHEN_ROOM(Consumer_take, to, (Parcel){index, f->sent, ""}));
  return f->sent;
  NOH_END;
}
NOH_ASK(Producer, size_t, try, (Consumer, to), (size_t, index)) {
  size_t accepted = 0;
  for (size_t i = 0; i < offers_each(); i++)
    accepted += NOH_TRY_SEND(Consumer_take, to, (Parcel){index, i, ""});
  return accepted;
}

static size_t run(noh_future(size_t) (*produce)(Producer, Consumer, size_t)) {
  Consumer consumer = NOH_SPAWN(Consumer, &(noh_spawn_options){.mailbox_limit = LIMIT});
  size_t mapped_before = most_mapped = mapped_bytes();
  noh_group(size_t) producers = NOH_GROUP_NEW(size_t);
  for (size_t i = 0; i < PRODUCERS; i++)
    NOH_GROUP_ADD(producers, produce(Producer_new(), consumer, i));
  size_t accepted = 0, taken = 0;
  for (size_t count = 0; NOH_WAIT(count, NOH_GROUP_NEXT(producers)) == NOH_OK;)
    accepted += count;
  noh_wait_until_idle();
  assert_int_equal(NOH_WAIT(taken, Consumer_taken(consumer)), NOH_OK);
  assert_int_equal(taken, accepted);
  assert_int_equal(accepted + NOH_LOAD(consumer).refused, PRODUCERS * offers_each());
  assert_int_equal(NOH_LOAD(consumer).overshoots, 0);
  assert_in_range(most_mapped - mapped_before, 0, 16 << 20);
  return accepted;
}

static void waiting_loses_none_and_keeps_each_senders_order(void **state) {
  (void)state;
  assert_int_equal(run(Producer_wait), PRODUCERS * offers_each());
}

static void refusing_accounts_for_every_offer(void **state) {
  (void)state;
  assert_true(run(Producer_try) >= LIMIT);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      EACH_WORKERS_TEST(waiting_loses_none_and_keeps_each_senders_order),
      EACH_WORKERS_TEST(refusing_accounts_for_every_offer),
  };
  return RUN_TESTS(tests);
}
