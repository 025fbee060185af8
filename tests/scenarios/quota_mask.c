/* quota: the default number of workers follows the affinity mask, and no work is tied to the thread
 * that started it. posix/quota.c has the cgroup's part. */
#include "fixtures/scenario.h"

#include <pthread.h>
#include <stdio.h>

static void answer_worker_index(void *state, const void *args) {
  (void)state, (void)args;
  int index = noh_worker_index();
  noh_answer(&index);
}

/* Confined to the processor that it is on, asks an actor from the main thread. */
static int run_on_one_cpu(const char *argument) {
  (void)argument;
  static const noh_actor_type clerk = {.state = {.name = "Clerk"}};
  static const noh_behaviour where = {.run = answer_worker_index,
                                      .flags = NOH_BEHAVIOUR_ANSWERS,
                                      .args = {.name = "where"},
                                      .answer = {.kind = NOH_KIND_INT, .size = sizeof(int)}};
  confine_to_one_cpu();

  noh_actor *actor = noh_spawn(&clerk, NULL, NULL);
  noh_future *answer = noh_ask(actor, noh_message_new(&where));
  if (CHECK_EQUAL(noh_wait(answer), NOH_OK))
    CHECK(*(const int *)noh_future_value(answer) != NOH_NO_WORKER);
  printf("%u", noh_get_stats().workers);
  return noh_shutdown() != NOH_OK;
}

static void runtime_follows_the_mask_unless_overridden(void **state) {
  (void)state;
  child_result child = run_child(run_on_one_cpu, &(child_options){.environment = {"NOH_WORKERS"}});
  assert_exited(child, 0);
  assert_string_equal(child.out, "1");
  child = run_child(run_on_one_cpu, &(child_options){.environment = {"NOH_WORKERS=3"}});
  assert_exited(child, 0);
  assert_string_equal(child.out, "3");
}

NOH_ACTOR(Job);
NOH_STATE(Job, (int, result), (noh_reply(int), waiter));
NOH_INIT(Job) {}

static shared_count waiting;

NOH_ASK(Job, int, result) {
  if (self->result == 0)
    NOH_SET(self->waiter, NOH_DEFER());
  count_up(&waiting);
  return self->result;
}

NOH_DO(Job, start, (int, input)) {
  NOH_BEGIN(f);
  NOH_SLEEP(NOH_MS(1));
  self->result = 2 * input;
  if (!NOH_IS_NULL(self->waiter))
    NOH_REPLY(self->waiter, self->result);
  NOH_END;
}

static void *start_job(void *job) {
  Job_start(NOH_FROM_POINTER(Job, job), 21);
  return NULL;
}

static void *await_job(void *job) {
  int result = 0;
  CHECK_EQUAL(NOH_WAIT(result, Job_result(NOH_FROM_POINTER(Job, job))), NOH_OK);
  CHECK_EQUAL(result, 42);
  return NULL;
}

/* The starter exits without waiting, both before and after the other thread has begun to wait. */
static void work_started_on_one_thread_is_awaited_on_another(void **state) {
  (void)state;
  void *job = NOH_TO_POINTER(Job_new());
  on_own_thread(start_job, job);
  on_own_thread(await_job, job);

  count_set(&waiting, 0);
  job = NOH_TO_POINTER(Job_new());
  pthread_t waiter;
  assert_int_equal(pthread_create(&waiter, NULL, await_job, job), 0);
  CHECK(count_reaches(&waiting, 1));
  on_own_thread(start_job, job);
  assert_int_equal(pthread_join(waiter, NULL), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(runtime_follows_the_mask_unless_overridden),
      EACH_WORKERS_TEST(work_started_on_one_thread_is_awaited_on_another),
  };
  return RUN_TESTS(tests);
}
