/* Checked conversions between typed futures, groups and replies and those of the plain layer.
 * `who` names the public macro. Every argument is evaluated once. */
#ifndef NOH_DETAIL_FUTURE_OPS_H
#define NOH_DETAIL_FUTURE_OPS_H

#include "../continuation.h"
#include "list.h"
#include "store.h"

#define NOH_EXPECT_FUTURE_(who, x) NOH_EXPECT_STRUCTURAL_(NOH_KIND_FUTURE, x, who " needs a future")
#define NOH_EXPECT_GROUP_(who, x) NOH_EXPECT_STRUCTURAL_(NOH_KIND_GROUP, x, who " needs a group")

#define NOH_PLAIN_FUTURE_(who, x) \
  NOH_CHECKED_(NOH_EXPECT_FUTURE_(who, x), (noh_future *)noh_untyped_(x))
/* The same, where an untyped future will do too. */
#define NOH_ANY_FUTURE_(who, x)                                             \
  NOH_CHECKED_(                                                             \
      {                                                                     \
        NOH_RECOGNISE_(given, __typeof__(x))                                \
        NOH_REQUIRE_((int)noh_structural_given_ == NOH_KIND_FUTURE ||       \
                         NOH_IS_SAME_TYPE_(noh_value_given_, noh_future *), \
                     who " needs a future");                                \
      },                                                                    \
      (noh_future *)noh_untyped_(x))
#define NOH_PLAIN_GROUP_(who, x) \
  NOH_CHECKED_(NOH_EXPECT_GROUP_(who, x), (noh_group *)noh_untyped_(x))

#define NOH_TYPED_(kind, T, plain) ((NOH_STRUCTURAL_(kind, T))noh_untyped_(plain))
#define NOH_TYPED_FUTURE_(T, plain) NOH_TYPED_(NOH_KIND_FUTURE, T, plain)

/* The arguments of noh_all or noh_any, from futures of any types or from an array of them. */
#define NOH_FUTURE_LIST_(who, ...)                                         \
  (noh_future *const[]){NOH_EACH_(NOH_FUTURE_ITEM_, who, ~, __VA_ARGS__)}, \
      0 NOH_EACH_(NOH_COUNT_ITEM_, ~, ~, __VA_ARGS__)
#define NOH_FUTURE_ITEM_(who, n, x) NOH_SECOND_(NOH_FUTURE_IF_##n, NOH_PLAIN_FUTURE_, ~)(who, x),
#define NOH_FUTURE_IF_many ~, NOH_TOO_MANY_FUTURES_
#define NOH_TOO_MANY_FUTURES_(who, x) \
  NOH_CHECKED_(NOH_REQUIRE_(0, who " takes at most 64 futures: use " who "_OF");, NULL)

/* What is no pointer is checked as a char *, so that it draws the message and no other error. */
#define NOH_FUTURE_ARRAY_(who, array)                                                        \
  (__extension__({                                                                           \
     typedef NOH_VALUE_TYPE_(array) noh_array_;                                              \
     NOH_EXPECT_STRUCTURAL_(                                                                 \
         NOH_KIND_FUTURE,                                                                    \
         *(NOH_TYPE_IF_(NOH_CLASS_(noh_array_) == NOH_CLASS_POINTER_, noh_array_, char *))0, \
         who " needs an array of futures")                                                   \
   }),                                                                                       \
   (noh_future *const *)noh_untyped_(array))

#define NOH_EXPECT_VALUE_(x)                                                                 \
  {                                                                                          \
    NOH_RECOGNISE_(given, __typeof__(x))                                                     \
    NOH_REQUIRE_((int)noh_structural_given_ == NOH_KIND_FUTURE, "NOH_VALUE needs a future"); \
    NOH_REQUIRE_(!NOH_IS_VOID_(NOH_PAYLOAD_((noh_value_given_)0)),                           \
                 "NOH_VALUE needs a future whose answer is not void");                       \
  }

