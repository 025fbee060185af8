/* noh trace: its options, and reading the file. */
#include "trace.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_MIB = 256, MOST_MESSAGES = 2000 };

static const char *text_of(const json_t *object, const char *key) {
  const char *text = json_string_value(json_object_get(object, key));
  return text ? text : "";
}

/* Returns false for a category that a later noh has added. */
static bool find_category(const char *name, enum category *category) {
  static const char *const names[] = {"behaviour", "resume", "finalizer", "collection", "loop",
                                      "arrival",   "tell",   "ask",       "call",       "answer"};
  for (*category = BEHAVIOUR; *category <= ANSWER; ++*category)
    if (strcmp(name, names[*category]) == 0)
      return true;
  return false;
}

/* Events are numbered from 1, and a handling gives its send's number. */
static struct trace events_of(const json_t *list) {
  size_t size = json_array_size(list);
  struct trace trace = {.events = allocate(size, sizeof *trace.events)};
  struct event **numbered = allocate(size + 1, sizeof(struct event *));
  for (size_t i = 0; i < size; i++) {
    const json_t *item = json_array_get(list, i);
    const json_t *args = json_object_get(item, "args");
    struct event *event = &trace.events[trace.count];
    if (strcmp(text_of(item, "ph"), "X") != 0 ||
        !find_category(text_of(item, "cat"), &event->category))
      continue;
    trace.count++;
    event->time = json_number_value(json_object_get(item, "ts"));
    event->duration = json_number_value(json_object_get(item, "dur"));
    event->unfinished = json_is_true(json_object_get(args, "unfinished"));
    event->failed = json_is_true(json_object_get(args, "failed"));
    event->name = text_of(item, "name");
    event->behaviour = text_of(args, "behaviour");
    event->actor = text_of(args, is_send(event) ? "to" : "actor");
    event->from = text_of(args, "from");
    uint64_t number = (uint64_t)json_integer_value(json_object_get(args, "event"));
    uint64_t sent = (uint64_t)json_integer_value(json_object_get(args, "send"));
    struct event *send = sent <= size ? numbered[sent] : NULL;
    if (is_send(event) && number >= 1 && number <= size)
      numbered[number] = event;
    if (!is_send(event) && send && !send->other) {
      send->other = event;
      event->other = send;
    }
  }
  free(numbered);
  return trace;
}

static json_t *load(const char *path) {
  FILE *file = fopen(path, "r");
  struct stat status;
  if (!file || fstat(fileno(file), &status) != 0)
    refuse("cannot read %s: %s", path, strerror(errno));
  if (S_ISDIR(status.st_mode))
    refuse("cannot read %s: %s", path, strerror(EISDIR));
  if (status.st_size > (off_t)MOST_MIB << 20)
    refuse("%s is larger than %d MiB: trace again with a smaller NOH_TRACE_EVENTS", path, MOST_MIB);
  if (S_ISREG(status.st_mode) && status.st_size == 0)
    refuse("%s is empty: a trace is written when its program stops, exits or aborts", path);
  json_error_t error;
  json_t *root = json_loadf(file, 0, &error);
  (void)fclose(file);
  if (!root)
    refuse("%s is not JSON: at line %d, column %d", path, error.line, error.column);
  if (strcmp(text_of(json_object_get(root, "otherData"), "format"), "noh") != 0 ||
      !json_is_array(json_object_get(root, "traceEvents")))
    refuse("%s is not a trace that NOH_TRACE wrote", path);
  return root;
}

static void write_diagram(const char *path, const struct trace *trace, size_t messages) {
  FILE *file = fopen(path, "w");
  if (file)
    draw_diagram(file, trace, messages);
  if (!file || ferror(file) || fclose(file) != 0)
    refuse("cannot write %s: %s", path, strerror(errno));
}

static bool is_same_file(const char *a, const char *b) {
  struct stat first, second;
  return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

int trace_command(char **words) {
  const char *path = NULL;
  const char *picture = NULL;
  uint64_t messages = 0;
  while (*words) {
    const char *output = take_option(&words, "--svg");
    picture = output ? output : picture;
    if (output || take_count(&words, "--last", MOST_MESSAGES, &messages))
      continue;
    if (**words == '-')
      refuse("trace has no option %s: see noh --help", *words);
    if (path)
      refuse("trace reads one file, but was given %s and %s", path, *words);
    path = *words++;
  }
  if (!path)
    refuse("trace needs a file to read: see noh --help");
  if (messages > 0 && !picture)
    refuse("--last is for --svg");
  if (picture && is_same_file(path, picture))
    refuse("--svg would overwrite the trace itself");

  json_t *root = load(path);
  struct trace trace = events_of(json_object_get(root, "traceEvents"));
  const json_t *about = json_object_get(root, "otherData");
  trace.lost = (uint64_t)json_integer_value(json_object_get(about, "lost"));
  trace.simulated = json_is_true(json_object_get(about, "simulated"));
  if (picture)
    write_diagram(picture, &trace, messages > 0 ? messages : 40);
  else
    print_summary(&trace);
  free(trace.events);
  json_decref(root);
  return 0;
}
