/* A sequence diagram of the last messages, as SVG.
 *
 * Rows go by order, not to scale. An arrow crosses at the row where its message is handled, since
 * that order is what its receiver saw. If other things came between, a thin line beside the sender
 * leads down to it from the row of the send. So no two labels share a row. */
#include "trace.h"

#include <stdlib.h>
#include <string.h>

enum {
  GUTTER = 84,
  COLUMN = 164,
  TOP = 64,
  ARROW_ROW = 28,
  SMALL_ROW = 14,
  NOTE_ROW = 22,
  BAR = 5, /* half its width */
  TAIL_GAP = 6,
  TAILS = 6,
  NOTES_FOR_A_MESSAGE = 3, /* steps that no arrow leads to, at most */
  CHARACTERS = 21          /* that fit in a column */
};

static const char head[] =
    "<style>text{font:12px 'DejaVu Sans',Verdana,sans-serif;fill:#1f2328}"
    ".actor{text-anchor:middle}.time{font-size:10px;fill:#6e7781;text-anchor:end}"
    ".fate{font-size:10px;fill:#cf222e}"
    ".note{font-size:10px;fill:#57606a}.halo{fill:#fff;stroke:#fff;stroke-width:3}"
    ".box{fill:#ddf4ff;stroke:#54aeff}.life{stroke:#d0d7de}.step{fill:#b6e3ff;stroke:#218bff}"
    ".broken{fill:#ffcecb;stroke:#cf222e}.arrow{fill:none;stroke:#1f2328;stroke-width:1.2}"
    ".answer{stroke-dasharray:5 3}.tail{fill:none;stroke:#8c959f}</style>\n"
    "<rect width='100%' height='100%' fill='#fff'/>\n";

/* Where an event is drawn; its `y` is 0 if it is not. */
struct place {
  int y;
  int tail; /* for a send that waits: which of its sender's lines it has */
};

struct diagram {
  FILE *file;
  const struct event *first; /* the earliest that is shown */
  const struct event *first_note;
  const struct event *end;
  struct place *places; /* from `first` on */
  const char **actors;  /* "" is all that is no actor */
  size_t actor_count;
  int height;
};

static struct place *place_of(const struct diagram *diagram, const struct event *event) {
  return &diagram->places[event - diagram->first];
}

/* actor_count if it has none. */
static size_t column_of(const struct diagram *diagram, const char *actor) {
  size_t column = 0;
  while (column < diagram->actor_count && strcmp(diagram->actors[column], actor) != 0)
    column++;
  return column;
}

static int x_of(const struct diagram *diagram, const char *actor) {
  return GUTTER + (int)column_of(diagram, actor) * COLUMN + COLUMN / 2;
}

static void add_actor(struct diagram *diagram, const char *actor) {
  if (column_of(diagram, actor) == diagram->actor_count)
    diagram->actors[diagram->actor_count++] = actor;
}

/* The message whose arrow crosses in the event's row, or NULL. */
static const struct event *arrow_at(const struct event *event) {
  return !is_send(event) ? event->other : event->other ? NULL : event;
}

static bool is_note(const struct event *event) { return event->category < LOOP && !event->other; }

static bool is_shown(const struct diagram *diagram, const struct event *event) {
  return is_send(event) || event->other ||
         (is_note(event) && event >= diagram->first_note &&
          column_of(diagram, event->actor) < diagram->actor_count);
}

/* Whether it is the next step of the actor to which `before` has just brought an answer or a call.
 */
static bool follows_from(const struct event *event, const struct event *before) {
  return event->category == RESUME && before && before->category == ARRIVAL &&
         strcmp(event->actor, before->actor) == 0;
}

static int row_height(const struct event *event, const struct event *before) {
  if (is_send(event))
    return event->other ? SMALL_ROW : ARROW_ROW;
  if (event->other)
    return before == event->other ? ARROW_ROW - SMALL_ROW : ARROW_ROW;
  return follows_from(event, before) ? 0 : NOTE_ROW;
}

/* The first line beside its sender that no other waiting message has. */
static int free_tail(const struct diagram *diagram, const struct event *send) {
  unsigned used = 0;
  for (const struct event *event = diagram->first; event < send; event++)
    if (is_send(event) && event->other && event->other > send &&
        strcmp(event->from, send->from) == 0)
      used |= 1U << place_of(diagram, event)->tail;
  int tail = 0;
  while (tail + 1 < TAILS && (used >> tail & 1))
    tail++;
  return tail;
}

