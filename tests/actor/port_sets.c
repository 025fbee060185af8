/* Dynamic ports and their sets; and ports beside the collector and parallel loops. */
#include "outcomes.h"

#include "actor/port.h"

NOH_PORT_TYPE(Line, int, (int, value));
NOH_PORT_TYPE(Door, Line, (Door, next));

NOH_ACTOR(Hub);
NOH_STATE(Hub, (noh_port_set(Line), sets, 2), (noh_port_set(Door), doors), (bool, shut));
NOH_PORT(Hub, int, fixed);

/* The answer shows the arm, the tag and the argument as its three digits. */
NOH_ASYNC(Hub, void, serve) {
  NOH_BEGIN(f);
  for (;;) {
    NOH_ALT(NOH_FOREVER, (Hub_fixed), (Line, true, self->sets[0]),
            (Line, !self->shut, self->sets[1]), (Door, true, self->doors));
    if (NOH_GOT(Line))
      NOH_ANSWER(Line, 100 * NOH_ARM() + 10 * (int)NOH_TAG() + NOH_ARG(Line, value));
    else if (NOH_GOT(Door))
      NOH_ANSWER(Door, NOH_PORT_OPEN(self->sets[0], NOH_TAG() + 1));
    else
      NOH_ANSWER(Hub_fixed, -1);
  }
  NOH_END;
}
NOH_INIT(Hub) {
  NOH_SET(self->sets[0], NOH_PORT_SET_NEW(Line));
  self->shut = true;
  Hub_serve(self);
}
NOH_FINAL(Hub) { note("final"); }

enum { SERVED, GUARDED };

NOH_ASK(Hub, Line, open, (int, set), (uint64_t, tag)) {
  if (NOH_IS_NULL(self->sets[set]))
    NOH_SET(self->sets[set], NOH_PORT_SET_NEW(Line));
  return NOH_PORT_OPEN(self->sets[set], tag);
}
NOH_ASK(Hub, Door, door, (uint64_t, tag)) {
  NOH_SET(self->doors, NOH_PORT_SET_NEW(Door));
  return NOH_PORT_OPEN(self->doors, tag);
}
NOH_DO(Hub, unshut) { self->shut = false; }
NOH_DO(Hub, move, (Line, line), (int, set)) { NOH_PORT_MOVE(line, self->sets[set]); }
NOH_DO(Hub, close, (Line, line), (bool, explains)) {
  NOH_PORT_CLOSE(line, explains ? "hung up" : NULL);
}
NOH_DO(Hub, let_go, (int, set)) { NOH_SET(self->sets[set], NULL); }
NOH_DO(Hub, fail) { noh_fail("the hub broke"); }
NOH_ASK(Hub, size_t, waiting, (Line, line)) { return NOH_PORT_WAITING(line); }
NOH_ASK(Hub, size_t, open_ports) { return ports_of(noh_actor_of(self))->entries.queues - 1; }

static Line open_line(Hub hub, int set, uint64_t tag) {
  noh_future(Line) opened = Hub_open(hub, set, tag);
  assert_status(opened, NOH_OK);
  return NOH_VALUE(opened);
}

static void assert_open_ports(Hub hub, size_t count) {
  noh_wait_until_idle();
  assert_answer(Hub_open_ports(hub), count);
}

TEST(an_alt_gives_the_arm_and_the_tag_of_a_dynamic_port) {
  Hub hub = Hub_new();
  assert_answer(Hub_fixed(hub), -1); /* two of its sets are still null */
  assert_answer(Line_call(open_line(hub, SERVED, 3), 4), 134);
  noh_future(int) guarded = Line_call(open_line(hub, GUARDED, 5), 6);
  assert_pending(guarded);
  Hub_unshut(hub);
  assert_answer(guarded, 256);
}

NOH_ASK(Gate, int, go_through, (Door, door)) {
  NOH_BEGIN(f, (Line, line), (int, answer));
  NOH_AWAIT(f->line, Door_call(door, door));
  NOH_AWAIT(f->answer, Line_call(f->line, 1));
  return f->answer;
  NOH_END;
}

