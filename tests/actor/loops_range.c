/* Ranges, eaches and forks: what they cover, and who runs it. */
#include "support/loops.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

NOH_PAR_RANGE(squares, lo, hi, (uint64_t *, out)) {
  for (size_t i = lo; i < hi; i++)
    out[i] = (uint64_t)i * i;
}

static int squares_from_main(const char *argument) {
  (void)argument;
  static uint64_t out[100000];
  CHECK_EQUAL(noh_get_stats().workers, 0);
  squares(0, 100000, 256, out);
  CHECK(noh_get_stats().workers > 0);
  CHECK_EQUAL(out[99999], 9999800001);
  return (int)noh_shutdown();
}

static void a_loop_from_main_starts_the_workers(void **state) {
  (void)state;
  assert_exited(run_child(squares_from_main, NULL), 0);
}

enum { MOST = 3000 };

NOH_PAR_RANGE(visit_pieces, lo, hi, (size_t, base), (size_t, grain), (unsigned char *, visits)) {
  CHECK(lo < hi && hi - lo <= grain);
  dawdle(lo, 1 + MOST / 4 / grain);
  for (size_t i = lo; i < hi; i++)
    visits[i - base]++;
}

NOH_PAR_EACH(visit_each, i, (size_t, base), (unsigned char *, visits)) {
  dawdle(i, MOST / 4);
  visits[i - base]++;
}

static void check_random_loop(test_random *random) {
  size_t count = (size_t)random_below(random, random_below(random, 2) ? MOST : 300);
  size_t bases[] = {0, (size_t)random_next(random) / 2, SIZE_MAX - count};
  size_t base = bases[random_below(random, COUNT_OF(bases))];
  size_t grains[] = {1, 1 + (size_t)random_below(random, 400), SIZE_MAX, 0};
  size_t grain = grains[random_below(random, COUNT_OF(grains))];
  unsigned char visits[MOST] = {0};
  if (random_below(random, 3))
    visit_pieces(base, base + count, grain, base, grain ? grain : MOST / 8 + 64, visits);
  else
    visit_each(base, base + count, base, visits);
  for (size_t i = 0; i < MOST && CHECK_EQUAL(visits[i], i < count); i++) {
  }
}

static void check_random_loops(uint64_t stream, size_t count) {
  test_random random = random_stream(stream);
  while (count-- > 0)
    check_random_loop(&random);
}

NOH_PAR_RANGE(check_inside, lo, hi) { check_random_loops(100 + lo, scaled(4, 200)); }

NOH_ACTOR(Checker);
NOH_STATE(Checker, (unsigned, stream));
NOH_INIT(Checker, (unsigned, stream)) { check_random_loops(self->stream = stream, 3); }
NOH_FINAL(Checker) { check_random_loops(self->stream + 10, 3); }
NOH_DO(Checker, run) { check_random_loops(self->stream + 20, scaled(20, 1000)); }
NOH_DO(Checker, nest) { check_inside(0, 4, 1); }

NOH_PAR_RANGE(spawn_checkers, lo, hi) { Checker_new(5); }

static void *check_on_thread(void *stream) {
  noh_runtime_use(test_runtime());
  check_random_loops((uintptr_t)stream, scaled(20, 1000));
  return NULL;
}

static void each_index_is_visited_once_whoever_calls(void **state) {
  (void)state;
  pthread_t threads[3];
  for (uintptr_t i = 0; i < COUNT_OF(threads); i++)
    assert_int_equal(pthread_create(&threads[i], NULL, check_on_thread, (void *)(50 + i)), 0);
  Checker_run(Checker_new(1));
  Checker_nest(Checker_new(2));
  check_random_loops(0, scaled(40, 2000));
  check_inside(0, 8, 1);
  spawn_checkers(0, 2, 1);
  for (size_t i = 0; i < COUNT_OF(threads); i++)
    pthread_join(threads[i], NULL);
}

static void loops_run_when_the_workers_have_gone(void **state) {
  (void)state;
  Checker kept = Checker_new(3);
  NOH_RETAIN(kept);
  assert_int_equal(stop_runtime().finalized, 1);
  check_random_loops(4, 3);
  NOH_RELEASE(kept);
}

static void never(size_t lo, size_t hi, void *data) { CHECK(lo + hi == 0 && data); }

static void empty_and_reversed_ranges_do_nothing(void **state) {
  (void)state;
  size_t ranges[][2] = {{0, 0}, {5, 5}, {9, 2}, {SIZE_MAX, 0}, {SIZE_MAX, SIZE_MAX}};
  for (size_t i = 0; i < COUNT_OF(ranges); i++) {
    noh_par_range(ranges[i][0], ranges[i][1], i, never, NULL);
    noh_par_each(ranges[i][0], ranges[i][1], never, NULL);
  }
}

