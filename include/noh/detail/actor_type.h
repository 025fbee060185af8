/* Generates what an actor type has one of: its handle, state, init and finalizer. */
#ifndef NOH_DETAIL_ACTOR_TYPE_H
#define NOH_DETAIL_ACTOR_TYPE_H

#include "../actor.h"
#include "counted.h"
#include "parameters.h"

/* `noh_family_` names the strong type from both, and `noh_weak_` the weak one. */
#define NOH_DEFINE_HANDLES_(X)                                                 \
  typedef struct X##_state X##_state;                                          \
  NOH_COUNTED_UNION_(X, NOH_KIND_ACTOR, void *noh_ref_; union X * noh_family_; \
                     union NOH_OWN_(weak, X) * noh_weak_;);                    \
  NOH_DEFINE_WEAK_HANDLE_(X, NOH_OWN_(weak, X))
#define NOH_DEFINE_WEAK_HANDLE_(X, Weak) \
  NOH_COUNTED_UNION_(Weak, NOH_KIND_WEAK, void *noh_ref_; X * noh_family_;)

/* The finalizer is a weak symbol, so its address is null unless some file defines it. */
#define NOH_DEFINE_STATE_(X, ...) \
  NOH_DEFINE_NAMED_STATE_(X, NOH_MEMBER_NAME_(X, state), __VA_ARGS__)
#define NOH_DEFINE_NAMED_STATE_(X, id, ...) \
  NOH_DEFINE_PARSED_STATE_(X, id, NOH_PARSE_(id, __VA_ARGS__))
#define NOH_DEFINE_PARSED_STATE_(X, id, fields)                                            \
  NOH_RECORD_(id, id, #id, NOH_RULE_STORED_, fields)                                       \
  NOH_UNUSED_ static inline X X##_self(const id *self) { return (X){noh_actor_of(self)}; } \
  __attribute__((__weak__, __visibility__("hidden"))) void NOH_OWN_(finalize, X)(void *)

#define NOH_DEFINE_FINAL_(X)                                                       \
  static inline void NOH_OWN_(final, X)(X##_state *);                              \
  void NOH_OWN_(finalize, X)(void *noh_state_) { NOH_OWN_(final, X)(noh_state_); } \
  static inline void NOH_OWN_(final, X)(X##_state *const self NOH_UNUSED_)

#define NOH_SPAWNER_NAME_(X) NOH_OWN_(spawn, X)

#define NOH_DEFINE_INIT_(X, ...) NOH_DEFINE_NAMED_INIT_(X, NOH_MEMBER_NAME_(X, new), __VA_ARGS__)
#define NOH_DEFINE_NAMED_INIT_(X, id, ...) \
  NOH_DEFINE_PARSED_INIT_(X, id, NOH_PARSE_(id, __VA_ARGS__))
#define NOH_DEFINE_PARSED_INIT_(X, id, fields)                                                    \
  NOH_DESCRIBE_FIELDS_(id, #id, NOH_RULE_SENT_, fields)                                           \
  NOH_ARGUMENT_RECORD_(id, fields)                                                                \
  NOH_INIT_HEAD_(X, id, fields);                                                                  \
  static void NOH_OWN_(run, id)(void *noh_state_, const void *noh_message_) {                     \
    const struct NOH_OWN_(args, id) *noh_args_ NOH_UNUSED_ = noh_message_;                        \
    NOH_OWN_(body, id)(noh_state_ NOH_UNPACK_(noh_args_, fields));                                \
  }                                                                                               \
  static const noh_type NOH_OWN_(arguments, id) =                                                 \
      NOH_RECORD_TYPE_(id, struct NOH_OWN_(args, id), #id);                                       \
  static const noh_actor_type NOH_OWN_(actor, X) = {                                              \
      .state = NOH_RECORD_TYPE_(X##_state, X##_state, #X),                                        \
      .init = NOH_OWN_(run, id),                                                                  \
      .args = &NOH_OWN_(arguments, id),                                                           \
      .finalize = NOH_OWN_(finalize, X),                                                          \
  };                                                                                              \
  NOH_SPAWNER_(X, id, id(NOH_ONLY_PARAMETERS_(fields)), NULL, fields)                             \
  NOH_SPAWNER_(                                                                                   \
      X, id,                                                                                      \
      NOH_SPAWNER_NAME_(X)(const noh_spawn_options *noh_given_options NOH_PARAMETERS_(, fields)), \
      noh_given_options, fields)                                                                  \
  NOH_INIT_HEAD_(X, id, fields)

#define NOH_INIT_HEAD_(X, id, fields)    \
  static inline void NOH_OWN_(body, id)( \
      X##_state *const self NOH_UNUSED_ NOH_PARAMETERS_(const, fields))

/* It has no storage class, so that a `static` prototype before it decides the linkage. A program
 * may well use only one of its two spawners. */
#define NOH_SPAWNER_(X, id, declarator, options, fields)             \
  NOH_UNUSED_ X declarator;                                          \
  X declarator {                                                     \
    __extension__ struct NOH_OWN_(args, id) noh_args_ = {};          \
    NOH_PACK_(&noh_args_, fields)                                    \
    return (X){noh_spawn(&NOH_OWN_(actor, X), options, &noh_args_)}; \
  }

#endif
