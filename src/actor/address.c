/* Addresses. The target is a handle, or with its lowest bit set a weak one. */
#include "actor/address.h"

#include "actor/request.h"
#include "base/hooks.h"

noh_address noh_address_of(noh_actor *actor, const noh_behaviour *behaviour, bool weak) {
  if (!actor)
    return (noh_address){NULL, behaviour};
  void *target = (char *)actor + weak;
  noh__ref_retain(NOH_KIND_ADDRESS, target);
  borrow_made(NOH_KIND_ADDRESS, target);
  return (noh_address){target, behaviour};
}

noh_actor *noh_address_actor(noh_address address) {
  noh_actor *actor = target_actor(address.target_);
  return target_is_weak(address.target_) ? noh_weak_upgrade((void *)actor) : actor;
}

bool noh_address_equal(noh_address a, noh_address b) {
  return target_actor(a.target_) == target_actor(b.target_) &&
         (!a.target_ || a.behaviour == b.behaviour);
}

/* Takes a count on a weak address's actor, or destroys the message. */
static bool reach(noh_actor *actor, void *args) {
  flush_if_simulated();
  if (noh__weak_upgrade(actor))
    return true;
  tally(actor->runtime, TALLY_DROPPED);
  noh__message_discard(message_of(args));
  return false;
}

bool noh_address_send(noh_address address, void *args) {
  noh_actor *actor = target_actor(address.target_);
  bool weak = target_is_weak(address.target_);
  if (weak && !reach(actor, args))
    return false;
  noh_send(actor, args);
  if (weak)
    noh__actor_release(actor);
  return true;
}

static NEVER_INLINE noh_future *ask_weakly(noh_actor *actor, void *args) {
  if (!reach(actor, args))
    return noh__future_settled(owner_step(), NOH_STOPPED);
  noh_future *future = noh_ask(actor, args);
  noh__actor_release(actor);
  return future;
}

noh_future *noh_address_ask(noh_address address, void *args) {
  return target_is_weak(address.target_) ? ask_weakly(target_actor(address.target_), args)
                                         : noh_ask(address.target_, args);
}
