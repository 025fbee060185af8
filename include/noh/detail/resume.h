/* Parking a body, and resuming it where it parked.
 *
 * NOH_BEGIN, each await and NOH_END take consecutive values of __COUNTER__ as their points. To
 * resume, NOH_BEGIN jumps to the first await, and each await whose point is not the frame's jumps
 * on to the next. An optimizer folds the chain into comparisons or a table.
 *
 * A switch on the point could not reach an await inside the user's own switch, and a computed goto
 * would turn off gcc's check for locals. */
#ifndef NOH_DETAIL_RESUME_H
#define NOH_DETAIL_RESUME_H

#include "../continuation.h"
#include "context.h"
#include "jump_check.h"
#include "record.h"
#include "store.h"
#include "successor.h"

/* Anything else that takes a value of __COUNTER__ breaks the chain. The compiler then reports an
 * undefined label, whose name is the explanation. */
#define NOH_LABEL_(point) NOH_CAT_(noh_only_awaits_may_use___COUNTER___here_, point)
#define NOH_JUMP_ON_(point) NOH_NO_LOCAL_MAY_LIVE_ACROSS_AN_AWAIT_ NOH_LABEL_(NOH_SUCCESSOR_(point))

/* The block that this opens keeps the last jump of the chain clear of locals declared after the
 * last await. If NOH_END does not close it, its label is reported as undefined. */
// clang-format off
#define NOH_OPEN_FRAME_(start, frame, fields)                                                      \
  NOH_BEGIN_MUST_COME_FIRST_(noh_begin_)                                                           \
  noh_begin_: NOH_UNUSED_;                                                                         \
  NOH_REQUIRE_(NOH_IN_BODY_, "NOH_BEGIN works only in NOH_DO, NOH_ASK and NOH_ASYNC");             \
  NOH_REQUIRE_(!NOH_IS_TUPLE_(frame), "NOH_BEGIN needs a name for the frame before its fields");   \
  NOH_RECORD_(noh_frame, noh_frame_record_, "NOH_BEGIN", NOH_RULE_FRAME_, fields)                  \
  static const noh_type noh_frame_type_ =                                                          \
      NOH_RECORD_TYPE_(noh_frame, struct noh_frame_record_, "frame");                              \
  const noh_frame *const noh_frame_ = noh_frame_get(&noh_frame_type_);                             \
  struct noh_frame_record_ *const frame NOH_UNUSED_ = noh_frame_->data;                            \
  NOH_JUMP_CHECK_ON_                                                                               \
  if (noh_frame_->point != 0)                                                                      \
    NOH_JUMP_ON_(start);                                                                           \
  {                                                                                                \
    NOH_BEGIN_MUST_COME_FIRST_(NOH_BEGIN_needs_a_NOH_END)                                          \
    NOH_HIDE_TAG_(noh_in_frame_);                                                                  \
    (void)sizeof(__extension__ &&NOH_BEGIN_needs_a_NOH_END);

/* The chain ends here. `beyond` is where successor.h leads when it has no row: with that label
 * defined, the check of the counter gives the only error. */
#define NOH_CLOSE_FRAME_(end)                                                                      \
    NOH_BEGIN_needs_a_NOH_END:;                                                                    \
  }                                                                                                \
  if (0) {                                                                                         \
    NOH_LABEL_(end): NOH_UNUSED_;                                                                  \
    NOH_LABEL_(beyond): NOH_UNUSED_;                                                               \
    noh_panic("a behaviour was resumed at a point where it has no await");                         \
  }                                                                                                \
  NOH_JUMP_CHECK_OFF_                                                                              \
  NOH_CHECK_COUNTER_("NOH_END", end, NOH_LAST_POINT_)

/* Declarations that check where an await stands, and describe its future with the key `future`. */
#define NOH_CHECK_AWAIT_(who, awaited)                                                             \
  NOH_REQUIRE_(NOH_IN_FRAME_, who " must stand between NOH_BEGIN and NOH_END");                    \
  NOH_REQUIRE_(!NOH_IN_SCOPE_, who " cannot stand inside a NOH_SCOPE or a NOH_OPEN");              \
  NOH_RECOGNISE_(future, __typeof__(awaited))                                                      \
  NOH_REQUIRE_((int)noh_structural_future_ == NOH_KIND_FUTURE, who " needs a future");

/* Goes on once the future is complete, which is then noh_awaited(). Only a resume's jump enters the
 * `if (0)`. */
