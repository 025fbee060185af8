/* Weak handles, comparing and hashing, names, and addresses. */
#include "fixtures.h"

#include <stdlib.h>

NOH_ADDRESS(Listener, (noh_str, news), (int, urgency));
NOH_ASK_ADDRESS(Quoter, int, (int, amount));

NOH_ACTOR(Cat);
NOH_STATE(Cat, (int, lives), (bool, ended));
NOH_INIT(Cat, (int, lives)) { self->lives = lives; }
NOH_FINAL(Cat) {
  CHECK(!self->ended);
  self->ended = true;
}
NOH_DO(Cat, hear, (noh_str, news), (int, urgency)) {
  note("cat:%s:%d", noh_str_data(news), urgency);
}
NOH_DO(Cat, ignore, (noh_str, news), (int, urgency)) {}
NOH_DO(Cat, stroke) { CHECK(!self->ended); }
NOH_DO(Cat, stop) { noh_quit(); }
NOH_ASK(Cat, int, times, (int, amount)) { return self->lives * amount; }

NOH_ACTOR(Dog);
NOH_STATE(Dog);
NOH_INIT(Dog) {}
NOH_DO(Dog, listen, (noh_str, what), (int, level)) { note("dog:%s:%d", noh_str_data(what), level); }
NOH_ASK(Dog, int, negate, (int, amount)) { return -amount; }

static uint64_t ended_so_far(void) {
  noh_wait_until_idle();
  return noh_get_stats().finalized;
}

TEST(a_weak_handle_upgrades_until_its_actor_ends) {
  noh_weak(Cat) weak = {0};
  assert_true(NOH_IS_NULL(NOH_UPGRADE(weak)) && NOH_IS_NULL(NOH_WEAK((Cat){0})));
  NOH_SCOPE {
    Cat cat = Cat_new(9);
    NOH_LET(weak, NOH_WEAK(cat));
    assert_true(NOH_SAME(NOH_UPGRADE(weak), cat));
    assert_answer(Cat_times(NOH_UPGRADE(weak), 2), 18);
  }
  assert_int_equal(ended_so_far(), 1);
  assert_false(NOH_IS_NULL(weak));
  assert_true(NOH_IS_NULL(NOH_UPGRADE(weak)));

  Cat stopped = Cat_new(1);
  Cat_stop(stopped);
  assert_int_equal(ended_so_far(), 2);
  assert_true(NOH_IS_NULL(NOH_UPGRADE(NOH_WEAK(stopped))));
}

NOH_DO(Cat, park, (Gate, gate)) {
  NOH_BEGIN(f);
  NOH_AWAIT(Gate_wait(gate, 0));
  NOH_END;
}

TEST(upgrading_revives_an_actor_that_only_a_parked_behaviour_keeps) {
  Gate gate = Gate_new();
  noh_weak(Cat) weak = {0};
  NOH_SCOPE {
    Cat cat = Cat_new(2);
    Cat_park(cat, gate);
    NOH_LET(weak, NOH_WEAK(cat));
  }
  assert_int_equal(ended_so_far(), 0);
  NOH_SCOPE {
    Cat cat = NOH_UPGRADE(weak);
    open_gate(gate, 0, 0);
    assert_answer(Cat_times(cat, 2), 4);
  }
  assert_int_equal(ended_so_far(), 1);
}

enum { CHASES = 20 };

/* Returns how many messages it sent. Each came after an upgrade, so each must be handled. */
static size_t chase(noh_weak(Cat) weak) {
  size_t sent = 0;
  bool gone = false;
  for (int i = 0; i < CHASES; i++)
    NOH_SCOPE {
      Cat cat = NOH_UPGRADE(weak);
      CHECK(!gone || NOH_IS_NULL(cat));
      gone = NOH_IS_NULL(cat);
      if (!gone)
        Cat_stroke(cat);
      sent += !gone;
    }
  return sent;
}
NOH_ASK(Dog, size_t, chase, (noh_weak(Cat), weak)) { return chase(weak); }

