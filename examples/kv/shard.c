/* The actor that holds a part of the keys. */
#include "kv.h"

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

static void forget(Shard_state *self, Text key) {
  NOH_REMOVE(self->deadlines, key);
  NOH_REMOVE(self->values, key);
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

static void set(Shard_state *self, Step *step, int64_t deadline) {
  if (step->conditions && step->conditions != (Values_find(self->values, step->key) ? XX : NX)) {
    say(&step->text, "$-1\r\n");
    return;
  }
  NOH_SET(NOH_EDIT(self->values, (step->key)), step->text);
  if (step->number)
    set_deadline(self, step->key, step->number);
  else if (deadline)
    NOH_REMOVE(self->deadlines, step->key);
  say(&step->text, "+OK\r\n");
}

/* The digits stand as "$2\r\n41\r\n" in the value, and as ":41\r\n" in the reply. */
static void increase(Shard_state *self, Step *step, const Text *value) {
  Word old = value ? word_of(value) : (Word){"$1\r\n0\r\n", 7};
  const char *digits = (const char *)memchr(old.data, '\n', old.size) + 1;
  int64_t number;
  if (!parse_integer((Word){digits, old.size - (size_t)(digits - old.data) - 2}, &number)) {
    say(&step->text, "-ERR " NOT_AN_INTEGER "\r\n");
  } else if (step->number < 0 ? number < INT64_MIN - step->number
                              : number > INT64_MAX - step->number) {
    say(&step->text, "-ERR increment or decrement would overflow\r\n");
  } else {
    encode(&step->text, ':', number + step->number, NULL);
    Word reply = word_of(&step->text);
    encode(&NOH_EDIT(self->values, (step->key)), '$', (int64_t)reply.size - 3, reply.data + 1);
  }
}

/* A key with no deadline counts as lasting for ever. */
static bool expire(Shard_state *self, const Step *step, int64_t deadline) {
  int order = (step->number > deadline ? GT : 0) | (step->number < deadline ? LT : 0);
  if (step->conditions & ~(deadline ? XX | order : NX | LT))
    return false;
  if (step->number <= now(self))
    forget(self, step->key);
  else
    set_deadline(self, step->key, step->number);
  return true;
}

static void perform(Shard_state *self, Step *step) {
  int64_t deadline = deadline_of(self, step->key);
  const Text *value = step->kind == SET ? NULL : Values_find(self->values, step->key);
  Step *first = step - step->place;
  switch (step->kind) {
  case GET:
    if (value)
      NOH_SET(step->text, *value);
    else
      say(&step->text, "$-1\r\n");
    break;
  case SET:
    set(self, step, deadline);
    break;
  case INCREASE:
    increase(self, step, value);
    break;
  case EXPIRE:
    encode(&step->text, ':', value && expire(self, step, deadline), NULL);
    break;
  case TTL:
    step->number = deadline ? (deadline - now(self) + 500) / 1000 : -1;
    encode(&step->text, ':', value ? step->number : -2, NULL);
    break;
  case CLEAR:
    NOH_DROP(self->values);
    NOH_DROP(self->deadlines);
    say(&first->text, "+OK\r\n");
    break;
  default: /* DELETE, EXISTS and COUNT */
    first->number += step->kind == COUNT ? (int64_t)Values_size(self->values) : value != NULL;
    encode(&first->text, ':', first->number, NULL);
    if (step->kind == DELETE)
      forget(self, step->key);
  }
}

NOH_ASK(Shard, Batch, run, (Batch, batch)) {
  self->now = 0;
  NOH_OPEN(batch, steps) {
    size_t count = Steps_size(*steps);
    for (Step *step = NOH_RESIZE(*steps, count); count > 0; count--, step++)
      if (step->kind != NOTHING && step->shard == self->number)
        perform(self, step);
  }
  return batch;
}
