/* Writing a trace in Chrome's Trace Event Format. docs/inspection.md describes the events. */
#include "inspect/text.h"
#include "inspect/trace.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK = 64 * 1024 };

/* Those not yet written. The lock is held during a write, so the end of the process waits for it.
 */
static struct lock traces_lock;
static struct link traces = {&traces, &traces};

struct item {
  const struct event *event;
  const struct item *other; /* a send's handling, or the reverse */
  size_t id;
};

static int compare(uint64_t a, uint64_t b) { return (a > b) - (a < b); }

static int by_time(const void *left, const void *right) {
  const struct event *a = ((const struct item *)left)->event;
  const struct event *b = ((const struct item *)right)->event;
  return a->time != b->time ? compare(a->time, b->time) : compare(a->thread, b->thread);
}

static int by_message(const void *left, const void *right) {
  const struct item *a = *(struct item *const *)left;
  const struct item *b = *(struct item *const *)right;
  int order = compare((uintptr_t)a->event->message, (uintptr_t)b->event->message);
  return order != 0 ? order : compare(a->id, b->id);
}

static bool is_send(const struct event *event) { return event->kind > EVENT_ARRIVAL; }

/* From this time on no lane has lost an event. */
static uint64_t window_start(const struct observer *observer) {
  size_t capacity = observer->trace->capacity;
  uint64_t start = 0;
  for (const struct lane *lane = observer->lanes; lane < observer->lanes + observer->lane_count;
       lane++)
    if (lane->event_count > capacity && lane->events[lane->event_count % capacity].time > start)
      start = lane->events[lane->event_count % capacity].time;
  return start;
}

/* Counts the window's events, and stores them if `items` is not NULL. */
static size_t gather(const struct observer *observer, struct item *items) {
  uint64_t start = window_start(observer);
  size_t count = 0;
  for (const struct lane *lane = observer->lanes; lane < observer->lanes + observer->lane_count;
       lane++) {
    for (size_t i = 0; i < lane->event_count && i < observer->trace->capacity; i++) {
      if (items && lane->events[i].time >= start)
        items[count].event = &lane->events[i];
      count += lane->events[i].time >= start;
    }
  }
  return count;
}

/* Between a send and its handling, no other message has that address. */
static void pair(struct item *items, size_t count) {
  struct item **sorted = noh__calloc((count + 1) * sizeof(struct item *));
  for (size_t i = 0; i < count; i++) {
    items[i].id = i + 1;
    sorted[i] = &items[i];
  }
  qsort(sorted, count, sizeof(struct item *), by_message);
  for (size_t i = 1; i < count; i++) {
    const struct event *send = sorted[i - 1]->event;
    const struct event *next = sorted[i]->event;
    if (is_send(send) && !is_send(next) && send->message == next->message) {
      sorted[i - 1]->other = sorted[i];
      sorted[i]->other = sorted[i - 1];
    }
  }
  free(sorted);
}

static void add_time(struct text *text, const char *key, uint64_t nanoseconds) {
  noh__text_add(text, ",\"%s\":%" PRIu64 ".%03u", key, nanoseconds / 1000,
                (unsigned)(nanoseconds % 1000));
}

static void add_string(struct text *text, const char *key, const char *string) {
  noh__text_add(text, ",\"%s\":", key);
  noh__text_escape(text, ESCAPE_JSON, string);
}

struct writer {
  struct text text;
  struct text scratch;
  uint64_t now;
};

static void add_party(struct writer *writer, const char *key, const struct party *party) {
  if (party->number == 0)
    return;
  writer->scratch.size = 0;
  noh__text_add(&writer->scratch, "%s #%" PRIu64, party->label->type, party->number);
  if (party->name)
    noh__text_add(&writer->scratch, " \"%.100s\"", party->name->data);
  add_string(&writer->text, key, writer->scratch.data);
}

