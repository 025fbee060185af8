/* Rings of holding awaits are broken while the rest of the program runs, and nothing else is. */
#include "fixtures.h"

#include <stdlib.h>

enum { MOST = 100 };

enum style {
  HOLDS,
  INTERLEAVES,
  HOLDS_FOR_ALL,
  HOLDS_IN_A_HELPER,
  HOLDS_FOR_A_HELPER,
  STYLES_THAT_RING,
  HAS_A_LIMIT = STYLES_THAT_RING,
  HAS_ANOTHER_CHANCE,
  AWAITS_LATE
};

static atomic_int refusals, ended;
static char path[MOST * 200];

static void conclude(noh_status status, const char *reason) {
  if (status == NOH_DEADLOCK && atomic_fetch_add(&refusals, 1) == 0)
    snprintf(path, sizeof path, "%s", reason);
  atomic_fetch_add(&ended, 1);
}

/* Answers all at once, when the last has come. */
NOH_ACTOR(Muster);
NOH_STATE(Muster, (noh_reply(void), waiting, MOST), (size_t, count), (size_t, expected));
NOH_INIT(Muster, (size_t, expected)) { self->expected = expected; }
NOH_ASK(Muster, void, join) {
  NOH_SET(self->waiting[self->count], NOH_DEFER());
  self->count++;
  for (size_t i = 0; self->count == self->expected && i < self->count; i++)
    NOH_REPLY(self->waiting[i]);
}

NOH_ACTOR(Link);
NOH_STATE(Link, (Link, next), (int, style), (bool, spins));
NOH_INIT(Link, (int, style)) { self->style = style; }
NOH_DO(Link, point_at, (Link, next)) { NOH_SET(self->next, next); }
noh_future(void) Link_visit(Link self);

NOH_ASYNC(Link, void, visit_next, (bool, holding)) {
  NOH_BEGIN(f, (noh_future(void), asked), (noh_status, status));
  NOH_SET(f->asked, Link_visit(self->next));
  if (holding)
    NOH_TRY_AWAIT_HOLDING(f->status, f->asked);
  else
    NOH_TRY_AWAIT(f->status, f->asked);
  conclude(f->status, NOH_REASON(f->asked));
  NOH_END;
}

/* A link that does not hold passes the first visit on, so a ring runs through it. */
NOH_ASK(Link, void, visit) {
  NOH_BEGIN(f, (noh_future(void), asked), (noh_status, status), (int, style));
  f->style = self->style;
  self->style = HOLDS;
  if (f->style != INTERLEAVES && f->style != AWAITS_LATE)
    return;
  NOH_SET(f->asked, Link_visit(self->next));
  if (f->style == AWAITS_LATE)
    NOH_SLEEP(NOH_MS(25));
  NOH_TRY_AWAIT(f->status, f->asked);
  conclude(f->status, NOH_REASON(f->asked));
  NOH_END;
}

/* Every holder has its mailbox shut before the first of them asks. */
NOH_DO(Link, start, (Muster, muster)) {
  NOH_BEGIN(f, (noh_future(void), asked), (noh_status, status));
  NOH_AWAIT_HOLDING(Muster_join(muster));
  if (self->style == HOLDS_IN_A_HELPER) {
    NOH_AWAIT(Link_visit_next(self, true));
    return;
  }
  if (self->style == HOLDS_FOR_A_HELPER) {
    NOH_AWAIT_HOLDING(Link_visit_next(self, false));
    return;
  }
  NOH_SET(f->asked, Link_visit(self->next));
  if (self->style == HOLDS_FOR_ALL)
    NOH_TRY_AWAIT_HOLDING(f->status, NOH_ALL(NOH_AFTER(0), f->asked));
  else if (self->style == HAS_A_LIMIT)
    NOH_TRY_AWAIT_HOLDING(f->status, NOH_WITHIN(NOH_MS(40), f->asked));
  else if (self->style == HAS_ANOTHER_CHANCE)
    NOH_TRY_AWAIT_HOLDING(f->status, NOH_ANY(NOH_AFTER(NOH_MS(40)), f->asked));
  else
    NOH_TRY_AWAIT_HOLDING(f->status, f->asked);
  conclude(f->status, NOH_REASON(f->asked));
  NOH_END;
}

NOH_DO(Link, spin) {
  if (self->spins)
    Link_spin(Link_self(self));
}
NOH_DO(Link, set_spinning, (bool, spins)) {
  self->spins = spins;
  Link_spin(Link_self(self));
}

static bool starts(int style) { return style != INTERLEAVES && style != AWAITS_LATE; }

static bool all_have_ended(void *count) { return (size_t)atomic_load(&ended) >= *(size_t *)count; }

