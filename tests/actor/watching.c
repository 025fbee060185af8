/* The watchdog, and the statistics by type. */
#include "fixtures.h"

#include <stdlib.h>

static bool log_has(void *part) { return strstr(runtime_log(), part) != NULL; }

static atomic_bool released;

static void block(void) { CHECK(eventually(is_set, &released)); }

NOH_GC(Cell);
NOH_STRUCT(Cell, (int, value));

NOH_ACTOR(Hog);
NOH_STATE(Hog, (bool, lingers), (Cell_gc, cell));
NOH_INIT(Hog, (bool, lingers)) { self->lingers = lingers; }
NOH_FINAL(Hog) {
  if (self->lingers)
    block();
}
NOH_DO(Hog, nothing) {}
NOH_DO(Hog, at_once) { block(); }
NOH_DO(Hog, after_awaiting, (Gate, gate)) {
  NOH_BEGIN(f);
  NOH_AWAIT(Gate_echo(gate, 1));
  block();
  NOH_END;
}
NOH_DO(Hog, doze, (noh_duration, duration)) {
  NOH_BEGIN(f);
  NOH_SLEEP(duration);
  NOH_END;
}
NOH_DO(Hog, work, (noh_duration, duration)) { noh__os_sleep((uint64_t)duration); }
NOH_DO(Hog, hold, (Gate, gate)) {
  NOH_BEGIN(f);
  NOH_AWAIT_HOLDING(Gate_wait(gate, 0));
  NOH_END;
}
NOH_DO(Hog, collect) {
  self->cell = NOH_NEW(self, Cell, .value = 1);
  noh_gc_collect(self);
}
NOH_DO(Hog, fail) { noh_fail("as planned"); }

static void watch(noh_duration limit) {
  atomic_store(&released, false);
  restart_runtime((noh_options){.watchdog = limit});
}

static void assert_named(char *words) {
  bool named = eventually(log_has, words);
  atomic_store(&released, true);
  noh_wait_until_idle();
  assert_true(named);
}

TEST(the_watchdog_names_the_actor_and_the_behaviour) {
  watch(NOH_MS(5));
  Hog_at_once(NOH_SPAWN(Hog, &(noh_spawn_options){.name = "p\nig"}, false));
  assert_named("watchdog: Hog #1 \"p\\x0aig\", in behaviour at_once, has kept worker ");
}

TEST(it_names_a_behaviour_that_has_resumed) {
  watch(NOH_MS(5));
  Hog hog = Hog_new(false);
  Hog_after_awaiting(hog, Gate_new());
  assert_named("Hog #1, in behaviour after_awaiting, has kept");
}

TEST(it_names_a_finalizer) {
  watch(NOH_MS(5));
  NOH_SCOPE { Hog_new(true); }
  assert_named("Hog #1, in its finalizer, has kept");
}

TEST(it_goes_on_after_a_failure) {
  watch(NOH_MS(5));
  expect_runtime_status(NOH_FAILED);
  for (int i = 0; i < 20; i++)
    Hog_fail(Hog_new(false));
  noh_wait_until_idle();
  Hog_at_once(Hog_new(false));
  assert_named("in behaviour at_once");
}

TEST(it_repeats_itself_ever_more_rarely) {
  watch(NOH_MS(2));
  noh_duration began = noh_now();
  Hog_work(Hog_new(false), NOH_MS(60));
  noh_wait_until_idle();
  size_t lines = occurrences(runtime_log(), "watchdog:");
  assert_true(lines == 0 || NOH_MS(2) << (lines - 1) <= noh_now() - began);
}

TEST(waiting_is_not_hogging) {
  watch(NOH_MS(100));
  Hog_doze(Hog_new(false), NOH_MS(160));
  noh_wait_until_idle();
  assert_string_equal(runtime_log(), "");
}

TEST(its_thread_does_not_hide_a_deadlock) {
  watch(NOH_SECONDS(1));
  expect_runtime_status(NOH_DEADLOCK);
  assert_int_equal(NOH_WAIT(Gate_wait(Gate_new(), 0)), NOH_DEADLOCK);
}

static void release_on_line(const char *line, void *context) {
  (void)context;
  puts(line);
  atomic_store(&released, true);
}

CHILD(hog_the_default_runtime) {
  noh_configure(&(noh_options){.log = release_on_line});
  Hog_at_once(Hog_new(false));
  return (int)noh_shutdown();
}

TEST(the_environment_switches_it_on) {
  child_result child =
      run_child(hog_the_default_runtime, &(child_options){.environment = {"NOH_WATCHDOG=5"}});
  assert_exited(child, 0);
  assert_contains(child.out, "watchdog: Hog #1, in behaviour at_once");
  child = run_child(hog_the_default_runtime, &(child_options){.environment = {"NOH_WATCHDOG=1s"}});
  assert_exited(child, 1);
  assert_contains(child.out, "NOH_WATCHDOG is \"1s\", but must be a whole number");
}

static noh_type_stats stats_of(const char *type) {
  noh_type_stats all[4];
  size_t count = noh_get_type_stats(NULL, all, COUNT_OF(all));
  for (size_t i = 0; i < count; i++)
    if (strcmp(all[i].type, type) == 0)
      return all[i];
  return (noh_type_stats){0};
}