TEST(a_port_travels_in_messages_calls_and_answers) {
  Hub hub = Hub_new();
  NOH_SCOPE {
    noh_future(Door) door = Hub_door(hub, 6);
    assert_status(door, NOH_OK);
    assert_answer(Gate_go_through(Gate_new(), NOH_VALUE(door)), 171);
  }
  assert_open_ports(hub, 0);
}

TEST(a_port_does_not_keep_its_actor_alive) {
  Line line = {0};
  noh_future(int) waiting = NULL;
  NOH_SCOPE {
    NOH_LET(line, open_line(Hub_new(), GUARDED, 0));
    NOH_LET(waiting, Line_call(line, 0));
  }
  assert_events("final");
  assert_status(waiting, NOH_STOPPED);
  assert_status(Line_call(line, 0), NOH_STOPPED);
}

TEST(a_port_closes_once_nobody_has_it_and_no_call_waits) {
  Hub hub = Hub_new();
  noh_future(int) served = NULL;
  noh_future(int) cancelled = NULL;
  NOH_SCOPE {
    for (int i = 0; i < 300; i++)
      open_line(hub, i % 2, 0);
    NOH_LET(served, Line_call(open_line(hub, GUARDED, 1), 2));
    NOH_LET(cancelled, Line_call(open_line(hub, GUARDED, 0), 0));
    assert_open_ports(hub, 302);
  }
  assert_open_ports(hub, 2);
  assert_true(NOH_CANCEL(cancelled));
  assert_open_ports(hub, 1);
  Hub_unshut(hub);
  assert_answer(served, 212);
  assert_open_ports(hub, 0);
}

TEST(a_closed_port_refuses_its_calls_and_leaves_the_rest_of_its_set) {
  Hub hub = Hub_new();
  Line closed = open_line(hub, GUARDED, 1);
  Line bare = open_line(hub, GUARDED, 2);
  noh_future(int) refused = Line_call(closed, 0);
  noh_future(int) other = Line_call(open_line(hub, GUARDED, 3), 0);
  Hub_close(hub, closed, true);
  Hub_close(hub, bare, false);
  Hub_move(hub, closed, SERVED);
  assert_reason(refused, NOH_CLOSED, "hung up");
  assert_reason(Line_call(closed, 0), NOH_CLOSED, "hung up");
  assert_reason(Line_call(bare, 0), NOH_CLOSED, noh_status_name(NOH_CLOSED));
  assert_answer(Hub_waiting(hub, closed), 0);
  Hub_unshut(hub);
  assert_answer(other, 230);
}

TEST(a_port_moves_with_its_waiting_calls) {
  Hub hub = Hub_new();
  Line line = open_line(hub, GUARDED, 1);
  noh_future(int) stays = Line_call(open_line(hub, GUARDED, 2), 0);
  noh_future(int) first = Line_call(line, 1);
  noh_future(int) second = Line_call(line, 2);
  Hub_move(hub, line, GUARDED);
  assert_answer(Hub_waiting(hub, line), 2);
  Hub_move(hub, line, SERVED);
  assert_answer(first, 111);
  assert_answer(second, 112);
  Hub_move(hub, line, GUARDED);
  assert_pending(Line_call(line, 0));
  assert_pending(stays);
}

TEST(a_set_that_is_let_go_closes_its_ports) {
  Hub hub = Hub_new();
  Line line = open_line(hub, GUARDED, 1);
  Line moved = open_line(hub, GUARDED, 2);
  noh_future(int) waiting = Line_call(line, 0);
  Hub_move(hub, moved, SERVED);
  Hub_let_go(hub, GUARDED);
  assert_status(waiting, NOH_CLOSED);
  assert_status(Line_call(line, 0), NOH_CLOSED);
  assert_answer(Line_call(moved, 0), 120);
}

TEST(a_failure_reaches_the_callers_of_dynamic_ports) {
  expect_runtime_status(NOH_FAILED);
  Hub hub = Hub_new();
  Line line = open_line(hub, GUARDED, 1);
  noh_future(int) waiting = Line_call(line, 0);
  Hub_fail(hub);
  assert_reason(Line_call(line, 0), NOH_FAILED, "the hub broke");
  assert_reason(waiting, NOH_FAILED, "the hub broke");
  assert_reason(Line_call(line, 0), NOH_FAILED, "the hub broke");
}

