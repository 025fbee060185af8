/* Finding a runtime's actors, and their messages. */
#ifndef NOH_INSPECT_INSPECT_H
#define NOH_INSPECT_INSPECT_H

#include "actor/future.h"

/* Actors whose runner the caller is. */
struct census {
  noh_actor **actors; /* the caller frees the array */
  size_t count;
};

/* census.c */

/* For a runtime whose workers are all idle or gone: the living, by rising number. */
struct census noh__census_take(noh_runtime *runtime);

/* As noh__heap_visit, for every block that may be an actor. */
void noh__blocks_visit(noh_runtime *runtime, void (*visit)(void *block, void *context),
                       void *context);

/* Oldest first: the messages in an actor's mailbox, those that it has shut out, and the calls that
 * wait at its ports. */
typedef void message_visitor(struct message *message, void *context);
void noh__mailbox_visit(noh_actor *actor, message_visitor *visit, void *context);
void noh__backlog_visit(const noh_actor *actor, message_visitor *visit, void *context);
void noh__calls_visit(const noh_actor *actor, message_visitor *visit, void *context);

/* deadlock.c: both for a runtime in which nothing runs. */

/* Logs who waits for whom, and returns how many behaviours wait. */
size_t noh__report_waits(noh_runtime *runtime, const struct census *census);

/* Logs what a plain thread waits for. */
void noh__report_thread_wait(noh_runtime *runtime, const struct census *census,
                             const noh_future *future);

#endif
