/* Loops beside actors: completions, awaited loops, and who is served meanwhile. */
#include "support/loops.h"

#include <pthread.h>
#include <string.h>

static atomic_size_t passes, completions;
static atomic_bool begun, released;

static int reset(void **state) {
  passes = completions = 0;
  begun = released = false;
  return loop_setup(state);
}

#define LATER_TEST(test) cmocka_unit_test_setup_teardown(test, reset, runtime_teardown)

/* It costs nothing once released, so the loops of it can be endless until then. */
static void linger(size_t lo, size_t hi, void *data) {
  (void)data;
  begun = true;
  for (size_t i = lo; i < hi && !released; i++)
    noh__os_sleep(10 * 1000);
}

enum { ENDLESS = 1 << 26 };

NOH_PAR_RANGE(held_back, lo, hi, (noh_str, text)) {
  wait_for(&released);
  CHECK(strcmp(noh_str_data(text), "kept") == 0);
  passes += hi - lo;
}

NOH_PAR_DONE(finished, status, reason, (size_t, expected), (noh_str, text)) {
  CHECK_EQUAL(status, NOH_OK);
  CHECK_EQUAL(passes, expected);
  CHECK(strcmp(noh_str_data(text), "also kept") == 0);
  completions++;
}

static void then_returns_at_once_and_keeps_its_captures(void **state) {
  (void)state;
  NOH_SCOPE {
    NOH_PAR_THEN(held_back(0, 1000, 10, noh_str_new("kept")),
                 finished(1000, noh_str_new("also kept")));
  }
  assert_int_equal(completions, 0);
  released = true;
  stop_runtime();
  assert_int_equal(completions, 1);
}

NOH_PAR_EACH(count_pass, i) { passes++; }
NOH_PAR_DONE(count_completion, status, reason) { completions++; }
NOH_PAR_DONE(start_another, status, reason, (size_t, count)) {
  NOH_PAR_THEN(count_pass(0, count), count_completion());
}

static void every_completion_runs_once_even_of_an_empty_loop(void **state) {
  (void)state;
  size_t loops = 2000;
  for (size_t i = 0; i < loops; i++)
    NOH_PAR_THEN(count_pass(i % 2 ? 0 : 200, 200 * (size_t)(i % 4 != 0)), start_another(3));
  noh_wait_until_idle();
  assert_int_equal(completions, loops);
  assert_int_equal(passes, loops / 2 * 200 + loops * 3);
}

NOH_ACTOR(Echo);
NOH_STATE(Echo);
NOH_INIT(Echo) {}
NOH_ASK(Echo, void, ping) {}
NOH_ASK(Echo, void, nap) {
  NOH_BEGIN(f);
  NOH_SLEEP(NOH_MS(1));
  NOH_PAR_AWAIT(count_pass(0, 10));
  NOH_END;
}

NOH_ACTOR(Owner);
NOH_STATE(Owner, (bool, looping), (unsigned, handled), (int, items, 1000));
NOH_INIT(Owner) {}
NOH_FINAL(Owner) {
  CHECK(!self->looping);
  NOH_PAR_THEN(count_pass(0, 0), count_completion());
}

static noh_future(void) linger_after_step(void) {
  static const noh_par_loop loop = {.hi = ENDLESS, .piece = linger, .flags = NOH_PAR_LOOP_EACH};
  return NOH_TYPED_FUTURE_(void, noh_par_after_step(&loop));
}

NOH_ASK(Owner, void, await_lingering) {
  NOH_BEGIN(f);
  self->looping = true;
  NOH_AWAIT(NOH_WITHIN(NOH_US(1), linger_after_step()));
  self->looping = false;
  NOH_END;
}

NOH_ASK(Owner, void, linger) {
  self->looping = true;
  noh_par_each(0, ENDLESS, linger, NULL);
  self->looping = false;
}