static void add_head(struct text *text, const char *phase, const char *category,
                     const struct event *event) {
  noh__text_add(text, ",\n{\"ph\":\"%s\",\"cat\":\"%s\",\"pid\":1,\"tid\":%" PRIu32, phase,
                category, event->thread + 2); /* a viewer takes the pid for the main thread */
  add_time(text, "ts", event->time);
}

static void add_title(struct writer *writer, const struct event *event, const char *category) {
  const struct label *label = event->actor.label;
  bool is_step = event->kind == SPAN_BEHAVIOUR || event->kind == SPAN_RESUME;
  writer->scratch.size = 0;
  if (event->kind >= EVENT_ARRIVAL)
    noh__text_add(&writer->scratch, "%s %s", category, label->name);
  else
    noh__text_add(&writer->scratch, "%s%s%s%s%s", label->type, *label->name ? "." : "", label->name,
                  !is_step && *label->type ? " " : "", is_step ? "" : category);
  add_string(&writer->text, "name", writer->scratch.data);
}

static void add_item(struct writer *writer, const struct item *item) {
  static const char *const categories[] = {"behaviour", "resume",  "finalizer", "collection",
                                           "loop",      "arrival", "tell",      "ask",
                                           "call",      "answer"};
  const struct event *event = item->event;
  struct text *text = &writer->text;
  uint64_t end = event->end != 0 ? event->end : writer->now;
  add_head(text, "X", categories[event->kind], event);
  add_time(text, "dur", end > event->time ? end - event->time : 0);
  add_title(writer, event, categories[event->kind]);
  noh__text_add(text, ",\"args\":{\"event\":%zu", item->id);
  add_party(writer, is_send(event) ? "to" : "actor", &event->actor);
  add_party(writer, "from", &event->from);
  if (*event->actor.label->name)
    add_string(text, "behaviour", event->actor.label->name);
  if (item->other && !is_send(event)) {
    noh__text_add(text, ",\"send\":%zu", item->other->id);
    add_time(text, "queued_us", event->time - item->other->event->time);
  }
  noh__text_add(text, "%s}}",
                event->end == 0 ? ",\"unfinished\":true"
                : event->failed ? ",\"failed\":true"
                                : "");
  if (!item->other)
    return;
  add_head(text, is_send(event) ? "s" : "f", "message", event);
  noh__text_add(text, ",\"name\":\"message\",\"id\":%zu%s}",
                is_send(event) ? item->id : item->other->id, is_send(event) ? "" : ",\"bp\":\"e\"");
}

static void add_thread_names(struct text *text, unsigned workers, const struct item *items,
                             size_t count) {
  uint32_t last = 0;
  for (size_t i = 0; i < count; i++)
    last = items[i].event->thread > last ? items[i].event->thread : last;
  bool *named = noh__calloc((size_t)last + 1);
  for (size_t i = 0; i < count; i++) {
    uint32_t thread = items[i].event->thread;
    if (!named[thread])
      noh__text_add(text,
                    ",\n{\"ph\":\"M\",\"pid\":1,\"tid\":%" PRIu32
                    ",\"name\":\"thread_name\",\"args\":{\"name\":\"%s %" PRIu32 "\"}}",
                    thread + 2, thread < workers ? "worker" : "thread",
                    thread < workers ? thread : thread - workers + 1);
    named[thread] = true;
  }
  free(named);
}

