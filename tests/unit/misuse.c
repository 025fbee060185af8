/* Misuse is a panic that names the rule, the actor and the behaviour. */
#include "actor/fixtures.h"

#include "actor/outside.h"
#include "base/check.h"

#include <stdlib.h>

NOH_ACTOR(Fool);
NOH_STATE(Fool, (noh_str, text));
NOH_ASYNC(Fool, void, help) {}
NOH_ADDRESS(Bell);

static noh_runtime *runtime;
static noh_future(void) mains_future;
static noh_group(void) mains_group;

/* `self` is NULL on the plain thread. */
#define MISTAKE(name) static void name(Fool_state *self __attribute__((unused)))

MISTAKE(set_a_local) {
  noh_str local = {0};
  NOH_SET(local, noh_str_new("x"));
}
MISTAKE(let_on_state) { NOH_LET(self->text, noh_str_new("x")); }
MISTAKE(send_to_null) { Gate_stop((Gate){0}); }
MISTAKE(ask_null) { Gate_echo((Gate){0}, 1); }
MISTAKE(ring_null) { Bell_send((Bell){0}); }
MISTAKE(reply_to_null) { NOH_REPLY((noh_reply(void))NULL); }
MISTAKE(block) { NOH_WAIT(NOH_AFTER(0)); }
MISTAKE(wait_until_idle) { noh_wait_until_idle(); }
MISTAKE(shut_down) { noh_shutdown(); }
MISTAKE(stop_runtime_here) { noh_runtime_stop(runtime); }
MISTAKE(change_runtime) { noh_runtime_use(NULL); }
MISTAKE(fail_outside) { noh_fail("no actor"); }
MISTAKE(stop_outside) { noh_quit(); }
MISTAKE(call_helper) { Fool_help(self); }
MISTAKE(defer) { noh_defer(); }
MISTAKE(read_pending) { (void)NOH_VALUE(Gate_wait(Gate_new(), 0)); }
MISTAKE(read_cancelled) {
  noh_future(int) future = Gate_wait(Gate_new(), 0);
  NOH_CANCEL(future);
  (void)NOH_VALUE(future);
}
MISTAKE(use_mains_future) { NOH_CANCEL(mains_future); }
MISTAKE(use_mains_group) { NOH_GROUP_NEXT(mains_group); }
MISTAKE(combine_null) { NOH_ALL(NOH_AFTER(0), (noh_future(int))NULL); }
MISTAKE(leave_scope_open) { noh_scope_enter(); }
MISTAKE(close_outer_scope) {
  noh_scope outer = noh_scope_enter();
  noh_scope_enter();
  noh_scope_leave(outer);
}
MISTAKE(end_step_in_scope) {
  NOH_SCOPE { noh_step_end(); }
}
MISTAKE(shut_down_in_scope) {
  NOH_SCOPE { noh_shutdown(); }
}

static const noh_await_site site = {.file = __FILE__, .point = 1};

MISTAKE(await_in_scope) {
  static const noh_type frame = {.name = "frame"};
  NOH_SCOPE { noh_await(noh_frame_get(&frame), noh_yield(), &site); }
}
MISTAKE(await_with_no_frame) { noh_await(NULL, noh_after(AGES), &site); }
MISTAKE(await_in_a_strange_frame) {
  static const noh_frame frames[64];
  noh_await(&frames[32], noh_outside_done_(), &site);
}
MISTAKE(spawn_after_stop) {
  noh_runtime_stop(runtime);
  Gate_new();
}
MISTAKE(string_from_null) { noh_str_from(NULL, 3); }

enum place { THREAD, BEHAVIOUR, INIT, FINALIZER };

