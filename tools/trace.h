/* A trace that has been read. docs/inspection.md describes the file. */
#ifndef NOH_TOOLS_TRACE_H
#define NOH_TOOLS_TRACE_H

#include "tool.h"

#include <stdio.h>

enum category { BEHAVIOUR, RESUME, FINALIZER, COLLECTION, LOOP, ARRIVAL, TELL, ASK, CALL, ANSWER };

/* Times are in microseconds. Its strings are UTF-8, and "" where the file has none. */
struct event {
  enum category category;
  double time;
  double duration;
  bool unfinished;
  bool failed;
  const char *name;
  const char *behaviour;
  const char *actor; /* for a send, the receiver */
  const char *from;
  const struct event *other; /* a send's handling, or the reverse; NULL if it is not in the file */
};

struct trace {
  struct event *events; /* in the order of time */
  size_t count;
  uint64_t lost;
  bool simulated;
};

static inline bool is_send(const struct event *event) { return event->category >= TELL; }

/* text.c */

/* The bytes of a control character at `text`, or of one that XML forbids; else 0. */
size_t unprintable_size(const char *text);

/* As "1.25 ms", in a buffer that lasts for the enclosing block. */
#define TIME_TEXT(microseconds) time_text((char[24]){0}, microseconds)
const char *time_text(char text[24], double microseconds);

/* summary.c and diagram.c */

void print_summary(const struct trace *trace);
void draw_diagram(FILE *file, const struct trace *trace, size_t messages);

#endif
