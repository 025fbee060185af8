/* An actor's header, and its life from spawn to free. */
#ifndef NOH_ACTOR_ACTOR_H
#define NOH_ACTOR_ACTOR_H

#include "actor/mailbox.h"
#include "base/list.h"
#include "value/buffer.h"

/* Flags, which only the runner touches. A turn takes its quick path while ACTOR_ALIVE is the only
 * one set, so an actor pays nothing for a feature that it does not use. */
enum {
  ACTOR_ALIVE = 1,
  ACTOR_ORPHAN = 2,            /* it holds a count on itself; see handle.c */
  ACTOR_HELD = 4,              /* a holding await keeps its mailbox shut */
  ACTOR_BACKLOG = 8,           /* messages wait in extra->backlog */
  ACTOR_STOPPING = 16,         /* it ends with this step */
  ACTOR_YIELDED = 32,          /* its turn ends with this step */
  ACTOR_ALARMED = 64,          /* `alarms` is to be emptied before it idles */
  ACTOR_BEHIND = 128,          /* and before its next message */
  ACTOR_GUARDED = 1 << 8,      /* calls wait while an alt is parked; see alt.c */
  ACTOR_LIMITED = 1 << 9,      /* it has extra->limit */
  ACTOR_CAPPED = 1 << 10,      /* so many behaviours are parked that its mailbox is shut */
  ACTOR_JAMMED = 1 << 11,      /* noh__jam_clear is due before it runs again */
  ACTOR_LOOPING = 1 << 12,     /* nothing of it runs until the loops in extra->loops have ended */
  ACTOR_REGION_USED = 1 << 13, /* its region is looked at when this step ends; see collector.c */
  ACTOR_REGION_WATCHED = 1 << 14, /* and when every other does */

  ACTOR_SHUT = ACTOR_HELD | ACTOR_CAPPED
};

/* What few actors need. The runner's, but for `name` and `limit`, which are constant, and
 * `failure`, which is constant once the actor is seen to have ended. */
struct actor_extra {
  struct buffer *name;
  struct buffer *failure; /* its reason, if it failed */

  uint64_t holder; /* the family that holds, and how many of its awaits do */
  size_t holds;
  struct link held_ready;  /* watches of other families, to be resumed after the hold */
  struct message *backlog; /* taken from the mailbox while it was shut */
  struct message *backlog_last;
  struct link held_markers;

  struct link loops;           /* awaited parallel loops; see par/later.c */
  struct link after_loops;     /* watches that became ready meanwhile */
  struct collector *collector; /* made on first use */
  size_t heap_limit;
  uint32_t background_alarms; /* of those counted in `away` */
  struct ports *ports;
  struct limit *limit;
};

struct noh_actor {
  /* The pool may overwrite the first word of a free block, and leaves ACTOR_ALIVE clear in the
   * second; that is how all living actors are found. */
  _Alignas(NOH_MAX_ALIGN) struct record *records; /* the runner's: behaviours that have a frame */
  uint32_t flags;
  uint32_t away; /* the runner's: its requests, alarms and the like that have yet to come back */

  struct mailbox mailbox;
  _Atomic(struct alarm *) alarms; /* fired; a second way in, past the backlog */
  _Atomic uint64_t counts;        /* see handle.c */

  /* Constant. A plain thread's stand-in (host.c) has no runtime and no type. */
  noh_runtime *runtime;
  const noh_actor_type *type;
  uint64_t number : 63; /* unique in its runtime, and never an address */
  bool gated : 1;       /* no send may take the direct path: it is limited, or a stand-in */

  /* Made by the runner. Atomic, as any holder of a handle may read the name in it. */
  _Atomic(struct actor_extra *) extra;
}; /* The state follows. */

_Static_assert(sizeof(struct noh_actor) <= 80, "an idle actor's budget");

static inline void *actor_state(noh_actor *actor) { return actor + 1; }
static inline bool actor_alive(const noh_actor *actor) { return actor->flags & ACTOR_ALIVE; }
static inline size_t actor_size(const noh_actor_type *type) {
  return sizeof(noh_actor) + type->state.size;
}

/* NULL if the actor has needed none. */
static inline struct actor_extra *actor_extra(const noh_actor *actor) {
  /* [extra] acquire: pairs with noh__actor_need_extra, for a thread that reads the name. */
  return atomic_load_explicit(&actor->extra, memory_order_acquire);
}

struct step;

/* spawn.c */
struct actor_extra *noh__actor_need_extra(noh_actor *actor);
void noh__actor_free(noh_actor *actor);

/* handle.c */

void noh__counts_init(noh_actor *actor);
void noh__actor_retain(noh_actor *actor);
void noh__actor_release(noh_actor *actor);
void noh__weak_retain(noh_actor *actor);
void noh__weak_release(noh_actor *actor);

/* Takes a count, unless the actor has ended. */
bool noh__weak_upgrade(noh_actor *actor);

/* For the runner, from here on. */

void noh__counts_mark_ended(noh_actor *actor);

/* Whether an orphan's own count is the only one. If not, it gives that count up. */
bool noh__orphan_is_alone(noh_actor *actor);

/* For an orphan that was alone. Returns true if no message is left and none can come. */
bool noh__orphan_seal(noh_actor *actor);

/* For an ended, sealed orphan: frees it, or leaves that to its last weak handle. */
void noh__orphan_retire(noh_actor *actor);

/* end.c */

/* Ends the step's actor: runs its finalizer if `finalize`, destroys its state, and tells those
 * whom its parked behaviours owe an answer. Queued messages are left to its turns. */
void noh__actor_end(struct step *step, bool finalize);

/* What to tell the askers of an actor that has ended. The caller owns a count on *reason. */
noh_status noh__actor_fate(const noh_actor *actor, struct buffer **reason);

/* For the thread that closes the actor's runtime. */
void noh__actor_end_at_shutdown(noh_actor *actor);

/* Fails the running actor, and takes the count on `reason`. `detail` is for the log alone. */
_Noreturn void noh__fail(struct buffer *reason, const char *detail);

/* describe.c: as `Counter #7 "name"`. */
void noh__actor_describe(const noh_actor *actor, char *text, size_t size);

#endif
