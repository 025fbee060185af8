/* A thread's name, signals and stack, and the count of threads. */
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
  uintptr_t stack_low, frame;
  size_t stack_size;
} portrait;

static void portray(void *argument) {
  portrait *seen = argument;
  prctl(PR_GET_NAME, seen->name);
  pthread_sigmask(SIG_BLOCK, NULL, &seen->blocked);
  noh__os_stack_bounds(&seen->stack_low, &seen->stack_size);
  seen->frame = (uintptr_t)__builtin_frame_address(0);
}

static portrait portrait_of_thread(size_t stack_size, const char *name) {
  portrait seen;
  os_thread *thread;
  assert_int_equal(noh__os_thread_start(&thread, portray, &seen, stack_size, name), 0);
  noh__os_thread_join(thread);
  return seen;
}

static void long_name_is_cut(void **state) {
  (void)state;
  portrait seen = portrait_of_thread(0, "a-name-of-more-than-15-bytes");
  assert_string_equal(seen.name, "a-name-of-more-");
}

static void only_asynchronous_signals_are_blocked(void **state) {
  (void)state;
  sigset_t own, before;
  sigemptyset(&own);
  sigaddset(&own, SIGFPE);
  pthread_sigmask(SIG_SETMASK, &own, &before);
  portrait seen = portrait_of_thread(0, "signals");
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

static void assert_frame_in_stack(portrait seen) {
  assert_in_range(seen.frame, seen.stack_low, seen.stack_low + seen.stack_size - 1);
}

static void stack_is_at_least_as_large_as_asked(void **state) {
  (void)state;
  const size_t sizes[] = {0, 1, 300001, 32 << 20};
  for (size_t i = 0; i < COUNT_OF(sizes); i++) {
    portrait seen = portrait_of_thread(sizes[i], "stack");
    assert_true(seen.stack_size >= sizes[i]);
    assert_frame_in_stack(seen);
  }
}

static void main_thread_has_stack_bounds(void **state) {
  (void)state;
  portrait seen;
  portray(&seen);
  assert_frame_in_stack(seen);
}

static void impossible_stack_is_an_error(void **state) {
  (void)state;
  const size_t sizes[] = {SIZE_MAX, SIZE_MAX / 2};
  for (size_t i = 0; i < COUNT_OF(sizes); i++) {
    os_thread *thread;
    assert_int_not_equal(noh__os_thread_start(&thread, portray, NULL, sizes[i], "huge"), 0);
    assert_null(thread);
  }
}

static void wait_at(void *barrier) { pthread_barrier_wait(barrier); }

static int count_threads(const char *name) {
  prctl(PR_SET_NAME, name);
  CHECK_EQUAL(noh__os_thread_count(), 1);
  os_thread *threads[3];
  pthread_barrier_t barrier;
  pthread_barrier_init(&barrier, NULL, COUNT_OF(threads) + 1);
  for (size_t i = 0; i < COUNT_OF(threads); i++) {
    if (noh__os_thread_start(&threads[i], wait_at, &barrier, 0, "counted") != 0)
      abort();
    CHECK_EQUAL(noh__os_thread_count(), i + 2);
  }
  wait_at(&barrier);
  for (size_t i = 0; i < COUNT_OF(threads); i++)
    noh__os_thread_join(threads[i]);
  CHECK(thread_count_settles_at(1));
  return 0;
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
      cmocka_unit_test(stack_is_at_least_as_large_as_asked),
      cmocka_unit_test(main_thread_has_stack_bounds),
      cmocka_unit_test(impossible_stack_is_an_error),
      cmocka_unit_test(threads_are_counted_whatever_the_program_is_called),
      cmocka_unit_test(ended_main_thread_is_not_counted),
  };
  return RUN_TESTS(tests);
}