static void lay_out(struct diagram *diagram) {
  for (const struct event *event = diagram->first; event < diagram->end; event++) {
    const struct event *send = is_send(event) ? event : event->other;
    if (send) {
      add_actor(diagram, send->from);
      add_actor(diagram, send->actor);
    }
  }
  for (const struct event *event = diagram->first; event < diagram->end; event++)
    if ((event->unfinished || event->failed) && *event->actor)
      add_actor(diagram, event->actor);
  int y = TOP;
  const struct event *before = NULL;
  for (const struct event *event = diagram->first; event < diagram->end; event++) {
    if (!is_shown(diagram, event))
      continue;
    place_of(diagram, event)->y = y += row_height(event, before);
    if (is_send(event))
      place_of(diagram, event)->tail = free_tail(diagram, event);
    else if (before && before == event->other)
      place_of(diagram, before)->y = y;
    y += event->failed || event->unfinished ? SMALL_ROW : 0;
    before = event;
  }
  diagram->height = y + ARROW_ROW;
}

/* At most `most` characters of it. */
static void write_text(FILE *file, const char *text, size_t most) {
  size_t length = 0;
  for (const char *at = text; *at; at++)
    length += (*at & 0xc0) != 0x80;
  for (size_t written = 0, size; *text; text += size > 0 ? size : 1) {
    if ((*text & 0xc0) != 0x80 && ++written == most && length > most) {
      (void)fputs("&#x2026;", file);
      return;
    }
    if ((size = unprintable_size(text)) > 0)
      (void)fputs("&#xfffd;", file);
    else if (strchr("<>&", *text))
      (void)fprintf(file, "&#%d;", *text);
    else
      (void)fputc(*text, file);
  }
}

/* It is written twice, first in white, to stand clear of the lines behind it. */
static void draw_label(FILE *file, int x, int y, bool ends_there, const char *style,
                       const char *before, const char *name, const char *after) {
  for (int pass = 0; pass < 2; pass++) {
    (void)fprintf(file, "<text x='%d' y='%d' class='%s%s'%s>%s", x, y, style,
                  pass == 0 ? " halo" : "", ends_there ? " text-anchor='end'" : "", before);
    write_text(file, name, CHARACTERS);
    (void)fprintf(file, "%s</text>\n", after);
  }
}

static void draw_actor(const struct diagram *diagram, const char *actor) {
  int x = x_of(diagram, actor);
  const char *name = *actor ? actor : "threads and timers";
  (void)fprintf(diagram->file,
                "<path class='life' d='M%d 48V%d'/><g><rect class='box' x='%d' y='16' width='%d' "
                "height='32' rx='5'/><title>",
                x, diagram->height - 8, x - COLUMN / 2 + 5, COLUMN - 10);
  write_text(diagram->file, name, SIZE_MAX);
  (void)fprintf(diagram->file, "</title><text class='actor' x='%d' y='36'>", x);
  write_text(diagram->file, name, CHARACTERS);
  (void)fputs("</text></g>\n", diagram->file);
}

/* A bar reaches down to the last send of its step. */
static void draw_step(const struct diagram *diagram, const struct event *step) {
  int top = place_of(diagram, step)->y;
  int bottom = step->unfinished ? diagram->height - 12 : top;
  for (const struct event *event = step;
       event < diagram->end && event->time <= step->time + step->duration; event++)
    if (is_send(event) && strcmp(event->from, step->actor) == 0 && !step->unfinished)
      bottom = place_of(diagram, event)->y;
  (void)fprintf(diagram->file, "<rect class='%s' x='%d' y='%d' width='%d' height='%d'/>\n",
                step->unfinished || step->failed ? "broken" : "step",
                x_of(diagram, step->actor) - BAR, top - 4, 2 * BAR, bottom - top + 8);
}

