/* An address's target: a handle, or with its lowest bit set a weak one. */
#ifndef NOH_ACTOR_ADDRESS_H
#define NOH_ACTOR_ADDRESS_H

#include <noh/actor.h>

static inline bool target_is_weak(const void *target) { return (uintptr_t)target & 1; }

static inline noh_actor *target_actor(void *target) {
  return target_is_weak(target) ? (void *)((char *)target - 1) : target;
}

#endif
