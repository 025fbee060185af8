/* Whether an actor that has requests outstanding still waits for any. One that has timed out, or
 * that nobody awaits, may never come back, and must not keep a server from ending. */
#include "actor/alt.h"
#include "actor/combine.h"
#include "actor/turn.h"

/* A helper's own record tells what that waits for. */
static bool stays_inside(const noh_future *future) {
  return future->status != NOH_PENDING || (future->kind == FUTURE_HELPER && !future->alarm);
}

static bool waits_only_for_helpers(const noh_future *future) {
  if (future->status != NOH_PENDING || future->alarm)
    return false;
  if (future->kind == FUTURE_NEXT)
    return noh__group_every(((const struct taker *)future)->group, stays_inside);
  if (future->kind != FUTURE_ALL && future->kind != FUTURE_ANY)
    return stays_inside(future);
  const struct combination *whole = (const struct combination *)future;
  for (size_t i = 0; i < whole->count; i++)
    if (!stays_inside(whole->members[i].watch.future))
      return false;
  return true;
}

bool noh__waits_only_for_calls(const noh_actor *actor) {
  for (const struct record *record = actor->records; record; record = record->next) {
    const noh_future *future = record->watch.future;
    bool in_alt = record->alt && noh__alt_is_parked(record->alt);
    if (in_alt ? record->alt->deadline != OS_NEVER : !waits_only_for_helpers(future))
      return false;
  }
  return true;
}
