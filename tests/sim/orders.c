/* The simulator gives the orders that real threads can, and no others. In each forbidden case an
 * actor notes 'a', and then does something that leads another to note 'b'. */
#include "recorder.h"

#include <noh/timer.h>

static size_t runs(void) { return scaled(300, 20000); }

static void never_b_before_a(void (*program)(Recorder)) {
  size_t both = 0;
  for (size_t run = 0; run < runs(); run++) {
    const char *order = record_run(program, test_seed() + run);
    both += strcmp(order, "ab") == 0;
    if (strcmp(order, "a") != 0)
      assert_string_equal(order, "ab");
  }
  assert_true(both > 0);
}

static void gives_exactly(void (*program)(Recorder), const char *orders) {
  char seen[256] = "";
  for (size_t run = 0; run < 10 * runs() && strlen(seen) <= strlen(orders); run++) {
    const char *order = record_run(program, test_seed() + run);
    assert_contains(orders, order);
    if (!strstr(seen, order))
      snprintf(seen + strlen(seen), sizeof seen - strlen(seen), "%s ", order);
  }
  assert_int_equal(strlen(seen), strlen(orders) + 1);
}

NOH_STREAM(Letters, char);

NOH_ACTOR(Last);
NOH_STATE(Last, (Recorder, log));
NOH_INIT(Last, (Recorder, log)) { NOH_SET(self->log, log); }
NOH_FINAL(Last) { Recorder_note(self->log, 'b'); }

NOH_ACTOR(Doer);
NOH_STATE(Doer, (Recorder, log), (noh_reply(int), owed));
NOH_INIT(Doer, (Recorder, log)) { NOH_SET(self->log, log); }
NOH_DO(Doer, nothing) {}
NOH_DO(Doer, two, (char, first)) {
  Recorder_note(self->log, first);
  Recorder_note(self->log, (char)(first + 1));
}
NOH_DO(Doer, after, (noh_duration, pause), (char, letter)) {
  NOH_BEGIN(f);
  NOH_SLEEP(pause);
  Recorder_note(self->log, letter);
  NOH_END;
}

static void two_senders(Recorder log) {
  Doer_two(Doer_new(log), 'a');
  Doer_two(Doer_new(log), 'x');
}
TEST(the_sends_of_two_steps_interleave_in_every_way) {
  gives_exactly(two_senders, "abxy axby axyb xaby xayb xyab");
}

static void close_sleeps(Recorder log) {
  Doer_after(Doer_new(log), NOH_MS(2), 'a');
  Doer_after(Doer_new(log), NOH_MS(3), 'b');
  Doer_after(Doer_new(log), AGES, 'c');
}
TEST(timers_that_are_close_fire_in_either_order) { gives_exactly(close_sleeps, "abc bac"); }

NOH_PAR_CALL(pass_note, (Recorder, log), (char, letter)) { Recorder_note(log, letter); }
NOH_PAR_RANGE(note_each, lo, hi, (Recorder, log)) { Recorder_note(log, (char)('a' + lo)); }
static void fork_of_two(Recorder log) { NOH_PAR_FORK(pass_note(log, 'a'), pass_note(log, 'b')); }
static void range_of_two(Recorder log) { note_each(0, 2, 1, log); }
TEST(the_pieces_of_a_loop_run_in_either_order) {
  gives_exactly(fork_of_two, "ab ba");
  gives_exactly(range_of_two, "ab ba");
}

NOH_DO(Doer, hold, (Last, last), (bool, notes)) {
  if (notes)
    Recorder_note(self->log, 'a');
}
static void two_holders(Recorder log) {
  Last last = Last_new(log);
  Doer_hold(Doer_new(log), last, true);
  Doer_hold(Doer_new(log), last, false);
}
TEST(a_handle_is_let_go_after_earlier_sends) { never_b_before_a(two_holders); }

NOH_ACTOR(Eager);
NOH_STATE(Eager, (Recorder, log));
NOH_DO(Eager, go) { Recorder_note(self->log, 'b'); }
NOH_INIT(Eager, (Recorder, log)) {
  NOH_SET(self->log, log);
  Eager_go(Eager_self(self));
  Recorder_note(log, 'a');
}
static void eager(Recorder log) { (void)Eager_new(log); }
TEST(a_mailbox_opens_after_the_inits_sends) { never_b_before_a(eager); }

