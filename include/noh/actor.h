/* Plain layer: actors, handles and messages.
 *
 * Descriptors must outlive the actors and messages that use them. This layer trusts its caller
 * to send an actor only behaviours of its own type, and only Sendable arguments. */
#ifndef NOH_ACTOR_H
#define NOH_ACTOR_H

#include "runtime.h"
#include "type.h"

NOH_EXTERN_C_BEGIN_

/* A pointer to one is a handle, or a weak handle. Both are counted and Sendable. */
typedef struct noh_actor noh_actor;
typedef struct noh_weak noh_weak;

/* Describes a type of actor, for noh_spawn. */
typedef struct noh_actor_type {
  noh_type state; /* its name is the actor type's */
  /* Both may be NULL. `init` gets zeroed state. `finalize` runs as any other step does, or else
   * when the runtime stops; then its sends are dropped and counted. */
  void (*init)(void *state, const void *args);
  void (*finalize)(void *state);
  const noh_type *args; /* describes the init's arguments; NULL if it takes none */
  const void *reserved[3];
} noh_actor_type;

/* The flags of a noh_behaviour. */
enum {
  NOH_BEHAVIOUR_ANSWERS = 1, /* for noh_ask or noh_async, not noh_send */
  NOH_BEHAVIOUR_PORT = 2     /* see port.h */
};

/* Describes one kind of message, and the code that handles it. */
typedef struct noh_behaviour {
  /* Called to begin, and again after each await that parked. */
  void (*run)(void *state, const void *args);
  uint32_t flags;
  noh_type args;    /* its name is the behaviour's */
  noh_field answer; /* kind, type and size; zero for a void answer */
  const void *reserved[2];
} noh_behaviour;

/* For noh_spawn and NOH_SPAWN. Set fields by name. A field left zero takes its default. */
typedef struct noh_spawn_options {
  noh_runtime *runtime; /* default: the thread's current runtime */
  const char *name;     /* copied; shown in reports */
  /* If set, the spawner owns a failure of the init: it is not logged, and *init_failure becomes
   * its reason, borrowed. After a good init it becomes NULL. */
  const char **init_failure;
  /* Bytes that the actor's collected region may hold, garbage included. An allocation past it fails
   * the actor. Default: no limit. */
  size_t heap_limit;
  /* Messages that may wait to begin; see limit.h. Default: any number. */
  size_t mailbox_limit;
  /* While this many behaviours are between their NOH_BEGIN and their end, no other begins. Async
   * helpers do not count. Senders feel it only through a mailbox limit. Default: any number. */
  size_t parked_limit;
  /* The running actor's state, `self`, to make that the owner; see tree.h. Default: none. */
  const void *owner;
  /* What the owner does if this child fails; copied. Default: it fails too. */
  const struct noh_supervision *supervision;
  /* The child never runs beside its owner, nor beside the ancestors that its owner excludes. */
  bool exclusive;
  /* Gives the actor a thread of its own, which it may block. Its init, behaviours, restarts,
   * finalizer and the destructors of its fields run there, and the thread ends with it. The spawner
   * waits for the init. If the system refuses the thread, the init fails unrun, and is not
   * restarted. It is a panic for such an actor, or for a child of it, to be exclusive. */
  bool own_thread;
  uint64_t reserved[7];
} noh_spawn_options;

/* Makes an actor and runs its init, as that actor, before it returns; messages wait until then.
 * After a failed init the handle is that of an ended actor. `options` may be NULL.
 *
 * Threads:   any.
 * Ownership: `args` is only lent to the init. The handle is borrowed. */
NOH_API noh_actor *noh_spawn(const noh_actor_type *type, const noh_spawn_options *options,
                             const void *args);

/* The handle of the actor that `state` belongs to, borrowed. */
NOH_API noh_actor *noh_actor_of(const void *state);

/* Room for a message's arguments, not zeroed. Copy them in, then pass it once, on this thread, to
 * noh_send, noh_ask, noh_async or an address. They keep the counted values in it until the
 * behaviour ends. */
NOH_API void *noh_message_new(const noh_behaviour *behaviour);

/* Queues the message and returns without waiting.
 *
 * Threads: any.
 * Order:   an actor begins its messages in the causal order of their sending.
 * Errors:  a message to an ended actor is dropped and counted. A null handle or a stopped
 *          runtime is a panic. */
NOH_API void noh_send(noh_actor *to, void *message);

/* Fails the running actor, and does not return: the step is abandoned by longjmp. The actor's
 * children are killed, its finalizer runs, and its askers get NOH_FAILED with this reason. Asking
 * is not owning: unless it has an owner, the failure is logged all the same, and the runtime ends
 * with NOH_FAILED. Panics outside an actor. */
NOH_API NOH_NORETURN_ void noh_fail(const char *format, ...) NOH_PRINTF_(1, 2);

/* Ends the running actor when this step ends. Its children are killed, its parked behaviours and
 * queued messages are dropped, and their askers get NOH_STOPPED. Panics outside an actor. */
NOH_API void noh_quit(void);

/* The name given at spawn, or "". It lasts as long as the handle. */
NOH_API const char *noh_actor_name(const noh_actor *actor);

/* A total order and a hash of handles, which no memory address decides. NULL sorts first. */
NOH_API int noh_actor_compare(const noh_actor *a, const noh_actor *b);
NOH_API uint64_t noh_actor_hash(const noh_actor *actor);

/* A weak handle does not keep its actor alive. Upgrading gives a handle, or NULL once the actor
 * has ended. Both results are borrowed, and NULL gives NULL. Cast to noh_actor *, a weak handle
 * can be compared and hashed, also after its actor has ended. */
NOH_API noh_weak *noh_weak_of(noh_actor *actor);
NOH_API noh_actor *noh_weak_upgrade(noh_weak *weak);

/* One behaviour of one actor. Make its messages from `behaviour`. */
typedef struct noh_address {
  void *target_;
  const noh_behaviour *behaviour;
} noh_address;

/* The result is borrowed. A weak address does not keep its actor alive. */
NOH_API noh_address noh_address_of(noh_actor *actor, const noh_behaviour *behaviour, bool weak);

/* The address's actor, borrowed; NULL for a null address or a weak one whose actor has ended. */
NOH_API noh_actor *noh_address_actor(noh_address address);

/* Whether both name the same behaviour of the same actor, be they strong or weak. */
NOH_API bool noh_address_equal(noh_address a, noh_address b);

/* As noh_send. Returns false, and drops the message, if a weak address's actor has ended. */
NOH_API bool noh_address_send(noh_address address, void *message);

NOH_EXTERN_C_END_

#endif
