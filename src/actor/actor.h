/* An actor's header, and its life from spawn to free. */
#ifndef NOH_ACTOR_ACTOR_H
#define NOH_ACTOR_ACTOR_H

#include "actor/mailbox.h"
#include "base/list.h"
#include "os/os.h"
#include "value/buffer.h"

#include <noh/tree.h>

/* Flags, which only the runner touches. A turn takes its quick path while ACTOR_ALIVE is the only
 * one set, so an actor pays nothing for a feature that it does not use. */
enum {
  ACTOR_ALIVE = 1,
  ACTOR_ORPHAN = 2,            /* it holds a count on itself; see handle.c */
  ACTOR_HELD = 4,              /* a holding await keeps its mailbox shut */
  ACTOR_BACKLOG = 8,           /* messages wait in extra->backlog */
  ACTOR_STOPPING = 16,         /* it ends with this step */
  ACTOR_YIELDED = 32,          /* its turn ends with this step */
  ACTOR_ALARMED = 64,          /* its fired alarms are to ring before it idles */
  ACTOR_BEHIND = 128,          /* and before its next message */
  ACTOR_GUARDED = 1 << 8,      /* calls wait while an alt is parked; see alt.c */
  ACTOR_LIMITED = 1 << 9,      /* it has extra->limit */
  ACTOR_CAPPED = 1 << 10,      /* so many behaviours are parked that its mailbox is shut */
  ACTOR_JAMMED = 1 << 11,      /* noh__jam_clear is due before it runs again */
  ACTOR_LOOPING = 1 << 12,     /* nothing of it runs until the loops in extra->loops have ended */
  ACTOR_REGION_USED = 1 << 13, /* its region is looked at when this step ends; see collector.c */
  ACTOR_REGION_WATCHED = 1 << 14, /* and when every other does */
  ACTOR_CLOSING = 1 << 15,        /* it finishes its work, and takes no more; see tree.h */
  ACTOR_FROZEN = 1 << 16,         /* it is ending or restarting, and held meanwhile */
  ACTOR_UNBORN = 1 << 17,         /* its last init has not succeeded, so no finalizer is due */
  ACTOR_EXCLUSIVE = 1 << 18,      /* it has SIGNAL_EXCLUSIVE */
  ACTOR_OBSERVED = 1 << 19,       /* see span.h */

  ACTOR_SHUT = ACTOR_HELD | ACTOR_CAPPED,
  ACTOR_CAUSE_SHIFT = 26,
  ACTOR_CAUSE = 31 << ACTOR_CAUSE_SHIFT /* once it has ended, its noh_cause */
};

/* Signals, which any thread may raise, and a turn tests before each message. Whoever raises one
 * then posts a message, in case the actor is idle. */
enum {
  SIGNAL_KILL = 1,
  SIGNAL_OVERDUE = 2,
  SIGNAL_COMMAND = 4,   /* from its owner; see tree.h */
  SIGNAL_EXCLUSIVE = 8, /* it has a latch, and this stays raised; see exclusion.h */
  SIGNALS = 15
};

/* What few actors need. The runner's, but for the first seven, which others may read. */
struct actor_extra {
  struct buffer *name;
  struct call_site site; /* of its spawn, if the runtime keeps those */
  struct limit *limit;
  struct latch *latch;
  _Atomic(struct tree_node *) node;
  _Atomic(struct own_thread *) thread;
  _Atomic(struct buffer *) failure; /* its reason, if it failed */

  uint64_t holder; /* the family that holds, and how many of its awaits do */
  size_t holds;
  struct link held_ready;  /* watches of other families, to be resumed after the hold */
  struct message *backlog; /* taken from the mailbox while it was shut */
  struct message *backlog_last;
  uint64_t backlog_moves;      /* messages that have left it */
  struct suspicion *suspicion; /* see ring.c */
  struct link held_markers;