NOH_DO(Doer, kill, (Last, last)) {
  Recorder_note(self->log, 'a');
  (void)NOH_KILL(last);
}
NOH_DO(Last, nothing) {}
static void killer(Recorder log) {
  Last last = Last_new(log);
  Doer_kill(Doer_new(log), last);
  Last_nothing(last); /* a turn in which it can see the kill */
}
TEST(a_kill_comes_after_earlier_sends) { never_b_before_a(killer); }

NOH_ASK(Doer, int, answer) {
  Recorder_note(self->log, 'a');
  return 0;
}
static void asker(Recorder log) {
  assert_answer(Doer_answer(Doer_new(log)), 0);
  Recorder_note(log, 'b');
}
TEST(a_threads_answer_comes_after_earlier_sends) { never_b_before_a(asker); }

NOH_DO(Doer, fill, (Doer, limited)) {
  Recorder_note(self->log, 'a');
  Doer_nothing(limited);
}
NOH_DO(Doer, look_at_load, (Doer, limited)) {
  if (NOH_LOAD(limited).queued > 0)
    Recorder_note(self->log, 'b');
}
static void filler(Recorder log) {
  Doer limited = NOH_SPAWN(Doer, &(noh_spawn_options){.mailbox_limit = 1}, log);
  Doer_fill(Doer_new(log), limited);
  Doer_look_at_load(Doer_new(log), limited);
}
TEST(a_mailbox_fills_after_earlier_sends) { never_b_before_a(filler); }

NOH_DO(Doer, quit) {
  Recorder_note(self->log, 'a');
  noh_quit();
}
NOH_DO(Doer, look_at_life, (Doer, other)) {
  if (NOH_IS_NULL(NOH_UPGRADE(NOH_WEAK(other))))
    Recorder_note(self->log, 'b');
}
static void quitter(Recorder log) {
  Doer doer = Doer_new(log);
  Doer_quit(doer);
  Doer_look_at_life(Doer_new(log), doer);
}
TEST(an_actor_ends_after_its_sends) { never_b_before_a(quitter); }

NOH_PAR_RANGE(note_b, lo, hi, (Recorder, log)) { Recorder_note(log, 'b'); }
NOH_PAR_DONE(no_more, status, reason) {}
NOH_DO(Doer, start_loop) {
  Recorder_note(self->log, 'a');
  NOH_PAR_THEN(note_b(0, 1, 1, self->log), no_more());
}
static void looper(Recorder log) { Doer_start_loop(Doer_new(log)); }
TEST(a_loop_starts_after_earlier_sends) { never_b_before_a(looper); }

static noh_timer timer;
NOH_DO(Doer, tick, (uint64_t, expiries)) { Recorder_note(self->log, 'b'); }
NOH_DO(Doer, start_timer, (Doer, other)) {
  Recorder_note(self->log, 'a');
  noh_timer_start(&timer, NOH_ADDRESS_OF(noh_tick, Doer, tick, other),
                  &(noh_timer_options){.after = 1});
}
static void ticker(Recorder log) {
  Doer_start_timer(Doer_new(log), Doer_new(log));
  noh_wait_until_idle();
  noh_timer_stop(&timer);
}
TEST(a_timer_starts_after_earlier_sends) { never_b_before_a(ticker); }

NOH_DO(Doer, hold_sender, (Letters_sender, sender), (bool, notes)) {
  if (notes)
    Recorder_note(self->log, 'a');
}
NOH_DO(Doer, await_close, (Letters_receiver, receiver)) {
  NOH_BEGIN(f, (noh_status, status));
  NOH_TRY_AWAIT(f->status, Letters_get(receiver));
  Recorder_note(self->log, 'b');
  NOH_END;
}
static void two_writers(Recorder log) {
  Letters letters = Letters_new(1);
  Doer_hold_sender(Doer_new(log), letters.sender, true);
  Doer_hold_sender(Doer_new(log), letters.sender, false);
  Doer_await_close(Doer_new(log), letters.receiver);
}
TEST(a_stream_closes_after_its_senders_sends) { never_b_before_a(two_writers); }

