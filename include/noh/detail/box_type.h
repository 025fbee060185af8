/* Generates the type of a box, and the block that opens one. */
#ifndef NOH_DETAIL_BOX_TYPE_H
#define NOH_DETAIL_BOX_TYPE_H

#include "../box.h"
#include "handle_ops.h"
#include "scope_guard.h"
#include "shared_type.h"

#define NOH_BOX_TRAITS_ (NOH_TRAIT_COUNTED | NOH_TRAIT_UNSHAREABLE | NOH_TRAIT_BOXED)

#define NOH_DEFINE_BOX_(Name, place, key, T)                                                    \
  NOH_CHECK_COUNTER_(#Name, place, NOH_LAST_PLACE_);                                            \
  NOH_CONTENTS_(Name, place, NOH_OWN_(entry, Name), NOH_RULE_BOXED_,                            \
                NOH_PARSE_(Name, ~, (T, content)))                                              \
  NOH_GUARDED_UNION_(Name, NOH_META_(NOH_KIND_BOX, NOH_BOX_TRAITS_, place), void *noh_ref_;     \
                     NOH_MEMBER_TYPE_(key, T) * noh_content_;, noh_a_box_cannot_be_copied);     \
  NOH_INLINE_ Name Name##_new(void) { return (Name){noh_box_new(&noh_registry_[place])}; }      \
  NOH_INLINE_ bool Name##_is_empty(Name noh_in_) { return noh_box_is_empty(noh_in_.noh_ref_); } \
  NOH_TAKE_SEMICOLON_

/* The scope lets nothing go. It makes ending the step inside the block a panic. */
typedef struct noh_box_guard_ {
  noh_scope scope;
  noh_box *box;
  void *content;
} noh_box_guard_;

static inline noh_box_guard_ noh_box_guard_open_(noh_box *box) {
  noh_scope scope = noh_scope_enter();
  return (noh_box_guard_){scope, box, noh_box_open(box)};
}

static inline void noh_box_guard_close_(noh_box_guard_ *guard) {
  noh_box_close(guard->box);
  noh_scope_merge(guard->scope);
}

#define NOH_IS_BOX_(kind) (kind == NOH_KIND_BOX)

/* A `for` declares variables of one type, so the guard and the user's pointer get one each. */
#define NOH_OPEN_BOX_(box, name, guard)                                                       \
  NOH_ONCE_(                                                                                  \
      NOH_BAR_AWAITS_,                                                                        \
      noh_box_guard_ guard __attribute__((__cleanup__(noh_box_guard_close_))) =               \
          noh_box_guard_open_(NOH_CHECKED_WORD_(NOH_IS_BOX_, box, "NOH_OPEN needs a box")), ) \
  NOH_ONCE_(0, __typeof__(*(box).noh_content_) *const name NOH_UNUSED_ = guard.content, )

#endif
