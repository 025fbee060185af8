/* Shared values, boxes and collected regions. */
#include "soak/agent.h"

#include <string.h>

enum { ACCOUNTS = 8, MOST_SUMS = 12, PARCEL_WORDS = 40, MOST_BEADS = 200 };

NOH_STRUCT(Contents, (uint64_t, words, PARCEL_WORDS), (noh_str, token));
NOH_BOX(Parcel, Contents);

NOH_GC(Crumb);
NOH_STRUCT(Crumb, (Crumb_gc, next), (char, bulk, 500));
NOH_DICT(Beads, unsigned, Bead_gc);
NOH_GC_ARRAY(Row, Bead_gc);
NOH_RC(Clasp);
NOH_STRUCT(Clasp, (Clasp_rc, itself), (Row_gc, row), (noh_str, token));

static void audit_ledger(Ledger ledger) {
  unsigned total = 0;
  for (size_t account = 0; account < Accounts_size(ledger.fields->accounts); account++) {
    Sums sums = Accounts_value_at(ledger.fields->accounts, account);
    for (size_t i = 0; i < Sums_size(sums); i++)
      total += Sums_get(sums, i);
  }
  CHECK_EQUAL(total, ledger.fields->total);
}

/* Others read the same nodes meanwhile, and must see none of this. */
static void post_to_ledger(Agent_state *self, uint64_t *dice) {
  unsigned account = draw(dice, ACCOUNTS), sum = (unsigned)roll(dice);
  NOH_SET(NOH_EDIT(self->ledger, token), token);
  NOH_PUSH(NOH_EDIT(self->ledger, accounts, (account)), sum);
  if (Sums_size(Accounts_get(self->ledger.fields->accounts, account)) > MOST_SUMS)
    sum -= NOH_REMOVE(NOH_EDIT(self->ledger, accounts, (account)), 0);
  NOH_EDIT(self->ledger, total) += sum;
}

NOH_DO(Agent, review, (Stamp, sent), (Ledger, ledger), (uint64_t, seed)) {
  arrive(self, &sent);
  uint64_t dice = seed;
  NOH_SET(self->ledger, ledger);
  post_to_ledger(self, &dice);
  CHECK(!NOH_EQUAL(self->ledger, ledger));
  audit_ledger(ledger);
}

NOH_ASYNC(Agent, void, share, (uint64_t, seed)) {
  uint64_t dice = seed;
  for (unsigned left = 1 + draw(&dice, 3); left > 0; left--) {
    post_to_ledger(self, &dice);
    Agent reviewer = anyone(&dice);
    Agent_review(reviewer, stamp(self->seat), self->ledger, roll(&dice));
  }
  audit_ledger(self->ledger);
}

static void mark_parcel(Parcel parcel, uint64_t marks) {
  NOH_OPEN(parcel, contents) {
    NOH_SET(contents->token, token);
    for (size_t i = 0; i < PARCEL_WORDS; i++)
      CHECK_EQUAL(contents->words[i]++, marks);
  }
}

NOH_ASK(Agent, Parcel, mark, (Stamp, sent), (Parcel, parcel), (uint64_t, marks)) {
  arrive(self, &sent);
  mark_parcel(parcel, marks);
  return parcel;
}

/* It goes on until the box is lost to a time limit, or to an agent's end. */
NOH_ASYNC(Agent, void, lend, (uint64_t, seed)) {
  NOH_BEGIN(f, (uint64_t, dice), (Parcel, parcel), (uint64_t, marks), (noh_future(Parcel), back),
            (noh_status, status));
  f->dice = seed;
  NOH_MOVE(f->parcel, Parcel_new());
  while (f->status == NOH_OK && !one_in(&f->dice, 8)) {
    mark_parcel(f->parcel, f->marks++);
    NOH_SET(f->back, Agent_mark(anyone(&f->dice), stamp(self->seat), f->parcel, f->marks++));
    CHECK(Parcel_is_empty(f->parcel));
    NOH_TRY_AWAIT(f->status, f->parcel,
                  one_in(&f->dice, 4) ? NOH_WITHIN(moment(&f->dice), f->back) : f->back);
  }
  NOH_END;
}

