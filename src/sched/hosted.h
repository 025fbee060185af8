/* A scheduler with no thread. It has one worker, which a host thread visits when it likes.
 *
 * V1. Between visits the host may hang a bell, under the scheduler's lock, and only if nothing is
 *     ready. It then learns when the next timer is due.
 * V2. Whoever gives the scheduler work or a timer takes that lock afterwards, and so does a visit
 *     that ends. If there is work, or a timer that is due sooner, it takes the bell down and rings
 *     it. So no wake-up is lost, and a bell rings once for each time that it was hung.
 * V3. Bells ring outside the lock, and the rings under way are counted. */
#ifndef NOH_SCHED_HOSTED_H
#define NOH_SCHED_HOSTED_H

#include "sched/scheduler.h"

struct bell {
  void (*ring)(void *context); /* these two change only while it is silent */
  void *context;
  bool hung; /* these two are under sched->lock */
  uint64_t due;
};

/* One is for the program's loop. The other is for a call that blocks the host, and visits. */
enum bell_kind { BELL_LOOP, BELL_WAIT, BELLS };

struct hosted {
  struct bell bells[BELLS];
  _Atomic unsigned ringing;

  /* The host's. */
  uint64_t deadline; /* of the visit, or OS_NEVER */
  uint64_t turns_left;
  bool untouched; /* the visit has run nothing yet */
  uint64_t trimmed;
  uint64_t trimmed_turns;
};

/* Any thread: ends a section under sched->lock as V2 asks. */
void noh__hosted_unlock_and_ring(struct sched *sched);

/* The rest is the host's. */

void noh__hosted_begin_visit(struct sched *sched, uint64_t deadline, uint64_t turns);

/* As worker_next, but it gives NULL if nothing is ready or the visit is used up. */
void *noh__hosted_next(struct worker *worker);

/* Returns whether the visit ran anything. */
bool noh__hosted_end_visit(struct sched *sched);

static inline bool hosted_is_late(const struct sched *sched) {
  return sched->hosted->deadline != OS_NEVER && sched_now(sched) >= sched->hosted->deadline;
}

/* Returns when the next timer is due, or OS_NEVER; or 0, and hangs nothing, if work is ready. */
uint64_t noh__hosted_hang(struct sched *sched, enum bell_kind kind);
void noh__hosted_take_down(struct sched *sched, enum bell_kind kind);

/* When a visit that runs dry would next give memory back, or OS_NEVER if there is little to give.
 */
uint64_t noh__hosted_trim_due(const struct sched *sched);

/* Returns when no ring is under way. */
void noh__hosted_await_silence(struct sched *sched);

/* As noh__sched_close, but it returns false in place of waiting. */
bool noh__hosted_try_close(struct sched *sched);

#endif
