/* Where each request lies, and so who waits for whom. */
#ifndef NOH_INSPECT_CHAINS_H
#define NOH_INSPECT_CHAINS_H

#include "actor/call.h"
#include "inspect/inspect.h"

enum place { PLACE_MAILBOX, PLACE_BACKLOG, PLACE_PORT, PLACE_RECORD, PLACE_ANSWERED };
enum verdict { UNKNOWN, BEING_FOLLOWED, STUCK, MAY_MOVE };

/* A message, and the behaviour that must move before it can be answered, if that is known. */
struct possession {
  const struct message *message;
  const noh_actor *actor;
  const struct record *record;
  enum place place;
  enum verdict verdict;
  struct possession *next;
};

struct chains {
  struct possession *possessions; /* the caller frees it */
  size_t count;
  size_t capacity;
};

struct chains noh__chains_take(const struct census *census);

/* NULL if no actor of the census has it. */
struct possession *noh__chains_find(const struct chains *chains, const struct message *message);

/* While something waits for I/O or a background timer, a quiet runtime could still move on. Then
 * only a chain of waits that is sure to be stuck counts as a deadlock. This tells whether the
 * parked behaviour's wait may end by something from outside. */
bool noh__chains_lead_outside(struct chains *chains, const struct record *record);

#endif
