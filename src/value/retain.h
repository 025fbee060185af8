/* Keeping one counted value. It is inline, since every NOH_SET and many sends do it. */
#ifndef NOH_VALUE_RETAIN_H
#define NOH_VALUE_RETAIN_H

#include "base/hooks.h"
#include "value/box.h"
#include "value/node.h"

/* Returns the bytes that it keeps, as noh__fields_retain does. A box in *value is rewritten. */
static ALWAYS_INLINE size_t retain_ref(uint32_t kind, const void *value) {
  void *ref = value_ref(value);
  if (!ref)
    return 0;
  if (kind_is_buffer(kind))
    return buffer_weight(buffer_retain(ref));
  if (kind < NOH_KIND_VECTOR || kind > NOH_KIND_BOX) {
    noh__ref_retain((noh_kind)kind, ref);
    return 0;
  }
  if (kind == NOH_KIND_BOX)
    noh__box_take((void *)(uintptr_t)value);
  else
    count_raise(&node_of(ref)->count);
  return WORTH_CHARGING;
}

#endif
