/* Asks and awaits: time limits, cancelling, groups, deferred answers, holds and rings of holds. */
#include "soak/agent.h"

enum { MOST_AT_ONCE = 6, MOST_KNOTS = 4 };

NOH_ASK_ADDRESS(Echoer, Stamp, (Stamp, sent), (size_t, ticket));

NOH_ASK(Agent, Stamp, echo, (Stamp, sent), (size_t, ticket)) {
  arrive(self, &sent);
  ticket_punch(ticket);
  return self->seat->now;
}

NOH_DO(Agent, answer_for, (Stamp, sent), (noh_reply(Stamp), reply), (bool, answers)) {
  arrive(self, &sent);
  if (answers) {
    CHECK(NOH_REPLY(reply, self->seat->now));
    CHECK(!NOH_REPLY(reply, sent));
  }
}

NOH_ASK(Agent, Stamp, dawdle, (Stamp, sent), (size_t, ticket), (uint64_t, seed)) {
  NOH_BEGIN(f, (uint64_t, dice), (noh_duration, until));
  arrive(self, &sent);
  ticket_punch(ticket);
  f->dice = seed;
  if (one_in(&f->dice, 8)) {
    f->until = noh_now() + moment(&f->dice);
    NOH_SLEEP(f->until - noh_now());
    CHECK(noh_now() >= f->until);
  } else if (one_in(&f->dice, 2)) {
    NOH_YIELD();
  } else {
    Agent deputy = anyone(&f->dice);
    Agent_answer_for(deputy, stamp(self->seat), NOH_DEFER(), !one_in(&f->dice, 4));
  }
  NOH_END;
  return self->seat->now;
}

static noh_future(Stamp) ask_anyone(Agent_state *self, size_t ticket, uint64_t *dice) {
  Agent callee = anyone(dice);
  noh_future(Stamp) answer =
      one_in(dice, 3) ? Agent_dawdle(callee, stamp(self->seat), ticket, roll(dice))
      : one_in(dice, 8)
          ? Echoer_ask(NOH_WEAK_ADDRESS_OF(Echoer, Agent, echo, callee), stamp(self->seat), ticket)
          : Agent_echo(callee, stamp(self->seat), ticket);
  if (one_in(dice, 10))
    NOH_CANCEL(answer);
  return one_in(dice, 5) ? NOH_WITHIN(moment(dice), answer) : answer;
}

static void take_answer(Agent_state *self, noh_future(Stamp) answer, size_t ticket) {
  noh_status status = NOH_STATUS(answer);
  CHECK(is_fate(status) || status == NOH_TIMED_OUT || status == NOH_CANCELLED ||
        status == NOH_UNANSWERED);
  if (status == NOH_OK || status == NOH_UNANSWERED)
    CHECK(ticket_is_punched(ticket));
  if (status == NOH_OK)
    learn(self->seat, &NOH_VALUE(answer));
}

NOH_ASYNC(Agent, void, ask, (uint64_t, seed)) {
  NOH_BEGIN(f, (uint64_t, dice), (unsigned, left), (size_t, ticket), (noh_future(Stamp), answer),
            (noh_status, status));
  f->dice = seed;
  for (f->left = 1 + draw(&f->dice, 8); f->left > 0; f->left--) {
    f->ticket = ticket_new();
    NOH_SET(f->answer, ask_anyone(self, f->ticket, &f->dice));
    NOH_TRY_AWAIT(f->status, f->answer);
    take_answer(self, f->answer, f->ticket);
  }
  NOH_END;
}

NOH_ASYNC(Agent, void, gather, (uint64_t, seed)) {
  NOH_BEGIN(f, (uint64_t, dice), (size_t, asked), (size_t, tickets, MOST_AT_ONCE),
            (noh_future(Stamp), answers, MOST_AT_ONCE), (noh_group(Stamp), group), (size_t, first),
            (noh_status, status));
  f->dice = seed;
  NOH_SET(f->group, NOH_GROUP_NEW(Stamp));
  do {
    f->tickets[f->asked] = ticket_new();
    NOH_SET(f->answers[f->asked], ask_anyone(self, f->tickets[f->asked], &f->dice));
    NOH_GROUP_ADD(f->group, f->answers[f->asked]);
  } while (++f->asked < MOST_AT_ONCE && !one_in(&f->dice, 4));

  if (one_in(&f->dice, 3)) {
    NOH_AWAIT(f->first, NOH_ANY_OF(f->answers, f->asked));
    CHECK(!NOH_CANCEL(f->answers[f->first]));
    for (size_t i = 0; i < f->asked; i++)
      NOH_CANCEL(f->answers[i]);
  } else if (one_in(&f->dice, 2)) {
    NOH_TRY_AWAIT(f->status, NOH_GROUP_ALL(f->group));
  } else {
    while (NOH_GROUP_SIZE(f->group) > 0)
      NOH_TRY_AWAIT(f->status, seed % 2 ? NOH_GROUP_NEXT(f->group) : NOH_GROUP_OLDEST(f->group));
  }
  for (size_t i = 0; i < f->asked; i++)
    take_answer(self, f->answers[i], f->tickets[i]);
  NOH_END;
}

/* A hold needs no time limit on a later agent, since such holds make no ring. */
NOH_ASYNC(Agent, void, hold, (uint64_t, seed)) {
  NOH_BEGIN(f, (size_t, ticket), (noh_future(Stamp), answer), (noh_status, status));
  {
    uint64_t dice = seed;
    unsigned callee = draw(&dice, plan.agents);
    f->ticket = ticket_new();
    NOH_SET(f->answer, Agent_echo(agents[callee], stamp(self->seat), f->ticket));
    if (callee <= self->index)
      NOH_WITHIN(moment(&dice), f->answer);
  }
  self->holding = true;
  NOH_TRY_AWAIT_HOLDING(f->status, f->answer);
  self->holding = false;
  take_answer(self, f->answer, f->ticket);
  NOH_END;
}

/* Each knot holds while it asks the next. If they all do so at once, noh must break the ring. */
NOH_ACTOR(Knot);
NOH_STATE(Knot);
NOH_INIT(Knot) {}
NOH_ASK(Knot, void, give) { count(HANDLED); }

NOH_ASK(Knot, void, pull, (Knot, next)) {
  NOH_BEGIN(f, (noh_status, status));
  count(HANDLED);
  count(SENT);
  NOH_TRY_AWAIT_HOLDING(f->status, Knot_give(next));
  CHECK(f->status == NOH_OK || f->status == NOH_DEADLOCK);
  NOH_END;
}

NOH_ASYNC(Agent, void, knot, (uint64_t, seed)) {
  NOH_BEGIN(f, (Knot, knots, MOST_KNOTS), (noh_future(void), pulls, MOST_KNOTS), (size_t, size));
  f->size = 1 + seed % MOST_KNOTS;
  for (size_t i = 0; i < f->size; i++) {
    count(SPAWNED);
    NOH_SET(f->knots[i], Knot_new());
  }
  for (size_t i = 0; i < f->size; i++) {
    count(SENT);
    NOH_SET(f->pulls[i], Knot_pull(f->knots[i], f->knots[(i + 1) % f->size]));
  }
  NOH_AWAIT(NOH_ALL_OF(f->pulls, f->size));
  NOH_END;
}
