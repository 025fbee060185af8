/* Runtimes that a host polls: budgets, pauses, what works inside, and the calls that block. */
#include "polled.h"

#include <noh/timer.h>
#include <signal.h>

static atomic_bool finished;
static unsigned ticks;

NOH_PAR_FOLD(size_t, sum_of, 0, NOH_ADD, i) { return i; }
NOH_PAR_RANGE(dawdle, lo, hi, (size_t *, count)) {
  noh__os_sleep((uint64_t)NOH_US(200));
  *count += hi - lo;
}

NOH_GC(Scrap, finalize_scrap);
NOH_STRUCT(Scrap, (int, unused));
void finalize_scrap(Scrap *scrap) {
  (void)scrap;
  ticks += CHECK_ON_HOST();
}

NOH_ACTOR(Widget);
NOH_STATE(Widget, (size_t, count));
NOH_INIT(Widget) {}
NOH_FINAL(Widget) { CHECK_ON_HOST(); }
NOH_DO(Widget, tick) { ticks += CHECK_ON_HOST(); }
NOH_DO(Widget, fail) { noh_fail("the widget broke"); }
NOH_DO(Widget, block, (noh_duration, time)) {
  noh__os_sleep((uint64_t)time);
  ticks++;
}
NOH_DO(Widget, spin) {
  if (!finished)
    Widget_spin(Widget_self(self));
}
NOH_ASK(Widget, noh_str, shout, (noh_str, text)) {
  return noh_str_format("%s!", noh_str_data(text));
}
NOH_DO(Widget, litter, (unsigned, count)) {
  for (unsigned i = 0; i < count; i++)
    NOH_NEW(self, Scrap);
}

NOH_ASK(Widget, int, nap, (noh_duration, time)) {
  NOH_BEGIN(f);
  NOH_SLEEP(time);
  finished = true;
  NOH_END;
  return CHECK_ON_HOST();
}

NOH_ASK(Widget, int, relay, (Gate, gate), (int, value)) {
  NOH_BEGIN(f, (int, answer));
  NOH_AWAIT(f->answer, Gate_echo(gate, value));
  finished = CHECK_ON_HOST();
  return f->answer;
  NOH_END;
}

NOH_DO(Widget, get_stuck, (Gate, gate)) {
  NOH_BEGIN(f);
  NOH_AWAIT(Gate_wait(gate, 0));
  NOH_END;
}

NOH_ASK(Widget, size_t, compute) {
  NOH_BEGIN(f);
  CHECK_EQUAL(sum_of(0, 100000), 4999950000);
  NOH_PAR_AWAIT(dawdle(0, 50, 1, &self->count));
  finished = true;
  NOH_END;
  return self->count;
}

NOH_DO(Widget, run_modal_loop) {
  Widget_tick(Widget_self(self));
  noh_duration pause = 0;
  note("%s", noh_status_name(noh_runtime_poll(gui, NULL, &pause)));
  CHECK_EQUAL(pause, NOH_FOREVER);
  CHECK_EQUAL(ticks, 0);
}

NOH_DO(Widget, raise_child) {
  noh_supervision rules = {.policy = NOH_RESTART_ONE, .back_off = NOH_MS(2), .quiet = true};
  Widget child = NOH_SPAWN(Widget, &(noh_spawn_options){.owner = self, .supervision = &rules});
  Widget_fail(child);
  Widget_nap(child, 0);
}

NOH_ACTOR(Client);
NOH_STATE(Client);
NOH_INIT(Client) {}
NOH_ASK(Client, int, use, (Widget, widget)) {
  NOH_BEGIN(f, (int, answer));
  NOH_SLEEP(NOH_MS(2));
  NOH_AWAIT(f->answer, NOH_WITHIN(AGES, Widget_nap(widget, NOH_MS(2))));
  return f->answer;
  NOH_END;
}

static Widget new_widget(void) {
  finished = false;
  ticks = 0;
  return NOH_SPAWN(Widget, ON_GUI);
}

TEST(nothing_runs_between_polls_and_one_call_tells_of_it) {
  Widget widget = new_widget();
  assert_int_equal(wakes, 0);
  for (unsigned round = 1; round <= 3; round++) {
    Widget_tick(widget);
    Widget_tick(NOH_SPAWN(Widget, ON_GUI));
    assert_int_equal(wakes, round);
    assert_int_equal(ticks, 2 * round - 2);
    assert_int_equal(poll_all(), NOH_FOREVER);
    assert_int_equal(ticks, 2 * round);
    assert_int_equal(wakes, round);
  }
  noh_stats stats = noh_runtime_get_stats(gui);
  assert_int_equal(stats.workers + stats.workers_wanted, 0);
  assert_int_equal(stats.messages, 6);
  assert_int_equal(stats.turns, 6);
  assert_int_equal(noh_worker_index(), NOH_NO_WORKER);
}

