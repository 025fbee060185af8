/* Actors with a thread of their own. */
#include "fixtures.h"

#include "actor/runtime.h"

#include <errno.h>

#define OWN_THREAD (&(noh_spawn_options){.own_thread = true})

static atomic_bool refusing, blocked, released;
static _Thread_local int home_of; /* the Hermit whose init ran here */

__typeof__(noh__os_thread_start) __real_noh__os_thread_start, __wrap_noh__os_thread_start;
int __wrap_noh__os_thread_start(os_thread **thread, void (*body)(void *), void *argument,
                                size_t stack_size, const char *name) {
  *thread = NULL;
  return refusing ? EAGAIN : __real_noh__os_thread_start(thread, body, argument, stack_size, name);
}

static void close_token(const char *token) { note("close %s at %d", token, home_of); }
NOH_NATIVE(Token, const char *, close_token);

NOH_PAR_FOLD(size_t, sum_of, 0, NOH_ADD, i) { return i; }
NOH_PAR_EACH(fill, i, (int *, cells)) { cells[i] = (int)i; }

NOH_ACTOR(Hermit);
NOH_STATE(Hermit, (int, id), (Token, token), (int, count), (int, cells, 1000));
NOH_PORT(Hermit, int, knock);

#define CHECK_AT_HOME() CHECK_EQUAL(home_of, self->id)

/* A negative id fails. */
NOH_INIT(Hermit, (int, id)) {
  CHECK(home_of == 0 || home_of == id);
  CHECK_EQUAL(noh_worker_index(), NOH_NO_WORKER);
  home_of = self->id = id;
  if (id < 0)
    noh_fail("no home for %d", id);
}
NOH_FINAL(Hermit) {
  CHECK_AT_HOME();
  if (self->id < 100)
    note("%d: %s", self->id, noh_cause_name(noh_end_cause()));
}
NOH_DO(Hermit, fail) { noh_fail("the hermit broke"); }
NOH_DO(Hermit, open) { NOH_ADOPT(self->token, "token"); }
NOH_ASK(Hermit, int, count) { return CHECK_AT_HOME() ? ++self->count : -1; }
NOH_DO(Hermit, block) {
  blocked = true;
  CHECK(eventually(is_set, &released));
}

NOH_ASK(Hermit, int, roam, (Gate, gate)) {
  NOH_BEGIN(f, (int, answer), (noh_status, status));
  NOH_SLEEP(NOH_US(100));
  CHECK_AT_HOME();
  NOH_AWAIT_HOLDING(f->answer, Gate_echo(gate, 1));
  CHECK_AT_HOME();
  NOH_TRY_AWAIT(f->status, NOH_WITHIN(NOH_US(100), NOH_AFTER(AGES)));
  CHECK_EQUAL(f->status, NOH_TIMED_OUT);
  CHECK_EQUAL(sum_of(0, 100000), 4999950000);
  NOH_PAR_AWAIT(fill(0, 1000, self->cells));
  NOH_YIELD();
  CHECK_AT_HOME();
  return f->answer + self->cells[999];
  NOH_END;
}

NOH_DO(Hermit, serve) {
  NOH_BEGIN(f);
  for (;;) {
    NOH_ALT(NOH_FOREVER, (Hermit_knock, true));
    NOH_ANSWER(Hermit_knock, home_of);
  }
  NOH_END;
}

NOH_ACTOR(Heir);
NOH_STATE(Heir, (Token, token), (noh_child(Gate), gate));
NOH_INIT(Heir, (Token, token), (noh_child(Gate), gate), (noh_str, name)) {
  home_of = 9;
  note("%s has %s", noh_str_data(name), token->pointer);
  NOH_MOVE(self->token, *token);
  NOH_MOVE(self->gate, *gate);
}

NOH_ACTOR(Owner);
NOH_STATE(Owner, (Token, token), (noh_child(Gate), gate));
NOH_INIT(Owner) {}
NOH_FINAL(Owner) { note("owner"); }
NOH_ASK(Owner, Hermit, raise, (int, id), (bool, exclusive)) {
  noh_supervision rules = {.policy = NOH_RESTART_ONE, .back_off = -1};
  noh_spawn_options options = {
      .owner = self, .supervision = &rules, .own_thread = true, .exclusive = exclusive};
  return NOH_SPAWN(Hermit, &options, id);
}
NOH_DO(Owner, bequeath) {
  NOH_ADOPT(self->token, "token");
  NOH_ADOPT_CHILD(self->gate, NOH_SPAWN(Gate, &(noh_spawn_options){.owner = self}));
  NOH_SPAWN(Heir, OWN_THREAD, &self->token, &self->gate, noh_str_new("heir"));
  CHECK(!self->token.pointer);
}
NOH_DO(Owner, hide) { NOH_SPAWN(Gate, &(noh_spawn_options){.owner = self, .exclusive = true}); }

static Hermit child_of(Owner owner, int id) {
  Hermit child = {0};
  assert_int_equal(NOH_WAIT(child, Owner_raise(owner, id, false)), NOH_OK);
  return child;
}

