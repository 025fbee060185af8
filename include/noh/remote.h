/* libnoh-remote: actors on other machines, over NATS. This header includes the core's.
 *
 * A node is one connection. It exports actors under names, and imports other nodes' as ordinary
 * handles. A message is delivered at most once. What one sender sends through one node to one actor
 * begins in the order sent.
 *
 * In the plain layer, every field of a behaviour needs its noh_field, with its name.
 *
 * Beside the statuses of a local ask, a remote one can end with NOH_NOT_DELIVERED or
 * NOH_OUTCOME_UNKNOWN. After NOH_TIMED_OUT and NOH_CANCELLED the outcome is unknown too.
 *
 * Threads:   any. The futures are as in future.h, and in C++ each is a `noh_future *`. What gives
 *            one cannot stand in a pass of a parallel loop.
 * Ownership: results are borrowed, and strings and arrays are copied.
 * Errors:    a null node or handle is a panic. A function that gives a future also logs its
 *            failure, unless the node is closed. */
#ifndef NOH_REMOTE_H
#define NOH_REMOTE_H

#include "detail/resource_type.h"
#include "noh.h"

#ifdef NOH_MACRO_LAYER_
#include "detail/remote_ops.h"
#endif

NOH_EXTERN_C_BEGIN_

/* The most characters in a name. A name is words of letters, digits, '_' and '-', with a dot
 * between any two. Its case, and white space around it, do not count. */
#define NOH_MAX_REMOTE_NAME 200

/* The most structs, records, vectors, maps and arrays inside each other, in one message. */
#define NOH_MAX_REMOTE_DEPTH 100

/* The most actors whose handles a node has sent away, and keeps alive, at one time. */
#define NOH_MAX_REMOTE_HANDLES 1000000

/* One connection to NATS, from noh_node_connect. It is counted and Sendable, within its process. */
NOH_COUNTED_TYPE_(noh_node, NOH_KIND_NODE);

/* For noh_node_connect. Set fields by name. A field left zero takes its default. */
typedef struct noh_node_options {
  /* Such as "nats://10.0.0.1:4222", or up to 64 with commas between. It has no default. */
  const char *url;
  /* A name of at most 64 characters, which the node's own subjects then have after "noh.node.", so
   * that NATS's permissions can tell them from others'. Default: none. */
  const char *group;

  /* NATS's ways to log in. `nkey` is the public key, and needs its seed. */
  const char *user, *password;
  const char *token;
  const char *credentials_file;
  const char *nkey, *nkey_seed_file;

  /* PEM files. Any of them, or a URL that begins with "tls://", makes TLS a must. A certificate
   * needs its key. */
  const char *ca_file;
  const char *certificate_file, *key_file;

  /* An ask that has no answer by then ends with NOH_OUTCOME_UNKNOWN. At least 1 ms, and may be
   * NOH_FOREVER. Default: 30 s. */
  noh_duration ask_timeout;
  /* How long the server may take to accept a connection, or a batch of messages. While little is
   * sent, a silent one is given up within three times this. From 10 ms to a day. Default: 10 s. */
  noh_duration server_timeout;
  /* How long a monitored actor's node may be silent. From 50 ms to a day. Default: 5 s. */
  noh_duration patience;
  /* How long a handle that this node has sent outlives its last holder. From 300 ms to a day.
   * Default: 60 s. */
  noh_duration lease;

  /* Bytes of one encoded message, either way. From 2 KiB to 64 MiB, and the server has a limit too.
   * Default: 1 MiB. */
  size_t message_limit;
  /* Remote calls that may wait at one actor. Default: 100,000. */
  size_t queue_limit;
  /* Bytes that may wait to be sent, to be read, and at one actor: each. Default: 64 MiB. */
  size_t buffer_limit;
  uint64_t reserved[14];
} noh_node_options;

/* What a node has done so far. */
typedef struct noh_node_stats {
  /* Calls to remote actors. The first is the sum of the other three. */
  uint64_t sent;
  uint64_t delivered;     /* a tell was put in its actor's mailbox, or an ask was answered */
  uint64_t not_delivered; /* it will never begin */
  uint64_t unconfirmed;   /* it is under way, or its outcome is unknown */

  /* What has come from other nodes. */
  uint64_t received; /* calls that were put in a mailbox */
  uint64_t refused;  /* calls that found no room, or their actor gone */
  uint64_t rejected; /* messages that were malformed, past a limit, or not for a listed behaviour */
  uint64_t dropped;  /* replies, either way, for which there was no room or no connection */

  uint64_t handles;     /* actors that are kept alive for other nodes now */
  uint64_t disconnects; /* times that the connection was lost */
  bool connected;
  uint64_t reserved[13];
} noh_node_stats;