#define NOH_PARK_(here, site_flags, awaited)                                                       \
  static const noh_await_site noh_site_ = {                                                        \
      .file = __FILE__, .line = __LINE__, .point = here, .flags = site_flags};                     \
  if (noh_await(noh_frame_, noh_untyped_(awaited), &noh_site_))                                    \
    NOH_RETURN_ANYTHING_;                                                                          \
  if (0) {                                                                                         \
    NOH_LABEL_(here): NOH_UNUSED_;                                                                 \
    if (noh_frame_->point != here)                                                                 \
      NOH_JUMP_ON_(here);                                                                          \
  }

/* Tells `run` that the body has parked, and returns zeros of the body's answer type, or nothing if
 * that is void. */
#define NOH_RETURN_ANYTHING_                                                                       \
  __extension__({                                                                                  \
    typedef NOH_CONTEXT_ANSWER_ noh_result_;                                                       \
    typedef NOH_TYPE_IF_(NOH_IS_VOID_(noh_result_), char, noh_result_) noh_dummy_;                 \
    *(bool *)noh_untyped_(NOH_CONTEXT_) = true;                                                    \
    return __builtin_choose_expr(NOH_IS_VOID_(noh_result_), (void)0,                               \
                                 (struct { noh_dummy_ zeros; }){}.zeros);                          \
  })
// clang-format on

static inline const void *noh_value_in_(const noh_frame *frame) {
  return frame->value_ ? frame->value_ : noh_future_value(noh_awaited());
}

static inline noh_status noh_status_in_(const noh_frame *frame) {
  return frame->value_ ? NOH_OK : noh_future_status(noh_awaited());
}

/* `...` is a future, or a destination and a future. */
#define NOH_AWAIT_(who, flags, ...)                                        \
  NOH_PICK_(NOH_IS_SINGLE_(__VA_ARGS__), NOH_AWAIT_ONLY_, NOH_AWAIT_INTO_) \
  (who, __COUNTER__, flags, __VA_ARGS__)
#define NOH_TRY_AWAIT_(who, flags, status, ...)                        \
  NOH_PICK_(NOH_IS_SINGLE_(__VA_ARGS__), NOH_TRY_ONLY_, NOH_TRY_INTO_) \
  (who, __COUNTER__, flags, status, __VA_ARGS__)

/* Asking for the value is what fails the actor if there is none. */
#define NOH_AWAIT_ONLY_(who, point, flags, awaited) \
  do {                                              \
    NOH_CHECK_AWAIT_(who, awaited)                  \
    NOH_PARK_(point, flags, awaited)                \
    (void)noh_value_in_(noh_frame_);                \
  } while (0)

#define NOH_AWAIT_INTO_(who, point, flags, destination, awaited)      \
  do {                                                                \
    NOH_CHECK_AWAIT_(who, awaited)                                    \
    NOH_DESCRIBE_DESTINATION_(who, destination, noh_value_future_)    \
    NOH_PARK_(point, flags, awaited)                                  \
    NOH_TAKE_ANSWER_(noh_set, destination, noh_value_in_(noh_frame_)) \
  } while (0)

#define NOH_TRY_ONLY_(who, point, flags, status, awaited) \
  do {                                                    \
    NOH_CHECK_STATUS_(who, status)                        \
    NOH_CHECK_AWAIT_(who, awaited)                        \
    NOH_PARK_(point, flags, awaited)                      \
    (void)((status) = noh_status_in_(noh_frame_));        \
  } while (0)

#define NOH_TRY_INTO_(who, point, flags, status, destination, awaited)  \
  do {                                                                  \
    NOH_CHECK_STATUS_(who, status)                                      \
    NOH_CHECK_AWAIT_(who, awaited)                                      \
    NOH_DESCRIBE_DESTINATION_(who, destination, noh_value_future_)      \
    NOH_PARK_(point, flags, awaited)                                    \
    if (((status) = noh_status_in_(noh_frame_)) == NOH_OK)              \
      NOH_TAKE_ANSWER_(noh_set, destination, noh_value_in_(noh_frame_)) \
  } while (0)

#define NOH_CHECK_STATUS_(who, status)                                 \
  NOH_REQUIRE_(NOH_IS_SAME_TYPE_(NOH_VALUE_TYPE_(status), noh_status), \
               who " needs a noh_status first");

#endif
