/* A pass that fails, and what a pass may not do. */
#include "support/loops.h"

#include <stdlib.h>

static atomic_int running; /* passes */
static atomic_size_t sent, received;

NOH_ACTOR(Sink);
NOH_STATE(Sink, (size_t, next));
NOH_INIT(Sink) {}
NOH_DO(Sink, take, (size_t, number), (noh_str, text)) {
  CHECK(number >= self->next);
  self->next = number + 1;
  received++;
}
NOH_ASK(Sink, int, ask) { return 1; }

static void visit(Sink sink, size_t i, size_t bad) {
  running++;
  dawdle(i, 40);
  noh_str text = noh_str_format("index %zu", i);
  Sink_take(sink, i, text);
  sent++;
  running--;
  if (i % 1000 == bad)
    NOH_SCOPE { noh_fail("bad %s", noh_str_data(text)); }
}

/* Visits from `lo` to `hi` through loops and forks that `seed` picks and nests. */
static void visit_somehow(Sink sink, size_t lo, size_t hi, size_t bad, uint64_t seed);

NOH_PAR_FOLD(int, by_fold, 0, NOH_ADD, i, (Sink, sink), (size_t, bad)) {
  visit(sink, i, bad);
  return 0;
}
NOH_PAR_RANGE(by_range, lo, hi, (Sink, sink), (size_t, bad), (uint64_t, seed)) {
  visit_somehow(sink, lo, hi, bad, seed);
}
NOH_PAR_CALL(by_call, (Sink, sink), (size_t, lo), (size_t, hi), (size_t, bad), (uint64_t, seed)) {
  visit_somehow(sink, lo, hi, bad, seed);
}

static void visit_somehow(Sink sink, size_t lo, size_t hi, size_t bad, uint64_t seed) {
  test_random random = {seed ^ lo};
  size_t middle = lo + (hi - lo) / 2;
  seed = random_next(&random);
  if (hi - lo < 8 || random_below(&random, 8) == 0)
    by_fold(lo, hi, sink, bad);
  else if (random_below(&random, 4) == 0)
    by_range(lo, hi, 1 + (hi - lo) / 5, sink, bad, seed);
  else
    NOH_PAR_FORK(by_call(sink, lo, middle, bad, seed), by_call(sink, middle, hi, bad, seed));
  CHECK(bad < lo % 1000 || lo - lo % 1000 + bad >= hi); /* else that loop must not return */
}

NOH_PAR_EACH(by_each, i, (Sink, sink), (size_t, bad), (uint64_t, seed)) {
  if (i % 100 == 0)
    visit_somehow(sink, 10 * i, 10 * i + 1000, bad, seed);
}

NOH_ACTOR(Victim);
NOH_STATE(Victim);
NOH_INIT(Victim) {}
NOH_FINAL(Victim) { CHECK_EQUAL(running, 0); }
NOH_ASK(Victim, void, run, (Sink, sink), (size_t, bad), (uint64_t, seed), (bool, awaits)) {
  NOH_BEGIN(f);
  if (awaits)
    NOH_PAR_AWAIT(by_each(0, 200, sink, bad, seed));
  else
    by_each(0, 200, sink, bad, seed);
  NOH_END;
}

static void a_failure_waits_for_the_loop_and_fails_its_actor(void **state) {
  (void)state;
  expect_runtime_status(NOH_FAILED);
  test_random random = random_stream(0);
  size_t rounds = scaled(30, 2000);
  for (size_t round = 0; round < rounds; round++) {
    size_t bad = (size_t)random_below(&random, 1000);
    noh_future(void) end =
        Victim_run(Victim_new(), Sink_new(), bad, random_next(&random), round % 2);
    assert_int_equal(NOH_WAIT(end), NOH_FAILED);
    assert_contains(NOH_REASON(end), "bad index ");
    assert_int_equal(strtoul(NOH_REASON(end) + sizeof "bad index", NULL, 10) % 1000, bad);
    noh_wait_until_idle();
    assert_int_equal(received, sent);
  }
  assert_int_equal(noh_get_stats().failures, rounds);
  assert_contains(runtime_log(), "behaviour run: in a parallel loop: bad index");
}

NOH_PAR_RANGE(fail_first, lo, hi) {
  if (lo == 0)
    noh_fail("the first piece");
}
NOH_PAR_FIND(fail_search, i) {
  if (i == 5000)
    noh_fail("the search");
  return false;
}
static int fail_join(int left, int right) {
  if (left > 0 && right > 1)
    noh_fail("the join");
  return left + right;
}
NOH_PAR_FOLD(int, count_badly, 0, fail_join, i) { return 1; }

/* The first two would take centuries if they went on. */
NOH_ASK(Victim, void, fail_in, (int, which)) {
  if (which == 0)
    fail_first(0, SIZE_MAX, 1);
  else if (which == 1)
    fail_search(0, SIZE_MAX);
  else
    count_badly(0, 1000);
}

static void a_failure_skips_the_rest(void **state) {
  (void)state;
  only_for_real();
  expect_runtime_status(NOH_FAILED);
  const char *reasons[] = {"the first piece", "the search", "the join"};
  for (int which = 0; which < 3; which++) {
    noh_future(void) end = Victim_fail_in(Victim_new(), which);
    assert_int_equal(NOH_WAIT(end), NOH_FAILED);
    assert_string_equal(NOH_REASON(end), reasons[which]);
  }
}