NOH_DO(Doer, race_to_reply, (noh_reply(int), reply), (bool, notes)) {
  if (notes)
    Recorder_note(self->log, 'a');
  if (!NOH_REPLY(reply, 0) && !notes)
    Recorder_note(self->log, 'b');
}
NOH_ASK(Doer, int, hand_on) {
  noh_reply(int) reply = NOH_DEFER();
  Doer_race_to_reply(Doer_new(self->log), reply, true);
  Doer_race_to_reply(Doer_new(self->log), reply, false);
  return -1;
}
static void two_repliers(Recorder log) { (void)Doer_hand_on(Doer_new(log)); }
TEST(a_reply_is_taken_after_earlier_sends) { never_b_before_a(two_repliers); }

/* In the rest an actor notes 'a', and 'y' if it finds that a deed is yet to come. That deed leads
 * to 'b', so the order "bay" would have it see the past. */
static void never_sees_the_past(void (*program)(Recorder)) {
  size_t early = 0;
  for (size_t run = 0; run < runs(); run++) {
    const char *order = record_run(program, test_seed() + run);
    assert_string_not_equal(order, "bay");
    early += strcmp(order, "ayb") == 0;
  }
  assert_true(early > 0);
}

NOH_DO(Doer, overfill, (Doer, limited)) {
  Doer_nothing(limited);
  Doer_nothing(limited);
  Recorder_note(self->log, 'b');
}
NOH_DO(Doer, read_load, (Doer, limited)) {
  Recorder_note(self->log, 'a');
  if (NOH_LOAD(limited).overshoots == 0)
    Recorder_note(self->log, 'y');
}
static void load_reader(Recorder log) {
  Doer limited = NOH_SPAWN(Doer, &(noh_spawn_options){.mailbox_limit = 1}, log);
  Doer_read_load(Doer_new(log), limited);
  Doer_overfill(Doer_new(log), limited);
}
TEST(a_load_is_read_after_earlier_sends) { never_sees_the_past(load_reader); }

NOH_ADDRESS(Poke);
NOH_DO(Doer, end, (Doer, other)) {
  NOH_BEGIN(f);
  NOH_AWAIT(NOH_KILL(other));
  Recorder_note(self->log, 'b');
  NOH_END;
}
NOH_DO(Doer, reach, (Doer, other), (bool, sends)) {
  Recorder_note(self->log, 'a');
  if (sends ? Poke_send(NOH_WEAK_ADDRESS_OF(Poke, Doer, nothing, other))
            : !NOH_IS_NULL(NOH_UPGRADE(NOH_WEAK(other))))
    Recorder_note(self->log, 'y');
}
static void reach_and_end(Recorder log, bool sends) {
  Doer other = Doer_new(log), reacher = Doer_new(log), ender = Doer_new(log);
  Doer_reach(reacher, other, sends);
  Doer_end(ender, other);
}
static void upgrader(Recorder log) { reach_and_end(log, false); }
static void weak_sender(Recorder log) { reach_and_end(log, true); }
TEST(a_weak_handle_is_upgraded_after_earlier_sends) { never_sees_the_past(upgrader); }
TEST(a_weak_address_is_tried_after_earlier_sends) { never_sees_the_past(weak_sender); }

int main(void) {
  const struct CMUnitTest tests[] = {
      RUNTIME_TEST(the_sends_of_two_steps_interleave_in_every_way),
      RUNTIME_TEST(timers_that_are_close_fire_in_either_order),
      RUNTIME_TEST(the_pieces_of_a_loop_run_in_either_order),
      RUNTIME_TEST(a_handle_is_let_go_after_earlier_sends),
      RUNTIME_TEST(a_mailbox_opens_after_the_inits_sends),
      RUNTIME_TEST(a_kill_comes_after_earlier_sends),
      RUNTIME_TEST(a_threads_answer_comes_after_earlier_sends),
      RUNTIME_TEST(a_mailbox_fills_after_earlier_sends),
      RUNTIME_TEST(an_actor_ends_after_its_sends),
      RUNTIME_TEST(a_loop_starts_after_earlier_sends),
      RUNTIME_TEST(a_timer_starts_after_earlier_sends),
      RUNTIME_TEST(a_stream_closes_after_its_senders_sends),
      RUNTIME_TEST(a_reply_is_taken_after_earlier_sends),
      RUNTIME_TEST(a_load_is_read_after_earlier_sends),
      RUNTIME_TEST(a_weak_handle_is_upgraded_after_earlier_sends),
      RUNTIME_TEST(a_weak_address_is_tried_after_earlier_sends),
  };
  return RUN_TESTS(tests);
}
