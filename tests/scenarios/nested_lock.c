/* nested-lock: an outer pass holds a mutex while it runs an inner loop. If its thread took up
 * another outer pass, or an actor, while it waited, that could block on the same mutex for ever. */
#include "support/loops.h"

#include <pthread.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static uint64_t total; /* under the mutex */
static atomic_bool finished;

/* Outer and inner passes on this thread's stack. */
static _Thread_local unsigned outers, inners;

static bool enter(void) {
  if (!CHECK_EQUAL(outers + inners, 0))
    return false;
  outers++;
  pthread_mutex_lock(&mutex);
  return true;
}

static void leave(void) {
  pthread_mutex_unlock(&mutex);
  outers--;
}

NOH_PAR_RANGE(inner, lo, hi, (size_t, outer_index), (_Atomic uint64_t *, sum)) {
  inners++;
  dawdle(outer_index * 10000 + lo, 16);
  uint64_t part = 0;
  for (size_t i = lo; i < hi; i++)
    part += i;
  *sum += part;
  inners--;
}

NOH_PAR_EACH(outer, i, (size_t, count)) {
  if (!enter())
    return;
  _Atomic uint64_t sum = 0;
  inner(0, count, count / 16, i, &sum);
  total += sum;
  leave();
}

NOH_ACTOR(Rival);
NOH_STATE(Rival);
NOH_INIT(Rival) {}
NOH_DO(Rival, contend) {
  NOH_BEGIN(f);
  while (!finished && CHECK_EQUAL(outers + inners, 0))
    NOH_SLEEP(NOH_US(200));
  NOH_END;
}
NOH_ASK(Rival, void, loop, (size_t, passes), (size_t, count)) { outer(0, passes, count); }

static void run_on(unsigned workers) {
  restart_runtime((noh_options){.workers = workers, .stack_size = 256 * 1024});
  pretend_many_processors();
  size_t passes = scaled(600, 10000), count = scaled(1000, 10000);
  total = 0;
  finished = false;
  for (int i = 0; i < 3; i++)
    Rival_contend(Rival_new());
  outer(0, passes, count);
  noh_status status = NOH_WAIT(Rival_loop(Rival_new(), passes, count));
  finished = true;
  assert_int_equal(status, NOH_OK);
  assert_true(stop_runtime().task_steals > 0);
  assert_int_equal(total, 2 * passes * (count * (count - 1) / 2));
}

static void on_2_workers(void **state) {
  (void)state;
  run_on(2);
}

static void on_16_workers(void **state) {
  (void)state;
  run_on(16);
}

static atomic_bool stolen;

static void *offer_outer_passes(void *unused) {
  noh_runtime_use(test_runtime());
  wait_for(&stolen);
  outer(0, 1000, 16);
  return unused;
}

static bool three_are_in_loops(void *unused) {
  return !unused && noh__tasks_threads(&test_runtime()->sched.tasks) == 3;
}

NOH_PAR_RANGE(keep_caller_waiting, lo, hi) {
  if (lo == 0) {
    wait_for(&stolen);
    return;
  }
  stolen = true;
  CHECK(eventually(three_are_in_loops, NULL));
  noh__os_sleep(10 * 1000 * 1000);
}

/* The runs above meet this moment only by chance: the holder waits, with outer passes on offer. */
static void with_outer_passes_on_offer(void **state) {
  (void)state;
  restart_runtime((noh_options){.workers = 1});
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, offer_outer_passes, NULL), 0);
  enter();
  keep_caller_waiting(0, 2, 1);
  leave();
  pthread_join(thread, NULL);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RUNTIME_TEST(on_2_workers),
      RUNTIME_TEST(on_16_workers),
      RUNTIME_TEST(with_outer_passes_on_offer),
  };
  return RUN_TESTS(tests);
}
