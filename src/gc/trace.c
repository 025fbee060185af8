#include "gc/trace.h"

#include "value/value.h"

/* What was made or copied together is mostly reached together, so the next objects lie ahead. */
enum { AHEAD = 2048 };

enum { WORD = sizeof(void *), PLAN_WORDS = 64 };

static size_t span_of(const noh_type *type, const void *object) {
  if (type != &noh__array_type)
    return NOH_GC_SPAN_(type->size);
  const noh_gc_array *array = object;
  return NOH_GC_SPAN_(sizeof *array + array->count * array->item->size);
}

static ALWAYS_INLINE void store(void *slot, void *object) { memcpy(slot, &object, sizeof object); }

/* `to` is where the copy's header goes. */
static ALWAYS_INLINE char *copy(uintptr_t to, char *object, uintptr_t header, size_t span) {
  char *value = (char *)to + WORD;
  for (size_t done = 0; done < span - 16; done += 16)
    memcpy(value + done, object + done, 16);
  memcpy(value + span - 16, object + span - 16, WORD);
  *header_of(value) = header;
  *header_of(object) = (uintptr_t)value | FORWARDED;
  return value;
}

/* Makes the object gray, unless it has been reached, and returns where it is from now on. */
static NEVER_INLINE void *reach(noh_tracer *tracer, void *object) {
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
    noh__space_grow(space, noh__space_next_size(space, span, region_largest_chunk(tracer->region)));
  void *copied = copy(space->room.next, object, header, span);
  space->room.next += span;
  store(object, tracer->gray_copies);
  tracer->gray_copies = object;
  return copied;
}

/* A counted struct may hold a future, and that an answer. */
static bool may_reach(uint32_t kind, const noh_type *type) {
  return value_is_traced(kind, type) || kind == NOH_KIND_FUTURE ||
         (kind == NOH_KIND_STRUCT && (type->traits & NOH_TRAIT_COUNTED));
}

/* Returns false if the struct at `offset` has more to trace than a plan can show. */
static bool add_to_plan(struct plan *plan, const noh_type *type, size_t offset) {
  for (size_t i = 0; i < type->field_count; i++) {
    const noh_field *field = &type->fields[i];
    if (!may_reach(field->kind, field->type))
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

/* Copies the object in the top slot, which has the plan's type, and goes on through the pending
 * slots while they hold that type and the room lasts. Returns the new top. No address here waits on
 * the load of a size. */
static ALWAYS_INLINE char **copy_alike(noh_tracer *tracer, const struct plan *plan, size_t span,
                                       bool pair, char **top) {
  const uintptr_t header = (uintptr_t)plan->type | tracer->mark;
  const uintptr_t old_mark = tracer->mark ^ FORWARDED;
  const uint64_t words = plan->words;
  const size_t first = pair ? lowest_bit(words) * (size_t)WORD : 0;
  const size_t second = pair ? highest_bit(words) * (size_t)WORD : 0;
  char **const bottom = tracer->pending;
  char **const crowded = bottom + MOST_PENDING - PLAN_WORDS;
  noh_gc_room_ room = tracer->space->room;
  char *slot = *--top;
  char *object = value_ref(slot);
  for (;;) {
    uintptr_t found = *header_of(object);
    if (LIKELY((found | old_mark) == (header ^ FORWARDED) && room.next + span <= room.end &&
               top < crowded)) {
      prefetch_for_write(object + AHEAD);
      prefetch_for_write((char *)room.next + AHEAD);
      char *copied = copy(room.next, object, header, span);
      room.next += span;
      store(slot, copied);
      if (pair) {
        if (value_ref(object + second))
          *top++ = copied + second;
        slot = copied + first;
        if ((object = value_ref(object + first)))
          continue;
      } else {
        for (uint64_t left = words; left != 0; left ^= (uint64_t)1 << highest_bit(left))
          if (value_ref(object + highest_bit(left) * (size_t)WORD))
            *top++ = copied + highest_bit(left) * (size_t)WORD;
      }
    } else if ((found & FORWARDED) == FORWARDED) {
      store(slot, (void *)(found - FORWARDED));
    } else {
      *top++ = slot;
      break;
    }
    if (top == bottom)
      break;
    slot = *--top;
    object = value_ref(slot);
  }
  tracer->space->room.next = room.next;
  return top;
}

/* Small objects with two references, as in trees, have loops of their own, in which a
 * copy is a few moves. */
static NEVER_INLINE char **copy_by_plan(noh_tracer *tracer, const struct plan *plan, size_t span,
                                        char **top) {
  uint64_t rest = plan->words & (plan->words - 1);
  bool pair = rest != 0 && (rest & (rest - 1)) == 0;
  if (pair && span == 32)
    return copy_alike(tracer, plan, 32, true, top);
  if (pair && span == 48)
    return copy_alike(tracer, plan, 48, true, top);
  return copy_alike(tracer, plan, span, false, top);
}

/* The plan by which the object can be copied and followed at once, or NULL. */
static const struct plan *quick_plan(noh_tracer *tracer, void *object) {
  uintptr_t header = *header_of(object);
  if (header & (tracer->mark | IN_PLACE))
    return NULL;
  const struct plan *plan = plan_for(tracer, header_type(header));
  const noh_gc_room_ *room = &tracer->space->room;
  return plan->enough && room->next + NOH_GC_SPAN_(plan->type->size) <= room->end ? plan : NULL;
}

void noh_gc_trace(noh_tracer *tracer, void *slot) {
  if (!value_ref(slot))
    return;
  char **top = tracer->pending;
  for (*top++ = slot; top > tracer->pending;) {
    void *object = value_ref(top[-1]);
    if (UNLIKELY((uintptr_t)object - (uintptr_t)tracer->region->state < tracer->region->state_size))
      noh_panic(
          "a collected reference points into the state, but must be one that NOH_NEW returned");
    const struct plan *plan =
        top <= tracer->pending + MOST_PENDING - PLAN_WORDS ? quick_plan(tracer, object) : NULL;
    if (plan)
      top = copy_by_plan(tracer, plan, NOH_GC_SPAN_(plan->type->size), top);
    else
      store(*--top, reach(tracer, object));
  }
}

void noh__trace_block(noh_tracer *tracer, struct block_head *head) {
  if (!head || head->mark == tracer->mark || !head->region)
    return;
  head->mark = (uint8_t)tracer->mark;
  head->next = tracer->gray_blocks;
  tracer->gray_blocks = head;
  tracer->marked_blocks += head->kind != NOH_KIND_FUTURE;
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
  if (!may_reach(run.kind, run.type))
    return;
  for (size_t i = 0; i < run.count; i++) {
    char *item = run.items + i * run.size;
    if (run.kind == NOH_KIND_GC)
      noh_gc_trace(tracer, item);
    else if (run.kind == NOH_KIND_STRUCT)
      trace_struct(tracer, run.type, item);
    else if (value_ref(item))
      noh__trace_block(tracer, block_behind(run.kind, value_ref(item)));
  }
}

void noh__trace_value(noh_tracer *tracer, uint32_t kind, const noh_type *type, void *value) {
  trace_run(tracer, (struct run){.items = value, .type = type, .kind = kind, .count = 1});
}

void noh__trace_onward(noh_tracer *tracer) {
  for (;;) {
    void *original = tracer->gray_copies;
    struct large *large = tracer->gray_large;
    struct block_head *head = tracer->gray_blocks;
    if (original) {
      tracer->gray_copies = value_ref(original);
      trace_run(tracer, object_run(object_if_reached(tracer, original)));
    } else if (large) {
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