static const struct mistake {
  enum place place;
  void (*make)(Fool_state *self);
  const char *rule;
} mistakes[] = {
    {THREAD, set_a_local, "use NOH_LET"},
    {BEHAVIOUR, set_a_local, "use NOH_LET"},
    {INIT, set_a_local, "use NOH_LET"},
    {BEHAVIOUR, let_on_state, "use NOH_SET"},
    {THREAD, send_to_null, "stop was sent to a null handle"},
    {BEHAVIOUR, send_to_null, "stop was sent to a null handle"},
    {BEHAVIOUR, ask_null, "echo was sent to a null handle"},
    {THREAD, ring_null, "null"},
    {THREAD, reply_to_null, "the reply is null"},
    {BEHAVIOUR, block, "NOH_WAIT is for plain threads"},
    {INIT, block, "NOH_WAIT is for plain threads"},
    {BEHAVIOUR, wait_until_idle, "noh_wait_until_idle is for plain threads"},
    {BEHAVIOUR, shut_down, "noh_shutdown is for plain threads"},
    {BEHAVIOUR, change_runtime, "noh_runtime_use is for plain threads"},
    {BEHAVIOUR, stop_runtime_here, "cannot be stopped by one of its own actors"},
    {INIT, stop_runtime_here, "cannot be stopped by one of its own actors"},
    {THREAD, fail_outside, "noh_fail was called outside an actor"},
    {THREAD, stop_outside, "noh_quit was called outside an actor"},
    {THREAD, call_helper, "an actor that is not running here"},
    {FINALIZER, call_helper, "a finalizer cannot start the async helper help"},
    {BEHAVIOUR, defer, "only for a behaviour that answers"},
    {BEHAVIOUR, read_pending, "await it first"},
    {THREAD, read_cancelled, "it has none: cancelled"},
    {BEHAVIOUR, use_mains_future, "a future is Local"},
    {BEHAVIOUR, use_mains_group, "a group is Local"},
    {THREAD, combine_null, "the future is null"},
    {BEHAVIOUR, leave_scope_open, "scope still open"},
    {INIT, leave_scope_open, "scope still open"},
    {FINALIZER, leave_scope_open, "scope still open"},
    {THREAD, close_outer_scope, "innermost first"},
    {THREAD, end_step_in_scope, "noh_step_end was called inside a NOH_SCOPE"},
    {THREAD, shut_down_in_scope, "noh_shutdown was called inside a NOH_SCOPE"},
    {BEHAVIOUR, await_in_scope, "inside an open scope"},
    {BEHAVIOUR, await_with_no_frame, "needs the running behaviour's frame"},
    {BEHAVIOUR, await_in_a_strange_frame, "needs the running behaviour's frame"},
    {INIT, await_in_scope, "not for an init"},
    {THREAD, spawn_after_stop, "Gate was spawned after its runtime has stopped"},
    {THREAD, string_from_null, "made from NULL"},
};

static const struct mistake *chosen;

static void make_if_at(enum place place, Fool_state *self) {
  if (chosen->place == place)
    chosen->make(self);
}

NOH_INIT(Fool) { make_if_at(INIT, self); }
NOH_DO(Fool, blunder) { make_if_at(BEHAVIOUR, self); }
NOH_FINAL(Fool) { make_if_at(FINALIZER, self); }

CHILD(make_mistake) {
  chosen = &mistakes[strtoul(argument, NULL, 10)];
  noh_runtime_create(&(noh_options){.workers = 1}, &runtime);
  noh_runtime_use(runtime);
  mains_future = NOH_AFTER(AGES);
  mains_group = NOH_GROUP_NEW(void);
  make_if_at(THREAD, NULL);
  Fool_blunder(NOH_SPAWN(Fool, &(noh_spawn_options){.name = "fred"}));
  return (int)noh_runtime_destroy(runtime);
}

TEST(each_mistake_panics_with_its_rule_and_place) {
  const char *places[] = {
      "noh: panic: ", "\"fred\", behaviour blunder: ", "\"fred\", init: ", "\"fred\", finalizer: "};
  for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
    char index[24];
    snprintf(index, sizeof index, "%zu", i);
    child_result child = run_child(make_mistake, &(child_options){.argument = index});
    assert_panicked(child, mistakes[i].rule);
    assert_panicked(child, places[mistakes[i].place]);
  }
}

NOH_ASK(Gate, int, defer_twice) {
  NOH_DEFER();
  NOH_DEFER();
  return 0;
}
NOH_DO(Gate, let_on_frame) {
  NOH_BEGIN(f, (noh_str, text));
  NOH_LET(f->text, noh_str_new("x"));
  NOH_END;
}

CHILD(misuse_a_request) {
  if (*argument)
    Gate_let_on_frame(Gate_new());
  else
    Gate_defer_twice(Gate_new());
  return (int)noh_shutdown();
}

TEST(a_request_is_deferred_once_and_a_frame_refuses_let) {
  assert_panicked(run_child(misuse_a_request, NULL), "can be deferred once");
  assert_panicked(run_child(misuse_a_request, &(child_options){.argument = "frame"}),
                  "use NOH_SET");
}

CHILD(borrow_in_a_loop) {
  noh_str text = noh_str_new("x");
  for (int i = 0; i < 70000; i++) {
    if (strcmp(argument, "bare") == 0)
      noh_str_new("x");
    NOH_SCOPE {
      noh_str_new("x");
      if (strcmp(argument, "let") == 0)
        NOH_LET(text, text);
    }
  }
  return (int)noh_shutdown();
}

static void assert_warning(const char *loop, const char *advice) {
  child_result child = run_child(borrow_in_a_loop, &(child_options){.argument = loop});
  assert_exited(child, 0);
  if (NOH_CHECKED && advice)
    assert_contains(child.err, advice);
  else
    assert_string_equal(child.err, "");
}

TEST(a_checked_build_warns_of_a_thread_whose_borrows_only_grow) {
  assert_warning("bare", "NOH_SCOPE");
  assert_warning("let", "noh_step_end");
  assert_warning("scoped", NULL);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_mistake_panics_with_its_rule_and_place),
      cmocka_unit_test(a_request_is_deferred_once_and_a_frame_refuses_let),
      cmocka_unit_test(a_checked_build_warns_of_a_thread_whose_borrows_only_grow),
  };
  return RUN_TESTS(tests);
}
