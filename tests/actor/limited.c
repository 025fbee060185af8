/* Limited values: moved inside an actor, and into a new one. */
#include "actor/fixtures.h"

#include <stdlib.h>

static void close_token(char *name) {
  note("-%s", name);
  free(name);
}

NOH_NATIVE(Token, char *, close_token);
NOH_STRUCT(Kit, (Token, token), (noh_str, label), (noh_child(Gate), gate));

static Token *token_named(const char *name) {
  Token *token = NOH_SLOT(Token);
  NOH_ADOPT(*token, strdup(name));
  return token;
}

enum conduct { KEEPS, LEAVES, FAILS_FIRST, KEEPS_AND_FAILS, HANDS_ON };

NOH_ACTOR(Holder);
NOH_STATE(Holder, (Token, token), (Holder, next));
NOH_INIT(Holder, (noh_str, label), (Token, token), (enum conduct, conduct)) {
  note("%s", noh_str_data(label));
  if (conduct == KEEPS || conduct == KEEPS_AND_FAILS)
    NOH_MOVE(self->token, *token);
  if (conduct == FAILS_FIRST || conduct == KEEPS_AND_FAILS)
    noh_fail("no");
  if (conduct == HANDS_ON)
    NOH_SET(self->next, Holder_new(label, token, KEEPS));
}
NOH_DO(Holder, show) { note("has %s", self->token.pointer); }
NOH_DO(Holder, drop) {
  const char *name = self->token.pointer;
  NOH_SCOPE { NOH_DROP(self->token); }
  CHECK(!self->token.pointer);
  note("dropped %s", name);
}
NOH_DO(Holder, pass_on) {
  NOH_BEGIN(f, (Token, token));
  NOH_MOVE(f->token, self->token);
  NOH_YIELD();
  NOH_SET(self->next, Holder_new(noh_str_new("next"), &f->token, KEEPS));
  CHECK(!f->token.pointer && !self->token.pointer);
  Holder_show(self->next);
  NOH_END;
}

TEST(a_spawn_empties_its_source) {
  NOH_SCOPE {
    Token *token = token_named("a");
    Holder holder = Holder_new(noh_str_new("first"), token, KEEPS);
    assert_null(token->pointer);
    Holder_pass_on(holder);
    assert_events("first next has a");
  }
  assert_events("-a");
}

TEST(what_an_init_leaves_is_destroyed_once) {
  static const enum conduct conducts[] = {LEAVES, FAILS_FIRST, KEEPS_AND_FAILS};
  for (size_t i = 0; i < COUNT_OF(conducts); i++) {
    NOH_SCOPE {
      const char *failure;
      noh_str label = noh_str_new("init");
      NOH_SPAWN(Holder, &(noh_spawn_options){.init_failure = &failure}, label, token_named("a"),
                conducts[i]);
      assert_int_equal(failure != NULL, conducts[i] != LEAVES);
      assert_int_equal(holders(label), 1);
      assert_events("init -a");
    }
    assert_events("");
  }
}

TEST(an_init_hands_its_parameter_on) {
  NOH_SCOPE {
    Holder_new(noh_str_new("init"), token_named("a"), HANDS_ON);
    assert_events("init init");
  }
  assert_events("-a");
}

TEST(what_is_dropped_lasts_until_the_step_ends) {
  Holder_drop(Holder_new(noh_str_new("init"), token_named("a"), KEEPS));
  assert_events("init dropped a -a");
}

TEST(a_slot_ends_with_its_scope) {
  NOH_SCOPE { token_named("a"); }
  assert_events("-a");
}

NOH_GC(Kit);
NOH_ACTOR(Keeper);
NOH_STATE(Keeper, (Kit_gc, kit));
NOH_INIT(Keeper, (Kit, kit)) {
  self->kit = NOH_NEW(self, Kit);
  NOH_MOVE(*self->kit, *kit);
}
NOH_ASK(Keeper, bool, take_out) {
  NOH_BEGIN(f, (noh_child(Gate), gate));
  NOH_MOVE(f->gate, self->kit->gate);
  NOH_YIELD();
  return NOH_IS_NULL(self->kit->gate) && !NOH_IS_NULL(f->gate);
  NOH_END;
}

TEST(a_struct_moves_with_all_that_it_holds) {
  Kit *kit = NOH_SLOT(Kit);
  NOH_SCOPE { NOH_SET(kit->label, noh_str_new("label")); }
  noh_str label = kit->label;
  NOH_SCOPE {
    NOH_MOVE(kit->token, *token_named("a"));
    Keeper keeper = Keeper_new(kit);
    assert_true(!kit->token.pointer && NOH_IS_NULL(kit->label));
    assert_answer(Keeper_take_out(keeper), false);
  }
  assert_events("-a");
  CHECK_TEXT(label, "label");
}

NOH_ACTOR(Log);
NOH_STATE(Log);
NOH_INIT(Log) {}
NOH_DO(Log, write, (noh_str, line)) { note("%s", noh_str_data(line)); }
NOH_FINAL(Log) { note("end"); }

static void hang_up(void *line) {
  Log log = NOH_FROM_POINTER(Log, line);
  Log_write(log, noh_str_new("goodbye"));
  NOH_RELEASE(log);
}

NOH_NATIVE(Line, void *, hang_up);

TEST(a_destructor_may_send_and_let_go) {
  Line *line = NOH_SLOT(Line);
  NOH_SCOPE {
    Log log = Log_new();
    NOH_RETAIN(log);
    NOH_ADOPT(*line, NOH_TO_POINTER(log));
  }
  NOH_DROP(*line);
  assert_events("");
  noh_step_end();
  assert_events("goodbye end");
}

CHILD(spawn_from_a_copy) {
  Token copy = *token_named("a");
  Holder_new(noh_str_new(""), &copy, KEEPS);
  return 0;
}

CHILD(spawn_from_null) {
  Holder_new(noh_str_new(""), NULL, KEEPS);
  return 0;
}

CHILD(drop_a_copy) {
  Token copy = *token_named("a");
  NOH_DROP(copy);
  return 0;
}

TEST(only_an_owner_can_give) {
  assert_panicked(run_child(spawn_from_a_copy, NULL), "a Token was moved from a local variable");
  assert_panicked(run_child(spawn_from_null, NULL), "a Token was moved from NULL");
  assert_panicked(run_child(drop_a_copy, NULL), "NOH_DROP on a local variable");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RUNTIME_TEST(a_spawn_empties_its_source),
      RUNTIME_TEST(what_an_init_leaves_is_destroyed_once),
      RUNTIME_TEST(an_init_hands_its_parameter_on),
      RUNTIME_TEST(what_is_dropped_lasts_until_the_step_ends),
      RUNTIME_TEST(a_slot_ends_with_its_scope),
      RUNTIME_TEST(a_struct_moves_with_all_that_it_holds),
      RUNTIME_TEST(a_destructor_may_send_and_let_go),
      cmocka_unit_test(only_an_owner_can_give),
  };
  return RUN_TESTS(tests);
}
