/* Reads and answers the call that the last alt accepted. */
#ifndef NOH_DETAIL_ALT_CALL_H
#define NOH_DETAIL_ALT_CALL_H

#include "port_type.h"

/* The size is that of a pointer, and only checks that `id` names a port. */
#define NOH_PORT_OF_(id) ((void)sizeof(NOH_SERVER_OF_(id) *), &NOH_OWN_(behaviour, id))

static inline const noh_accepted *noh_accepted_in_(const noh_frame *frame) {
  return frame && frame->accepted_ ? frame->accepted_ : noh_alt_accepted();
}

/* A function that a behaviour calls has no frame in sight, and goes the longer way. */
#define NOH_ACCEPTED_ \
  noh_accepted_in_(__builtin_choose_expr(NOH_IN_FRAME_, noh_frame_, (const noh_frame *)0))

static inline const void *noh_args_on_(const noh_accepted *call, const noh_behaviour *port) {
  if (call->behaviour != port)
    noh_panic("the last alt did not accept a call on %s", port->args.name);
  return call->args;
}

#define NOH_ARGS_(id) \
  ((const struct NOH_OWN_(args, id) *)noh_args_on_(NOH_ACCEPTED_, NOH_PORT_OF_(id)))

#define NOH_ANSWER_TYPE_(id) NOH_OWN_(type, answer_##id)

#define NOH_ANSWER_NOTHING_(id)                                                             \
  NOH_CHECKED_(                                                                             \
      NOH_REQUIRE_(NOH_IS_VOID_(NOH_ANSWER_TYPE_(id)), #id " needs a value as its answer"); \
      , noh_alt_answer(NOH_ACCEPTED_, NOH_PORT_OF_(id), NULL))

#define NOH_ANSWER_WITH_(id, ...)                                  \
  __extension__({                                                  \
    NOH_REQUIRE_(!NOH_IS_VOID_(NOH_ANSWER_TYPE_(id)),              \
                 #id " has a void answer, which takes no value");  \
    const NOH_OWN_(value, answer_##id) noh_given_ = (__VA_ARGS__); \
    noh_alt_answer(NOH_ACCEPTED_, NOH_PORT_OF_(id), &noh_given_);  \
  })

#define NOH_DEFER_CALL_(id) \
  NOH_TYPED_(NOH_KIND_REPLY, NOH_ANSWER_TYPE_(id), noh_alt_defer(NOH_ACCEPTED_, NOH_PORT_OF_(id)))

#endif