#define NOH_EXPECT_MEMBER_(group, future)                                                      \
  {                                                                                            \
    NOH_DESCRIBE_BOTH_(group, future)                                                          \
    NOH_REQUIRE_(NOH_KIND_OF_(first) == NOH_KIND_GROUP, "NOH_GROUP_ADD needs a group");        \
    NOH_REQUIRE_(                                                                              \
        NOH_IS_SAME_TYPE_(NOH_STRUCTURAL_(NOH_KIND_FUTURE, NOH_PAYLOAD_((noh_value_first_)0)), \
                          noh_value_second_),                                                  \
        "NOH_GROUP_ADD needs a future of the type that the group holds");                      \
  }

/* `take` is noh_group_next or noh_group_oldest. */
#define NOH_GROUP_TAKE_(who, take, group)     \
  NOH_CHECKED_(NOH_EXPECT_GROUP_(who, group), \
               NOH_TYPED_FUTURE_(NOH_PAYLOAD_(group), take(noh_untyped_(group))))

#define NOH_REPLY_NOTHING_(reply)                                                              \
  NOH_CHECKED_(                                                                                \
      {                                                                                        \
        NOH_RECOGNISE_(given, __typeof__(reply))                                               \
        NOH_REQUIRE_((int)noh_structural_given_ == NOH_KIND_REPLY, "NOH_REPLY needs a reply"); \
        NOH_REQUIRE_(NOH_IS_VOID_(NOH_PAYLOAD_((noh_value_given_)0)),                          \
                     "NOH_REPLY needs a value, since the answer is not void");                 \
      },                                                                                       \
      noh_reply_send(noh_untyped_(reply), NULL))

/* A number converts as it would in a return statement. Anything else must match. */
#define NOH_REPLY_WITH_(reply, ...)                                                                \
  NOH_CHECKED_(                                                                                    \
      {                                                                                            \
        NOH_DESCRIBE_BOTH_(reply, (__VA_ARGS__))                                                   \
        NOH_REQUIRE_(NOH_KIND_OF_(first) == NOH_KIND_REPLY, "NOH_REPLY needs a reply");            \
        NOH_RECOGNISE_(owed, NOH_PAYLOAD_((noh_value_first_)0))                                    \
        NOH_REQUIRE_(!NOH_IS_VOID_(noh_type_owed_), "NOH_REPLY takes no value for a void answer"); \
        NOH_REQUIRE_(NOH_ARE_ALIKE_(owed, second) ||                                               \
                         !(NOH_IS_RAW_(noh_value_owed_) || NOH_IS_RAW_(noh_value_second_)),        \
                     "NOH_REPLY needs a value of the type of the answer");                         \
      },                                                                                           \
      noh_reply_send(noh_untyped_(reply), (NOH_PAYLOAD_(reply)[1]){(__VA_ARGS__)}))

#define NOH_WAIT_ONLY_(awaited) noh_wait(NOH_PLAIN_FUTURE_("NOH_WAIT", awaited))

/* The empty asm hides from gcc that the destination may be left unset, of which it would warn in
 * every caller that does not branch on the status. */
#define NOH_WAIT_INTO_(destination, awaited)                                                 \
  __extension__({                                                                            \
    NOH_RECOGNISE_(waited, __typeof__(awaited))                                              \
    NOH_REQUIRE_((int)noh_structural_waited_ == NOH_KIND_FUTURE, "NOH_WAIT needs a future"); \
    NOH_DESCRIBE_DESTINATION_("NOH_WAIT", destination, noh_value_waited_)                    \
    NOH_CHECK_BOUND_(destination)                                                            \
    noh_future *const noh_waited_ = noh_untyped_(awaited);                                   \
    const noh_status noh_outcome_ = noh_wait(noh_waited_);                                   \
    noh_type_slot_ *const noh_destination_ = &(destination);                                 \
    __asm__("" : : "r"(noh_destination_) : "memory");                                        \
    if (noh_outcome_ == NOH_OK)                                                              \
      NOH_TAKE_ANSWER_(noh_let, *noh_destination_, noh_future_value(noh_waited_))            \
    noh_outcome_;                                                                            \
  })

#endif
