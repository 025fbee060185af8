/* An exclusive child never runs beside its ancestors, but does beside its siblings. */
#include "family.h"

#define EXCLUSIVE .exclusive = true

/* A root, three children, and two children of the first of those. */
enum { RANKS = 6, TOP = 0 };
static int owner_of(int rank) { return rank == TOP ? -1 : rank / 4; }

/* Sequentially consistent, so of two that overlap at least one sees the other. */
static atomic_int inside[RANKS];
static atomic_size_t steps[RANKS], with_ancestor, with_sibling;
static atomic_bool enough;

static bool is_above(int high, int low) {
  while (low > high)
    low = owner_of(low);
  return low == high;
}

/* It sleeps at times, so that overlaps need no second processor. */
static void work(int rank, size_t step) {
  inside[rank]++;
  if (step % 8 == 0)
    noh__os_sleep(NOH_US(20));
  for (int other = 0; other < RANKS; other++) {
    if (other == rank || inside[other] == 0)
      continue;
    with_ancestor += is_above(other, rank) || is_above(rank, other);
    with_sibling += owner_of(other) == owner_of(rank);
  }
  inside[rank]--;
}

NOH_PAR_RANGE(work_in_passes, lo, hi, (int, rank)) { work(rank, 4 * lo); }

NOH_ACTOR(Rank);
NOH_STATE(Rank, (int, rank), (size_t, count), (size_t, copy), (Rank, children, RANKS));
Rank Rank_new(int rank);
NOH_INIT(Rank, (int, rank)) {
  self->rank = rank;
  for (int child = 0; child < RANKS; child++)
    if (owner_of(child) == rank)
      NOH_SET(self->children[child],
              NOH_SPAWN(Rank, &(noh_spawn_options){.owner = self, EXCLUSIVE}, child));
}

/* Its mailbox is never empty, so only the latches' rules make it give way. */
void Rank_go_on(Rank rank);
NOH_DO(Rank, go_on) {
  NOH_BEGIN(f);
  self->count++;
  if (self->rank != TOP)
    CHECK_EQUAL(NOH_ANCESTOR(Rank, copy), NOH_ANCESTOR(Rank, count));
  work(self->rank, self->count);
  if (self->count % 16 == 3)
    work_in_passes(0, 4, 1, self->rank);
  self->copy = self->count;
  if (!enough)
    Rank_go_on(Rank_self(self));
  steps[self->rank]++;
  if (self->count % 16 == 7)
    NOH_PAR_AWAIT(work_in_passes(0, 4, 1, self->rank));
  NOH_END;
}

void Rank_start(Rank rank);
NOH_DO(Rank, start) {
  Rank_go_on(Rank_self(self));
  for (int child = 0; child < RANKS; child++)
    if (owner_of(child) == self->rank)
      Rank_start(self->children[child]);
}

static bool all_have_had_their_share(void *side_by_side) {
  for (int rank = 0; rank < RANKS; rank++)
    if (steps[rank] < scaled(200, 20000))
      return false;
  return with_sibling > 0 || !*(bool *)side_by_side;
}

TEST(busy_actors_overlap_with_siblings_alone_and_none_starves) {
  only_for_real();
  bool side_by_side = noh_get_stats().workers > 1;
  Rank_start(Rank_new(TOP));
  bool shared = eventually(all_have_had_their_share, &side_by_side);
  enough = true;
  noh_wait_until_idle();
  printf("%zu overlaps with an ancestor, %zu with a sibling\n", with_ancestor, with_sibling);
  assert_true(shared);
  assert_int_equal(with_ancestor, 0);
}

static void add_a_worker(void) {
  restart_runtime((noh_options){.workers = noh_get_stats().workers + 1});
}

TEST(it_reaches_up_only_through_exclusive_links) {
  add_a_worker();
  Kin top = ROOT("top"), root = BEGET(top, "root", PLAIN), mid = BEGET(root, "mid", EXCLUSIVE);
  Kin leaf = BEGET(mid, "leaf", EXCLUSIVE), loose = BEGET(leaf, "loose", PLAIN);
  Kin uncle = BEGET(root, "uncle", EXCLUSIVE);
  noh_wait_until_idle();
  block(leaf);
  assert_status(NOH_ALL(Kin_add(top, 1), Kin_add(loose, 1), Kin_add(uncle, 1)), NOH_OK);
  noh_future(int) kept_out[] = {Kin_add(mid, 1), Kin_add(root, 1)};
  assert_answer(Kin_add(top, 1), 2);
  assert_true(NOH_STATUS(kept_out[0]) == NOH_PENDING && NOH_STATUS(kept_out[1]) == NOH_PENDING);
  unblock();
  assert_status(NOH_ALL_OF(kept_out, 2), NOH_OK);
}

