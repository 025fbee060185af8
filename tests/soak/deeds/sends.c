/* Plain sends, addresses and weak handles. */
#include "soak/agent.h"

NOH_ADDRESS(Noter, (Stamp, sent));
NOH_ADDRESS(Poker, (size_t, ticket));

NOH_DO(Agent, note, (Stamp, sent)) { arrive(self, &sent); }

/* A note to the agent after next makes a triangle, which the hop must not close first. */
NOH_DO(Agent, hop, (Stamp, sent), (uint64_t, seed), (unsigned, left)) {
  arrive(self, &sent);
  if (left == 0)
    return;
  uint64_t dice = seed;
  Agent next = anyone(&dice);
  uint64_t onward = dice;
  Agent after_next = anyone(&dice);
  if (dice % 4 == 0)
    Agent_note(after_next, stamp(self->seat));
  Agent_hop(next, stamp(self->seat), onward, left - 1);
}

NOH_ASYNC(Agent, void, relay, (uint64_t, seed)) {
  uint64_t dice = seed;
  unsigned hops = draw(&dice, plan.hops);
  Agent_hop(Agent_self(self), stamp(self->seat), dice, hops);
}

NOH_ASYNC(Agent, void, burst, (uint64_t, seed)) {
  uint64_t dice = seed;
  Agent target = anyone(&dice);
  for (unsigned left = 1 + draw(&dice, plan.burst); left > 0; left--)
    Agent_note(target, stamp(self->seat));
}

/* Its last handle goes while another agent upgrades a weak one. */
NOH_ACTOR(Mayfly);
NOH_STATE(Mayfly, (bool, ended));
NOH_INIT(Mayfly) { count(BORN); }

NOH_FINAL(Mayfly) {
  count(ENDED);
  self->ended = true;
}

NOH_DO(Mayfly, poke, (size_t, ticket)) {
  count(HANDLED);
  CHECK(!self->ended);
  ticket_punch(ticket);
}

NOH_DO(Agent, chase, (Stamp, sent), (noh_weak(Mayfly), weak), (Poker, poker)) {
  arrive(self, &sent);
  size_t ticket = ticket_new();
  count(SENT);
  bool reached = Poker_send(poker, ticket);
  if (!reached)
    ticket_punch(ticket);
  Mayfly mayfly = NOH_UPGRADE(weak);
  if (!NOH_IS_NULL(mayfly)) {
    CHECK(reached);
    count(SENT);
    Mayfly_poke(mayfly, ticket_new());
  }
}

NOH_ASYNC(Agent, void, address, (uint64_t, seed)) {
  uint64_t dice = seed;
  Agent target = anyone(&dice);
  CHECK(Noter_send(NOH_ADDRESS_OF(Noter, Agent, note, target), stamp(self->seat)));
  Noter_send(NOH_WEAK_ADDRESS_OF(Noter, Agent, note, target), stamp(self->seat));

  count(SPAWNED);
  Mayfly mayfly = Mayfly_new();
  for (unsigned left = 1 + draw(&dice, 4); left > 0; left--)
    Agent_chase(anyone(&dice), stamp(self->seat), NOH_WEAK(mayfly),
                NOH_WEAK_ADDRESS_OF(Poker, Mayfly, poke, mayfly));
}
