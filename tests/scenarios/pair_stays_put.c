/* pair-stays-put: two actors that only talk to each other neither wander between workers nor wake
 * them. The runtime has the same default options as in send-then-compute. */
#include "fixtures/scenario.h"

static shared_count wakes;

void __real_noh__os_wake(_Atomic uint32_t *word);
void __wrap_noh__os_wake(_Atomic uint32_t *word);

void __wrap_noh__os_wake(_Atomic uint32_t *word) {
  count_up(&wakes);
  __real_noh__os_wake(word);
}

/* Only the actor that has the ball touches this. */
static struct rally {
  size_t messages, moves;
  int worker;
} rally;

static void note_message(void) {
  rally.messages++;
  rally.moves += rally.worker != noh_worker_index();
  rally.worker = noh_worker_index();
}

NOH_ACTOR(Player);
NOH_STATE(Player);
NOH_INIT(Player) {}

NOH_DO(Player, hit, (Player, from), (size_t, left)) {
  note_message();
  if (left > 1)
    Player_hit(from, Player_self(self), left - 1);
}

NOH_ASK(Player, void, echo) { note_message(); }

NOH_DO(Player, question, (Player, other), (size_t, messages)) {
  NOH_BEGIN(f);
  while (rally.messages < messages) {
    NOH_AWAIT(Player_echo(other));
    note_message();
  }
  NOH_END;
}

static void assert_stays_put(void (*play)(Player, Player, size_t)) {
  size_t messages = scaled(SLOWED ? 100000 : 500000, 10000000);
  rally = (struct rally){0};
  count_set(&wakes, 0);
  play(Player_new(), Player_new(), messages);
  noh_wait_until_idle();
  assert_int_equal(rally.messages, messages);
  assert_in_range(rally.moves, 0, messages / 100);
  assert_in_range(count_of(&wakes), 0, messages / 100);
}

static void pair_that_tells_stays_put(void **state) {
  (void)state;
  assert_stays_put(Player_hit);
}

static void pair_that_asks_stays_put(void **state) {
  (void)state;
  assert_stays_put(Player_question);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      EACH_WORKERS_TEST(pair_that_tells_stays_put),
      EACH_WORKERS_TEST(pair_that_asks_stays_put),
  };
  return RUN_TESTS(tests);
}
