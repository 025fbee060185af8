#include "gc/trace.h"

#include "value/value.h"

enum { WORD = sizeof(void *), PLAN_WORDS = 64, AHEAD = 1024 };

static size_t span_of(const noh_type *type, const void *object) {
  if (type != &noh__array_type)
    return NOH_GC_SPAN_(type->size);
  const noh_gc_array *array = object;
  return NOH_GC_SPAN_(sizeof *array + array->count * array->item->size);
}

/* `to` is where the copy's header goes. */
static ALWAYS_INLINE void *copy(uintptr_t to, void *object, uintptr_t header, size_t span) {
  char *value = (char *)to + WORD;
  for (size_t done = WORD; done < span - WORD; done += 16)
    memcpy(value + done, (char *)object + done, 16);
  memcpy(value, object, WORD);
  *header_of(value) = header;
  *header_of(object) = (uintptr_t)value | FORWARDED;
  return value;
}

/* Returns where the object is from now on. */
static void *reach(noh_tracer *tracer, void *object) {
  void *reached = object_if_reached(tracer, object);
  if (reached)
    return reached;
  uintptr_t header = (*header_of(object) & ~(uintptr_t)FORWARDED) | tracer->mark;
  if (header & IN_PLACE) {
    struct large *large = (struct large *)object - 1;
    large->header = header;
    large->next_gray = tracer->gray_large;
    tracer->gray_large = large;
    tracer->marked_bytes += large->size;
    return object;
  }
  struct space *space = tracer->space;
  size_t span = span_of(header_type(header), object);
  if (span > space->room.end - space->room.next)
    noh__space_grow(space, noh__space_next_size(space, span, SIZE_MAX));
  space->room.next += span;
  return copy(space->room.next - span, object, header, span);
}

NEVER_INLINE void noh_gc_trace(noh_tracer *tracer, void *slot) {
  void *object = value_ref(slot);
  if (!object)
    return;
  object = reach(tracer, object);
  memcpy(slot, &object, sizeof object);
}

void noh__trace_block(noh_tracer *tracer, struct block_head *head) {
  if (head->mark == tracer->mark || !head->region)
    return;
  head->mark = (uint8_t)tracer->mark;
  head->next = tracer->gray_blocks;
  tracer->gray_blocks = head;
  tracer->marked_blocks++;
}

static void trace_run(noh_tracer *tracer, struct run run);

/* Recurses only as deep as struct types nest. */
static void trace_struct(noh_tracer *tracer, const noh_type *type, char *value) {
  for (size_t i = 0; i < type->field_count; i++) {
    const noh_field *field = &type->fields[i];
    if (field->kind >= NOH_KIND_STRUCT)
      trace_run(tracer, run_of(field, value + field->offset, field_items(field)));
  }
  if (type->hooks && type->hooks->trace)
    type->hooks->trace(value, tracer);
}

static void trace_run(noh_tracer *tracer, struct run run) {
  if (!value_is_traced(run.kind, run.type))
    return;
  for (size_t i = 0; i < run.count; i++) {
    char *item = run.items + i * run.size;
    if (run.kind == NOH_KIND_GC)
      noh_gc_trace(tracer, item);
    else if (run.kind == NOH_KIND_STRUCT)
      trace_struct(tracer, run.type, item);
    else if (value_ref(item))
      noh__trace_block(tracer, head_of(value_ref(item)));
  }
}

void noh__trace_value(noh_tracer *tracer, uint32_t kind, const noh_type *type, void *value) {
  trace_run(tracer, (struct run){.items = value, .type = type, .kind = kind, .count = 1});
}

/* Returns false if the struct at `offset` has more to trace than a plan can show. */
static bool add_to_plan(struct plan *plan, const noh_type *type, size_t offset) {
  for (size_t i = 0; i < type->field_count; i++) {
    const noh_field *field = &type->fields[i];
    if (!value_is_traced(field->kind, field->type))
      continue;
    for (size_t k = 0; k < field_items(field); k++) {
      size_t at = offset + field->offset + k * field->size;
      if (field->kind == NOH_KIND_GC && at % WORD == 0 && at / WORD < PLAN_WORDS)
        plan->words |= (uint64_t)1 << (at / WORD);
      else if (field->kind != NOH_KIND_STRUCT || !add_to_plan(plan, field->type, at))
        return false;
    }
  }
  return !type->hooks || !type->hooks->trace;
}

