/* A dump as text, and the report of a late stop, which is in the same words. */
#include "inspect/dump.h"

#include "actor/collector.h"
#include "inspect/picture.h"

#include <inttypes.h>
#include <stdlib.h>

/* Each of these adds words that the caller escapes. */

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
  noh__text_add(line, ": %s", noh__portrait_state(portrait));
  if (sighting->step)
    noh__text_add(line, " %s", sighting->step);
  if (sighting->worker != NOH_NO_WORKER)
    noh__text_add(line, " on worker %d", sighting->worker);
  if (sighting->backlog != UNKNOWN_BACKLOG)
    noh__text_add(line, ", backlog %zu", sighting->backlog);
  if (sighting->held)
    noh__text_add(line, ", heap %zu", noh__collector_held(portrait->actor));
  char site[SITE_SIZE];
  for (size_t i = 0; i < SITES && noh__spawn_site(portrait->actor, i, site); i++)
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
                record->site->flags & NOH_AWAIT_SITE_HOLDING ? "holds and waits" : "waits",
                wait.words);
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
  for (const struct record *record = noh__oldest_parked(portrait); record;
       record = noh__next_parked(portrait->actor, record)) {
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

void noh__dump(struct text *text, noh_runtime *runtime, bool json) {
  struct picture picture;
  bool running = noh__picture_take(&picture, runtime);
  size_t count = picture.still.living_count;
  if (json)
    noh__text_put(text, "{\"actors\":[");
  else
    noh__text_add(text, "%zu actor%s\n", count, count == 1 ? "" : "s");
  noh__picture_draw(&picture, json ? noh__draw_as_json : draw_as_text, text);
  if (json)
    noh__text_put(text, "\n]}\n");
  if (running)
    noh__picture_free(&picture);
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
  for (const struct record *record = noh__oldest_parked(portrait); record;
       record = noh__next_parked(portrait->actor, record)) {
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
  if (!noh__picture_take(&picture, runtime))
    return;
  struct text text = {0};
  noh__picture_draw(&picture, draw_if_at_work, &text);
  noh__picture_draw(&picture, draw_timed_waits, &text);
  noh__picture_draw(&picture, draw_other_waits, &text);
  noh__picture_free(&picture);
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