  struct link loops;           /* awaited parallel loops; see par/later.c */
  struct link after_loops;     /* watches that became ready meanwhile */
  struct collector *collector; /* made on first use */
  size_t heap_limit;
  uint32_t background_alarms; /* of those counted in `away` */
  struct ports *ports;
};

struct noh_actor {
  /* The pool may overwrite the first word of a free block. It leaves the rest, but that the second
   * is zero in a block never used; that is how all living actors are found. */
  _Alignas(NOH_MAX_ALIGN) struct record *records; /* the runner's: behaviours that have a frame */
  _Atomic uint64_t counts;                        /* see handle.c */
  uint32_t flags;
  uint32_t away; /* the runner's: its requests, alarms and the like that have yet to come back */

  struct mailbox mailbox;
  _Atomic uintptr_t
      urgent; /* the ways past the backlog: signals, or-ed with the last fired alarm */

  /* Constant. A plain thread's stand-in (host.c) has no runtime and no type. */
  noh_runtime *runtime;
  const noh_actor_type *type;
  uint64_t number : 63; /* unique in its runtime, and never an address */
  bool gated : 1; /* no send is direct: limited, observed, a stand-in, a proxy, or has a thread */

  /* Made by the runner. Atomic, as any holder of a handle may read the name in it. */
  _Atomic(struct actor_extra *) extra;
}; /* The state follows. */

_Static_assert(sizeof(struct noh_actor) <= 80, "an idle actor's budget");

static inline void *actor_state(noh_actor *actor) { return actor + 1; }
static inline bool actor_alive(const noh_actor *actor) { return actor->flags & ACTOR_ALIVE; }
static inline bool actor_takes_work(const noh_actor *actor) {
  return (actor->flags & (ACTOR_ALIVE | ACTOR_CLOSING)) == ACTOR_ALIVE;
}
static inline size_t actor_size(const noh_actor_type *type) {
  return sizeof(noh_actor) + type->state.size;
}

/* NULL if the actor has needed none. */
static inline struct actor_extra *actor_extra(const noh_actor *actor) {
  /* [extra] acquire: pairs with noh__actor_need_extra, for a thread that reads the name. */
  return atomic_load_explicit(&actor->extra, memory_order_acquire);
}

/* Any thread. */
static inline bool actor_is_limited(const noh_actor *actor) {
  return actor->gated && actor_extra(actor) && actor_extra(actor)->limit;
}

/* Lent; NULL unless it has failed. Other threads ask only once it counts as ended, and it is not
 * restarted after that. */
static inline struct buffer *actor_failure(const noh_actor *actor) {
  const struct actor_extra *extra = actor_extra(actor);
  /* [failure] acquire: pairs with actor_set_failure. An unused owner counts as ended while it still
   * stops its children, one of which can make it fail. */
  return extra ? atomic_load_explicit(&extra->failure, memory_order_acquire) : NULL;
}

/* For an actor that has ended. */
static inline noh_cause actor_cause(const noh_actor *actor) {
  return (noh_cause)((actor->flags & ACTOR_CAUSE) >> ACTOR_CAUSE_SHIFT);
}

static inline unsigned actor_signals(const noh_actor *actor) {
  /* Relaxed: the message that follows a signal makes it seen, if it was missed before. */
  return atomic_load_explicit(&actor->urgent, memory_order_relaxed) & SIGNALS;
}

static inline void actor_raise(noh_actor *actor, unsigned signal) {
  /* [signal] release: what the caller wrote is visible to the finalizer, and so is a new latch. */
  atomic_fetch_or_explicit(&actor->urgent, signal, memory_order_release);
}

static inline unsigned actor_take_signals(noh_actor *actor) {
  /* [signal] acquire: pairs with actor_raise. */
  return atomic_fetch_and_explicit(&actor->urgent, ~(uintptr_t)(SIGNALS & ~SIGNAL_EXCLUSIVE),
                                   memory_order_acquire) &
         SIGNALS;
}