TEST(a_budget_of_turns_is_exact) {
  for (int i = 0; i < 5; i++)
    Widget_tick(new_widget());
  assert_int_equal(poll_with((noh_budget){.turns = 2}), 0);
  assert_int_equal(ticks, 2);
  Widget_tick(NOH_SPAWN(Widget, ON_GUI));
  assert_int_equal(wakes, 1); /* the host knows that there is more */
  assert_int_equal(poll_with((noh_budget){.turns = 4}), NOH_FOREVER);
  assert_int_equal(ticks, 6);
  Widget_tick(NOH_SPAWN(Widget, ON_GUI));
  assert_int_equal(noh_runtime_poll(gui, &(noh_budget){.turns = 1}, NULL), NOH_OK);
  assert_int_equal(ticks, 7);
}

TEST(a_budget_of_time_ends_inside_a_batch_and_always_makes_progress) {
  Widget widget = new_widget();
  for (int i = 0; i < 3; i++)
    Widget_block(widget, NOH_MS(2));
  assert_int_equal(poll_with((noh_budget){.time = NOH_MS(1)}), 0);
  assert_int_equal(ticks, 1);
  assert_int_equal(poll_with((noh_budget){.time = -1}), 0);
  assert_int_equal(ticks, 2);
  Widget_spin(widget);
  assert_int_equal(poll_with((noh_budget){.time = NOH_MS(5)}), 0);
  finished = true;
}

TEST(the_pause_leads_to_the_next_timer) {
  Widget widget = new_widget();
  noh_duration began = noh_now();
  Widget_nap(widget, NOH_MS(30));
  noh_duration pause = poll_all();
  assert_true(finished || pause <= NOH_MS(31));
  loop_until(&finished);
  assert_true(noh_now() - began >= NOH_MS(30));
  assert_int_equal(wakes, 1);
  assert_int_equal(poll_all(), NOH_FOREVER);
}

TEST(after_a_burst_the_pause_leads_to_giving_memory_back) {
  noh_duration began = noh_now();
  noh_duration pause = 0;
  for (int burst = 0; burst < 2; burst++) {
    for (int i = 0; i < 2000; i++)
      Widget_tick(new_widget());
    pause = poll_all();
  }
  assert_true(pause <= NOH_MS(200) || noh_now() - began >= NOH_MS(200));
  noh__os_sleep((uint64_t)NOH_MS(200));
  assert_int_equal(poll_all(), NOH_FOREVER);
}

NOH_ACTOR(Alarmed);
NOH_STATE(Alarmed, (noh_future(void), alarm));
NOH_INIT(Alarmed, (noh_duration, time)) { NOH_SET(self->alarm, NOH_AFTER(time)); }

TEST(only_a_sooner_timer_from_outside_wakes_the_host) {
  NOH_SPAWN(Alarmed, ON_GUI, AGES / 10);
  assert_int_equal(wakes, 1);
  assert_in_range(poll_all(), 1, AGES / 10 + NOH_MS(1));
  NOH_SPAWN(Alarmed, ON_GUI, AGES);
  assert_int_equal(wakes, 1);
  NOH_SPAWN(Alarmed, ON_GUI, NOH_MS(1));
  assert_int_equal(wakes, 2);
}

TEST(asks_cross_to_and_from_other_runtimes) {
  Widget widget = new_widget();
  noh_future(int) relayed = Widget_relay(widget, Gate_new(), 7);
  loop_until(&finished);
  assert_int_equal(NOH_STATUS(relayed), NOH_OK);
  assert_int_equal(NOH_VALUE(relayed), 7);
  finished = false;
  noh_future(int) used = Client_use(Client_new(), widget);
  loop_until(&finished);
  assert_answer(used, 1);
}

TEST(an_awaited_loop_is_spread_over_polls) {
  noh_future(size_t) count = Widget_compute(new_widget());
  unsigned polls = 0;
  for (; !finished; polls++)
    poll_with((noh_budget){.turns = 1});
  assert_true(polls >= 50);
  assert_answer(count, 50);
}

TEST(the_collector_and_the_tree_work) {
  Widget widget = new_widget();
  Widget_litter(widget, 50000);
  poll_all();
  assert_int_equal(ticks, 50000);
  Widget_raise_child(widget);
  loop_until(&finished);
  assert_int_equal(noh_runtime_get_stats(gui).restarts, 1);
}

