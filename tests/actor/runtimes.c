/* Explicit runtimes: side by side, talking to each other, and outlived by their handles. */
#include "fixtures.h"

static noh_runtime *another_runtime(unsigned workers) {
  noh_runtime *runtime;
  assert_int_equal(noh_runtime_create(&(noh_options){.workers = workers}, &runtime), NOH_OK);
  return runtime;
}

#define IN(runtime_) (&(noh_spawn_options){.runtime = (runtime_)})

NOH_ACTOR(Envoy);
NOH_STATE(Envoy, (Envoy, kept));
NOH_INIT(Envoy) {}
NOH_DO(Envoy, keep, (Envoy, other)) { NOH_SET(self->kept, other); }
NOH_ASK(Envoy, unsigned, workers) { return noh_get_stats().workers; }
NOH_ASK(Envoy, Envoy, child) { return Envoy_new(); }
NOH_ASK(Envoy, noh_str, greet) { return noh_str_new("hello"); }
NOH_ASK(Envoy, int, slowly) {
  NOH_BEGIN(f);
  NOH_SLEEP(NOH_MS(20));
  NOH_END;
  return 1;
}
NOH_DO(Envoy, consult, (Envoy, other)) {
  NOH_BEGIN(f);
  NOH_AWAIT(Envoy_slowly(other));
  note("answered");
  NOH_END;
}
NOH_ASK(Envoy, int, count_through, (Gate, gate), (int, count)) {
  NOH_BEGIN(f, (int, value));
  while (f->value < count)
    NOH_AWAIT(f->value, Gate_echo(gate, f->value + 1));
  NOH_END;
  return f->value;
}
NOH_ASK(Envoy, noh_status, wait_at, (Gate, gate), (noh_duration, limit)) {
  NOH_BEGIN(f, (noh_status, status));
  NOH_TRY_AWAIT(f->status, NOH_WITHIN(limit, Gate_wait(gate, 0)));
  NOH_END;
  return f->status;
}

TEST(an_actor_and_its_children_belong_to_the_runtime_it_was_spawned_in) {
  noh_runtime *other = another_runtime(3);
  Envoy by_option = NOH_SPAWN(Envoy, IN(other));
  assert_ptr_equal(noh_runtime_use(other), test_runtime());
  Envoy by_use = Envoy_new();
  assert_ptr_equal(noh_runtime_use(test_runtime()), other);
  Envoy child = {0};
  assert_int_equal(NOH_WAIT(child, Envoy_child(by_option)), NOH_OK);
  assert_answer(Envoy_workers(by_use), 3);
  assert_answer(Envoy_workers(child), 3);
  assert_int_equal(noh_runtime_get_stats(other).spawned, 3);
  assert_int_equal(noh_get_stats().spawned, 0);
  assert_false(NOH_SAME(by_option, Envoy_new()));
  assert_int_equal(noh_runtime_destroy(other), NOH_OK);
}

static bool has_begun_one(void *runtime) { return noh_runtime_get_stats(runtime).messages > 0; }

TEST(awaits_cross_runtimes_in_both_directions) {
  noh_runtime *other = another_runtime(0);
  int count = (int)scaled(300, 200000);
  noh_future(int) out = Envoy_count_through(Envoy_new(), NOH_SPAWN(Gate, IN(other)), count);
  noh_future(int) in = Envoy_count_through(NOH_SPAWN(Envoy, IN(other)), Gate_new(), count);
  assert_answer(out, count);
  assert_answer(in, count);
  assert_int_equal(noh_runtime_get_stats(other).messages, count + 1);
  assert_int_equal(noh_runtime_destroy(other), NOH_OK);
}

TEST(a_runtime_stays_open_while_its_actor_waits_on_another) {
  noh_runtime *other = another_runtime(0);
  Envoy_consult(Envoy_new(), NOH_SPAWN(Envoy, IN(other)));
  stop_runtime();
  assert_events("answered");
  assert_int_equal(noh_runtime_destroy(other), NOH_OK);
}

