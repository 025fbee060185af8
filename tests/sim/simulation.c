/* Starting a simulation, its clock, its faults, and what it cannot take in. */
#include "recorder.h"

#include <inttypes.h>
#include <stdlib.h>

NOH_ACTOR(Sleeper);
NOH_STATE(Sleeper, (bool, halted));
NOH_INIT(Sleeper) {}
NOH_ASK(Sleeper, noh_duration, sleep, (noh_duration, length)) {
  NOH_BEGIN(f, (noh_duration, began));
  f->began = noh_now();
  NOH_SLEEP(length);
  return noh_now() - f->began;
  NOH_END;
}
NOH_DO(Sleeper, spin) {
  if (!self->halted)
    Sleeper_spin(Sleeper_self(self));
}
NOH_DO(Sleeper, halt) { self->halted = true; }

#define YEAR (365 * 24 * AGES)

TEST(years_pass_at_once_for_actors_and_for_the_thread) {
  begin_run(test_seed());
  noh_duration began = noh_now(), slept = 0;
  assert_int_equal(NOH_WAIT(slept, Sleeper_sleep(Sleeper_new(), YEAR)), NOH_OK);
  assert_in_range(slept, YEAR, YEAR + NOH_SECONDS(1));
  assert_int_equal(NOH_WAIT(NOH_AFTER(YEAR)), NOH_OK);
  assert_int_equal(NOH_WAIT(NOH_WITHIN(YEAR, Sleeper_sleep(Sleeper_new(), 2 * YEAR))),
                   NOH_TIMED_OUT);
  assert_in_range(noh_now() - began, 3 * YEAR, 3 * YEAR + NOH_SECONDS(1));
}

TEST(the_threads_clock_is_real_again_after_the_stop) {
  uint64_t seed = 0;
  begin_run(77);
  assert_true(noh_simulated(&seed) && seed == 77);
  noh_future(void) pending = NOH_AFTER(YEAR);
  assert_int_equal(noh_runtime_stop(test_runtime()), NOH_OK);
  assert_false(noh_simulated(NULL));
  assert_int_equal(NOH_WAIT(pending), NOH_OK);
  noh_runtime_use(NULL);
  uint64_t before = noh__os_now();
  assert_in_range(noh_now(), before, noh__os_now() + NOH_SECONDS(60));
}

TEST(an_endless_actor_starves_neither_others_nor_timers) {
  for (uint64_t run = 0; run < 20; run++) {
    begin_run(test_seed() + run);
    Sleeper spinner = Sleeper_new();
    Sleeper_spin(spinner);
    assert_int_equal(NOH_WAIT(Sleeper_sleep(Sleeper_new(), NOH_MS(1))), NOH_OK);
    Sleeper_halt(spinner);
  }
}

NOH_ACTOR(Caller);
NOH_STATE(Caller);
NOH_INIT(Caller) {}
NOH_ASK(Caller, int, use_a_runtime_of_its_own) {
  noh_runtime *inner;
  CHECK_EQUAL(noh_runtime_create(NULL, &inner), NOH_OK);
  NOH_SCOPE { (void)Sleeper_sleep(NOH_SPAWN(Sleeper, &(noh_spawn_options){.runtime = inner}), 0); }
  CHECK_EQUAL(noh_runtime_stop(inner), NOH_OK);
  int messages = (int)noh_runtime_get_stats(inner).messages;
  noh_runtime_destroy(inner);
  return messages;
}
NOH_ASK(Caller, noh_duration, call, (Sleeper, sleeper), (noh_duration, length)) {
  NOH_BEGIN(f, (noh_duration, slept));
  NOH_AWAIT(f->slept, Sleeper_sleep(sleeper, length));
  return f->slept;
  NOH_END;
}

static void call_across(noh_options options, noh_duration length) {
  begin_run(test_seed());
  noh_runtime *second;
  assert_int_equal(noh_runtime_create(&options, &second), NOH_OK);
  Sleeper sleeper = NOH_SPAWN(Sleeper, &(noh_spawn_options){.runtime = second});
  noh_duration slept = 0;
  assert_int_equal(NOH_WAIT(slept, Caller_call(Caller_new(), sleeper, length)), NOH_OK);
  assert_true(slept >= length);
  assert_int_equal(noh_runtime_destroy(second), NOH_OK);
}

TEST(the_runtimes_of_one_thread_share_a_simulation) {
  call_across((noh_options){.simulated = true}, YEAR);
  assert_answer(Caller_use_a_runtime_of_its_own(Caller_new()), 1);
  assert_string_equal(runtime_log(), "");
}

static void keep_line(const char *line, void *context) { note("%s", line), (void)context; }

TEST(a_real_runtime_is_named_and_let_in) {
  call_across((noh_options){.workers = 1, .log = keep_line}, NOH_MS(2));
  assert_contains(take_journal(),
                  "cannot be replayed: it has reached into a runtime that is not simulated");
}

static Gate shared_gate;
static void *answer_from_outside(void *unused) {
  Gate_answer(shared_gate, 0, 5);
  return unused;
}

TEST(a_foreign_thread_is_named_and_let_in) {
  begin_run(test_seed());
  NOH_SET(shared_gate, Gate_new());
  noh_future(int) answer = Gate_wait(shared_gate, 0);
  noh_wait_until_idle();
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, answer_from_outside, NULL), 0);
  assert_answer(answer, 5);
  assert_int_equal(pthread_join(thread, NULL), 0);
  NOH_SET(shared_gate, (Gate){0});
  assert_string_equal(runtime_log(), "this simulated run cannot be replayed: another thread has "
                                     "reached into a simulated runtime\n");
}

