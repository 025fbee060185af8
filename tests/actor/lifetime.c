/* How an actor starts, and each way in which it ends. */
#include "fixtures.h"

/* What a Life's init or finalizer does, beyond taking note of itself. */
enum habit { QUIET, INIT_SENDS, INIT_FAILS, INIT_STOPS, FINAL_FAILS, FINAL_ESCAPES, FINAL_SPAWNS };

NOH_ACTOR(Life);
NOH_STATE(Life, (enum habit, habit), (noh_str, kept), (Life, other), (uint64_t, zeros, 5));

static Life escaped;
static _Thread_local bool is_spawner;

NOH_DO(Life, ping) { note("ping"); }
NOH_ASK(Life, int, ask) { return 1; }
NOH_DO(Life, link, (Life, other)) { NOH_SET(self->other, other); }
NOH_ASK(Life, int, stop) {
  noh_quit();
  note("stopping");
  return 7;
}
NOH_ASK(Life, int, fail, (noh_str, reason)) {
  NOH_SCOPE { noh_fail("%s", noh_str_data(noh_str_concat(reason, (noh_str){0}))); }
  return 0;
}
NOH_ASK(Life, int, park, (Gate, gate), (noh_str, text)) {
  NOH_BEGIN(f, (noh_str, copy), (int, value));
  NOH_SET(f->copy, text);
  NOH_AWAIT(f->value, Gate_wait(gate, 0));
  note("resumed");
  NOH_END;
  return f->value;
}

NOH_INIT(Life, (enum habit, habit), (noh_str, text)) {
  for (size_t i = 0; i < COUNT_OF(self->zeros); i++) {
    CHECK_EQUAL(self->zeros[i], 0);
    self->zeros[i] = UINT64_MAX; /* for the next actor to get this memory */
  }
  self->habit = habit;
  NOH_SET(self->kept, text);
  if (habit == INIT_SENDS || habit == INIT_FAILS)
    Life_ping(Life_self(self));
  if (habit == INIT_SENDS) {
    noh__os_sleep(NOH_MS(5)); /* time for a worker to begin it, if it could */
    note(is_spawner ? "init-in-spawner" : "init-elsewhere");
  }
  if (habit == INIT_FAILS)
    noh_fail("no %s", "luck");
  if (habit == INIT_STOPS)
    noh_quit();
}

static Life life(enum habit habit) { return Life_new(habit, (noh_str){0}); }

NOH_FINAL(Life) {
  note("final%s", noh_str_data(self->kept));
  if (!NOH_IS_NULL(self->other))
    Life_ping(self->other);
  if (self->habit == FINAL_FAILS)
    noh_fail("in the finalizer");
  if (self->habit == FINAL_SPAWNS)
    Life_ping(life(QUIET));
  if (self->habit == FINAL_ESCAPES) {
    CHECK(NOH_IS_NULL(NOH_UPGRADE(NOH_WEAK(Life_self(self)))));
    NOH_SET(escaped, Life_self(self));
    Life_ping(escaped);
  }
}

NOH_ASK(Life, noh_str, spawn, (enum habit, habit)) {
  const char *failure = "not set";
  is_spawner = true;
  NOH_SPAWN(Life, &(noh_spawn_options){.init_failure = &failure}, habit, (noh_str){0});
  is_spawner = false;
  return noh_str_new(failure);
}

TEST(init_runs_in_the_spawner_with_the_mailbox_shut) {
  is_spawner = true;
  Life parent = life(INIT_SENDS);
  assert_events("init-in-spawner ping");
  noh_str failure;
  assert_int_equal(NOH_WAIT(failure, Life_spawn(parent, INIT_SENDS)), NOH_OK);
  assert_int_equal(noh_str_size(failure), 0);
  assert_events("init-in-spawner ping final");
  stop_runtime();
  assert_events("final");
}

TEST(a_failed_init_gives_an_ended_actor_and_runs_no_finalizer) {
  noh_str text = noh_str_new("text");
  Life failed = NOH_SPAWN(Life, &(noh_spawn_options){.name = "unlucky"}, INIT_FAILS, text);
  assert_int_equal(holders(text), 1);
  assert_true(NOH_IS_NULL(NOH_UPGRADE(NOH_WEAK(failed))));
  noh_future(int) asked = Life_ask(failed);
  assert_int_equal(NOH_WAIT(asked), NOH_FAILED);
  assert_string_equal(NOH_REASON(asked), "no luck");
  expect_runtime_status(NOH_FAILED);
  assert_int_equal(stop_runtime().dropped, 2);
  assert_events("");
  assert_contains(runtime_log(), "\"unlucky\", init: no luck");
}