/* The main thread, and the workers. */
static bool no_thread_is_left(void) { return thread_count_settles_at(1 + noh_get_stats().workers); }

TEST(every_step_runs_on_its_thread_which_ends_with_it) {
  NOH_SCOPE {
    Hermit hermit = NOH_SPAWN(Hermit, OWN_THREAD, 1);
    assert_int_equal(home_of, 0);
    Hermit_open(hermit);
    Hermit_serve(hermit);
    assert_answer(Hermit_roam(hermit, Gate_new()), 1000);
    Hermit_knock(hermit);
    assert_answer(Hermit_knock(hermit), 1);
  }
  assert_events("1: it had no handle left close token at 1");
  assert_true(no_thread_is_left());
}

TEST(it_counts_for_idleness_and_statistics) {
  Hermit hermit = NOH_SPAWN(Hermit, OWN_THREAD, 100);
  for (int i = 0; i < 1000; i++)
    Hermit_count(hermit);
  noh_wait_until_idle();
  noh_stats stats = noh_get_stats();
  assert_int_equal(stats.messages, 1000);
  assert_true(stats.turns >= 10);
  assert_int_equal(NOH_LOAD(hermit).queued, 0);
  assert_answer(NOH_TRY_ASK(Hermit_count, hermit), 1001);
}

TEST(its_blocking_delays_nobody_and_its_mailbox_can_be_limited) {
  Hermit hermit =
      NOH_SPAWN(Hermit, &(noh_spawn_options){.own_thread = true, .mailbox_limit = 1}, 2);
  Hermit_block(hermit);
  assert_true(eventually(is_set, &blocked));
  assert_true(NOH_TRY_SEND(Hermit_open, hermit));
  assert_false(NOH_TRY_SEND(Hermit_open, hermit));
  assert_answer(Hermit_roam(NOH_SPAWN(Hermit, OWN_THREAD, 100), Gate_new()), 1000);
  noh_future(noh_cause) killed = NOH_KILL(hermit);
  released = true;
  assert_answer(killed, NOH_CAUSE_KILLED);
  assert_events("2: it was killed");
}

TEST(limited_values_and_children_move_into_it) {
  Owner owner = Owner_new();
  Owner_bequeath(owner);
  assert_events("heir has token close token at 9");
  assert_int_equal(noh_get_stats().finalized, 2);
  assert_answer(NOH_KILL(owner), NOH_CAUSE_KILLED);
  assert_events("owner");
}

TEST(a_failed_init_ends_the_thread) {
  const char *why = NULL;
  Hermit hermit =
      NOH_SPAWN(Hermit, &(noh_spawn_options){.own_thread = true, .init_failure = &why}, -1);
  assert_string_equal(why, "no home for -1");
  assert_true(no_thread_is_left());
  assert_int_equal(NOH_WAIT(Hermit_count(hermit)), NOH_FAILED);
  assert_events("");
}

TEST(a_refused_thread_fails_the_init_for_good) {
  const char *why = NULL;
  refusing = true;
  NOH_SPAWN(Hermit, &(noh_spawn_options){.own_thread = true, .init_failure = &why}, 3);
  Owner owner = Owner_new();
  Hermit child = child_of(owner, 3);
  refusing = false;
  assert_contains(why, "the system refused it a thread of its own: Resource temporarily");
  assert_int_equal(NOH_WAIT(Hermit_count(child)), NOH_FAILED);
  assert_events("");
  assert_contains(runtime_log(), "refused it a thread");
  assert_int_equal(noh_get_stats().restarts, 0);
}

TEST(it_restarts_on_its_thread_and_stops_before_its_owner) {
  take_journal();
  Owner owner = Owner_new();
  Hermit child = child_of(owner, 4);
  Hermit_open(child);
  assert_answer(Hermit_count(child), 1);
  Hermit_fail(child);
  assert_answer(Hermit_count(child), 1);
  assert_events("4: it failed close token at 4");
  assert_answer(NOH_STOP(owner, AGES), NOH_CAUSE_STOPPED);
  assert_events("4: it was stopped owner");
  assert_true(no_thread_is_left()); /* though a handle is */
  assert_int_equal(NOH_WAIT(Hermit_count(child)), NOH_STOPPED);
}

TEST(shutdown_finalizes_it_on_its_thread_and_joins_that) {
  Owner owner = Owner_new();
  Hermit_open(child_of(owner, 5));
  assert_int_equal(noh_runtime_stop(test_runtime()), NOH_OK);
  assert_string_equal(take_journal(), "5: its runtime stopped close token at 5 owner");
  assert_true(thread_count_settles_at(1));
}

TEST(an_idle_thread_hides_no_deadlock) {
  expect_runtime_status(NOH_DEADLOCK);
  assert_int_equal(NOH_WAIT(Gate_wait(NOH_SPAWN(Gate, OWN_THREAD), 0)), NOH_DEADLOCK);
}

