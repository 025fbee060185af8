/* An agent's life, its errands, and the check of causal order. */
#include "agent.h"

#define DEED_FUNCTION(name, weight) Agent_##name,
static __typeof__(Agent_relay) *const deed_functions[] = {DEEDS(DEED_FUNCTION)};

struct seat seats[SEATS];
Agent agents[MOST_AGENTS];
noh_str token;

Agent anyone(uint64_t *dice) { return agents[draw(dice, plan.agents)]; }

bool is_fate(noh_status status) {
  return status == NOH_OK || status == NOH_STOPPED || status == NOH_FAILED;
}

Stamp stamp(struct seat *seat) {
  count(SENT);
  seat->now.sends[seat->now.sender]++;
  return seat->now;
}

static void raise_to(uint32_t *restrict clock, const uint32_t *restrict other) {
  for (size_t i = 0; i < SEATS; i++)
    clock[i] = clock[i] > other[i] ? clock[i] : other[i];
}

void learn(struct seat *seat, const Stamp *sent) { raise_to(seat->now.sends, sent->sends); }

/* An owner's twins differ only in the middle of its step. */
void arrive_late(Agent_state *self, const Stamp *sent) {
  self->twins[0]++;
  raise_to(self->seat->begun, sent->sends);
  learn(self->seat, sent);
  if (self->holding)
    REPORT("a message began during a holding await");
  if (plan.roles[self->index].exclusive)
    CHECK_EQUAL(NOH_ANCESTOR(Agent, twins[0]), NOH_ANCESTOR(Agent, twins[1]));
  if (++self->twins[1] != self->twins[0])
    REPORT("two steps of one actor ran at once");
}

/* If a message that has begun here knew of this send, by whatever chain of others, it came after
 * this one and has passed it. Messages that were dropped leave gaps, which do not matter. */
void arrive(Agent_state *self, const Stamp *sent) {
  count(HANDLED);
  if (sent->sends[sent->sender] <= self->seat->begun[sent->sender])
    REPORT("a message began out of causal order");
  arrive_late(self, sent);
}

NOH_INIT(Agent, (unsigned, index)) {
  count(BORN);
  self->index = index;
  self->seat = &seats[index];
  CHECK(!self->seat->alive);
  self->seat->alive = true;
  for (size_t i = 0; i < COUNT_OF(self->lines); i++)
    NOH_SET(self->lines[i], NOH_PORT_SET_NEW(Line));
  count(SENT);
  Agent_serve(Agent_self(self));
}

NOH_FINAL(Agent) {
  count(ENDED);
  CHECK(self->seat->alive);
  self->seat->alive = false;
  for (unsigned child = 0; child < plan.agents; child++)
    CHECK(plan.roles[child].owner != self->index || !seats[child].alive);
}

static Agent spawn_agent(unsigned index, Agent_state *owner) {
  const struct role *role = &plan.roles[index];
  const char *failure;
  noh_spawn_options options = {.runtime = stages[role->stage],
                               .name = "agent",
                               .init_failure = &failure,
                               .mailbox_limit = role->mailbox_limit,
                               .owner = owner,
                               .supervision = owner ? &role->supervision : NULL,
                               .exclusive = role->exclusive,
                               .own_thread = role->own_thread};
  count(SPAWNED);
  Agent agent = NOH_SPAWN(Agent, &options, index);
  CHECK(!failure || (role->own_thread && excuse()));
  return agent;
}

NOH_ASK(Agent, Agent, beget, (unsigned, index)) {
  count(HANDLED);
  return spawn_agent(index, self);
}

void cast_agents(void) {
  for (unsigned index = 0; index < SEATS; index++)
    seats[index] = (struct seat){.now.sender = index};
  for (unsigned index = 0; index < plan.agents; index++) {
    unsigned owner = plan.roles[index].owner;
    if (owner == NOBODY) {
      NOH_SET(agents[index], spawn_agent(index, NULL));
      continue;
    }
    count(SENT);
    noh_future(Agent) child = Agent_beget(agents[owner], index);
    CHECK_EQUAL(NOH_WAIT(child), NOH_OK);
    NOH_SET(agents[index], NOH_VALUE(child));
  }
}

static noh_future(void) do_any_deed(Agent_state *self, uint64_t *dice) {
  unsigned deed = 0;
  for (unsigned rest = draw(dice, plan.total_weight); rest >= plan.weights[deed]; deed++)
    rest -= plan.weights[deed];
  return deed_functions[deed](self, roll(dice));
}

static noh_future(Stamp) delegate(Agent_state *self, uint64_t *dice, unsigned depth) {
  Agent deputy = anyone(dice);
  noh_future(Stamp) done = Agent_work(deputy, stamp(self->seat), roll(dice), depth - 1);
  return one_in(dice, 4) ? NOH_WITHIN(moment(dice), done) : done;
}

NOH_ASK(Agent, Stamp, work, (Stamp, sent), (uint64_t, seed), (unsigned, depth)) {
  NOH_BEGIN(f, (uint64_t, dice), (unsigned, steps), (noh_status, status), (Stamp, answer));
  arrive(self, &sent);
  f->dice = seed;
  for (f->steps = 1 + draw(&f->dice, 4); f->steps > 0; f->steps--) {
    if (depth > 0 && one_in(&f->dice, 3)) {
      NOH_TRY_AWAIT(f->status, f->answer, delegate(self, &f->dice, depth));
      CHECK(is_fate(f->status) || f->status == NOH_TIMED_OUT);
      learn(self->seat, &f->answer);
    } else {
      NOH_AWAIT(do_any_deed(self, &f->dice));
    }
    CHECK(!self->holding);
  }
  NOH_END;
  return self->seat->now;
}

NOH_ASK(Agent, Stamp, perform, (Stamp, sent), (uint64_t, seed), (unsigned, deed)) {
  NOH_BEGIN(f);
  arrive(self, &sent);
  NOH_AWAIT(deed_functions[deed](self, seed));
  NOH_END;
  return self->seat->now;
}