TEST(each_type_is_counted_by_itself) {
  restart_runtime((noh_options){.type_stats = true});
  expect_runtime_status(NOH_FAILED);
  Gate gate = Gate_new();
  Hog held = Hog_new(false);
  Hog failing = Hog_new(false);
  Hog_collect(held);
  Hog_work(held, NOH_MS(3));
  Hog_work(held, NOH_MS(2));
  Hog_hold(held, gate);
  Hog_fail(failing);
  for (int i = 0; i < 3; i++) {
    Hog_nothing(held);
    Hog_nothing(failing);
  }
  noh_wait_until_idle();

  noh_type_stats hogs = stats_of("Hog");
  assert_int_equal(hogs.spawned, 2);
  assert_int_equal(hogs.alive, 1);
  assert_int_equal(hogs.failures, 1);
  assert_int_equal(hogs.messages, 5);
  assert_int_equal(hogs.dropped, 3);
  assert_int_equal(hogs.backlog, 3);
  assert_true(hogs.collections >= 1 && hogs.collecting > 0);
  assert_true(hogs.longest_step >= NOH_MS(3) && hogs.busy >= hogs.longest_step + NOH_MS(2));
  assert_int_equal(stats_of("Gate").messages, 1);

  noh_type_stats first[2] = {{0}, {.spawned = 77}};
  assert_int_equal(noh_get_type_stats(test_runtime(), first, 1), 2);
  assert_string_equal(first[0].type, "Gate");
  assert_int_equal(first[1].spawned, 77);
  open_gate(gate, 0, 0);
  assert_int_equal(stats_of("Hog").backlog, 0);
}

static uint64_t draw(uint64_t stream) {
  test_random random = random_stream(stream);
  return random_next(&random);
}

NOH_ACTOR(Branch);
NOH_STATE(Branch);
NOH_INIT(Branch) {}
NOH_ASK(Branch, void, grow, (uint64_t, stream), (int, depth), (Gate, gate)) {
  NOH_BEGIN(f, (uint64_t, left));
  for (f->left = depth > 0 ? 1 + draw(stream) % 3 : 0; f->left > 0; f->left--) {
    if (draw(stream + f->left) % 2)
      Gate_echo(gate, 0);
    NOH_AWAIT(Branch_grow(Branch_new(), draw(stream + f->left), depth - 1, gate));
  }
  NOH_END;
}

TEST(the_types_add_up_to_the_totals) {
  restart_runtime((noh_options){.type_stats = true});
  for (uint64_t i = 0; i < scaled(8, 200); i++) {
    Branch_grow(Branch_new(), i, 6, Gate_new());
    noh_metrics(NULL); /* read while they are written */
  }
  noh_stats totals = stop_runtime();
  noh_type_stats branches = stats_of("Branch");
  noh_type_stats gates = stats_of("Gate");
  assert_int_equal(branches.messages + gates.messages, totals.messages);
  assert_int_equal(branches.spawned + gates.spawned, totals.spawned);
  assert_int_equal(branches.messages, branches.spawned);
  assert_int_equal(branches.alive + gates.alive + branches.backlog + gates.backlog, 0);
}

TEST(metrics_keep_a_name_as_text) {
  static const noh_actor_type odd = {.state.name = "a\"b\\c\nd\xff"};
  assert_null(strstr(noh_str_data(noh_metrics(NULL)), "noh_type_"));
  restart_runtime((noh_options){.type_stats = true});
  noh_spawn(&odd, NULL, NULL);
  Hog_work(Hog_new(false), NOH_MS(1));
  noh_wait_until_idle();
  const char *text = noh_str_data(noh_metrics(NULL));
  assert_contains(text, "# TYPE noh_messages_total counter\nnoh_messages_total 1\n");
  assert_contains(text, "# TYPE noh_type_alive gauge\nnoh_type_alive{type=\"Hog\"} 1\n"
                        "noh_type_alive{type=\"a\\\"b\\\\c\\nd\xef\xbf\xbd\"} 1\n");
  const char *busy = strstr(text, "noh_type_busy_seconds_total{type=\"Hog\"} ");
  assert_non_null(busy);
  assert_int_equal((noh_duration)(strtod(strchr(busy, ' '), NULL) * 1e9 + 0.5),
                   stats_of("Hog").busy);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RUNTIME_TEST(the_watchdog_names_the_actor_and_the_behaviour),
      RUNTIME_TEST(it_names_a_behaviour_that_has_resumed),
      RUNTIME_TEST(it_names_a_finalizer),
      RUNTIME_TEST(it_goes_on_after_a_failure),
      RUNTIME_TEST(it_repeats_itself_ever_more_rarely),
      RUNTIME_TEST(waiting_is_not_hogging),
      RUNTIME_TEST(its_thread_does_not_hide_a_deadlock),
      cmocka_unit_test(the_environment_switches_it_on),
      RUNTIME_TEST(each_type_is_counted_by_itself),
      RUNTIME_TEST(the_types_add_up_to_the_totals),
      RUNTIME_TEST(metrics_keep_a_name_as_text),
  };
  return RUN_TESTS(tests);
}
