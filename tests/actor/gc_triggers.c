/* When a collection comes, what the statistics say of it, and the heap limit. */
#include "fixtures.h"

#include "actor/actor.h"

#include <stdlib.h>

#define KIB ((size_t)1024)

NOH_GC(Node);
NOH_STRUCT(Node, (Node_gc, next), (char, filler, 1008)); /* 1 KiB with its header */
NOH_GC(Label);
NOH_STRUCT(Label, (noh_bytes, text));
NOH_GC_ARRAY(Words, uint64_t);
NOH_LIST(Numbers, uint64_t);

NOH_STRUCT(Figures, (uint64_t, collections), (uint64_t, allocated), (uint64_t, charged),
           (uint64_t, survived), (uint64_t, held), (bool, pauses_agree));

NOH_ACTOR(Heap);
NOH_STATE(Heap, (Node_gc, head), (Label_gc, label), (Numbers, numbers), (noh_bytes, text));
NOH_INIT(Heap) {}
NOH_ASK(Heap, void, nothing) {}
NOH_DO(Heap, collect) { noh_gc_collect(self); }
NOH_DO(Heap, charge, (size_t, bytes)) { noh_gc_charge(self, bytes); }
NOH_ASK(Heap, void, array, (size_t, count)) { Words_new(self, count); }

NOH_ASK(Heap, void, waste, (size_t, kib)) {
  for (size_t i = 0; i < kib; i++)
    NOH_NEW(self, Node);
}

NOH_ASK(Heap, void, keep, (size_t, kib)) {
  for (size_t i = 0; i < kib; i++)
    self->head = NOH_NEW(self, Node, .next = self->head);
}

NOH_ASK(Heap, void, list, (size_t, count)) {
  NOH_SET(self->numbers, Numbers_new(self));
  for (size_t i = 0; i < count; i++)
    Numbers_push(self->numbers, i);
}

NOH_DO(Heap, label, (noh_bytes, text)) { self->label = NOH_NEW(self, Label, .text = text); }
NOH_DO(Heap, relabel, (noh_bytes, text)) { NOH_SET(self->label->text, text); }
NOH_DO(Heap, hold, (noh_bytes, text)) { NOH_SET(self->text, text); }

NOH_ASK(Heap, Figures, figures) {
  noh_gc_stats stats = noh_gc_get_stats(self);
  bool agree = stats.last_pause <= stats.longest_pause &&
               stats.longest_pause <= stats.total_pause &&
               (stats.total_pause > 0) == (stats.collections > 0);
  return (Figures){stats.collections, stats.allocated, stats.charged,
                   stats.survived,    stats.held,      agree};
}

static Figures figures(Heap heap) {
  Figures now = {0};
  assert_int_equal(NOH_WAIT(now, Heap_figures(heap)), NOH_OK);
  assert_true(now.pauses_agree);
  return now;
}

static Heap limited(size_t limit) {
  return NOH_SPAWN(Heap, &(noh_spawn_options){.heap_limit = limit});
}

TEST(a_region_is_made_when_asked_for_and_is_then_empty) {
  Heap heap = Heap_new();
  Heap_hold(heap, noh_bytes_new(100 * KIB, NULL));
  assert_int_equal(NOH_WAIT(Heap_nothing(heap)), NOH_OK);
  assert_null(actor_extra(NOH_TO_POINTER(heap)));
  assert_int_equal(figures(heap).held, 0);
  assert_non_null(actor_extra(NOH_TO_POINTER(heap)));
  Heap_label(heap, (noh_bytes){0});
  assert_in_range(figures(heap).held, 1, KIB);
}

TEST(none_comes_before_the_floor) {
  Heap heap = Heap_new();
  Heap_waste(heap, 63);
  assert_int_equal(figures(heap).collections, 0);
  Heap_waste(heap, 1);
  Figures after = figures(heap);
  assert_int_equal(after.collections, 1);
  assert_int_equal(after.allocated, 64 * KIB);
  assert_int_equal(after.held, 0);
}

TEST(one_comes_when_more_is_allocated_than_survived) {
  Heap heap = Heap_new();
  Heap_keep(heap, 200);
  assert_int_equal(figures(heap).survived, 200 * KIB);
  Heap_waste(heap, 200);
  assert_int_equal(figures(heap).collections, 1);
  Heap_waste(heap, 1);
  Figures after = figures(heap);
  assert_int_equal(after.collections, 2);
  assert_int_equal(after.allocated, 401 * KIB);
  assert_int_equal(after.survived, 200 * KIB);
}

