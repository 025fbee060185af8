/* Wraps a call of any sender in an offer of limit.h, so that it can be refused or wait. `...` is
 * all of that call's arguments, `to` among them. */
#ifndef NOH_DETAIL_OFFER_H
#define NOH_DETAIL_OFFER_H

#include "../limit.h"
#include "future_ops.h"
#include "handle_ops.h"

static inline noh_actor *noh_target_actor_(bool is_address, const void *target) {
  return is_address ? noh_address_actor(*(const noh_address *)target) : noh_first_word_(target);
}

/* Declarations and statements that evaluate `to` as noh_to_, and set noh_room_. */
#define NOH_OFFER_(who, to, waits)                                                               \
  NOH_DESCRIBE_(target, __typeof__(to))                                                          \
  NOH_REQUIRE_(NOH_IS_STRONG_(NOH_KIND_OF_(target)) || NOH_KIND_OF_(target) == NOH_KIND_ADDRESS, \
               who " needs a function that sends, and then a handle or an address");             \
  const noh_value_target_ noh_to_ = (to);                                                        \
  noh_offer noh_offer_;                                                                          \
  const bool noh_room_ NOH_UNUSED_ = noh_offer_begin(                                            \
      &noh_offer_, noh_target_actor_(NOH_KIND_OF_(target) == NOH_KIND_ADDRESS, &noh_to_), waits);

/* The call, with noh_to_ in the place of the first argument. */
#define NOH_OFFERED_(send, ...) \
  NOH_PICK_(NOH_IS_SINGLE_(__VA_ARGS__), NOH_OFFERED_BARE_, NOH_OFFERED_WITH_)(send, __VA_ARGS__)
#define NOH_OFFERED_BARE_(send, to) send(noh_to_)
#define NOH_OFFERED_WITH_(send, to, ...) send(noh_to_, __VA_ARGS__)

#define NOH_EXPECT_TELL_(who, ...)                                   \
  NOH_REQUIRE_(NOH_IS_VOID_(__typeof__(__VA_ARGS__)) ||              \
                   NOH_IS_SAME_TYPE_(__typeof__(__VA_ARGS__), bool), \
               who " is for a NOH_DO: for a request, use NOH_TRY_ASK or await its answer");

#define NOH_TRY_SEND_(send, to, ...)                                  \
  __extension__({                                                     \
    NOH_OFFER_("NOH_TRY_SEND", to, false)                             \
    NOH_EXPECT_TELL_("NOH_TRY_SEND", NOH_OFFERED_(send, __VA_ARGS__)) \
    if (noh_room_) {                                                  \
      (void)NOH_OFFERED_(send, __VA_ARGS__);                          \
      (void)noh_offer_end(&noh_offer_);                               \
    }                                                                 \
    noh_room_;                                                        \
  })

#define NOH_TRY_ASK_(ask, to, ...)                                                \
  __extension__({                                                                 \
    NOH_OFFER_("NOH_TRY_ASK", to, false)                                          \
    NOH_EXPECT_STRUCTURAL_(NOH_KIND_FUTURE, NOH_OFFERED_(ask, __VA_ARGS__),       \
                           "NOH_TRY_ASK is for a request: use NOH_TRY_SEND")      \
    void *const noh_asked_ =                                                      \
        noh_room_ ? noh_untyped_(NOH_OFFERED_(ask, __VA_ARGS__)) : noh_refusal(); \
    if (noh_room_)                                                                \
      (void)noh_offer_end(&noh_offer_);                                           \
    (__typeof__(NOH_OFFERED_(ask, __VA_ARGS__)))noh_asked_;                       \
  })

#define NOH_SEND_WHEN_ROOM_(send, to, ...)                                  \
  __extension__({                                                           \
    NOH_OFFER_("NOH_SEND_WHEN_ROOM", to, true)                              \
    NOH_EXPECT_TELL_("NOH_SEND_WHEN_ROOM", NOH_OFFERED_(send, __VA_ARGS__)) \
    (void)NOH_OFFERED_(send, __VA_ARGS__);                                  \
    NOH_TYPED_FUTURE_(void, noh_offer_end(&noh_offer_));                    \
  })

#endif