/* One that was sent before the first row has only the end of its thin line. */
static void draw_message(const struct diagram *diagram, const struct event *send, int y) {
  bool earlier = send < diagram->first;
  const struct place *place =
      earlier ? &(struct place){y - ARROW_ROW / 2 - 4, 0} : place_of(diagram, send);
  int from = x_of(diagram, send->from);
  int to = x_of(diagram, send->actor);
  int way = to >= from ? 1 : -1;
  int start = from + way * BAR;
  if (y != place->y) {
    int tail = start + way * TAIL_GAP * (place->tail + 2);
    (void)fprintf(diagram->file, "<path class='tail' d='M%d %dH%dV%d'/>\n", earlier ? tail : start,
                  place->y, tail, to == from ? y - 8 : y);
    start = tail;
  }
  const char *style = send->category == ANSWER ? "arrow answer" : "arrow";
  int loop = from + BAR + TAIL_GAP * (place->tail + 4);
  int pointing = to == from ? -1 : way;
  int tip = to - pointing * BAR;
  if (to == from)
    (void)fprintf(diagram->file, "<path class='%s' d='M%d %dH%dV%dH%d'/>", style, start, y - 8,
                  loop, y, tip);
  else
    (void)fprintf(diagram->file, "<path class='%s' d='M%d %dH%d'/>", style, start, y, tip);
  bool pending = !send->other && *send->actor;
  (void)fprintf(diagram->file, "<path d='M%d %dl%d -4v8z' stroke='#1f2328' fill='%s'/>\n", tip, y,
                -pointing * 8, pending ? "#fff" : "#1f2328");
  draw_label(diagram->file, to == from ? loop + 5 : tip - way * 22, to == from ? y : y - 6,
             to > from, "",
             send->category == ANSWER ? "answer to "
             : send->category == CALL ? "call "
                                      : "",
             send->behaviour, pending ? " (not handled)" : "");
}

/* It stands below the arrow that the step begins with. */
static void draw_fate(const struct diagram *diagram, const struct event *step) {
  draw_label(diagram->file, x_of(diagram, step->actor) - BAR - 4, place_of(diagram, step)->y + 14,
             true, "fate", "", step->failed ? "fails" : "still running", "");
}

static void draw_note(const struct diagram *diagram, const struct event *step) {
  bool named = step->category <= RESUME;
  draw_label(diagram->file, x_of(diagram, step->actor) + BAR + 5, place_of(diagram, step)->y + 3,
             false, "note", "",
             named                         ? step->behaviour
             : step->category == FINALIZER ? "finalizer"
                                           : "collection",
             step->category == RESUME ? " resumes" : "");
}

static void draw_rows(const struct diagram *diagram) {
  for (const struct event *event = diagram->first; event < diagram->end; event++)
    if (place_of(diagram, event)->y > 0 && event->category < ARRIVAL)
      draw_step(diagram, event);
  const struct event *before = NULL;
  for (const struct event *event = diagram->first; event < diagram->end; event++) {
    int y = place_of(diagram, event)->y;
    if (y == 0)
      continue;
    bool has_own_row = is_send(event) ? !event->other : !follows_from(event, before);
    if (has_own_row)
      (void)fprintf(diagram->file, "<text class='time' x='%d' y='%d'>+%s</text>\n", GUTTER - 12,
                    y + 3, TIME_TEXT(event->time - diagram->first->time));
    if (arrow_at(event))
      draw_message(diagram, arrow_at(event), y);
    else if (has_own_row)
      draw_note(diagram, event);
    if (event->failed || event->unfinished)
      draw_fate(diagram, event);
    before = event;
  }
}

void draw_diagram(FILE *file, const struct trace *trace, size_t messages) {
  const struct event *end = trace->events + trace->count;
  struct diagram diagram = {.file = file, .first = end, .first_note = end, .end = end};
  size_t notes = NOTES_FOR_A_MESSAGE * messages;
  for (const struct event *event = end; event > trace->events && messages > 0;) {
    diagram.first = --event;
    messages -= arrow_at(event) != NULL;
    if (is_note(event) && notes > 0) {
      diagram.first_note = event;
      notes--;
    }
  }
  size_t count = (size_t)(end - diagram.first);
  diagram.places = allocate(count, sizeof *diagram.places);
  /* A step can add its own actor, beside the two that its send names. */
  diagram.actors = allocate(3 * count, sizeof(char *));
  lay_out(&diagram);

  int width = GUTTER + ((int)diagram.actor_count + 1) * COLUMN - COLUMN / 2;
  (void)fprintf(file,
                "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' "
                "viewBox='0 0 %d %d'>\n%s",
                width, diagram.height, width, diagram.height, head);
  for (size_t i = 0; i < diagram.actor_count; i++)
    draw_actor(&diagram, diagram.actors[i]);
  draw_rows(&diagram);
  if (diagram.actor_count == 0)
    (void)fputs("<text x='16' y='48'>No messages</text>\n", file);
  (void)fputs("</svg>\n", file);
  free(diagram.places);
  free(diagram.actors);
}
