/* no-starving: endless work keeps out neither an outside message, nor a timer, nor other endless
 * work. The hogs stop only once all of those have had their turns. */
#include "fixtures/scenario.h"

enum { FLOOD = 1000 };
enum hog { RALLY, DROPS, HEIRS, YIELDS, HOGS };

static shared_count over, steps[HOGS], probes, ticks;

static bool take_step(enum hog hog) {
  count_up(&steps[hog]);
  return !count_of(&over);
}

NOH_ACTOR(Hog);
NOH_STATE(Hog);
NOH_INIT(Hog) {}

NOH_DO(Hog, hit, (Hog, from)) {
  if (take_step(RALLY))
    Hog_hit(from, Hog_self(self));
}

/* Each drop replaces itself, so the mailbox never empties. */
NOH_DO(Hog, drop) {
  if (take_step(DROPS))
    Hog_drop(Hog_self(self));
}

NOH_DO(Hog, hand_down) {
  if (take_step(HEIRS))
    Hog_hand_down(Hog_new());
}

NOH_DO(Hog, keep_yielding) {
  NOH_BEGIN(f);
  while (take_step(YIELDS))
    NOH_YIELD();
  NOH_END;
}

NOH_DO(Hog, tick, (size_t, count)) {
  NOH_BEGIN(f);
  do
    NOH_SLEEP(NOH_MS(10));
  while (count_up(&ticks) < count);
  NOH_END;
}

static shared_count rally_at_probe;

NOH_DO(Hog, probe) {
  count_set(&rally_at_probe, count_of(&steps[RALLY]));
  atomic_fetch_add(&probes, 1); /* publishes the line above to has_probes */
}

static bool has_probes(void *count) { return atomic_load(&probes) == *(size_t *)count; }

/* Returns a flooded actor. */
static Hog start_hogs(void) {
  Hog_hit(Hog_new(), Hog_new());
  Hog_hand_down(Hog_new());
  Hog_keep_yielding(Hog_new());
  Hog flooded = Hog_new();
  for (size_t i = 0; i < FLOOD; i++)
    Hog_drop(flooded);
  return flooded;
}

static bool every_hog_advances(void) {
  for (size_t hog = 0; hog < HOGS; hog++)
    if (!CHECK(count_reaches(&steps[hog], count_of(&steps[hog]) + 10)))
      return false;
  return true;
}

/* With one worker the pair's messages are a clock that no other load on the machine can disturb.
 * A millisecond holds tens of thousands of them. */
static bool probe_is_handled(Hog probed, size_t number) {
  enum { MOST_HITS_AHEAD = 1000 };
  Hog_probe(probed);
  size_t rally_at_send = count_of(&steps[RALLY]);
  return CHECK(eventually(has_probes, &number)) &&
         (noh_get_stats().workers > 1 ||
          CHECK(count_of(&rally_at_probe) <= rally_at_send + MOST_HITS_AHEAD));
}

static void everyone_gets_a_turn(void **state) {
  (void)state;
  count_set(&over, false);
  count_set(&probes, 0);
  count_set(&ticks, 0);
  size_t tick_count = scaled(10, 100);
  Hog flooded = start_hogs();
  for (unsigned i = 1; i < noh_get_stats().workers; i++)
    start_hogs();
  Hog_tick(flooded, tick_count);

  Hog idle = Hog_new();
  for (size_t number = 1; number <= scaled(20, 200); number++)
    if (!probe_is_handled(number % 2 ? idle : Hog_new(), number) || !every_hog_advances())
      break;
  CHECK(count_reaches(&ticks, tick_count));
  every_hog_advances();
  count_set(&over, true);
}

int main(void) {
  const struct CMUnitTest tests[] = {EACH_WORKERS_TEST(everyone_gets_a_turn)};
  return RUN_TESTS(tests);
}
