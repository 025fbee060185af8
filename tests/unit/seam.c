/* A small simulator takes a runtime over through its seam: no thread runs, time is virtual, and a
 * seed decides what happens next. */
#include "actor/fixtures.h"

#include "actor/send.h"

int __wrap_noh__os_thread_start(os_thread **thread, void (*body)(void *), void *argument,
                                size_t stack_size, const char *name);
int __wrap_noh__os_thread_start(os_thread **thread, void (*body)(void *), void *argument,
                                size_t stack_size, const char *name) {
  (void)body, (void)argument, (void)stack_size, (void)name;
  *thread = NULL;
  return 0;
}

void __wrap_noh__os_thread_join(os_thread *thread);
void __wrap_noh__os_thread_join(os_thread *thread) { (void)thread; }

static struct {
  struct seam seam;
  uint64_t now;
  struct deque posted; /* each runnable, and then its message */
  struct deque ready;
} simulator;

static uint64_t virtual_now(struct seam *seam) { return (void)seam, simulator.now; }

static void take_post(struct seam *seam, void *runnable, void *message) {
  (void)seam;
  deque_push(&simulator.posted, runnable);
  deque_push(&simulator.posted, message);
}

static void take_ready(struct seam *seam, void *runnable) {
  (void)seam;
  deque_push(&simulator.ready, runnable);
}

static void run_any_ready(test_random *random) {
  void **chosen = deque_at(&simulator.ready, random_below(random, simulator.ready.count));
  noh_actor *actor = *chosen;
  *chosen = *deque_at(&simulator.ready, simulator.ready.count - 1);
  deque_take_newest(&simulator.ready);
  noh__actor_run_here(actor);
}

/* Returns false once nothing is left to happen. */
static bool simulate_one_event(struct sched *sched, test_random *random) {
  struct wheel *wheel = &sched->workers[0].wheel;
  if (simulator.posted.count > 0) {
    noh_actor *to = deque_take_oldest(&simulator.posted);
    noh__deliver(to, deque_take_oldest(&simulator.posted));
  } else if (simulator.ready.count > 0) {
    run_any_ready(random);
  } else if (wheel_due(wheel) != OS_NEVER) {
    simulator.now = wheel_due(wheel);
    for (size_t fired = noh__wheel_advance(wheel, simulator.now); fired > 0; fired--)
      noh__sched_unhold(sched, NULL);
  } else {
    return false;
  }
  return true;
}

NOH_ACTOR(Player);
NOH_STATE(Player);
NOH_INIT(Player) {}
NOH_DO(Player, play, (Gate, gate), (int, id)) {
  NOH_BEGIN(f, (int, round), (int, echoed), (noh_duration, start));
  for (; f->round < 3; f->round++) {
    NOH_AWAIT(f->echoed, Gate_echo(gate, id));
    note("%d", f->echoed);
  }
  f->start = noh_now();
  NOH_SLEEP((4 - id) * AGES);
  CHECK_EQUAL((noh_now() - f->start) / NOH_MS(1), (4 - id) * AGES / NOH_MS(1));
  note("woke%d", id);
  NOH_END;
}

/* The result is the run's journal, borrowed. */
static noh_str simulate(uint64_t stream) {
  noh_runtime *runtime;
  assert_int_equal(noh_runtime_create(&(noh_options){.workers = 1}, &runtime), NOH_OK);
  simulator.seam = (struct seam){.now = virtual_now, .post = take_post, .ready = take_ready};
  simulator.now = noh__os_now();
  runtime->sched.seam = &simulator.seam;
  noh_runtime_use(runtime);
  NOH_SCOPE {
    Gate gate = Gate_new();
    for (int id = 0; id < 4; id++)
      Player_play(Player_new(), gate, id);
  }
  assert_int_equal(simulator.posted.count, 2 * (4 + 4)); /* each player's message and last handle */
  assert_int_equal(simulator.ready.count, 0);

  test_random random = random_stream(stream);
  while (simulate_one_event(&runtime->sched, &random)) {
  }
  assert_int_equal(noh_get_stats().messages, 4 + 4 * 3);
  assert_int_equal(noh_get_stats().finalized, 5);
  assert_int_equal(noh_runtime_destroy(runtime), NOH_OK);
  return noh_str_new(take_journal());
}

TEST(a_seed_decides_the_whole_run_and_hours_pass_at_once) {
  noh_str first = simulate(0);
  bool varies = false;
  for (uint64_t stream = 1; stream <= 30; stream++) {
    noh_str run = simulate(stream);
    assert_contains(noh_str_data(run), "woke3 woke2 woke1 woke0");
    assert_string_equal(noh_str_data(simulate(stream)), noh_str_data(run));
    varies |= !noh_str_equal(run, first);
  }
  assert_true(varies);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_seed_decides_the_whole_run_and_hours_pass_at_once),
  };
  return RUN_TESTS(tests);
}
