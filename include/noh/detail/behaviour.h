/* Generates behaviours and async helpers. Each has an id, which is the user's name X_name:
 *
 *   <id>                the sender, which fills a message and hands it to the plain layer
 *   noh_behaviour_<id>_ the descriptor
 *   noh_run_<id>_       the descriptor's `run`, which unpacks the message for the body
 *   noh_body_<id>_      the user's code. Its head comes last, for the user's braces to follow. */
#ifndef NOH_DETAIL_BEHAVIOUR_H
#define NOH_DETAIL_BEHAVIOUR_H

#include "../continuation.h"
#include "context.h"
#include "parameters.h"

/* Leads to define(X, R, id, text, fields), where `define` is such as NOH_DEFINE_DO_, `text` is the
 * name as a string, and the fields are parsed. `...` is the behaviour's name and then its fields.
 * Each stage is there to expand what the one before has made. */
#define NOH_DEFINE_(define, X, R, ...) \
  NOH_DEFINER_FOR_(NOH_FIRST_(__VA_ARGS__))(define, X, R, __VA_ARGS__)
#define NOH_DEFINE_AS_GIVEN_(define, X, R, ...) \
  NOH_DEFINE_NAMED_(define, X, R, NOH_MEMBER_NAME_(X, NOH_FIRST_(__VA_ARGS__)), __VA_ARGS__)
#define NOH_DEFINE_NAMED_(define, X, R, id, ...)                           \
  NOH_DEFINE_PARSED_(define, X, R, id, NOH_TEXT_(NOH_FIRST_(__VA_ARGS__)), \
                     NOH_PARSE_(id, __VA_ARGS__))
#define NOH_DEFINE_PARSED_(define, ...) define(__VA_ARGS__)

/* If the name or the answer's type was left out, a field or nothing stands in the name's place. One
 * error says so, and a stand-in takes the body. */
#define NOH_DEFINER_FOR_(name) \
  NOH_PICK_(NOH_IS_TUPLE_(name), NOH_DEFINER_FOR_FIELD_, NOH_DEFINER_FOR_WORD_)(name)
