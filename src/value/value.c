#include "value/value.h"

#include "base/hooks.h"
#include "os/os.h"
#include "value/borrow.h"

#include <noh/actor.h>
#include <string.h>

enum action {
  RETAIN,
  RELEASE,
  RELEASE_LATER /* when the step ends */
};

static ALWAYS_INLINE void act_on_ref(enum action action, noh_kind kind, const void *value) {
  void *ref;
  memcpy(&ref, value, sizeof ref);
  if (!ref)
    return;
  if (action == RETAIN)
    noh__ref_retain(kind, ref);
  else if (action == RELEASE)
    noh__ref_release(kind, ref);
  else
    borrow_push(&noh__borrows.kept, kind, ref);
}

/* Recurses only as deep as struct types nest, which the program's text bounds. */
static void act_on_fields(enum action action, const noh_type *type, const char *fields) {
  for (size_t i = type->field_count; i-- > 0;) {
    const noh_field *field = &type->fields[i];
    if (!value_is_counted(field->kind, field->type))
      continue;
    for (size_t k = field->count ? field->count : 1; k-- > 0;) {
      const char *item = fields + field->offset + k * field->size;
      if (field->kind == NOH_KIND_STRUCT)
        act_on_fields(action, field->type, item);
      else
        act_on_ref(action, (noh_kind)field->kind, item);
    }
  }
}

static ALWAYS_INLINE void act(enum action action, noh_kind kind, const noh_type *type,
                              const void *value) {
  if (!value_is_counted(kind, type))
    return;
  if (kind == NOH_KIND_STRUCT)
    act_on_fields(action, type, value);
  else
    act_on_ref(action, kind, value);
}

void noh_retain(noh_kind kind, const noh_type *type, const void *value) {
  act(RETAIN, kind, type, value);
}

void noh_release(noh_kind kind, const noh_type *type, const void *value) {
  act(RELEASE, kind, type, value);
}

static void copy(noh_kind kind, const noh_type *type, void *slot, const void *value) {
  if (kind == NOH_KIND_STRUCT)
    memmove(slot, value, type->size);
  else if (kind == NOH_KIND_ADDRESS)
    memmove(slot, value, sizeof(noh_address));
  else if (kind >= NOH_KIND_STR)
    memmove(slot, value, sizeof(void *));
  else
    noh_panic("noh_set and noh_let take a counted kind or a struct");
}

static THREAD_LOCAL uintptr_t stack_top;

static bool is_local(void *slot) {
  if (UNLIKELY(stack_top == 0)) {
    uintptr_t low;
    size_t size;
    noh__os_stack_bounds(&low, &size);
    stack_top = size ? low + size : 1;
  }
  uintptr_t address = (uintptr_t)slot;
  /* A thread's own variables may lie at the top of its stack's mapping. */
  return (address < stack_top && address >= stack_position() && !noh__os_is_thread_local(slot)) ||
         on_sanitizer_stack(slot);
}

void noh_set(noh_kind kind, const noh_type *type, void *slot, const void *value) {
  if (UNLIKELY(is_local(slot)))
    noh_panic("NOH_SET on a local variable, which nothing would let go: use NOH_LET");
  act(RETAIN, kind, type, value);
  act(RELEASE_LATER, kind, type, slot);
  copy(kind, type, slot, value);
}

void noh_let(noh_kind kind, const noh_type *type, void *slot, const void *value) {
  if (UNLIKELY(noh__step_owns(slot)))
    noh_panic("NOH_LET on state or a frame, which outlive the step: use NOH_SET");
  act(RETAIN, kind, type, value);
  act(RELEASE_LATER, kind, type, value);
  copy(kind, type, slot, value);
}
