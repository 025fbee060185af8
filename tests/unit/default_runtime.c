/* The default runtime, which starts and stops once for a process. Each case is a process. */
#include "actor/fixtures.h"

#include <stdlib.h>

NOH_ACTOR(Speaker);
NOH_STATE(Speaker, (noh_str, name));
NOH_INIT(Speaker, (noh_str, name)) { NOH_SET(self->name, name); }

/* Flushed at once, so that an abort cannot hide a finalizer that ran. */
static void say(const char *word) {
  printf("%s ", word);
  fflush(stdout);
}

NOH_FINAL(Speaker) { say(noh_str_data(self->name)); }
NOH_DO(Speaker, speak_after, (noh_duration, pause)) {
  NOH_BEGIN(f);
  NOH_SLEEP(pause);
  say("spoke");
  NOH_END;
}
NOH_DO(Speaker, exit) { exit(5); }
NOH_DO(Speaker, panic) { noh_panic("number %d", 7); }

static Speaker speaker(const char *name) { return Speaker_new(noh_str_new(name)); }

static child_result run(child_function *function, const char *argument) {
  return run_child(function, &(child_options){.argument = argument});
}

CHILD(count_threads) {
  noh_configure(&(noh_options){.workers = 7});
  noh_configure(&(noh_options){.workers = 3});
  noh_str_new("a value needs no runtime");
  noh_wait_until_idle();
  CHECK_EQUAL(noh_get_stats().workers, 0);
  CHECK_EQUAL(noh__os_thread_count(), 1);
  Gate_echo(Gate_new(), 1);
  CHECK_EQUAL(noh__os_thread_count(), 1 + 3);
  CHECK_EQUAL(noh_shutdown(), NOH_OK);
  CHECK(thread_count_settles_at(1));
  noh_stats totals = noh_get_stats();
  CHECK(totals.workers == 3 && totals.messages == 1 && totals.turns >= 1 && totals.finalized == 1);
  return (int)noh_shutdown();
}

TEST(threads_exist_only_from_the_first_actor_to_the_shutdown) {
  assert_exited(run(count_threads, ""), 0);
}

enum { RACERS = 8 };
static pthread_barrier_t start_line;

static void *spawn_first_actor(void *unused) {
  pthread_barrier_wait(&start_line);
  CHECK_EQUAL(NOH_WAIT(Gate_echo(Gate_new(), 1)), NOH_OK);
  return unused;
}

static void *shut_down(void *index) {
  pthread_barrier_wait(&start_line);
  if ((size_t)index % 2)
    noh_wait_until_idle();
  CHECK_EQUAL(noh_shutdown(), NOH_OK);
  CHECK_EQUAL(noh_get_stats().finalized, RACERS + 1);
  return NULL;
}

CHILD(race_to_start_and_stop) {
  noh_configure(&(noh_options){.workers = 2});
  pthread_barrier_init(&start_line, NULL, RACERS);
  run_threads(RACERS, spawn_first_actor);
  CHECK(thread_count_settles_at(1 + 2));
  CHECK_EQUAL(noh_get_stats().spawned, RACERS);
  NOH_SCOPE { Speaker_speak_after(speaker("last"), NOH_MS(5)); }
  run_threads(RACERS, shut_down);
  return 0;
}

TEST(racing_threads_start_it_once_and_stop_it_once) {
  for (size_t i = scaled(5, 500); i > 0; i--)
    assert_exited(run(race_to_start_and_stop, ""), 0);
}

static Speaker global;

CHILD(act_too_late) {
  if (!strstr(argument, "unstarted"))
    NOH_SET(global, speaker("global"));
  if (strstr(argument, "stopped"))
    noh_shutdown();
  if (strstr(argument, "configure"))
    noh_configure(&(noh_options){0});
  else if (strstr(argument, "send"))
    Speaker_panic(global);
  else
    speaker("late");
  return 0;
}

