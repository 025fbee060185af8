/* limit-cycle: full mailboxes that wait for each other finish or give a named error, also while the
 * rest of the program runs. Ordinary back pressure gives none. */
#include "fixtures/scenario.h"

#include <string.h>

static shared_count handled, deadlocks;

static void reset(void) {
  count_set(&handled, 0);
  count_set(&deadlocks, 0);
}

NOH_ACTOR(Node);
NOH_STATE(Node, (noh_weak(Node), next), (bool, holds), (int, ticks));
NOH_INIT(Node, (bool, holds)) { self->holds = holds; }
NOH_ASK(Node, void, link, (Node, next)) { NOH_SET(self->next, NOH_WEAK(next)); }

/* A holding node takes one token at a time; any other has a cap instead. */
static Node node_new(const char *name, size_t limit, size_t cap) {
  return NOH_SPAWN(Node,
                   &(noh_spawn_options){.name = name, .mailbox_limit = limit, .parked_limit = cap},
                   cap == 0);
}

static const char *const names[] = {"ann", "bob", "cid"};
static size_t ring_size;

static void judge(noh_future(void) sent) {
  if (NOH_STATUS(sent) == NOH_OK || !CHECK_EQUAL(NOH_STATUS(sent), NOH_DEADLOCK))
    return;
  CHECK(strstr(NOH_REASON(sent), "a cycle of full mailboxes"));
  for (size_t i = 0; i < COUNT_OF(names); i++)
    CHECK_EQUAL(strstr(NOH_REASON(sent), names[i]) != NULL, i < ring_size);
  count_up(&deadlocks);
}

void Node_token(Node, int hops);

NOH_ASYNC(Node, void, pass_on, (int, hops)) {
  NOH_BEGIN(f, (noh_future(void), sent), (noh_status, status));
  NOH_SET(f->sent, NOH_SEND_WHEN_ROOM(Node_token, NOH_UPGRADE(self->next), hops));
  NOH_TRY_AWAIT(f->status, f->sent);
  judge(f->sent);
  NOH_END;
}

NOH_DO(Node, token, (int, hops)) {
  NOH_BEGIN(f);
  if (hops == 0)
    count_up(&handled);
  else if (self->holds)
    NOH_AWAIT_HOLDING(Node_pass_on(self, hops - 1));
  else
    NOH_AWAIT(Node_pass_on(self, hops - 1));
  NOH_END;
}

NOH_DO(Node, stall, (noh_duration, duration)) {
  NOH_BEGIN(f);
  NOH_AWAIT_HOLDING(NOH_AFTER(duration));
  NOH_END;
}

/* Keeps the runtime from ever being quiet, until all tokens are accounted for. */
NOH_DO(Node, stay_busy, (size_t, tokens)) {
  NOH_BEGIN(f, (noh_duration, end));
  f->end = noh_now() + NOH_SECONDS(60);
  while (count_of(&handled) + count_of(&deadlocks) < tokens && CHECK(noh_now() < f->end))
    NOH_SLEEP(NOH_MS(1));
  NOH_END;
}

static void make_ring(Node *ring, size_t size, size_t limit, size_t cap) {
  reset();
  ring_size = size;
  for (size_t i = 0; i < size; i++)
    NOH_LET(ring[i], node_new(names[i], limit, cap));
  for (size_t i = 0; i < size; i++)
    assert_int_equal(NOH_WAIT(Node_link(ring[i], ring[(i + 1) % size])), NOH_OK);
}

static shared_count filled;

NOH_DO(Node, fill, (size_t, tokens)) {
  NOH_BEGIN(f);
  for (size_t i = 0; i < tokens; i++)
    Node_token(Node_self(self), 1);
  count_up(&filled);
  while (count_of(&filled) < ring_size)
    NOH_AWAIT_HOLDING(NOH_AFTER(NOH_MS(1)));
  NOH_END;
}

/* Each node has all the tokens that it can begin and queue, so the ring is sure to jam. */
static void assert_jam_is_named(size_t size, size_t cap) {
  enum { LIMIT = 2 };
  size_t each = LIMIT + (cap ? cap : 1);
  Node ring[COUNT_OF(names)] = {{0}};
  make_ring(ring, size, LIMIT, cap);
  count_set(&filled, 0);
  Node_stay_busy(Node_new(false), size * each);
  for (size_t i = 0; i < size; i++)
    Node_fill(ring[i], each);
  noh_wait_until_idle();
  assert_int_equal(count_of(&deadlocks), 1);
  assert_int_equal(count_of(&handled), size * each - 1);
}