static void write_events(const noh_runtime *runtime, FILE *file) {
  const struct observer *observer = runtime->observer;
  size_t count = gather(observer, NULL);
  struct item *items = noh__calloc((count + 1) * sizeof *items);
  gather(observer, items);
  qsort(items, count, sizeof *items, by_time);
  pair(items, count);

  /* A simulator's clock is its thread's alone. */
  struct writer writer = {.now = runtime->sched.seam ? 0 : noh__os_now() - observer->trace->start};
  uint64_t recorded = 0;
  for (const struct lane *lane = observer->lanes; lane < observer->lanes + observer->lane_count;
       lane++) {
    recorded += lane->event_count;
    writer.now = lane->last_time >= writer.now ? lane->last_time + 1 : writer.now;
  }
  struct text *text = &writer.text;
  noh__text_add(text,
                "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"format\":\"noh\",\"simulated\":%s,"
                "\"lost\":%" PRIu64 "},\"traceEvents\":[\n"
                "{\"ph\":\"M\",\"pid\":1,\"name\":\"process_name\",\"args\":{\"name\":\"noh\"}}",
                runtime->sched.seam ? "true" : "false", recorded - count);
  add_thread_names(text, runtime->sched.count, items, count);
  for (size_t i = 0; i < count; i++) {
    add_item(&writer, &items[i]);
    if (text->size > CHUNK) {
      (void)fwrite(text->data, 1, text->size, file); /* the caller asks ferror */
      text->size = 0;
    }
  }
  (void)fprintf(file, "%.*s\n]}\n", (int)text->size, text->data);
  free(writer.text.data);
  free(writer.scratch.data);
  free(items);
}

/* Under traces_lock. Threads may still run, so the lanes are closed before they are read. */
static void close_trace(struct trace *trace) {
  const noh_runtime *runtime = trace->runtime;
  struct observer *observer = runtime->observer;
  list_remove(&trace->link);
  for (unsigned i = 0; i < observer->lane_count; i++)
    lock_take(&observer->lanes[i].lock);
  trace->closed = true;
  for (unsigned i = 0; i < observer->lane_count; i++)
    lock_give(&observer->lanes[i].lock);

  FILE *file = fopen(trace->path, "w");
  if (file)
    write_events(runtime, file);
  bool failed = !file || ferror(file);
  if ((file && fclose(file) != 0) || failed)
    noh__log(&runtime->options, "cannot write the trace to %s: %s", trace->path, strerror(errno));
  for (unsigned i = 0; i < observer->lane_count; i++)
    noh__trace_clear(&observer->lanes[i], trace);
}

struct trace *noh__trace_open(noh_runtime *runtime, const char *pattern, size_t events) {
  struct text path = {0};
  for (const char *mark; (mark = strstr(pattern, "%r")); pattern = mark + 2)
    noh__text_add(&path, "%.*s%" PRIu64, (int)(mark - pattern), pattern, runtime->serial + 1);
  noh__text_add(&path, "%s", pattern);
  char *whole = noh__os_create_file(path.data);
  int error = errno;
  free(path.data);
  errno = error;
  if (!whole)
    return NULL;
  struct trace *trace = noh__calloc(sizeof *trace + strlen(whole) + 1);
  memcpy(trace->path, whole, strlen(whole) + 1);
  free(whole);
  trace->runtime = runtime;
  size_t lanes = runtime->sched.seam ? 1 : runtime->sched.count + 1;
  trace->capacity = (events + lanes - 1) / lanes;
  trace->start = sched_now(&runtime->sched);
  noh__observer_new(runtime, trace);
  lock_take(&traces_lock);
  list_append(&traces, &trace->link);
  lock_give(&traces_lock);
  noh__os_at_abort(noh__traces_close);
  return trace;
}

void noh__trace_close(noh_runtime *runtime) {
  struct trace *trace = runtime->observer ? runtime->observer->trace : NULL;
  if (!trace)
    return;
  lock_take(&traces_lock);
  if (!trace->closed)
    close_trace(trace);
  if (list_empty(&traces))
    noh__os_at_abort(NULL);
  lock_give(&traces_lock);
}

void noh__traces_close(void) {
  lock_take(&traces_lock);
  while (!list_empty(&traces))
    close_trace(CONTAINER_OF(traces.next, struct trace, link));
  lock_give(&traces_lock);
}

void noh__traces_after_fork(void) {
  list_init(&traces);
  lock_give(&traces_lock);
}