TEST(it_is_configured_only_before_the_start_and_never_restarted) {
  assert_panicked(run(act_too_late, "configure"), "call it before the first actor");
  assert_panicked(run(act_too_late, "stopped configure"), "noh_configure was called after");
  assert_panicked(run(act_too_late, "stopped send"), "Speaker.panic was sent after its runtime");
  assert_panicked(run(act_too_late, "stopped spawn"), "never started again");
  assert_panicked(run(act_too_late, "unstarted stopped spawn"), "never started again");
}

CHILD(hold_handles) {
  noh_configure(&(noh_options){.workers = 1});
  NOH_SET(global, speaker("global"));
  Speaker_speak_after(global, NOH_MS(10));
  noh_wait_until_idle();
  speaker("older");
  speaker("newer");
  NOH_SCOPE { speaker("scoped"); }
  noh_wait_until_idle();
  say("returning");
  noh_shutdown();
  say("done");
  return 0;
}

TEST(mains_handles_go_newest_first_and_a_globals_actor_ends_last) {
  child_result child = run(hold_handles, "");
  assert_exited(child, 0);
  assert_string_equal(child.out, "spoke scoped returning newer older global done ");
}

CHILD(end_abruptly) {
  Speaker actor = NOH_SPAWN(Speaker, &(noh_spawn_options){.name = "sam"}, noh_str_new("final"));
  Speaker_speak_after(actor, AGES);
  if (strcmp(argument, "exit in main") == 0)
    exit(4);
  if (strcmp(argument, "exit") == 0)
    Speaker_exit(actor);
  else
    Speaker_panic(actor);
  return (int)noh_shutdown();
}

TEST(exit_and_panic_wait_for_nothing_and_finalize_nothing) {
  child_result child = run(end_abruptly, "exit in main");
  assert_exited(child, 4);
  assert_string_equal(child.out, "");
  child = run(end_abruptly, "exit");
  assert_exited(child, 5);
  assert_string_equal(child.out, "");
  child = run(end_abruptly, "panic");
  assert_panicked(child, "\"sam\", behaviour panic: number 7\n");
  assert_contains(child.err, "noh: panic in Speaker #");
  assert_string_equal(child.out, "");
}

CHILD(end_badly) {
  noh_runtime *runtime = NULL;
  if (strstr(argument, "explicit"))
    noh_runtime_create(NULL, &runtime);
  noh_runtime_use(runtime);
  if (strstr(argument, "failure"))
    Gate_fail(Gate_new());
  if (strstr(argument, "deadlock"))
    Speaker_speak_after(speaker("stuck"), NOH_FOREVER);
  noh_runtime_destroy(runtime);
  noh_status status = noh_shutdown();
  CHECK_EQUAL(noh_shutdown(), status);
  say(noh_status_name(status));
  return strstr(argument, "own status") ? 5 : 0;
}

TEST(a_failure_or_a_deadlock_is_logged_and_spoils_a_clean_exit_status) {
  child_result child = run(end_badly, "failure");
  assert_exited(child, 1);
  assert_contains(child.err, "noh: failure in Gate #");
  assert_contains(child.out, noh_status_name(NOH_FAILED));
  child = run(end_badly, "failure deadlock");
  assert_exited(child, 1);
  assert_contains(child.err, "noh: deadlock: Speaker #");
  assert_string_equal(child.out, "stuck deadlock ");
  assert_exited(run(end_badly, "failure, own status"), 5);
  assert_exited(run(end_badly, "explicit failure deadlock"), 0);
  assert_exited(run(end_badly, "nothing"), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(threads_exist_only_from_the_first_actor_to_the_shutdown),
      cmocka_unit_test(racing_threads_start_it_once_and_stop_it_once),
      cmocka_unit_test(it_is_configured_only_before_the_start_and_never_restarted),
      cmocka_unit_test(mains_handles_go_newest_first_and_a_globals_actor_ends_last),
      cmocka_unit_test(exit_and_panic_wait_for_nothing_and_finalize_nothing),
      cmocka_unit_test(a_failure_or_a_deadlock_is_logged_and_spoils_a_clean_exit_status),
  };
  return RUN_TESTS(tests);
}