NOH_DO(Owner, note, (unsigned, number)) {
  CHECK(!self->looping);
  CHECK_EQUAL(number, self->handled++);
}

NOH_DO(Owner, sleep) {
  NOH_BEGIN(f);
  NOH_SLEEP(NOH_MS(2));
  CHECK(!self->looping);
  NOH_END;
}

static void check_others_are_served(void) {
  Echo echo = Echo_new();
  for (int i = 0; i < 5; i++) {
    CHECK_EQUAL(NOH_WAIT(NOH_WITHIN(NOH_SECONDS(20), Echo_ping(echo))), NOH_OK);
    CHECK_EQUAL(NOH_WAIT(NOH_WITHIN(NOH_SECONDS(20), Echo_nap(echo))), NOH_OK);
  }
}

static void check_shut_during(noh_future(void) (*start)(Owner)) {
  noh_future(void) end = NULL;
  NOH_SCOPE {
    Owner owner = Owner_new();
    Owner_sleep(owner);
    NOH_LET(end, start(owner));
    wait_for(&begun);
    for (unsigned i = 0; i < 100; i++)
      Owner_note(owner, i);
  }
  check_others_are_served();
  CHECK_EQUAL(NOH_STATUS(end), NOH_PENDING);
  CHECK_EQUAL(noh_get_stats().finalized, 0);
  released = true;
  assert_int_equal(NOH_WAIT(end), NOH_OK);
  noh_wait_until_idle();
  assert_int_equal(completions, 1);
  assert_int_equal(noh_get_stats().dropped, 0);
}

static void an_awaited_loop_frees_its_worker_and_shuts_its_actor(void **state) {
  (void)state;
  only_for_real();
  check_shut_during(Owner_await_lingering);
}

/* The loop has one worker until it ends, so there must be others. */
static void a_loop_in_a_behaviour_shuts_its_actor_alone(void **state) {
  (void)state;
  only_for_real();
  if (noh_get_stats().workers == 1)
    restart_runtime((noh_options){.workers = 3});
  check_shut_during(Owner_linger);
}

static size_t find_release(size_t lo, size_t hi, void *data) {
  linger(lo, hi, data);
  return released ? lo : hi;
}

static void *search_until_released(void *unused) {
  noh_runtime_use(test_runtime());
  noh_par_find(0, SIZE_MAX, find_release, NULL);
  return unused;
}

static void *loop_until_released(void *unused) {
  noh_runtime_use(test_runtime());
  noh_par_each(0, ENDLESS, linger, NULL);
  return unused;
}

static bool workers_have_joined(void *before) {
  return noh_get_stats().task_steals >= *(uint64_t *)before + noh_get_stats().workers;
}

static void actors_are_served_during_the_loop_of_a_thread(void **state) {
  (void)state;
  only_for_real();
  void *(*loops[])(void *) = {loop_until_released, search_until_released};
  for (size_t i = 0; i < COUNT_OF(loops); i++) {
    released = false;
    uint64_t steals = noh_get_stats().task_steals;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, loops[i], NULL), 0);
    CHECK(eventually(workers_have_joined, &steals));
    check_others_are_served();
    released = true;
    pthread_join(thread, NULL);
  }
}

NOH_PAR_DONE(go_round, status, reason) {
  begun = true;
  if (!released)
    NOH_PAR_THEN(count_pass(0, 1), go_round());
}

NOH_DO(Echo, release) { released = true; }
NOH_DO(Echo, stall) {
  wait_for(&begun);
  Echo_release(Echo_new());
  wait_for(&released);
}

static void a_stream_of_short_loops_does_not_hide_a_stuck_worker(void **state) {
  (void)state;
  only_for_real();
  restart_runtime((noh_options){.workers = 2});
  Echo_stall(Echo_new());
  NOH_PAR_THEN(count_pass(0, 1), go_round());
  wait_for(&released);
  released = true;
}

