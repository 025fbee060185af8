/* even-choice: each ready port has the same chance, and then each of its callers.
 *
 * The generator's seed is the run's. Every bound is at least 6 standard deviations wide, or a
 * chi-square quantile as rare, so a fair alt fails under one run in ten million. */
#include "fixtures/scenario.h"

#include <math.h>
#include <string.h>

enum { FIXED = 4, DYNAMIC = 6, MOST_CALLERS = 8 };

/* How many callers each port has at every choice. An accepted one calls again at once. */
NOH_STRUCT(Plan, (size_t, callers, FIXED + DYNAMIC), (unsigned, guarded), (size_t, choices));

static size_t wins[FIXED + DYNAMIC][MOST_CALLERS];
static size_t longest_drought; /* of port 1 */

NOH_PORT_TYPE(Line, void, (size_t, caller));

NOH_ACTOR(Judge);
NOH_STATE(Judge, (noh_port_set(Line), sets, 2), (Line, lines, DYNAMIC), (Plan, plan));
NOH_PORT(Judge, void, p0, (size_t, caller));
NOH_PORT(Judge, void, p1, (size_t, caller));
NOH_PORT(Judge, void, p2, (size_t, caller));
NOH_PORT(Judge, void, p3, (size_t, caller));

static noh_future(void) (*const fixed[])(Judge, size_t) = {Judge_p0, Judge_p1, Judge_p2, Judge_p3};

static void call(Judge_state *self, size_t port, size_t caller) {
  NOH_SCOPE {
    if (port < FIXED)
      fixed[port](Judge_self(self), caller);
    else
      Line_call(self->lines[port - FIXED], caller);
  }
}

/* One set has a single port, and the other has the rest. */
NOH_INIT(Judge, (Plan, plan)) {
  self->plan = plan;
  for (size_t i = 0; i < 2; i++)
    NOH_SET(self->sets[i], NOH_PORT_SET_NEW(Line));
  for (size_t i = 0; i < DYNAMIC; i++)
    NOH_SET(self->lines[i], NOH_PORT_OPEN(self->sets[i > 0], FIXED + i));
  for (size_t port = 0; port < FIXED + DYNAMIC; port++)
    for (size_t caller = 0; caller < plan.callers[port]; caller++)
      call(self, port, caller);
}

/* Every port's only argument is the caller. */
static void score(Judge_state *self) {
  static size_t drought;
  size_t port = NOH_GOT(Line) ? NOH_TAG() : (size_t)NOH_ARM();
  size_t caller = *(const size_t *)noh_alt_accepted()->args;
  wins[port][caller % MOST_CALLERS]++;
  drought = port == 0 ? drought + 1 : 0;
  longest_drought = drought > longest_drought ? drought : longest_drought;
  call(self, port, caller);
}

#define OPEN(port) (!(self->plan.guarded >> (port)&1))
#define FIXED_ARMS \
  (Judge_p0, OPEN(0)), (Judge_p1, OPEN(1)), (Judge_p2, OPEN(2)), (Judge_p3, OPEN(3))
#define SET_ARMS (Line, true, self->sets[0]), (Line, true, self->sets[1])

enum form { FAIR, FAIR_WITH_SETS, PRIORITY };

NOH_ASK(Judge, void, choose, (int, form)) {
  NOH_BEGIN(f, (size_t, made));
  while (f->made++ < self->plan.choices) {
    if (form == FAIR)
      NOH_ALT(0, FIXED_ARMS);
    else if (form == FAIR_WITH_SETS)
      NOH_ALT(0, FIXED_ARMS, SET_ARMS);
    else
      NOH_PRIORITY_ALT(0, FIXED_ARMS, SET_ARMS);
    if (CHECK(NOH_ARM() != NOH_NO_ARM))
      score(self);
  }
  NOH_END;
}

static void run(enum form form, Plan plan) {
  static uint64_t runs;
  restart_runtime((noh_options){.workers = 1, .seed = (test_seed() + 2 * runs++) | 1});
  memset(wins, 0, sizeof wins);
  longest_drought = 0;
  assert_int_equal(NOH_WAIT(Judge_choose(Judge_new(plan), (int)form)), NOH_OK);
}

