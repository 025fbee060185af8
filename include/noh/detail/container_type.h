/* Generates the types of lists, dicts and Rcs, and typed functions over the plain layer's. */
#ifndef NOH_DETAIL_CONTAINER_TYPE_H
#define NOH_DETAIL_CONTAINER_TYPE_H

#include "../container.h"
#include "counted.h"
#include "gc_type.h"

#define NOH_CONTAINER_UNION_(Name, kind, members)                                               \
  NOH_UNION_OF_META_(                                                                           \
      Name,                                                                                     \
      NOH_META_(kind,                                                                           \
                NOH_TRAIT_COUNTED | NOH_TRAIT_LOCAL | NOH_TRAIT_TRACED | NOH_TRAIT_UNSHAREABLE, \
                0),                                                                             \
      void *noh_ref_;                                                                           \
      members)

/* The functions that lists and dicts share. `plain` is noh_list or noh_dict. */
#define NOH_SIZE_AND_CLEAR_(Name, plain)                                                  \
  NOH_INLINE_ size_t Name##_size(Name noh_in_) { return plain##_size(noh_in_.noh_ref_); } \
  NOH_INLINE_ void Name##_clear(Name noh_in_) { plain##_clear(noh_in_.noh_ref_); }

/* `Item` is the type of a value, and `Slot` that of a place which holds one. */
#define NOH_DEFINE_LIST_(Name, key, T)                                     \
  NOH_CONTAINER_UNION_(Name, NOH_KIND_LIST, );                             \
  NOH_DESCRIBE_ITEM_(key, T, NOH_RULE_CONTAINED_, #Name ": the item")      \
  typedef NOH_MEMBER_TYPE_(key, NOH_OWN_(value, key)) NOH_OWN_(slot, key); \
  NOH_LIST_FUNCTIONS_(Name, NOH_OWN_(value, key), NOH_OWN_(slot, key), NOH_OWN_(item, key))

#define NOH_LIST_FUNCTIONS_(Name, Item, Slot, item)                                  \
  NOH_SIZE_AND_CLEAR_(Name, noh_list)                                                \
  NOH_INLINE_ Name Name##_new(const void *noh_self_) {                               \
    return (Name){noh_list_new(noh_self_, &item)};                                   \
  }                                                                                  \
  NOH_INLINE_ Slot *Name##_at(Name noh_in_, size_t noh_index_) {                     \
    return noh_list_at(noh_in_.noh_ref_, noh_index_);                                \
  }                                                                                  \
  NOH_INLINE_ Item Name##_get(Name noh_in_, size_t noh_index_) {                     \
    return *Name##_at(noh_in_, noh_index_);                                          \
  }                                                                                  \
  NOH_INLINE_ void Name##_insert(Name noh_in_, size_t noh_index_, Item noh_value_) { \
    noh_list_insert(noh_in_.noh_ref_, noh_index_, &noh_value_);                      \
  }                                                                                  \
  NOH_INLINE_ void Name##_push(Name noh_in_, Item noh_value_) {                      \
    Name##_insert(noh_in_, Name##_size(noh_in_), noh_value_);                        \
  }                                                                                  \
  NOH_INLINE_ Item Name##_remove(Name noh_in_, size_t noh_index_) {                  \
    Item noh_value_ = Name##_get(noh_in_, noh_index_);                               \
    noh_list_remove(noh_in_.noh_ref_, noh_index_);                                   \
    return noh_value_;                                                               \
  }                                                                                  \
  NOH_INLINE_ Item Name##_pop(Name noh_in_) {                                        \
    return Name##_remove(noh_in_, Name##_size(noh_in_) - 1);                         \
  }                                                                                  \
  NOH_TAKE_SEMICOLON_

#define NOH_DEFINE_DICT_(Name, key, K, item_key, V)                                          \
  NOH_CONTAINER_UNION_(Name, NOH_KIND_DICT, );                                               \
  NOH_DESCRIBE_ITEM_(key, K, NOH_RULE_KEY_, #Name ": the key")                               \
  NOH_DESCRIBE_ITEM_(item_key, V, NOH_RULE_CONTAINED_, #Name ": the value")                  \
  typedef NOH_MEMBER_TYPE_(item_key, NOH_OWN_(value, item_key)) NOH_OWN_(slot, item_key);    \
  NOH_INLINE_ Name Name##_new(const void *noh_self_) {                                       \
    return (Name){noh_dict_new(noh_self_, &NOH_OWN_(item, key), &NOH_OWN_(item, item_key))}; \
  }                                                                                          \
  NOH_DICT_FUNCTIONS_(Name, NOH_OWN_(value, key), NOH_OWN_(value, item_key),                 \
                      NOH_OWN_(slot, item_key))

#define NOH_GET_OR_ZEROS_(Name, Key, Item)                   \
  NOH_INLINE_ Item Name##_get(Name noh_in_, Key noh_key_) {  \
    static const Item noh_zeros_;                            \
    const Item *noh_found_ = Name##_find(noh_in_, noh_key_); \
    return *(noh_found_ ? noh_found_ : &noh_zeros_);         \
  }

#define NOH_DICT_FUNCTIONS_(Name, Key, Item, Slot)                           \
  NOH_SIZE_AND_CLEAR_(Name, noh_dict)                                        \
  NOH_INLINE_ Slot *Name##_find(Name noh_in_, Key noh_key_) {                \
    return noh_dict_find(noh_in_.noh_ref_, &noh_key_);                       \
  }                                                                          \
  NOH_GET_OR_ZEROS_(Name, Key, Item)                                         \
  NOH_INLINE_ bool Name##_put(Name noh_in_, Key noh_key_, Item noh_value_) { \
    return noh_dict_put(noh_in_.noh_ref_, &noh_key_, &noh_value_);           \
  }                                                                          \
  NOH_INLINE_ bool Name##_remove(Name noh_in_, Key noh_key_) {               \
    return noh_dict_remove(noh_in_.noh_ref_, &noh_key_);                     \
  }                                                                          \
  NOH_INLINE_ Key Name##_key_at(Name noh_in_, size_t noh_index_) {           \
    return *(const Key *)noh_dict_key_at(noh_in_.noh_ref_, noh_index_);      \
  }                                                                          \
  NOH_INLINE_ Slot *Name##_value_at(Name noh_in_, size_t noh_index_) {       \
    return noh_dict_value_at(noh_in_.noh_ref_, noh_index_);                  \
  }                                                                          \
  NOH_TAKE_SEMICOLON_

#define NOH_DEFINE_RC_(T) \
  typedef struct T T;     \
  NOH_CONTAINER_UNION_(T##_rc, NOH_KIND_RC, T *const pointer;)

#define NOH_MAKE_RC_(self, T, ...)                                                        \
  __extension__({                                                                         \
    NOH_CHECK_LITERAL_(T, __VA_ARGS__)                                                    \
    (T##_rc){noh_rc_new(self, NOH_STRUCT_DESCRIPTOR_(T), NOH_VALUE_OF_(T, __VA_ARGS__))}; \
  })

#endif
