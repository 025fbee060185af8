/* What a parked behaviour waits for, in words. Deadlock reports and dumps share them. */
#ifndef NOH_INSPECT_WAITS_H
#define NOH_INSPECT_WAITS_H

#include "inspect/chains.h"
#include "inspect/still.h"

enum { MAX_REPORT_LINES = 32 };

struct survey {
  struct chains chains;
  const struct still *still; /* NULL if nothing runs in the process */
};

struct wait {
  char words[520];         /* that follow "waits for " */
  const noh_actor *callee; /* NULL if there is none, or it is not known */
};

struct wait noh__wait_for(const struct survey *survey, const noh_future *future);
struct wait noh__wait_of(const struct survey *survey, const noh_actor *actor,
                         const struct record *record);

/* Whether it waits for no more than a call. */
bool noh__record_is_idle(const noh_actor *actor, const struct record *record);

#endif
