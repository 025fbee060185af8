/* Moving work between workers, when that pays.
 *
 * A message costs some 10 ns on one core, and 50 to 300 ns when its actors sit on two. So an idle
 * worker first watches a busy one for a moment, and then:
 *
 *  - takes half of its queue if its operations are slow, or one turn has gone on for long;
 *  - takes half on trial if they are quick. Quick actors that keep to themselves gain from a second
 *    core; those that talk to each other lose, and only trying tells which these are.
 *
 * A thief that finds the two of them no faster than the donor was alone hands everything back, and
 * the wait before the next trial doubles. Nothing here bears on correctness: each runnable is in
 * exactly one queue or slot at all times, or in the hands of the worker that moves it. */
#include "sched/internal.h"

enum {
  SLOW_OP_NS = 250, /* from here on the work outweighs the crossing */
  GAIN_PERCENT = 115,
  MAX_STEAL = 1024, /* bounds the time that the donor is locked out */
  MAX_HAND_BACK = 4 * MAX_STEAL,
  GLANCE_WORKERS = 8 /* watched at once */
};

#define GLANCE_TIME MICROSECONDS(4)
#define LONG_TURN MICROSECONDS(50)
#define STUCK_TURN MICROSECONDS(1000)
#define GAUGE_MIN MICROSECONDS(80) /* a rate needs samples this far apart, and no further than */
#define GAUGE_MAX MICROSECONDS(2000)
#define FIRST_REVIEW MICROSECONDS(400)
#define LATER_REVIEW MICROSECONDS(4000)
#define RATE_LIFE MICROSECONDS(250000) /* after this the donor is measured alone again */
#define MIN_PATIENCE MICROSECONDS(1000)
#define MAX_PATIENCE MICROSECONDS(64000)

static uint64_t rate_of(uint64_t ops, uint64_t time) { return ops * 1000000 / (time + 1); }
static bool is_slow(uint64_t ops, uint64_t time) { return ops * SLOW_OP_NS < time; }

static size_t half_of(const struct deque *deque) {
  size_t half = (deque->count + 1) / 2;
  return half < MAX_STEAL ? half : MAX_STEAL;
}

/* Locks two workers in one order, so that two threads doing so cannot deadlock. */
static void lock_both(struct worker *a, struct worker *b) {
  lock_take(a->index < b->index ? &a->lock : &b->lock);
  lock_take(a->index < b->index ? &b->lock : &a->lock);
}

static bool steal(struct worker *thief, struct worker *donor, bool slot_too) {
  lock_both(thief, donor);
  deque_move_oldest(&thief->queue, &donor->queue, half_of(&donor->queue));
  deque_move_oldest(&thief->fresh, &donor->fresh, half_of(&donor->fresh));
  void *slot =
      slot_too && thief->queue.count + thief->fresh.count == 0 ? worker_take_next(donor) : NULL;
  if (slot)
    deque_push(&thief->queue, slot);
  worker_unlock(donor);
  worker_unlock(thief);
  return worker_waiting(thief) > 0;
}

static void hand_back(struct worker *thief, struct worker *donor) {
  lock_both(thief, donor);
  void *slot = worker_take_next(thief);
  if (slot)
    deque_push(&donor->queue, slot);
  deque_move_oldest(&donor->queue, &thief->queue, thief->queue.count);
  deque_move_oldest(&donor->fresh, &thief->fresh, thief->fresh.count);
  worker_unlock(donor);
  worker_unlock(thief);
  noh__worker_poke(donor);
}

static void sample_trial(struct worker *worker, uint64_t now, uint64_t until_review) {
  struct trial *trial = &worker->trial;
  trial->sampled = now;
  trial->review = now + until_review;
  trial->own_ops = worker_ops(worker);
  trial->donor_ops = worker_ops(trial->donor);
  trial->donor_turns = counter_read(&trial->donor->turns);
}

/* The donor works alone again: its rate is to be measured anew. */
static void end_trial(struct worker *worker, uint64_t now, bool failed) {
  struct worker *donor = worker->trial.donor;
  struct gauge *gauge = &donor->gauge;
  worker->trial.donor = NULL;
  lock_take(&gauge->lock);
  gauge->ops = worker_ops(donor);
  gauge->sampled = now;
  gauge->rate = 0;
  if (!failed)
    gauge->patience = 0;
  else if (gauge->patience < MAX_PATIENCE)
    gauge->patience = gauge->patience ? 2 * gauge->patience : MIN_PATIENCE;
  gauge->next_trial = now + gauge->patience;
  lock_give(&gauge->lock);
}

void noh__worker_review(struct worker *worker, uint64_t now, bool dry) {
  struct trial *trial = &worker->trial;
  struct worker *donor = trial->donor;
  uint64_t time = now - trial->sampled;
  uint64_t own_ops = worker_ops(worker) - trial->own_ops;
  uint64_t donor_ops = worker_ops(donor) - trial->donor_ops;
  bool measured = trial->solo_rate > 0 && now - trial->began < RATE_LIFE;
  bool failed =
      measured && 100 * rate_of(own_ops + donor_ops, time) < GAIN_PERCENT * trial->solo_rate;
  bool donor_stalled = counter_read(&donor->turns) == trial->donor_turns; /* idle, or in one turn */

  bool both_quick = !is_slow(own_ops, time) && !is_slow(donor_ops, time);

  if (dry) {
    end_trial(worker, now, failed && !donor_stalled);
  } else if (!donor_stalled && (measured ? failed : both_quick) &&
             worker_waiting(worker) <= MAX_HAND_BACK) {
    hand_back(worker, donor);
    end_trial(worker, now, failed);
  } else {
    sample_trial(worker, now, LATER_REVIEW);
  }
}

