#include "shard.h"

#include <noh/timer.h>

/* A round of the deadlines takes a second, in slices so that no request waits for long. */
enum { SLICES = 50, LEAST_SLICE = 1000 };

NOH_MAP(Values, Text, Text);
NOH_MAP(Deadlines, Text, int64_t);
NOH_STATE(Shard, (unsigned, number), (Values, values), (Deadlines, deadlines), (noh_timer, sweeper),
          (bool, sweeping), (size_t, unswept), (size_t, slice), (int64_t, now));

NOH_INIT(Shard, (unsigned, number)) { self->number = number; }

/* It stands still for a batch or a slice, so that no key expires in the middle of a command. */
static int64_t now(Shard_state *self) {
  if (self->now == 0)
    self->now = milliseconds_now();
  return self->now;
}

static bool forget(Shard_state *self, Text key) {
  NOH_REMOVE(self->deadlines, key);
  return NOH_REMOVE(self->values, key);
}

/* It goes from the last entry down, so the one that fills a gap has been seen already. */
NOH_DO(Shard, sweep, (uint64_t, expiries)) {
  size_t size = Deadlines_size(self->deadlines);
  if (self->unswept == 0)
    self->slice = LEAST_SLICE + size / SLICES;
  if (self->unswept == 0 || self->unswept > size)
    self->unswept = size;
  self->now = 0;
  for (size_t left = self->slice; left > 0 && self->unswept > 0; left--)
    if (Deadlines_value_at(self->deadlines, --self->unswept) < now(self))
      forget(self, Deadlines_key_at(self->deadlines, self->unswept));
  self->sweeping = size > 0;
  if (!self->sweeping)
    noh_timer_stop(&self->sweeper);
}

static void set_deadline(Shard_state *self, Text key, int64_t deadline) {
  NOH_EDIT(self->deadlines, (key)) = deadline;
  if (!self->sweeping)
    noh_timer_start(&self->sweeper, NOH_WEAK_ADDRESS_OF(noh_tick, Shard, sweep, Shard_self(self)),
                    &(noh_timer_options){.every = NOH_SECONDS(1) / SLICES, .background = true});
  self->sweeping = true;
}

/* 0 if the key has none. A key that is past its deadline goes now. */
static int64_t deadline_of(Shard_state *self, Text key) {
  int64_t deadline = self->sweeping ? Deadlines_get(self->deadlines, key) : 0;
  if (deadline == 0 || deadline >= now(self))
    return deadline;
  forget(self, key);
  return 0;
}

static Kind integer(Step *step, int64_t number) {
  step->number = number;
  return INTEGER;
}

static Kind error(Step *step, const char *text) {
  fill(&step->text, (Word){text, strlen(text)});
  return ERROR;
}

static Kind get(Shard_state *self, Step *step) {
  const Text *value = Values_find(self->values, step->key);
  if (!value)
    return NIL;
  NOH_SET(step->text, *value);
  return BULK;
}

static Kind set(Shard_state *self, const Step *step, int64_t deadline) {
  if (step->conditions && step->conditions != (Values_find(self->values, step->key) ? XX : NX))
    return NIL;
  NOH_SET(NOH_EDIT(self->values, (step->key)), step->text);
  if (step->number)
    set_deadline(self, step->key, step->number);
  else if (deadline)
    NOH_REMOVE(self->deadlines, step->key);
  return OK;
}

static Kind increase(Shard_state *self, Step *step) {
  const Text *value = Values_find(self->values, step->key);
  int64_t number = 0;
  if (value && !parse_integer(word_of(value), &number))
    return error(step, NOT_AN_INTEGER);
  if (step->number < 0 ? number < INT64_MIN - step->number : number > INT64_MAX - step->number)
    return error(step, "increment or decrement would overflow");
  char room[MOST_DIGITS];
  fill(&step->text, print_integer(number + step->number, room));
  NOH_SET(NOH_EDIT(self->values, (step->key)), step->text);
  return integer(step, number + step->number);
}

/* A key with no deadline counts as lasting for ever. */
static bool expire(Shard_state *self, const Step *step, int64_t deadline) {
  int met = deadline == 0
                ? NX | LT
                : XX | (step->number > deadline ? GT : 0) | (step->number < deadline ? LT : 0);
  if ((step->conditions & ~met) || !Values_find(self->values, step->key))
    return false;
  if (step->number <= now(self))
    forget(self, step->key);
  else
    set_deadline(self, step->key, step->number);
  return true;
}

static Kind perform(Shard_state *self, Step *step) {
  int64_t deadline = deadline_of(self, step->key);
  switch (step->kind) {
  case GET:
    return get(self, step);
  case SET:
    return set(self, step, deadline);
  case DELETE:
    return integer(step, forget(self, step->key));
  case EXISTS:
    return integer(step, Values_find(self->values, step->key) != NULL);
  case INCREASE:
    return increase(self, step);
  case EXPIRE:
    return integer(step, expire(self, step, deadline));
  case TTL:
    if (deadline)
      return integer(step, (deadline - now(self) + 500) / 1000);
    return integer(step, Values_find(self->values, step->key) ? -1 : -2);
  case COUNT:
    return integer(step, (int64_t)Values_size(self->values));
  default:
    NOH_DROP(self->values);
    NOH_DROP(self->deadlines);
    return OK;
  }
}

NOH_ASK(Shard, Batch, run, (Batch, batch)) {
  self->now = 0;
  NOH_OPEN(batch, steps) {
    size_t count = Steps_size(*steps);
    for (Step *step = NOH_RESIZE(*steps, count); count > 0; count--, step++)
      if (step->kind < OK && step->shard == self->number)
        step->kind = perform(self, step);
  }
  return batch;
}
