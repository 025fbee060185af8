/* Timers in a hierarchy of wheels: arming and cancelling take constant time.
 *
 * Time is cut into ticks of 2^16 ns, read as digits of 6 bits. A timer sits on the level of the
 * highest digit in which its tick differs from the wheel's, and moves down when the wheel reaches
 * its slot. It never fires early. Any thread may call any function here. */
#ifndef NOH_SCHED_WHEEL_H
#define NOH_SCHED_WHEEL_H

#include "base/list.h"
#include "base/lock.h"

enum { WHEEL_LEVELS = 8, WHEEL_SLOTS = 64 };

struct timer {
  void (*fire)(struct timer *timer); /* set by the user; called with no lock held */
  bool background;                   /* set by the user; it is no hold on the scheduler */
  struct wheel *wheel;               /* constant from arming on */
  struct link link;                  /* the rest is guarded by that wheel's lock */
  uint64_t tick;
  unsigned slot;
  bool armed;
};

struct wheel {
  _Atomic uint64_t due; /* written under the lock */
  struct lock lock;
  uint64_t tick;
  uint64_t occupied[WHEEL_LEVELS];
  struct link *slots; /* made on first use */
};

void noh__wheel_init(struct wheel *wheel, uint64_t now);
void noh__wheel_destroy(struct wheel *wheel);
void noh__wheel_arm(struct wheel *wheel, struct timer *timer, uint64_t deadline);

/* Returns false if it is too late: the timer has fired, or is about to. */
bool noh__timer_cancel(struct timer *timer);

/* Fires the timers that are due, earliest tick first, and returns how many of them were not
 * background. */
size_t noh__wheel_advance(struct wheel *wheel, uint64_t now);

/* Calls `visit` with each armed timer, under the wheel's lock. */
void noh__wheel_visit(struct wheel *wheel, void (*visit)(struct timer *timer, void *context),
                      void *context);

/* When the wheel next needs advancing, or OS_NEVER. Relaxed: a stale value only delays a look,
 * and whoever sleeps on it is poked after another thread arms (noh__sched_arm). */
static inline uint64_t wheel_due(const struct wheel *wheel) {
  return atomic_load_explicit(&wheel->due, memory_order_relaxed);
}

#endif
