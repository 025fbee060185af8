/* Random deeds in random trees, with every policy, limits and exclusion. However a tree ends, each
 * life is finalized once and before its owner's, each request completes, each monitor hears of one
 * end, and nothing is kept. */
#include "outcomes.h"

enum { KNOWN = 12, DEEDS = 250, MOST = 8192, NOBODY = 0 };

/* What the test knows of an actor, and of each run of its init. Read once the tree has ended. */
static struct member {
  size_t owner; /* a life */
  bool exclusive;
  _Atomic bool running;
} members[MOST];

static struct life {
  size_t member;
  bool born;
  unsigned ends;
  size_t ended_at;
} lives[MOST];

static _Atomic size_t member_count, life_count, ticks, monitors, notices;

/* Relaxed, as is `running`, so that the test hides no race. */
static size_t next_of(_Atomic size_t *count) {
  return atomic_fetch_add_explicit(count, 1, memory_order_relaxed) + 1;
}

NOH_ACTOR(Ear);
NOH_STATE(Ear);
NOH_INIT(Ear) {}
NOH_DO(Ear, hear, (uint64_t, tag), (noh_cause, cause), (noh_str, reason)) {
  CHECK(*noh_str_data(reason));
  if (cause == NOH_CAUSE_RESTART)
    return;
  CHECK(!atomic_load_explicit(&members[tag].running, memory_order_relaxed));
  next_of(&notices);
}

NOH_GC(Memo);
NOH_STRUCT(Memo, (noh_str, text));

NOH_ACTOR(Cell);
NOH_STATE(Cell, (size_t, life), (test_random, random), (Cell, friend), (Memo_gc, memo),
          (noh_child(Cell), slot), (size_t, in_slot), (noh_reply(int), owed), (bool, serves));
NOH_STRUCT(Known, (Cell, cell), (size_t, member));

static uint64_t below(Cell_state *self, uint64_t bound) {
  return random_below(&self->random, bound);
}

static noh_duration moment(Cell_state *self) { return NOH_US((noh_duration)below(self, 300)); }

/* It reads what the owner writes in every step, for ThreadSanitizer to see. */
static void look_up(const Cell_state *self) {
  const struct member *member = &members[lives[self->life].member];
  if (member->exclusive) {
    CHECK_EQUAL(NOH_ANCESTOR(Cell, life), member->owner);
    CHECK(NOH_ANCESTOR(Cell, random.state) != self->random.state);
  }
}

static void set_running(const Cell_state *self, bool running) {
  _Atomic bool *flag = &members[lives[self->life].member].running;
  CHECK(atomic_exchange_explicit(flag, running, memory_order_relaxed) != running);
}

static Known beget(Cell_state *self, noh_str text);

/* The root is the first life, and never fails. */
static void begin_life(Cell_state *self, size_t member, noh_str text) {
  self->life = next_of(&life_count);
  if (self->life >= MOST)
    noh_panic("too many lives");
  lives[self->life].member = member;
  self->random = random_stream(self->life + next_of(&ticks));
  look_up(self);
  if (self->life > 1 && self->life < MOST / 2 && below(self, 5) == 0)
    NOH_SET(self->friend, beget(self, text).cell);
  if (self->life > 1 && below(self, 12) == 0)
    noh_fail("stillborn");
  lives[self->life].born = true;
  set_running(self, true);
}

static void end_life(Cell_state *self) {
  look_up(self);
  CHECK(*noh_end_reason());
  lives[self->life].ends++;
  lives[self->life].ended_at = next_of(&ticks);
  set_running(self, false);
}

NOH_INIT(Cell, (size_t, member), (noh_str, text)) { begin_life(self, member, text); }
NOH_FINAL(Cell) { end_life(self); }

/* Takes a child over. */
NOH_ACTOR(Heir);
NOH_STATE(Heir, (size_t, life), (noh_child(Cell), child));
NOH_INIT(Heir, (size_t, owner), (noh_child(Cell), child), (size_t, member)) {
  NOH_MOVE(self->child, *child);
  self->life = next_of(&life_count);
  lives[self->life] = (struct life){.member = next_of(&member_count), .born = true};
  members[lives[self->life].member].owner = owner;
  members[member].owner = self->life;
}
NOH_FINAL(Heir) {
  lives[self->life].ends++;
  lives[self->life].ended_at = next_of(&ticks);
}
NOH_DO(Heir, linger, (noh_duration, duration)) {
  NOH_BEGIN(f);
  NOH_SLEEP(duration);
  NOH_END;
}