TEST(a_request_completes_when_its_callees_runtime_stops) {
  noh_runtime *other = another_runtime(0);
  noh_future(noh_status) asked =
      Envoy_wait_at(Envoy_new(), NOH_SPAWN(Gate, IN(other)), NOH_FOREVER);
  assert_true(eventually(has_begun_one, other));
  assert_int_equal(noh_runtime_destroy(other), NOH_OK);
  assert_answer(asked, NOH_STOPPED);
}

TEST(a_late_answer_can_outlive_its_askers_runtime) {
  noh_runtime *other = another_runtime(0);
  Gate gate = Gate_new();
  NOH_SCOPE {
    noh_future(noh_status) asked = Envoy_wait_at(NOH_SPAWN(Envoy, IN(other)), gate, NOH_FOREVER);
    CHECK(eventually(has_begun_one, test_runtime()));
    Gate_answer(gate, 0, 0);
    assert_answer(asked, NOH_OK);
    assert_answer(Envoy_wait_at(NOH_SPAWN(Envoy, IN(other)), gate, NOH_MS(5)), NOH_TIMED_OUT);
  }
  assert_int_equal(noh_runtime_destroy(other), NOH_OK);
  Gate_stop(gate);
  assert_int_equal(NOH_WAIT(Gate_echo(gate, 0)), NOH_STOPPED);
}

TEST(handles_and_values_outlive_their_runtime) {
  noh_runtime *other = another_runtime(0);
  Envoy envoy = NOH_SPAWN(Envoy, &(noh_spawn_options){.runtime = other, .name = "envoy"});
  Envoy child = {0};
  noh_str greeting = {0};
  assert_int_equal(NOH_WAIT(child, Envoy_child(envoy)), NOH_OK);
  assert_int_equal(NOH_WAIT(greeting, Envoy_greet(child)), NOH_OK);
  noh_weak(Envoy) weak = NOH_WEAK(child);
  Envoy_keep(Envoy_new(), child); /* so that a worker of another runtime may be the last holder */

  assert_int_equal(noh_runtime_stop(other), NOH_OK);
  assert_int_equal(noh_runtime_get_stats(other).finalized, 2);
  assert_int_equal(noh_runtime_destroy(other), NOH_OK);
  assert_string_equal(NOH_NAME(envoy), "envoy");
  assert_string_equal(noh_str_data(greeting), "hello");
  assert_true(NOH_IS_NULL(NOH_UPGRADE(weak)));
  assert_true(NOH_SAME(weak, child) && NOH_COMPARE(envoy, child) != 0);
}

TEST(a_cycle_across_runtimes_is_finalized) {
  noh_runtime *other = another_runtime(0);
  Envoy here = Envoy_new();
  Envoy there = NOH_SPAWN(Envoy, IN(other));
  Envoy_keep(here, there);
  Envoy_keep(there, here);
  noh_step_end();
  assert_int_equal(noh_runtime_destroy(other), NOH_OK);
  noh_wait_until_idle();
  assert_int_equal(noh_get_stats().finalized, 1);
}

static void count_line(const char *line, void *count) {
  CHECK(strstr(line, "the gate broke") != NULL);
  atomic_fetch_add((atomic_int *)count, 1);
}

TEST(a_failure_belongs_to_its_own_runtime) {
  atomic_int lines = 0;
  noh_runtime *other;
  noh_options options = {.log = count_line, .log_context = &lines};
  assert_int_equal(noh_runtime_create(&options, &other), NOH_OK);
  Gate_fail(NOH_SPAWN(Gate, IN(other)));
  assert_int_equal(noh_runtime_stop(other), NOH_FAILED);
  assert_int_equal(noh_runtime_destroy(other), NOH_FAILED);
  assert_int_equal(atomic_load(&lines), 1);
  assert_string_equal(runtime_log(), "");
  assert_int_equal(noh_runtime_destroy(NULL), NOH_OK);
}

