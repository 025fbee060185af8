/* Generates blocking calls. The names are as in behaviour.h. The body has a first parameter that
 * means nothing, since every list of parameters begins with a comma. */
#ifndef NOH_DETAIL_BLOCKING_CALL_H
#define NOH_DETAIL_BLOCKING_CALL_H

#include "behaviour.h"

/* noh_room_ has a byte to spare, since the record may be empty and an array may not. */
#define NOH_DEFINE_BLOCKING_(R, id, fields)                                              \
  NOH_DESCRIBE_CALL_(id, R, NOH_RULE_SENT_, NOH_RULE_ANSWERED_, fields)                  \
  NOH_BLOCKING_HEAD_(R, id, fields);                                                     \
  NOH_BLOCKING_RUN_(id, answer_##id, fields)                                             \
  static const noh_blocking NOH_OWN_(blocking, id) = {                                   \
      .run = NOH_OWN_(run, id),                                                          \
      .args = NOH_RECORD_TYPE_(id, struct NOH_OWN_(args, id), #id),                      \
      .answer = NOH_ANSWER_FIELD_(answer_##id),                                          \
  };                                                                                     \
  NOH_STRUCTURAL_(NOH_KIND_FUTURE, R) id(NOH_ONLY_PARAMETERS_(fields));                  \
  NOH_STRUCTURAL_(NOH_KIND_FUTURE, R) id(NOH_ONLY_PARAMETERS_(fields)) {                 \
    _Alignas(NOH_MAX_ALIGN) char noh_room_[sizeof(struct NOH_OWN_(args, id)) + 1] = {0}; \
    struct NOH_OWN_(args, id) *noh_args_ = (void *)noh_room_;                            \
    NOH_PACK_(noh_args_, fields)                                                         \
    return noh_untyped_(noh_blocking_call(&NOH_OWN_(blocking, id), noh_args_));          \
  }                                                                                      \
  NOH_BLOCKING_HEAD_(R, id, fields)

#define NOH_BLOCKING_HEAD_(R, id, fields)         \
  static inline __typeof__(R) NOH_OWN_(body, id)( \
      int noh_first_ NOH_UNUSED_ NOH_PARAMETERS_(const, fields))

#define NOH_BLOCKING_RUN_(id, answer, fields)                                        \
  static void NOH_OWN_(run, id)(const void *noh_given_, void *noh_result_) {         \
    const struct NOH_OWN_(args, id) *noh_args_ NOH_UNUSED_ = noh_given_;             \
    NOH_CALL_AND_COPY_(answer, NOH_OWN_(body, id)(0 NOH_UNPACK_(noh_args_, fields))) \
  }

#define NOH_CALL_AND_COPY_(answer, call)                                                         \
  const NOH_OWN_(value, answer) noh_answer_ =                                                    \
      __builtin_choose_expr(NOH_KIND_OF_(answer) == NOH_KIND_VOID, ((void)call, (char)0), call); \
  if (NOH_KIND_OF_(answer) != NOH_KIND_VOID)                                                     \
    __builtin_memcpy(noh_result_, &noh_answer_, sizeof noh_answer_);

#endif