static Known beget(Cell_state *self, noh_str text) {
  noh_supervision supervision = {
      .policy = self->life == 1 ? NOH_TOLERATE : (noh_policy)below(self, NOH_RESTART_ALL + 1),
      .restart_limit = 1 + (unsigned)below(self, 4),
      .back_off = below(self, 2) ? -1 : NOH_US(100),
      .quiet = true};
  noh_spawn_options options = {.owner = self,
                               .supervision = &supervision,
                               .exclusive = below(self, 2),
                               .mailbox_limit = below(self, 4) ? 0 : 2,
                               .parked_limit = below(self, 4) ? 0 : 2};
  size_t member = next_of(&member_count);
  members[member].owner = self->life;
  members[member].exclusive = options.exclusive;
  Cell child = NOH_SPAWN(Cell, &options, member, text);
  if (below(self, 4) == 0) {
    NOH_ADOPT_CHILD(self->slot, child);
    self->in_slot = options.exclusive || supervision.policy == NOH_RESTART_ALL ? NOBODY : member;
  }
  return (Known){child, member};
}
NOH_ASK(Cell, Known, beget, (noh_str, text)) { return beget(self, text); }

static void bequeath(Cell_state *self) {
  noh_supervision tolerate = {.policy = NOH_TOLERATE, .quiet = true};
  noh_spawn_options options = {.owner = self, .supervision = &tolerate};
  if (self->in_slot != NOBODY)
    Heir_linger(NOH_SPAWN(Heir, &options, self->life, &self->slot, self->in_slot), moment(self));
  self->in_slot = NOBODY;
}

NOH_PAR_RANGE(look_around, lo, hi, (const Cell_state *, self), (bool, fails)) {
  look_up(self);
  if (fails)
    noh_fail("in a pass");
}

NOH_PORT(Cell, int, call, (noh_str, text));
NOH_DO(Cell, serve) {
  NOH_BEGIN(f);
  if (self->serves) /* two would reach the limit on parked behaviours, for ever */
    return;
  for (self->serves = true;;) {
    NOH_ALT(NOH_FOREVER, (Cell_call));
    look_up(self);
    NOH_ANSWER(Cell_call, (int)below(self, 2));
  }
  NOH_END;
}
NOH_ASK(Cell, int, owe, (noh_str, text)) {
  NOH_SET(self->owed, NOH_DEFER());
  return 0;
}
NOH_DO(Cell, poke, (noh_str, text)) { below(self, 2); }

static void act_at_once(Cell_state *self, Cell other, noh_str text) {
  Cell whom = below(self, 2) || NOH_IS_NULL(self->friend) ? other : self->friend;
  switch (below(self, 16)) {
  case 0:
  case 1:
  case 2:
    noh_fail("as planned");
  case 3:
    noh_quit();
    break;
  case 4:
    NOH_KILL(whom);
    break;
  case 5:
    NOH_STOP(whom, below(self, 2) ? NOH_FOREVER : moment(self));
    break;
  case 6:
    NOH_DROP(self->slot);
    self->in_slot = NOBODY;
    break;
  case 7:
  case 8:
    bequeath(self);
    break;
  case 9:
    NOH_SET(self->friend, other);
    break;
  case 10:
    self->memo = NOH_NEW(self, Memo);
    NOH_SET(self->memo->text, text);
    break;
  case 11:
    NOH_SEND_WHEN_ROOM(Cell_poke, whom, text);
    break;
  default:
    NOH_SET(self->friend, beget(self, text).cell);
  }
}

/* Each has a time limit, since awaits at random would make rings. */
static noh_future(int) request(Cell_state *self, Cell other, noh_str text) {
  return NOH_WITHIN(moment(self), below(self, 2) ? Cell_call(other, text) : Cell_owe(other, text));
}

NOH_ASK(Cell, int, act, (Known, other), (noh_str, text)) {
  NOH_BEGIN(f, (uint64_t, choice), (noh_status, status));
  look_up(self);
  f->choice = below(self, 12);
  if (f->choice == 0) {
    NOH_SLEEP(moment(self));
  } else if (f->choice == 1) {
    NOH_YIELD();
  } else if (f->choice == 2) {
    NOH_TRY_AWAIT(f->status, request(self, other.cell, text));
  } else if (f->choice == 3) {
    NOH_TRY_AWAIT_HOLDING(f->status, request(self, other.cell, text));
  } else if (f->choice == 4) {
    NOH_PAR_AWAIT(look_around(0, 4, 1, self, below(self, 4) == 0));
  } else if (f->choice == 5 && below(self, 3) == 0) {
    NOH_TRY_AWAIT(f->status, NOH_WITHIN(moment(self), NOH_KILL(other.cell)));
    CHECK(f->status == NOH_TIMED_OUT ||
          !atomic_load_explicit(&members[other.member].running, memory_order_relaxed));
  }
  look_up(self);
  act_at_once(self, other.cell, text);
  NOH_END;
  return 0;
}

