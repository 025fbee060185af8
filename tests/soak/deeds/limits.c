/* Backpressure: limited mailboxes, limits on parked behaviours, cycles, and streams. */
#include "soak/agent.h"

NOH_STRUCT(Item, (unsigned, number), (Stamp, sent), (noh_str, token));
NOH_STREAM(Items, Item);

NOH_DO(Agent, let_in, (Stamp, sent), (size_t, ticket)) {
  count(HANDLED);
  arrive_late(self, &sent);
  ticket_punch(ticket);
}

NOH_ASYNC(Agent, void, offer, (uint64_t, seed)) {
  NOH_BEGIN(f, (uint64_t, dice), (Agent, target), (size_t, ticket), (noh_future(void), room),
            (noh_status, status));
  f->dice = seed;
  NOH_SET(f->target, anyone(&f->dice));
  do {
    NOH_TRY_SEND(Agent_note, f->target, stamp(self->seat));
    f->ticket = ticket_new();
    NOH_SET(f->room, NOH_SEND_WHEN_ROOM(Agent_let_in, f->target, stamp(self->seat), f->ticket));
    if (one_in(&f->dice, 8))
      NOH_CANCEL(f->room);
    NOH_TRY_AWAIT(f->status, one_in(&f->dice, 3) ? NOH_WITHIN(moment(&f->dice), f->room) : f->room);
    if (f->status != NOH_OK)
      ticket_punch(f->ticket);
  } while (!one_in(&f->dice, 4));
  NOH_TRY_AWAIT(f->status, NOH_TRY_ASK(Agent_echo, f->target, stamp(self->seat), ticket_new()));
  CHECK(is_fate(f->status) || f->status == NOH_FULL);
  NOH_END;
}

/* It gets no plain send, so its limits are never passed. */
NOH_ACTOR(Funnel);
NOH_STATE(Funnel, (size_t, limit), (size_t, parked));
NOH_INIT(Funnel, (size_t, limit)) { self->limit = limit; }

NOH_DO(Funnel, drip) {
  NOH_BEGIN(f);
  count(HANDLED);
  CHECK(++self->parked <= self->limit);
  CHECK(NOH_LOAD(Funnel_self(self)).queued <= self->limit);
  NOH_YIELD();
  self->parked--;
  NOH_END;
}

NOH_DO(Agent, pour, (Stamp, sent), (Funnel, funnel), (unsigned, drops)) {
  NOH_BEGIN(f, (unsigned, poured));
  arrive(self, &sent);
  for (; f->poured < drops; f->poured++) {
    count(SENT);
    NOH_AWAIT(NOH_SEND_WHEN_ROOM(Funnel_drip, funnel));
  }
  NOH_END;
}

static Funnel funnel_of(size_t limit) {
  count(SPAWNED);
  return NOH_SPAWN(Funnel, &(noh_spawn_options){.mailbox_limit = limit, .parked_limit = limit},
                   limit);
}

NOH_ASYNC(Agent, void, throttle, (uint64_t, seed)) {
  uint64_t dice = seed;
  Funnel funnel = funnel_of(1 + draw(&dice, 3));
  for (unsigned left = 1 + draw(&dice, 3); left > 0; left--) {
    Agent pourer = anyone(&dice);
    Agent_pour(pourer, stamp(self->seat), funnel, 2 + draw(&dice, 8));
  }
}

NOH_ASK(Funnel, void, choke) {
  NOH_BEGIN(f, (noh_status, status));
  count(HANDLED);
  while (f->status == NOH_OK) {
    count(SENT);
    NOH_TRY_AWAIT_HOLDING(f->status, NOH_SEND_WHEN_ROOM(Funnel_drip, Funnel_self(self)));
  }
  CHECK_EQUAL(f->status, NOH_DEADLOCK);
  NOH_END;
}

/* noh takes 10 ms to call it a cycle, and the round goes on meanwhile. */
NOH_ASYNC(Agent, void, jam, (uint64_t, seed)) {
  count(SENT);
  Funnel_choke(funnel_of(1 + seed % 3));
}

static void count_for_stream(enum entry kind) {
  count(SENT);
  count(kind);
}

NOH_DO(Agent, produce, (Stamp, sent), (Items_sender, out), (unsigned, items)) {
  NOH_BEGIN(f, (unsigned, number), (noh_status, status));
  arrive(self, &sent);
  for (; f->status == NOH_OK && f->number < items; f->number++) {
    count_for_stream(STREAM_CALLS);
    NOH_TRY_AWAIT(f->status, Items_put(out, (Item){f->number, self->seat->now, token}));
  }
  CHECK(f->status == NOH_OK || f->status == NOH_CLOSED || f->status == NOH_FAILED);
  NOH_END;
}

/* A get that times out must have taken no item. */
NOH_ASYNC(Agent, void, stream, (uint64_t, seed)) {
  NOH_BEGIN(f, (uint64_t, dice), (Items_receiver, in), (noh_future(Item), item), (unsigned, taken),
            (noh_status, status));
  f->dice = seed;
  NOH_SCOPE {
    count(SPAWNED);
    count_for_stream(STREAM_CLOSES); /* one for each end */
    count_for_stream(STREAM_CLOSES);
    Items items = Items_new(1 + draw(&f->dice, 8));
    Agent producer = anyone(&f->dice);
    Agent_produce(producer, stamp(self->seat), items.sender, 1 + draw(&f->dice, 20));
    NOH_SET(f->in, items.receiver);
  }
  do {
    count_for_stream(STREAM_CALLS);
    NOH_SET(f->item, Items_get(f->in));
    NOH_TRY_AWAIT(f->status, one_in(&f->dice, 4) ? NOH_WITHIN(moment(&f->dice), f->item) : f->item);
    if (f->status == NOH_OK) {
      CHECK_EQUAL(NOH_VALUE(f->item).number, f->taken++);
      learn(self->seat, &NOH_VALUE(f->item).sent);
    }
  } while ((f->status == NOH_OK || f->status == NOH_TIMED_OUT) && !one_in(&f->dice, 30));
  NOH_END;
}
