/* An actor of a dump as JSON. */
#include "inspect/picture.h"

#include "actor/collector.h"

#include <inttypes.h>

static void add_key(struct text *text, const char *key) {
  char last = text->data[text->size - 1];
  if (last != '{' && last != '[')
    noh__text_put(text, ",");
  if (!key)
    return;
  noh__text_put(text, "\"");
  noh__text_put(text, key);
  noh__text_put(text, "\":");
}

/* Both write null for what is not known. `key` is NULL in an array. */
static void add_string(struct text *text, const char *key, const char *string) {
  add_key(text, key);
  if (string)
    noh__text_escape(text, ESCAPE_JSON, string);
  else
    noh__text_put(text, "null");
}

static void add_number(struct text *text, const char *key, bool known, uint64_t number) {
  add_key(text, key);
  if (known)
    noh__text_add(text, "%" PRIu64, number);
  else
    noh__text_put(text, "null");
}

static void add_as_is(struct text *text, const char *key, const char *json) {
  add_key(text, key);
  noh__text_put(text, json);
}

static void add_parked(struct text *text, const struct portrait *portrait,
                       const struct record *record) {
  struct wait wait = noh__wait_of(&portrait->picture->survey, portrait->actor, record);
  bool here = wait.callee && wait.callee->runtime == portrait->actor->runtime;
  add_as_is(text, NULL, "{");
  add_string(text, "behaviour", record->message->behaviour->args.name);
  add_string(text, "file", record->site->file);
  add_number(text, "line", true, record->site->line);
  add_as_is(text, "holding", record->site->flags & NOH_AWAIT_SITE_HOLDING ? "true" : "false");
  add_string(text, "waits_for", wait.words);
  add_number(text, "callee", here, here ? wait.callee->number : 0);
  noh__text_put(text, "}");
}

static void add_ticker(struct text *text, const struct ticker_view *timer) {
  char site[SITE_SIZE];
  noh__os_describe_return(timer->started_at, site, sizeof site);
  add_as_is(text, NULL, "{");
  add_string(text, "behaviour", timer->behaviour);
  add_number(text, "every_ns", timer->period > 0, timer->period);
  add_as_is(text, "background", timer->background ? "true" : "false");
  add_string(text, "started_at", site);
  noh__text_put(text, "}");
}

void noh__draw_as_json(const struct portrait *portrait, struct text *text) {
  const struct sighting *sighting = portrait->sighting;
  const noh_actor *actor = portrait->actor;
  add_as_is(text, NULL, "\n{");
  add_number(text, "number", true, actor->number);
  add_string(text, "type", actor->type->state.name);
  add_string(text, "name", noh_actor_name(actor));
  add_number(text, "owner", portrait->owner, portrait->owner ? portrait->owner->number : 0);
  add_string(text, "state", noh__portrait_state(portrait));
  add_string(text, "step", sighting->step);
  add_number(text, "worker", sighting->worker != NOH_NO_WORKER, (uint64_t)sighting->worker);
  add_number(text, "backlog", sighting->backlog != UNKNOWN_BACKLOG, sighting->backlog);
  add_number(text, "heap", sighting->held, sighting->held ? noh__collector_held(actor) : 0);
  add_as_is(text, "spawned_at", "[");
  char site[SITE_SIZE];
  for (size_t i = 0; i < SITES && noh__spawn_site(actor, i, site); i++)
    add_string(text, NULL, site);
  noh__text_add(text, "],\"parked\":%s", sighting->held ? "[" : "null");
  for (const struct record *record = noh__oldest_parked(portrait); record;
       record = noh__next_parked(actor, record))
    add_parked(text, portrait, record);
  noh__text_add(text, "%s,\"timers\":[", sighting->held ? "]" : "");
  for (size_t i = 0; i < portrait->timer_count; i++)
    add_ticker(text, &portrait->timers[i]);
  noh__text_put(text, "]}");
}