void end_bead(Bead *bead) {
  count(DESTROYED);
  CHECK(bead->chord->number == bead->number / 2);
}

/* A ring that counts down. Each bead also points to the one with half its number. */
static Bead_gc string_beads(Agent_state *self, unsigned size) {
  Beads made = Beads_new(self);
  Bead_gc last = NULL;
  for (unsigned number = 0; number < size; number++) {
    last = NOH_NEW(self, Bead, .next = last, .number = number, .token = token);
    count(MADE);
    Beads_put(made, number, last);
    last->chord = Beads_get(made, number / 2);
  }
  Beads_get(made, 0)->next = last;
  return last;
}

static void tell_beads(Bead_ro last) {
  Bead_ro bead = last;
  for (unsigned number = last->number + 1; number-- > 0; bead = bead->next)
    if (!CHECK(bead->number == number && bead->chord->number == number / 2))
      return;
  CHECK(bead == last && noh_str_equal(bead->token, token));
}

NOH_ASYNC(Agent, void, weave, (uint64_t, seed)) {
  NOH_BEGIN(f, (uint64_t, dice), (Clasp_rc, clasp), (noh_status, status));
  f->dice = seed;
  NOH_SET(f->clasp, NOH_NEW_RC(self, Clasp, .row = Row_new(self, 1 + seed % 1000), .token = token));
  NOH_SET(f->clasp.pointer->itself, f->clasp); /* so only a collection frees it */
  f->clasp.pointer->row->items[0] =
      string_beads(self, 1 + draw(&f->dice, plan.tour ? 4 : MOST_BEADS));
  if (!self->beads || one_in(&f->dice, 2))
    self->beads = f->clasp.pointer->row->items[0];
  if (plan.tour || one_in(&f->dice, 8))
    noh_gc_collect(self);
  NOH_TRY_AWAIT(f->status, Agent_echo(anyone(&f->dice), stamp(self->seat), ticket_new()));
  tell_beads(f->clasp.pointer->row->items[0]);
  tell_beads(self->beads);
  NOH_END;
}

/* It keeps all that it makes, which takes its objects into pages, or it past its limit. */
NOH_ACTOR(Hoarder);
NOH_STATE(Hoarder, (Crumb_gc, crumbs));
NOH_INIT(Hoarder) { count(BORN); }
NOH_FINAL(Hoarder) { count(ENDED); }

NOH_ASK(Hoarder, unsigned, fill, (unsigned, crumbs)) {
  NOH_BEGIN(f, (unsigned, made));
  count(HANDLED);
  while (f->made < crumbs) {
    self->crumbs = NOH_NEW(self, Crumb, .next = self->crumbs);
    if (++f->made % 200 == 0)
      NOH_YIELD();
  }
  NOH_END;
  unsigned kept = 0;
  for (Crumb_ro crumb = self->crumbs; crumb; crumb = crumb->next)
    kept++;
  return kept;
}

NOH_ASYNC(Agent, void, hoard, (uint64_t, seed)) {
  NOH_BEGIN(f, (noh_future(unsigned), kept), (noh_status, status));
  NOH_SCOPE {
    noh_supervision tolerate = {.policy = NOH_TOLERATE, .quiet = true};
    noh_spawn_options options = {.owner = self, .supervision = &tolerate};
    options.heap_limit = seed % 2 * 200000;
    count(SPAWNED);
    count(SENT);
    NOH_SET(f->kept, Hoarder_fill(NOH_SPAWN(Hoarder, &options), 1200));
  }
  NOH_TRY_AWAIT(f->status, f->kept);
  if (f->status == NOH_OK)
    CHECK(seed % 2 == 0 && NOH_VALUE(f->kept) == 1200);
  else
    CHECK(f->status == NOH_STOPPED || strstr(NOH_REASON(f->kept), "limit"));
  NOH_END;
}
