/* Generates what an actor type has one of: its handle, state, init and finalizer. */
#ifndef NOH_DETAIL_ACTOR_TYPE_H
#define NOH_DETAIL_ACTOR_TYPE_H

#include "../actor.h"
#include "counted.h"
#include "handle_ops.h"
#include "parameters.h"

/* `noh_family_` names the strong type from all three, and the other members their own. */
#define NOH_DEFINE_HANDLES_(X)                                                                     \
  typedef struct X##_state X##_state;                                                              \
  NOH_COUNTED_UNION_(X, NOH_KIND_ACTOR, void *noh_ref_; union X * noh_family_;                     \
                     union NOH_OWN_(weak, X) * noh_weak_; union NOH_OWN_(child, X) * noh_child_;); \
  NOH_DEFINE_CHILD_(X, NOH_OWN_(child, X));                                                        \
  NOH_DEFINE_WEAK_HANDLE_(X, NOH_OWN_(weak, X))
#define NOH_DEFINE_WEAK_HANDLE_(X, Weak) \
  NOH_COUNTED_UNION_(Weak, NOH_KIND_WEAK, void *noh_ref_; X * noh_family_;)
#define NOH_DEFINE_CHILD_(X, Child)                                                            \
  NOH_GUARDED_UNION_(Child, NOH_META_(NOH_KIND_CHILD, NOH_LIMITED_TRAITS_, 0), void *noh_ref_; \
                     X * noh_family_;, noh_a_limited_value_cannot_be_copied)

/* The finalizer is a weak symbol, so its address is null unless some file defines it. On Windows
 * only the reference may be weak, or the linker would lose a definition in a later file. */
#ifdef _WIN32
#define NOH_FINALIZER_(X) NOH_OWN_(finalizer, X)
#define NOH_DECLARE_FINALIZER_(X)                   \
  void NOH_OWN_(finalize, X)(void *);               \
  NOH_UNUSED_ static void NOH_FINALIZER_(X)(void *) \
      __attribute__((__weakref__(NOH_TEXT_(NOH_OWN_(finalize, X)))))
#else
#define NOH_FINALIZER_(X) NOH_OWN_(finalize, X)
#define NOH_DECLARE_FINALIZER_(X) \
  __attribute__((__weak__, __visibility__("hidden"))) void NOH_OWN_(finalize, X)(void *)
#endif

#define NOH_DEFINE_STATE_(X, ...) \
  NOH_DEFINE_NAMED_STATE_(X, NOH_MEMBER_NAME_(X, state), __VA_ARGS__)
#define NOH_DEFINE_NAMED_STATE_(X, id, ...) \
  NOH_DEFINE_PARSED_STATE_(X, id, NOH_PARSE_(id, __VA_ARGS__))
