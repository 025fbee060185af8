/* Futures, groups and replies of the wrong kind or type. */
#include <noh/noh.h>

NOH_ACTOR(Box);
NOH_STATE(Box);

#ifdef DEFER_IN_DO
// error: NOH_DEFER works only in the body of a NOH_ASK
// errors: 1
NOH_DO(Box, tell) { (void)NOH_DEFER(); }
#endif

#ifdef DEFER_IN_HELPER
// error: NOH_DEFER works only in the body of a NOH_ASK
// errors: 1
NOH_ASYNC(Box, void, help) { (void)NOH_DEFER(); }
#endif

extern noh_future(int) number;
extern noh_future(void) nothing;
extern noh_group(long) group;
extern noh_reply(noh_str) text_reply;
extern noh_reply(void) void_reply;

#define EIGHT(...)                                                                           \
  __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, \
      __VA_ARGS__

int main(void) {
  long wide = 0;

#ifdef DEFER_OUTSIDE
  // error: NOH_DEFER works only in the body of a NOH_ASK
  // errors: 1
  (void)NOH_DEFER();
#endif

#ifdef WITHIN_SWAPPED
  // error: NOH_WITHIN needs a future
  NOH_WITHIN(number, NOH_MS(1));
#endif

#ifdef CANCEL_GROUP
  // error: NOH_CANCEL needs a future
  // errors: 1
  NOH_CANCEL(group);
#endif

#ifdef STATUS_OF_POINTER
  // error: NOH_STATUS needs a future
  // errors: 1
  NOH_STATUS(&number);
#endif

#ifdef REASON_OF_REPLY
  // error: NOH_REASON needs a future
  // errors: 1
  NOH_REASON(void_reply);
#endif

#ifdef VALUE_OF_VOID
  // error: NOH_VALUE needs a future whose answer is not void
  (void)NOH_VALUE(nothing);
#endif

#ifdef ALL_WITH_GROUP
  // error: NOH_ALL needs a future
  // errors: 1
  (void)NOH_ALL(number, group);
#endif

#ifdef ANY_OF_TOO_MANY
  // error: NOH_ANY takes at most 64 futures: use NOH_ANY_OF
  // errors: 1
  (void)NOH_ANY(EIGHT(EIGHT(number)), number);
#endif

#ifdef ALL_OF_ONE_FUTURE
  // error: NOH_ALL_OF needs an array of futures
  // errors: 1
  (void)NOH_ALL_OF(number, 1);
#endif

#ifdef ADD_TO_FUTURE
  // error: NOH_GROUP_ADD needs a group
  NOH_GROUP_ADD(number, number);
#endif

#ifdef ADD_WRONG_TYPE
  // error: NOH_GROUP_ADD needs a future of the type that the group holds
  // errors: 1
  NOH_GROUP_ADD(group, number);
#endif

#ifdef NEXT_OF_FUTURE
  // error: NOH_GROUP_NEXT needs a group
  // errors: 1
  NOH_GROUP_NEXT(number);
#endif

#ifdef SIZE_OF_FUTURE
  // error: NOH_GROUP_SIZE needs a group
  // errors: 1
  NOH_GROUP_SIZE(number);
#endif

#ifdef REPLY_TO_FUTURE
  // error: NOH_REPLY needs a reply
  // errors: 1
  NOH_REPLY(number, 1);
#endif

#ifdef REPLY_WRONG_TYPE
  // error: NOH_REPLY needs a value of the type of the answer
  NOH_REPLY(text_reply, "text");
#endif

#ifdef REPLY_WITHOUT_VALUE
  // error: NOH_REPLY needs a value, since the answer is not void
  // errors: 1
  NOH_REPLY(text_reply);
#endif

#ifdef REPLY_VALUE_FOR_VOID
  // error: NOH_REPLY takes no value for a void answer
  NOH_REPLY(void_reply, 1);
#endif

#ifdef WAIT_WRONG_TYPE
  // error: NOH_WAIT needs a destination of exactly the type of the answer
  // errors: 1
  NOH_WAIT(wide, number);
#endif

#ifdef WAIT_FOR_GROUP
  // error: NOH_WAIT needs a future
  // errors: 1
  NOH_WAIT(group);
#endif

  return (int)wide;
}