struct census {
  atomic_size_t pieces;
  atomic_size_t indices;
  atomic_size_t off_caller;
};

static void count_piece(size_t lo, size_t hi, void *data) {
  struct census *census = data;
  census->pieces++;
  census->indices += hi - lo;
  census->off_caller += noh_worker_index() != NOH_NO_WORKER;
  dawdle(0, 1);
}

static void the_widest_range_is_split_without_overflow(void **state) {
  (void)state;
  struct census census = {0};
  noh_par_range(0, SIZE_MAX, SIZE_MAX / 50, count_piece, &census);
  assert_true(census.indices == SIZE_MAX);
  assert_int_equal(census.pieces, 64);
  census = (struct census){0};
  noh_par_range(0, SIZE_MAX, 0, count_piece, &census);
  assert_true(census.indices == SIZE_MAX);
}

static void the_chosen_grain_follows_the_workers(void **state) {
  (void)state;
  only_for_real();
  struct census census = {0};
  noh_par_each(7, 7 + 128, count_piece, &census);
  assert_int_equal(census.pieces, 1);
  assert_int_equal(census.off_caller, 0);
  census = (struct census){0};
  noh_par_range(0, 1000000, 0, count_piece, &census);
  assert_in_range(census.pieces, 7 * noh_get_stats().workers, 8 * noh_get_stats().workers);
}

static atomic_size_t first_stolen;
static atomic_bool stolen;

NOH_PAR_RANGE(stall_first, lo, hi) {
  size_t none = 0;
  if (lo == 0)
    wait_for(&stolen);
  else if (atomic_compare_exchange_strong(&first_stolen, &none, lo))
    stolen = true;
}

static void a_thief_takes_the_oldest_half(void **state) {
  (void)state;
  only_for_real();
  restart_runtime((noh_options){.workers = 1});
  stall_first(0, 1024, 1);
  assert_int_equal(first_stolen, 512);
  assert_true(noh_get_stats().task_steals >= 1);
}

static bool all_have_come(void *come) { return *(atomic_uint *)come >= noh_get_stats().workers; }

NOH_PAR_RANGE(meet, lo, hi, (atomic_uint *, come)) {
  ++*come;
  CHECK(eventually(all_have_come, come));
}

static void hold_meeting(void) {
  atomic_uint come = 0;
  meet(0, noh_get_stats().workers, 1, &come);
}

NOH_DO(Checker, meet) { hold_meeting(); }

/* With the machine's real processors, so that workers beyond those must join in too. */
static void every_worker_joins_a_long_loop(void **state) {
  (void)state;
  only_for_real();
  Checker_meet(Checker_new(0));
  noh_wait_until_idle();
  noh__os_sleep(5 * 1000 * 1000);
  hold_meeting();
}

static int ascending(const void *a, const void *b) {
  return (*(const uint32_t *)a > *(const uint32_t *)b) -
         (*(const uint32_t *)a < *(const uint32_t *)b);
}

NOH_PAR_CALL(merge_sort, (uint32_t *, items), (uint32_t *, spare), (size_t, count)) {
  if (count < 2) {
    dawdle(*items, 500);
    return;
  }
  size_t half = count / 2;
  NOH_PAR_FORK(merge_sort(items, spare, half),
               merge_sort(items + half, spare + half, count - half));
  for (size_t a = 0, b = half, out = 0; out < count; out++)
    spare[out] = b == count || (a < half && items[a] <= items[b]) ? items[a++] : items[b++];
  memcpy(items, spare, count * sizeof *items);
}

static void forks_sort_as_qsort_does(void **state) {
  (void)state;
  static uint32_t items[MOST], spare[MOST], expected[MOST];
  test_random random = random_stream(0);
  for (size_t round = 0; round < scaled(15, 1000); round++) {
    size_t count = 1 + (size_t)random_below(&random, MOST);
    for (size_t i = 0; i < count; i++)
      expected[i] = items[i] = (uint32_t)random_next(&random);
    merge_sort(items, spare, count);
    qsort(expected, count, sizeof *expected, ascending);
    assert_memory_equal(items, expected, count * sizeof *items);
  }
}

NOH_PAR_CALL(mark, (unsigned char *, visit)) { ++*visit; }

NOH_PAR_CALL(descend, (unsigned char *, visits), (size_t, depth), (unsigned char *, deepest)) {
  if (depth > 0)
    NOH_PAR_FORK(descend(visits + 1, depth - 1, deepest), mark(visits));
  else
    visit_pieces(0, MOST, 7, 0, 7, deepest);
}