NOH_ACTOR(Busy);
NOH_STATE(Busy, (Words_gc, ballast), (int, handled));
NOH_INIT(Busy, (size_t, kib)) { self->ballast = Words_new(self, kib * KIB / sizeof(uint64_t)); }

NOH_DO(Busy, say, (char, name)) {
  note("%c", name);
  noh_gc_collect(self);
}

NOH_DO(Busy, lead, (Busy, a), (Busy, b)) {
  for (int i = 0; i < 2; i++) {
    Busy_say(a, 'a');
    Busy_say(b, 'b');
  }
}

static bool take_turns(size_t kib) {
  Busy a = Busy_new(kib), b = Busy_new(kib);
  noh_wait_until_idle();
  Busy_lead(Busy_new(0), a, b);
  noh_wait_until_idle();
  const char *order = take_journal();
  assert_int_equal(strlen(order), strlen("a b a b"));
  return order[0] != order[2];
}

TEST(a_long_collection_ends_the_turn) {
  restart_runtime((noh_options){.workers = 1});
  assert_true(take_turns(256));
  assert_false(take_turns(250));
}

enum { BACKLOG = 2000 };

NOH_DO(Busy, work) {
  if (self->handled++ == 0)
    noh__os_sleep(NOH_MS(20));
  noh_gc_collect(self);
}

NOH_ASK(Busy, int, sleep_behind_backlog) {
  NOH_BEGIN(f);
  for (int i = 0; i < BACKLOG; i++)
    Busy_work(Busy_self(self));
  NOH_SLEEP(NOH_MS(1));
  NOH_END;
  return self->handled;
}

TEST(an_alarm_passes_a_backlog_whose_turns_all_end_so) {
  restart_runtime((noh_options){.workers = 1, .batch = 2 * BACKLOG});
  int handled = 0;
  assert_int_equal(NOH_WAIT(handled, Busy_sleep_behind_backlog(Busy_new(256))), NOH_OK);
  assert_in_range(handled, 0, BACKLOG - 1);
}

TEST(the_floor_and_stress_can_be_set) {
  noh_gc_set_floor(2 * KIB);
  Heap low = Heap_new();
  Heap_waste(low, 2);
  uint64_t collections = figures(low).collections;
  noh_gc_set_floor(64 * KIB);
  assert_int_equal(collections, 1);

  noh_gc_set_stress(true);
  Heap stressed = Heap_new();
  Heap_keep(stressed, 1);
  for (int i = 0; i < 4; i++)
    Heap_nothing(stressed);
  collections = figures(stressed).collections;
  noh_gc_set_stress(false);
  assert_int_equal(collections, 5);
}

TEST(large_objects_blocks_and_charges_count) {
  Heap heaps[] = {Heap_new(), Heap_new(), Heap_new()};
  Heap_array(heaps[0], 8 * KIB);
  Heap_list(heaps[1], 8 * KIB);
  Heap_charge(heaps[2], 64 * KIB);
  for (size_t i = 0; i < COUNT_OF(heaps); i++)
    assert_int_equal(figures(heaps[i]).collections, 1);
  assert_in_range(figures(heaps[1]).survived, 64 * KIB, 65 * KIB);
}

TEST(a_value_counts_once_when_an_object_takes_it) {
  Heap heap = Heap_new();
  noh_bytes shared = noh_bytes_new(100 * KIB, NULL);
  for (int i = 0; i < 10; i++)
    Heap_label(heap, shared);
  Heap_hold(heap, noh_bytes_new(100 * KIB, NULL));
  assert_int_equal(figures(heap).charged, 100 * KIB);
  uint64_t collections = figures(heap).collections; /* a stall may add one for being idle */
  assert_true(collections > 0);
  Heap_relabel(heap, noh_bytes_new(100 * KIB, NULL));
  assert_true(figures(heap).collections > collections);
}

TEST(garbage_that_was_kept_for_finalizing_does_not_put_off_the_next) {
  Heap heap = Heap_new();
  for (int i = 0; i < 1000; i++)
    Heap_label(heap, (noh_bytes){0});
  Heap_collect(heap);
  assert_int_equal(figures(heap).survived, 16);
}

