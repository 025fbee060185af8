#include "inspect/dump.h"

#include "actor/collector.h"
#include "actor/timer.h"
#include "actor/tree.h"
#include "inspect/waits.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

static bool picture_take(struct picture *picture, noh_runtime *runtime) {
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

static void picture_free(struct picture *picture) {
  noh__still_end(&picture->still);
  free(picture->survey.chains.possessions);
  free(picture->timers);
}

static void each_portrait(const struct picture *picture,
                          void (*draw)(const struct portrait *, struct text *), struct text *text) {
  size_t timer = 0;
  for (size_t i = 0; i < picture->still.living_count; i++) {
    noh_actor *actor = picture->still.living[i]->actor;
    struct portrait portrait = {picture, picture->still.living[i], actor,
                                .owner = node_of(actor) ? noh__tree_owner(node_of(actor)) : NULL};
    for (; timer < picture->timer_count && picture->timers[timer].actor->number <= actor->number;
         timer++)
      if (picture->timers[timer].actor == actor && portrait.timer_count++ == 0)
        portrait.timers = &picture->timers[timer];
    draw(&portrait, text);
  }
}

/* Oldest first, if the caller begins at `oldest_parked`. A record with no site is only waiting to
 * be destroyed. */
static const struct record *parked_from(const noh_actor *actor, const struct record *record) {
  while (record && !record->site)
    record =
        record == actor->records ? NULL : CONTAINER_OF(record->link_to_this, struct record, next);
  return record;
}

static const struct record *oldest_parked(const struct portrait *portrait) {
  const struct record *record = portrait->sighting->held ? portrait->actor->records : NULL;
  while (record && record->next)
    record = record->next;
  return parked_from(portrait->actor, record);
}

static const struct record *next_parked(const noh_actor *actor, const struct record *record) {
  return record == actor->records
             ? NULL
             : parked_from(actor, CONTAINER_OF(record->link_to_this, struct record, next));
}

static const char *state_of(const struct portrait *portrait) {
  const struct sighting *sighting = portrait->sighting;
  if (!sighting->held)
    return sighting->idle ? "excluded" : "running";
  if (!sighting->idle)
    return "ready";
  if (portrait->actor->flags & (ACTOR_CLOSING | ACTOR_FROZEN))
    return "stopping";
  return oldest_parked(portrait) ? "waiting" : "idle";
}

/* Returns false if there is no such address. */
static bool spawn_site(const noh_actor *actor, size_t index, char site[SITE_SIZE]) {
  const void *address = actor_extra(actor) ? actor_extra(actor)->site.returns[index] : NULL;
  if (address)
    noh__os_describe_return(address, site, SITE_SIZE);
  return address != NULL;
}

/* Text. Each of these adds words that the caller escapes. */

static void add_actor(struct text *line, const noh_actor *actor) {
  char who[200];
  noh__actor_describe(actor, who, sizeof who);
  noh__text_put(line, who);
}

static void add_summary(struct text *line, const struct portrait *portrait) {
  const struct sighting *sighting = portrait->sighting;
  add_actor(line, portrait->actor);
  if (portrait->owner) {
    noh__text_put(line, ", child of ");
    add_actor(line, portrait->owner);
  }
  noh__text_add(line, ": %s", state_of(portrait));
  if (sighting->step)
    noh__text_add(line, " %s", sighting->step);
  if (sighting->worker != NOH_NO_WORKER)
    noh__text_add(line, " on worker %d", sighting->worker);
  if (sighting->backlog != UNKNOWN_BACKLOG)
    noh__text_add(line, ", backlog %zu", sighting->backlog);
  if (sighting->held)
    noh__text_add(line, ", heap %zu", noh__collector_held(portrait->actor));
  char site[SITE_SIZE];
  for (size_t i = 0; i < SITES && spawn_site(portrait->actor, i, site); i++)
    noh__text_add(line, i == 0 ? ", spawned at %s" : " from %s", site);
}

static void add_timer_words(struct text *line, const struct ticker_view *timer) {
  char site[SITE_SIZE];
  noh__os_describe_return(timer->started_at, site, sizeof site);
  noh__text_add(line, "a %stimer sends %s ", timer->background ? "background " : "",
                timer->behaviour);
  bool whole = timer->period % (uint64_t)NOH_MS(1) == 0;
  if (timer->period == 0)
    noh__text_put(line, "once");
  else
    noh__text_add(line, "every %" PRIu64 " %s",
                  whole ? timer->period / (uint64_t)NOH_MS(1) : timer->period, whole ? "ms" : "ns");
  noh__text_add(line, ", started at %s", site);
}

static void add_wait_words(struct text *line, const struct portrait *portrait,
                           const struct record *record) {
  struct wait wait = noh__wait_of(&portrait->picture->survey, portrait->actor, record);
  noh__text_add(line, "in %s at %s:%u, %s for %s", record->message->behaviour->args.name,
                record->site->file, record->site->line,
                record->site->flags & NOH_SITE_HOLDING ? "holds and waits" : "waits", wait.words);
}

static void end_line(struct text *text, struct text *line) {
  noh__text_escape(text, ESCAPE_LINE, line->data);
  noh__text_put(text, "\n");
  line->size = 0;
}

static void draw_as_text(const struct portrait *portrait, struct text *text) {
  struct text line = {0};
  add_summary(&line, portrait);
  end_line(text, &line);
  for (const struct record *record = oldest_parked(portrait); record;
       record = next_parked(portrait->actor, record)) {
    noh__text_put(&line, "  ");
    add_wait_words(&line, portrait, record);
    end_line(text, &line);
  }
  for (size_t i = 0; i < portrait->timer_count; i++) {
    noh__text_put(&line, "  ");
    add_timer_words(&line, &portrait->timers[i]);
    end_line(text, &line);
  }
  free(line.data);
}

/* JSON. */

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
  add_as_is(text, "holding", record->site->flags & NOH_SITE_HOLDING ? "true" : "false");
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

static void draw_as_json(const struct portrait *portrait, struct text *text) {
  const struct sighting *sighting = portrait->sighting;
  const noh_actor *actor = portrait->actor;
  add_as_is(text, NULL, "\n{");
  add_number(text, "number", true, actor->number);
  add_string(text, "type", actor->type->state.name);
  add_string(text, "name", noh_actor_name(actor));
  add_number(text, "owner", portrait->owner, portrait->owner ? portrait->owner->number : 0);
  add_string(text, "state", state_of(portrait));
  add_string(text, "step", sighting->step);
  add_number(text, "worker", sighting->worker != NOH_NO_WORKER, (uint64_t)sighting->worker);
  add_number(text, "backlog", sighting->backlog != UNKNOWN_BACKLOG, sighting->backlog);
  add_number(text, "heap", sighting->held, sighting->held ? noh__collector_held(actor) : 0);
  add_as_is(text, "spawned_at", "[");
  char site[SITE_SIZE];
  for (size_t i = 0; i < SITES && spawn_site(actor, i, site); i++)
    add_string(text, NULL, site);
  noh__text_add(text, "],\"parked\":%s", sighting->held ? "[" : "null");
  for (const struct record *record = oldest_parked(portrait); record;
       record = next_parked(actor, record))
    add_parked(text, portrait, record);
  noh__text_add(text, "%s,\"timers\":[", sighting->held ? "]" : "");
  for (size_t i = 0; i < portrait->timer_count; i++)
    add_ticker(text, &portrait->timers[i]);
  noh__text_put(text, "]}");
}

void noh__dump(struct text *text, noh_runtime *runtime, bool json) {
  struct picture picture;
  bool running = picture_take(&picture, runtime);
  size_t count = picture.still.living_count;
  if (json)
    noh__text_put(text, "{\"actors\":[");
  else
    noh__text_add(text, "%zu actor%s\n", count, count == 1 ? "" : "s");
  each_portrait(&picture, json ? draw_as_json : draw_as_text, text);
  if (json)
    noh__text_put(text, "\n]}\n");
  if (running)
    picture_free(&picture);
}

/* The report of a late stop. What holds the program open by itself comes first. */

static void draw_if_at_work(const struct portrait *portrait, struct text *text) {
  struct text line = {0};
  if (!portrait->sighting->idle) {
    add_summary(&line, portrait);
    end_line(text, &line);
  }
  for (size_t i = 0; i < portrait->timer_count; i++) {
    if (portrait->timers[i].background)
      continue;
    add_summary(&line, portrait);
    noh__text_put(&line, "; ");
    add_timer_words(&line, &portrait->timers[i]);
    end_line(text, &line);
  }
  free(line.data);
}

static void draw_waits(const struct portrait *portrait, struct text *text, bool timed) {
  struct text line = {0};
  for (const struct record *record = oldest_parked(portrait); record;
       record = next_parked(portrait->actor, record)) {
    bool has_alarm = record->watch.future && record->watch.future->alarm;
    if (has_alarm != timed || (!timed && noh__record_is_idle(portrait->actor, record)))
      continue;
    add_summary(&line, portrait);
    noh__text_put(&line, "; ");
    add_wait_words(&line, portrait, record);
    end_line(text, &line);
  }
  free(line.data);
}

static void draw_timed_waits(const struct portrait *portrait, struct text *text) {
  draw_waits(portrait, text, true);
}

static void draw_other_waits(const struct portrait *portrait, struct text *text) {
  draw_waits(portrait, text, false);
}

void noh__report_lingerers(noh_runtime *runtime) {
  struct picture picture;
  if (!picture_take(&picture, runtime))
    return;
  struct text text = {0};
  each_portrait(&picture, draw_if_at_work, &text);
  each_portrait(&picture, draw_timed_waits, &text);
  each_portrait(&picture, draw_other_waits, &text);
  picture_free(&picture);
  size_t lines = noh__text_log(&text, &runtime->options, "late shutdown", MAX_REPORT_LINES);
  if (lines == 0)
    noh__log(
        &runtime->options,
        "late shutdown: no actor is at work, so the cause is a loop, I/O, a restart's pause, or "
        "a sleep or time limit that nobody awaits");
  else if (lines > MAX_REPORT_LINES)
    noh__log(&runtime->options, "late shutdown: and %zu more", lines - MAX_REPORT_LINES);
  free(text.data);
}
