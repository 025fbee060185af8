/* What all I/O has in common.
 *
 * Operations give futures (future.h), which take NOH_WITHIN and NOH_CANCEL like any other. Without
 * the macro layer each is a noh_future *. Pointers passed to an operation are not used after the
 * call. Letting a pending future go cancels it, unless its entry says that it goes on.
 *
 * Threads:   an actor or a plain thread, but not a pass of a parallel loop. A plain thread's
 *            sockets move on only while it is in NOH_WAIT, noh_wait_until_idle or a stop.
 * Ownership: sockets, listeners, files and the like are limited values (foreign.h). The call that
 *            opens one fills its slot at once, and panics if that is a local variable. Operations
 *            made before the opening has completed wait for it, and share its error. A resource
 *            closes with its owner, or in its close function, which leaves the slot empty.
 *            Operations stay with whoever made them if the resource is handed to another actor.
 * Errors:    NOH_IO_ERROR when the system refuses: NOH_REASON has the cause in words, and NOH_ERRNO
 *            as a number. An empty slot gives EBADF. NOH_CANCELLED when the resource is closed, or
 *            its runtime stops, under a pending operation.
 *
 * File operations, look-ups, blocking calls, time limits, and an actor's writes and starts of
 * processes hold the program open. Waits for input do not, but noh_wait_until_idle waits for every
 * operation of an actor. */
#ifndef NOH_IO_COMMON_H
#define NOH_IO_COMMON_H

#include "../detail/resource_type.h"
#include "../str.h"

NOH_EXTERN_C_BEGIN_

/* The most threads that either pool may be given. */
#define NOH_MAX_POOL_THREADS 1024

/* Set fields by name. A field left zero takes its default. */
typedef struct noh_io_options {
  unsigned blocking_threads; /* blocking calls that run at once; default: 16 */
  unsigned file_threads;     /* the same for file operations and name look-ups; default: 4 */
  /* The I/O thread polls sockets through libuv, as it always does for a polled runtime.
   * Default: false, unless the environment variable NOH_IO is "libuv". Any other value of that,
   * but for an empty one, is a panic. */
  bool portable;
  uint64_t reserved[6];
} noh_io_options;

/* Sets the options of the current runtime, which it starts. They bear on what begins afterwards.
 * Panics on more than NOH_MAX_POOL_THREADS. */
NOH_API void noh_io_configure(const noh_io_options *options);

/* The errno value behind a future's NOH_IO_ERROR, or 0. After an await, pass noh_awaited(). */
NOH_API int noh_io_errno(const noh_future *future);
#ifdef NOH_MACRO_LAYER_
#define NOH_ERRNO(future) noh_io_errno(NOH_ANY_FUTURE_("NOH_ERRNO", future))
#endif

NOH_API void noh_channel_destroy_(void *channel);

NOH_EXTERN_C_END_

#endif