static NEVER_INLINE void make_plan(struct plan *plan, const noh_type *type) {
  *plan = (struct plan){.type = type};
  plan->enough = type != &noh__array_type && add_to_plan(plan, type, 0);
}

static const struct plan *plan_for(noh_tracer *tracer, const noh_type *type) {
  struct plan *plan = &tracer->plans[(uintptr_t)type / sizeof *type % PLAN_COUNT];
  if (UNLIKELY(plan->type != type))
    make_plan(plan, type);
  return plan;
}

/* Scans objects of the plan's type, from `at` until `end` or one of another type, and returns where
 * it stopped. Most graphs have runs of one type that refer to that type, and there no address waits
 * on a load of a size. */
static ALWAYS_INLINE uintptr_t scan_alike(noh_tracer *tracer, const struct plan *plan, size_t span,
                                          uintptr_t at, uintptr_t end) {
  const uintptr_t header = (uintptr_t)plan->type | tracer->mark;
  const uintptr_t other_mark = tracer->mark ^ FORWARDED;
  const uint64_t references = plan->words;
  noh_gc_room_ room = tracer->space->room;
  do {
    for (uint64_t words = references; words != 0; words &= words - 1) {
      char *slot = (char *)at + WORD + (size_t)lowest_bit(words) * WORD;
      void *object = value_ref(slot);
      if (!object)
        continue;
      if (LIKELY(((*header_of(object) | other_mark) ^ FORWARDED) == header &&
                 room.next + span <= room.end)) {
        prefetch_for_write((char *)object + AHEAD);
        prefetch_for_write((char *)room.next + AHEAD);
        object = copy(room.next, object, header, span);
        room.next += span;
        memcpy(slot, &object, sizeof object);
      } else {
        tracer->space->room.next = room.next;
        noh_gc_trace(tracer, slot);
        room = tracer->space->room;
      }
    }
    at += span;
  } while (at < end && *(uintptr_t *)at == header);
  tracer->space->room.next = room.next;
  return at;
}

/* The commonest spans have loops of their own, in which a copy is a few moves. */
static NEVER_INLINE uintptr_t scan_by_plan(noh_tracer *tracer, const struct plan *plan,
                                           uintptr_t at, uintptr_t end) {
  size_t span = NOH_GC_SPAN_(plan->type->size);
  return span == 32   ? scan_alike(tracer, plan, 32, at, end)
         : span == 48 ? scan_alike(tracer, plan, 48, at, end)
                      : scan_alike(tracer, plan, span, at, end);
}

/* Scans the objects from `at` to `end`, in one chunk of the new space. */
static void scan(noh_tracer *tracer, uintptr_t at, uintptr_t end) {
  while (at < end) {
    char *object = (char *)at + WORD;
    const noh_type *type = header_type(*header_of(object));
    const struct plan *plan = plan_for(tracer, type);
    if (plan->enough) {
      at = scan_by_plan(tracer, plan, at, end);
    } else {
      at += span_of(type, object);
      trace_run(tracer, object_run(object));
    }
  }
}

static void scan_copies(noh_tracer *tracer) {
  if (!tracer->scanning) {
    tracer->scanning = tracer->space->first;
    if (!tracer->scanning)
      return;
    tracer->scanned = chunk_start(tracer->scanning);
  }
  for (;;) {
    uintptr_t end = chunk_end(tracer->space, tracer->scanning);
    if (tracer->scanned < end) {
      scan(tracer, tracer->scanned, end);
      tracer->scanned = end;
    } else if (tracer->scanning->next) {
      tracer->scanning = tracer->scanning->next;
      tracer->scanned = chunk_start(tracer->scanning);
    } else {
      return;
    }
  }
}

void noh__trace_onward(noh_tracer *tracer) {
  for (;;) {
    scan_copies(tracer);
    struct large *large = tracer->gray_large;
    struct block_head *head = tracer->gray_blocks;
    if (large) {
      tracer->gray_large = large->next_gray;
      trace_run(tracer, object_run(large + 1));
    } else if (head) {
      tracer->gray_blocks = head->next;
      trace_run(tracer, block_run(head));
    } else {
      return;
    }
  }
}