static inline bool actor_is_exclusive(const noh_actor *actor) {
  /* [signal] acquire: pairs with actor_raise. */
  return atomic_load_explicit(&actor->urgent, memory_order_acquire) & SIGNAL_EXCLUSIVE;
}

struct step;

/* spawn.c */

void noh__actor_run_init(struct step *step, const void *args);

/* Ends the spawner's time as the runner. */
void noh__actor_open(noh_actor *actor);

struct actor_extra *noh__actor_need_extra(noh_actor *actor);
void noh__actor_free(noh_actor *actor);

/* For the runner. It takes the count on `reason`, and gives up none. */
static inline void actor_set_failure(noh_actor *actor, struct buffer *reason) {
  /* [failure] release: publishes the text. */
  atomic_store_explicit(&noh__actor_need_extra(actor)->failure, reason, memory_order_release);
}

/* handle.c */

/* For the spawner. The first publishes the header to a dump, unless the actor is `hidden`: then
 * the second does, with what its options have set. */
void noh__counts_init(noh_actor *actor, bool hidden);
void noh__counts_show(noh_actor *actor);

/* For any block of an actor heap that is locked: whether it has held an actor, which is not being
 * made just now; and whether that has not ended. */
bool noh__block_shows_actor(noh_actor *block);
bool noh__block_shows_living_actor(noh_actor *block);

void noh__actor_retain(noh_actor *actor);
void noh__actor_release(noh_actor *actor);
void noh__weak_retain(noh_actor *actor);
void noh__weak_release(noh_actor *actor);

/* Takes a count, unless the actor has ended. */
bool noh__weak_upgrade(noh_actor *actor);
bool noh__actor_has_ended(noh_actor *actor);

/* For the runner, from here on. */

void noh__counts_mark_ended(noh_actor *actor);

/* Whether an orphan's own count is the only one. If not, it gives that count up. */
bool noh__orphan_is_alone(noh_actor *actor);

/* For an orphan that was alone. Returns true if no message is left and none can come. */
bool noh__orphan_seal(noh_actor *actor);

/* For a worker's actor with no flag but ACTOR_ALIVE, whose oldest message is a SYSTEM_NOTICE. Ends
 * it if that is quickly done, and returns whether it was. It is then an ended, sealed orphan. */
bool noh__actor_end_plainly(struct step *step, struct message *notice);

/* For an ended, sealed orphan: frees it, or leaves that to its last weak handle. */
void noh__orphan_retire(noh_actor *actor);

/* end.c */

/* Ends the step's actor. One that has children, or is to be restarted, is only frozen for now. */
void noh__actor_end(struct step *step, noh_cause cause);

/* Runs the finalizer, destroys the state, and tells those whom parked behaviours owe an answer.
 * Queued messages are left to the actor's turns. The first is for a restart, the second for good.
 */
void noh__actor_tear_down(struct step *step, noh_cause cause);
void noh__actor_finish(struct step *step, noh_cause cause);

/* What to tell the askers of an actor that has ended. The caller owns a count on *reason. */
noh_status noh__actor_fate(const noh_actor *actor, struct buffer **reason);

/* Lent: the reason of the failure that ends the actor, its own or another's, or NULL. */
struct buffer *noh__actor_reason(const noh_actor *actor);

/* demise.c: for the thread that closes the runtime. Ends what is left of the actor's subtree. */
void noh__actor_end_at_shutdown(noh_actor *top);

/* fail.c */

/* Fails the running actor, and takes the count on `reason`. `detail` is for the log alone. */
_Noreturn void noh__fail(struct buffer *reason, const char *detail);

/* Fails and ends the step's actor, between its calls, for a child's failure. Both are lent. */
void noh__escalate(struct step *step, struct buffer *reason, struct buffer *story);

/* describe.c: as `Counter #7 "name"`. */
void noh__actor_describe(const noh_actor *actor, char *text, size_t size);

#endif
