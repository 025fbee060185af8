/* A collection, phase by phase, and the end of a region. */
#include "gc/trace.h"

#include "value/value.h"

#include <stdlib.h>

enum { FEW_FINALS = 64, MOST_GENERATIONS = 1000 };

static void each_held_in(struct run run, held_visitor *visit, void *context) {
  if (value_is_counted(run.kind, run.type))
    for (size_t i = 0; i < run.count; i++)
      noh__each_held(run.kind, run.type, run.items + i * run.size, visit, context);
}

static void count_holder(noh_kind kind, const noh_type *type, void *held, void *context) {
  (void)type;
  const noh_tracer *tracer = context;
  if (kind_is_block(kind) && head_of(value_ref(held))->mark != tracer->mark)
    head_of(value_ref(held))->unreached_holders++;
}

/* A block that the roots do not reach may still be held where the collector cannot see, as by
 * noh_retain. It is, if its count is more than all that is unreached accounts for (G2). */
static void trace_blocks_held_outside(struct region *region, noh_tracer *tracer) {
  struct link *blocks = &region->blocks;
  for (size_t i = 0; i < region->final_count; i++)
    if (!object_if_reached(tracer, region->finals[i].object))
      each_held_in(object_run(region->finals[i].object), count_holder, tracer);
  for (struct link *link = blocks->next; link != blocks; link = link->next)
    if (head_at(link)->mark != tracer->mark)
      each_held_in(block_run(head_at(link)), count_holder, tracer);
  for (struct link *link = blocks->next; link != blocks; link = link->next) {
    struct block_head *head = head_at(link);
    if (head->count > head->unreached_holders)
      noh__trace_block(tracer, head);
    head->unreached_holders = 0;
  }
}

static void trace_live(struct region *region, noh_tracer *tracer, const struct owner *owner) {
  owner->trace_roots(tracer, owner->context);
  for (struct link *link = region->roots.next; link != &region->roots; link = link->next) {
    const struct root *root = CONTAINER_OF(link, struct root, link);
    noh__trace_value(tracer, root->field->kind, root->field->type, root->value);
  }
  noh__trace_onward(tracer);
  if (tracer->marked_blocks < region->stats.blocks) {
    trace_blocks_held_outside(region, tracer);
    noh__trace_onward(tracer);
  }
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

/* Decides the entry's stage, and returns whether it stays in the list. An object that was finalized
 * may since have been stored, or been given something counted; it then starts over. */
static bool judge(struct region *region, const noh_tracer *tracer, struct final *final) {
  void *reached = object_if_reached(tracer, final->object);
  if (final->stage == FINAL_DONE) {
    struct run run = object_run(reached ? reached : final->object);
    if (reached ? !value_is_counted(run.kind, run.type) : !holds_anything(run))
      return false;
    region->stats.finalizable++;
  }
  final->stage = reached ? FINAL_LIVING : FINAL_DYING;
  return true;
}

/* All are judged before any is kept, so that one that dies does not save those that it reaches. */
static void keep_the_dying(struct region *region, noh_tracer *tracer) {
  size_t count = 0;
  for (size_t i = 0; i < region->final_count; i++)
    if (judge(region, tracer, &region->finals[i]))
      region->finals[count++] = region->finals[i];
  region->final_count = count;
  for (size_t i = 0; i < count; i++)
    noh_gc_trace(tracer, &region->finals[i].object);
  noh__trace_onward(tracer);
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

/* A finalizer may add entries, and so move the list. */
static void finalize(struct region *region, size_t index, const struct owner *owner) {
  struct final final = region->finals[index];
  region->finals[index] = (struct final){final.object, NULL, FINAL_DONE};
  region->stats.finalizable--;
  region->stats.finalized++;
  if (final.finalize)
    owner->run_finalizer(final.finalize, final.object, owner->context);
  noh__run_clear(object_run(final.object));
}

static size_t bytes_of_blocks(const struct region *region, size_t large_bytes) {
  size_t others = large_bytes + region->final_capacity * sizeof *region->finals;
  return region->apart - others;
}

void noh__region_collect(struct region *region, const struct owner *owner) {
  struct space old = region->space;
  region->space = (struct space){.guard = old.guard};
  region->mark ^= MARK_ODD | MARK_EVEN;
  char *pending[MOST_PENDING];
  noh_tracer tracer = {.space = &region->space, .mark = region->mark, .pending = pending};
  trace_live(region, &tracer, owner);
  size_t live = space_used(&region->space) + tracer.marked_bytes;
  keep_the_dying(region, &tracer);

  region->stats.collections++;
  region->stats.allocated += space_used(&old) - region->copied;
  region->copied = space_used(&region->space);
  region->pressure = 0;
  region->requested = false;
  noh__space_free(&old, &region->graveyard);
  size_t large_bytes = sweep_large(region, tracer.mark);
  if (tracer.marked_blocks < region->stats.blocks)
    noh__blocks_sweep(region);

  for (size_t i = region->final_count; i-- > 0;)
    if (region->finals[i].stage == FINAL_DYING)
      finalize(region, i, owner);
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
    for (size_t i = count; i-- > done;)
      if (region->finals[i].stage != FINAL_DONE)
        finalize(region, i, owner);
    done = count;
  }
}

void noh__region_destroy(struct region *region) {
  for (size_t i = region->final_count; i-- > 0;) /* for what finalizers stored in the finalized */
    noh__run_clear(object_run(region->finals[i].object));
  noh__blocks_end(region);
  while (!list_empty(&region->roots))
    list_take_first(&region->roots);
  free(region->finals);
  sweep_large(region, 0);
  noh__space_end(&region->space, &region->graveyard);
}