#define NOH_DEFINER_FOR_FIELD_(name) NOH_DEFINE_UNNAMED_
#define NOH_DEFINER_FOR_WORD_(name) \
  NOH_SECOND_(NOH_DEFINER_IF_NAMED_##name, NOH_DEFINE_AS_GIVEN_, ~)
#define NOH_DEFINER_IF_NAMED_ ~, NOH_DEFINE_UNNAMED_
#define NOH_DEFINE_UNNAMED_(define, X, R, ...)                                             \
  NOH_REQUIRE_(0, "a behaviour of " #X " lacks its name or the type of its answer: write " \
                  "NOH_DO(X, name, fields...) or NOH_ASK(X, type, name, fields...)");      \
  NOH_DEFINE_AS_GIVEN_(define, X, void, unnamed, __VA_ARGS__)

/* The name of a sender's first parameter. clang-tidy wants a prototype's name for it to be a prefix
 * or a suffix of this one, in any case, so both `Counter to` and `Counter counter` pass. */
#define NOH_TARGET_(X) to_noh_##X

#define NOH_DEFINE_DO_(X, R, id, text, fields)                                                  \
  NOH_DESCRIBE_CALL_(id, R, NOH_RULE_SENT_, NOH_RULE_ANSWERED_, fields)                         \
  NOH_BEHAVIOUR_(X, R, id, text, NOH_ROLE_DO_, fields)                                          \
  NOH_SENDER_(void, id, X NOH_TARGET_(X), noh_send(NOH_TARGET_(X).noh_ref_, noh_args_), fields) \
  NOH_BODY_HEAD_(X, R, id, NOH_ROLE_DO_, fields)

#define NOH_DEFINE_ASK_(X, R, id, text, fields)                                         \
  NOH_DESCRIBE_CALL_(id, R, NOH_RULE_SENT_, NOH_RULE_ANSWERED_, fields)                 \
  NOH_BEHAVIOUR_(X, R, id, text, NOH_ROLE_ASK_, fields)                                 \
  NOH_SENDER_(NOH_STRUCTURAL_(NOH_KIND_FUTURE, R), id, X NOH_TARGET_(X),                \
              return noh_untyped_(noh_ask(NOH_TARGET_(X).noh_ref_, noh_args_)), fields) \
  NOH_BODY_HEAD_(X, R, id, NOH_ROLE_ASK_, fields)

#define NOH_DEFINE_ASYNC_(X, R, id, text, fields)                         \
  NOH_DESCRIBE_CALL_(id, R, NOH_RULE_PASSED_, NOH_RULE_RETURNED_, fields) \
  NOH_BEHAVIOUR_(X, R, id, text, NOH_ROLE_ASYNC_, fields)                 \
  NOH_SENDER_(NOH_STRUCTURAL_(NOH_KIND_FUTURE, R), id, X##_state *self,   \
              return noh_untyped_(noh_async(self, noh_args_)), fields)    \
  NOH_BODY_HEAD_(X, R, id, NOH_ROLE_ASYNC_, fields)

/* Checks the parameters and the answer, and defines the argument record. */
#define NOH_DESCRIBE_CALL_(id, R, PARAMETER_RULE, ANSWER_RULE, fields) \
  NOH_DESCRIBE_FIELDS_(id, #id, PARAMETER_RULE, fields)                \
  NOH_DESCRIBE_(answer_##id, R)                                        \
  ANSWER_RULE(answer_##id, 0, #id ": the answer")                      \
  NOH_ARGUMENT_RECORD_(id, fields)

/* A function type that an address and a behaviour share exactly when one fits the other. The role
 * is the length of an array in its first parameter. */
#define NOH_SIGNATURE_(role, R, fields) __typeof__(R * (char(*)[role] NOH_PARAMETER_TYPES_(fields)))

#define NOH_BEHAVIOUR_(X, R, id, text, role, fields)                           \
  typedef NOH_SIGNATURE_(role, __typeof__(R), fields) NOH_OWN_(signature, id); \
  enum { NOH_OWN_(role_of, id) = role };                                       \
  NOH_BODY_HEAD_(X, R, id, role, fields);                                      \
  NOH_RUN_(id, answer_##id, fields)                                            \
  static const noh_behaviour NOH_OWN_(behaviour, id) = {                       \
      .run = NOH_OWN_(run, id),                                                \
      .flags = role == NOH_ROLE_DO_ ? 0 : NOH_BEHAVIOUR_ANSWERS,               \
      .args = NOH_RECORD_TYPE_(id, struct NOH_OWN_(args, id), text),           \
      .answer = NOH_ANSWER_FIELD_(answer_##id),                                \
  };

#define NOH_ANSWER_FIELD_(key)                                                    \
  {                                                                               \
    .type = NOH_DESCRIPTOR_IN_(NOH_OWN_(meta, key)), .kind = NOH_KIND_OF_(key),   \
    .size = NOH_KIND_OF_(key) == NOH_KIND_VOID ? 0 : sizeof(NOH_OWN_(value, key)) \
  }

#define NOH_BODY_HEAD_(X, R, id, role, fields)     \
  static inline __typeof__(R) NOH_OWN_(body, id)(  \
      NOH_CONTEXT_PARAMETER_(role, __typeof__(R)), \
      X##_state *const self NOH_UNUSED_ NOH_PARAMETERS_(const, fields))

/* The body gets &noh_parked_ as the context of context.h, whose type asks for a pointer's
 * alignment. */
#define NOH_RUN_(id, answer, fields)                                                            \
  static void NOH_OWN_(run, id)(void *noh_state_, const void *noh_message_) {                   \
    const struct NOH_OWN_(args, id) *noh_args_ NOH_UNUSED_ = noh_message_;                      \
    _Alignas(void *) bool noh_parked_ = false;                                                  \
    NOH_CALL_AND_ANSWER_(answer, NOH_OWN_(body, id)((void *)&noh_parked_,                       \
                                                    noh_state_ NOH_UNPACK_(noh_args_, fields))) \
  }

/* No variable can be void, so a void answer is a char that is never sent. */
#define NOH_CALL_AND_ANSWER_(answer, call)                                                       \
  const NOH_OWN_(value, answer) noh_answer_ =                                                    \
      __builtin_choose_expr(NOH_KIND_OF_(answer) == NOH_KIND_VOID, ((void)call, (char)0), call); \
  if (NOH_KIND_OF_(answer) != NOH_KIND_VOID && !noh_parked_)                                     \
    noh_answer(&noh_answer_);

/* It has no storage class, so that a `static` prototype before it decides the linkage. */
#define NOH_SENDER_(Result, id, target, deliver, fields)                              \
  Result id(target NOH_PARAMETERS_(, fields));                                        \
  Result id(target NOH_PARAMETERS_(, fields)) {                                       \
    struct NOH_OWN_(args, id) *noh_args_ = noh_message_new(&NOH_OWN_(behaviour, id)); \
    NOH_PACK_(noh_args_, fields)                                                      \
    deliver;                                                                          \
  }

#endif
