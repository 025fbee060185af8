/* A collection, phase by phase, and the end of a region. */
#include "gc/trace.h"

#include "value/value.h"

#include <stdlib.h>

enum { FEW_FINALS = 64, MOST_GENERATIONS = 1000 };

/* A type's survivors settle once they are so many that an unfilled page wastes little. */
enum { SETTLING_BYTES = 4 * PAGE_BYTES };

/* Under stress every stale pointer must show, and under a limit no dead object may take up room. */
static size_t settling_bytes(const struct region *region) {
  return region->stress || region->limit != SIZE_MAX ? SIZE_MAX : SETTLING_BYTES;
}

/* Objects leave a page that was a quarter dead at the last collection, or whose type has become
 * rare. All do when memory is asked for back, and for AddressSanitizer to see stale pointers. */
static void choose_moving_pages(struct region *region, noh_tracer *tracer) {
  for (struct page *page = region->pages.first; page; page = page->next) {
    page->plan = plan_for(&tracer->plans, page->type);
    page->plan->bytes += (page_used(page) - page->unreached) * page->plan->span;
  }
  for (struct page *page = region->pages.first; page; page = page->next) {
    page->moving = 4 * (size_t)page->unreached >= page_used(page) ||
                   page->plan->bytes < tracer->settle_at || region->requested || ADDRESS_SANITIZER;
    if (!page->moving && page_has_room(page))
      page->plan->open = page;
  }
}

static void each_held_in(struct run run, held_visitor *visit, void *context) {
  if (value_is_counted(run.kind, run.type))
    for (size_t i = 0; i < run.count; i++)
      noh__each_held(run.kind, run.type, run.items + i * run.size, visit, context);
}

static void count_holder(noh_kind kind, const noh_type *type, void *held, void *context) {
  (void)type;
  const noh_tracer *tracer = context;
  struct block_head *head = kind == NOH_KIND_STRUCT ? NULL : block_behind(kind, value_ref(held));
  if (head && head->mark != tracer->mark)
    head->unreached_holders++;
}

static void count_holders_among(struct link *blocks, noh_tracer *tracer) {
  for (struct link *link = blocks->next; link != blocks; link = link->next)
    if (head_at(link)->mark != tracer->mark)
      each_held_in(block_run(head_at(link)), count_holder, tracer);
}

static void trace_unaccounted(struct link *blocks, noh_tracer *tracer) {
  for (struct link *link = blocks->next; link != blocks; link = link->next) {
    struct block_head *head = head_at(link);
    if (block_holders(head) > head->unreached_holders)
      noh__trace_block(tracer, head);
    head->unreached_holders = 0;
  }
}

/* A block or an answer that the roots do not reach may still be held where the collector cannot
 * see, as by noh_retain or a group. It is, if it has more holders than the unreached account for
 * (G2). */
static void trace_live(struct region *region, noh_tracer *tracer, const struct owner *owner) {
  owner->trace_roots(tracer, owner->context);
  noh__trace_onward(tracer);
  if (tracer->marked_blocks == region->stats.blocks && list_empty(&region->answers))
    return;
  for (size_t i = 0; i < region->final_count; i++)
    if (!object_is_reached(tracer, region->finals[i].object))
      each_held_in(final_run(&region->finals[i]), count_holder, tracer);
  count_holders_among(&region->blocks, tracer);
  count_holders_among(&region->answers, tracer);
  trace_unaccounted(&region->blocks, tracer);
  trace_unaccounted(&region->answers, tracer);
  noh__trace_onward(tracer);
}

static void note_held(noh_kind kind, const noh_type *type, void *held, void *found) {
  (void)kind, (void)type, (void)held;
  *(bool *)found = true;
}

static bool holds_anything(struct run run) {
  bool found = false;
  each_held_in(run, note_held, &found);
  return found;
}

/* An object that was finalized may since have been stored, or given something counted. It then
 * starts over, but without its finalizer. */
static void judge(struct region *region, const noh_tracer *tracer, struct final *final) {
  bool reached = object_is_reached(tracer, final->object);
  struct run run =
      object_run(final->type, reached ? object_now(tracer, final->object) : final->object);
  if (final->stage == FINAL_DONE) {
    if (reached ? !value_is_counted(run.kind, run.type) : !holds_anything(run))
      return;
    region->stats.finalizable++;
  }
  final->stage = reached ? FINAL_LIVING : FINAL_DYING;
  region->old_resources += reached && (final->finalize || run_has_trait(run, NOH_TRAIT_LIMITED));
}

/* All are judged before any is kept, so that one that dies does not save those that it reaches. One
 * that is done stays listed while the dying reach it, since a finalizer may yet store it. */
