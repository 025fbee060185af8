/* Owners and children: failures, restarts, stops, kills and monitors. */
#include "soak/agent.h"

/* It hears of every end, so it lasts as long as any monitor. */
NOH_ACTOR(Clerk);
NOH_STATE(Clerk);
NOH_INIT(Clerk) {}

NOH_DO(Clerk, hear, (uint64_t, ticket), (noh_cause, cause), (noh_str, reason)) {
  count(SENT);
  count(HANDLED);
  CHECK(noh_str_size(reason) > 0);
  if (cause != NOH_CAUSE_RESTART) {
    count(TOLD);
    ticket_punch(ticket);
  }
}

static Clerk clerk;

void clerk_hire(void) {
  count(SPAWNED);
  NOH_SET(clerk, Clerk_new());
}

void clerk_dismiss(void) { NOH_DROP(clerk); }

static noh_watcher watcher(void) {
  count(WATCHED);
  return NOH_ADDRESS_OF(noh_watcher, Clerk, hear, clerk);
}

/* A notice that is posted at shutdown is never heard. */
NOH_ASYNC(Agent, void, watch, (uint64_t, seed)) {
  if (plan.ending != BY_SHUTDOWN)
    NOH_MONITOR(agents[seed % plan.agents], watcher(), ticket_new());
}

/* Each life has a ticket, which its finalizer punches. */
NOH_ACTOR(Sprout);
NOH_STATE(Sprout, (size_t, life), (size_t, owners_life), (bool, has_thread),
          (noh_child(Sprout), bud), (noh_str, token));

NOH_INIT(Sprout, (size_t, owners_life), (bool, has_thread), (bool, stillborn)) {
  NOH_SET(self->token, token);
  if (stillborn)
    noh_fail(BAD_LUCK);
  count(BORN);
  self->life = ticket_new();
  self->owners_life = owners_life;
  self->has_thread = has_thread;
}

NOH_FINAL(Sprout) {
  count(ENDED);
  CHECK(!ticket_is_punched(self->owners_life));
  ticket_punch(self->life);
}

static Sprout sprout_under(void *owner, size_t owners_life, bool owner_has_thread, uint64_t *dice) {
  const char *failure;
  noh_supervision supervision = draw_supervision(dice);
  noh_spawn_options options = {.owner = owner, .supervision = &supervision};
  options.own_thread = one_in(dice, 100);
  options.exclusive = !options.own_thread && !owner_has_thread && one_in(dice, 3);
  options.mailbox_limit = draw(dice, 2);
  options.init_failure = &failure;
  if (supervision.policy == NOH_RESTART_ALL && plan.peril == 0)
    supervision.policy = NOH_RESTART_ONE; /* or agents among its siblings would end too */
  bool stillborn = one_in(dice, 20);
  count(SPAWNED);
  Sprout sprout = NOH_SPAWN(Sprout, &options, owners_life, options.own_thread, stillborn);
  CHECK((failure != NULL) == stillborn || (options.own_thread && excuse()));
  if (one_in(dice, 2))
    NOH_MONITOR(sprout, watcher(), ticket_new());
  return sprout;
}

NOH_ASK(Sprout, void, live, (uint64_t, seed), (unsigned, depth)) {
  NOH_BEGIN(f, (uint64_t, dice), (noh_status, status));
  count(HANDLED);
  f->dice = seed;
  if (depth > 0 && one_in(&f->dice, 2)) {
    NOH_ADOPT_CHILD(self->bud, sprout_under(self, self->life, self->has_thread, &f->dice));
    count(SENT);
    NOH_TRY_AWAIT(f->status, Sprout_live(NOH_CHILD_HANDLE(self->bud), roll(&f->dice), depth - 1));
    CHECK(is_fate(f->status));
  }
  if (one_in(&f->dice, 4))
    noh_fail(BAD_LUCK);
  if (one_in(&f->dice, 10))
    noh_quit();
  NOH_END;
}