#define NOH_DEFINE_PARSED_STATE_(X, id, fields)                                            \
  NOH_RECORD_(id, id, #id, NOH_RULE_STORED_, fields)                                       \
  NOH_UNUSED_ static inline X X##_self(const id *self) { return (X){noh_actor_of(self)}; } \
  NOH_DECLARE_FINALIZER_(X)

#define NOH_DEFINE_FINAL_(X)                                                       \
  static inline void NOH_OWN_(final, X)(X##_state *);                              \
  void NOH_OWN_(finalize, X)(void *noh_state_) { NOH_OWN_(final, X)(noh_state_); } \
  static inline void NOH_OWN_(final, X)(X##_state *const self NOH_UNUSED_)

/* The form of X_new that takes options. */
#define NOH_SPAWNER_NAME_(X) NOH_OWN_(spawn, X)

/* The names are as in behaviour.h, with the id X_new. noh_actor_<X>_ describes the actor type. */
#define NOH_DEFINE_INIT_(X, ...) NOH_DEFINE_NAMED_INIT_(X, NOH_MEMBER_NAME_(X, new), __VA_ARGS__)
#define NOH_DEFINE_NAMED_INIT_(X, id, ...) \
  NOH_DEFINE_PARSED_INIT_(X, id, NOH_PARSE_(id, __VA_ARGS__))
#define NOH_DEFINE_PARSED_INIT_(X, id, fields)                                                 \
  NOH_DESCRIBE_FIELDS_(id, #id, NOH_RULE_GIVEN_, fields)                                       \
  NOH_ARGUMENT_RECORD_(id, fields)                                                             \
  NOH_INIT_HEAD_(X, id, fields);                                                               \
  static void NOH_OWN_(run, id)(void *noh_state_, const void *noh_message_) {                  \
    const struct NOH_OWN_(args, id) *noh_args_ NOH_UNUSED_ = noh_message_;                     \
    NOH_OWN_(body, id)(noh_state_ NOH_EACH_FIELD_(NOH_INIT_ARGUMENT_, noh_args_, fields));     \
  }                                                                                            \
  static const noh_type NOH_OWN_(arguments, id) =                                              \
      NOH_RECORD_TYPE_(id, struct NOH_OWN_(args, id), #id);                                    \
  static const noh_actor_type NOH_OWN_(actor, X) = {                                           \
      .state = NOH_RECORD_TYPE_(X##_state, X##_state, #X),                                     \
      .init = NOH_OWN_(run, id),                                                               \
      .args = &NOH_OWN_(arguments, id),                                                        \
      .finalize = NOH_FINALIZER_(X),                                                           \
  };                                                                                           \
  NOH_SPAWNER_(X, id, id(NOH_ONLY_(NOH_INIT_PARAMETERS_, fields)), NULL, fields)               \
  NOH_SPAWNER_(X, id,                                                                          \
               NOH_SPAWNER_NAME_(X)(                                                           \
                   const noh_spawn_options *noh_given_options NOH_INIT_PARAMETERS_(, fields)), \
               noh_given_options, fields)                                                      \
  NOH_INIT_HEAD_(X, id, fields)

#define NOH_INIT_HEAD_(X, id, fields)    \
  static inline void NOH_OWN_(body, id)( \
      X##_state *const self NOH_UNUSED_ NOH_INIT_PARAMETERS_(const, fields))

/* A limited parameter is a pointer: to the caller's slot in a spawner, and into the argument record
 * in the init. */
#define NOH_INIT_PARAMETERS_(qualifier, fields) \
  NOH_EACH_FIELD_(NOH_INIT_PARAMETER_, qualifier, fields)
#define NOH_INIT_PARAMETER_(qualifier, form, key, T, name, count, written)                         \
  NOH_PARAMETER_(qualifier, form, key,                                                             \
                 NOH_TYPE_IF_(NOH_IS_(LIMITED, key), NOH_OWN_(value, key) *, __typeof__(T)), name, \
                 count, written)
#define NOH_INIT_ARGUMENT_(args, form, key, T, name, count, written) \
  , __builtin_choose_expr(NOH_IS_(LIMITED, key),                     \
                          (NOH_OWN_(value, key) *)noh_untyped_(&(args)->name), (args)->name)

/* It has no storage class, so that a `static` prototype before it decides the linkage. A program
 * may well use only one of its two spawners.
 *
 * Arguments are only lent, unless one of them moves. Then the record is a slot that owns them all,
 * and is emptied of what the init has left. */
#define NOH_SPAWNER_(X, id, declarator, options, fields)                                           \
  NOH_UNUSED_ X declarator;                                                                        \
  X declarator {                                                                                   \
    enum { noh_moves_ = (NOH_OWN_(traits, id) & (NOH_TRAIT_LIMITED | NOH_TRAIT_BOXED)) != 0 };     \
    __extension__ struct NOH_OWN_(args, id) noh_lent_ = {};                                        \
    struct NOH_OWN_(args, id) *const noh_args_ = __builtin_choose_expr(                            \
        noh_moves_, noh_slot_new(NOH_KIND_STRUCT, &NOH_OWN_(arguments, id)), &noh_lent_);          \
    NOH_EACH_FIELD_(NOH_GIVE_FIELD_, noh_args_, fields)                                            \
    const X noh_made_ = {noh_spawn(&NOH_OWN_(actor, X), options, noh_args_)};                      \
    __builtin_choose_expr(noh_moves_, noh_destroy_(&NOH_OWN_(arguments, id), noh_args_), (void)0); \
    return noh_made_;                                                                              \
  }

#define NOH_GIVE_FIELD_(args, form, key, T, name, count, written)                       \
  noh_give_(noh_moves_ ? NOH_TRAITS_IN_(NOH_OWN_(meta, key)) : 0,                       \
            NOH_KIND_AND_DESCRIPTOR_(NOH_OWN_(meta, key)), noh_untyped_(&(args)->name), \
            noh_untyped_(&name), sizeof((args)->name));

__attribute__((__always_inline__)) static inline void noh_give_(int traits, noh_kind kind,
                                                                const noh_type *type, void *slot,
                                                                const void *parameter,
                                                                size_t size) {
  if (traits & NOH_TRAIT_LIMITED)
    noh_move(kind, type, slot, noh_first_word_(parameter));
  else if (traits & NOH_TRAIT_COUNTED)
    noh_set(kind, type, slot, parameter);
  else
    __builtin_memcpy(slot, parameter, size);
}

static inline void noh_destroy_(const noh_type *type, void *record) {
  noh_release(NOH_KIND_STRUCT, type, record);
  __builtin_memset(record, 0, type->size);
}

#endif
