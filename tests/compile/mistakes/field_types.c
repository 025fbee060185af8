/* Types in places that do not take them. */
#include <noh/noh.h>

NOH_ACTOR(Box);
NOH_STATE(Box);

typedef int Triple[3];
typedef struct {
  _Alignas(32) char bytes[32];
} Wide;
struct by_hand {
  int n;
};

#ifdef POINTER_IN_MESSAGE
// error: Box_put: field text is or holds a raw pointer or an unregistered struct
// errors: 1
NOH_DO(Box, put, (const char *, text)) {}
#endif

#ifdef NESTED_POINTER_IN_MESSAGE
// error: Box_put: field outer is or holds a raw pointer or an unregistered struct
// errors: 1
NOH_STRUCT(Inner, (void *, p));
NOH_STRUCT(Outer, (Inner, inner, 2));
NOH_DO(Box, put, (Outer, outer)) {}
#endif

#ifdef UNREGISTERED_STRUCT_IN_MESSAGE
// error: Box_put: field s is or holds a raw pointer or an unregistered struct
// errors: 1
NOH_DO(Box, put, (struct by_hand, s)) {}
#endif

#ifdef POINTER_IN_ANSWER
// error: Box_get: the answer is or holds a raw pointer or an unregistered struct
// errors: 1
NOH_ASK(Box, int *, get) { return NULL; }
#endif

#ifdef POINTER_IN_INIT
// error: Box_new: field call is or holds a raw pointer or an unregistered struct
// errors: 1
NOH_INIT(Box, (void (*)(void), call)) {}
#endif

#ifdef POINTER_IN_ADDRESS
// error: Listener: field p is or holds a raw pointer or an unregistered struct
// errors: 1
NOH_ADDRESS(Listener, (void *, p));
#endif

#ifdef POINTER_IN_FRAME
// error: NOH_BEGIN: field p is or holds a raw pointer or an unregistered struct
// errors: 1
NOH_DO(Box, run) {
  NOH_BEGIN(f, (int *, p));
  NOH_END;
}
#endif

#ifdef POINTER_IN_HELPER
// error: Box_help: field p is or holds a raw pointer or an unregistered struct
// errors: 1
NOH_ASYNC(Box, void, help, (int *, p)) {}
#endif

#ifdef POINTER_FROM_HELPER
// error: Box_help: the answer is or holds a raw pointer or an unregistered struct
// errors: 1
NOH_ASYNC(Box, int *, help) { return NULL; }
#endif

#ifdef FUTURE_IN_MESSAGE
// error: Box_put: field later is or holds a Local value
// errors: 1
NOH_DO(Box, put, (noh_future(int), later)) {}
#endif

#ifdef NESTED_GROUP_IN_ANSWER
// error: Box_get: the answer is or holds a Local value
// errors: 1
NOH_STRUCT(Batch, (noh_group(int), group));
NOH_ASK(Box, Batch, get) { return (Batch){0}; }
#endif

#ifdef ARRAY_PARAMETER
// error: Box_put: field values is an array, which C does not pass by value
NOH_DO(Box, put, (int, values, 3)) {}
#endif

#ifdef ARRAY_TYPEDEF_PARAMETER
// error: Box_put: field values is an array, which C does not pass by value
NOH_DO(Box, put, (Triple, values)) {}
#endif

#ifdef ARRAY_TYPEDEF_MEMBER
// error: Job: field values has an array or function type: write an array as (type, name, count)
// errors: 1
NOH_STRUCT(Job, (Triple, values));
#endif

#ifdef VOID_MEMBER
// error: Job: field nothing cannot be void
NOH_STRUCT(Job, (void, nothing));
#endif

#ifdef OVERALIGNED
// error: Job: field wide needs more alignment than NOH_MAX_ALIGN
// errors: 1
NOH_STRUCT(Job, (Wide, wide));
#endif