static size_t wins_of(size_t port) {
  size_t sum = 0;
  for (size_t caller = 0; caller < MOST_CALLERS; caller++)
    sum += wins[port][caller];
  return sum;
}

/* At a million choices that is 49.7% to 50.3%. */
static void assert_won_half(size_t port, size_t choices) {
  size_t margin = (size_t)(3 * sqrt((double)choices));
  assert_in_range(wins_of(port), choices / 2 - margin, choices / 2 + margin);
}

/* The other two ports are empty, or have callers and a false guard. */
static void two_ready_ports_of_four_win_half_each_wherever_they_stand(void **state) {
  (void)state;
  for (size_t a = 0; a < FIXED; a++)
    for (size_t b = 0; b < FIXED; b++) {
      if (a == b)
        continue;
      Plan plan = {.choices = scaled(SLOWED ? 2000 : 20000, 1000000)};
      for (size_t port = 0; port < FIXED; port++) {
        bool ready = port == a || port == b;
        plan.callers[port] = ready || a < b;
        plan.guarded |= (unsigned)(!ready && a < b) << port;
      }
      run(FAIR, plan);
      assert_won_half(a, plan.choices);
      assert_int_equal(wins_of(a) + wins_of(b), plan.choices);
    }
}

/* A fair alt passes the lone caller over 32 times running once in 2^32 tries. Among so many choices
 * that is too likely to assert, so the bound on the longest run is a wider one. */
static void a_lone_caller_wins_half_against_a_crowd(void **state) {
  (void)state;
  Plan plan = {.callers = {scaled(SLOWED ? 10000 : 100000, 1000000), 1}, .choices = 32};
  run(FAIR, plan);
  assert_true(wins_of(1) > 0);
  plan.choices = scaled(SLOWED ? 5000 : 50000, 1000000);
  run(FAIR, plan);
  assert_won_half(1, plan.choices);
  assert_in_range(longest_drought, 1, 48);
}

struct fit {
  double chi_square, freedom;
};

static void add_cell(struct fit *fit, size_t seen, double expected) {
  fit->chi_square += ((double)seen - expected) * ((double)seen - expected) / expected;
  fit->freedom++;
}

/* By the bound of Laurent and Massart, a fair alt passes the limit with a chance under e^-20. */
static void assert_is_good(struct fit fit) {
  print_message("chi-square %.1f with %.0f degrees of freedom\n", fit.chi_square, fit.freedom);
  assert_true(fit.chi_square < fit.freedom + 2 * sqrt(20 * fit.freedom) + 2 * 20);
}

static void assert_fits(enum form form, Plan plan) {
  run(form, plan);
  struct fit fit = {.freedom = -1};
  double ready = 0;
  for (size_t port = 0; port < FIXED + DYNAMIC; port++)
    ready += plan.callers[port] > 0;
  for (size_t port = 0; port < FIXED + DYNAMIC; port++)
    for (size_t caller = 0; caller < plan.callers[port]; caller++)
      add_cell(&fit, wins[port][caller], (double)plan.choices / ready / (double)plan.callers[port]);
  assert_is_good(fit);
}

static void ports_and_callers_pass_a_chi_square_test(void **state) {
  (void)state;
  size_t choices = scaled(SLOWED ? 10000 : 100000, 1000000);
  assert_fits(FAIR, (Plan){.callers = {1, 8, 3, 5}, .choices = choices});
  assert_fits(FAIR, (Plan){.callers = {7, 0, 2, 1}, .choices = choices});
  assert_fits(FAIR_WITH_SETS,
              (Plan){.callers = {2, 0, 1, 0, 3, 1, 0, 8, 2, 5}, .choices = choices});
}

/* A server that works off a pile of calls has an empty mailbox, and so chooses by a quicker way.
 * Each choice is counted by how many it was among, and by the winner's rank in them. */