TEST(the_hosts_borrows_and_scopes_outlast_a_poll) {
  Widget widget = new_widget();
  noh_str outer = noh_str_new("outer");
  NOH_SCOPE {
    noh_str inner = noh_str_new("inner");
    noh_future(noh_str) shouted = Widget_shout(widget, inner);
    Widget_raise_child(widget); /* a failure ends every borrow and scope of its step */
    loop_until(&finished);
    CHECK_TEXT(NOH_VALUE(shouted), "inner!");
    assert_int_equal(holders(inner), 1);
  }
  assert_int_equal(holders(outer), 1);
  CHECK_TEXT(outer, "outer");
}

TEST(a_nested_poll_runs_nothing) {
  Widget_run_modal_loop(new_widget());
  assert_int_equal(poll_all(), NOH_FOREVER);
  assert_string_equal(take_journal(), "busy");
  assert_int_equal(ticks, 1);
}

TEST(a_wait_drives_the_runtime) {
  Widget widget = new_widget();
  assert_answer(Widget_nap(widget, NOH_MS(150)), 1); /* past the first look for a deadlock */
  assert_answer(Client_use(Client_new(), widget), 1);
  finished = false;
  Widget_spin(NOH_SPAWN(Widget, ON_GUI));
  assert_answer(Gate_echo(Gate_new(), 3), 3);
  finished = true;
}

NOH_ACTOR(Blinker);
NOH_STATE(Blinker, (noh_timer, timer), (noh_reply(int), reply));
NOH_INIT(Blinker) {}
NOH_DO(Blinker, blink, (uint64_t, expiries)) { NOH_REPLY(self->reply, (int)expiries); }
NOH_ASK(Blinker, int, next_blink) {
  NOH_SET(self->reply, NOH_DEFER());
  noh_timer_start(&self->timer, NOH_ADDRESS_OF(noh_tick, Blinker, blink, Blinker_self(self)),
                  &(noh_timer_options){.after = NOH_MS(150), .background = true});
  return -1;
}

TEST(a_wait_for_its_background_timer_is_no_deadlock) {
  assert_answer(Blinker_next_blink(NOH_SPAWN(Blinker, ON_GUI)), 1);
}

TEST(a_wait_still_finds_a_real_deadlock) {
  expect_runtime_status(NOH_DEADLOCK);
  assert_int_equal(NOH_WAIT(Gate_wait(NOH_SPAWN(Gate, ON_GUI), 0)), NOH_DEADLOCK);
}

TEST(waiting_for_either_runtime_to_idle_drives_it) {
  Widget widget = new_widget();
  Client_use(Client_new(), widget);
  noh_wait_until_idle();
  assert_true(finished);
  finished = false;
  noh_runtime *before = noh_runtime_use(gui);
  Widget_nap(widget, NOH_MS(5));
  noh_wait_until_idle();
  noh_runtime_use(before);
  assert_true(finished);
}

TEST(stopping_finishes_the_work_and_ends_the_polling) {
  Widget widget = new_widget();
  Widget_relay(widget, Gate_new(), 1);
  Widget_compute(widget);
  Widget_tick(widget);
  assert_int_equal(noh_runtime_stop(gui), NOH_OK);
  assert_int_equal(ticks, 1);
  assert_int_equal(noh_runtime_get_stats(gui).finalized, 1);
  uint32_t before = wakes;
  noh_step_end();
  noh_duration pause = 0;
  assert_int_equal(noh_runtime_poll(gui, NULL, &pause), NOH_STOPPED);
  assert_int_equal(pause, NOH_FOREVER);
  assert_int_equal(wakes, before);
}

static void *host_and_exit(void *unused) {
  CHECK_EQUAL(start_gui(), NOH_OK);
  Widget_tick(new_widget());
  return unused;
}

TEST(another_thread_follows_a_host_that_has_exited) {
  assert_int_equal(noh_runtime_destroy(gui), NOH_OK);
  run_threads(1, host_and_exit);
  host = pthread_self();
  poll_all();
  assert_int_equal(ticks, 1);
}

static void poll_what_is_inherited(void) {
  noh_runtime *inherited = gui;
  noh_duration pause;
  if (start_gui() == NOH_OK && NOH_WAIT(Widget_nap(NOH_SPAWN(Widget, ON_GUI), 1)) == NOH_OK &&
      ticks == 0)
    noh_runtime_poll(inherited, NULL, &pause);
}

CHILD(fork_a_host) {
  CHECK_EQUAL(start_gui(), NOH_OK);
  Widget_tick(new_widget());
  CHECK_EQUAL(run_fork(poll_what_is_inherited).signal, SIGABRT);
  poll_all();
  CHECK_EQUAL(ticks, 1);
  return (int)noh_runtime_destroy(gui);
}

