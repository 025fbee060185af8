/* Calls that block: they run on a bounded pool of threads, and are awaited.
 *
 * The body runs as a plain thread does. It may send, but must not fail or touch an actor's state.
 * A call that is cancelled or times out is dropped if it has not begun, and else runs to its end
 * unseen. It goes on if its future is let go.
 *
 * Errors: NOH_IO_ERROR with EAGAIN if the pool has no thread and cannot start one. */
#ifndef NOH_IO_BLOCKING_H
#define NOH_IO_BLOCKING_H

#include "common.h"

NOH_EXTERN_C_BEGIN_

/* Plain layer. It must outlive its calls. `run` fills *answer and may leave it borrowed: noh keeps
 * it before the step ends. */
typedef struct noh_blocking {
  void (*run)(const void *args, void *answer);
  noh_type args;    /* Sendable; its name is the call's */
  noh_field answer; /* kind, type and size; zero for a void answer */
  const void *reserved[2];
} noh_blocking;

/* Copies and keeps `args`. */
NOH_API noh_future *noh_blocking_call(const noh_blocking *blocking, const void *args);

NOH_EXTERN_C_END_

#ifdef NOH_MACRO_LAYER_
#include "../detail/blocking_call.h"

/* NOH_BLOCKING(R, name, fields...) { body }
 *
 * Defines `noh_future(R) name(fields...)`. The parameters and the answer are as for NOH_ASK. */
#define NOH_BLOCKING(R, ...)                                           \
  NOH_DEFINE_PARSED_(NOH_DEFINE_BLOCKING_, R, NOH_FIRST_(__VA_ARGS__), \
                     NOH_PARSE_(NOH_FIRST_(__VA_ARGS__), __VA_ARGS__))
#endif

#endif
