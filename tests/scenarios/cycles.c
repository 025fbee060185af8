/* cycles: actors that keep each other alive are each finalized once at shutdown, and leak nothing.
 * Those that have an owner go when it stops. */
#include "fixtures/scenario.h"

#include <string.h>

enum { MOST_ACTORS = 20000, LINKS = 2 };

static size_t actors(void) { return scaled(SLOWED ? 2000 : MOST_ACTORS, MOST_ACTORS); }

static unsigned char finalizations[MOST_ACTORS];

NOH_ACTOR(Knot);
NOH_STATE(Knot, (size_t, number), (noh_str, label), (Knot, links, LINKS));
NOH_INIT(Knot, (size_t, number)) {
  self->number = number;
  NOH_SET(self->label, noh_str_format("knot %zu", number));
}
NOH_DO(Knot, tie, (size_t, link), (Knot, other)) { NOH_SET(self->links[link], other); }

/* The message holds a handle, so to lose it without destroying it would be a leak. */
NOH_FINAL(Knot) {
  finalizations[self->number]++;
  if (!NOH_IS_NULL(self->links[0]))
    Knot_tie(self->links[0], 1, self->links[0]);
}

static void tie_pairs_with(const noh_spawn_options *options) {
  for (size_t pair = 0; pair < actors() / 2; pair++) {
    Knot first = NOH_SPAWN(Knot, options, 2 * pair),
         second = NOH_SPAWN(Knot, options, 2 * pair + 1);
    Knot_tie(first, 0, second);
    Knot_tie(second, 0, first);
  }
}

static void tie_pairs(void) { tie_pairs_with(NULL); }

NOH_ACTOR(Owner);
NOH_STATE(Owner);
NOH_INIT(Owner) {}
NOH_DO(Owner, tie_pairs) { tie_pairs_with(&(noh_spawn_options){.owner = self}); }

/* To free this by recursion would take a stack frame for each actor. */
static void tie_one_ring(void) {
  Knot first = Knot_new(0), last = first;
  for (size_t number = 1; number < actors(); number++) {
    Knot next = Knot_new(number);
    Knot_tie(next, 0, last);
    NOH_LET(last, next);
  }
  Knot_tie(first, 0, last);
}

/* Loops of every length, knots tied to themselves, and tails that end before the shutdown. */
static void tie_at_random(void) {
  static Knot knots[MOST_ACTORS];
  test_random random = random_stream(0);
  for (size_t number = 0; number < actors(); number++)
    NOH_LET(knots[number], Knot_new(number));
  for (size_t number = 0; number < actors(); number++)
    for (size_t link = random_below(&random, LINKS + 1); link < LINKS; link++)
      Knot_tie(knots[number], link, knots[number / 8 * 8 + random_below(&random, 8)]);
  memset(knots, 0, sizeof knots); /* or the leak checker would take these for owners */
}

struct run {
  void (*tie)(void);
  unsigned workers;
  noh_stats when_idle, at_end;
};

static void *tie_and_shut_down(void *argument) {
  struct run *run = argument;
  noh_runtime *runtime;
  if (!CHECK_EQUAL(noh_runtime_create(&(noh_options){.workers = run->workers}, &runtime), NOH_OK))
    return NULL;
  noh_runtime_use(runtime);
  run->tie();
  noh_step_end();
  noh_wait_until_idle();
  run->when_idle = noh_get_stats();
  CHECK_EQUAL(noh_runtime_stop(runtime), NOH_OK);
  run->at_end = noh_get_stats();
  noh_runtime_destroy(runtime);
  return NULL;
}

static void assert_all_are_finalized_once(void (*tie)(void), bool all_in_cycles) {
  static const unsigned worker_counts[] = {1, 2, 8};
  for (size_t i = 0; i < COUNT_OF(worker_counts); i++) {
    struct run run = {.tie = tie, .workers = worker_counts[i]};
    memset(finalizations, 0, sizeof finalizations);
    on_own_thread(tie_and_shut_down, &run);
    for (size_t number = 0; number < actors(); number++)
      assert_int_equal(finalizations[number], 1);
    assert_int_equal(run.at_end.finalized, actors());
    assert_int_equal(mapped_bytes(), 0);
    if (all_in_cycles) {
      assert_int_equal(run.when_idle.finalized, 0);
      assert_int_equal(run.at_end.dropped, actors()); /* the finalizers' sends */
    } else {
      assert_in_range(run.when_idle.finalized, 1, actors() - 1);
    }
  }
}

static void pairs_end_at_shutdown(void **state) {
  (void)state;
  assert_all_are_finalized_once(tie_pairs, true);
}

static void one_long_ring_ends_at_shutdown(void **state) {
  (void)state;
  assert_all_are_finalized_once(tie_one_ring, true);
}

static void any_tangle_ends_by_shutdown(void **state) {
  (void)state;
  assert_all_are_finalized_once(tie_at_random, false);
}

static void owned_pairs_end_when_the_owner_stops(void **state) {
  (void)state;
  memset(finalizations, 0, sizeof finalizations);
  Owner owner = Owner_new();
  Owner_tie_pairs(owner);
  noh_wait_until_idle();
  assert_int_equal(noh_get_stats().finalized, 0);
  assert_int_equal(NOH_WAIT(NOH_STOP(owner, NOH_FOREVER)), NOH_OK);
  assert_int_equal(noh_get_stats().finalized, actors() + 1);
  for (size_t number = 0; number < actors(); number++)
    assert_int_equal(finalizations[number], 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(pairs_end_at_shutdown),
      cmocka_unit_test(one_long_ring_ends_at_shutdown),
      cmocka_unit_test(any_tangle_ends_by_shutdown),
      EACH_WORKERS_TEST(owned_pairs_end_when_the_owner_stops),
  };
  return RUN_TESTS(tests);
}
