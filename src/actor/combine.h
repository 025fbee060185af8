/* Futures that stand for several others. */
#ifndef NOH_ACTOR_COMBINE_H
#define NOH_ACTOR_COMBINE_H

#include "actor/future.h"

/* combine.c */

struct member {
  struct watch watch;
  struct combination *whole;
};

struct combination {
  noh_future future;
  noh_future *source; /* counted: the member whose status an ALL shows */
  size_t value;       /* for ANY the index; for ALL how many are pending */
  size_t count;
  struct member members[];
};

/* Makes an ALL or ANY; fill it with noh__combination_add, and then start it. */
struct combination *noh__combination_new(struct step *step, enum future_kind kind, size_t count);
void noh__combination_add(struct combination *whole, size_t index, noh_future *future);
noh_future *noh__combination_start(struct step *step, struct combination *whole);

/* NULL unless the watch is that of a member. */
struct combination *noh__combination_watching(struct watch *watch);

/* Stops watching the members. */
void noh__combination_detach(struct step *step, struct combination *whole);
void noh__combination_free(struct step *step, struct combination *whole);

/* group.c */

struct taker {
  noh_future future;
  noh_future *source; /* counted: the member that it took */
  noh_group *group;   /* counted while it is pending */
  struct link in_group;
};

void noh__taker_detach(struct step *step, struct taker *taker);
void noh__group_retain(noh_group *group);
void noh__group_release(struct step *step, noh_group *group);

bool noh__group_every(const noh_group *group, bool (*holds)(const noh_future *member));

/* A pending member, or NULL. */
const noh_future *noh__group_pending(const noh_group *group);

#endif
