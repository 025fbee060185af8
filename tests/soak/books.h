/* What a round counts for itself, to compare with what the runtimes say. */
#ifndef NOH_TESTS_SOAK_BOOKS_H
#define NOH_TESTS_SOAK_BOOKS_H

#include "support/support.h"

enum entry {
  SENT,          /* messages and calls, to the runtimes that are audited */
  HANDLED,       /* behaviours begun there */
  ACCEPTED,      /* calls */
  STREAM_CALLS,  /* of those sent, the ones that only a stream sees arrive */
  STREAM_CLOSES, /* likewise */
  SPAWNED,
  BORN, /* inits that succeeded, restarts included */
  ENDED,
  MADE, /* collected objects, and loops with a completion */
  DESTROYED,
  WATCHED,
  TOLD,
  SENT_FAR,
  HANDLED_FAR,
  CLEAN_ERRORS, /* that an injected fault explains */
  ENTRIES
};

/* Any thread. It orders nothing, so it hides no race. */
void count(enum entry entry);
uint64_t counted(enum entry entry);

/* Between rounds. */
void books_clear(void);

/* Checks the counts against the sum of the audited runtimes' statistics, once all have stopped. */
void books_audit(const noh_stats *stats);

/* A ticket is punched once: by whoever handles its message, or else by the sender, on hearing that
 * nobody ever will. A second punch is a failed check. */
size_t ticket_new(void);
void ticket_punch(size_t ticket);
bool ticket_is_punched(size_t ticket);

#endif
