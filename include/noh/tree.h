/* Plain layer: ending other actors, hearing of their ends, and owning and supervising them.
 *
 * An actor that is spawned with the option `owner` is a child. It never outlives its owner, and its
 * finalizer runs before its owner's. Like any actor, it also ends when it has no handle left. */
#ifndef NOH_TREE_H
#define NOH_TREE_H

#include "future.h"
#include "str.h"

NOH_EXTERN_C_BEGIN_

/* Why an actor ends. Later versions add causes, so give a switch a default. */
typedef enum noh_cause {
  NOH_CAUSE_UNUSED = 1,   /* it had no handle and no work left */
  NOH_CAUSE_QUIT = 2,     /* it called noh_quit */
  NOH_CAUSE_FAILED = 3,   /* it failed, or a child's failure escalated to it */
  NOH_CAUSE_STOPPED = 4,  /* it finished its work after noh_stop, or after its owner's */
  NOH_CAUSE_OVERDUE = 5,  /* it was killed at the deadline of a noh_stop */
  NOH_CAUSE_KILLED = 6,   /* by noh_kill */
  NOH_CAUSE_OWNER = 7,    /* its owner dropped it, or ended without waiting for its work */
  NOH_CAUSE_RESTART = 8,  /* it is to start again, behind the same handles */
  NOH_CAUSE_SHUTDOWN = 9, /* its runtime stopped */
  NOH_CAUSE_LOST = 10     /* it is remote and out of reach, though it may still run */
} noh_cause;

/* A few words for `cause`, such as "it was killed". Never NULL. */
NOH_API const char *noh_cause_name(noh_cause cause);

/* Why the running actor is ending. The reason is that of the failure that led to the end, its own
 * or another's, or else noh_cause_name. It lasts until the finalizer returns.
 *
 * Errors: both panic outside the finalizers that run at an actor's end. */
NOH_API noh_cause noh_end_cause(void);
NOH_API const char *noh_end_reason(void);

/* Ends an actor once its work is done. It handles the messages sent before this call and refuses
 * later ones, its parked behaviours finish, and its children are stopped in the same way, one at a
 * time and newest first. If that takes longer than `limit`, which may be NOH_FOREVER, it is killed.
 *
 * The future completes when the actor's finalizer has run, also if that was earlier, and its value
 * is the noh_cause. No actor outlasts itself or an ancestor, so for those it completes at once,
 * with NOH_CAUSE_STOPPED.
 *
 * Threads:   any, but not a pass of a loop.
 * Ownership: the future is borrowed. Dropping or cancelling it does not take the request back.
 * Errors:    a null handle is a panic. */
NOH_API noh_future *noh_stop(noh_actor *actor, noh_duration limit);

/* As noh_stop, but the actor ends after the step that it is in, and so do its children, before it.
 * Its queued messages and parked behaviours are dropped, and their askers get NOH_STOPPED. An
 * owner's call ends an exclusive child before it returns. A caller that kills itself or an ancestor
 * ends before the future completes. */
NOH_API noh_future *noh_kill(noh_actor *actor);

/* Whether the running actor has reached a noh_stop, and waits for its parked behaviours. One that
 * loops for ever can test this. Panics outside an actor. */
NOH_API bool noh_is_stopping(void);

/* The arguments of a behaviour that a monitor tells. */
typedef struct noh_end_notice {
  uint64_t tag;
  noh_cause cause;
  noh_str reason; /* as noh_end_reason */
} noh_end_notice;

/* Has `watcher` told once when `actor` has ended, or at once if it already has. It is also told of
 * each restart, with NOH_CAUSE_RESTART. Watching a failure is not owning it.
 *
 * Threads:   any.
 * Ownership: the monitor keeps the address, but not `actor`. One with a weak address lapses when
 *            the watcher ends.
 * Errors:    panics on a null handle or address, or if the behaviour does not fit. */
NOH_API void noh_monitor(noh_actor *actor, noh_address watcher, uint64_t tag);

/* Takes back the newest such monitor, if there is one. A notice that is under way still comes. The
 * actor spends a step on each newer monitor that it has. */
NOH_API void noh_unmonitor(noh_actor *actor, noh_address watcher, uint64_t tag);

/* What an owner does when a child fails. */
typedef enum noh_policy {
  NOH_ESCALATE = 0,    /* it fails too, with the same reason */
  NOH_TOLERATE = 1,    /* it goes on without the child */
  NOH_RESTART_ONE = 2, /* it restarts the child */
  NOH_RESTART_ALL = 3 /* it kills its other children that have this policy, and restarts them all */
} noh_policy;

/* A restart runs the finalizer, zeroes the state and runs the init with its first arguments, which
 * must be copyable. Handles go on working, and queued messages wait for the new start.
 *
 * Set fields by name. A field left zero takes its default. */
typedef struct noh_supervision {
  noh_policy policy;
  /* Restarts in a row, after which the next failure escalates. Default: 10. UINT_MAX is in effect
   * no limit. */
  unsigned restart_limit;
  /* The wait before the first restart of a row, which doubles for each further one. Default: 10 ms.
   * For no wait, give a negative one. */
  noh_duration back_off;
  noh_duration longest_back_off; /* default: 10 s, or `back_off` if that is longer */
  /* A child that has run for this long begins a new row. Default: 5 s. */
  noh_duration reset_after;
  /* Failures that do not escalate are logged, unless this is set. They leave the exit status 0. */
  bool quiet;
  uint64_t reserved[7];
} noh_supervision;

/* Makes *slot, of the kind NOH_KIND_CHILD, stand for the ownership of `child`. When the slot is
 * emptied or destroyed, the child is killed. Moved into a new actor, it makes that the owner.
 *
 * Ownership: the slot also keeps a handle. What it held is dropped when the step ends.
 * Errors:    panics unless the running actor owns `child`, or if another slot has it. Moving an
 *            exclusive child, or one with NOH_RESTART_ALL, to another actor is a panic too. */
NOH_API void noh_child_adopt(void *slot, noh_actor *child);

/* The most links between exclusive children and their owners, from any actor up. */
#define NOH_MAX_EXCLUSIVE_DEPTH 1000

/* The state of the nearest ancestor whose type has this name, among those that the running actor
 * excludes. Read only its Sendable fields that hold no box, and only until the step ends.
 *
 * Threads: an exclusive child, and the passes of the loops that it runs or awaits.
 * Errors:  panics if there is no such ancestor. */
NOH_API const void *noh_ancestor_state(const char *type_name);

NOH_EXTERN_C_END_

#endif
