/* Typed lists, dicts and Rcs. container.h has the rules that they share.
 *
 * Each is counted and Local, and refers to its contents: a copy is the same container. Store one
 * with NOH_SET. It is freed when its last holder lets go. The declarations stand at file scope,
 * also in a header, and `self` is the running actor's state. */
#ifndef NOH_TYPED_CONTAINER_H
#define NOH_TYPED_CONTAINER_H

#include "detail/container_type.h"

/* NOH_LIST(Name, T);
 *
 * Declares Name, a list that grows, of any T that is neither raw nor limited, and defines:
 *
 *   Name   Name_new(self)
 *   size_t Name_size(Name)
 *   T      Name_get(Name, size_t index)
 *   T     *Name_at(Name, size_t index)          write a counted item with NOH_SET
 *   void   Name_push(Name, T)                   at the end
 *   T      Name_pop(Name)
 *   void   Name_insert(Name, size_t index, T)
 *   T      Name_remove(Name, size_t index)
 *   void   Name_clear(Name) */
#define NOH_LIST(Name, T) NOH_DEFINE_LIST_(Name, item_##Name, T)

/* NOH_DICT(Name, K, V);
 *
 * Declares Name, a hash table from any Sendable K to a V that a list could hold, and defines:
 *
 *   Name   Name_new(self)
 *   size_t Name_size(Name)
 *   V      Name_get(Name, K)                    zeros if the key is absent
 *   V     *Name_find(Name, K)                   NULL if the key is absent
 *   bool   Name_put(Name, K, V)                 whether the key is new
 *   bool   Name_remove(Name, K)                 whether the key was there
 *   K      Name_key_at(Name, size_t index)      entries are numbered from 0 as they are added,
 *   V     *Name_value_at(Name, size_t index)    and the last takes a removed one's number
 *   void   Name_clear(Name)
 *
 * Errors: a key that is or holds a collected reference does not compile. */
#define NOH_DICT(Name, K, V) NOH_DEFINE_DICT_(Name, key_##Name, K, item_##Name, V)

/* NOH_RC(T);
 *
 * Declares T, still incomplete, and T_rc, a counted reference to a T that never moves. Its member
 * `pointer` is the T *, or NULL. Define T with NOH_STRUCT, before or after. */
#define NOH_RC(T) NOH_DEFINE_RC_(T)

/* T_rc NOH_NEW_RC(self, T, initializers...)
 *
 * As NOH_NEW, but makes an Rc, borrowed. A finalizer named in NOH_GC does not run for it. */
#define NOH_NEW_RC(self, ...) NOH_NEW_RC_NAMED_(self, NOH_FIRST_(__VA_ARGS__), __VA_ARGS__)
#define NOH_NEW_RC_NAMED_(...) NOH_MAKE_RC_(__VA_ARGS__)

#endif
