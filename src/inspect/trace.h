/* The trace: each lane keeps its newest events in a ring, and they are written when the runtime
 * stops or the process ends. A message has no room for a stamp, so its send and its handling are
 * recorded apart, and paired at the end by its address. No address reaches the file. */
#ifndef NOH_INSPECT_TRACE_H
#define NOH_INSPECT_TRACE_H

#include "inspect/observer.h"

/* The first are those of enum span_kind. */
enum event_kind { EVENT_ARRIVAL = SPAN_LOOP + 1, EVENT_TELL, EVENT_ASK, EVENT_CALL, EVENT_ANSWER };

/* An actor, or with number 0 none. */
struct party {
  const struct label *label;
  uint64_t number;
  struct buffer *name; /* counted */
};

struct event {
  uint64_t time; /* from the trace's start; no two in a lane are equal */
  uint64_t end;  /* 0 while a span is open */
  const struct message *message;
  struct party actor; /* for a send, the receiver; its label names the behaviour */
  struct party from;  /* for a send */
  uint32_t thread;    /* a worker's index, or past those for any other */
  uint8_t kind;
  bool failed;
};

struct trace {
  struct link link; /* see trace_file.c */
  noh_runtime *runtime;
  uint64_t start;
  struct writer *writer;
  size_t capacity; /* of each ring */
  bool closed;     /* written with the lock of every lane */
  char path[];
};

/* trace.c: all under the lane's lock. */

void noh__trace_begin(struct lane *lane, struct span *span);
void noh__trace_end(struct lane *lane, const struct span *span, uint64_t now);
void noh__trace_send(struct lane *lane, const noh_runtime *runtime, enum event_kind kind,
                     const noh_actor *from, const noh_actor *to, const struct message *message);
void noh__trace_arrival(struct lane *lane, const noh_actor *actor, const struct message *message);

/* Frees the lane's events. */
void noh__trace_clear(struct lane *lane, const struct trace *trace);

/* trace_file.c */

/* Makes the file, with each %r in `pattern` replaced by the runtime's number. Returns NULL, with
 * errno set, if that fails. */
struct trace *noh__trace_open(noh_runtime *runtime, const char *pattern, size_t events);

/* For a runtime that has stopped: writes its trace, if it has one. */
void noh__trace_close(noh_runtime *runtime);

/* For a process that is ending: writes every trace that is still open. */
void noh__traces_close(void);

void noh__traces_after_fork(void);

#endif
