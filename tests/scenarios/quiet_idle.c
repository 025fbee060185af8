/* quiet-idle: with nothing to do, every worker sleeps with no time limit, and a lone message wakes
 * only one. The linker sends the library's futex calls through here. */
#include "fixtures/scenario.h"
#include "os/os.h"

enum { MOST_WORKERS = 32, ACTORS = 10000 };

/* A worker's present wait, if that has no near deadline. Sequentially consistent, for the sake of
 * the argument at all_sleep_for_good. */
static struct {
  _Atomic uint32_t *_Atomic word;
  _Atomic uint32_t expected;
} sleeps[MOST_WORKERS];

static _Atomic size_t waits;
static shared_count wakes, nudges;
static _Atomic uint64_t far_deadline = OS_NEVER;

void __real_noh__os_wait(_Atomic uint32_t *word, uint32_t expected, uint64_t deadline);
void __wrap_noh__os_wait(_Atomic uint32_t *word, uint32_t expected, uint64_t deadline);
void __real_noh__os_wake(_Atomic uint32_t *word);
void __wrap_noh__os_wake(_Atomic uint32_t *word);

void __wrap_noh__os_wait(_Atomic uint32_t *word, uint32_t expected, uint64_t deadline) {
  int worker = noh_worker_index();
  bool for_good = worker != NOH_NO_WORKER && deadline >= far_deadline;
  if (for_good) {
    waits++;
    sleeps[worker].expected = expected;
    sleeps[worker].word = word;
  }
  __real_noh__os_wait(word, expected, deadline);
  if (for_good)
    sleeps[worker].word = NULL;
}

void __wrap_noh__os_wake(_Atomic uint32_t *word) {
  count_up(&wakes);
  __real_noh__os_wake(word);
}

/* One that is seen asleep may be woken by one that is looked at later. But that one then begins its
 * own sleep during the look, which changes `waits`. */
static bool all_sleep_for_good(void *unused) {
  (void)unused;
  size_t before = waits;
  for (unsigned i = 0; i < noh_get_stats().workers; i++) {
    _Atomic uint32_t *word = sleeps[i].word;
    if (!word || *word != sleeps[i].expected)
      return false;
  }
  return waits == before;
}

static bool falls_silent(noh_duration stay) {
  if (!CHECK(eventually(all_sleep_for_good, NULL)))
    return false;
  noh_stats before = noh_get_stats();
  noh__os_sleep((uint64_t)stay);
  return CHECK_EQUAL(noh_get_stats().parks, before.parks) &&
         CHECK_EQUAL(noh_get_stats().turns, before.turns);
}

NOH_ACTOR(Idler);
NOH_STATE(Idler);
NOH_INIT(Idler) {}
NOH_DO(Idler, nudge) { count_up(&nudges); }
NOH_DO(Idler, stop) { noh_quit(); }
NOH_DO(Idler, sleep_for_a_day) {
  NOH_BEGIN(f);
  NOH_SLEEP(NOH_SECONDS(24 * 60 * 60));
  NOH_END;
}

static void idle_actors_wake_nobody(void **state) {
  (void)state;
  for (size_t i = 0; i < ACTORS; i++)
    Idler_nudge(Idler_new());
  noh_wait_until_idle();
  assert_true(falls_silent(NOH_MS((noh_duration)scaled(20, 10000))));
  assert_int_equal(noh_get_stats().finalized, 0);
}

static void lone_message_wakes_one_worker(void **state) {
  (void)state;
  Idler idler = Idler_new();
  assert_true(falls_silent(0));
  count_set(&nudges, 0);
  count_set(&wakes, 0);
  size_t messages = scaled(10, 1000);
  for (size_t sent = 1; sent <= messages; sent++) {
    Idler_nudge(idler);
    assert_true(count_reaches(&nudges, sent));
    noh__os_sleep((uint64_t)NOH_MS(10));
  }
  assert_in_range(count_of(&wakes), 1, messages);
}

/* The wheel may wake its worker a few times on the way, but not within minutes of each other. */
static void distant_timer_is_not_polled(void **state) {
  (void)state;
  far_deadline = noh__os_now() + (uint64_t)NOH_SECONDS(60);
  Idler idler = Idler_new();
  Idler_sleep_for_a_day(idler);
  falls_silent(NOH_MS(20));
  Idler_stop(idler);
  far_deadline = OS_NEVER;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      EACH_WORKERS_TEST(idle_actors_wake_nobody),
      WORKERS_TEST(idle_actors_wake_nobody, 32),
      WORKERS_TEST(lone_message_wakes_one_worker, 32),
      WORKERS_TEST(distant_timer_is_not_polled, 2),
  };
  return RUN_TESTS(tests);
}
