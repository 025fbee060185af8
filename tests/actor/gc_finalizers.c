/* Finalizers, declared and implied, and the foreign types. */
#include "fixtures.h"

#include <stdlib.h>

/* What a Thing's finalizer does, beyond taking note of itself. */
enum habit { QUIET, READS, SENDS, ALLOCATES, REVIVES, REVIVES_NEXT, LITTERS, FAILS, STOPS };

static void close_word(char *word) {
  note("close-%s", word);
  free(word);
}
NOH_NATIVE(Word, char *, close_word);

struct anchor {
  struct anchor *itself;
};
static void end_anchor(struct anchor *anchor) {
  note(anchor->itself == anchor ? "anchor" : "adrift");
}
NOH_OPAQUE(Anchor, struct anchor, end_anchor);

NOH_ACTOR(Owner);
NOH_GC(Thing, end_thing);
NOH_STRUCT(Thing, (int, id), (enum habit, habit), (Thing_gc, next), (noh_str, text),
           (Owner_state *, owner));
NOH_GC(Holder);
NOH_STRUCT(Holder, (noh_str, text), (Gate, gate), (noh_reply(int), reply), (Word, word));
NOH_GC(Moored);
NOH_STRUCT(Moored, (Anchor, anchor));
NOH_GC_ARRAY(Words, Word);

NOH_STATE(Owner, (Thing_gc, head), (Word, word), (Anchor, anchor), (Holder_gc, holder),
          (Moored_gc, moored), (noh_str, text), (bool, living));
NOH_INIT(Owner) { self->living = true; }
NOH_FINAL(Owner) { note("final%s", self->head ? "+head" : ""); }
NOH_DO(Owner, ping) { note("ping"); }
NOH_DO(Owner, collect) { noh_gc_collect(self); }
NOH_DO(Owner, stop) { noh_quit(); }

NOH_DO(Owner, forget) {
  self->head = NULL;
  self->holder = NULL;
  self->moored = NULL;
}

NOH_DO(Owner, push, (int, id), (enum habit, habit), (noh_str, text)) {
  self->head = NOH_NEW(self, Thing, .id = id, .habit = habit, .next = self->head, .text = text,
                       .owner = self);
}

void end_thing(Thing *thing) {
  Owner_state *self = thing->owner;
  CHECK(noh_gc_state() == (self->living ? self : NULL));
  note("end%d%s", thing->id, noh_str_data(thing->text));
  if (thing->habit == READS)
    note("sees%d%s", thing->next->id, noh_str_data(thing->next->text));
  if (thing->habit == SENDS)
    Owner_ping(Owner_self(self));
  if (thing->habit == ALLOCATES)
    self->head = NOH_NEW(self, Thing, .id = 10 * thing->id, .owner = self);
  if (thing->habit == REVIVES)
    self->head = thing;
  if (thing->habit == REVIVES_NEXT)
    self->head = thing->next;
  if (thing->habit == LITTERS) {
    NOH_SET(self->text, thing->text);
    NOH_SET(thing->next->text, thing->text);
  }
  if (thing->habit == FAILS)
    noh_fail("in a finalizer");
  if (thing->habit == STOPS)
    noh_quit();
}

static const noh_str none;

static void drop_all(Owner owner) {
  Owner_forget(owner);
  Owner_collect(owner);
}

/* Makes an owner of things 1, 2 and 3, of which the second has the habit. */
static Owner owner_of_three(enum habit habit) {
  take_journal();
  Owner owner = Owner_new();
  for (int id = 1; id <= 3; id++)
    Owner_push(owner, id, id == 2 ? habit : QUIET, none);
  return owner;
}

TEST(the_unreached_are_finalized_once_newest_first) {
  Owner owner = owner_of_three(QUIET);
  Owner_collect(owner);
  assert_events("");
  drop_all(owner);
  assert_events("end3 end2 end1");
  Owner_collect(owner);
  Owner_stop(owner);
  assert_events("final");
}

NOH_ASK(Owner, uint64_t, held) { return noh_gc_get_stats(self).held; }
NOH_ASK(Owner, uint64_t, finalized) { return noh_gc_get_stats(self).finalized; }

NOH_ASK(Owner, void, count_down) {
  NOH_BEGIN(f, (uint64_t, held));
  self->head = NULL;
  noh_gc_collect(self);
  NOH_YIELD();
  f->held = noh_gc_get_stats(self).held;
  noh_gc_collect(self);
  NOH_YIELD();
  CHECK(noh_gc_get_stats(self).held < f->held);
  CHECK(noh_gc_get_stats(self).finalized == 2 && noh_gc_get_stats(self).finalizable == 0);
  NOH_END;
}

