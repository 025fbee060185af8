/* Streams: order, back pressure, and each way of closing. */
#include "outcomes.h"

NOH_STREAM(Ints, int);
NOH_STREAM(Chars, char);
NOH_STRUCT(Page, (char, mark), (noh_str, text), (double, weights, 9));
NOH_STREAM(Pages, Page);
NOH_STREAM(Ends, Ints_receiver);

NOH_ACTOR(Holder);
NOH_STATE(Holder, (Ints_sender, sender), (Ints_receiver, receiver));
NOH_INIT(Holder, (Ints_sender, sender), (Ints_receiver, receiver)) {
  NOH_SET(self->sender, sender);
  NOH_SET(self->receiver, receiver);
}
NOH_DO(Holder, stop) { noh_quit(); }
NOH_DO(Holder, fail) { noh_fail("the holder broke"); }
NOH_DO(Holder, let_go) {
  NOH_SET(self->sender, (Ints_sender){0});
  NOH_SET(self->receiver, (Ints_receiver){0});
}
NOH_DO(Holder, close) { Ints_close(self->sender); }
NOH_DO(Holder, give_up) { Ints_fail(self->sender, noh_str_data(noh_str_new("out of ink"))); }

/* The ring's start moves on while it grows. */
TEST(items_come_out_in_order_and_a_put_waits_at_the_capacity) {
  static const int capacities[] = {1, 7, 8, 9, 40};
  for (size_t i = 0; i < COUNT_OF(capacities); i++) {
    Ints ints = Ints_new((size_t)capacities[i]);
    int put = 0, got = 0;
    while (put - got < capacities[i]) {
      assert_status(Ints_put(ints.sender, put++), NOH_OK);
      if (put % 3 == 0)
        assert_answer(Ints_get(ints.receiver), got++);
    }
    noh_future(void) extra = Ints_put(ints.sender, put++);
    assert_pending(extra);
    while (got < put)
      assert_answer(Ints_get(ints.receiver), got++);
    assert_status(extra, NOH_OK);
    assert_pending(Ints_get(ints.receiver));
  }
}

TEST(the_largest_capacity_and_the_smallest_item_work) {
  Chars chars = Chars_new(UINT32_MAX);
  assert_status(Chars_put(chars.sender, 'x'), NOH_OK);
  assert_answer(Chars_get(chars.receiver), 'x');
}

TEST(a_get_or_a_put_that_times_out_moves_no_item) {
  Ints ints = Ints_new(1);
  assert_status(NOH_WITHIN(NOH_MS(1), Ints_get(ints.receiver)), NOH_TIMED_OUT);
  assert_status(Ints_put(ints.sender, 1), NOH_OK);
  assert_status(NOH_WITHIN(NOH_MS(1), Ints_put(ints.sender, 2)), NOH_TIMED_OUT);
  Ints_close(ints.sender);
  assert_answer(Ints_get(ints.receiver), 1);
  assert_status(Ints_get(ints.receiver), NOH_CLOSED);
}

static const struct ending {
  void (*end)(Holder);
  noh_status status;
  const char *reason;
} endings[] = {
    {Holder_let_go, NOH_CLOSED, "closed"},         {Holder_stop, NOH_CLOSED, "closed"},
    {Holder_fail, NOH_FAILED, "the holder broke"}, {Holder_close, NOH_CLOSED, "closed"},
    {Holder_give_up, NOH_FAILED, "out of ink"},
};

static void assert_gets_end(const struct ending *ending, int items) {
  Ints_receiver receiver = {0};
  Holder holder = {0};
  NOH_SCOPE {
    Ints ints = Ints_new(4);
    NOH_LET(receiver, ints.receiver);
    NOH_LET(holder, Holder_new(ints.sender, (Ints_receiver){0}));
    for (int i = 0; i < items; i++)
      assert_status(Ints_put(ints.sender, i), NOH_OK);
  }
  noh_future(int) waiting = items == 0 ? Ints_get(receiver) : NULL;
  ending->end(holder);
  noh_wait_until_idle();
  for (int i = 0; i < items; i++)
    assert_answer(Ints_get(receiver), i);
  if (waiting)
    assert_reason(waiting, ending->status, ending->reason);
  assert_reason(Ints_get(receiver), ending->status, ending->reason);
}

TEST(when_the_senders_go_gets_drain_the_stream_and_then_hear_why) {
  expect_runtime_status(NOH_FAILED);
  for (size_t i = 0; i < COUNT_OF(endings); i++) {
    assert_gets_end(&endings[i], 0);
    assert_gets_end(&endings[i], 3);
  }
}

TEST(when_the_receivers_go_puts_hear_why) {
  expect_runtime_status(NOH_FAILED);
  for (const struct ending *ending = endings; ending->end != Holder_close; ending++) {
    Ints_sender sender = {0};
    Holder holder = {0};
    NOH_SCOPE {
      Ints ints = Ints_new(1);
      NOH_LET(sender, ints.sender);
      NOH_LET(holder, Holder_new((Ints_sender){0}, ints.receiver));
    }
    assert_status(Ints_put(sender, 1), NOH_OK);
    noh_future(void) waiting = Ints_put(sender, 2);
    ending->end(holder);
    assert_reason(waiting, ending->status, ending->reason);
    assert_reason(Ints_put(sender, 3), ending->status, ending->reason);
  }
}