NOH_DO(Agent, tend, (Stamp, sent), (Sprout, sprout), (uint64_t, seed)) {
  arrive(self, &sent);
  count(SENT);
  Sprout_live(sprout, seed, 2);
}

NOH_ASYNC(Agent, void, breed, (uint64_t, seed)) {
  NOH_BEGIN(f, (uint64_t, dice), (Sprout, sprout), (noh_status, status), (noh_cause, cause));
  f->dice = seed;
  NOH_SET(f->sprout,
          sprout_under(self, ticket_new(), plan.roles[self->index].own_thread, &f->dice));
  do {
    NOH_SCOPE {
      Agent gardener = anyone(&f->dice);
      Agent_tend(gardener, stamp(self->seat), f->sprout, roll(&f->dice));
    }
    count(SENT);
    NOH_TRY_AWAIT(f->status, Sprout_live(f->sprout, roll(&f->dice), 2));
    CHECK(is_fate(f->status));
  } while (one_in(&f->dice, 2));
  if (one_in(&f->dice, 3))
    return;
  NOH_AWAIT(f->cause, one_in(&f->dice, 2)   ? NOH_KILL(f->sprout)
                      : one_in(&f->dice, 2) ? NOH_STOP(f->sprout, NOH_FOREVER)
                                            : NOH_STOP(f->sprout, moment(&f->dice)));
  CHECK(f->cause != NOH_CAUSE_RESTART && f->cause != NOH_CAUSE_SHUTDOWN);
  NOH_END;
}

NOH_ACTOR(Heir);
NOH_STATE(Heir, (noh_child(Sprout), ward));
NOH_INIT(Heir, (noh_child(Sprout), ward)) { NOH_MOVE(self->ward, *ward); }

/* The child changes owners while it works, fails and restarts. */
NOH_ASYNC(Agent, void, bequeath, (uint64_t, seed)) {
  NOH_BEGIN(f, (uint64_t, dice), (noh_child(Sprout), ward), (Heir, heir), (noh_future(void), lived),
            (noh_status, status));
  f->dice = seed;
  NOH_SCOPE {
    noh_supervision supervision = draw_supervision(&f->dice);
    supervision.policy = one_in(&f->dice, 2) ? NOH_TOLERATE : NOH_RESTART_ONE;
    noh_spawn_options options = {.owner = self, .supervision = &supervision};
    count(SPAWNED);
    NOH_ADOPT_CHILD(f->ward, NOH_SPAWN(Sprout, &options, ticket_new(), false, false));
  }
  NOH_MONITOR(NOH_CHILD_HANDLE(f->ward), watcher(), ticket_new());
  count(SENT);
  NOH_SET(f->lived, Sprout_live(NOH_CHILD_HANDLE(f->ward), roll(&f->dice), 2));
  if (one_in(&f->dice, 2))
    NOH_YIELD();
  count(SPAWNED);
  NOH_SET(f->heir, Heir_new(&f->ward));
  if (one_in(&f->dice, 2))
    NOH_TRY_AWAIT(f->status, f->lived);
  CHECK(is_fate(f->status));
  NOH_END;
}

/* An agent that will restart takes more risks. */
NOH_ASYNC(Agent, void, tempt_fate, (uint64_t, seed)) {
  uint64_t dice = seed;
  bool restarts = plan.roles[self->index].supervision.policy >= NOH_RESTART_ONE;
  if (draw(&dice, 1000) < (restarts ? 4 * plan.peril : plan.peril / 4))
    noh_fail(BAD_LUCK);
  if (draw(&dice, 1000) >= plan.peril)
    return;
  Agent victim = anyone(&dice);
  if (one_in(&dice, 4))
    noh_quit();
  else if (one_in(&dice, 2))
    NOH_KILL(victim);
  else
    NOH_STOP(victim, moment(&dice));
}