NOH_DO(Hub, stop) { noh_quit(); }

/* The last holder lets go while the actor closes the port, ends, or loses its own last handle. */
TEST(a_port_is_freed_once_however_its_ends_race) {
  test_random dice = random_stream(0);
  for (size_t i = 0; i < scaled(300, 100000); i++) {
    Hub hub = Hub_new();
    Line line = open_line(hub, (int)random_below(&dice, 2), 0);
    noh_future(int) call = Line_call(line, 0);
    uint64_t event = random_below(&dice, 4);
    if (event == 0)
      Hub_stop(hub);
    else if (event == 1)
      Hub_close(hub, line, true);
    if (random_below(&dice, 2))
      NOH_CANCEL(call);
    noh_step_end();
  }
  assert_int_equal(stats_when_idle().finalized, scaled(300, 100000));
}

TEST(a_port_outlasts_its_runtime) {
  noh_runtime *home = test_runtime(), *other;
  assert_int_equal(noh_runtime_create(NULL, &other), NOH_OK);
  Line line = {0};
  NOH_SCOPE {
    Hub hub = NOH_SPAWN(Hub, &(noh_spawn_options){.runtime = other});
    NOH_LET(line, open_line(hub, SERVED, 1));
    assert_answer(Line_call(line, 1), 111);
    assert_int_equal(noh_runtime_destroy(other), NOH_OK);
  }
  assert_status(Line_call(line, 1), NOH_STOPPED);
  assert_int_equal(noh_runtime_get_stats(home).calls, 0);
}

/* A server whose set, guard and totals all lie in objects that move. */

NOH_GC(Tally, count_tally);
NOH_STRUCT(Tally, (int, total), (noh_port_set(Line), lines));
NOH_LIST(Lines, Line);
void count_tally(Tally *tally) { (void)tally, note("tally"); }

NOH_ACTOR(Bank);
NOH_STATE(Bank, (Tally_gc, tally), (Lines, lines), (int, cells, 64), (bool, looping));
NOH_INIT(Bank) {
  self->tally = NOH_NEW(self, Tally, .lines = NOH_PORT_SET_NEW(Line));
  NOH_SET(self->lines, Lines_new(self));
}
NOH_ASK(Bank, Line, open) {
  Lines_push(self->lines, NOH_PORT_OPEN(self->tally->lines, 0));
  return Lines_get(self->lines, Lines_size(self->lines) - 1);
}
NOH_GC(Slip);
NOH_STRUCT(Slip, (int, value), (Slip_gc, before));
NOH_DO(Bank, serve) {
  NOH_BEGIN(f, (Slip_gc, slips));
  for (;;) {
    NOH_ALT(NOH_FOREVER, (Line, self->tally->total >= 0, self->tally->lines));
    CHECK(!self->looping);
    f->slips = NOH_NEW(self, Slip, .value = NOH_ARG(Line, value), .before = f->slips);
    NOH_YIELD();
    self->tally->total = 0;
    for (Slip_gc slip = f->slips; slip; slip = slip->before)
      self->tally->total += slip->value;
    NOH_ANSWER(Line, self->tally->total);
  }
  NOH_END;
}
NOH_DO(Bank, start_afresh) {
  self->tally = NOH_NEW(self, Tally, .total = -1);
  noh_gc_collect(self);
}

static Line open_bank(Bank bank) {
  Bank_serve(bank);
  noh_future(Line) opened = Bank_open(bank);
  assert_status(opened, NOH_OK);
  return NOH_VALUE(opened);
}

TEST(an_alt_follows_objects_that_move_and_a_collected_set_closes) {
  noh_gc_set_stress(true);
  Bank bank = Bank_new();
  noh_gc_set_stress(false);
  Line line = open_bank(bank);
  for (int i = 1; i <= 40; i++)
    assert_answer(Line_call(line, i), i * (i + 1) / 2);
  Bank_start_afresh(bank);
  assert_status(Line_call(line, 1), NOH_CLOSED);
  assert_events("tally");
}