/* The main thread's part. */

static Cell root;
static Known known[KNOWN];

/* A child of one that is known, or else of the root. */
static void replace(Known *place, test_random *random, noh_str text) {
  NOH_SCOPE {
    Cell owner = known[random_below(random, KNOWN)].cell;
    noh_future(Known) made = Cell_beget(NOH_IS_NULL(owner) ? root : owner, text);
    if (NOH_WAIT(NOH_WITHIN(NOH_MS(1), made)) != NOH_OK)
      assert_status(made = Cell_beget(root, text), NOH_OK);
    NOH_SET(*place, NOH_VALUE(made));
  }
}

static void stir(test_random *random, noh_str text, noh_group(int) requests) {
  Ear ear = Ear_new();
  for (size_t i = 0; i < KNOWN; i++)
    replace(&known[i], random, text);
  for (int deed = 0; deed < DEEDS; deed++) {
    Known *one = &known[random_below(random, KNOWN)];
    uint64_t choice = random_below(random, 16);
    if (choice < 3) {
      replace(one, random, text);
    } else if (choice == 3) {
      next_of(&monitors);
      NOH_MONITOR(one->cell, NOH_ADDRESS_OF(noh_watcher, Ear, hear, ear), one->member);
    } else if (choice == 4) {
      Cell_serve(one->cell);
    } else if (choice == 5) {
      NOH_GROUP_ADD(requests, Cell_call(one->cell, text));
    } else {
      NOH_GROUP_ADD(requests, Cell_act(one->cell, known[random_below(random, KNOWN)], text));
    }
  }
}

static void assert_each_life_has_ended_before_its_owner(void) {
  for (size_t i = 1; i <= life_count; i++) {
    const struct life *owner = &lives[members[lives[i].member].owner];
    assert_int_equal(lives[i].ends, lives[i].born);
    assert_true(!owner->born || lives[i].ended_at < owner->ended_at);
  }
}

enum ending { BY_STOP, BY_DEADLINE, BY_KILL, BY_DISUSE, BY_SHUTDOWN, ENDINGS };

static void end_tree(enum ending ending) {
  if (ending <= BY_KILL) {
    noh_duration limit = ending == BY_STOP ? NOH_FOREVER : NOH_US(200);
    assert_status(ending == BY_KILL ? NOH_KILL(root) : NOH_STOP(root, limit), NOH_OK);
  } else if (ending == BY_DISUSE) {
    NOH_SET(root, (Cell){0});
    noh_step_end();
    noh_wait_until_idle();
  } else {
    stop_runtime();
  }
}

static void run_round(uint64_t round) {
  static noh_str text;
  static noh_group(int) requests;
  test_random random = random_stream(round);
  memset(members, 0, sizeof members);
  memset(lives, 0, sizeof lives);
  member_count = life_count = monitors = notices = 0;
  NOH_SET(text, noh_str_new("payload"));
  NOH_SET(requests, NOH_GROUP_NEW(int));
  NOH_SET(root, Cell_new(next_of(&member_count), text));
  stir(&random, text, requests);

  enum ending ending = (enum ending)(round % ENDINGS);
  end_tree(ending);
  assert_each_life_has_ended_before_its_owner();
  while (NOH_GROUP_SIZE(requests) > 0) {
    noh_status status = NOH_WAIT(NOH_GROUP_NEXT(requests));
    assert_true(status == NOH_OK || status == NOH_FAILED || status == NOH_STOPPED);
  }
  noh_wait_until_idle();
  assert_true(ending == BY_SHUTDOWN || notices == monitors);
  for (size_t i = 0; i < KNOWN; i++)
    NOH_SET(known[i], (Known){0});
  NOH_SET(root, (Cell){0});
  NOH_SET(requests, NULL);
  noh_step_end();
  assert_int_equal(holders(text), 1);
  assert_string_equal(runtime_log(), "");
  NOH_SET(text, (noh_str){0});
}

TEST(every_tree_ends_in_order) {
  for (uint64_t round = 0; round < scaled(3 * ENDINGS, 2000); round++) {
    run_round(round);
    restart_runtime((noh_options){.batch = round % 2 ? 2 : 0});
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {RUNTIME_TEST(every_tree_ends_in_order)};
  return RUN_TESTS(tests);
}
