/* A noh_child slot ties a child's life to the data that holds the slot. */
#include "family.h"

NOH_GC(Crate);
NOH_STRUCT(Crate, (noh_child(Kin), child));
NOH_STRUCT(Pair, (noh_child(Kin), children, 2));

NOH_ACTOR(Home);
NOH_STATE(Home, (noh_child(Kin), slots, 2), (Pair, pair), (Crate_gc, crate));

enum { TAKES, LEAVES, TAKES_AND_FAILS };
NOH_INIT(Home, (noh_child(Kin), child), (int, manner)) {
  if (manner != LEAVES)
    NOH_MOVE(self->slots[0], *child);
  if (manner == TAKES_AND_FAILS)
    noh_fail("x");
}
NOH_FINAL(Home) { note_end(NOH_NAME(Home_self(self)), noh_end_cause(), noh_end_reason()); }

static Home new_home(void) {
  return NOH_SPAWN(Home, &(noh_spawn_options){.name = "home"}, NOH_SLOT(noh_child(Kin)), LEAVES);
}

NOH_ASK(Home, Kin, fill, (int, slot), (noh_str, name), (Terms, terms)) {
  NOH_ADOPT_CHILD(self->slots[slot], spawn_kin(self, noh_str_data(name), terms));
  return NOH_CHILD_HANDLE(self->slots[slot]);
}

static Kin fill(Home home, int slot, const char *name, Terms terms) {
  Kin child = {0};
  assert_int_equal(NOH_WAIT(child, Home_fill(home, slot, noh_str_new(name), terms)), NOH_OK);
  return child;
}

/* Runs a block with an ordinary child, and then with an exclusive one. */
#define FOR_BOTH_KINDS(terms) \
  for (Terms kinds_[] = {{0}, {.exclusive = true}}, *terms = kinds_; terms < kinds_ + 2; terms++)

NOH_DO(Home, drop, (int, slot)) {
  NOH_DROP(self->slots[slot]);
  CHECK(NOH_IS_NULL(NOH_CHILD_HANDLE(self->slots[slot])));
  note("dropped");
}

TEST(dropping_or_overwriting_a_slot_kills_its_child_after_the_step) {
  FOR_BOTH_KINDS(terms) {
    Home home = new_home();
    noh_future(int) parked = Kin_park(fill(home, 0, "a", *terms), Gate_new(), 0);
    Kin second = fill(home, 0, "b", *terms);
    assert_events("a:owner");
    assert_status(parked, NOH_STOPPED);
    BEGET(second, "leaf", PLAIN);
    Home_drop(home, 0);
    assert_events("dropped leaf:owner b:owner");
  }
}

TEST(a_slot_keeps_its_child_and_may_outlast_it) {
  static Home home;
  NOH_SET(home, new_home());
  fill(home, 0, "a", (Terms){0});
  Kin_quit(fill(home, 1, "b", (Terms){0}));
  noh_step_end();
  assert_events("b:quit");
  Home_drop(home, 1);
  assert_events("dropped");
  NOH_SET(home, (Home){0});
  noh_step_end();
  assert_events("a:stopped home:unused");
}

NOH_DO(Home, shuffle) {
  NOH_MOVE(self->pair.children[1], self->slots[0]);
  NOH_MOVE(self->slots[0], self->slots[1]);
}
NOH_DO(Home, drop_pair) { NOH_DROP(self->pair); }

TEST(a_child_moves_inside_its_owner_and_goes_with_a_struct) {
  FOR_BOTH_KINDS(terms) {
    Home home = new_home();
    fill(home, 0, "a", *terms);
    fill(home, 1, "b", *terms);
    Home_shuffle(home);
    Home_drop(home, 1);
    assert_events("dropped");
    Home_drop_pair(home);
    assert_events("a:owner");
    Home_drop(home, 0);
    assert_events("dropped b:owner");
  }
}

NOH_DO(Home, frame, (Gate, gate)) {
  NOH_BEGIN(f, (noh_child(Kin), child));
  NOH_MOVE(f->child, self->slots[0]);
  NOH_AWAIT(Gate_wait(gate, 0));
  note("done");
  NOH_END;
}

TEST(a_child_in_a_frame_goes_with_the_behaviour) {
  FOR_BOTH_KINDS(terms) {
    Gate gate = Gate_new();
    Home home = new_home();
    fill(home, 0, "a", *terms);
    Home_frame(home, gate);
    assert_events("");
    open_gate(gate, 0, 0);
    assert_events("done a:owner");
    fill(home, 0, "b", *terms);
    Home_frame(home, gate);
    assert_events("");
    NOH_KILL(home);
    assert_events("b:owner home:killed");
  }
}

