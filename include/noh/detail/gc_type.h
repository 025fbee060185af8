/* Generates the types of collected references, arrays and traced structs, and makes objects. */
#ifndef NOH_DETAIL_GC_TYPE_H
#define NOH_DETAIL_GC_TYPE_H

#include "cursor.h"
#include "literal.h"
#include "struct_type.h"

/* Their alignment is what tells these from raw pointers; see describe.h. */
#define NOH_DEFINE_REFERENCES_(T)                                    \
  typedef struct T T;                                                \
  typedef T *T##_gc __attribute__((__aligned__(NOH_GC_ALIGNMENT_))); \
  typedef const T *T##_ro __attribute__((__aligned__(NOH_GC_ALIGNMENT_)));

/* NOH_NEW needs this function's name, which so explains the error if there is none. It gives the
 * type's finalizer, or NULL. */
#define NOH_FINALIZER_OF_(T) noh_needs_NOH_GC_of_##T##_
typedef void (*noh_finalizer_)(void *);

#define NOH_DEFINE_GC_(T)                                                              \
  NOH_DEFINE_REFERENCES_(T)                                                            \
  NOH_UNUSED_ static inline noh_finalizer_ NOH_FINALIZER_OF_(T)(void) { return NULL; } \
  enum { NOH_OWN_(finalized, T) = 0 }

#define NOH_DEFINE_FINALIZED_GC_(T, finalize)                                          \
  NOH_DEFINE_REFERENCES_(T)                                                            \
  void finalize(T *);                                                                  \
  static inline void NOH_OWN_(finish, T)(void *noh_object_) { finalize(noh_object_); } \
  NOH_UNUSED_ static inline noh_finalizer_ NOH_FINALIZER_OF_(T)(void) {                \
    return NOH_OWN_(finish, T);                                                        \
  }                                                                                    \
  enum { NOH_OWN_(finalized, T) = 1 }

#define NOH_STRUCT_DESCRIPTOR_(T) NOH_DESCRIPTOR_IN_(NOH_OWN_(struct, T))

/* The initializers stand once in the expansion, so that nested uses do not double it. They are
 * evaluated before the object is made, and may allocate. */
#define NOH_MAKE_OBJECT_(self, T, ...)                                                          \
  __extension__({                                                                               \
    NOH_CHECK_LITERAL_(T, __VA_ARGS__)                                                          \
    NOH_REQUIRE_(!NOH_OWN_(self_raw, T), #T " has a field that is a raw pointer to a " #T       \
                                            ", which is not traced: write " #T "_gc");          \
    (T##_gc)                                                                                    \
        noh_gc_make_(self, NOH_STRUCT_DESCRIPTOR_(T), NOH_VALUE_OF_(T, __VA_ARGS__), sizeof(T), \
                     NOH_FINALIZER_OF_(T)(), NOH_BUMPS_(T) ? NOH_OWN_(copy, T) : NULL);         \
  })
/* Whether a T can be made inline, by cursor.h: it is small, and its death needs no work. */
#define NOH_BUMPS_(T)                                                     \
  (!NOH_OWN_(finalized, T) && NOH_GC_SPAN_(sizeof(T)) <= NOH_GC_LARGE_ && \
   !NOH_HAS_TRAIT_(NOH_OWN_(struct, T), NOH_TRAIT_COUNTED))

/* With `copy`, the value's address does not escape, and its fields go straight into the object. */
__attribute__((__always_inline__)) static inline void *
noh_gc_make_(const void *state, const noh_type *type, const void *value, size_t size,
             noh_finalizer_ finalize, void (*copy)(void *, const void *)) {
  if (!copy)
    return noh_gc_new(state, type, value, finalize);
  void *object = noh_gc_bump_(state, type, size);
  copy(object, value);
  return object;
}

/* Describes T with `key`, holds it to `rule`, and defines noh_item_<key>_, its noh_field. */
#define NOH_DESCRIBE_ITEM_(key, T, rule, what)                                  \
  NOH_DESCRIBE_(key, T)                                                         \
  rule(key, 0, what) static const noh_field NOH_OWN_(item, key) NOH_UNUSED_ = { \
      .type = NOH_DESCRIPTOR_IN_(NOH_OWN_(meta, key)),                          \
      .kind = NOH_KIND_OF_(key),                                                \
      .size = sizeof(NOH_OWN_(value, key)),                                     \
  };

#define NOH_DEFINE_GC_ARRAY_(Name, key, T)                                                   \
  NOH_DEFINE_REFERENCES_(Name)                                                               \
  NOH_DESCRIBE_ITEM_(key, T, NOH_RULE_ITEM_, #Name ": the item")                             \
  struct Name {                                                                              \
    const noh_field *const noh_item_;                                                        \
    const size_t count;                                                                      \
    NOH_MEMBER_TYPE_(key, T) items[];                                                        \
  };                                                                                         \
  NOH_UNUSED_ static inline Name##_gc Name##_new(const void *noh_self_, size_t noh_count_) { \
    return (void *)noh_gc_new_array(noh_self_, &NOH_OWN_(item, key), noh_count_);            \
  }                                                                                          \
  NOH_TAKE_SEMICOLON_

/* The hook vouches for the raw fields, so the struct may live across an await. */
#define NOH_TRACED_TRAITS_(traits) \
  (((traits) & ~NOH_TRAIT_RAW) | NOH_TRAIT_LOCAL | NOH_TRAIT_TRACED | NOH_TRAIT_UNSHAREABLE)

#define NOH_DEFINE_TRACED_STRUCT_(Name, place, tracing, ...)                            \
  typedef struct Name Name;                                                             \
  void tracing(Name *, noh_tracer *);                                                   \
  static inline void NOH_OWN_(trace, Name)(void *noh_value_, noh_tracer *noh_tracer_) { \
    tracing(noh_value_, noh_tracer_);                                                   \
  }                                                                                     \
  static const noh_type_hooks NOH_OWN_(hooks, Name) = {.trace = NOH_OWN_(trace, Name)}; \
  NOH_DEFINE_PARSED_STRUCT_(Name, place, NOH_TRACED_TRAITS_, &NOH_OWN_(hooks, Name),    \
                            NOH_PARSE_(Name, __VA_ARGS__))

#endif