/* Makes a node in the current runtime, which connects in the background. What is sent meanwhile
 * waits. If that first attempt fails, the cause is logged and the node is closed. A connection that
 * is lost later is made again, with its exports; what is sent meanwhile is not delivered.
 *
 * An open node does not hold the program open, but noh_wait_until_idle waits for it. Its asks do
 * hold the program open, and the runtime's stop waits until the server has its last messages. The
 * calls that it receives are work like any other, so close a busy node to let the program end.
 *
 * Ownership: the node also closes when nothing uses it: no noh_node, remote handle, export, sent
 *            handle or monitor. */
NOH_API noh_node noh_node_connect(const noh_node_options *options);

/* Completes once the first attempt to connect is over, with the state of the connection.
 *
 * Errors: NOH_INVALID for a bad option or a simulated runtime, NOH_IO_ERROR if there is no
 *         connection, NOH_NO_RESOURCES without a thread, and NOH_CLOSED after noh_node_close. */
NOH_API NOH_FUTURE_OF_(void) noh_node_ready(noh_node node);

/* Withdraws the node's exports and sent handles, and refuses later sends. Then waits, for at most
 * `limit`, until the calls that it has received have begun and all asks, either way, are answered;
 * and for at most a second of that, until its tells are confirmed.
 * Then tells its monitors and disconnects, which can take `server_timeout` more. The future
 * completes after that, also if it was earlier.
 *
 * Errors: NOH_TIMED_OUT if the limit passed. The node is closed all the same, but a tell that it
 *         had received may yet begin. */
NOH_API NOH_FUTURE_OF_(void) noh_node_close(noh_node node, noh_duration limit);

/* The node's counts, also after it has closed. */
NOH_API noh_node_stats noh_node_get_stats(noh_node node);

/* Lets other nodes call these behaviours of `actor` under `name`. Nodes that export one name are a
 * pool: each message goes to one of them. Exporting the same actor under the same name again adds
 * behaviours. The future completes when the server knows of the name.
 *
 * Ownership: the export keeps the actor, until that ends or the name is withdrawn.
 * Errors:    NOH_INVALID for a bad name, one that this node uses for another actor, a remote actor,
 *            a port, or a parameter or answer that cannot leave the process. NOH_IO_ERROR if the
 *            server refuses the name. Else as noh_node_ready. */
NOH_API NOH_FUTURE_OF_(void) noh_export(noh_node node, const char *name, noh_actor *actor,
                                        const noh_behaviour *const *behaviours, size_t count);

/* Withdraws a name. No call through it begins after the future has completed.
 *
 * Errors: NOH_INVALID if the node does not export it. NOH_CLOSED if the node closes first. */
NOH_API NOH_FUTURE_OF_(void) noh_unexport(noh_node node, const char *name);

/* Lets handles of the actor type named `type` go out through this node, in later messages and
 * answers. Whoever gets one may call these behaviours. Another call adds to them.
 *
 * Errors: NOH_INVALID for a behaviour, as in noh_export. */
NOH_API NOH_FUTURE_OF_(void) noh_allow(noh_node node, const char *type,
                                       const noh_behaviour *const *behaviours, size_t count);

/* A handle for whatever exports `name` at the time of each send. Nothing is looked up now.
 *
 * Errors: calls are not delivered if the name is bad or nobody exports it, or if the actor's type
 *         is not named `type`, which may be NULL for any. */
NOH_API noh_actor *noh_import(noh_node node, const char *name, const char *type);

NOH_EXTERN_C_END_

#ifdef NOH_MACRO_LAYER_

/* noh_future(void) NOH_EXPORT(node, name, X, handle, behaviours...)
 * noh_future(void) NOH_ALLOW(node, X, behaviours...)
 * X                NOH_IMPORT(node, name, X)
 *
 * noh_export, noh_allow and noh_import, with types. A behaviour is given by its name alone, as in
 * NOH_EXPORT(node, "counter", Counter, counter, add, total). Use the first two in the file that
 * defines the behaviours, after them. Each argument is evaluated once. */
#define NOH_EXPORT(node, name, X, ...) NOH_EXPORT_(node, name, X, __VA_ARGS__)
#define NOH_ALLOW(node, ...) NOH_ALLOW_(node, NOH_FIRST_(__VA_ARGS__), __VA_ARGS__)
#define NOH_IMPORT(node, name, X) ((X){noh_import(node, name, NOH_TEXT_(X))})

#endif

#endif