TEST(an_upgrade_that_races_with_the_end_gives_a_living_actor_or_none) {
  Dog dogs[] = {Dog_new(), Dog_new()};
  size_t sent = 0;
  for (size_t round = scaled(1000, 300000); round > 0; round--)
    NOH_SCOPE {
      noh_future(size_t) chases[COUNT_OF(dogs)];
      noh_scope scope = noh_scope_enter();
      noh_weak(Cat) weak = NOH_WEAK(Cat_new(1));
      NOH_RETAIN(weak);
      noh_scope_leave(scope);
      for (size_t i = 0; i < COUNT_OF(dogs); i++)
        chases[i] = Dog_chase(dogs[i], weak);
      sent += chase(weak) + COUNT_OF(dogs);
      NOH_RELEASE(weak);
      CHECK_EQUAL(NOH_WAIT(NOH_ALL_OF(chases, COUNT_OF(dogs))), NOH_OK);
      sent += NOH_VALUE(chases[0]) + NOH_VALUE(chases[1]);
    }
  noh_stats stats = stop_runtime();
  assert_int_equal(stats.messages, sent);
  assert_int_equal(stats.dropped, 0);
}

NOH_ASK(Dog, Cat, adopt) { return Cat_new(1); }

static int by_handle(const void *a, const void *b) {
  return NOH_COMPARE(*(const Cat *)a, *(const Cat *)b);
}

TEST(handles_have_a_total_order_and_spread_hashes) {
  enum { COUNT = 256, BUCKETS = 16 };
  Cat cats[COUNT] = {0};
  size_t buckets[BUCKETS] = {0};
  for (size_t i = 1; i < COUNT; i++) {
    if (i % 2)
      NOH_LET(cats[i], Cat_new(1));
    else
      assert_int_equal(NOH_WAIT(cats[i], Dog_adopt(Dog_new())), NOH_OK);
    buckets[NOH_HASH(cats[i]) % BUCKETS]++;
  }
  qsort(cats, COUNT, sizeof *cats, by_handle);
  assert_true(NOH_IS_NULL(cats[0]));
  for (size_t i = 0; i < COUNT; i++)
    for (size_t k = 0; k < COUNT; k++) {
      int order = NOH_COMPARE(cats[i], cats[k]);
      assert_true(i < k ? order < 0 : i > k ? order > 0 : order == 0);
      assert_true(NOH_SAME(cats[i], cats[k]) == (i == k));
      assert_true((NOH_HASH(cats[i]) == NOH_HASH(cats[k])) == (i == k));
    }
  for (size_t i = 0; i < BUCKETS; i++)
    assert_in_range(buckets[i], 1, 3 * COUNT / BUCKETS);
}

TEST(order_and_hash_outlast_the_actor_and_repeat_in_the_next_run) {
  noh_weak(Cat) weak = {0};
  uint64_t hash = 0;
  NOH_SCOPE {
    Cat cat = Cat_new(1);
    NOH_LET(weak, NOH_WEAK(cat));
    hash = NOH_HASH(cat);
    assert_true(NOH_SAME(cat, weak) && NOH_COMPARE(weak, cat) == 0);
  }
  assert_int_equal(ended_so_far(), 1);
  assert_int_equal(NOH_HASH(weak), hash);
  assert_true(NOH_COMPARE(weak, Cat_new(1)) < 0);
  restart_runtime((noh_options){0});
  assert_int_equal(NOH_HASH(Cat_new(1)), hash);
}

TEST(a_name_is_copied_and_lasts_as_long_as_the_handle) {
  char name[] = "Tom";
  Cat cat = NOH_SPAWN(Cat, &(noh_spawn_options){.name = name}, 1);
  name[0] = 'X';
  Cat_stop(cat);
  assert_int_equal(ended_so_far(), 1);
  assert_string_equal(NOH_NAME(cat), "Tom");
  assert_string_equal(NOH_NAME(NOH_SPAWN(Cat, NULL, 1)), "");
}