static void keep_the_dying(struct region *region, noh_tracer *tracer) {
  region->new_resources = region->old_resources = 0;
  for (size_t i = 0; i < region->final_count; i++)
    judge(region, tracer, &region->finals[i]);
  for (size_t i = 0; i < region->final_count; i++)
    if (region->finals[i].stage == FINAL_DYING)
      noh_gc_trace(tracer, &region->finals[i].object);
  noh__trace_onward(tracer);

  size_t count = 0;
  for (size_t i = 0; i < region->final_count; i++) {
    struct final final = region->finals[i];
    if (!object_is_reached(tracer, final.object))
      continue;
    final.object = object_now(tracer, final.object);
    region->finals[count++] = final;
  }
  region->final_count = count;
  if (region->final_capacity > 4 * count + FEW_FINALS)
    noh__region_resize_finals(region, 2 * count + 1);
}

/* Frees the objects in place that lack `mark`, and returns the bytes of the others. */
static size_t sweep_large(struct region *region, uintptr_t mark) {
  size_t kept = 0;
  for (struct large **link = &region->large, *large; (large = *link);) {
    size_t size = large->size;
    if (large->header & mark) {
      kept += size;
      link = &large->next;
      continue;
    }
    *link = large->next;
    region->stats.large--;
    if (region->stress)
      memset(large, POISON, size);
    noh__region_give(region, large, size);
  }
  return kept;
}

/* Ends the dying among the entries from `from` on, newest first. Every finalizer runs before any
 * field is let go, so that each finds whole what it reaches. One may add entries, and so move the
 * list. */
static void finalize_dying(struct region *region, size_t from, const struct owner *owner) {
  size_t count = region->final_count;
  for (size_t i = count; i-- > from;) {
    struct final final = region->finals[i];
    if (final.stage == FINAL_DYING && final.finalize) {
      region->finals[i].finalize = NULL;
      owner->run_finalizer(final.finalize, final.object, owner->context);
    }
  }
  for (size_t i = count; i-- > from;) {
    if (region->finals[i].stage != FINAL_DYING)
      continue;
    region->finals[i].stage = FINAL_DONE;
    region->stats.finalizable--;
    region->stats.finalized++;
    noh__run_clear(final_run(&region->finals[i]));
  }
}

static size_t bytes_of_blocks(const struct region *region, size_t large_bytes) {
  size_t others = large_bytes + region->final_capacity * sizeof *region->finals;
  return region->apart - others;
}

void noh__region_collect(struct region *region, const struct owner *owner) {
  struct space old = region->space;
  region->space = (struct space){.guard = old.guard};
  region->mark ^= MARK_ODD | MARK_EVEN;
  void *nothing = NULL;
  char *pending[1 + MOST_PENDING];
  pending[0] = (char *)&nothing;
  noh_tracer tracer = {
      .region = region,
      .mark = region->mark,
      .settle_at = settling_bytes(region),
      .pending = pending + 1,
  };
  choose_moving_pages(region, &tracer);
  noh__pages_unmark(&region->pages);
  trace_live(region, &tracer, owner);
  size_t live = space_used(&region->space) + tracer.marked_bytes;
  keep_the_dying(region, &tracer);

  region->stats.collections++;
  region->stats.allocated += space_used(&old) - region->copied;
  region->copied = space_used(&region->space);
  region->pressure = 0;
  region->requested = false;
  noh__plans_free(&tracer.plans);
  noh__pages_sweep(&region->pages);
  noh__space_free(&old, &region->graveyard);
  size_t large_bytes = sweep_large(region, tracer.mark);
  if (tracer.marked_blocks < region->stats.blocks)
    noh__blocks_sweep(region);

  finalize_dying(region, 0, owner);
  /* What was kept only for finalizers is left out, or each collection would put off the next. */
  noh__region_reset_trigger(region, live + bytes_of_blocks(region, large_bytes));
}

void noh__region_finalize_all(struct region *region, const struct owner *owner) {
  size_t done = 0;
  for (unsigned generation = 0; done < region->final_count; generation++) {
    if (generation == MOST_GENERATIONS)
      noh_panic("at the actor's end, finalizers have made objects to finalize %d times over",
                MOST_GENERATIONS);
    size_t count = region->final_count;
    for (size_t i = done; i < count; i++)
      if (region->finals[i].stage == FINAL_LIVING)
        region->finals[i].stage = FINAL_DYING;
    finalize_dying(region, done, owner);
    done = count;
  }
}

void noh__region_destroy(struct region *region) {
  for (size_t i = region->final_count; i-- > 0;) /* for what finalizers stored in the finalized */
    noh__run_clear(final_run(&region->finals[i]));
  noh__blocks_end(region);
  while (!list_empty(&region->answers))
    head_at(list_take_first(&region->answers))->region = NULL;
  free(region->finals);
  sweep_large(region, 0);
  noh__pages_end(&region->pages);
  noh__space_end(&region->space, &region->graveyard);
}
