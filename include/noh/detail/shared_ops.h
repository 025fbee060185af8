/* Writes to shared values, and compares them. Each macro describes its slot with a key of its own,
 * so that one can stand in another's arguments with no -Wshadow. */
#ifndef NOH_DETAIL_SHARED_OPS_H
#define NOH_DETAIL_SHARED_OPS_H

#include "list.h"
#include "record.h"
#include "store.h"
#include "successor.h"

#define NOH_DESCRIBE_WRITTEN_(key, who, slot)                                                   \
  NOH_DESCRIBE_(key, __typeof__(slot))                                                          \
  NOH_REQUIRE_(!NOH_IS_CONST_(key),                                                             \
               who " cannot write to what is const, such as a parameter or a part of a shared " \
                   "value: start from a slot that owns the whole");

#define NOH_IS_TABLE_(key) \
  (NOH_KIND_OF_(key) == NOH_KIND_VECTOR || NOH_KIND_OF_(key) == NOH_KIND_MAP)

/* Stands in for a type that lacks these members, so that one mistake gives one error. */
struct noh_not_shared_ {
  size_t *noh_key_;
  char *noh_item_;
  char *noh_fields_;
};
#define NOH_RELATED_(key, has, member)                                                           \
  __typeof__(*__builtin_choose_expr(has, (NOH_OWN_(value, key) *)0, (struct noh_not_shared_ *)0) \
                  ->member)
#define NOH_KEY_IN_(key) NOH_RELATED_(key, NOH_IS_TABLE_(key), noh_key_)
#define NOH_ITEM_IN_(key) NOH_RELATED_(key, NOH_IS_TABLE_(key), noh_item_)
#define NOH_CONTENTS_OF_(key) NOH_DESCRIPTOR_IN_(NOH_OWN_(meta, key))

/* A path is gone over twice. The first time finds the type at each point, and evaluates the indexes
 * and keys, which may well keep or send the value. Only then does the second make anything
 * writable. Points count down: step n leads from the key at<n + 1> to the key at<n>. */
#define NOH_EDIT_PATH_(length, slot, ...)                                                      \
  (*__extension__({                                                                            \
    NOH_DESCRIBE_WRITTEN_(NOH_POINT_BEFORE_(length), "NOH_EDIT", slot)                         \
    NOH_REQUIRE_(                                                                              \
        !NOH_IN_BINDING_,                                                                      \
        "NOH_LET and NOH_WAIT cannot bind a NOH_EDIT, which must own its value: use NOH_SET"); \
    NOH_EACH_(NOH_TAKE_STEP_, PLAN, __VA_ARGS__)                                               \
    void *noh_place_ = noh_untyped_(&(slot));                                                  \
    NOH_EACH_(NOH_TAKE_STEP_, WALK, __VA_ARGS__)                                               \
    (NOH_MEMBER_TYPE_(at1, noh_type_at1_) *)noh_place_;                                        \
  }))