/* Returns how many awaits were refused. Another actor is busy all the while. */
static int run_ring(const int *styles, size_t count, size_t mailbox_limit) {
  atomic_store(&refusals, 0);
  atomic_store(&ended, 0);
  Link busy = Link_new(HOLDS);
  Link_set_spinning(busy, true);
  void *links[MOST];
  size_t starters = 0;
  for (size_t i = 0; i < count; i++) {
    links[i] = NOH_TO_POINTER(
        NOH_SPAWN(Link, &(noh_spawn_options){.mailbox_limit = mailbox_limit}, styles[i]));
    starters += starts(styles[i]);
  }
  for (size_t i = 0; i < count; i++)
    Link_point_at(NOH_FROM_POINTER(Link, links[i]), NOH_FROM_POINTER(Link, links[(i + 1) % count]));
  Muster muster = Muster_new(starters);
  for (size_t i = 0; i < count; i++)
    if (starts(styles[i]))
      Link_start(NOH_FROM_POINTER(Link, links[i]), muster);
  for (noh_duration end = noh_now() + NOH_SECONDS(20); !all_have_ended(&count) && noh_now() < end;)
    NOH_WAIT(NOH_AFTER(NOH_MS(1))); /* which also runs a simulated runtime */
  Link_set_spinning(busy, false);
  noh_wait_until_idle();
  assert_int_equal(atomic_load(&ended), count);
  for (size_t i = 0; mailbox_limit > 0 && i < count; i++)
    assert_int_equal(noh_actor_load(links[i]).queued, 0);
  return atomic_load(&refusals);
}

static size_t waits_in_path(void) { return occurrences(path, ", waits for Link #"); }

/* The scenario await-ring. */
TEST(one_await_of_a_ring_fails_with_the_path) {
  static const int styles[MOST] = {HOLDS};
  static const size_t lengths[] = {1, 2, 3, MOST};
  for (size_t i = 0; i < COUNT_OF(lengths); i++) {
    assert_int_equal(run_ring(styles, lengths[i], 0), 1);
    assert_contains(path, "a ring of holding awaits: Link #");
    assert_contains(path, ", in start at " __FILE__ ":");
    assert_int_equal(waits_in_path(), lengths[i]);
  }
}

static void run_random_ring(uint64_t stream) {
  test_random random = random_stream(stream);
  int styles[MOST] = {HOLDS};
  size_t count = 1 + random_below(&random, 8);
  for (size_t i = 1; i < count; i++)
    styles[i] = (int)random_below(&random, STYLES_THAT_RING);
  assert_int_equal(run_ring(styles, count, random_below(&random, 2) * 8), 1);
  assert_true(waits_in_path() >= count);
}

TEST(a_ring_may_run_through_helpers_alls_and_actors_that_do_not_hold) {
  for (uint64_t i = 0; i < scaled(6, 300); i++)
    run_random_ring(i);
}

TEST(simulated_rings_are_broken_once) {
  for (uint64_t i = 0; i < scaled(20, 2000); i++) {
    restart_runtime((noh_options){.simulated = true, .seed = test_seed() + i});
    run_random_ring(i);
  }
}

TEST(a_ring_that_a_late_await_closes_is_found) {
  assert_int_equal(run_ring((int[]){HOLDS, AWAITS_LATE}, 2, 0), 1);
}

TEST(a_ring_with_a_way_out_is_left_alone) {
  assert_int_equal(run_ring((int[]){HOLDS, HAS_A_LIMIT, HOLDS}, 3, 0), 0);
  assert_int_equal(run_ring((int[]){HAS_ANOTHER_CHANCE, HOLDS}, 2, 0), 0);
}

/* Each tier holds while it asks a lower one, and the lowest now and then holds for long. */

enum { TIERS = 6, CLIENTS = 8 };

NOH_ACTOR(Tier);
NOH_STATE(Tier, (Tier, below), (Tier, further), (uint64_t, calls));
NOH_INIT(Tier, (Tier, below), (Tier, further)) {
  NOH_SET(self->below, below);
  NOH_SET(self->further, further);
}
NOH_ASK(Tier, void, call, (uint64_t, times)) {
  NOH_BEGIN(f, (uint64_t, done));
  for (; f->done < times; f->done++) {
    if (NOH_TO_POINTER(self->below))
      NOH_AWAIT_HOLDING(Tier_call(
          ++self->calls % 3 == 0 && NOH_TO_POINTER(self->further) ? self->further : self->below,
          1));
    else if (++self->calls % scaled(1000, 50000) == 0)
      NOH_AWAIT_HOLDING(NOH_AFTER(NOH_MS(22)));
  }
  NOH_END;
}

TEST(calls_in_no_ring_raise_no_alarm) {
  Tier top = {0};
  Tier next = {0};
  for (int i = 0; i < TIERS; i++) {
    Tier tier = Tier_new(top, next);
    NOH_LET(next, top);
    NOH_LET(top, tier);
  }
  uint64_t times = scaled(500, 300000);
  for (int i = 0; i < CLIENTS; i++)
    Tier_call(Tier_new(top, next), times);
  noh_stats stats = stop_runtime();
  assert_int_equal(stats.dropped, 0);
  assert_true(stats.messages >= 4 * CLIENTS * times);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RUNTIME_TEST(one_await_of_a_ring_fails_with_the_path),
      RUNTIME_TEST(a_ring_may_run_through_helpers_alls_and_actors_that_do_not_hold),
      RUNTIME_TEST(simulated_rings_are_broken_once),
      RUNTIME_TEST(a_ring_that_a_late_await_closes_is_found),
      RUNTIME_TEST(a_ring_with_a_way_out_is_left_alone),
      RUNTIME_TEST(calls_in_no_ring_raise_no_alarm),
  };
  return RUN_TESTS(tests);
}