NOH_ACTOR(Stillborn);
NOH_STATE(Stillborn);
NOH_INIT(Stillborn) { fail_first(0, 100, 1); }

NOH_PAR_CALL(spawn_stillborn) {
  const char *reason;
  NOH_SPAWN(Stillborn, &(noh_spawn_options){.init_failure = &reason});
  CHECK(reason != NULL);
}
NOH_PAR_RANGE(fork_spawns, lo, hi) { NOH_PAR_FORK(spawn_stillborn(), spawn_stillborn()); }

static void a_failed_init_does_not_fail_the_pass_that_spawned_it(void **state) {
  (void)state;
  fork_spawns(0, 20, 1);
  assert_int_equal(noh_get_stats().spawned, 40);
}

NOH_PAR_DONE(fail_again, status, reason) {
  CHECK_EQUAL(status, NOH_FAILED);
  noh_fail("the completion of %s", reason);
}

static void fail_piece(size_t lo, size_t hi, void *data) {
  (void)lo, (void)hi;
  noh_fail("%s", (const char *)data);
}

NOH_DO(Victim, forget) {
  noh_par_after_step(&(noh_par_loop){.hi = 1, .piece = fail_piece, .data = "forgotten"});
}

static void a_failure_that_nobody_awaits_is_logged(void **state) {
  (void)state;
  expect_runtime_status(NOH_FAILED);
  NOH_PAR_THEN(fail_first(0, 100, 1), fail_again());
  Victim_forget(Victim_new());
  assert_int_equal(stop_runtime().failures, 3);
  assert_contains(runtime_log(), "nobody awaits: the first piece");
  assert_contains(runtime_log(), "nobody awaits: the completion of the first piece");
  assert_contains(runtime_log(), "nobody awaits: forgotten");
}

static void misbehave(size_t lo, size_t hi, void *data) {
  (void)hi, (void)data;
  if (lo == 'a')
    Sink_ask(Sink_new());
  else if (lo == 'w')
    noh_await(NULL, NULL, NULL);
  else if (lo == 'l')
    noh_par_after_step(NULL);
  else if (lo == 'i')
    noh_wait_until_idle();
  else if (lo == 's')
    noh_quit();
  else if (lo == 'o')
    noh_scope_enter();
}

static void ignore(noh_status status, const char *reason, void *data) {
  (void)status, (void)reason, (void)data;
}

NOH_STRUCT(Wrapped, (int *, pointer));
NOH_PAR_DONE(read_local, status, reason, (Wrapped, wrapped)) {}
NOH_DO(Victim, lend_local) {
  int local = 0;
  NOH_PAR_THEN(fail_first(1, 2, 1), read_local((Wrapped){&local}));
}
NOH_DO(Victim, await_local) {
  int local = 0;
  noh_par_after_step(&(noh_par_loop){.piece = misbehave, .data = &local});
}

NOH_DO(Victim, misbehave, (size_t, how)) { noh_par_range(how, how + 1, 1, misbehave, NULL); }

static int misuse(const char *how) {
  if (*how == 'F')
    fail_first(0, 10, 1);
  else if (*how == 'L')
    noh_par_after_step(&(noh_par_loop){.piece = misbehave});
  else if (*how == 'N')
    noh_par_each(0, 1, NULL, NULL);
  else if (*how == 'R')
    noh_par_then(&(noh_par_loop){.piece = misbehave, .flags = 2}, ignore, NULL, NULL);
  else if (*how == 'T')
    noh_par_then(&(noh_par_loop){.piece = misbehave}, ignore, "",
                 &(noh_type){.traits = NOH_TRAIT_TRACED});
  else if (*how == 'P')
    Victim_lend_local(Victim_new());
  else if (*how == 'Q')
    Victim_await_local(Victim_new());
  else if (*how == 'S' && noh_shutdown() == NOH_OK)
    fail_first(1, 2, 1);
  else
    Victim_misbehave(Victim_new(), (size_t)*how);
  return (int)noh_shutdown();
}

static void misuse_is_a_panic_that_names_the_rule(void **state) {
  (void)state;
  const char *cases[][2] = {
      {"a", "behaviour misbehave: an ask, or any other use of a future, cannot stand in a pass"},
      {"w", "not for an init, a finalizer, a pass"},
      {"l", "an await cannot stand in a pass"},
      {"i", "noh_wait_until_idle cannot stand in a pass"},
      {"s", "noh_quit cannot stand in a pass"},
      {"o", "a pass returned with a scope still open"},
      {"F", "its loop has no actor to fail: the first piece"},
      {"L", "only a behaviour or an async helper can await"},
      {"N", "function is null"},
      {"R", "reserved field or flag"},
      {"T", "what its passes cannot share"},
      {"P", "a pointer to a local variable"},
      {"Q", "a pointer to a local variable"},
      {"S", "has stopped"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++)
    assert_panicked(run_child(misuse, &(child_options){.argument = cases[i][0]}), cases[i][1]);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      LOOP_TEST(a_failure_waits_for_the_loop_and_fails_its_actor),
      LOOP_TEST(a_failure_skips_the_rest),
      LOOP_TEST(a_failed_init_does_not_fail_the_pass_that_spawned_it),
      LOOP_TEST(a_failure_that_nobody_awaits_is_logged),
      cmocka_unit_test(misuse_is_a_panic_that_names_the_rule),
  };
  return RUN_TESTS(tests);
}
