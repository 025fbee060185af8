/* Find-first. Halving the range would start a thief in the middle, where its work is mostly wasted.
 * So the loop's indices are seekers, which claim stretches of the range in rising order.
 *
 * Every index below `next` has been claimed, and a seeker gives up a claim only above a match. So
 * when all have ended, `best` is the lowest. */
#include "par/loop.h"

enum {
  FIRST_CLAIM = 8,
  CLAIM_GROWTH = 16,
  PARTS = 4 /* a seeker looks this often in a claim for a match below it */
};

/* A claim should outweigh the trip to `next`, and be a small part of the whole search. */
#define LEAST_CLAIM_NS 2000
#define LONGEST_CLAIM_NS 50000
#define CLAIMS_PER_SEARCH 16

struct search {
  /* Relaxed, both: they guard no other memory, and the loop's end publishes the result. */
  _Alignas(CACHE_LINE) _Atomic size_t next;
  _Alignas(CACHE_LINE) _Atomic size_t best;
  noh_par_finder *find;
  void *data;
};

static size_t best_of(const struct search *search) {
  return atomic_load_explicit(&search->best, memory_order_relaxed);
}

static void propose(struct search *search, size_t match) {
  size_t best = best_of(search);
  while (match < best &&
         !atomic_compare_exchange_weak_explicit(&search->best, &best, match, memory_order_relaxed,
                                                memory_order_relaxed)) {
  }
}

/* Claims up to `length` indices from *lo, which is a guess, and gives where they end. It adds by
 * compare-and-swap, since a range may end at SIZE_MAX. */
static size_t claim(struct search *search, size_t *lo, size_t length) {
  for (;;) {
    size_t best = best_of(search);
    if (*lo >= best)
      return *lo;
    size_t hi = best - *lo < length ? best : *lo + length;
    if (atomic_compare_exchange_strong_explicit(&search->next, lo, hi, memory_order_relaxed,
                                                memory_order_relaxed))
      return hi;
  }
}

static void scan(struct search *search, size_t lo, size_t hi, size_t part) {
  while (lo < hi && lo < best_of(search)) {
    size_t end = hi - lo < part ? hi : lo + part;
    size_t made = noh__borrows.made.count;
    size_t match = search->find(lo, end, search->data);
    let_go_since(made);
    if (match < end)
      propose(search, match);
    lo = end;
  }
}

/* Lengths are powers of two, so that the user's function gets whole blocks. */
static size_t next_length(size_t length, uint64_t took, uint64_t elapsed) {
  uint64_t aim = LEAST_CLAIM_NS + elapsed / CLAIMS_PER_SEARCH;
  aim = aim < LONGEST_CLAIM_NS ? aim : LONGEST_CLAIM_NS;
  if (took > 2 * aim)
    return length > 1 ? length / 2 : 1;
  for (unsigned growth = 1;
       growth < CLAIM_GROWTH && 2 * took * growth <= aim && length <= SIZE_MAX / 2; growth *= 2)
    length *= 2;
  return length;
}

static void seek(size_t first_seeker, size_t last_seeker, void *data) {
  (void)first_seeker, (void)last_seeker;
  struct search *search = data;
  struct strand *strand = running_strand();
  size_t lo = atomic_load_explicit(&search->next, memory_order_relaxed);
  if (lo >= best_of(search))
    return;
  const struct sched *sched = sched_of(strand->setting);
  uint64_t began = sched_now(sched);
  uint64_t now = began;
  for (size_t length = FIRST_CLAIM, hi; (hi = claim(search, &lo, length)) > lo; lo = hi) {
    scan(search, lo, hi, length < PARTS ? 1 : length / PARTS);
    uint64_t before = now;
    now = sched_now(sched);
    length = next_length(length, now - before, now - began);
    if (work_failure(strand->work))
      return;
    if (strand->free_worker && noh__worker_is_needed(strand->free_worker, now)) {
      strand->leaving = strand->unfinished = true;
      return;
    }
  }
}

size_t noh_par_find(size_t lo, size_t hi, noh_par_finder *find, void *data) {
  if (!find)
    noh_panic("a parallel loop's function is null");
  if (lo >= hi)
    return hi;
  struct search search = {.next = lo, .best = hi, .find = find, .data = data};
  noh_runtime *runtime = noh__loop_runtime();
  size_t threads = runtime->sched.count + (worker_in(runtime) ? 0 : 1);
  noh_par_range(0, hi - lo > LEAST_GRAIN ? threads : 1, 1, seek, &search);
  return best_of(&search);
}