TEST(it_ends_at_every_await_also_a_holding_one) {
  Gate gate = Gate_new();
  Kin root = ROOT("root"), child = BEGET(root, "child", EXCLUSIVE);
  Kin_hold(child, gate, 0);
  assert_answer(Kin_add(root, 1), 1);
  open_gate(gate, 0, 1);
  Kin_hold(root, gate, 1);
  assert_answer(Kin_add(child, 1), 1);
  open_gate(gate, 1, 2);
  assert_events("1 2");
}

NOH_DO(Kin, kill, (Kin, whom)) {
  noh_future(noh_cause) ended = NOH_KILL(whom);
  note(NOH_STATUS(ended) == NOH_OK ? "confirmed" : "pending");
}

TEST(an_owner_ends_a_subtree_within_its_call) {
  Kin root = ROOT("root"), mid = BEGET(root, "mid", EXCLUSIVE, .policy = NOH_RESTART_ONE);
  Kin old = BEGET(mid, "old", EXCLUSIVE);
  BEGET(old, "leaf", EXCLUSIVE);
  noh_future(int) held = Kin_hold(BEGET(mid, "young", EXCLUSIVE), Gate_new(), 0);
  noh_wait_until_idle();
  Kin_kill(root, mid);
  Kin_kill(root, mid);
  assert_events("young:owner leaf:owner old:owner mid:killed confirmed confirmed");
  assert_status(held, NOH_STOPPED);
  assert_status(Kin_add(old, 1), NOH_STOPPED);
}

TEST(a_child_with_ordinary_children_is_finalized_after_them) {
  add_a_worker();
  Kin root = ROOT("root"), mid = BEGET(root, "mid", EXCLUSIVE);
  block(BEGET(mid, "loose", PLAIN));
  Kin_kill(root, mid);
  wait_for_event("pending");
  Kin_say(mid, 1);
  unblock();
  assert_events("pending loose:owner mid:killed");
}

NOH_STRUCT(Limits, (int, sizes, 3));
NOH_ACTOR(Shop);
NOH_STATE(Shop, (noh_str, sign), (Limits, limits));

static void read_sign(void) {
  noh_str sign = NOH_ANCESTOR(Shop, sign);
  CHECK_TEXT(sign, "open");
}

NOH_ACTOR(Clerk);
NOH_STATE(Clerk, (int, level));
Clerk Clerk_new(int level);
NOH_INIT(Clerk, (int, level)) {
  self->level = level;
  if (level > 1)
    CHECK_EQUAL(NOH_ANCESTOR(Clerk, level), level - 1);
  read_sign();
}
NOH_FINAL(Clerk) { read_sign(); }
NOH_ASK(Clerk, Clerk, hire) {
  return NOH_SPAWN(Clerk, &(noh_spawn_options){.owner = self, EXCLUSIVE}, self->level + 1);
}

NOH_PAR_FOLD(int, sum_of_sizes, 0, NOH_ADD, i) { return NOH_ANCESTOR(Shop, limits.sizes[i]); }
NOH_ASK(Clerk, int, count) { return sum_of_sizes(0, 3); }

NOH_INIT(Shop) {
  NOH_SET(self->sign, noh_str_new("open"));
  self->limits = (Limits){{1, 20, 300}};
}
NOH_ASK(Shop, Clerk, hire) {
  return NOH_SPAWN(Clerk, &(noh_spawn_options){.owner = self, EXCLUSIVE}, 1);
}

TEST(inits_passes_and_finalizers_read_the_nearest_ancestor_at_any_depth) {
  Shop shop = Shop_new();
  Clerk clerk = {0};
  size_t depth = scaled(100, NOH_MAX_EXCLUSIVE_DEPTH);
  for (size_t level = 1; level <= depth; level++)
    assert_int_equal(NOH_WAIT(clerk, level == 1 ? Shop_hire(shop) : Clerk_hire(clerk)), NOH_OK);
  assert_answer(Clerk_count(clerk), 321);
  assert_answer(NOH_KILL(shop), NOH_CAUSE_KILLED);
  assert_int_equal(noh_get_stats().finalized, depth + 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      FRESH_TEST(busy_actors_overlap_with_siblings_alone_and_none_starves),
      FRESH_TEST(it_reaches_up_only_through_exclusive_links),
      FRESH_TEST(it_ends_at_every_await_also_a_holding_one),
      FRESH_TEST(an_owner_ends_a_subtree_within_its_call),
      FRESH_TEST(a_child_with_ordinary_children_is_finalized_after_them),
      FRESH_TEST(inits_passes_and_finalizers_read_the_nearest_ancestor_at_any_depth),
  };
  return RUN_TESTS(tests);
}
