/* Dumps, and the report of a stop that misses its deadline. tests/tools parses the JSON. */
#include "fixtures.h"

#include <noh/timer.h>
#include <signal.h>

static atomic_bool entered, released;

static void block(void) {
  atomic_store(&entered, true);
  CHECK(eventually(is_set, &released));
}

static void start(noh_options options) {
  restart_runtime(options);
  atomic_store(&entered, false);
  atomic_store(&released, false);
}

static const char *dump(void) { return noh_str_data(noh_dump(NULL, NOH_DUMP_TEXT)); }

NOH_GC(Cell);
NOH_STRUCT(Cell, (int, value));

NOH_ACTOR(Part);
NOH_STATE(Part, (Cell_gc, cell), (noh_timer, timer), (bool, spins), (Part, kid));
NOH_INIT(Part) {}
NOH_PORT(Part, void, knock);
NOH_PORT(Part, void, ring);
NOH_DO(Part, nothing) {}
NOH_ASK(Part, void, ping) {}
NOH_DO(Part, stick) { block(); }
NOH_DO(Part, allocate) { self->cell = NOH_NEW(self, Cell, .value = 1); }
NOH_DO(Part, adopt, (bool, exclusive)) {
  NOH_SET(self->kid, NOH_SPAWN(Part, &(noh_spawn_options){
                                         .name = "kid", .owner = self, .exclusive = exclusive}));
}

enum { HOLD_LINE = __LINE__ + 3 };
NOH_DO(Part, hold, (Gate, gate)) {
  NOH_BEGIN(f);
  NOH_AWAIT_HOLDING(Gate_wait(gate, 0));
  NOH_END;
}
NOH_DO(Part, ask, (Part, other)) {
  NOH_BEGIN(f, (noh_status, status));
  NOH_TRY_AWAIT(f->status, Part_ping(other));
  NOH_END;
}
NOH_DO(Part, call, (Part, other)) {
  NOH_BEGIN(f, (noh_status, status));
  NOH_TRY_AWAIT(f->status, Part_knock(other));
  NOH_END;
}
NOH_DO(Part, serve) {
  NOH_BEGIN(f);
  NOH_ALT(NOH_FOREVER, (Part_ring, true));
  NOH_END;
}
NOH_DO(Part, doze) {
  NOH_BEGIN(f);
  NOH_SLEEP(AGES);
  NOH_END;
}
NOH_DO(Part, quit) { noh_quit(); }
NOH_ASK(Part, noh_str, look) { return noh_dump(NULL, NOH_DUMP_TEXT); }
NOH_DO(Part, tick, (uint64_t, expiries)) {}
NOH_DO(Part, repeat, (bool, background)) {
  noh_timer_start(&self->timer, NOH_WEAK_ADDRESS_OF(noh_tick, Part, tick, Part_self(self)),
                  &(noh_timer_options){.every = NOH_MS(20), .background = background});
}
NOH_DO(Part, spin) {
  if (self->spins)
    Part_spin(Part_self(self));
}
NOH_DO(Part, set_spinning, (bool, spins)) {
  self->spins = spins;
  Part_spin(Part_self(self));
}

static Part named(const char *name) { return NOH_SPAWN(Part, &(noh_spawn_options){.name = name}); }

/* Asserts that the line with the first part, or the one after it, has the second. */
static void assert_near(const char *text, const char *first, const char *second) {
  assert_contains(text, first);
  const char *from = strstr(text, first);
  size_t length = strcspn(from, "\n");
  if (strncmp(from + length, "\n  ", 3) == 0)
    length += 1 + strcspn(from + length + 1, "\n");
  assert_contains(noh_str_data(noh_str_from(from, length)), second);
}

