/* Generates an alt from its arms. It is a link in the chain of resume.h, and resumes just before
 * its guards. */
#ifndef NOH_DETAIL_ALT_ARMS_H
#define NOH_DETAIL_ALT_ARMS_H

#include "port_type.h"
#include "resume.h"

/* op(who, index, is_set, id, guard, set) for each arm. A malformed one is reported once, and left
 * out of the other passes: only for NOH_CHECK_ARM_ is <op>IF_BAD_ a macro. `index` counts from 0,
 * and needs noh_arm_count_ in scope. */
#define NOH_EACH_ARM_(op, who, ...) NOH_EACH_(NOH_VISIT_ARM_, (op, who), ~, __VA_ARGS__)
#define NOH_VISIT_ARM_(visitor, n, arm) \
  NOH_VISIT_ARM_AS_(NOH_ARM_READER_(arm), NOH_OPEN_ visitor, (noh_arm_count_ - (n)), arm)
#define NOH_VISIT_ARM_AS_(read, ...) read(__VA_ARGS__)

#define NOH_ARM_READER_(arm) NOH_PICK_(NOH_IS_TUPLE_(arm), NOH_ARM_BY_LENGTH_, NOH_ARM_BARE_)(arm)
#define NOH_ARM_BARE_(arm) NOH_READ_BAD_ARM_
#define NOH_ARM_BY_LENGTH_(arm) \
  NOH_SECOND_(NOH_CAT_(NOH_ARM_IF_COMMAS_, NOH_LENGTH_(NOH_OPEN_ arm)), NOH_READ_BAD_ARM_, ~)
#define NOH_ARM_IF_COMMAS_0 ~, NOH_READ_PORT_ARM_
#define NOH_ARM_IF_COMMAS_1 ~, NOH_READ_GUARDED_ARM_
#define NOH_ARM_IF_COMMAS_2 ~, NOH_READ_SET_ARM_

#define NOH_READ_PORT_ARM_(op, who, index, arm) \
  NOH_APPLY_ARM_(op, who, index, 0, NOH_OPEN_ arm, 1, ~)
#define NOH_READ_GUARDED_ARM_(op, who, index, arm) \
  NOH_APPLY_ARM_(op, who, index, 0, NOH_OPEN_ arm, ~)
#define NOH_READ_SET_ARM_(op, who, index, arm) NOH_APPLY_ARM_(op, who, index, 1, NOH_OPEN_ arm)
#define NOH_READ_BAD_ARM_(op, who, index, arm) NOH_SECOND_(op##IF_BAD_, NOH_DROP_, ~)(who)
#define NOH_APPLY_ARM_(op, ...) op(__VA_ARGS__)

#define NOH_CHECK_ARM_IF_BAD_ ~, NOH_REFUSE_ARM_
#define NOH_REFUSE_ARM_(who)                                                                   \
  NOH_REQUIRE_(0, who " takes a timeout and then 1 to 64 arms, each (port), (port, guard) or " \
                      "(port type, guard, set)");
#define NOH_CHECK_ARM_(who, index, is_set, id, guard, set) NOH_CHECK_ARM_##is_set(who, id, set)
#define NOH_CHECK_ARM_0(who, id, set)                                                \
  NOH_REQUIRE_(!NOH_IS_VOID_(NOH_SERVER_OF_(id)),                                    \
               who ": " #id " is a port type, so its arm is (" #id ", guard, set)"); \
  NOH_REQUIRE_(NOH_IS_VOID_(NOH_SERVER_OF_(id)) ||                                   \
                   NOH_IS_SAME_TYPE_(NOH_SERVER_OF_(id), __typeof__(*self)),         \
               who ": " #id " is a port of another actor type");
#define NOH_CHECK_ARM_1(who, id, set)                                                           \
  NOH_REQUIRE_(NOH_IS_VOID_(NOH_SERVER_OF_(id)),                                                \
               who ": " #id " is a fixed port, which takes no set");                            \
  NOH_REQUIRE_(NOH_IS_SAME_TYPE_(NOH_VALUE_TYPE_(set), NOH_STRUCTURAL_(NOH_KIND_PORT_SET, id)), \
               who ": the arm " #id " needs a noh_port_set(" #id ")");

#define NOH_ARM_PORT_(who, index, is_set, id, guard, set) &NOH_OWN_(behaviour, id),
#define NOH_ARM_SET_BIT_(who, index, is_set, id, guard, set) | (uint64_t)(is_set) << (index)
#define NOH_ARM_GUARD_BIT_(who, index, is_set, id, guard, set) \
  | (uint64_t)((guard) ? 1 : 0) << (index)
#define NOH_ARM_SET_(who, index, is_set, id, guard, set) NOH_ARM_SET_##is_set(set),
#define NOH_ARM_SET_0(set) NULL
#define NOH_ARM_SET_1(set) noh_untyped_(set)

// clang-format off
#define NOH_TRY_ARMS_(timeout, ...)                                                                \
  if (noh_alt(noh_frame_, &noh_site_, timeout,                                                     \
              0 NOH_EACH_ARM_(NOH_ARM_GUARD_BIT_, ~, __VA_ARGS__),                                 \
              noh_site_.set_arms == 0 ? NULL : (noh_port_set *const[]){                            \
                  NOH_EACH_ARM_(NOH_ARM_SET_, ~, __VA_ARGS__)}))                                   \
    NOH_RETURN_ANYTHING_;

/* The arms are tried once on the way in, and again at each resume, with the guards evaluated anew.
 * noh_alt reads the timeout only the first time, so the user's is evaluated once. */
#define NOH_ALT_(who, here, alt_flags, timeout, ...)                                               \
  do {                                                                                             \
    NOH_REQUIRE_(NOH_IN_FRAME_, who " must stand between NOH_BEGIN and NOH_END");                  \
    NOH_REQUIRE_(!NOH_IN_SCOPE_, who " cannot stand inside a NOH_SCOPE");                          \
    NOH_REQUIRE_(__builtin_classify_type(timeout) != NOH_CLASS_POINTER_,                           \
                 who " takes a timeout first, such as NOH_FOREVER");                               \
    NOH_EACH_ARM_(NOH_CHECK_ARM_, who, __VA_ARGS__)                                                \
    enum { noh_arm_count_ = 0 NOH_EACH_(NOH_COUNT_ITEM_, ~, ~, __VA_ARGS__) };                     \
    static const noh_behaviour *const noh_arms_[] =                                                \
        {NOH_EACH_ARM_(NOH_ARM_PORT_, ~, __VA_ARGS__)};                                            \
    static const noh_alt_site noh_site_ = {                                                        \
        .await = {.file = __FILE__, .line = __LINE__, .point = here},                              \
        .arms = noh_arms_,                                                                         \
        .arm_count = noh_arm_count_,                                                               \
        .flags = alt_flags,                                                                        \
        .set_arms = 0 NOH_EACH_ARM_(NOH_ARM_SET_BIT_, ~, __VA_ARGS__)};                            \
    NOH_TRY_ARMS_(timeout, __VA_ARGS__)                                                            \
    if (0) {                                                                                       \
      NOH_LABEL_(here): NOH_UNUSED_;                                                               \
      if (noh_frame_->point != here)                                                               \
        NOH_JUMP_ON_(here);                                                                        \
      NOH_TRY_ARMS_(0, __VA_ARGS__)                                                                \
    }                                                                                              \
  } while (0)
// clang-format on

#endif