NOH_ACTOR(Boss);
NOH_STATE(Boss);
NOH_INIT(Boss) {}
NOH_ASK(Boss, int, use_children, (int, calls)) {
  NOH_BEGIN(f, (Gate, restarted), (Gate, plain), (int, call), (int, failed), (noh_status, status));
  NOH_SET(f->restarted, NOH_SPAWN(Gate, &(noh_spawn_options){
                                            .owner = self,
                                            .supervision = &(noh_supervision){
                                                .policy = NOH_RESTART_ONE, .restart_limit = 3}}));
  NOH_SET(f->plain, NOH_SPAWN(Gate, &(noh_spawn_options){.owner = self}));
  for (; f->call < calls; f->call++) {
    NOH_AWAIT(Gate_echo(f->plain, 0));
    NOH_TRY_AWAIT(f->status, Gate_echo(f->restarted, 0));
  }
  return (int)noh_get_stats().restarts;
  NOH_END;
}

TEST(crashes_hit_only_what_is_restarted_and_stay_within_its_limit) {
  int most = 0;
  for (uint64_t run = 0; run < 50; run++) {
    begin_run(test_seed() + run);
    assert_answer(Boss_use_children(Boss_new(), 200), 0);
    noh_wait_until_idle();
    noh_inject_faults(NOH_FAULT_CRASHES);
    int restarts = 0;
    assert_int_equal(NOH_WAIT(restarts, Boss_use_children(Boss_new(), 200)), NOH_OK);
    noh_inject_faults(0);
    noh_wait_until_idle();
    assert_answer(Boss_use_children(Boss_new(), 200), noh_get_stats().restarts);
    if (restarts > 0)
      assert_contains(runtime_log(), "a simulated crash");
    most = restarts > most ? restarts : most;
  }
  assert_int_equal(most, 3);
}

CHILD(show_settings) {
  uint64_t seed = 0;
  bool simulated = noh_simulated(&seed);
  int restarts = 0;
  NOH_WAIT(restarts, Boss_use_children(Boss_new(), 5000));
  printf("%d %" PRIu64 " %u %d\n", simulated, seed, noh_get_stats().workers, restarts > 0);
  return (int)noh_shutdown();
}

static child_result run_with(const char *seed, const char *faults) {
  return run_child(show_settings, &(child_options){.environment = {seed, faults, "NOH_WORKERS"}});
}

TEST(the_environment_starts_one) {
  assert_string_equal(run_with("NOH_SEED=0", "NOH_FAULTS").out, "1 0 4 0\n");
  assert_string_equal(run_with("NOH_SEED= 18446744073709551615\r\n", "NOH_FAULTS= ").out,
                      "1 18446744073709551615 4 0\n");
  assert_string_equal(run_with("NOH_SEED=3", "NOH_FAULTS=Resets, CRASHES").out, "1 3 4 1\n");
  assert_memory_equal(run_with("NOH_SEED=", "NOH_FAULTS=crashes").out, "0 0 ", 4);
}

TEST(a_bad_setting_is_named) {
  const char *seeds[] = {"NOH_SEED=x", "NOH_SEED=-1", "NOH_SEED=1 2",
                         "NOH_SEED=18446744073709551616"};
  for (size_t i = 0; i < COUNT_OF(seeds); i++) {
    child_result child = run_with(seeds[i], "NOH_FAULTS");
    assert_exited(child, 1);
    assert_contains(child.err, "must be a whole number from 0 to 2^64 - 1");
  }
  child_result child = run_with("NOH_SEED=1", "NOH_FAULTS=crashes,crash");
  assert_exited(child, 1);
  assert_contains(child.err, "NOH_FAULTS names \"crash\"");
  noh_runtime *runtime;
  noh_options both = {.simulated = true, .polled = true, .log = keep_line};
  assert_int_equal(noh_runtime_create(&both, &runtime), NOH_INVALID);
  assert_contains(take_journal(), "both polled and simulated");
}

static void *stop_it(void *runtime) { return noh_runtime_stop(runtime), NULL; }

CHILD(stop_from_another_thread) {
  noh_runtime *runtime;
  pthread_t thread;
  noh_runtime_create(&(noh_options){.simulated = true}, &runtime);
  pthread_create(&thread, NULL, stop_it, runtime);
  return pthread_join(thread, NULL);
}

CHILD(unknown_fault) { return noh_inject_faults(1 << 20), 0; }

TEST(misuse_is_a_panic) {
  assert_panicked(run_child(stop_from_another_thread, NULL),
                  "another thread than the one that runs this simulation");
  assert_panicked(run_child(unknown_fault, NULL), "a flag that this version of noh does not know");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RUNTIME_TEST(years_pass_at_once_for_actors_and_for_the_thread),
      RUNTIME_TEST(the_threads_clock_is_real_again_after_the_stop),
      RUNTIME_TEST(an_endless_actor_starves_neither_others_nor_timers),
      RUNTIME_TEST(the_runtimes_of_one_thread_share_a_simulation),
      RUNTIME_TEST(a_real_runtime_is_named_and_let_in),
      RUNTIME_TEST(a_foreign_thread_is_named_and_let_in),
      RUNTIME_TEST(crashes_hit_only_what_is_restarted_and_stay_within_its_limit),
      cmocka_unit_test(the_environment_starts_one),
      cmocka_unit_test(a_bad_setting_is_named),
      cmocka_unit_test(misuse_is_a_panic),
  };
  return RUN_TESTS(tests);
}