TEST(a_host_serves_its_timers_and_loops_in_a_polled_runtime) {
  noh_runtime *polled;
  assert_int_equal(noh_runtime_create(&(noh_options){.polled = true}, &polled), NOH_OK);
  Hermit hermit = NOH_SPAWN(Hermit, &(noh_spawn_options){.runtime = polled, .own_thread = true}, 6);
  assert_answer(Hermit_roam(hermit, NOH_SPAWN(Gate, &(noh_spawn_options){.runtime = polled})),
                1000);
  assert_int_equal(noh_runtime_destroy(polled), NOH_OK);
  assert_events("6: its runtime stopped");
  assert_true(no_thread_is_left());
}

NOH_DO(Gate, hear, (size_t, index)) { note("%zu", index); }

NOH_ACTOR(Crier);
NOH_STATE(Crier);
NOH_INIT(Crier, (Gate, gate), (size_t, index)) { Gate_hear(gate, index); }

NOH_PAR_EACH(spawn_criers, i, (Gate, gate)) {
  if (i == 0)
    Gate_hear(gate, i);
  else if (i % 300 == 0)
    NOH_SPAWN(Crier, OWN_THREAD, gate, i);
}

TEST(a_pass_gathers_what_the_init_sends) {
  spawn_criers(0, 1000, Gate_new());
  assert_events("0 300 600 900");
}

NOH_DO(Gate, pester, (Hermit, hermit), (unsigned, count)) {
  for (unsigned i = 0; i < count; i++)
    Hermit_count(hermit);
}

TEST(ends_race_with_senders) {
  test_random random = random_stream(0);
  Gate gate = Gate_new();
  uint64_t sent = 0;
  for (size_t round = scaled(200, 20000); round > 0; round--) {
    NOH_SCOPE {
      Hermit hermit = NOH_SPAWN(Hermit, OWN_THREAD, 100);
      unsigned count = (unsigned)random_below(&random, 20);
      Gate_pester(gate, hermit, count);
      uint64_t way = random_below(&random, 3);
      if (way > 0)
        (void)(way == 1 ? NOH_KILL(hermit) : NOH_STOP(hermit, AGES));
      Hermit_count(hermit);
      sent += 2 + count;
    }
  }
  noh_stats stats = stop_runtime();
  assert_int_equal(stats.messages + stats.dropped, sent);
  assert_true(thread_count_settles_at(1));
}

NOH_DO(Hermit, quit) { noh_quit(); }

/* The thread needs the scheduler's lock to let go of its actor, and is kept waiting for it. */
TEST(a_message_that_comes_as_the_thread_leaves_is_not_lost) {
  for (int round = 0; round < 10; round++) {
    blocked = released = false;
    Hermit hermit = NOH_SPAWN(Hermit, OWN_THREAD, 100);
    Hermit_block(hermit);
    Hermit_quit(hermit);
    assert_true(eventually(is_set, &blocked));
    lock_take(&test_runtime()->sched.lock);
    released = true;
    noh__os_sleep((uint64_t)NOH_MS(2));
    lock_give(&test_runtime()->sched.lock);
    assert_int_equal(NOH_WAIT(NOH_WITHIN(NOH_SECONDS(20), Hermit_count(hermit))), NOH_STOPPED);
  }
}

CHILD(be_exclusive) {
  if (*argument)
    Owner_hide(NOH_SPAWN(Owner, OWN_THREAD));
  else
    Owner_raise(Owner_new(), 1, true);
  return (int)noh_shutdown();
}

TEST(exclusion_is_refused) {
  const char *rule = "cannot be exclusive if it or its owner has a thread of its own";
  assert_panicked(run_child(be_exclusive, NULL), rule);
  assert_panicked(run_child(be_exclusive, &(child_options){.argument = "owner"}), rule);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RUNTIME_TEST(every_step_runs_on_its_thread_which_ends_with_it),
      RUNTIME_TEST(it_counts_for_idleness_and_statistics),
      RUNTIME_TEST(its_blocking_delays_nobody_and_its_mailbox_can_be_limited),
      RUNTIME_TEST(limited_values_and_children_move_into_it),
      RUNTIME_TEST(a_failed_init_ends_the_thread),
      RUNTIME_TEST(a_refused_thread_fails_the_init_for_good),
      RUNTIME_TEST(it_restarts_on_its_thread_and_stops_before_its_owner),
      RUNTIME_TEST(shutdown_finalizes_it_on_its_thread_and_joins_that),
      RUNTIME_TEST(an_idle_thread_hides_no_deadlock),
      RUNTIME_TEST(a_host_serves_its_timers_and_loops_in_a_polled_runtime),
      RUNTIME_TEST(a_pass_gathers_what_the_init_sends),
      RUNTIME_TEST(ends_race_with_senders),
      RUNTIME_TEST(a_message_that_comes_as_the_thread_leaves_is_not_lost),
      cmocka_unit_test(exclusion_is_refused),
  };
  return RUN_TESTS(tests);
}