static size_t port_ranks[MOST_CALLERS + 1][MOST_CALLERS];
static size_t caller_ranks[MOST_CALLERS + 1][MOST_CALLERS];

static void rank(size_t ranks[][MOST_CALLERS], unsigned among, size_t winner) {
  ranks[__builtin_popcount(among)][__builtin_popcount(among & ((1U << winner) - 1))]++;
}

static void rank_choice(unsigned *waiting) {
  size_t caller = *(const size_t *)noh_alt_accepted()->args;
  unsigned ready = 0;
  for (size_t port = 0; port < FIXED; port++)
    ready |= (unsigned)(waiting[port] != 0) << port;
  rank(port_ranks, ready, (size_t)NOH_ARM());
  rank(caller_ranks, waiting[NOH_ARM()], caller);
  waiting[NOH_ARM()] &= ~(1U << caller);
}

static const size_t pile[FIXED] = {MOST_CALLERS, 3, 0, 6};

NOH_ASK(Judge, void, work_off) {
  NOH_BEGIN(f, (unsigned, waiting, FIXED));
  for (size_t port = 0; port < FIXED; port++)
    f->waiting[port] = (1U << pile[port]) - 1;
  for (;;) {
    NOH_ALT(0, FIXED_ARMS);
    if (NOH_ARM() == NOH_NO_ARM)
      return;
    rank_choice(f->waiting);
    noh_alt_answer(noh_alt_accepted(), noh_alt_accepted()->behaviour, NULL);
  }
  NOH_END;
}

NOH_ASK(Judge, void, pile_up, (Judge, server), (size_t, rounds)) {
  NOH_BEGIN(f, (size_t, round));
  while (f->round++ < rounds) {
    for (size_t port = 0; port < FIXED; port++)
      for (size_t caller = 0; caller < pile[port]; caller++)
        fixed[port](server, caller);
    NOH_AWAIT(Judge_work_off(server));
  }
  NOH_END;
}

static void assert_ranks_are_even(size_t ranks[][MOST_CALLERS], size_t most) {
  struct fit fit = {0};
  for (size_t among = 2; among <= most; among++) {
    fit.freedom--;
    size_t choices = 0;
    for (size_t i = 0; i < among; i++)
      choices += ranks[among][i];
    for (size_t i = 0; i < among; i++)
      add_cell(&fit, ranks[among][i], (double)choices / (double)among);
  }
  assert_is_good(fit);
}

static void a_busy_server_is_as_fair(void **state) {
  (void)state;
  restart_runtime((noh_options){.workers = 1, .seed = test_seed() | 1});
  size_t rounds = scaled(SLOWED ? 1000 : 10000, 200000);
  assert_int_equal(NOH_WAIT(Judge_pile_up(Judge_new((Plan){0}), Judge_new((Plan){0}), rounds)),
                   NOH_OK);
  assert_ranks_are_even(port_ranks, FIXED - 1);
  assert_ranks_are_even(caller_ranks, MOST_CALLERS);
}

static void priority_takes_the_first_ready_port(void **state) {
  (void)state;
  for (size_t first = 0; first <= FIXED; first++) {
    Plan plan = {.choices = scaled(500, 1000000), .guarded = first > 0};
    for (size_t port = 0; port < FIXED + DYNAMIC; port++)
      plan.callers[port] = port == 0 || port >= first ? 2 : 0;
    run(PRIORITY, plan);
    assert_int_equal(wins_of(first), plan.choices);
    assert_true(wins[first][0] > 0 && wins[first][1] > 0);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RUNTIME_TEST(two_ready_ports_of_four_win_half_each_wherever_they_stand),
      RUNTIME_TEST(a_lone_caller_wins_half_against_a_crowd),
      RUNTIME_TEST(ports_and_callers_pass_a_chi_square_test),
      RUNTIME_TEST(a_busy_server_is_as_fair),
      RUNTIME_TEST(priority_takes_the_first_ready_port),
  };
  return RUN_TESTS(tests);
}