NOH_ACTOR(Room);
NOH_STATE(Room, (Listener, listeners, 2));
NOH_INIT(Room, (Listener, first), (Listener, second)) {
  NOH_SET(self->listeners[0], first);
  NOH_SET(self->listeners[1], second);
}
NOH_ASK(Room, bool, tell, (size_t, index), (noh_str, news)) {
  return Listener_send(self->listeners[index], news, (int)index);
}
NOH_ASK(Room, int, sum, (Quoter, first), (Quoter, second)) {
  NOH_BEGIN(f, (int, a), (int, b));
  NOH_AWAIT(f->a, Quoter_ask(first, 10));
  NOH_AWAIT(f->b, Quoter_ask(second, 1));
  NOH_END;
  return f->a + f->b;
}

TEST(addresses_reach_actors_of_different_types_and_only_strong_ones_keep_them) {
  noh_str news = noh_str_new("news");
  Room room = {0};
  NOH_SCOPE {
    Cat cat = Cat_new(9);
    Dog dog = Dog_new();
    NOH_LET(room, Room_new(NOH_ADDRESS_OF(Listener, Cat, hear, cat),
                           NOH_WEAK_ADDRESS_OF(Listener, Dog, listen, dog)));
    assert_answer(Room_tell(room, 1, news), true);
    assert_events("dog:news:1");
    assert_answer(Room_sum(room, NOH_WEAK_ADDRESS_OF(Quoter, Cat, times, cat),
                           NOH_ADDRESS_OF(Quoter, Dog, negate, dog)),
                  89);
  }
  assert_int_equal(ended_so_far(), 1);
  assert_answer(Room_tell(room, 1, news), false);
  assert_answer(Room_tell(room, 0, news), true);
  assert_events("cat:news:0");
  assert_int_equal(holders(news), 1);
  assert_int_equal(noh_get_stats().dropped, 1);
  noh_step_end();
  assert_int_equal(ended_so_far(), 3);
}

TEST(asking_an_ended_actor_through_an_address_gives_no_value) {
  Cat cat = Cat_new(1);
  Quoter strong = NOH_ADDRESS_OF(Quoter, Cat, times, cat);
  Quoter weak = NOH_WEAK_ADDRESS_OF(Quoter, Cat, times, cat);
  Cat_stop(cat);
  assert_int_equal(NOH_WAIT(Quoter_ask(strong, 1)), NOH_STOPPED);
  assert_int_equal(NOH_WAIT(Quoter_ask(weak, 1)), NOH_STOPPED);
  assert_int_equal(stop_runtime().dropped, 2);
}

TEST(addresses_are_the_same_by_actor_and_behaviour) {
  Cat cat = Cat_new(1);
  Listener address = NOH_ADDRESS_OF(Listener, Cat, hear, cat);
  assert_true(NOH_SAME(address, NOH_WEAK_ADDRESS_OF(Listener, Cat, hear, cat)));
  assert_false(NOH_SAME(address, NOH_ADDRESS_OF(Listener, Cat, ignore, cat)));
  assert_false(NOH_SAME(address, NOH_ADDRESS_OF(Listener, Cat, hear, Cat_new(1))));
  Listener none = {0};
  assert_false(NOH_SAME(address, none));
  assert_true(NOH_SAME(NOH_WEAK_ADDRESS_OF(Listener, Cat, hear, (Cat){0}), none));
  assert_true(NOH_IS_NULL(NOH_ADDRESS_OF(Listener, Cat, hear, (Cat){0})));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RUNTIME_TEST(a_weak_handle_upgrades_until_its_actor_ends),
      RUNTIME_TEST(upgrading_revives_an_actor_that_only_a_parked_behaviour_keeps),
      RUNTIME_TEST(an_upgrade_that_races_with_the_end_gives_a_living_actor_or_none),
      RUNTIME_TEST(handles_have_a_total_order_and_spread_hashes),
      RUNTIME_TEST(order_and_hash_outlast_the_actor_and_repeat_in_the_next_run),
      RUNTIME_TEST(a_name_is_copied_and_lasts_as_long_as_the_handle),
      RUNTIME_TEST(addresses_reach_actors_of_different_types_and_only_strong_ones_keep_them),
      RUNTIME_TEST(asking_an_ended_actor_through_an_address_gives_no_value),
      RUNTIME_TEST(addresses_are_the_same_by_actor_and_behaviour),
  };
  return RUN_TESTS(tests);
}
