#include "inspect/picture.h"

#include "actor/tree.h"

#include <stdlib.h>
#include <string.h>

static void add_timer(struct timer *timer, void *context) {
  struct picture *picture = context;
  struct ticker_view view;
  if (!noh__ticker_view(timer, &view) || !noh__still_find(&picture->still, view.actor))
    return;
  if (picture->timer_count == picture->timer_capacity) {
    picture->timer_capacity = 2 * picture->timer_capacity + 16;
    picture->timers = noh__realloc(picture->timers, picture->timer_capacity * sizeof view);
  }
  picture->timers[picture->timer_count++] = view;
}

static int by_actor(const void *left, const void *right) {
  const struct ticker_view *a = left;
  const struct ticker_view *b = right;
  int order = noh_actor_compare(a->actor, b->actor);
  order = order != 0 ? order : strcmp(a->behaviour, b->behaviour);
  return order != 0 ? order : (a->period > b->period) - (a->period < b->period);
}

bool noh__picture_take(struct picture *picture, noh_runtime *runtime) {
  *picture = (struct picture){0};
  if (!runtime || !noh__still_begin(&picture->still, runtime))
    return false;
  picture->survey = (struct survey){noh__chains_take(&picture->still.held), &picture->still};
  for (unsigned i = 0; i < runtime->sched.count; i++)
    noh__wheel_visit(&runtime->sched.workers[i].wheel, add_timer, picture);
  if (picture->timer_count > 1)
    qsort(picture->timers, picture->timer_count, sizeof *picture->timers, by_actor);
  return true;
}

void noh__picture_free(struct picture *picture) {
  noh__still_end(&picture->still);
  free(picture->survey.chains.possessions);
  free(picture->timers);
}

void noh__picture_draw(const struct picture *picture,
                       void (*draw)(const struct portrait *, struct text *), struct text *text) {
  size_t timer = 0;
  for (size_t i = 0; i < picture->still.living_count; i++) {
    noh_actor *actor = picture->still.living[i]->actor;
    struct portrait portrait = {picture, picture->still.living[i], actor,
                                .owner = tree_node_of(actor) ? noh__tree_owner(tree_node_of(actor))
                                                             : NULL};
    for (; timer < picture->timer_count && picture->timers[timer].actor->number <= actor->number;
         timer++)
      if (picture->timers[timer].actor == actor && portrait.timer_count++ == 0)
        portrait.timers = &picture->timers[timer];
    draw(&portrait, text);
  }
}

/* A record with no site is only waiting to be destroyed. */
static const struct record *parked_from(const noh_actor *actor, const struct record *record) {
  while (record && !record->site)
    record =
        record == actor->records ? NULL : CONTAINER_OF(record->link_to_this, struct record, next);
  return record;
}

const struct record *noh__oldest_parked(const struct portrait *portrait) {
  const struct record *record = portrait->sighting->held ? portrait->actor->records : NULL;
  while (record && record->next)
    record = record->next;
  return parked_from(portrait->actor, record);
}

const struct record *noh__next_parked(const noh_actor *actor, const struct record *record) {
  return record == actor->records
             ? NULL
             : parked_from(actor, CONTAINER_OF(record->link_to_this, struct record, next));
}

const char *noh__portrait_state(const struct portrait *portrait) {
  const struct sighting *sighting = portrait->sighting;
  if (!sighting->held)
    return sighting->idle ? "excluded" : "running";
  if (!sighting->idle)
    return "ready";
  if (portrait->actor->flags & (ACTOR_CLOSING | ACTOR_FROZEN))
    return "stopping";
  return noh__oldest_parked(portrait) ? "waiting" : "idle";
}

bool noh__spawn_site(const noh_actor *actor, size_t index, char site[SITE_SIZE]) {
  const void *address = actor_extra(actor) ? actor_extra(actor)->site.returns[index] : NULL;
  if (address)
    noh__os_describe_return(address, site, SITE_SIZE);
  return address != NULL;
}
