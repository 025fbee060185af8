/* Misuse of ports, offers and streams is a panic that names the rule. */
#include "actor/fixtures.h"

#include <stdlib.h>

NOH_PORT_TYPE(Line, int);
NOH_STREAM(Ints, int);

NOH_ACTOR(Fool);
NOH_STATE(Fool, (noh_port_set(Line), lines), (Line, line));
NOH_PORT(Fool, int, a, (int, value));
NOH_PORT(Fool, int, b, (int, value));

/* Another actor's. */
static noh_port_set(Line) foreign_set;
static Line foreign_line;

/* `self` is NULL on the plain thread. */
#define MISTAKE(name) static void name(Fool_state *self __attribute__((unused)))

MISTAKE(make_set) { NOH_PORT_SET_NEW(Line); }
MISTAKE(name_fixed_port) { NOH_PORT_CLOSE(NOH_FIXED_PORT(Fool_a), NULL); }
MISTAKE(open_in_null) { NOH_PORT_OPEN((noh_port_set(Line))NULL, 0); }
MISTAKE(open_in_foreign) { NOH_PORT_OPEN(foreign_set, 0); }
MISTAKE(move_to_foreign) { NOH_PORT_MOVE(self->line, foreign_set); }
MISTAKE(move_foreign) { NOH_PORT_MOVE(foreign_line, self->lines); }
MISTAKE(move_fixed) { noh_port_move(NOH_FIXED_PORT(Fool_a), NOH_TO_POINTER(self->lines)); }
MISTAKE(close_foreign) { NOH_PORT_CLOSE(foreign_line, NULL); }
MISTAKE(count_foreign) { NOH_PORT_WAITING(foreign_line); }
MISTAKE(close_null) { NOH_PORT_CLOSE((Line){0}, NULL); }
MISTAKE(call_null) { Line_call((Line){0}); }
MISTAKE(call_null_handle) { Fool_a((Fool){0}, 1); }
MISTAKE(read_arm) { note("%d", NOH_ARM()); }
MISTAKE(read_other_argument) { note("%d", NOH_ARG(Fool_b, value)); }
MISTAKE(answer_other) { NOH_ANSWER(Fool_b, 1); }
MISTAKE(answer_twice) {
  NOH_ANSWER(Fool_a, 1);
  NOH_ANSWER(Fool_a, 2);
}
MISTAKE(defer_answered) {
  NOH_ANSWER(Fool_a, 1);
  NOH_DEFER_CALL(Fool_a);
}
NOH_ASYNC(Fool, void, alt_without_arms) {
  static const noh_alt_site site = {.await = {.file = __FILE__, .point = 1}};
  static const noh_type frame = {.name = "frame"};
  noh_alt(noh_frame_get(&frame), &site, 0, 0, NULL);
}

MISTAKE(alt_without_arms) { Fool_alt_without_arms(self); }

NOH_ASYNC(Fool, void, wait_on_foreign) {
  NOH_BEGIN(f);
  Line_call(self->line);
  NOH_ALT(0, (Line, true, foreign_set));
  NOH_END;
}
MISTAKE(wait_on_foreign) { Fool_wait_on_foreign(self); }

NOH_PAR_EACH(offer_each, i, (Gate, gate)) { NOH_TRY_SEND(Gate_stop, gate); }
NOH_PAR_EACH(call_each, i, (Line, line)) { Line_call(line); }
MISTAKE(offer_in_loop) { offer_each(0, 1, Gate_new()); }
MISTAKE(call_in_loop) { call_each(0, 1, foreign_line); }
MISTAKE(offer_to_null) { NOH_TRY_SEND(Gate_stop, (Gate){0}); }
MISTAKE(end_outer_offer) {
  noh_offer outer, inner;
  noh_offer_begin(&outer, NULL, false);
  noh_offer_begin(&inner, NULL, false);
  noh_offer_end(&outer);
}

MISTAKE(no_capacity) { Ints_new(0); }
MISTAKE(huge_capacity) { Ints_new((size_t)UINT32_MAX + 1); }
MISTAKE(put_to_null) { Ints_put((Ints_sender){0}, 1); }
MISTAKE(get_from_null) { Ints_get((Ints_receiver){0}); }
MISTAKE(close_null_end) { Ints_close((Ints_sender){0}); }
MISTAKE(put_to_receiver) { noh_stream_put(NOH_TO_POINTER(Ints_new(1).receiver), &(int){1}); }
MISTAKE(get_from_sender) { noh_stream_get(NOH_TO_POINTER(Ints_new(1).sender)); }