static void a_cycle_of_any_length_gives_one_sender_an_error_that_names_it(void **state) {
  (void)state;
  for (size_t size = 1; size <= COUNT_OF(names); size++) {
    assert_jam_is_named(size, 0);
    assert_jam_is_named(size, 3);
  }
}

static void two_actors_exchange_tokens_and_each_finishes_or_is_reported(void **state) {
  (void)state;
  enum { LIMIT = 16 };
  size_t tokens = scaled(60, 1000), overshoots = 0;
  Node ring[2] = {{0}};
  make_ring(ring, 2, LIMIT, 0);
  Node_stay_busy(Node_new(false), tokens);
  for (size_t i = 0; i < tokens; i++)
    Node_token(ring[i % 2], 5);
  noh_wait_until_idle();
  assert_int_equal(count_of(&handled) + count_of(&deadlocks), tokens);
  for (size_t i = 0; i < 2; i++)
    overshoots += NOH_LOAD(ring[i]).overshoots;
  assert_int_equal(noh_get_stats().overshoots, overshoots);
}

/* The chain stands still for several times as long as a jam takes to be suspected. */
static void a_stalled_chain_is_no_cycle(void **state) {
  (void)state;
  enum { TOKENS = 30 };
  for (size_t cap = 0; cap <= 2; cap += 2) {
    Node chain[3] = {{0}};
    make_ring(chain, 3, 2, cap);
    Node_stall(chain[2], NOH_MS(40));
    for (size_t i = 0; i < TOKENS; i++)
      NOH_SEND_WHEN_ROOM(Node_token, chain[0], 2);
    noh_wait_until_idle();
    assert_int_equal(count_of(&handled), TOKENS);
  }
}

NOH_ASK(Node, int, try_self, (noh_duration, limit)) {
  NOH_BEGIN(f, (noh_status, status));
  Node_token(Node_self(self), 0);
  NOH_TRY_AWAIT_HOLDING(f->status,
                        NOH_WITHIN(limit, NOH_SEND_WHEN_ROOM(Node_token, Node_self(self), 0)));
  return (int)f->status;
  NOH_END;
}

static void a_cycle_with_a_time_limit_is_left_to_it(void **state) {
  (void)state;
  Node node = node_new("ann", 1, 0);
  int status = 0;
  assert_int_equal(NOH_WAIT(status, Node_try_self(node, NOH_MS(30))), NOH_OK);
  assert_int_equal(status, NOH_TIMED_OUT);
  noh_wait_until_idle();
  assert_int_equal(NOH_WAIT(status, Node_try_self(node, NOH_FOREVER)), NOH_OK);
  assert_int_equal(status, NOH_DEADLOCK);
}

enum wait { FOR_ONE, FOR_ALL, FOR_ANY };

static noh_future(void) offer(Node to) { return NOH_SEND_WHEN_ROOM(Node_token, to, 0); }

/* Once all nodes hold, it fills the mailbox of `first`, and after `delay` waits for room there. */
NOH_ASK(Node, int, press, (Node, first), (Node, second), (int, wait), (noh_duration, delay)) {
  NOH_BEGIN(f, (noh_status, status), (noh_future(void), sent));
  count_up(&filled);
  while (count_of(&filled) < ring_size)
    NOH_AWAIT_HOLDING(NOH_AFTER(NOH_MS(1)));
  Node_token(first, 0);
  NOH_AWAIT_HOLDING(NOH_AFTER(delay));
  NOH_SET(f->sent, offer(first));
  if (wait == FOR_ANY)
    NOH_TRY_AWAIT_HOLDING(f->status, NOH_ANY(f->sent, offer(second)));
  else
    NOH_TRY_AWAIT_HOLDING(f->status, wait == FOR_ALL ? NOH_ALL(f->sent, offer(second)) : f->sent);
  return (int)NOH_STATUS(f->sent);
  NOH_END;
}

static void make_pressers(Node *pressers, size_t count) {
  reset();
  count_set(&filled, 0);
  ring_size = count;
  for (size_t i = 0; i < COUNT_OF(names); i++)
    NOH_LET(pressers[i], node_new(names[i], 1, 0));
}

