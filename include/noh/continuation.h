/* Plain layer: how a behaviour awaits and answers.
 *
 * Await is stackless. A behaviour keeps what must last in a frame, returns from `run` when
 * noh_await says so, and is called again with the same arguments when its future completes.
 * All but noh_reply_send panic outside a behaviour or an async helper. */
#ifndef NOH_CONTINUATION_H
#define NOH_CONTINUATION_H

#include "future.h"

NOH_EXTERN_C_BEGIN_

/* The duty to answer one request, from noh_defer. A pointer to one is counted and Sendable. */
typedef struct noh_reply noh_reply;

/* What a behaviour keeps across its awaits. The runtime owns it, and it lasts until the behaviour
 * ends. Later versions add fields. */
typedef struct noh_frame {
  void *data;     /* zeroed at first; its fields are let go when the behaviour ends */
  uint32_t point; /* 0 at first, then that of the last await */

  /* The macros' short cuts, which may be NULL: the value of noh_awaited's future, which is then
   * NOH_OK, and noh_alt_accepted(). A void value is not to be read. */
  const void *value_;
  const struct noh_accepted *accepted_;
} noh_frame;

/* The flags of a noh_await_site. */
enum {
  /* Until the future completes, no other behaviour of the actor begins or resumes. Helpers that
   * this behaviour started still run. */
  NOH_AWAIT_SITE_HOLDING = 1
};

/* A place that awaits. It must outlive the behaviour. */
typedef struct noh_await_site {
  const char *file;
  uint32_t line;
  uint32_t point; /* not 0 */
  uint32_t flags;
  uint32_t reserved;
} noh_await_site;

/* The running behaviour's frame, made on the first call. */
NOH_API const noh_frame *noh_frame_get(const noh_type *type);

/* Returns true if the behaviour is now parked: `run` must return at once. Returns false if the
 * future is complete already. `frame` must be the running behaviour's, and no scope open. */
NOH_API bool noh_await(const noh_frame *frame, noh_future *future, const noh_await_site *site);

/* The future of the behaviour's last await. It lasts until the next one. */
NOH_API noh_future *noh_awaited(void);

/* Keeps *value as the answer, which is sent when `run` returns. Does nothing if the behaviour is
 * parked or has deferred. One that ends without this call gives NOH_UNANSWERED, unless its
 * answer is void. */
NOH_API void noh_answer(const void *value);

/* Takes over the duty to answer the running request, once. The reply is borrowed and Sendable.
 * If its last holder lets go without answering, the asker gets NOH_UNANSWERED, or the reason
 * that this holder ended. Do not read `args` again before the next call of `run`.
 * Panics in an async helper or a behaviour that does not answer. */
NOH_API noh_reply *noh_defer(void);

/* Answers with *value; `value` is not read for a void answer. Any thread may call it. The first
 * call on a reply returns true, whether or not the asker still waits; later ones do nothing and
 * return false. */
NOH_API bool noh_reply_send(noh_reply *reply, const void *value);

NOH_EXTERN_C_END_

#endif
