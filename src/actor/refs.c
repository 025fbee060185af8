/* Counting each kind of reference, for the value layer. */
#include "actor/address.h"
#include "actor/combine.h"
#include "actor/port.h"
#include "actor/stream.h"
#include "base/hooks.h"
#include "gc/block.h"
#include "value/box.h"
#include "value/node.h"

/* An address counts as the handle that it holds. */
static ALWAYS_INLINE noh_kind resolve(noh_kind kind, void **ref) {
  if (kind != NOH_KIND_ADDRESS)
    return kind;
  bool weak = target_is_weak(*ref);
  *ref = target_actor(*ref);
  return weak ? NOH_KIND_WEAK : NOH_KIND_ACTOR;
}

void noh__ref_retain(noh_kind kind, void *ref) {
  switch (resolve(kind, &ref)) {
  case NOH_KIND_ACTOR:
  case NOH_KIND_NODE:
    noh__actor_retain(ref);
    break;
  case NOH_KIND_WEAK:
    noh__weak_retain(ref);
    break;
  case NOH_KIND_REPLY:
    noh__reply_retain(ref);
    break;
  case NOH_KIND_FUTURE:
    future_retain(ref);
    break;
  case NOH_KIND_GROUP:
    noh__group_retain(ref);
    break;
  case NOH_KIND_LIST:
  case NOH_KIND_DICT:
  case NOH_KIND_RC:
    if (UNLIKELY(in_pass())) /* the count is not atomic */
      noh__refuse_in_pass("keeping a list, a dict or an Rc");
    block_retain(ref);
    break;
  case NOH_KIND_PORT:
    noh__port_retain(ref);
    break;
  case NOH_KIND_PORT_SET:
    ((noh_port_set *)ref)->count++;
    break;
  case NOH_KIND_STREAM:
    noh__stream_end_retain(ref);
    break;
  case NOH_KIND_CHILD:
    noh_panic("a child has one owner and cannot be copied: use NOH_MOVE");
  default:
    noh_panic("a descriptor names the unknown kind %d", (int)kind);
  }
}

void noh__ref_release(noh_kind kind, void *ref) {
  switch ((int)resolve(kind, &ref)) {
  case NOH_KIND_STR:
  case NOH_KIND_BYTES:
    noh__buffer_release(ref);
    break;
  case NOH_KIND_VECTOR:
  case NOH_KIND_MAP:
  case NOH_KIND_RECORD:
    noh__node_release(ref);
    break;
  case NOH_KIND_BOX:
    noh__box_release(ref);
    break;
  case KIND_OPENING:
    noh__box_end_opening(ref);
    break;
  case NOH_KIND_ACTOR:
  case NOH_KIND_NODE:
    noh__actor_release(ref);
    break;
  case NOH_KIND_WEAK:
    noh__weak_release(ref);
    break;
  case NOH_KIND_REPLY:
    noh__reply_release(ref);
    break;
  case NOH_KIND_FUTURE:
    future_release(owner_step_as_is(), ref);
    break;
  case NOH_KIND_GROUP:
    noh__group_release(owner_step_as_is(), ref);
    break;
  case NOH_KIND_LIST:
  case NOH_KIND_DICT:
  case NOH_KIND_RC:
    noh__block_release(ref);
    break;
  case NOH_KIND_STRUCT:
    noh__slot_destroy(ref);
    break;
  case NOH_KIND_PORT:
    noh__port_release(ref);
    break;
  case NOH_KIND_PORT_SET:
    noh__set_release(ref);
    break;
  case NOH_KIND_STREAM:
    noh__stream_end_release(ref);
    break;
  case NOH_KIND_CHILD:
    noh__child_release(ref);
    break;
  default:
    noh_panic("a descriptor names the unknown kind %d", (int)kind);
  }
}
