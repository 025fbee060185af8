/* Ten programs, each with another kind of ordering bug, which notes '!' when it strikes. A search
 * from seed 1 must find each, and the seed that it finds must repeat. */
#include "recorder.h"

#include <stdlib.h>

enum { MOST_SEEDS = 1000, REPEATS = 10 };

static void expect(Recorder log, bool holds) {
  if (!holds)
    Recorder_note(log, '!');
}

NOH_ACTOR(Cell);
NOH_STATE(Cell, (Recorder, log), (int, value), (int, other));
NOH_INIT(Cell, (Recorder, log)) { NOH_SET(self->log, log); }
NOH_ASK(Cell, int, get) { return self->value; }
NOH_DO(Cell, set, (int, value)) { self->value = value; }
NOH_DO(Cell, expect, (int, value)) { expect(self->log, self->value == value); }
NOH_DO(Cell, quit) { noh_quit(); }

/* Read, add and write back, in two clients. */
NOH_ASK(Cell, void, increment, (Cell, cell)) {
  NOH_BEGIN(f, (int, value));
  NOH_AWAIT(f->value, Cell_get(cell));
  Cell_set(cell, f->value + 1);
  NOH_END;
}
static void lost_update(Recorder log) {
  Cell cell = Cell_new(log);
  NOH_WAIT(NOH_ALL(Cell_increment(Cell_new(log), cell), Cell_increment(Cell_new(log), cell)));
  Cell_expect(cell, 2);
}

/* A setting goes through a relay, and its use by a much longer way, which is taken to be slower. */
NOH_DO(Cell, relay_set, (Cell, cell)) { Cell_set(cell, 1); }
void Cell_relay_use(Cell to, Cell cell, int hops);
NOH_DO(Cell, relay_use, (Cell, cell), (int, hops)) {
  if (hops > 0)
    Cell_relay_use(Cell_self(self), cell, hops - 1);
  else
    Cell_expect(cell, 1);
}
static void use_before_setup(Recorder log) {
  Cell cell = Cell_new(log);
  Cell_relay_set(Cell_new(log), cell);
  Cell_relay_use(Cell_new(log), cell, 50);
}

/* Two sends of one behaviour are taken to arrive together. */
NOH_DO(Cell, begin_frame) { expect(self->log, self->value++ == 0); }
NOH_DO(Cell, end_frame) { self->value--; }
NOH_DO(Cell, write_frame, (Cell, cell)) {
  Cell_begin_frame(cell);
  Cell_end_frame(cell);
}
static void torn_pair(Recorder log) {
  Cell cell = Cell_new(log);
  Cell_write_frame(Cell_new(log), cell);
  Cell_write_frame(Cell_new(log), cell);
}

/* Two writers update two replicas, which are taken to agree afterwards. */
NOH_DO(Cell, replicate, (Cell, first), (Cell, second), (int, value)) {
  Cell_set(first, value);
  Cell_set(second, value);
}
static void diverging_replicas(Recorder log) {
  Cell first = Cell_new(log), second = Cell_new(log);
  Cell_replicate(Cell_new(log), first, second, 1);
  Cell_replicate(Cell_new(log), first, second, 2);
  noh_wait_until_idle();
  int value = 0;
  NOH_WAIT(value, Cell_get(first));
  Cell_expect(second, value);
}

/* A store is closed while a client may still ask it. */
NOH_DO(Cell, read_from, (Cell, cell)) {
  NOH_BEGIN(f, (noh_status, status));
  NOH_TRY_AWAIT(f->status, Cell_get(cell));
  expect(self->log, f->status == NOH_OK);
  NOH_END;
}
NOH_DO(Cell, close_later, (Cell, cell)) {
  NOH_BEGIN(f, (int, round));
  for (; f->round < 10; f->round++)
    NOH_YIELD();
  Cell_quit(cell);
  NOH_END;
}
static void early_close(Recorder log) {
  Cell cell = Cell_new(log);
  Cell_read_from(Cell_new(log), cell);
  Cell_close_later(Cell_new(log), cell);
}