static void assert_one_is_told(noh_future(int) first, noh_future(int) second) {
  assert_int_equal(NOH_WAIT(NOH_WITHIN(NOH_SECONDS(60), NOH_ALL(first, second))), NOH_OK);
  assert_true((NOH_VALUE(first) == NOH_DEADLOCK) != (NOH_VALUE(second) == NOH_DEADLOCK));
}

/* In the last round, one of the two waits is for a stalled outsider, and ends by itself. */
static void a_cycle_through_combined_waits_is_found(void **state) {
  (void)state;
  for (int round = 0; round < 3; round++) {
    Node pressers[COUNT_OF(names)] = {{0}};
    make_pressers(pressers, 2);
    Node ann = pressers[0], bob = pressers[1], cid = pressers[2];
    Node_stall(cid, round == 2 ? NOH_MS(40) : 0);
    Node_token(cid, 0);
    int wait = round == 0 ? FOR_ANY : FOR_ALL;
    noh_future(int) first = Node_press(ann, bob, round == 2 ? cid : bob, wait, 0);
    assert_one_is_told(first, Node_press(bob, ann, ann, FOR_ONE, 0));
  }
}

/* It comes to wait at about the time when the cycle is found. */
static void a_sender_that_merely_waits_for_a_cycle_gets_no_error(void **state) {
  (void)state;
  for (int delay = 0; delay <= 2; delay++) {
    Node pressers[COUNT_OF(names)] = {{0}};
    make_pressers(pressers, 3);
    Node ann = pressers[0], bob = pressers[1];
    noh_future(int) first = Node_press(ann, bob, bob, FOR_ONE, 0);
    noh_future(int) second = Node_press(bob, ann, ann, FOR_ONE, NOH_MS(1));
    noh_future(int) third = Node_press(pressers[2], ann, ann, FOR_ONE, NOH_MS(delay));
    assert_one_is_told(first, second);
    assert_int_equal(NOH_WAIT(third), NOH_OK);
    assert_int_equal(NOH_VALUE(third), NOH_OK);
  }
}

/* A sink that puts its work back in its own mailbox until its third tick. */
NOH_DO(Node, tick) { self->ticks++; }
NOH_DO(Node, run_timer, (Node, sink)) {
  NOH_BEGIN(f, (int, ticks));
  while (f->ticks++ < 3) {
    NOH_SLEEP(NOH_MS(2));
    Node_tick(sink);
  }
  NOH_END;
}
NOH_DO(Node, digest) {
  if (self->ticks < 3)
    Node_digest(Node_self(self));
  else
    count_up(&handled);
}
NOH_DO(Node, feed, (Node, sink), (size_t, count)) {
  NOH_BEGIN(f, (size_t, sent));
  while (f->sent++ < count)
    NOH_AWAIT(NOH_SEND_WHEN_ROOM(Node_digest, sink));
  NOH_END;
}

static void a_congested_sink_still_gets_its_ticks(void **state) {
  (void)state;
  enum { LIMIT = 16, ITEMS = 1000 };
  reset();
  Node sink = node_new("sink", LIMIT, 0);
  for (size_t i = 0; i <= LIMIT; i++)
    Node_digest(sink);
  Node_feed(Node_new(false), sink, ITEMS);
  Node_run_timer(Node_new(false), sink);
  noh_wait_until_idle();
  assert_int_equal(count_of(&handled), LIMIT + 1 + ITEMS);
  assert_true(NOH_LOAD(sink).overshoots >= 3);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      EACH_WORKERS_TEST(a_cycle_of_any_length_gives_one_sender_an_error_that_names_it),
      EACH_WORKERS_TEST(two_actors_exchange_tokens_and_each_finishes_or_is_reported),
      WORKERS_TEST(a_stalled_chain_is_no_cycle, 2),
      WORKERS_TEST(a_cycle_with_a_time_limit_is_left_to_it, 2),
      WORKERS_TEST(a_cycle_through_combined_waits_is_found, 2),
      WORKERS_TEST(a_sender_that_merely_waits_for_a_cycle_gets_no_error, 8),
      EACH_WORKERS_TEST(a_congested_sink_still_gets_its_ticks),
  };
  return RUN_TESTS(tests);
}
