/* A runtime held still, so that it can be described while the program runs.
 *
 * Workers pause, but one that is stuck does not, and nor do other threads. So safety comes from
 * these rules, and the pause only makes the picture whole.
 *
 * S1. No actor is freed meanwhile. So the header, name and node of each that was seen alive can be
 *     read, as by any holder of a handle.
 * S2. The rest of an actor is read only by its runner. The looker becomes that by clearing an idle
 *     mark, or by taking the actor from a queue; and for an exclusive child, all its owners too.
 * S3. Of a running actor, the messages are counted only while its worker is pinned in a span, or if
 *     the looker is that worker. */
#ifndef NOH_INSPECT_STILL_H
#define NOH_INSPECT_STILL_H

#include "inspect/inspect.h"

#define UNKNOWN_BACKLOG SIZE_MAX

struct sighting {
  noh_actor *actor;
  unsigned marks; /* that the looker has cleared */
  bool held;      /* by S2 */
  bool idle;
  size_t backlog;
  char *step; /* what a running one is in, or NULL */
  int worker; /* and where, or NOH_NO_WORKER */
};

struct still {
  noh_runtime *runtime;
  struct sighting *sightings; /* by address; among them some that have ended */
  size_t count;
  struct sighting **living; /* by rising number */
  size_t living_count;
  struct census held; /* the living that are held, in no order */
  struct deque runnables;
};

/* Returns false, with nothing to end, if the runtime has stopped. */
bool noh__still_begin(struct still *still, noh_runtime *runtime);
void noh__still_end(struct still *still);

/* NULL unless an actor was seen at that address. */
struct sighting *noh__still_find(const struct still *still, const void *address);

#endif