TEST(one_senders_failure_is_told_only_when_the_last_has_gone) {
  expect_runtime_status(NOH_FAILED);
  Ints_receiver receiver = {0};
  NOH_SCOPE {
    Ints ints = Ints_new(1);
    NOH_LET(receiver, ints.receiver);
    Holder_fail(Holder_new(ints.sender, (Ints_receiver){0}));
    noh_wait_until_idle();
    assert_status(Ints_put(ints.sender, 1), NOH_OK);
  }
  assert_answer(Ints_get(receiver), 1);
  assert_reason(Ints_get(receiver), NOH_FAILED, "the holder broke");
}

TEST(puts_sent_before_a_close_count_even_past_the_capacity_and_later_ones_do_not) {
  Ints ints = Ints_new(2);
  noh_group(void) puts = NOH_GROUP_NEW(void);
  for (int i = 0; i < 20; i++)
    NOH_GROUP_ADD(puts, Ints_put(ints.sender, 1 << i));
  Ints_close(ints.sender);
  Ints_close(ints.sender);
  assert_status(Ints_put(ints.sender, 0), NOH_CLOSED);
  assert_status(NOH_GROUP_ALL(puts), NOH_OK);
  int sum = 0, count = 0;
  for (int item = 0; NOH_WAIT(item, Ints_get(ints.receiver)) == NOH_OK; count++)
    sum += item;
  assert_int_equal(count, 20);
  assert_int_equal(sum, (1 << 20) - 1);
}

TEST(counted_items_are_kept_until_taken_or_abandoned) {
  noh_str text = noh_str_new("text");
  NOH_SCOPE {
    Pages pages = Pages_new(2);
    for (const char *mark = "ab"; *mark; mark++)
      assert_status(Pages_put(pages.sender, (Page){*mark, text, {[8] = 0.5}}), NOH_OK);
    Pages_put(pages.sender, (Page){.text = text});
    assert_int_equal(holders_when_idle(text), 4);
    noh_future(Page) got = Pages_get(pages.receiver);
    assert_status(got, NOH_OK);
    assert_true(NOH_VALUE(got).mark == 'a' && NOH_VALUE(got).weights[8] == 0.5);
    assert_int_equal(holders_when_idle(text), 4);
  }
  assert_int_equal(holders_when_idle(text), 1);
  assert_int_equal(noh_get_stats().finalized, 1);
}

TEST(an_end_that_is_abandoned_inside_another_stream_closes_its_own) {
  Ints_sender sender = {0};
  NOH_SCOPE {
    Ints ints = Ints_new(1);
    NOH_LET(sender, ints.sender);
    assert_status(Ends_put(Ends_new(1).sender, ints.receiver), NOH_OK);
  }
  noh_wait_until_idle();
  assert_status(Ints_put(sender, 1), NOH_CLOSED);
}

NOH_PAR_RANGE(idle, lo, hi, (Ints_sender, sender)) {}
NOH_PAR_DONE(idled, status, reason) {}

/* The only worker last ran the actor that failed, and then lets the loop's copy of the end go. */
TEST(a_failure_that_never_held_an_end_does_not_reach_its_stream) {
  restart_runtime((noh_options){.workers = 1});
  expect_runtime_status(NOH_FAILED);
  Ints ints = Ints_new(1);
  Gate_fail(Gate_new());
  noh_wait_until_idle();
  NOH_PAR_THEN(idle(0, 1, 1, ints.sender), idled());
  noh_wait_until_idle();
  Ints_close(ints.sender);
  assert_status(Ints_get(ints.receiver), NOH_CLOSED);
}

static Ints_sender shared_sender;

/* After a slow turn, a worker takes up a loose loop before its queue. */
NOH_DO(Gate, start_loop_and_fail) {
  NOH_BEGIN(f, (int, turns));
  for (; f->turns < 100; f->turns++) {
    noh__os_sleep(NOH_US(300));
    NOH_YIELD();
  }
  NOH_PAR_THEN(idle(0, 1, 1, shared_sender), idled());
  noh_fail("the gate broke");
  NOH_END;
}

TEST(nor_does_one_that_its_worker_has_only_just_met) {
  restart_runtime((noh_options){.workers = 1, .batch = 1});
  expect_runtime_status(NOH_FAILED);
  Ints ints = Ints_new(1);
  NOH_SET(shared_sender, ints.sender);
  Gate_start_loop_and_fail(Gate_new());
  noh_wait_until_idle();
  NOH_DROP(shared_sender);
  Ints_close(ints.sender);
  assert_status(Ints_get(ints.receiver), NOH_CLOSED);
}