struct glance {
  struct worker *worker;
  uint64_t turns;
  uint64_t ops;
};

/* A hiccup in the donor makes one sample read low, so the rate falls only slowly. */
static void update_rate(struct gauge *gauge, uint64_t ops, uint64_t now) {
  uint64_t time = now - gauge->sampled;
  if (now < gauge->sampled + GAUGE_MIN || ops < gauge->ops)
    return;
  uint64_t rate = rate_of(ops - gauge->ops, time);
  uint64_t faded = gauge->rate - gauge->rate / 8;
  gauge->rate = time > GAUGE_MAX ? 0 : rate > faded ? rate : faded;
  gauge->ops = ops;
  gauge->sampled = now;
}

/* Under the gauge's lock: since when its worker has been seen in this turn. */
static uint64_t note_turn(struct gauge *gauge, uint64_t turn, uint64_t now) {
  if (turn != gauge->turn) {
    gauge->turn = turn;
    gauge->turn_since = now;
  }
  return gauge->turn_since;
}

/* Decides on a donor that was first seen `time` ago, and steals if it should. */
static bool consider(struct worker *thief, const struct glance *glance, uint64_t now,
                     uint64_t time) {
  struct worker *donor = glance->worker;
  struct gauge *gauge = &donor->gauge;
  uint64_t turns = counter_read(&donor->turns);
  uint64_t ops = worker_ops(donor);
  bool same_turn = turns == glance->turns;

  lock_take(&gauge->lock);
  uint64_t turn_since = note_turn(gauge, turns, now);
  update_rate(gauge, ops, now);
  uint64_t solo_rate = gauge->rate;
  bool worth_it = is_slow(ops - glance->ops, time) || now > turn_since + LONG_TURN;
  bool worth_trying = solo_rate > 0 && now >= gauge->next_trial && worker_waiting(donor) > 0;
  if (worth_trying)
    gauge->next_trial = now + FIRST_REVIEW; /* one trial at a time */
  lock_give(&gauge->lock);

  if (!(worth_it || worth_trying) || !steal(thief, donor, worth_it && same_turn))
    return false;
  counter_add(&thief->steals, 1);
  /* A donor that was slow all along has nothing to be compared with. */
  if (is_slow(solo_rate, 1000000))
    solo_rate = 0;
  thief->trial = (struct trial){.donor = donor, .began = now, .solo_rate = solo_rate};
  sample_trial(thief, now, FIRST_REVIEW);
  return true;
}

static bool watch(struct worker *thief, const struct glance *glances, unsigned count) {
  uint64_t start = sched_now(thief->sched);
  uint64_t now;
  do {
    cpu_relax();
    now = sched_now(thief->sched);
  } while (now - start < GLANCE_TIME);
  for (unsigned i = 0; i < count; i++)
    if (consider(thief, &glances[i], now, now - start))
      return true;
  return false;
}

enum sight noh__worker_look(struct worker *worker, uint64_t now) {
  struct sched *sched = worker->sched;
  enum sight sight = SAW_NOTHING;
  struct glance glances[GLANCE_WORKERS];
  unsigned count = 0;
  for (unsigned i = 1; i < sched->count; i++) {
    struct worker *other = &sched->workers[(worker->index + i) % sched->count];
    if (wheel_due(&other->wheel) < now - 4 * LONG_TURN) /* overdue: it is stuck in a turn */
      noh__worker_fire_timers(worker, other, now);
    if (worker_has_work(worker))
      return TOOK_WORK;
    if (worker_waiting(other) > 0)
      sight = SAW_QUEUES;
    if (worker_has_work(other))
      glances[count++] = (struct glance){other, counter_read(&other->turns), worker_ops(other)};
    if (count == GLANCE_WORKERS || (count > 0 && i + 1 == sched->count)) {
      if (watch(worker, glances, count))
        return TOOK_WORK;
      count = 0;
    }
  }
  return sight;
}

static void *take_one(struct worker *donor) {
  void *runnable = worker_take_next(donor);
  if (runnable)
    return runnable;
  lock_take(&donor->lock);
  struct deque *deque = donor->queue.count > 0 ? &donor->queue : &donor->fresh;
  runnable = deque->count > 0 ? deque_take_oldest(deque) : NULL;
  worker_unlock(donor);
  return runnable;
}

/* It takes one at a time and runs it, so that no runnable goes from queue to queue for ever. */
void *noh__worker_patrol(struct worker *worker, uint64_t now) {
  struct sched *sched = worker->sched;
  if (sched->count == 1)
    return NULL;
  if (!worker->rescuing)
    worker->patrolled = (worker->patrolled + 1) % (sched->count - 1);
  worker->rescuing = false;
  struct worker *other = &sched->workers[(worker->index + 1 + worker->patrolled) % sched->count];
  if (wheel_due(&other->wheel) < now - STUCK_TURN)
    noh__worker_fire_timers(worker, other, now);
  if (!worker_has_work(other))
    return NULL;
  lock_take(&other->gauge.lock);
  bool stuck = now > note_turn(&other->gauge, counter_read(&other->turns), now) + STUCK_TURN;
  lock_give(&other->gauge.lock);
  void *runnable = stuck ? take_one(other) : NULL;
  worker->rescuing = runnable != NULL;
  counter_add(&worker->steals, worker->rescuing);
  return runnable;
}