/* An answer is taken to beat a time limit of a millisecond. */
NOH_DO(Cell, hurry, (Cell, cell)) {
  NOH_BEGIN(f, (noh_status, status));
  NOH_TRY_AWAIT(f->status, NOH_WITHIN(NOH_MS(1), Cell_get(cell)));
  expect(self->log, f->status == NOH_OK);
  NOH_END;
}
static void tight_time_limit(Recorder log) { Cell_hurry(Cell_new(log), Cell_new(log)); }

/* Each takes its own lock, by a holding await, and then asks the other. */
NOH_DO(Cell, transfer, (Cell, other)) {
  NOH_BEGIN(f, (noh_status, status));
  NOH_TRY_AWAIT_HOLDING(f->status, NOH_WITHIN(AGES, Cell_get(other)));
  expect(self->log, f->status == NOH_OK);
  NOH_END;
}
static void lock_order(Recorder log) {
  Cell first = Cell_new(log), second = Cell_new(log);
  Cell_transfer(first, second);
  Cell_transfer(second, first);
}

/* An alt is taken to accept its first ready arm. */
NOH_PORT(Cell, void, urgent);
NOH_PORT(Cell, void, routine);
NOH_DO(Cell, serve) {
  NOH_BEGIN(f);
  NOH_ALT(NOH_FOREVER, (Cell_urgent), (Cell_routine));
  expect(self->log, NOH_GOT(Cell_urgent));
  noh_quit();
  NOH_END;
}
static void alt_as_priority(Recorder log) {
  Cell cell = Cell_new(log);
  (void)Cell_urgent(cell);
  (void)Cell_routine(cell);
  Cell_serve(cell);
}

/* A loop's piece reads what the piece before it wrote. */
NOH_PAR_RANGE(running_sum, lo, hi, (int *, sums)) { sums[lo] = lo > 0 ? sums[lo - 1] + 1 : 1; }
static void dependent_pieces(Recorder log) {
  int sums[4] = {0};
  running_sum(0, 4, 1, sums);
  expect(log, sums[3] == 4);
}

/* A lease is taken to last until the actor ends, though nothing refers to it. */
NOH_GC(Lease, give_back);
NOH_STRUCT(Lease, (int, unused));
void give_back(Lease *lease) {
  (void)lease;
  Cell_state *cell = noh_gc_state();
  if (cell)
    cell->value = 0;
}
NOH_DO(Cell, lease) {
  (void)NOH_NEW(self, Lease, .unused = 0);
  self->value = 1;
}
static void early_finalizer(Recorder log) {
  Cell cell = Cell_new(log);
  Cell_lease(cell);
  Cell_expect(cell, 1);
}

static void hunt(const char *name, void (*program)(Recorder)) {
  uint64_t first = 0;
  unsigned hits = 0;
  for (uint64_t seed = 1; seed <= MOST_SEEDS; seed++) {
    bool hit = strchr(record_run(program, seed), '!');
    first = first == 0 && hit ? seed : first;
    hits += hit;
  }
  printf("%-20s found at seed %3d; %3u of %d seeds show it\n", name, (int)first, hits, MOST_SEEDS);
  assert_in_range(first, 1, 100);
  assert_true(hits < MOST_SEEDS);
  for (int repeat = 0; repeat < REPEATS; repeat++)
    assert_contains(record_run(program, first), "!");
}

#define HUNT(program) hunt(#program, program)

TEST(each_is_found_within_100_seeds) {
  HUNT(lost_update);
  HUNT(use_before_setup);
  HUNT(torn_pair);
  HUNT(diverging_replicas);
  HUNT(early_close);
  HUNT(tight_time_limit);
  HUNT(lock_order);
  HUNT(alt_as_priority);
  HUNT(dependent_pieces);
  HUNT(early_finalizer);
}

int main(void) {
  set_variable("NOH_GC_STRESS", NULL); /* it takes from the seed the choice of when to collect */
  const struct CMUnitTest tests[] = {RUNTIME_TEST(each_is_found_within_100_seeds)};
  return RUN_TESTS(tests);
}
