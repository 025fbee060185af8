/* Declares counted types. Each is a union whose first member is the plain layer's value, so its
 * layout and calling convention are the same in every language and under every compiler. */
#ifndef NOH_DETAIL_COUNTED_H
#define NOH_DETAIL_COUNTED_H

#if defined(__cplusplus)

#define NOH_COUNTED_TYPE_(Name, kind) \
  typedef union Name {                \
    void *noh_ref_;                   \
  } Name

#elif !defined(__GNUC__)

#define NOH_COUNTED_TYPE_(Name, kind)               \
  typedef union Name {                              \
    void *noh_ref_;                                 \
    void *const noh_assign_with_NOH_SET_or_NOH_LET; \
  } Name

#else

#include "meta.h"

#define NOH_COUNTED_TYPE_(Name, kind) NOH_COUNTED_UNION_(Name, kind, void *noh_ref_;)

/* Members after the first are never read: they let a macro reach related types. The const member
 * refuses `=`, also on a struct that holds the union, and clang prints its name. */
#define NOH_COUNTED_UNION_(Name, kind, members) \
  NOH_UNION_OF_META_(Name, NOH_META_(kind, NOH_TRAIT_COUNTED, 0), members)
#define NOH_UNION_OF_META_(Name, meta, members) \
  NOH_GUARDED_UNION_(Name, meta, members, noh_assign_with_NOH_SET_or_NOH_LET)
#define NOH_GUARDED_UNION_(Name, meta, members, guard) \
  typedef union NOH_META_MARK_ Name {                  \
    members void *const guard;                         \
    NOH_META_MEMBER_(meta)                             \
  } Name;                                              \
  NOH_META_DECLARE_(Name, meta)

#define NOH_LIMITED_TRAITS_ \
  (NOH_TRAIT_COUNTED | NOH_TRAIT_LOCAL | NOH_TRAIT_UNSHAREABLE | NOH_TRAIT_LIMITED)

#endif

#endif
