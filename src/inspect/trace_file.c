/* Writing a trace in Chrome's Trace Event Format. docs/inspection.md describes the events.
 *
 * It may be written in an abort, which malloc itself may have caused. So all the memory that this
 * needs is taken when the trace is opened. */
#include "inspect/text.h"
#include "inspect/trace.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Names are cut so that a title fits SCRATCH, and an event, with all its escapes, a CHUNK. */
enum { CHUNK = 64 * 1024, SCRATCH = 1024, NAMED_THREADS = 256 };

/* Those not yet written. The lock is held during a write, so the end of the process waits for it.
 */
static struct lock traces_lock;
static struct link traces = {&traces, &traces};

struct item {
  const struct event *event;
  const struct item *other; /* a send's handling, or the reverse */
};

struct writer {
  struct item *items;   /* in the order of time; an event's number is its place, from 1 */
  struct item **latest; /* a hash table: for each address, its last item so far */
  size_t latest_size;
  struct text text;
  struct text scratch;
  uint64_t now;
  uint32_t named[NAMED_THREADS]; /* threads, from 1. Naming one twice does no harm. */
};

static bool is_send(const struct event *event) { return event->kind > EVENT_ARRIVAL; }

static const struct event *next_event(const struct trace *trace, const struct lane *lane) {
  return lane->unread < lane->event_count ? &lane->events[lane->unread % trace->capacity] : NULL;
}

/* Leaves each lane at its oldest event, and returns the time from which none has lost any. */
static uint64_t rewind_lanes(struct observer *observer) {
  const struct trace *trace = observer->trace;
  uint64_t start = 0;
  for (struct lane *lane = observer->lanes; lane < observer->lanes + observer->lane_count; lane++) {
    lane->unread = lane->event_count > trace->capacity ? lane->event_count - trace->capacity : 0;
    if (lane->unread > 0 && next_event(trace, lane)->time > start)
      start = next_event(trace, lane)->time;
  }
  return start;
}

/* NULL after the last. */
static const struct event *take_earliest(struct observer *observer) {
  const struct event *earliest = NULL;
  struct lane *source = NULL;
  for (struct lane *lane = observer->lanes; lane < observer->lanes + observer->lane_count; lane++) {
    const struct event *event = next_event(observer->trace, lane);
    if (event && (!earliest || event->time < earliest->time)) {
      earliest = event;
      source = lane;
    }
  }
  if (source)
    source->unread++;
  return earliest;
}

/* Between a send and its handling, no other message has that address. */
static void pair(struct writer *writer, struct item *item) {
  const struct message *message = item->event->message;
  struct item **slot;
  for (uint64_t hash = address_hash((uintptr_t)message);; hash++) {
    slot = &writer->latest[hash % writer->latest_size];
    if (!*slot || (*slot)->event->message == message)
      break;
  }
  if (*slot && is_send((*slot)->event) && !is_send(item->event)) {
    (*slot)->other = item;
    item->other = *slot;
  }
  *slot = item;
}

/* Returns how many items there are. */
static size_t gather(struct writer *writer, struct observer *observer) {
  uint64_t start = rewind_lanes(observer);
  size_t count = 0;
  for (const struct event *event; (event = take_earliest(observer));) {
    if (event->time < start)
      continue;
    writer->items[count].event = event;
    pair(writer, &writer->items[count++]);
  }
  return count;
}

static size_t number_of(const struct writer *writer, const struct item *item) {
  return (size_t)(item - writer->items) + 1;
}

static void add_time(struct text *text, const char *key, uint64_t nanoseconds) {
  noh__text_add(text, ",\"%s\":%" PRIu64 ".%03u", key, nanoseconds / 1000,
                (unsigned)(nanoseconds % 1000));
}

static void add_string(struct text *text, const char *key, const char *string) {
  noh__text_add(text, ",\"%s\":", key);
  noh__text_escape(text, ESCAPE_JSON, string);
}

