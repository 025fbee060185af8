/* Storing a value in a slot, or binding it to a variable. */
#include "value/value.h"

#include "base/hooks.h"
#include "os/os.h"
#include "value/borrow.h"
#include "value/retain.h"

enum { NO_STACK = 1 }; /* its bounds are unknown */

static THREAD_LOCAL uintptr_t stack_top;

static bool is_local(void *slot) {
  if (UNLIKELY(stack_top == 0)) {
    uintptr_t low;
    size_t size;
    noh__os_stack_bounds(&low, &size);
    stack_top = size ? low + size : NO_STACK;
  }
  uintptr_t address = (uintptr_t)slot;
  /* A thread's own variables may lie at the top of its stack's mapping. */
  return (address < stack_top && address >= stack_position() && !noh__os_is_thread_local(slot)) ||
         on_sanitizer_stack(slot);
}

bool noh__is_local(void *address) { return is_local(address); }

void noh__check_owner(const void *slot) {
  if (UNLIKELY(is_local((void *)(uintptr_t)slot)))
    noh_panic("a write to a shared value in a local variable, which only borrows it: use NOH_SLOT");
}

/* For the copy in a slot, since keeping a box rewrites it. Returns the bytes that it keeps. */
static ALWAYS_INLINE size_t retain(noh_kind kind, const noh_type *type, const void *slot) {
  return kind == NOH_KIND_STRUCT ? noh__fields_retain(type, slot) : retain_ref(kind, slot);
}

static ALWAYS_INLINE void check_copyable(noh_kind kind, const noh_type *type) {
  if (UNLIKELY(kind == NOH_KIND_STRUCT ? type->traits & NOH_TRAIT_LIMITED : kind < NOH_KIND_STR))
    noh_panic("noh_set and noh_let take a counted kind, or a struct that is not limited");
}

static ALWAYS_INLINE void release_later(noh_kind kind, const noh_type *type, const void *value) {
  if (kind == NOH_KIND_STRUCT)
    noh__release_later(kind, type, value);
  else if (value_ref(value))
    borrow_push(&noh__borrows.kept, kind, value_ref(value));
}

static ALWAYS_INLINE void copy(noh_kind kind, const noh_type *type, void *slot, const void *value) {
  if (kind == NOH_KIND_STRUCT)
    memmove(slot, value, type->size);
  else if (kind == NOH_KIND_ADDRESS)
    memmove(slot, value, sizeof(noh_address));
  else
    memmove(slot, value, sizeof(void *));
}

void noh_set(noh_kind kind, const noh_type *type, void *slot, const void *value) {
  if (UNLIKELY(is_local(slot)))
    noh_panic("NOH_SET on a local variable, which nothing would let go: use NOH_LET");
  check_copyable(kind, type);
  release_later(kind, type, slot);
  copy(kind, type, slot, value);
  if (UNLIKELY(retain(kind, type, slot) >= WORTH_CHARGING))
    noh__step_stored(kind, type, slot);
}

/* Memory that noh does not know may hold borrows. An owner would let go of what it never kept. */
static NEVER_INLINE void refuse_owner(const void *slot) {
  if (noh__in_lent_slot(slot) || noh__in_open_box(slot))
    noh_panic("NOH_LET or NOH_WAIT on a NOH_SLOT or a box's content, which must own its value: "
              "bind a local variable, and store that with NOH_SET or NOH_MOVE");
  if (stack_top != NO_STACK && noh__step_has_region())
    noh_panic("NOH_LET on what is not a local variable, such as an object's field: use NOH_SET");
}

void noh_let(noh_kind kind, const noh_type *type, void *slot, const void *value) {
  if (UNLIKELY(noh__step_owns(slot)))
    noh_panic("NOH_LET on state or a frame, which outlive the step: use NOH_SET");
  if (UNLIKELY(!is_local(slot)))
    refuse_owner(slot);
  check_copyable(kind, type);
  copy(kind, type, slot, value);
  retain(kind, type, slot);
  release_later(kind, type, slot);
}

static const char *name_of(noh_kind kind, const noh_type *type) {
  return kind == NOH_KIND_STRUCT ? type->name : "child";
}

void noh_adopt(noh_kind kind, const noh_type *type, void *slot, const void *value) {
  if (kind == NOH_KIND_STRUCT
          ? (type->traits & (NOH_TRAIT_LIMITED | NOH_TRAIT_PINNED)) != NOH_TRAIT_LIMITED
          : kind != NOH_KIND_CHILD)
    noh_panic("noh_adopt and noh_move take a child, or a limited struct that is not pinned");
  if (is_local(slot))
    noh_panic("a %s was moved to a local variable, which nothing would destroy",
              name_of(kind, type));
  release_later(kind, type, slot);
  copy(kind, type, slot, value);
  noh__step_stored(kind, type, slot);
}

/* The old owner's borrows must last, though the new one may be another actor. */
static void arrive(noh_kind kind, const noh_type *type, void *held, void *unused) {
  (void)unused;
  if (kind == NOH_KIND_CHILD) {
    noh__child_moved(value_ref(held));
  } else if (kind != NOH_KIND_STRUCT) {
    release_later(kind, type, held);
    retain_ref(kind, held);
  }
}

void noh_move(noh_kind kind, const noh_type *type, void *slot, void *source) {
  if (!source)
    noh_panic("a %s was moved from NULL: give the address of its owner", name_of(kind, type));
  if (is_local(source))
    noh_panic("a %s was moved from a local variable, which only borrows it", name_of(kind, type));
  if (slot == source)
    return;
  noh_adopt(kind, type, slot, source);
  memset(source, 0, value_size(kind, type));
  noh__each_held(kind, type, slot, arrive, NULL);
}

void noh_drop(noh_kind kind, const noh_type *type, void *slot) {
  if (kind == NOH_KIND_STRUCT ? type->traits & NOH_TRAIT_PINNED : kind < NOH_KIND_STR)
    noh_panic("noh_drop takes a counted kind, or a struct that is not pinned");
  if (is_local(slot))
    noh_panic("NOH_DROP on a local variable, which only borrows its value");
  release_later(kind, type, slot);
  memset(slot, 0, value_size(kind, type));
}