enum place { THREAD, BEHAVIOUR, ACCEPTED, TIMED_OUT, FINALIZER };

static const struct mistake {
  enum place place;
  void (*make)(Fool_state *self);
  const char *rule;
} mistakes[] = {
    {THREAD, make_set, "a port set is only for an actor"},
    {FINALIZER, make_set, "not for its finalizer"},
    {THREAD, name_fixed_port, "a fixed port is only for an actor"},
    {BEHAVIOUR, open_in_null, "the port set is null: make one with NOH_PORT_SET_NEW"},
    {BEHAVIOUR, open_in_foreign, "a port set is Local"},
    {BEHAVIOUR, move_to_foreign, "a port set is Local"},
    {BEHAVIOUR, wait_on_foreign, "a port set is Local"},
    {BEHAVIOUR, move_foreign, "moving a port is only for the actor that owns"},
    {BEHAVIOUR, move_fixed, "a fixed port cannot be moved"},
    {BEHAVIOUR, close_foreign, "closing a port is only for the actor that owns"},
    {THREAD, count_foreign, "is only for the actor that owns"},
    {BEHAVIOUR, close_null, "was given a null port"},
    {THREAD, call_null, "Line was called on a null port"},
    {THREAD, call_null_handle, "a was sent to a null handle"},
    {THREAD, read_arm, "there is no accepted call here"},
    {BEHAVIOUR, read_arm, "there is no accepted call here"},
    {ACCEPTED, read_other_argument, "did not accept a call on b"},
    {ACCEPTED, answer_other, "did not accept a call on b"},
    {TIMED_OUT, answer_twice, "did not accept a call on a"},
    {ACCEPTED, answer_twice, "answered or deferred already"},
    {ACCEPTED, defer_answered, "answered or deferred already"},
    {BEHAVIOUR, alt_without_arms, "from 1 to 64 arms"},
    {THREAD, offer_in_loop, "cannot stand in a parallel loop"},
    {THREAD, call_in_loop, "parallel loop"},
    {THREAD, offer_to_null, "stop was sent to a null handle"},
    {THREAD, end_outer_offer, "offers end innermost first"},
    {THREAD, no_capacity, "capacity is from 1 to 2^32 - 1, not 0"},
    {THREAD, huge_capacity, "capacity is from 1 to 2^32 - 1"},
    {THREAD, put_to_null, "sending end of a stream, and was given a null one"},
    {THREAD, get_from_null, "receiving end of a stream, and was given a null one"},
    {THREAD, close_null_end, "a null end of a stream was closed"},
    {THREAD, put_to_receiver, "sending end of a stream, and was given the other"},
    {THREAD, get_from_sender, "receiving end of a stream, and was given the other"},
};

static const struct mistake *chosen;

static void make_if_at(enum place place, Fool_state *self) {
  if (chosen->place == place)
    chosen->make(self);
}

NOH_INIT(Fool) {
  NOH_SET(self->lines, NOH_PORT_SET_NEW(Line));
  NOH_SET(self->line, NOH_PORT_OPEN(self->lines, 0));
  if (!foreign_set) {
    NOH_SET(foreign_set, self->lines);
    NOH_SET(foreign_line, self->line);
  }
}
NOH_FINAL(Fool) { make_if_at(FINALIZER, self); }
NOH_DO(Fool, blunder) {
  NOH_BEGIN(f);
  make_if_at(BEHAVIOUR, self);
  Fool_a(Fool_self(self), 1);
  NOH_ALT(0, (Fool_a), (Fool_b));
  make_if_at(ACCEPTED, self);
  NOH_ALT(0, (Fool_a), (Fool_b));
  make_if_at(TIMED_OUT, self);
  NOH_END;
}

CHILD(make_mistake) {
  chosen = &mistakes[strtoul(argument, NULL, 10)];
  noh_configure(&(noh_options){.workers = 1});
  Fool_new();
  make_if_at(THREAD, NULL);
  Fool_blunder(Fool_new());
  noh_wait_until_idle();
  return (int)noh_shutdown();
}

TEST(each_mistake_panics_with_its_rule) {
  for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
    char index[24];
    snprintf(index, sizeof index, "%zu", i);
    assert_panicked(run_child(make_mistake, &(child_options){.argument = index}), mistakes[i].rule);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_mistake_panics_with_its_rule)};
  return RUN_TESTS(tests);
}