static void add_party(struct writer *writer, const char *key, const struct party *party) {
  if (party->number == 0)
    return;
  writer->scratch.size = 0;
  noh__text_add(&writer->scratch, "%.200s #%" PRIu64, party->label->type, party->number);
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
    noh__text_add(&writer->scratch, "%s %.200s", category, label->name);
  else
    noh__text_add(&writer->scratch, "%.200s%s%.200s%s%s", label->type, *label->name ? "." : "",
                  label->name, !is_step && *label->type ? " " : "", is_step ? "" : category);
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
  noh__text_add(text, ",\"args\":{\"event\":%zu", number_of(writer, item));
  add_party(writer, is_send(event) ? "to" : "actor", &event->actor);
  add_party(writer, "from", &event->from);
  writer->scratch.size = 0;
  noh__text_add(&writer->scratch, "%.200s", event->actor.label->name);
  if (writer->scratch.size > 0)
    add_string(text, "behaviour", writer->scratch.data);
  if (item->other && !is_send(event)) {
    noh__text_add(text, ",\"send\":%zu", number_of(writer, item->other));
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
                is_send(event) ? number_of(writer, item) : number_of(writer, item->other),
                is_send(event) ? "" : ",\"bp\":\"e\"");
}

static void name_thread(struct writer *writer, uint32_t thread, unsigned workers) {
  if (writer->named[thread % NAMED_THREADS] == thread + 1)
    return;
  writer->named[thread % NAMED_THREADS] = thread + 1;
  noh__text_add(&writer->text,
                ",\n{\"ph\":\"M\",\"pid\":1,\"tid\":%" PRIu32
                ",\"name\":\"thread_name\",\"args\":{\"name\":\"%s %" PRIu32 "\"}}",
                thread + 2, thread < workers ? "worker" : "thread",
                thread < workers ? thread : thread - workers + 1);
}

/* Returns false, with errno set, if a write fails. */
static bool write_events(const noh_runtime *runtime, struct writer *writer, int file) {
  struct observer *observer = runtime->observer;
  size_t count = gather(writer, observer);
  /* A simulator's clock is its thread's alone. */
  writer->now = runtime->sched.seam ? 0 : noh__os_now() - observer->trace->start;
  uint64_t recorded = 0;
  for (const struct lane *lane = observer->lanes; lane < observer->lanes + observer->lane_count;
       lane++) {
    recorded += lane->event_count;
    writer->now = lane->last_time >= writer->now ? lane->last_time + 1 : writer->now;
  }
  struct text *text = &writer->text;
  noh__text_add(text,
                "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"format\":\"noh\",\"simulated\":%s,"
                "\"lost\":%" PRIu64 "},\"traceEvents\":[\n"
                "{\"ph\":\"M\",\"pid\":1,\"name\":\"process_name\",\"args\":{\"name\":\"noh\"}}",
                runtime->sched.seam ? "true" : "false", recorded - count);
  for (size_t i = 0; i < count; i++) {
    name_thread(writer, writer->items[i].event->thread, runtime->sched.count);
    add_item(writer, &writer->items[i]);
    if (text->size < CHUNK)
      continue;
    if (!noh__os_file_write(file, text->data, text->size))
      return false;
    text->size = 0;
  }
  noh__text_add(text, "\n]}\n");
  return noh__os_file_write(file, text->data, text->size);
}

static struct writer *writer_new(size_t events) {
  struct writer *writer = noh__calloc(sizeof *writer);
  writer->items = noh__calloc(events * sizeof *writer->items);
  writer->latest_size = 2 * events;
  writer->latest = noh__calloc(writer->latest_size * sizeof(struct item *));
  writer->text = (struct text){noh__calloc(2 * CHUNK), 0, 2 * CHUNK};
  writer->scratch = (struct text){noh__calloc(SCRATCH), 0, SCRATCH};
  return writer;
}

static void writer_free(struct writer *writer) {
  free(writer->items);
  free(writer->latest);
  free(writer->text.data);
  free(writer->scratch.data);
  free(writer);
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

  int file = noh__os_file_open(trace->path);
  bool written = file >= 0 && write_events(runtime, trace->writer, file);
  if ((file >= 0 && !noh__os_file_close(file)) || !written)
    noh__log(&runtime->options, "cannot write the trace to %s: %s", trace->path, strerror(errno));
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
  trace->writer = writer_new(lanes * trace->capacity);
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
  for (unsigned i = 0; i < runtime->observer->lane_count; i++)
    noh__trace_clear(&runtime->observer->lanes[i], trace);
  writer_free(trace->writer);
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