TEST(a_dump_tells_what_each_actor_has_and_waits_for) {
  Gate gate = Gate_new();
  Part held = named("held");
  Part server = named("server");
  Part owner = named("owner");
  Part_hold(held, gate);
  Part_nothing(held);
  Part_ask(named("asker"), held);
  Part_serve(server);
  Part_call(named("caller"), server);
  Part_allocate(owner);
  Part_adopt(owner, true);
  Part_quit(named("gone"));
  named("two\nlines");
  noh_wait_until_idle();

  const char *text = dump();
  assert_contains(text, "8 actors\nGate #1: idle, backlog 0, heap 0\n");
  assert_near(text, "\"held\": waiting, backlog 2, heap 0",
              noh_str_data(noh_str_format(
                  "in hold at %s:%d, holds and waits for wait of Gate #1, whose answer is deferred",
                  __FILE__, HOLD_LINE)));
  assert_near(text, "\"asker\": waiting", "\"held\", whose mailbox a holding await keeps shut");
  assert_near(text, "\"server\": waiting, backlog 1", "waits for a call");
  assert_near(text, "\"caller\": waiting", "waits for the port knock of Part");
  assert_near(text, "\"kid\", child of Part", "\"owner\": idle");
  assert_null(strstr(text, "\n"
                           "lines"));
  assert_contains(text, "\"two\\x0alines\": idle");
  assert_null(strstr(text, "\"gone\""));
  assert_int_equal(occurrences(text, ", heap 0\n"), 7);
  Part_quit(server);
  open_gate(gate, 0, 0);
  stop_runtime();
  assert_string_equal(dump(), "0 actors\n");
}

TEST(a_behaviour_can_dump_its_own_runtime) {
  noh_str text = {0};
  named("other");
  assert_int_equal(NOH_WAIT(text, Part_look(named("self"))), NOH_OK);
  assert_near(noh_str_data(text), "\"self\": running behaviour look on worker ", ", backlog 0");
  assert_contains(noh_str_data(text), "\"other\": idle");
}

static const char *dump_with_a_stuck_worker(noh_options options) {
  start(options);
  Part stuck = named("stuck");
  Part_adopt(stuck, true);
  noh_wait_until_idle();
  Part_stick(stuck);
  assert_true(eventually(is_set, &entered));
  for (int i = 0; i < 3; i++)
    Part_nothing(stuck);
  Part_nothing(named("behind"));
  const char *text = dump();
  atomic_store(&released, true);
  noh_wait_until_idle();
  assert_contains(text, "\"stuck\": excluded\n");
  return text;
}

TEST(a_stuck_worker_does_not_stop_a_dump) {
  only_for_real();
  const char *text = dump_with_a_stuck_worker((noh_options){.workers = 1});
  assert_contains(text, "#1 \"stuck\": running\n");
  assert_contains(text, "\"behind\": ready, backlog 1");
}

TEST(with_the_watchdog_a_stuck_step_is_named) {
  only_for_real();
  const char *text = dump_with_a_stuck_worker((noh_options){.watchdog = AGES});
  assert_near(text, "#1 \"stuck\": running behaviour stick on worker ", ", backlog 3");
}

static bool has_dumped(void *part) { return strstr(runtime_log(), part) != NULL; }

TEST(a_signal_writes_a_dump_until_the_runtime_stops) {
  only_for_real();
  assert_true(signal(spare_signal, SIG_IGN) != SIG_ERR);
  start((noh_options){.dump_signal = spare_signal});
  named("first");
  send_spare_signal();
  assert_true(eventually(has_dumped, "dump: 1 actor\ndump: Part #1 \"first\": idle"));
  named("second");
  send_spare_signal();
  assert_true(eventually(has_dumped, "dump: 2 actors\n"));
  stop_runtime();
  assert_true(signal(spare_signal, SIG_DFL) == SIG_IGN);

  noh_runtime *refused;
  assert_int_equal(noh_runtime_create(&(noh_options){.dump_signal = SIGSEGV}, &refused),
                   NOH_INVALID);
}