#define NOH_POINT_BEFORE_(n) NOH_CAT_(at, NOH_SUCCESSOR_(n))
/* `pass` is PLAN or WALK. A step in parentheses is an ITEM, and any other a FIELD. */
#define NOH_TAKE_STEP_(pass, n, step)                                                        \
  NOH_TAKE_STEP_BY_(NOH_PICK_(NOH_IS_TUPLE_(step), NOH_##pass##_ITEM_, NOH_##pass##_FIELD_), \
                    NOH_POINT_BEFORE_(n), at##n, step)
#define NOH_TAKE_STEP_BY_(take, ...) take(__VA_ARGS__)

#define NOH_PLAN_ITEM_(from, to, step)                                              \
  NOH_REQUIRE_(NOH_IS_TABLE_(from),                                                 \
               "NOH_EDIT takes a step in parentheses only into a vector or a map"); \
  NOH_DESCRIBE_(to, NOH_ITEM_IN_(from))                                             \
  const NOH_KEY_IN_(from) NOH_OWN_(index, to) = step;
#define NOH_WALK_ITEM_(from, to, ...)                                                     \
  noh_place_ = noh_edit_item_(NOH_KIND_AND_DESCRIPTOR_(NOH_OWN_(meta, from)), noh_place_, \
                              &NOH_OWN_(index, to));

#define NOH_IS_RECORD_(key) (NOH_KIND_OF_(key) == NOH_KIND_RECORD)
#define NOH_PLAN_FIELD_(from, to, name)                                               \
  NOH_REQUIRE_(!NOH_IS_TABLE_(from),                                                  \
               "NOH_EDIT needs an index or a key in parentheses: write (" #name ")"); \
  typedef NOH_TYPE_IF_(NOH_IS_RECORD_(from),                                          \
                       NOH_RELATED_(from, NOH_IS_RECORD_(from), noh_fields_),         \
                       NOH_OWN_(type, from)) NOH_OWN_(holder, to);                    \
  NOH_DESCRIBE_(to, __typeof__(((NOH_OWN_(holder, to) *)0)->name))
#define NOH_WALK_FIELD_(from, to, name)                                                    \
  noh_place_ =                                                                             \
      noh_untyped_(&((NOH_OWN_(holder, to) *)__builtin_choose_expr(                        \
                         NOH_IS_RECORD_(from),                                             \
                         noh_record_edit(noh_place_, NOH_CONTENTS_OF_(from)), noh_place_)) \
                        ->name);

static inline void *noh_edit_item_(noh_kind kind, const noh_type *type, void *slot,
                                   const void *key) {
  return kind == NOH_KIND_MAP ? noh_map_edit(slot, type, key)
                              : noh_vector_edit(slot, *(const size_t *)key);
}

/* Describes the slot with the key `key`, and its item with the key item_<key>. */
#define NOH_DESCRIBE_VECTOR_(key, who, slot)                                 \
  NOH_DESCRIBE_WRITTEN_(key, who, slot)                                      \
  NOH_REQUIRE_(NOH_KIND_OF_(key) == NOH_KIND_VECTOR, who " needs a vector"); \
  NOH_DESCRIBE_(item_##key, NOH_ITEM_IN_(key))

#define NOH_PUSH_(slot, ...)                                                      \
  __extension__({                                                                 \
    NOH_DESCRIBE_VECTOR_(push, "NOH_PUSH", slot)                                  \
    NOH_TAKE_VALUE_(item_push, "NOH_PUSH", noh_pushed_, __VA_ARGS__)              \
    noh_vector_push(noh_untyped_(&(slot)), NOH_CONTENTS_OF_(push), &noh_pushed_); \
  })

#define NOH_INSERT_(slot, index, ...)                                               \
  __extension__({                                                                   \
    NOH_DESCRIBE_VECTOR_(insert, "NOH_INSERT", slot)                                \
    const size_t noh_before_ = (index);                                             \
    NOH_TAKE_VALUE_(item_insert, "NOH_INSERT", noh_inserted_, __VA_ARGS__)          \
    noh_vector_insert(noh_untyped_(&(slot)), NOH_CONTENTS_OF_(insert), noh_before_, \
                      &noh_inserted_);                                              \
  })

#define NOH_RESIZE_(slot, size)                                                                 \
  __extension__({                                                                               \
    NOH_DESCRIBE_VECTOR_(resize, "NOH_RESIZE", slot)                                            \
    const size_t noh_resized_ = (size);                                                         \
    (noh_type_item_resize_ *)noh_vector_resize(noh_untyped_(&(slot)), NOH_CONTENTS_OF_(resize), \
                                               noh_resized_);                                   \
  })

/* Room for the library to write a value whose type has a const member. */
#define NOH_ROOM_FOR_(T)   \
  union {                  \
    char bytes[sizeof(T)]; \
    T value;               \
  }

#define NOH_POP_(slot)                                        \
  __extension__({                                             \
    NOH_DESCRIBE_VECTOR_(pop, "NOH_POP", slot)                \
    NOH_ROOM_FOR_(noh_value_item_pop_) noh_popped_ = {{0}};   \
    noh_vector_pop(noh_untyped_(&(slot)), noh_popped_.bytes); \
    noh_popped_.value;                                        \
  })

#define NOH_REMOVE_(slot, ...)                                                             \
  __extension__({                                                                          \
    NOH_DESCRIBE_WRITTEN_(remove, "NOH_REMOVE", slot)                                      \
    NOH_REQUIRE_(NOH_IS_TABLE_(remove), "NOH_REMOVE needs a vector or a map");             \
    typedef NOH_TYPE_IF_(NOH_KIND_OF_(remove) == NOH_KIND_MAP, bool, NOH_ITEM_IN_(remove)) \
        noh_outcome_type_;                                                                 \
    const NOH_KEY_IN_(remove) noh_which_ = (__VA_ARGS__);                                  \
    NOH_ROOM_FOR_(noh_outcome_type_) noh_removed_ = {{0}};                                 \
    noh_remove_item_((noh_kind)NOH_KIND_OF_(remove), noh_untyped_(&(slot)), &noh_which_,   \
                     noh_removed_.bytes);                                                  \
    noh_removed_.value;                                                                    \
  })

static inline void noh_remove_item_(noh_kind kind, void *slot, const void *key, void *outcome) {
  if (kind == NOH_KIND_MAP)
    *(bool *)outcome = noh_map_remove(slot, key);
  else
    noh_vector_remove(slot, *(const size_t *)key, outcome);
}

#define NOH_EQUAL_(a, b)                                                                       \
  __extension__({                                                                              \
    NOH_DESCRIBE_(right, __typeof__(b))                                                        \
    NOH_DESCRIBE_(left, __typeof__(a))                                                         \
    NOH_REQUIRE_(NOH_ARE_ALIKE_(left, right) &&                                                \
                     (NOH_IS_(COUNTED, left) || NOH_KIND_OF_(left) == NOH_KIND_STRUCT),        \
                 "NOH_EQUAL needs two counted values or NOH_STRUCTs of one type");             \
    NOH_REQUIRE_(!NOH_IS_(LOCAL, left) && !NOH_IS_(BOXED, left),                               \
                 "NOH_EQUAL cannot compare what is or holds a Local value or a box");          \
    noh_equal(NOH_KIND_AND_DESCRIPTOR_(noh_meta_left_), NOH_TEMPORARY_(a), NOH_TEMPORARY_(b)); \
  })

#endif
