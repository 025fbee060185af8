/* What holds on every system: waits, a thread's stack, and the count of threads. Only lower bounds
 * on time are asserted. */
#include "os/os.h"
#include "os/compiler.h"
#include "support/support.h"

#include <pthread.h>

static const uint64_t pause_ns = 20000000;

static void sleep_lasts_as_long_as_asked(void **state) {
  (void)state;
  for (uint64_t length = 1; length < pause_ns; length *= 7) {
    uint64_t start = noh__os_now();
    noh__os_sleep(length);
    assert_true(noh__os_now() - start >= length);
  }
}

static int sleep_forever(const char *argument) {
  (void)argument;
  noh__os_sleep(OS_NEVER);
  return 0;
}

static void longest_sleep_does_not_wrap_around(void **state) {
  (void)state;
  assert_true(run_child(sleep_forever, &(child_options){.seconds = 1}).timed_out);
}

static void wait_returns_if_the_word_differs_or_time_is_up(void **state) {
  (void)state;
  _Atomic uint32_t word = 1;
  noh__os_wait(&word, 0, OS_NEVER);
  noh__os_wait(&word, 1, 0);
  noh__os_wait(&word, 1, noh__os_now());
}

static void wait_sleeps_until_its_deadline(void **state) {
  (void)state;
  _Atomic uint32_t word = 0;
  uint64_t deadline = noh__os_now() + pause_ns;
  unsigned waits = 0;
  for (; noh__os_now() < deadline; waits++)
    noh__os_wait(&word, 0, deadline);
  assert_in_range(waits, 0, 3); /* a wait may end for no reason, but not as a rule */
}

static void wait_for_word(void *word) {
  while (atomic_load((_Atomic uint32_t *)word) == 0)
    noh__os_wait(word, 0, OS_NEVER);
}

static void one_wake_reaches_every_waiter(void **state) {
  (void)state;
  _Atomic uint32_t word = 0;
  os_thread *threads[4];
  for (size_t i = 0; i < COUNT_OF(threads); i++)
    assert_int_equal(noh__os_thread_start(&threads[i], wait_for_word, (void *)&word, 0, "wait"), 0);
  noh__os_sleep(pause_ns);
  atomic_store(&word, 1);
  noh__os_wake(&word);
  for (size_t i = 0; i < COUNT_OF(threads); i++)
    noh__os_thread_join(threads[i]);
}

typedef struct {
  uintptr_t stack_low, frame;
  size_t stack_size;
} portrait;

static void portray(void *argument) {
  portrait *seen = argument;
  noh__os_stack_bounds(&seen->stack_low, &seen->stack_size);
  seen->frame = stack_position();
}

static void assert_frame_in_stack(portrait seen) {
  assert_in_range(seen.frame, seen.stack_low, seen.stack_low + seen.stack_size - 1);
}

static void stack_is_at_least_as_large_as_asked(void **state) {
  (void)state;
  const size_t sizes[] = {0, 1, 300001, 32 << 20};
  for (size_t i = 0; i < COUNT_OF(sizes); i++) {
    portrait seen;
    os_thread *thread;
    assert_int_equal(noh__os_thread_start(&thread, portray, &seen, sizes[i], "stack"), 0);
    noh__os_thread_join(thread);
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

static int count_threads(const char *unused) {
  (void)unused;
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

static void threads_are_counted(void **state) {
  (void)state;
  assert_exited(run_child(count_threads, NULL), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(sleep_lasts_as_long_as_asked),
      cmocka_unit_test(longest_sleep_does_not_wrap_around),
      cmocka_unit_test(wait_returns_if_the_word_differs_or_time_is_up),
      cmocka_unit_test(wait_sleeps_until_its_deadline),
      cmocka_unit_test(one_wake_reaches_every_waiter),
      cmocka_unit_test(stack_is_at_least_as_large_as_asked),
      cmocka_unit_test(main_thread_has_stack_bounds),
      cmocka_unit_test(impossible_stack_is_an_error),
      cmocka_unit_test(threads_are_counted),
  };
  return RUN_TESTS(tests);
}
