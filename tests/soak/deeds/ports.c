/* Ports and alts: guards, time limits on both sides, and dynamic ports. */
#include "soak/agent.h"

NOH_PORT(Agent, size_t, put, (Stamp, sent), (size_t, ticket));
NOH_PORT(Agent, size_t, take, (Stamp, sent), (size_t, ticket));

static size_t admit_call(Agent_state *self, Stamp sent, size_t ticket) {
  count(ACCEPTED);
  arrive_late(self, &sent);
  ticket_punch(ticket);
  return ticket;
}

#define ADMIT(arm) admit_call(self, NOH_ARG(arm, sent), NOH_ARG(arm, ticket))

NOH_DO(Agent, serve) {
  NOH_BEGIN(f);
  count(HANDLED);
  for (;;) {
    NOH_ALT(NOH_FOREVER, (Agent_put), (Agent_take, self->stock > 0), (Line, true, self->lines[0]),
            (Line, true, self->lines[1]));
    if (NOH_GOT(Agent_put)) {
      self->stock++;
      NOH_ANSWER(Agent_put, ADMIT(Agent_put));
    } else if (NOH_GOT(Agent_take)) {
      CHECK(self->stock-- > 0);
      NOH_ANSWER(Agent_take, ADMIT(Agent_take));
    } else {
      NOH_REPLY(NOH_DEFER_CALL(Line), ADMIT(Line));
    }
  }
  NOH_END;
}

/* A second alt, which competes with the one above. */
NOH_ASYNC(Agent, void, accept, (uint64_t, seed)) {
  NOH_BEGIN(f, (uint64_t, dice), (noh_duration, limit), (noh_duration, until));
  f->dice = seed;
  f->limit = one_in(&f->dice, 3) ? 0 : moment(&f->dice);
  f->until = noh_now() + f->limit;
  NOH_PRIORITY_ALT(f->limit, (Agent_take, self->stock == 0), (Agent_put));
  if (NOH_GOT(Agent_take))
    NOH_ANSWER(Agent_take, ADMIT(Agent_take));
  else if (NOH_GOT(Agent_put))
    NOH_ANSWER(Agent_put, ADMIT(Agent_put));
  else
    CHECK(noh_now() >= f->until);
  NOH_END;
}

static noh_future(size_t) perhaps_withdrawn(noh_future(size_t) call, uint64_t *dice) {
  if (one_in(dice, 8))
    NOH_CANCEL(call);
  return one_in(dice, 4) ? NOH_WITHIN(moment(dice), call) : call;
}

static void take_outcome(noh_future(size_t) call, size_t ticket) {
  noh_status status = NOH_STATUS(call);
  if (status == NOH_OK)
    CHECK(NOH_VALUE(call) == ticket && ticket_is_punched(ticket));
  else if (CHECK(is_fate(status) || status == NOH_TIMED_OUT || status == NOH_CANCELLED ||
                 status == NOH_CLOSED))
    ticket_punch(ticket);
}

static noh_future(size_t) call_anyone(Agent_state *self, size_t ticket, uint64_t *dice) {
  Agent server = anyone(dice);
  if (one_in(dice, 3))
    return NOH_WITHIN(moment(dice), Agent_take(server, stamp(self->seat), ticket));
  return perhaps_withdrawn(Agent_put(server, stamp(self->seat), ticket), dice);
}

NOH_ASYNC(Agent, void, call, (uint64_t, seed)) {
  NOH_BEGIN(f, (uint64_t, dice), (size_t, ticket), (noh_future(size_t), call),
            (noh_status, status));
  f->dice = seed;
  do {
    f->ticket = ticket_new();
    NOH_SET(f->call, call_anyone(self, f->ticket, &f->dice));
    NOH_TRY_AWAIT(f->status, f->call);
    take_outcome(f->call, f->ticket);
  } while (!one_in(&f->dice, 4));
  NOH_END;
}

NOH_ASK(Agent, Line, connect, (Stamp, sent)) {
  arrive(self, &sent);
  return NOH_PORT_OPEN(self->lines[0], sent.sender);
}

NOH_DO(Agent, rewire, (Stamp, sent), (Line, line), (unsigned, set)) {
  arrive(self, &sent);
  if (set < COUNT_OF(self->lines))
    NOH_PORT_MOVE(line, self->lines[set]);
  else
    NOH_PORT_CLOSE(line, "it was cut");
}

NOH_ASYNC(Agent, void, dial, (uint64_t, seed)) {
  NOH_BEGIN(f, (uint64_t, dice), (Agent, server), (Line, line), (size_t, ticket),
            (noh_future(size_t), call), (noh_status, status));
  f->dice = seed;
  NOH_SET(f->server, anyone(&f->dice));
  NOH_TRY_AWAIT(f->status, f->line, Agent_connect(f->server, stamp(self->seat)));
  while (f->status == NOH_OK) {
    f->ticket = ticket_new();
    NOH_SET(f->call, perhaps_withdrawn(Line_call(f->line, stamp(self->seat), f->ticket), &f->dice));
    if (one_in(&f->dice, 2))
      Agent_rewire(f->server, stamp(self->seat), f->line, draw(&f->dice, 3));
    NOH_TRY_AWAIT(f->status, f->call);
    take_outcome(f->call, f->ticket);
  }
  NOH_END;
}