TEST(a_polled_runtime_is_dumped_between_polls) {
  start((noh_options){.polled = true});
  Part part = named("queued");
  Part_set_spinning(part, true);
  noh_duration pause;
  assert_int_equal(noh_runtime_poll(test_runtime(), &(noh_budget){.turns = 1}, &pause), NOH_OK);
  assert_contains(dump(), "\"queued\": ready, backlog 1");
  assert_int_equal(noh_runtime_stop_within(test_runtime(), NOH_MS(5)), NOH_TIMED_OUT);
  assert_contains(runtime_log(), "late shutdown: Part #1 \"queued\": ready");
  Part_set_spinning(part, false);
  assert_int_equal(noh_runtime_stop_within(test_runtime(), AGES), NOH_OK);
}

/* The scenario why-alive. */
TEST(a_late_stop_names_what_keeps_the_program_alive) {
  start((noh_options){.spawn_sites = true});
  for (int i = 0; i < 9997; i++)
    Part_new();
  Part_serve(named("server"));
  Part ticking = named("ticking");
  Part spinning = named("spinning");
  Part_repeat(named("quiet"), true);
  noh_wait_until_idle();
  Part_repeat(ticking, false);
  assert_int_equal(NOH_WAIT(Part_ping(ticking)), NOH_OK);
  Part_set_spinning(spinning, true);

  noh_duration began = noh_now();
  noh_duration limit = NOH_MS(scaled(50, 1000));
  assert_int_equal(noh_runtime_stop_within(test_runtime(), limit), NOH_TIMED_OUT);
  assert_true(noh_now() - began >= limit);
  const char *log = noh_str_data(noh_str_new(runtime_log()));
  Part_repeat(ticking, true);
  Part_set_spinning(spinning, false);
  assert_int_equal(noh_runtime_stop_within(test_runtime(), AGES), NOH_OK);

  assert_near(log, "\"spinning\": r", ", spawned at ");
  assert_near(log, "; a timer sends tick every 20 ms", ", started at ");
  assert_near(log, "\"ticking\": ", ", spawned at ");
  /* The background timer's actor is at work for a moment at each tick. */
  assert_int_equal(occurrences(log, "\n"),
                   occurrences(log, "\"ticking\": ") + 1 + occurrences(log, "\"quiet\": r"));
}

TEST(a_simulated_stop_has_its_deadline_on_the_virtual_clock) {
  start((noh_options){.simulated = true, .seed = test_seed()});
  Part dozing = named("dozing");
  Part_doze(dozing);
  noh_duration began = noh_now();
  assert_int_equal(noh_runtime_stop_within(test_runtime(), AGES / 2), NOH_TIMED_OUT);
  assert_in_range(noh_now() - began, AGES / 2, AGES - 1);
  assert_near(runtime_log(), "\"dozing\": waiting", "waits for the end of a sleep");

  Part spinning = named("spinning");
  Part_set_spinning(spinning, true);
  assert_int_equal(noh_runtime_stop_within(test_runtime(), NOH_MS(10)), NOH_TIMED_OUT);
  assert_contains(runtime_log(), "\"spinning\": ready");
  Part_set_spinning(spinning, false);
  assert_int_equal(noh_runtime_stop_within(test_runtime(), AGES), NOH_OK);
}

CHILD(sleep_past_the_deadline) {
  for (int i = 0; i < 40; i++) {
    Part part = Part_new();
    NOH_RETAIN(part); /* so that no notice of its last handle gives it a second line */
    Part_doze(part);
    CHECK_EQUAL(NOH_WAIT(Part_ping(part)), NOH_OK);
  }
  return noh_shutdown_within(NOH_MS(20)) == NOH_TIMED_OUT ? 7 : 0;
}

CHILD(end_in_time) {
  Part_nothing(Part_new());
  return noh_shutdown_within(AGES) == NOH_OK && noh_get_stats().finalized == 1 ? 0 : 7;
}

TEST(the_default_runtime_has_a_deadline_too) {
  only_for_real();
  child_result child = run_child(sleep_past_the_deadline, NULL);
  assert_exited(child, 7);
  assert_contains(child.err, "late shutdown: and 8 more");
  assert_exited(run_child(end_in_time, NULL), 0);
}