NOH_PAR_EACH(make_streams, i, (Ints_sender, sender)) {
  Ints_new(1);
  Ints_close(sender);
}

TEST(a_loop_that_gathers_its_sends_can_make_drop_and_close_streams) {
  Ints ints = Ints_new(1);
  make_streams(0, 50, ints.sender);
  assert_status(Ints_get(ints.receiver), NOH_CLOSED);
  assert_int_equal(stats_when_idle().finalized, 50);
}

TEST(ends_can_be_let_go_after_their_runtime) {
  noh_str text = noh_str_new("text");
  assert_status(Pages_put(Pages_new(1).sender, (Page){.text = text}), NOH_OK);
  assert_int_equal(noh_runtime_stop(test_runtime()), NOH_OK);
  assert_int_equal(holders(text), 1);
}

enum { SENDERS = 4, RECEIVERS = 3 };

static int items_each(void) { return (int)scaled(400, 200000); }

NOH_DO(Holder, produce, (int, index)) {
  NOH_BEGIN(f, (int, i));
  for (; f->i < items_each(); f->i++)
    NOH_AWAIT(Ints_put(self->sender, f->i * SENDERS + index));
  NOH_END;
}
NOH_DO(Holder, relay) {
  NOH_BEGIN(f, (int, item), (noh_status, status));
  for (;;) {
    NOH_TRY_AWAIT(f->status, f->item, Ints_get(self->receiver));
    if (f->status == NOH_CLOSED)
      return;
    NOH_AWAIT(Ints_put(self->sender, f->item));
  }
  NOH_END;
}
NOH_ASK(Holder, int64_t, consume) {
  NOH_BEGIN(f, (int, item), (int, least, SENDERS), (int64_t, sum), (noh_status, status));
  for (;;) {
    NOH_TRY_AWAIT(f->status, f->item, Ints_get(self->receiver));
    if (f->status != NOH_OK)
      return CHECK_EQUAL(f->status, NOH_CLOSED) ? f->sum : 0;
    CHECK(f->item >= f->least[f->item % SENDERS]);
    f->least[f->item % SENDERS] = f->item + 1;
    f->sum += f->item;
  }
  NOH_END;
}

TEST(a_pipeline_of_many_senders_and_receivers_keeps_order_and_ends_by_itself) {
  noh_group(int64_t) sums = NOH_GROUP_NEW(int64_t);
  NOH_SCOPE {
    Ints first = Ints_new(3), second = Ints_new(1);
    for (int i = 0; i < SENDERS; i++)
      Holder_produce(Holder_new(first.sender, (Ints_receiver){0}), i);
    Holder_relay(Holder_new(second.sender, first.receiver));
    for (int i = 0; i < RECEIVERS; i++)
      NOH_GROUP_ADD(sums, Holder_consume(Holder_new((Ints_sender){0}, second.receiver)));
  }
  int64_t total = 0, items = (int64_t)SENDERS * items_each();
  for (int64_t sum = 0; NOH_WAIT(sum, NOH_GROUP_NEXT(sums)) == NOH_OK;)
    total += sum;
  assert_int_equal(total, items * (items - 1) / 2);
  assert_int_equal(stats_when_idle().finalized, SENDERS + 1 + RECEIVERS + 2);
}

TEST(a_receiver_whose_sender_is_kept_but_never_used_is_reported) {
  Ints ints = Ints_new(1);
  Holder_relay(Holder_new(ints.sender, ints.receiver));
  expect_runtime_status(NOH_DEADLOCK);
  stop_runtime();
  assert_contains(runtime_log(), "the port get of stream");
  assert_contains(runtime_log(), "\"Ints\"");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      FRESH_TEST(items_come_out_in_order_and_a_put_waits_at_the_capacity),
      FRESH_TEST(the_largest_capacity_and_the_smallest_item_work),
      FRESH_TEST(a_get_or_a_put_that_times_out_moves_no_item),
      FRESH_TEST(when_the_senders_go_gets_drain_the_stream_and_then_hear_why),
      FRESH_TEST(when_the_receivers_go_puts_hear_why),
      FRESH_TEST(one_senders_failure_is_told_only_when_the_last_has_gone),
      FRESH_TEST(puts_sent_before_a_close_count_even_past_the_capacity_and_later_ones_do_not),
      FRESH_TEST(counted_items_are_kept_until_taken_or_abandoned),
      FRESH_TEST(an_end_that_is_abandoned_inside_another_stream_closes_its_own),
      FRESH_TEST(a_failure_that_never_held_an_end_does_not_reach_its_stream),
      FRESH_TEST(nor_does_one_that_its_worker_has_only_just_met),
      FRESH_TEST(a_loop_that_gathers_its_sends_can_make_drop_and_close_streams),
      FRESH_TEST(ends_can_be_let_go_after_their_runtime),
      FRESH_TEST(a_pipeline_of_many_senders_and_receivers_keeps_order_and_ends_by_itself),
      FRESH_TEST(a_receiver_whose_sender_is_kept_but_never_used_is_reported),
  };
  return RUN_TESTS(tests);
}