TEST(an_alt_that_nobody_can_call_ends_an_actor_with_finalizable_objects) {
  assert_answer(Line_call(open_bank(Bank_new()), 1), 1);
  noh_step_end();
  assert_events("tally");
}

NOH_DO(Bank, litter) { NOH_NEW(self, Tally); }
NOH_DO(Bank, refuse) {
  NOH_BEGIN(f);
  NOH_ALT(NOH_FOREVER, (Line, false, self->tally->lines));
  NOH_END;
}

static bool has_noted(void *unused) { return (void)unused, *take_journal() != '\0'; }

/* The sleep that looks for an idle actor's garbage must not take a false guard for a step. */
TEST(an_actor_whose_guard_stays_false_is_collected_as_idle) {
  Bank bank = Bank_new();
  Bank_refuse(bank);
  noh_future(Line) opened = Bank_open(bank);
  assert_status(opened, NOH_OK);
  Line_call(NOH_VALUE(opened), 1);
  Bank_litter(bank);
  assert_true(eventually(has_noted, NULL));
}

NOH_PAR_EACH(fill, i, (int *, cells)) { cells[i]++; }

NOH_ASK(Bank, int, loop, (Line, line)) {
  NOH_BEGIN(f, (noh_future(int), call), (int, total));
  self->looping = true;
  NOH_SET(f->call, Line_call(line, 1));
  NOH_PAR_AWAIT(fill(0, COUNT_OF(self->cells), self->cells));
  self->looping = false;
  NOH_AWAIT(f->total, f->call);
  return self->cells[63];
  NOH_END;
}

TEST(no_call_is_accepted_during_an_awaited_loop) {
  Bank bank = Bank_new();
  Line line = open_bank(bank);
  for (int i = 1; i <= 50; i++) {
    Line_call(line, 0);
    assert_answer(Bank_loop(bank, line), i);
  }
  assert_int_equal(stats_when_idle().calls, 100);
}

NOH_DO(Bank, serve_with_loops) {
  NOH_BEGIN(f);
  for (;;) {
    NOH_ALT(NOH_FOREVER, (Line, true, self->tally->lines));
    NOH_PAR_AWAIT(fill(0, COUNT_OF(self->cells), self->cells));
    NOH_ANSWER(Line, self->cells[0] - self->cells[63] + NOH_ARG(Line, value));
  }
  NOH_END;
}

TEST(an_accepted_call_lasts_across_an_awaited_loop) {
  Bank bank = Bank_new();
  Bank_serve_with_loops(bank);
  Bank_serve_with_loops(bank);
  noh_future(Line) opened = Bank_open(bank);
  assert_status(opened, NOH_OK);
  noh_future(int) calls[30];
  for (int i = 0; i < 30; i++)
    calls[i] = Line_call(NOH_VALUE(opened), i);
  for (int i = 0; i < 30; i++)
    assert_answer(calls[i], i);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      FRESH_TEST(an_alt_gives_the_arm_and_the_tag_of_a_dynamic_port),
      FRESH_TEST(a_port_travels_in_messages_calls_and_answers),
      FRESH_TEST(a_port_does_not_keep_its_actor_alive),
      FRESH_TEST(a_port_closes_once_nobody_has_it_and_no_call_waits),
      FRESH_TEST(a_closed_port_refuses_its_calls_and_leaves_the_rest_of_its_set),
      FRESH_TEST(a_port_moves_with_its_waiting_calls),
      FRESH_TEST(a_set_that_is_let_go_closes_its_ports),
      FRESH_TEST(a_failure_reaches_the_callers_of_dynamic_ports),
      FRESH_TEST(a_port_is_freed_once_however_its_ends_race),
      FRESH_TEST(a_port_outlasts_its_runtime),
      FRESH_TEST(an_alt_follows_objects_that_move_and_a_collected_set_closes),
      FRESH_TEST(an_alt_that_nobody_can_call_ends_an_actor_with_finalizable_objects),
      FRESH_TEST(an_actor_whose_guard_stays_false_is_collected_as_idle),
      FRESH_TEST(no_call_is_accepted_during_an_awaited_loop),
      FRESH_TEST(an_accepted_call_lasts_across_an_awaited_loop),
  };
  return RUN_TESTS(tests);
}