/* Actors are made, ask, fail and end on every kind of thread, while several threads dump. */

static atomic_size_t grown;

NOH_ACTOR(Weed);
NOH_STATE(Weed, (Cell_gc, cell));
NOH_INIT(Weed) {}
NOH_ASK(Weed, void, grow, (uint64_t, stream), (int, depth)) {
  NOH_BEGIN(f, (uint64_t, dice), (int, left), (noh_status, status));
  {
    test_random random = random_stream(stream);
    f->dice = random_next(&random);
  }
  atomic_fetch_add_explicit(&grown, 1, memory_order_relaxed); /* it orders nothing */
  if (f->dice % 4 == 0)
    self->cell = NOH_NEW(self, Cell, .value = 1);
  if (f->dice % 509 == 1)
    dump();
  if (f->dice % 64 == 2)
    noh__os_sleep(100000);
  for (f->left = depth > 0 ? 2 : 0; f->left > 0; f->left--) {
    NOH_TRY_AWAIT_HOLDING(
        f->status,
        Weed_grow(NOH_SPAWN(Weed, &(noh_spawn_options){.name = f->dice & 8 ? "weed" : NULL,
                                                       .owner = f->dice & 16 ? self : NULL,
                                                       .exclusive = (f->dice & 48) == 48}),
                  f->dice + (uint64_t)f->left, depth - 1));
    CHECK_EQUAL(f->status, NOH_OK);
  }
  NOH_END;
}

enum { DEPTH = 5, TREE = (2 << DEPTH) - 1, SOWERS = 2 };

static atomic_size_t sowers_done;

static void *sow_or_dump(void *index) {
  noh_runtime_use(test_runtime());
  size_t trees = (size_t)index < SOWERS ? scaled(20, 1000) : 0;
  for (size_t i = 0; i < trees; i++) {
    NOH_SCOPE {
      CHECK_EQUAL(NOH_WAIT(Weed_grow(Weed_new(), 2 * i + (size_t)index, DEPTH)), NOH_OK);
    }
  }
  atomic_fetch_add(&sowers_done, trees > 0);
  for (; trees == 0 && atomic_load(&sowers_done) < SOWERS; noh__os_sleep(200000)) {
    NOH_SCOPE {
      const char *text =
          noh_str_data(noh_dump(NULL, (size_t)index % 2 ? NOH_DUMP_JSON : NOH_DUMP_TEXT));
      CHECK_EQUAL(occurrences(text, "landmark"), 1);
    }
  }
  return NULL;
}

TEST(dumps_lose_no_message_and_no_actor) {
  only_for_real();
  for (int watched = 0; watched < 2; watched++) {
    start((noh_options){.watchdog = watched ? AGES : 0});
    atomic_store(&grown, 0);
    atomic_store(&sowers_done, 0);
    named("landmark");
    run_threads(SOWERS + 2, sow_or_dump);
    assert_int_equal(atomic_load(&grown), SOWERS * scaled(20, 1000) * TREE);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RUNTIME_TEST(a_dump_tells_what_each_actor_has_and_waits_for),
      RUNTIME_TEST(a_behaviour_can_dump_its_own_runtime),
      RUNTIME_TEST(a_stuck_worker_does_not_stop_a_dump),
      RUNTIME_TEST(with_the_watchdog_a_stuck_step_is_named),
      RUNTIME_TEST(a_signal_writes_a_dump_until_the_runtime_stops),
      RUNTIME_TEST(a_polled_runtime_is_dumped_between_polls),
      RUNTIME_TEST(a_late_stop_names_what_keeps_the_program_alive),
      RUNTIME_TEST(a_simulated_stop_has_its_deadline_on_the_virtual_clock),
      cmocka_unit_test(the_default_runtime_has_a_deadline_too),
      RUNTIME_TEST(dumps_lose_no_message_and_no_actor),
  };
  return RUN_TESTS(tests);
}
