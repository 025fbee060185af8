/* heap-limit: a handler that makes more garbage than its actor's limit fails that actor alone, and
 * its owner is told. The same work passes if it yields. */
#include "fixtures/scenario.h"

#define MIB ((size_t)1 << 20)

NOH_GC(Scrap);
NOH_STRUCT(Scrap, (char, bytes, 248)); /* 256 with its header */

NOH_ACTOR(Worker);
NOH_STATE(Worker);
NOH_INIT(Worker) {}

/* Answers with the most that the region held. */
NOH_ASK(Worker, size_t, litter, (size_t, mib), (bool, yields)) {
  NOH_BEGIN(f, (size_t, done), (size_t, most));
  for (; f->done < mib; f->done++) {
    for (size_t i = 0; i < MIB / 256; i++)
      NOH_NEW(self, Scrap);
    if (noh_gc_get_stats(self).held > f->most)
      f->most = noh_gc_get_stats(self).held;
    if (yields)
      NOH_YIELD();
  }
  NOH_END;
  return f->most;
}

NOH_ACTOR(Boss);
NOH_STATE(Boss, (noh_cause, cause), (noh_str, reason));
NOH_INIT(Boss) {}
NOH_ASK(Boss, noh_str, failure) {
  CHECK_EQUAL(self->cause, NOH_CAUSE_FAILED);
  return self->reason;
}

NOH_DO(Boss, ended, (uint64_t, tag), (noh_cause, cause), (noh_str, reason)) {
  (void)tag;
  self->cause = cause;
  NOH_SET(self->reason, reason);
}

NOH_ASK(Boss, noh_str, oversee, (size_t, limit), (size_t, mib)) {
  NOH_BEGIN(f, (noh_future(size_t), greedy), (noh_future(size_t), polite), (noh_status, status));
  {
    noh_supervision tolerate = {.policy = NOH_TOLERATE, .quiet = true};
    noh_spawn_options options = {.heap_limit = limit, .owner = self, .supervision = &tolerate};
    Worker greedy = NOH_SPAWN(Worker, &options);
    NOH_MONITOR(greedy, NOH_ADDRESS_OF(noh_watcher, Boss, ended, Boss_self(self)), 0);
    NOH_SET(f->polite, Worker_litter(NOH_SPAWN(Worker, &options), mib, true));
    NOH_SET(f->greedy, Worker_litter(greedy, mib, false));
  }
  NOH_TRY_AWAIT(f->status, f->greedy);
  CHECK_EQUAL(f->status, NOH_FAILED);
  NOH_AWAIT(f->polite);
  CHECK(NOH_VALUE(f->polite) >= MIB && NOH_VALUE(f->polite) < limit / 4);
  NOH_END;
  return noh_str_new(NOH_REASON(f->greedy));
}

static void the_greedy_actor_alone_fails(void **state) {
  (void)state;
  Boss boss = Boss_new();
  noh_str reason = {0};
  noh_future(noh_str) told = Boss_oversee(boss, scaled(8, 64) * MIB, scaled(16, 1024));
  assert_int_equal(NOH_WAIT(reason, told), NOH_OK);
  assert_contains(noh_str_data(reason), "its heap limit of");
  noh_wait_until_idle();
  assert_int_equal(NOH_WAIT(reason, Boss_failure(boss)), NOH_OK);
  assert_contains(noh_str_data(reason), "its heap limit of");
  assert_int_equal(stop_runtime().failures, 0); /* that nobody owned */
}

int main(void) {
  const struct CMUnitTest tests[] = {EACH_WORKERS_TEST(the_greedy_actor_alone_fails)};
  return RUN_TESTS(tests);
}
