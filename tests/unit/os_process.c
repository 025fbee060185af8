/* The hooks and the exit status, in a program and in a plug-in. Each case needs its own process. */
#include "fixtures/os_plugin.h"
#include "os/os.h"
#include "support/support.h"

#include <stdio.h>
#include <stdlib.h>

static void expect(child_function *function, const char *argument, int status, const char *out) {
  child_result child = run_child(function, &(child_options){.argument = argument});
  assert_exited(child, status);
  assert_string_equal(child.out, out);
}

static void run_on_thread(void (*function)(void *), void *argument) {
  os_thread *thread;
  if (CHECK_EQUAL(noh__os_thread_start(&thread, function, argument, 0, "test"), 0))
    noh__os_thread_join(thread);
}

static void exit_cleanly(void) { exit(0); }

/* Forks a process that exits at once with 0, and gives its status. */
static int fork_and_exit(void) { return run_fork(exit_cleanly).status; }

static int exit_hook_runs, exit_hook_repeats;

static void on_thread_exit(void) {
  exit_hook_runs++;
  if (exit_hook_repeats-- > 0)
    noh__os_at_thread_exit(on_thread_exit);
}

static void set_exit_hook(void *times) {
  for (int i = 0; i < *(int *)times; i++)
    noh__os_at_thread_exit(on_thread_exit);
}

static int exit_hook_runs_with(int registrations, int repeats) {
  exit_hook_runs = 0;
  exit_hook_repeats = repeats;
  run_on_thread(set_exit_hook, &registrations);
  return exit_hook_runs;
}

static void exit_hook_runs_once_on_threads_that_asked(void **state) {
  (void)state;
  assert_int_equal(exit_hook_runs_with(1, 0), 1);
  assert_int_equal(exit_hook_runs_with(0, 0), 0);
  assert_int_equal(exit_hook_runs_with(3, 0), 1);
  assert_int_equal(exit_hook_runs_with(1, 2), 3);
}

static void on_fork(void) { puts("fork"); }

static int fork_twice(const char *argument) {
  (void)argument;
  noh__os_at_fork_child(on_fork);
  noh__os_at_fork_child(on_fork);
  CHECK_EQUAL(fork_and_exit(), 0);
  puts("between");
  return fork_and_exit();
}

static void fork_hook_runs_once_in_each_child(void **state) {
  (void)state;
  only_on_posix("Windows has no fork");
  expect(fork_twice, "", 0, "fork\nbetween\nfork\n");
}

static void print_earlier(void) { puts("earlier"); }
static void print_later(void) { puts("later"); }
static bool print_unload(void) { return puts("unload") >= 0; }

static int fail_between_handlers(const char *status) {
  noh__os_at_unload(print_unload);
  atexit(print_earlier);
  noh__os_fail_exit_status();
  noh__os_fail_exit_status();
  atexit(print_later);
  return (int)strtol(status, NULL, 10);
}

static void only_a_clean_status_is_replaced(void **state) {
  (void)state;
  const char *handlers = "later\nearlier\nunload\n";
  expect(fail_between_handlers, "0", 1, handlers);
  expect(fail_between_handlers, "256", on_windows ? 256 : 1, handlers); /* POSIX keeps 8 bits */
  expect(fail_between_handlers, "7", 7, handlers);
}

static int fail_while_exiting(const char *argument) {
  (void)argument;
  return atexit(noh__os_fail_exit_status);
}

static void exit_handler_can_fail_the_status(void **state) {
  (void)state;
  expect(fail_while_exiting, "", 1, "");
}

static int fail_then_fork(const char *argument) {
  (void)argument;
  noh__os_fail_exit_status();
  printf("%d\n", fork_and_exit());
  return 0;
}

static void forked_child_keeps_its_own_status(void **state) {
  (void)state;
  only_on_posix("Windows has no fork");
  expect(fail_then_fork, "", 1, "0\n");
}

static void *plugin;

static const os_plugin_calls *load_plugin(void) {
  return module_load(OS_PLUGIN, "os_plugin", &plugin);
}

/* Tells whether the plug-in's code is gone. */
static bool unload_plugin(void) {
  module_unload(plugin);
  return !module_is_loaded(OS_PLUGIN);
}

static void use_plugin(void *unused) {
  (void)unused;
  load_plugin()->set_hooks();
  CHECK(unload_plugin());
}

static int outlive_plugin(const char *argument) {
  (void)argument;
  use_plugin(NULL);
  if (!on_windows)
    CHECK_EQUAL(fork_and_exit(), 0);
  run_on_thread(use_plugin, NULL);
  return 0;
}

static void no_hook_runs_after_unloading(void **state) {
  (void)state;
  expect(outlive_plugin, "", 0, "destructor\nunload\ndestructor\nunload\n");
}

static int reload_plugin(const char *argument) {
  (void)argument;
  size_t before = first_free_thread_key();
  for (int i = 0; i < 3; i++)
    use_plugin(NULL);
  CHECK_EQUAL(first_free_thread_key(), before);
  return 0;
}

static void unloading_gives_the_thread_key_back(void **state) {
  (void)state;
  assert_exited(run_child(reload_plugin, NULL), 0);
}

static int fail_in_plugin(const char *argument) {
  (void)argument;
  load_plugin()->fail_exit_status();
  puts(unload_plugin() ? "gone" : "pinned");
  return 0;
}

static void failure_outlasts_dlclose(void **state) {
  (void)state;
  expect(fail_in_plugin, "", 1, "pinned\ndestructor\n");
}

static int fail_during_dlclose(const char *argument) {
  (void)argument;
  load_plugin()->fail_exit_status_in_destructor();
  puts(unload_plugin() ? "gone" : "pinned");
  return 0;
}

static void failure_during_dlclose_leaves_no_handler(void **state) {
  (void)state;
  expect(fail_during_dlclose, "", 0, "destructor\ngone\n");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(exit_hook_runs_once_on_threads_that_asked),
      cmocka_unit_test(fork_hook_runs_once_in_each_child),
      cmocka_unit_test(only_a_clean_status_is_replaced),
      cmocka_unit_test(exit_handler_can_fail_the_status),
      cmocka_unit_test(forked_child_keeps_its_own_status),
      cmocka_unit_test(no_hook_runs_after_unloading),
      cmocka_unit_test(unloading_gives_the_thread_key_back),
      cmocka_unit_test(failure_outlasts_dlclose),
      cmocka_unit_test(failure_during_dlclose_leaves_no_handler),
  };
  return RUN_TESTS(tests);
}
