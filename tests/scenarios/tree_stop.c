/* tree-stop: the root of a large tree is ended while its members spawn and fail. Each clean-up runs
 * once, with a reason and before its owner's, and none survives. */
#include "fixtures/scenario.h"

#include <stdlib.h>
#include <string.h>

enum { FAN = 4, ROOT = 1 };

/* One for each run of an init, from ROOT up. */
static struct life {
  size_t owner, ended_at;
  unsigned ends;
} * lives;

static shared_count life_count, ticks, failures;

static size_t tree_size(void) { return scaled(SLOWED ? 1000 : 10000, 10000); }
static size_t most_lives(void) { return 10 * tree_size(); }

NOH_ACTOR(Member);
NOH_STATE(Member, (size_t, life), (test_random, random), (Member, children, FAN), (Member, guest));
NOH_INIT(Member, (size_t, owner)) {
  self->life = count_up(&life_count);
  self->random = random_stream(self->life);
  lives[self->life].owner = owner;
}
NOH_FINAL(Member) {
  bool after_failure = strcmp(noh_end_reason(), "as planned") == 0;
  CHECK(after_failure || strcmp(noh_end_reason(), noh_cause_name(noh_end_cause())) == 0);
  CHECK(after_failure || noh_end_cause() != NOH_CAUSE_FAILED);
  lives[self->life].ends++;
  lives[self->life].ended_at = count_up(&ticks);
}

static Member spawn_child(Member_state *self, noh_policy policy) {
  noh_supervision supervision = {.policy = policy, .back_off = -1, .quiet = true};
  noh_spawn_options options = {
      .owner = self, .supervision = &supervision, .exclusive = random_below(&self->random, 4) == 0};
  return NOH_SPAWN(Member, &options, self->life);
}

void Member_grow(Member member, size_t below);
NOH_DO(Member, grow, (size_t, below)) {
  for (size_t i = 0; i < FAN && i < below; i++) {
    NOH_SET(self->children[i], spawn_child(self, i % 2 ? NOH_RESTART_ONE : NOH_TOLERATE));
    Member_grow(self->children[i], (below - i - 1) / FAN);
  }
}

NOH_DO(Member, fail) {
  count_up(&failures);
  noh_fail("as planned");
}

/* It goes on through the stop, so that a member spawns and loses children while it closes. */
NOH_DO(Member, churn) {
  NOH_BEGIN(f, (int, round));
  for (; f->round < 2; f->round++) {
    NOH_SET(self->guest, spawn_child(self, (noh_policy)(1 + random_below(&self->random, 3))));
    if (random_below(&self->random, 2))
      Member_fail(self->guest);
    NOH_YIELD();
  }
  NOH_END;
}

/* A member that asks to stop its ancestor holds its mailbox shut for the answer. */
NOH_DO(Member, topple, (Member, root)) {
  NOH_BEGIN(f);
  NOH_AWAIT_HOLDING(NOH_STOP(root, NOH_FOREVER));
  NOH_END;
}

void Member_stir(Member member, Member root, bool topples);
NOH_DO(Member, stir, (Member, root), (bool, topples)) {
  Member_churn(Member_self(self));
  for (size_t i = 0; i < FAN && !NOH_IS_NULL(self->children[i]); i++)
    Member_stir(self->children[i], root, topples);
  if (topples && NOH_IS_NULL(self->children[0]))
    Member_topple(Member_self(self), root);
  if (self->life != ROOT && random_below(&self->random, 16) == 0)
    Member_fail(Member_self(self));
}

static Member stirred_tree(bool topples) {
  lives = calloc(most_lives(), sizeof *lives);
  assert_non_null(lives);
  count_set(&life_count, 0), count_set(&failures, 0);
  Member root = Member_new(0);
  Member_grow(root, tree_size() - 1);
  noh_wait_until_idle();
  assert_int_equal(count_of(&life_count), tree_size());
  Member_stir(root, root, topples);
  return root;
}

static void assert_all_ended_in_order(void) {
  for (size_t life = ROOT; life <= count_of(&life_count); life++) {
    assert_int_equal(lives[life].ends, 1);
    assert_true(life == ROOT || lives[life].ended_at < lives[lives[life].owner].ended_at);
  }
  assert_int_equal(noh_get_stats().finalized, noh_get_stats().spawned);
  free(lives);
}

static void end_stirred_tree(bool kills) {
  Member root = stirred_tree(false);
  assert_true(count_reaches(&failures, 1));
  noh_cause cause = 0;
  assert_int_equal(NOH_WAIT(cause, kills ? NOH_KILL(root) : NOH_STOP(root, NOH_FOREVER)), NOH_OK);
  assert_int_equal(cause, kills ? NOH_CAUSE_KILLED : NOH_CAUSE_STOPPED);
  assert_all_ended_in_order();
}

static void a_stop_leaves_nobody(void **state) {
  (void)state;
  end_stirred_tree(false);
}

static void a_kill_leaves_nobody(void **state) {
  (void)state;
  end_stirred_tree(true);
}

static void leaves_may_stop_the_root(void **state) {
  (void)state;
  stirred_tree(true);
  noh_wait_until_idle();
  assert_all_ended_in_order();
}

int main(void) {
  const struct CMUnitTest tests[] = {
      EACH_WORKERS_TEST(a_stop_leaves_nobody),
      EACH_WORKERS_TEST(a_kill_leaves_nobody),
      EACH_WORKERS_TEST(leaves_may_stop_the_root),
  };
  return RUN_TESTS(tests);
}
