/* Parallel loops, with gathered sends that must keep their places in causal order. */
#include "soak/agent.h"

enum { MOST_PASSES = 3000, NOTE_EVERY = 64 };

/* As if the agent had stamped one send for each index. */
NOH_PAR_EACH(scatter, i, (Stamp, before), (size_t, unlucky)) {
  if (i == unlucky)
    noh_fail(BAD_LUCK);
  if (i % NOTE_EVERY == 0) {
    Stamp sent = before;
    sent.sends[sent.sender] += (uint32_t)i + 1;
    count(SENT);
    Agent_note(agents[i / NOTE_EVERY % 3], sent);
  }
}

static size_t scramble(size_t index) { return (size_t)roll(&(uint64_t){index}); }

NOH_PAR_FOLD(size_t, add_up, 0, NOH_ADD, i) { return scramble(i) - scramble(i + 1); }
NOH_PAR_FIND(seek, i, (size_t, wanted)) { return scramble(i) == wanted; }

NOH_PAR_CALL(count_leaves, (unsigned, depth), (size_t *, leaves)) {
  size_t left = 1, right = 0;
  if (depth > 0)
    NOH_PAR_FORK(count_leaves(depth - 1, &left), count_leaves(depth - 1, &right));
  *leaves = left + right;
}

NOH_PAR_RANGE(punch_all, lo, hi, (Sums, tickets)) {
  for (size_t i = lo; i < hi; i++)
    ticket_punch(Sums_get(tickets, i));
}

NOH_PAR_DONE(check_all, status, reason, (Sums, tickets)) {
  count(DESTROYED);
  CHECK_EQUAL(status, NOH_OK);
  for (size_t i = 0; i < Sums_size(tickets); i++)
    CHECK(ticket_is_punched(Sums_get(tickets, i)));
}

void run_quiet_loops(uint64_t *dice) {
  unsigned passes = 1 + draw(dice, MOST_PASSES);
  CHECK_EQUAL(add_up(0, passes), scramble(0) - scramble(passes));
  size_t hidden = draw(dice, passes);
  CHECK_EQUAL(seek(0, passes, scramble(hidden)), hidden);
  size_t leaves;
  count_leaves(8, &leaves);
  CHECK_EQUAL(leaves, 256);

  Sums *tickets = NOH_SLOT(Sums);
  for (unsigned left = draw(dice, 16); left > 0; left--)
    NOH_PUSH(*tickets, (unsigned)ticket_new());
  count(MADE);
  NOH_PAR_THEN(punch_all(0, Sums_size(*tickets), 1, *tickets), check_all(*tickets));
}

/* An awaited loop begins when its step ends, so it has a behaviour to itself. */
NOH_ASK(Agent, void, crunch, (Stamp, sent), (uint64_t, seed)) {
  NOH_BEGIN(f, (uint64_t, dice), (unsigned, passes), (size_t, unlucky), (Stamp, before));
  arrive(self, &sent);
  f->dice = seed;
  f->passes = 1 + draw(&f->dice, plan.tour ? MOST_PASSES / 5 : MOST_PASSES);
  run_quiet_loops(&f->dice);

  f->unlucky = draw(&f->dice, 4000) < plan.peril ? draw(&f->dice, f->passes) : SIZE_MAX;
  f->before = self->seat->now;
  self->seat->now.sends[self->index] += f->passes;
  if (one_in(&f->dice, 2)) {
    scatter(0, f->passes, f->before, f->unlucky);
  } else {
    self->holding = true;
    NOH_PAR_AWAIT(scatter(0, f->passes, f->before, f->unlucky));
    self->holding = false;
  }
  Agent_note(agents[0], stamp(self->seat));
  NOH_END;
}

NOH_ASYNC(Agent, void, loop, (uint64_t, seed)) {
  Agent_crunch(Agent_self(self), stamp(self->seat), seed);
}