NOH_GC(Lease, end_lease);
NOH_STRUCT(Lease, (Lease_gc, next));

void end_lease(Lease *lease) {
  (void)lease;
  note("%s", noh_worker_index() == NOH_NO_WORKER ? "spawner" : "worker");
}

NOH_ACTOR(Lessor);
NOH_STATE(Lessor, (Words_gc, ballast), (Lease_gc, leases));
NOH_INIT(Lessor) {
  self->ballast = Words_new(self, 256 * KIB);
  NOH_NEW(self, Lease);
}

/* Keeps a lease in each step, and answers with how many it took to bring on a collection. */
NOH_ASK(Lessor, int, lease) {
  NOH_BEGIN(f, (uint64_t, collections), (int, count));
  for (f->collections = noh_gc_get_stats(self).collections;
       noh_gc_get_stats(self).collections == f->collections; f->count++) {
    self->leases = NOH_NEW(self, Lease, self->leases);
    NOH_YIELD();
  }
  NOH_END;
  return f->count;
}

TEST(an_inits_collection_is_left_to_a_worker) {
  take_journal();
  Lessor_new();
  assert_events("worker");
}

TEST(resources_have_a_trigger_of_their_own) {
  Lessor lessor = Lessor_new();
  noh_future(int) first = Lessor_lease(lessor);
  assert_int_equal(NOH_WAIT(first), NOH_OK);
  assert_in_range(NOH_VALUE(first), 1, 64 + 32); /* one more for each 64 KiB that lives */
}

TEST(a_limit_brings_collections_forward) {
  Heap heap = limited(1024 * KIB);
  Heap_keep(heap, 700);
  for (int i = 0; i < 30; i++)
    Heap_waste(heap, 100);
  assert_in_range(figures(heap).held, 700 * KIB, 1024 * KIB);
}

TEST(a_collection_leaves_a_region_within_its_limit) {
  Heap heap = limited(50000);
  Heap_keep(heap, 36);
  Figures after = figures(heap);
  assert_int_equal(after.collections, 1);
  assert_in_range(after.held, 36 * KIB, 50000);
}

static void assert_past_limit(noh_future(void) work) {
  assert_int_equal(NOH_WAIT(work), NOH_FAILED);
  assert_contains(NOH_REASON(work), "its heap limit of 100000 bytes was reached");
}

TEST(every_kind_of_allocation_meets_the_limit) {
  expect_runtime_status(NOH_FAILED);
  assert_int_equal(NOH_WAIT(Heap_keep(limited(100000), 70)), NOH_OK);
  assert_past_limit(Heap_keep(limited(100000), 98));
  assert_past_limit(Heap_list(limited(100000), 20000));
  assert_past_limit(Heap_array(limited(100000), 12500));
  assert_past_limit(Heap_array(limited(100000), SIZE_MAX / 8 + 2));
}

int main(void) {
  set_variable("NOH_GC_STRESS", NULL); /* it would replace the triggers that are under test */
  const struct CMUnitTest tests[] = {
      RUNTIME_TEST(a_region_is_made_when_asked_for_and_is_then_empty),
      RUNTIME_TEST(none_comes_before_the_floor),
      RUNTIME_TEST(one_comes_when_more_is_allocated_than_survived),
      RUNTIME_TEST(a_long_collection_ends_the_turn),
      RUNTIME_TEST(an_alarm_passes_a_backlog_whose_turns_all_end_so),
      RUNTIME_TEST(the_floor_and_stress_can_be_set),
      RUNTIME_TEST(large_objects_blocks_and_charges_count),
      RUNTIME_TEST(a_value_counts_once_when_an_object_takes_it),
      RUNTIME_TEST(garbage_that_was_kept_for_finalizing_does_not_put_off_the_next),
      RUNTIME_TEST(an_inits_collection_is_left_to_a_worker),
      RUNTIME_TEST(resources_have_a_trigger_of_their_own),
      RUNTIME_TEST(a_collection_leaves_a_region_within_its_limit),
      RUNTIME_TEST(a_limit_brings_collections_forward),
      RUNTIME_TEST(every_kind_of_allocation_meets_the_limit),
  };
  return RUN_TESTS(tests);
}