TEST(a_spawner_can_own_the_failure_of_an_init) {
  const char *failure = NULL;
  NOH_SPAWN(Life, &(noh_spawn_options){.init_failure = &failure}, INIT_FAILS, (noh_str){0});
  assert_string_equal(failure, "no luck");
  noh_str reported;
  assert_int_equal(NOH_WAIT(reported, Life_spawn(life(QUIET), INIT_FAILS)), NOH_OK);
  assert_string_equal(noh_str_data(reported), "no luck");
  assert_int_equal(stop_runtime().failures, 0);
  assert_events("final");
  assert_string_equal(runtime_log(), "");
}

TEST(an_init_can_stop_its_actor) {
  assert_int_equal(NOH_WAIT(Life_ask(life(INIT_STOPS))), NOH_STOPPED);
  assert_events("final");
}

TEST(an_actor_lives_while_it_has_a_handle_a_message_or_a_parked_behaviour) {
  NOH_SCOPE {
    Life_ping(life(QUIET));
    assert_events("ping");
  }
  assert_events("final");
  NOH_SCOPE {
    Life actor = life(QUIET);
    Life_ping(actor);
    Life_ping(actor);
  }
  assert_events("ping ping final");
  Gate gate = Gate_new();
  NOH_SCOPE { Life_park(life(QUIET), gate, (noh_str){0}); }
  assert_events("");
  open_gate(gate, 0, 1);
  assert_events("resumed final");
}

/* A reply that is let go completes its future, so the asker sees the order of the fields' ends. */
NOH_STRUCT(Inner, (noh_reply(int), replies, 2));
NOH_ACTOR(Holder);
NOH_STATE(Holder, (noh_reply(int), first), (Inner, inner), (noh_reply(int), last),
          (noh_reply(int), answered));
NOH_INIT(Holder) {}
NOH_FINAL(Holder) { NOH_REPLY(self->answered, 0); }
NOH_ASK(Holder, int, hold, (int, field)) {
  if (field == 0)
    NOH_SET(self->first, NOH_DEFER());
  else if (field < 3)
    NOH_SET(self->inner.replies[field - 1], NOH_DEFER());
  else if (field == 3)
    NOH_SET(self->last, NOH_DEFER());
  else
    NOH_SET(self->answered, NOH_DEFER());
  return 0;
}

NOH_ACTOR(Watcher);
NOH_STATE(Watcher);
NOH_INIT(Watcher) {}
NOH_ASYNC(Watcher, void, watch, (noh_future(int), future), (int, field)) {
  NOH_BEGIN(f, (noh_status, status));
  NOH_TRY_AWAIT(f->status, future);
  note("%d%s", field, f->status == NOH_STOPPED ? "-stopped" : "");
  NOH_END;
}
NOH_DO(Watcher, watch_a_holder) {
  Holder holder = Holder_new();
  for (int field = 0; field < 5; field++)
    Watcher_watch(self, Holder_hold(holder, field), field);
}

TEST(the_finalizer_runs_and_then_the_fields_go_last_first) {
  Watcher_watch_a_holder(Watcher_new());
  assert_events("4 3-stopped 2-stopped 1-stopped 0-stopped");
}

NOH_ACTOR(Link);
NOH_STATE(Link, (Link, next));
NOH_INIT(Link, (Link, next)) { NOH_SET(self->next, next); }

static Link make_chain(size_t length) {
  Link head = {0};
  for (size_t i = 0; i < length; i++)
    NOH_LET(head, Link_new(head));
  return head;
}
NOH_DO(Link, extend, (size_t, length)) { NOH_SET(self->next, make_chain(length)); }

TEST(a_long_chain_is_freed_without_recursion) {
  restart_runtime((noh_options){.stack_size = 128 * 1024});
  size_t length = scaled(30000, 3000000);
  NOH_SCOPE { Link_extend(Link_new((Link){0}), length); }
  noh_wait_until_idle();
  assert_int_equal(noh_get_stats().finalized, length + 1);
}

TEST(stopping_ends_the_step_then_drops_what_is_parked_or_queued) {
  Life actor = life(QUIET);
  Gate gate = Gate_new();
  noh_str text = noh_str_new("text");
  noh_future(int) parked = Life_park(actor, gate, text);
  noh_future(int) stopper = Life_stop(actor);
  Life_ping(actor);
  noh_future(int) queued = Life_park(actor, gate, text);
  assert_answer(stopper, 7);
  assert_int_equal(NOH_WAIT(parked), NOH_STOPPED);
  assert_int_equal(NOH_WAIT(queued), NOH_STOPPED);
  open_gate(gate, 0, 1);
  assert_events("stopping final");
  assert_int_equal(holders(text), 1);
  assert_int_equal(stop_runtime().dropped, 2);
  assert_events("");
}

