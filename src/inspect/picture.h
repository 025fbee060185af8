/* A runtime held still, with each actor's waits and timers, for the dumps to draw. */
#ifndef NOH_INSPECT_PICTURE_H
#define NOH_INSPECT_PICTURE_H

#include "actor/timer.h"
#include "inspect/text.h"
#include "inspect/waits.h"

enum { SITE_SIZE = 300, SITES = sizeof(struct call_site) / sizeof(void *) };

struct picture {
  struct still still;
  struct survey survey;
  struct ticker_view *timers; /* in the order of their actors */
  size_t timer_count;
  size_t timer_capacity;
};

/* One actor's part of it. */
struct portrait {
  const struct picture *picture;
  const struct sighting *sighting;
  noh_actor *actor;
  const noh_actor *owner;
  const struct ticker_view *timers;
  size_t timer_count;
};

/* Returns false, and leaves an empty picture that needs no freeing, unless the runtime runs. */
bool noh__picture_take(struct picture *picture, noh_runtime *runtime);
void noh__picture_free(struct picture *picture);

/* Calls `draw` for each living actor, in the order of their numbers. */
void noh__picture_draw(const struct picture *picture,
                       void (*draw)(const struct portrait *, struct text *), struct text *text);

/* The parked behaviours, oldest first, and then NULL. */
const struct record *noh__oldest_parked(const struct portrait *portrait);
const struct record *noh__next_parked(const noh_actor *actor, const struct record *record);

const char *noh__portrait_state(const struct portrait *portrait);

/* Returns false if there is no such address. */
bool noh__spawn_site(const noh_actor *actor, size_t index, char site[SITE_SIZE]);

/* dump_json.c */
void noh__draw_as_json(const struct portrait *portrait, struct text *text);

#endif