TEST(what_they_reach_is_kept_for_that_cycle_alone) {
  take_journal();
  Owner owner = Owner_new();
  Owner_push(owner, 1, QUIET, noh_str_new("a"));
  Owner_push(owner, 2, READS, noh_str_new("b"));
  Owner_count_down(owner);
  assert_events("end2b sees1a end1a");
}

NOH_DO(Owner, adopt, (noh_str, word)) {
  const char *before = self->word.pointer;
  NOH_ADOPT(self->word, strdup(noh_str_data(word)));
  note("over-%s", before ? before : "nothing");
}

TEST(at_death_they_follow_the_state) {
  Owner owner = owner_of_three(QUIET);
  Owner_adopt(owner, noh_str_new("state"));
  Owner_stop(owner);
  assert_events("over-nothing final+head close-state end3 end2 end1");
}

TEST(an_actor_that_is_let_go_or_left_at_shutdown_finalizes_them) {
  NOH_SCOPE { owner_of_three(SENDS); }
  assert_events("final+head end3 end2 end1");
  owner_of_three(QUIET);
  assert_int_equal(noh_runtime_stop(test_runtime()), NOH_OK);
  assert_string_equal(take_journal(), "final+head end3 end2 end1");
}

TEST(a_finalizer_may_send) {
  drop_all(owner_of_three(SENDS));
  assert_events("end3 end2 end1 ping");
}

TEST(a_finalizer_may_allocate) {
  Owner owner = owner_of_three(ALLOCATES);
  drop_all(owner);
  Owner_collect(owner);
  assert_events("end3 end2 end1");
  Owner_stop(owner);
  assert_events("final+head end20");
  Owner_stop(owner_of_three(ALLOCATES));
  assert_events("final+head end3 end2 end1 end20");
}

NOH_DO(Owner, rename, (noh_str, text)) {
  note("%d-was-\"%s\"", self->head->id, noh_str_data(self->head->text));
  NOH_SET(self->head->text, text);
}

TEST(a_stored_object_stays_but_is_not_finalized_again) {
  take_journal();
  Owner owner = Owner_new();
  noh_str text = noh_str_new("x");
  Owner_push(owner, 7, REVIVES, text);
  drop_all(owner);
  Owner_collect(owner);
  Owner_collect(owner);
  Owner_rename(owner, text);
  assert_events("end7x 7-was-\"\"");
  assert_int_equal(holders(text), 2);
  drop_all(owner);
  assert_events("");
  assert_int_equal(holders(text), 1);
}

NOH_DO(Owner, reverse) {
  self->head->next->next = self->head;
  self->head = self->head->next;
  self->head->next->next = NULL;
}

TEST(a_finalizer_finds_newer_objects_whole_too) {
  take_journal();
  Owner owner = Owner_new();
  Owner_push(owner, 1, READS, noh_str_new("a"));
  Owner_push(owner, 2, QUIET, noh_str_new("b"));
  Owner_reverse(owner);
  drop_all(owner);
  assert_events("end2b end1a sees2b");
}

NOH_DO(Owner, revive_twice, (noh_str, text)) {
  NOH_BEGIN(f);
  NOH_NEW(self, Thing, .id = 1, .habit = REVIVES, .owner = self);
  noh_gc_collect(self);
  NOH_YIELD();
  NOH_NEW(self, Thing, .id = 2, .habit = REVIVES_NEXT, .next = self->head, .owner = self);
  self->head = NULL;
  noh_gc_collect(self);
  NOH_YIELD();
  NOH_SET(self->head->text, text);
  noh_quit();
  NOH_END;
}

TEST(an_object_that_comes_back_twice_still_lets_its_fields_go) {
  take_journal();
  noh_str text = noh_str_new("x");
  Owner_revive_twice(Owner_new(), text);
  assert_events("end1 end2 final+head");
  assert_int_equal(holders(text), 1);
}

TEST(what_a_finalizer_stores_in_the_finalized_is_let_go) {
  noh_str text = noh_str_new("x");
  Owner owner = Owner_new();
  Owner_push(owner, 1, LITTERS, text);
  Owner_push(owner, 2, QUIET, none);
  Owner_reverse(owner);
  Owner_stop(owner);
  noh_wait_until_idle();
  assert_int_equal(holders(text), 1);
}