TEST(the_child_of_a_fork_runs_only_its_own_runtimes) {
  only_on_posix("Windows has no fork");
  child_result result = run_child(fork_a_host, NULL);
  assert_exited(result, 0);
  assert_contains(result.err, "did not survive fork");
}

static void *intrude(void *what) {
  if (strcmp(what, "poll") == 0)
    poll_all();
  else
    noh_runtime_stop(gui);
  return NULL;
}

CHILD(misuse) {
  noh_duration pause;
  pthread_t thread;
  if (strcmp(argument, "configure") == 0)
    noh_configure(&(noh_options){.polled = true});
  else if (strcmp(argument, "threaded") == 0 && noh_runtime_create(NULL, &gui) == NOH_OK)
    noh_runtime_poll(gui, NULL, &pause);
  else if (start_gui() == NOH_OK && pthread_create(&thread, NULL, intrude, (void *)argument) == 0)
    pthread_join(thread, NULL);
  return 0;
}

static void note_line(const char *line, void *unused) {
  (void)unused;
  note("%s", line);
}

static void check_refused(noh_options options, const char *cause) {
  noh_runtime *runtime;
  options.log = note_line;
  CHECK_EQUAL(noh_runtime_create(&options, &runtime), NOH_INVALID);
  CHECK(strstr(take_journal(), cause) != NULL);
}

TEST(stopping_reports_who_waits_for_whom) {
  noh_runtime *runtime;
  assert_int_equal(noh_runtime_create(&(noh_options){.polled = true, .log = note_line}, &runtime),
                   NOH_OK);
  noh_spawn_options options = {.runtime = runtime};
  Widget_get_stuck(NOH_SPAWN(Widget, &options), NOH_SPAWN(Gate, &options));
  assert_int_equal(noh_runtime_destroy(runtime), NOH_DEADLOCK);
  const char *report = take_journal();
  assert_contains(report, "get_stuck");
  assert_contains(report, "waits for wait, whose deferred reply is kept");
}

NOH_DO(Client, make_runtime) { check_refused((noh_options){.polled = true}, "not in an actor"); }

TEST(misuse_is_named) {
  const char *cases[][2] = {{"poll", "noh_runtime_poll was called on another thread"},
                            {"stop", "noh_runtime_stop was called on another thread"},
                            {"configure", "the default runtime cannot be polled"},
                            {"threaded", "needs a runtime that was made with `.polled = true`"}};
  for (size_t i = 0; i < COUNT_OF(cases); i++)
    assert_panicked(run_child(misuse, &(child_options){.argument = cases[i][0]}), cases[i][1]);
  check_refused((noh_options){.polled = true, .workers = 1}, "leave `workers` 0");
  check_refused((noh_options){.wake = count_wake}, "`wake` is only for");
  Client_make_runtime(Client_new());
}

int main(void) {
  const struct CMUnitTest tests[] = {
      POLLED_TEST(nothing_runs_between_polls_and_one_call_tells_of_it),
      POLLED_TEST(a_budget_of_turns_is_exact),
      POLLED_TEST(a_budget_of_time_ends_inside_a_batch_and_always_makes_progress),
      POLLED_TEST(the_pause_leads_to_the_next_timer),
      POLLED_TEST(after_a_burst_the_pause_leads_to_giving_memory_back),
      POLLED_TEST(only_a_sooner_timer_from_outside_wakes_the_host),
      POLLED_TEST(asks_cross_to_and_from_other_runtimes),
      POLLED_TEST(an_awaited_loop_is_spread_over_polls),
      POLLED_TEST(the_collector_and_the_tree_work),
      POLLED_TEST(the_hosts_borrows_and_scopes_outlast_a_poll),
      POLLED_TEST(a_nested_poll_runs_nothing),
      POLLED_TEST(a_wait_drives_the_runtime),
      POLLED_TEST(a_wait_still_finds_a_real_deadlock),
      POLLED_TEST(a_wait_for_its_background_timer_is_no_deadlock),
      POLLED_TEST(waiting_for_either_runtime_to_idle_drives_it),
      POLLED_TEST(stopping_finishes_the_work_and_ends_the_polling),
      POLLED_TEST(another_thread_follows_a_host_that_has_exited),
      cmocka_unit_test(the_child_of_a_fork_runs_only_its_own_runtimes),
      POLLED_TEST(stopping_reports_who_waits_for_whom),
      POLLED_TEST(misuse_is_named),
  };
  return RUN_TESTS(tests);
}