static void nesting_goes_on_past_the_offers_that_a_thread_can_make(void **state) {
  (void)state;
  static unsigned char visits[TASK_SLOTS + 200], deepest[MOST];
  descend(visits, sizeof visits, deepest);
  for (size_t i = 0; i < sizeof visits; i++)
    assert_int_equal(visits[i], 1);
  for (size_t i = 0; i < MOST; i++)
    assert_int_equal(deepest[i], 1);
}

NOH_PAR_CALL(hold_up, (atomic_bool *, flag), (bool, raises)) {
  if (raises)
    *flag = true;
  else
    wait_for(flag);
}

/* The deepest call waits for the one beside it, which a thief must therefore be offered. */
NOH_PAR_CALL(chain, (size_t, depth), (atomic_bool *, flag)) {
  unsigned char visits[2] = {0};
  if (depth == 60)
    NOH_PAR_FORK(mark(&visits[0]), mark(&visits[1]));
  if (depth > 0)
    NOH_PAR_FORK(chain(depth - 1, flag), mark(visits));
  else
    NOH_PAR_FORK(hold_up(flag, false), hold_up(flag, true));
}

static void a_long_chain_of_forks_is_offered_to_its_end(void **state) {
  (void)state;
  only_for_real();
  atomic_bool flag = false;
  chain(100, &flag);
}

NOH_ACTOR(Token);
NOH_STATE(Token);
NOH_INIT(Token) {}

NOH_PAR_CALL(borrow_token) { Token_new(); }
NOH_PAR_EACH(borrow_tokens, i) {
  Token_new();
  dawdle(i, 100);
}

static bool two_tokens_ended(void *unused) { return !unused && noh_get_stats().finalized == 2; }

NOH_PAR_RANGE(fork_borrowers, lo, hi) {
  NOH_PAR_FORK(borrow_token(), borrow_token());
  CHECK(eventually(two_tokens_ended, NULL));
}

static void what_a_pass_makes_is_let_go(void **state) {
  (void)state;
  only_for_real();
  fork_borrowers(0, 1, 1);
  Token_new(); /* the caller's own borrow lasts */
  borrow_tokens(0, 500);
  noh_wait_until_idle();
  assert_int_equal(noh_get_stats().finalized, 2 + 500);
}

NOH_PAR_EACH(bind_tokens, i, (Token *, tokens)) {
  dawdle(i, 50);
  NOH_LET(tokens[i], Token_new());
}

NOH_PAR_RANGE(bind_inside, lo, hi, (Token *, tokens)) { bind_tokens(300 * lo, 300 * hi, tokens); }

static void what_a_pass_binds_lasts_as_long_as_the_step_of_its_caller(void **state) {
  (void)state;
  static Token tokens[900];
  bind_inside(0, 3, 1, tokens);
  noh_wait_until_idle();
  assert_int_equal(noh_get_stats().finalized, 0);
  noh_step_end();
  noh_wait_until_idle();
  assert_int_equal(noh_get_stats().finalized, COUNT_OF(tokens));
}

static atomic_bool in_loop, through;

NOH_PAR_RANGE(take_a_while, lo, hi) {
  in_loop = true;
  noh__os_sleep(20 * 1000 * 1000);
  through = true;
}

static void *loop_a_while(void *unused) {
  noh_runtime_use(test_runtime());
  take_a_while(0, 1, 1);
  return unused;
}

static void the_loop_of_a_thread_holds_its_runtime_open(void **state) {
  (void)state;
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, loop_a_while, NULL), 0);
  wait_for(&in_loop);
  stop_runtime();
  CHECK(through);
  pthread_join(thread, NULL);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_loop_from_main_starts_the_workers),
      LOOP_TEST(each_index_is_visited_once_whoever_calls),
      LOOP_TEST(loops_run_when_the_workers_have_gone),
      LOOP_TEST(empty_and_reversed_ranges_do_nothing),
      LOOP_TEST(the_widest_range_is_split_without_overflow),
      LOOP_TEST(the_chosen_grain_follows_the_workers),
      RUNTIME_TEST(a_thief_takes_the_oldest_half),
      RUNTIME_TEST(every_worker_joins_a_long_loop),
      LOOP_TEST(forks_sort_as_qsort_does),
      LOOP_TEST(nesting_goes_on_past_the_offers_that_a_thread_can_make),
      LOOP_TEST(a_long_chain_of_forks_is_offered_to_its_end),
      LOOP_TEST(what_a_pass_makes_is_let_go),
      LOOP_TEST(what_a_pass_binds_lasts_as_long_as_the_step_of_its_caller),
      LOOP_TEST(the_loop_of_a_thread_holds_its_runtime_open),
  };
  return RUN_TESTS(tests);
}
