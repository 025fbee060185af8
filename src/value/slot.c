/* Slots that the step owns: those that a program asks for, and those that keep a replaced value. */
#include "value/value.h"

#include "base/hooks.h"
#include "mem/pool.h"
#include "value/borrow.h"

/* A slot that one of the step's borrows owns. */
struct slot {
  const noh_type *type;
  struct slot *older; /* in lent_slots */
  noh_kind kind;
  _Alignas(NOH_MAX_ALIGN) char value[];
};

/* Those from noh_slot_new, newest first, which is also the order in which they are let go. */
static THREAD_LOCAL struct slot *lent_slots;

/* So that a step which makes many, and binds as many variables, does not take quadratic time. */
enum { SLOTS_SEARCHED = 64 };

static struct slot *slot_new(struct borrow_stack *stack, noh_kind kind, const noh_type *type) {
  struct slot *slot = pool_alloc(sizeof *slot + value_size(kind, type));
  slot->type = type;
  slot->kind = kind;
  borrow_push(stack, NOH_KIND_STRUCT, slot);
  return slot;
}

void *noh_slot_new(noh_kind kind, const noh_type *type) {
  if (kind != NOH_KIND_STRUCT && kind < NOH_KIND_STR)
    noh_panic("noh_slot_new takes a counted kind or a struct");
  struct slot *slot = slot_new(&noh__borrows.made, kind, type);
  slot->older = lent_slots;
  lent_slots = slot;
  return memset(slot->value, 0, value_size(kind, type));
}

bool noh__in_lent_slot(const void *address) {
  const struct slot *slot = lent_slots;
  for (int left = SLOTS_SEARCHED; slot && left > 0; left--, slot = slot->older)
    if (lies_in(address, slot->value, value_size(slot->kind, slot->type)))
      return true;
  return false;
}

void noh__slot_destroy(void *ref) {
  struct slot *slot = ref;
  if (slot == lent_slots)
    lent_slots = slot->older;
  noh_release(slot->kind, slot->type, slot->value);
  pool_free(slot, sizeof *slot + value_size(slot->kind, slot->type));
}

static void hand_to_step(noh_kind kind, const noh_type *type, void *held, void *unused) {
  (void)unused;
  if (kind == NOH_KIND_STRUCT)
    memcpy(slot_new(&noh__borrows.kept, kind, type)->value, held, type->size);
  else
    borrow_push(&noh__borrows.kept, kind, value_ref(held));
}

void noh__release_later(uint32_t kind, const noh_type *type, const void *value) {
  noh__each_held(kind, type, value, hand_to_step, NULL);
}
