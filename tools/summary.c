/* The table of time and queueing by behaviour. */
#include "trace.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct row {
  const char *name;
  size_t count; /* a resume adds only its time */
  double total;
  double longest;
  size_t queued; /* messages whose send is in the trace too */
  double queued_median;
  double queued_longest;
};

static int compare(double a, double b) { return (a > b) - (a < b); }

/* Negative if it is not known. */
static double time_queued(const struct event *event) {
  return event->other ? event->time - event->other->time : -1;
}

static int by_name_and_queueing(const void *left, const void *right) {
  const struct event *a = *(const struct event *const *)left;
  const struct event *b = *(const struct event *const *)right;
  int order = strcmp(a->name, b->name);
  return order != 0 ? order : compare(time_queued(a), time_queued(b));
}

static int by_total(const void *left, const void *right) {
  const struct row *a = left;
  const struct row *b = right;
  return compare(a->total, b->total) != 0 ? compare(b->total, a->total) : strcmp(a->name, b->name);
}

static struct row sum(const struct event **spans, size_t count) {
  struct row row = {.name = spans[0]->name, .queued_longest = time_queued(spans[count - 1])};
  for (size_t i = 0; i < count; i++) {
    row.count += spans[i]->category != RESUME;
    row.total += spans[i]->duration;
    row.longest = spans[i]->duration > row.longest ? spans[i]->duration : row.longest;
    row.queued += spans[i]->other != NULL;
  }
  row.queued_median = time_queued(spans[count - 1 - row.queued / 2]);
  return row;
}

static void print_plainly(const char *text) {
  for (size_t size; *text; text += size > 0 ? size : 1)
    if ((size = unprintable_size(text)) > 0)
      printf("\\x%02x", (unsigned char)text[size - 1]);
    else
      putchar(*text);
}

static void print_row(const struct row *row) {
  printf("%9zu %9s %9s %9s %9s  ", row->count, TIME_TEXT(row->total), TIME_TEXT(row->longest),
         row->queued ? TIME_TEXT(row->queued_median) : "-",
         row->queued ? TIME_TEXT(row->queued_longest) : "-");
  print_plainly(row->name);
  putchar('\n');
}

static void print_heading(const struct trace *trace) {
  size_t sends = 0;
  double end = 0;
  for (const struct event *event = trace->events; event < trace->events + trace->count; event++) {
    sends += is_send(event);
    end = event->time + event->duration > end ? event->time + event->duration : end;
  }
  printf("%zu message%s in %s", sends, sends == 1 ? "" : "s",
         TIME_TEXT(trace->count > 0 ? end - trace->events[0].time : 0));
  if (trace->simulated)
    printf(" of simulated time, in which a step takes none");
  if (trace->lost > 0)
    printf(", after %" PRIu64 " events that were not kept", trace->lost);
  printf("\n\n%9s %19s %19s\n%9s %9s %9s %9s %9s\n", "", "time in steps", "time queued", "count",
         "total", "longest", "median", "longest");
}

void print_summary(const struct trace *trace) {
  const struct event **spans = allocate(trace->count, sizeof(struct event *));
  size_t count = 0;
  for (size_t i = 0; i < trace->count; i++)
    if (trace->events[i].category < ARRIVAL)
      spans[count++] = &trace->events[i];
  qsort(spans, count, sizeof(struct event *), by_name_and_queueing);

  struct row *rows = allocate(count, sizeof *rows);
  size_t row_count = 0;
  for (size_t first = 0, end = 0; first < count; first = end) {
    while (end < count && strcmp(spans[first]->name, spans[end]->name) == 0)
      end++;
    rows[row_count++] = sum(spans + first, end - first);
  }
  qsort(rows, row_count, sizeof *rows, by_total);

  print_heading(trace);
  for (size_t i = 0; i < row_count; i++)
    print_row(&rows[i]);
  for (const struct event *event = trace->events; event < trace->events + trace->count; event++) {
    if (!event->unfinished)
      continue;
    printf("\nStill running at the end: ");
    print_plainly(event->name);
    printf("%s", *event->actor ? " of " : "");
    print_plainly(event->actor);
    putchar('\n');
  }
  free(rows);
  free(spans);
}
