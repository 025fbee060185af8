/* A thread's name and signals, and the count of threads. */
#include "os/os.h"
#include "support/support.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

typedef struct {
  char name[16];
  sigset_t blocked;
} portrait;

static void portray(void *argument) {
  portrait *seen = argument;
  prctl(PR_GET_NAME, seen->name);
  pthread_sigmask(SIG_BLOCK, NULL, &seen->blocked);
}

static portrait portrait_of_thread(const char *name) {
  portrait seen;
  os_thread *thread;
  assert_int_equal(noh__os_thread_start(&thread, portray, &seen, 0, name), 0);
  noh__os_thread_join(thread);
  return seen;
}

static void long_name_is_cut(void **state) {
  (void)state;
  portrait seen = portrait_of_thread("a-name-of-more-than-15-bytes");
  assert_string_equal(seen.name, "a-name-of-more-");
}

static void only_asynchronous_signals_are_blocked(void **state) {
  (void)state;
  sigset_t own, before;
  sigemptyset(&own);
  sigaddset(&own, SIGFPE);
  pthread_sigmask(SIG_SETMASK, &own, &before);
  portrait seen = portrait_of_thread("signals");
  pthread_sigmask(SIG_SETMASK, &before, &own);

  const int blocked[] = {SIGINT, SIGTERM, SIGHUP, SIGCHLD, SIGALRM, SIGPIPE, SIGUSR1, SIGRTMIN};
  for (size_t i = 0; i < COUNT_OF(blocked); i++) {
    assert_true(sigismember(&seen.blocked, blocked[i]));
    assert_false(sigismember(&own, blocked[i]));
  }
  const int open[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT};
  for (size_t i = 0; i < COUNT_OF(open); i++)
    assert_false(sigismember(&seen.blocked, open[i]));
  assert_true(sigismember(&own, SIGFPE));
}

static int count_threads(const char *name) {
  prctl(PR_SET_NAME, name);
  return noh__os_thread_count() != 1;
}

static void threads_are_counted_whatever_the_program_is_called(void **state) {
  (void)state;
  assert_exited(run_child(count_threads, &(child_options){.argument = "a) Z 1 (b"}), 0);
}

static void outlive_main(void *unused) {
  (void)unused;
  _exit(thread_count_settles_at(1) ? 0 : 1);
}

static int end_main_thread(const char *argument) {
  (void)argument;
  os_thread *thread;
  if (noh__os_thread_start(&thread, outlive_main, NULL, 0, "survivor") != 0)
    return 1;
  pthread_exit(NULL);
}

static void ended_main_thread_is_not_counted(void **state) {
  (void)state;
  assert_exited(run_child(end_main_thread, NULL), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(long_name_is_cut),
      cmocka_unit_test(only_asynchronous_signals_are_blocked),
      cmocka_unit_test(threads_are_counted_whatever_the_program_is_called),
      cmocka_unit_test(ended_main_thread_is_not_counted),
  };
  return RUN_TESTS(tests);
}