static void *make_and_destroy(void *unused) {
  for (size_t i = 0; i < scaled(8, 2000); i++) {
    noh_runtime *runtime;
    if (!CHECK_EQUAL(noh_runtime_create(NULL, &runtime), NOH_OK))
      break;
    noh_runtime_use(runtime);
    noh_future(int) counted = Envoy_count_through(Envoy_new(), Gate_new(), 10);
    CHECK_EQUAL(noh_runtime_destroy(runtime), NOH_OK);
    CHECK(noh_runtime_use(NULL) == NULL);
    CHECK(NOH_WAIT(counted) == NOH_OK && NOH_VALUE(counted) == 10);
    noh_step_end();
  }
  return unused;
}

TEST(threads_make_and_destroy_runtimes_side_by_side) {
  only_for_real();
  run_threads(3, make_and_destroy);
  assert_true(thread_count_settles_at(1 + noh_get_stats().workers));
}

static atomic_bool all_answered;

NOH_DO(Gate, signal) { atomic_store(&all_answered, true); }

/* Stays in one step until its limits have passed, with more answers queued than a turn takes.
 * Returns false if the callee was too slow for the test to show anything. */
static bool ask_and_dawdle(noh_group(int) group, Gate gate, noh_duration limit) {
  noh_duration start = noh_now();
  for (int i = 0; i < 500; i++)
    NOH_GROUP_ADD(group, NOH_WITHIN(limit, Gate_echo(gate, i)));
  atomic_store(&all_answered, false);
  Gate_signal(gate);
  bool in_time = eventually(is_set, &all_answered) && noh_now() - start < limit;
  noh__os_sleep((uint64_t)(limit + NOH_MS(1)));
  return in_time;
}

NOH_ASK(Envoy, bool, fall_behind, (Gate, gate), (noh_duration, limit)) {
  NOH_BEGIN(f, (noh_group(int), group), (bool, in_time), (noh_status, status));
  NOH_SET(f->group, NOH_GROUP_NEW(int));
  f->in_time = ask_and_dawdle(f->group, gate, limit);
  NOH_TRY_AWAIT(f->status, NOH_GROUP_ALL(f->group));
  CHECK(!f->in_time || f->status == NOH_OK);
  NOH_END;
  return f->in_time;
}

TEST(an_answer_that_came_in_time_beats_its_limit_in_an_actor_that_is_behind) {
  only_for_real();
  noh_runtime *other = another_runtime(1);
  bool in_time = false;
  for (noh_duration limit = NOH_MS(10); !in_time; limit *= 2)
    assert_int_equal(
        NOH_WAIT(in_time, Envoy_fall_behind(Envoy_new(), NOH_SPAWN(Gate, IN(other)), limit)),
        NOH_OK);
  assert_int_equal(noh_runtime_destroy(other), NOH_OK);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RUNTIME_TEST(an_actor_and_its_children_belong_to_the_runtime_it_was_spawned_in),
      RUNTIME_TEST(awaits_cross_runtimes_in_both_directions),
      RUNTIME_TEST(a_runtime_stays_open_while_its_actor_waits_on_another),
      RUNTIME_TEST(a_request_completes_when_its_callees_runtime_stops),
      RUNTIME_TEST(a_late_answer_can_outlive_its_askers_runtime),
      RUNTIME_TEST(handles_and_values_outlive_their_runtime),
      RUNTIME_TEST(a_cycle_across_runtimes_is_finalized),
      RUNTIME_TEST(a_failure_belongs_to_its_own_runtime),
      RUNTIME_TEST(threads_make_and_destroy_runtimes_side_by_side),
      RUNTIME_TEST(an_answer_that_came_in_time_beats_its_limit_in_an_actor_that_is_behind),
  };
  return RUN_TESTS(tests);
}
