#include "sched/wheel.h"

#include "base/check.h"
#include "os/os.h"

#include <stdlib.h>

enum { TICK_BITS = 16, DIGIT_BITS = 6 };

#define LAST_TICK (UINT64_MAX >> TICK_BITS)

void noh__wheel_init(struct wheel *wheel, uint64_t now) {
  *wheel = (struct wheel){.due = OS_NEVER, .tick = now >> TICK_BITS};
}

void noh__wheel_destroy(struct wheel *wheel) { free(wheel->slots); }

static void place(struct wheel *wheel, struct timer *timer) {
  unsigned level = highest_bit(timer->tick ^ wheel->tick) / DIGIT_BITS;
  unsigned digit = (unsigned)(timer->tick >> (level * DIGIT_BITS)) % WHEEL_SLOTS;
  timer->slot = level * WHEEL_SLOTS + digit;
  wheel->occupied[level] |= (uint64_t)1 << digit;
  list_append(&wheel->slots[timer->slot], &timer->link);
}

static void mark_empty(struct wheel *wheel, unsigned slot) {
  wheel->occupied[slot / WHEEL_SLOTS] &= ~((uint64_t)1 << (slot % WHEEL_SLOTS));
}

/* Finds the slot that the wheel reaches first, and the tick at which it does. */
static bool next_slot(const struct wheel *wheel, unsigned *slot, uint64_t *tick) {
  for (unsigned level = 0; level < WHEEL_LEVELS; level++) {
    if (wheel->occupied[level] == 0)
      continue;
    unsigned digit = lowest_bit(wheel->occupied[level]);
    unsigned shift = level * DIGIT_BITS;
    *slot = level * WHEEL_SLOTS + digit;
    *tick = ((wheel->tick >> shift >> DIGIT_BITS << DIGIT_BITS) | digit) << shift;
    return true;
  }
  return false;
}

static void publish_due_and_unlock(struct wheel *wheel) {
  unsigned slot;
  uint64_t tick;
  uint64_t due = next_slot(wheel, &slot, &tick) ? tick << TICK_BITS : OS_NEVER;
  atomic_store_explicit(&wheel->due, due, memory_order_relaxed); /* see wheel_due */
  lock_give(&wheel->lock);
}

void noh__wheel_arm(struct wheel *wheel, struct timer *timer, uint64_t deadline) {
  uint64_t tick = deadline >> TICK_BITS;
  if (tick << TICK_BITS < deadline && tick < LAST_TICK)
    tick++;
  timer->wheel = wheel;
  lock_take(&wheel->lock);
  if (UNLIKELY(!wheel->slots)) {
    wheel->slots = noh__calloc(sizeof *wheel->slots * WHEEL_LEVELS * WHEEL_SLOTS);
    for (unsigned i = 0; i < WHEEL_LEVELS * WHEEL_SLOTS; i++)
      list_init(&wheel->slots[i]);
  }
  timer->tick = tick > wheel->tick ? tick : wheel->tick + 1;
  timer->armed = true;
  place(wheel, timer);
  publish_due_and_unlock(wheel);
}

bool noh__timer_cancel(struct timer *timer) {
  struct wheel *wheel = timer->wheel;
  lock_take(&wheel->lock);
  bool armed = timer->armed;
  if (armed) {
    timer->armed = false;
    list_remove(&timer->link);
    if (list_empty(&wheel->slots[timer->slot]))
      mark_empty(wheel, timer->slot);
  }
  publish_due_and_unlock(wheel);
  return armed;
}

size_t noh__wheel_advance(struct wheel *wheel, uint64_t now) {
  uint64_t target = now >> TICK_BITS;
  struct link expired;
  list_init(&expired);
  unsigned slot;
  uint64_t tick;
  lock_take(&wheel->lock);
  while (next_slot(wheel, &slot, &tick) && tick <= target) {
    wheel->tick = tick;
    mark_empty(wheel, slot);
    while (!list_empty(&wheel->slots[slot])) {
      struct timer *timer = CONTAINER_OF(list_take_first(&wheel->slots[slot]), struct timer, link);
      timer->armed = timer->tick > tick;
      if (timer->armed)
        place(wheel, timer);
      else
        list_append(&expired, &timer->link);
    }
  }
  if (target > wheel->tick)
    wheel->tick = target;
  publish_due_and_unlock(wheel);

  size_t count = 0;
  while (!list_empty(&expired)) {
    struct timer *timer = CONTAINER_OF(list_take_first(&expired), struct timer, link);
    count += !timer->background;
    timer->fire(timer);
  }
  return count;
}

void noh__wheel_visit(struct wheel *wheel, void (*visit)(struct timer *timer, void *context),
                      void *context) {
  lock_take(&wheel->lock);
  for (unsigned i = 0; wheel->slots && i < WHEEL_LEVELS * WHEEL_SLOTS; i++)
    for (struct link *link = wheel->slots[i].next; link != &wheel->slots[i]; link = link->next)
      visit(CONTAINER_OF(link, struct timer, link), context);
  lock_give(&wheel->lock);
}