NOH_DO(Home, pack) {
  self->crate = NOH_NEW(self, Crate);
  NOH_MOVE(self->crate->child, self->slots[0]);
  noh_gc_collect(self);
}

TEST(a_child_in_a_collected_object_goes_with_that) {
  FOR_BOTH_KINDS(terms) {
    Home home = new_home();
    fill(home, 0, "a", *terms);
    Home_pack(home);
    assert_events("");
    fill(home, 0, "b", *terms);
    Home_pack(home);
    assert_events("a:owner");
    NOH_STOP(home, AGES);
    assert_events("b:stopped home:stopped");
  }
}

TEST(a_slot_survives_its_childs_restart) {
  Home home = new_home();
  make_fail(fill(home, 0, "a", (Terms){.policy = NOH_RESTART_ONE}), "x");
  assert_events("a:failed[x] +a");
  Home_drop(home, 0);
  assert_events("dropped a:owner");
}

NOH_ASK(Home, Home, bequeath, (int, manner)) {
  const char *why;
  return NOH_SPAWN(Home, &(noh_spawn_options){.name = "heir", .init_failure = &why},
                   &self->slots[0], manner);
}

static Home bequeath(Home home, int manner) {
  Home heir = {0};
  assert_int_equal(NOH_WAIT(heir, Home_bequeath(home, manner)), NOH_OK);
  return heir;
}

TEST(a_child_moved_into_a_new_actor_is_that_ones) {
  expect_runtime_status(NOH_FAILED);
  Home home = new_home();
  Kin child = fill(home, 0, "a", (Terms){0});
  bequeath(home, TAKES);
  NOH_KILL(home);
  assert_events("home:killed");
  make_fail(child, "x");
  assert_events("a:failed[x] heir:failed[x]");
}

TEST(a_child_goes_with_an_init_that_leaves_it_or_fails) {
  Home home = new_home();
  fill(home, 0, "a", (Terms){0});
  bequeath(home, LEAVES);
  assert_events("a:owner");
  fill(home, 0, "b", (Terms){0});
  bequeath(home, TAKES_AND_FAILS);
  assert_events("b:owner[x]");
}

/* The child fails during the loop, whose continuation comes before the report. */
NOH_PAR_RANGE(wait_for_failure, lo, hi) { stay_busy(); }
NOH_ASK(Home, Home, bequeath_late) {
  NOH_BEGIN(f);
  NOH_PAR_AWAIT(wait_for_failure(0, 1, 1));
  NOH_END;
  return NOH_SPAWN(Home, &(noh_spawn_options){.name = "heir"}, &self->slots[0], TAKES);
}

TEST(a_report_that_is_under_way_follows_the_child) {
  only_for_real();
  restart_runtime((noh_options){.workers = noh_get_stats().workers + 1});
  Home home = new_home();
  Kin child = fill(home, 0, "a", (Terms){.policy = NOH_RESTART_ONE, .restart_limit = 1});
  noh_future(Home) heir = Home_bequeath_late(home);
  wait_until_busy();
  assert_status(make_fail(child, "x"), NOH_FAILED);
  unblock();
  assert_status(heir, NOH_OK);
  assert_answer(NOH_KILL(home), NOH_CAUSE_KILLED);
  assert_answer(Kin_add(child, 1), 1);
  noh_wait_until_idle();
  take_journal();
  expect_runtime_status(NOH_FAILED);
  make_fail(child, "y");
  assert_events("a:failed[y] heir:failed[y]");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      FRESH_TEST(dropping_or_overwriting_a_slot_kills_its_child_after_the_step),
      FRESH_TEST(a_slot_keeps_its_child_and_may_outlast_it),
      FRESH_TEST(a_child_moves_inside_its_owner_and_goes_with_a_struct),
      FRESH_TEST(a_child_in_a_frame_goes_with_the_behaviour),
      FRESH_TEST(a_child_in_a_collected_object_goes_with_that),
      FRESH_TEST(a_slot_survives_its_childs_restart),
      FRESH_TEST(a_child_moved_into_a_new_actor_is_that_ones),
      FRESH_TEST(a_child_goes_with_an_init_that_leaves_it_or_fails),
      FRESH_TEST(a_report_that_is_under_way_follows_the_child),
  };
  return RUN_TESTS(tests);
}
