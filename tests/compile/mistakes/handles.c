/* Handles and addresses of the wrong type. */
#include <noh/noh.h>

NOH_ACTOR(Box);
NOH_STATE(Box);
NOH_ACTOR(Other);
NOH_ADDRESS(Listener, (int, code));
NOH_ASK_ADDRESS(Quote, int);
NOH_DO(Box, hear, (long, code)) {}
NOH_ASK(Box, long, price) { return 1; }
NOH_ASK(Box, void, confirm, (int, code)) {}
NOH_ASYNC(Box, int, help) { return 1; }

#ifdef RETURN_WRONG_TYPE
// gcc: incompatible types when returning type 'int' but 'noh_str' was expected
// clang: returning 'int' from a function with incompatible result type
NOH_ASK(Box, noh_str, label) { return 1; }
#endif

NOH_DO(Box, use, (Box, box), (Other, other), (Listener, listener)) {
#ifdef WRONG_ACTOR
  // gcc: incompatible type for argument 1 of 'Box_hear'
  // clang: to parameter of incompatible type 'Box'
  // errors: 1
  Box_hear(other, 1);
#endif

#ifdef ADDRESS_PARAMETER
  // error: Box_hear does not fit Listener
  // errors: 1
  (void)NOH_ADDRESS_OF(Listener, Box, hear, box);
#endif

#ifdef ADDRESS_ANSWER
  // error: Box_price does not fit Quote
  // errors: 1
  (void)NOH_WEAK_ADDRESS_OF(Quote, Box, price, box);
#endif

#ifdef ADDRESS_TELLS_AN_ASK
  // error: Box_confirm does not fit Listener
  // errors: 1
  (void)NOH_ADDRESS_OF(Listener, Box, confirm, box);
#endif

#ifdef ADDRESS_OF_HELPER
  // error: Box_help does not fit Quote
  // errors: 1
  (void)NOH_ADDRESS_OF(Quote, Box, help, box);
#endif

#ifdef ADDRESS_WRONG_ACTOR
  // error: an address of Box_hear needs a handle of type Box
  (void)NOH_ADDRESS_OF(Listener, Box, hear, other);
#endif

#ifdef WEAK_OF_WEAK
  // error: NOH_WEAK needs a handle
  (void)NOH_WEAK(NOH_WEAK(box));
#endif

#ifdef UPGRADE_STRONG
  // error: NOH_UPGRADE needs a weak handle
  (void)NOH_UPGRADE(box);
#endif

#ifdef SAME_ACROSS_TYPES
  // error: NOH_SAME needs two handles of one actor type
  // errors: 1
  (void)NOH_SAME(box, other);
#endif

#ifdef COMPARE_ADDRESSES
  // error: NOH_COMPARE needs two handles
  // errors: 1
  (void)NOH_COMPARE(listener, listener);
#endif

#ifdef HASH_ADDRESS
  // error: NOH_HASH needs a handle
  // errors: 1
  (void)NOH_HASH(listener);
#endif

#ifdef NAME_OF_WEAK
  // error: NOH_NAME needs a handle
  // errors: 1
  (void)NOH_NAME(NOH_WEAK(box));
#endif
}
