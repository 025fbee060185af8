/* stop-race: a runtime that is stopped while its workers are still starting loses no message, does
 * not hang, and joins every thread. */
#include "fixtures/scenario.h"
#include "os/os.h"

#include <stdio.h>
#include <string.h>

static const unsigned worker_counts[] = {1, 2, 8, 64};

static shared_count created, joined, greeted;

__typeof__(noh__os_thread_start) __real_noh__os_thread_start, __wrap_noh__os_thread_start;
__typeof__(noh__os_thread_join) __real_noh__os_thread_join, __wrap_noh__os_thread_join;

int __wrap_noh__os_thread_start(os_thread **thread, void (*body)(void *), void *argument,
                                size_t stack_size, const char *name) {
  count_up(&created);
  return __real_noh__os_thread_start(thread, body, argument, stack_size, name);
}

void __wrap_noh__os_thread_join(os_thread *thread) {
  count_up(&joined);
  __real_noh__os_thread_join(thread);
}

NOH_ACTOR(Brief);
NOH_STATE(Brief);
NOH_INIT(Brief) {}
NOH_DO(Brief, greet) { count_up(&greeted); }

static int send_one_and_return(const char *how) {
  if (strcmp(how, "confined") == 0)
    confine_to_one_cpu();
  Brief_greet(Brief_new());
  CHECK_EQUAL(noh_shutdown(), NOH_OK);
  CHECK_EQUAL(count_of(&greeted), 1);
  CHECK_EQUAL(noh_get_stats().finalized, 1);
  printf("NOH_WORKERS=%zu", count_of(&created));
  CHECK_EQUAL(count_of(&joined), count_of(&created));
  return 0;
}

static void processes_exit_with_all_threads_joined(void **state) {
  (void)state;
  for (size_t run = 0; run < scaled(SLOWED ? 16 : 80, 10000); run++) {
    char workers[32];
    snprintf(workers, sizeof workers, "NOH_WORKERS=%u",
             worker_counts[run / 2 % COUNT_OF(worker_counts)]);
    child_result child =
        run_child(send_one_and_return, &(child_options){.argument = run % 2 ? "confined" : "",
                                                        .environment = {workers}});
    assert_exited(child, 0);
    assert_string_equal(child.out, workers);
    assert_string_equal(child.err, "");
  }
}

/* Far cheaper than a process, so it tries many more orders. */
static void *start_and_stop_runtimes(void *confined) {
  if (*(bool *)confined)
    confine_to_one_cpu();
  test_random random = random_stream(*(bool *)confined);
  for (size_t run = 0; run < scaled(SLOWED ? 50 : 300, 5000); run++) {
    noh_options options = {.workers = 1 + (unsigned)random_below(&random, 8)};
    noh_runtime *runtime;
    if (!CHECK_EQUAL(noh_runtime_create(&options, &runtime), NOH_OK))
      break;
    size_t before = count_of(&greeted);
    Brief_greet(NOH_SPAWN(Brief, &(noh_spawn_options){.runtime = runtime}));
    if (random_below(&random, 2)) /* else the handle outlives the runtime */
      noh_step_end();
    CHECK_EQUAL(noh_runtime_destroy(runtime), NOH_OK);
    CHECK_EQUAL(count_of(&greeted), before + 1);
  }
  return NULL;
}

static void explicit_runtimes_stop_as_cleanly(void **state) {
  (void)state;
  on_own_thread(start_and_stop_runtimes, &(bool){false});
  on_own_thread(start_and_stop_runtimes, &(bool){true});
  assert_int_equal(count_of(&joined), count_of(&created));
  assert_int_equal(mapped_bytes(), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(processes_exit_with_all_threads_joined),
      cmocka_unit_test(explicit_runtimes_stop_as_cleanly),
  };
  return RUN_TESTS(tests);
}