TEST(a_failure_ends_one_actor_and_gives_its_askers_the_reason) {
  Life actor = NOH_SPAWN(Life, &(noh_spawn_options){.name = "two\nlines"}, QUIET, (noh_str){0});
  Gate gate = Gate_new();
  noh_str reason = noh_str_new("100%s\nwrong");
  noh_future(int)
      asks[] = {Life_park(actor, gate, reason), Life_fail(actor, reason), Life_ask(actor)};
  for (size_t i = 0; i < COUNT_OF(asks); i++) {
    assert_int_equal(NOH_WAIT(asks[i]), NOH_FAILED);
    assert_string_equal(NOH_REASON(asks[i]), "100%s\nwrong");
  }
  assert_events("final");
  assert_int_equal(holders(reason), 1);
  assert_answer(Gate_echo(gate, 3), 3);
  assert_int_equal(noh_get_stats().failures, 1);
  assert_contains(runtime_log(), "\"two\\x0alines\", behaviour fail: 100%s\\x0awrong\n");
  expect_runtime_status(NOH_FAILED);
}

TEST(a_failing_finalizer_runs_once_and_the_fields_still_go) {
  noh_str text = noh_str_new("!");
  NOH_SCOPE { Life_new(FINAL_FAILS, text); }
  assert_events("final!");
  assert_int_equal(holders(text), 1);
  assert_contains(runtime_log(), "finalizer: in the finalizer");
  expect_runtime_status(NOH_FAILED);
}

TEST(a_finalizer_can_send_and_spawn) {
  NOH_SCOPE { life(FINAL_SPAWNS); }
  assert_events("final ping final");
}

TEST(a_handle_that_escapes_a_finalizer_is_that_of_an_ended_actor) {
  NOH_SCOPE { life(FINAL_ESCAPES); }
  assert_events("final");
  assert_int_equal(NOH_WAIT(Life_ask(escaped)), NOH_STOPPED);
  NOH_SET(escaped, (Life){0});
  assert_int_equal(stop_runtime().dropped, 2);
  assert_events("");
}

TEST(actors_left_at_the_stop_end_newest_first_and_their_sends_are_dropped) {
  Life older = Life_new(QUIET, noh_str_new("-older"));
  Life newer = Life_new(FINAL_SPAWNS, noh_str_new("-newer"));
  Life_link(older, newer);
  Life_link(newer, older);
  noh_step_end();
  assert_events("");
  assert_int_equal(stop_runtime().dropped, 3);
  assert_events("final-newer final-older");
}

NOH_ACTOR(Large);
NOH_STATE(Large, (char, bytes, 100000), (Large, cycle));
NOH_INIT(Large) { NOH_SET(self->cycle, Large_self(self)); }
NOH_FINAL(Large) { note("large%d", self->bytes[sizeof self->bytes - 1]); }

TEST(an_actor_too_large_for_a_pool_is_found_at_the_stop) {
  Large_new();
  stop_runtime();
  assert_events("large0");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RUNTIME_TEST(init_runs_in_the_spawner_with_the_mailbox_shut),
      RUNTIME_TEST(a_failed_init_gives_an_ended_actor_and_runs_no_finalizer),
      RUNTIME_TEST(a_spawner_can_own_the_failure_of_an_init),
      RUNTIME_TEST(an_init_can_stop_its_actor),
      RUNTIME_TEST(an_actor_lives_while_it_has_a_handle_a_message_or_a_parked_behaviour),
      RUNTIME_TEST(the_finalizer_runs_and_then_the_fields_go_last_first),
      RUNTIME_TEST(a_long_chain_is_freed_without_recursion),
      RUNTIME_TEST(stopping_ends_the_step_then_drops_what_is_parked_or_queued),
      RUNTIME_TEST(a_failure_ends_one_actor_and_gives_its_askers_the_reason),
      RUNTIME_TEST(a_failing_finalizer_runs_once_and_the_fields_still_go),
      RUNTIME_TEST(a_finalizer_can_send_and_spawn),
      RUNTIME_TEST(a_handle_that_escapes_a_finalizer_is_that_of_an_ended_actor),
      RUNTIME_TEST(actors_left_at_the_stop_end_newest_first_and_their_sends_are_dropped),
      RUNTIME_TEST(an_actor_too_large_for_a_pool_is_found_at_the_stop),
  };
  return RUN_TESTS(tests);
}