TEST(a_finalizer_that_fails_or_stops_ends_the_actor_and_spares_no_other) {
  expect_runtime_status(NOH_FAILED);
  Owner owner = owner_of_three(FAILS);
  drop_all(owner);
  assert_int_equal(NOH_WAIT(Owner_held(owner)), NOH_FAILED);
  assert_events("end3 end2 final end1");
  assert_contains(runtime_log(), ", finalizer: in a finalizer");
  Owner_stop(owner_of_three(FAILS));
  assert_events("final+head end3 end2 end1");
  drop_all(owner_of_three(STOPS));
  assert_events("end3 end2 end1 final");
}

NOH_ASK(Owner, int, hold, (noh_str, text), (Gate, gate)) {
  self->holder = NOH_NEW(self, Holder, .text = text, .gate = gate, .reply = NOH_DEFER());
  NOH_ADOPT(self->holder->word, strdup("held"));
  return 0;
}

TEST(counted_and_native_fields_imply_a_finalizer) {
  take_journal();
  Owner owner = Owner_new();
  noh_str text = noh_str_new("x");
  noh_future(int) answer = Owner_hold(owner, text, (Gate){0});
  NOH_SCOPE {
    Owner_hold(owner, text, Gate_new());
    Owner_collect(owner);
  }
  assert_events("close-held");
  assert_int_equal(NOH_WAIT(answer), NOH_UNANSWERED);
  assert_int_equal(holders(text), 2);
  assert_int_equal(noh_get_stats().finalized, 0);
  drop_all(owner);
  assert_events("close-held");
  assert_int_equal(holders(text), 1);
  assert_int_equal(noh_get_stats().finalized, 1);
}

NOH_ASK(Owner, void, shuffle) {
  NOH_BEGIN(f, (Word, word), (Words_gc, words));
  f->words = Words_new(self, 3);
  NOH_ADOPT(f->words->items[0], strdup("item"));
  NOH_MOVE(f->word, self->word);
  NOH_MOVE(f->word, f->word);
  CHECK(!self->word.pointer);
  noh_gc_collect(self);
  NOH_YIELD();
  note("has-%s", f->word.pointer);
  NOH_END;
}

TEST(a_native_pointer_has_one_owner_at_a_time) {
  take_journal();
  Owner owner = Owner_new();
  Owner_adopt(owner, noh_str_new("a"));
  Owner_adopt(owner, noh_str_new("b"));
  assert_events("over-nothing over-a close-a");
  assert_int_equal(NOH_WAIT(Owner_shuffle(owner)), NOH_OK);
  Owner_collect(owner);
  assert_events("has-b close-b close-item");
}

NOH_DO(Owner, moor) {
  self->anchor.value.itself = &self->anchor.value;
  self->moored = NOH_NEW(self, Moored);
  self->moored->anchor.value.itself = &self->moored->anchor.value;
  NOH_NEW(self, Moored); /* never set up, so never destroyed */
}

TEST(an_opaque_struct_never_moves) {
  take_journal();
  Owner owner = Owner_new();
  Owner_moor(owner);
  Owner_collect(owner);
  drop_all(owner);
  Owner_stop(owner);
  assert_events("anchor final anchor");
}

static bool is_alone(void *text) { return holders(*(noh_str *)text) == 1; }

/* The message that makes the garbage allocates nothing. */
TEST(an_idle_actor_is_collected) {
  Owner owner = Owner_new();
  noh_str text = noh_str_new("x");
  Owner_push(owner, 1, QUIET, text);
  Owner_forget(owner);
  assert_true(eventually(is_alone, &text));
  assert_answer(Owner_finalized(owner), 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RUNTIME_TEST(the_unreached_are_finalized_once_newest_first),
      RUNTIME_TEST(what_they_reach_is_kept_for_that_cycle_alone),
      RUNTIME_TEST(at_death_they_follow_the_state),
      RUNTIME_TEST(an_actor_that_is_let_go_or_left_at_shutdown_finalizes_them),
      RUNTIME_TEST(a_finalizer_may_send),
      RUNTIME_TEST(a_finalizer_may_allocate),
      RUNTIME_TEST(a_stored_object_stays_but_is_not_finalized_again),
      RUNTIME_TEST(a_finalizer_finds_newer_objects_whole_too),
      RUNTIME_TEST(an_object_that_comes_back_twice_still_lets_its_fields_go),
      RUNTIME_TEST(what_a_finalizer_stores_in_the_finalized_is_let_go),
      RUNTIME_TEST(a_finalizer_that_fails_or_stops_ends_the_actor_and_spares_no_other),
      RUNTIME_TEST(counted_and_native_fields_imply_a_finalizer),
      RUNTIME_TEST(a_native_pointer_has_one_owner_at_a_time),
      RUNTIME_TEST(an_opaque_struct_never_moves),
      RUNTIME_TEST(an_idle_actor_is_collected),
  };
  return RUN_TESTS(tests);
}
