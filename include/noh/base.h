/* What every other header needs: the version, statuses, durations and panics. */
#ifndef NOH_BASE_H
#define NOH_BASE_H

#include "detail/attributes.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

NOH_EXTERN_C_BEGIN_

/* The version of these headers. */
#define NOH_VERSION_MAJOR 1
#define NOH_VERSION_MINOR 0
#define NOH_VERSION_PATCH 1

/* What a correct program can meet. Later versions add statuses, so give a switch a default. */
typedef enum noh_status {
  NOH_OK = 0,
  NOH_PENDING = 1,       /* the future is not complete yet */
  NOH_TIMED_OUT = 2,     /* its time limit passed */
  NOH_CANCELLED = 3,     /* its owner cancelled it */
  NOH_STOPPED = 4,       /* the callee ended before it answered */
  NOH_FAILED = 5,        /* an actor failed */
  NOH_UNANSWERED = 6,    /* the callee dropped the reply without answering */
  NOH_EMPTY = 7,         /* there was no future to wait for */
  NOH_DEADLOCK = 8,      /* something waits for what can never happen */
  NOH_INVALID = 9,       /* an option, an environment variable or a name is not allowed */
  NOH_NO_RESOURCES = 10, /* the system refused a thread or memory */
  NOH_CLOSED = 11,       /* the port or stream is closed */
  NOH_FULL = 12,         /* the mailbox is at its limit */
  NOH_IO_ERROR = 13,     /* the system refused an operation; see io/common.h */
  NOH_BUSY = 14,         /* the thread is inside a step, so it cannot poll */

  NOH_NOT_DELIVERED = 15,  /* a remote behaviour has not begun, and never will */
  NOH_OUTCOME_UNKNOWN = 16 /* a remote behaviour may have run, or may yet */
} noh_status;

/* A few words for `status`, such as "timed out". Never NULL. */
NOH_API const char *noh_status_name(noh_status status);

/* Nanoseconds. A negative duration counts as 0. */
typedef int64_t noh_duration;

/* A noh_duration of `count` microseconds, milliseconds or seconds; and one that never passes. */
#define NOH_US(count) ((noh_duration)((count) * (noh_duration)1000))
#define NOH_MS(count) ((noh_duration)((count) * (noh_duration)1000000))
#define NOH_SECONDS(count) ((noh_duration)((count) * (noh_duration)1000000000))
#define NOH_FOREVER INT64_MAX

/* Writes the message to standard error, with the running actor and behaviour, and aborts.
 * It waits for nothing and finalizes nothing. */
NOH_API NOH_NORETURN_ void noh_panic(const char *format, ...) NOH_PRINTF_(1, 2);

NOH_EXTERN_C_END_

#endif