NOH_DO(Echo, spin) {
  if (completions == 0)
    Echo_spin(Echo_self(self));
}

static bool completed(void *unused) { return !unused && completions > 0; }

static void busy_actors_do_not_starve_a_loop(void **state) {
  (void)state;
  for (unsigned i = 0; i < 2 * noh_get_stats().workers; i++)
    Echo_spin(Echo_new());
  NOH_PAR_THEN(count_pass(0, 10000), count_completion());
  CHECK(eventually(completed, NULL));
  completions++;
}

NOH_PAR_EACH(increment, i, (int *, items)) {
  begun = true;
  dawdle(i, 100);
  items[i]++;
}

NOH_ASYNC(Owner, void, increment) {
  NOH_BEGIN(f);
  NOH_PAR_AWAIT(increment(0, 1000, self->items));
  NOH_END;
}

NOH_ASK(Owner, void, increment_twice) {
  NOH_BEGIN(f, (noh_future(void), first), (noh_future(void), second));
  NOH_SET(f->first, Owner_increment(self));
  NOH_SET(f->second, Owner_increment(self));
  noh__os_sleep(1000 * 1000);
  CHECK(!begun); /* a helper's loop waits for the end of the whole step */
  NOH_AWAIT(NOH_ANY(f->first, f->second));
  for (size_t i = 0; i < 1000; i++)
    CHECK_EQUAL(self->items[i], 2);
  NOH_END;
}

NOH_ACTOR(Early);
NOH_STATE(Early);
NOH_ASYNC(Early, void, count) {
  NOH_BEGIN(f);
  NOH_PAR_AWAIT(count_pass(0, 500));
  NOH_PAR_AWAIT(count_pass(5, 5));
  completions++;
  NOH_END;
}
NOH_INIT(Early) { Early_count(self); }

static void helpers_can_await_loops(void **state) {
  (void)state;
  Early_new();
  noh_wait_until_idle();
  assert_int_equal(passes, 500);
  assert_int_equal(completions, 1);
  assert_int_equal(NOH_WAIT(Owner_increment_twice(Owner_new())), NOH_OK);
}

NOH_ASK(Echo, void, give_up, (int, how)) {
  noh_future(void) loop = linger_after_step();
  if (how == 0)
    NOH_CANCEL(loop);
  else if (how == 1)
    noh_quit();
  else
    noh_fail("no more");
}

static void a_loop_that_its_step_gave_up_never_begins(void **state) {
  (void)state;
  expect_runtime_status(NOH_FAILED);
  released = true;
  for (int how = 0; how < 3; how++)
    assert_int_equal(NOH_WAIT(Echo_give_up(Echo_new(), how)), how < 2 ? NOH_OK : NOH_FAILED);
  noh_wait_until_idle();
  assert_false(begun);
}

static void a_finalizer_at_shutdown_can_start_a_loop(void **state) {
  (void)state;
  Owner kept = Owner_new();
  NOH_RETAIN(kept);
  stop_runtime();
  assert_int_equal(completions, 1);
  NOH_RELEASE(kept);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      LATER_TEST(then_returns_at_once_and_keeps_its_captures),
      LATER_TEST(every_completion_runs_once_even_of_an_empty_loop),
      LATER_TEST(an_awaited_loop_frees_its_worker_and_shuts_its_actor),
      LATER_TEST(a_loop_in_a_behaviour_shuts_its_actor_alone),
      LATER_TEST(actors_are_served_during_the_loop_of_a_thread),
      LATER_TEST(a_stream_of_short_loops_does_not_hide_a_stuck_worker),
      LATER_TEST(busy_actors_do_not_starve_a_loop),
      LATER_TEST(helpers_can_await_loops),
      LATER_TEST(a_loop_that_its_step_gave_up_never_begins),
      LATER_TEST(a_finalizer_at_shutdown_can_start_a_loop),
  };
  return RUN_TESTS(tests);
}
