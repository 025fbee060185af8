/* Field lists that are written wrongly. */
#include <noh/noh.h>

NOH_ACTOR(Box);
NOH_STATE(Box);

#ifdef BARE_PARAMETER
// error: Box_add: int k is not a field: write (type, name)
// errors: 1
NOH_DO(Box, add, (int, n), int k) { (void)(n + k); }
void use(Box box);
void use(Box box) { Box_add(box, 1, 2); }
#endif

#ifdef BARE_INIT_PARAMETER
// error: Box_new: int k is not a field
// errors: 1
NOH_INIT(Box, int k) { (void)k; }
#endif

#ifdef BARE_MEMBER
// error: Job: noh_str name is not a field
// errors: 1
NOH_STRUCT(Job, noh_str name);
const size_t size = sizeof(((Job *)0)->name);
#endif

#ifdef BARE_FRAME_FIELD
// error: NOH_BEGIN: int k is not a field
// errors: 1
NOH_DO(Box, run) {
  NOH_BEGIN(f, int k);
  f->k = 1;
  NOH_END;
}
#endif

#ifdef NO_COMMA_IN_FIELD
// error: Box_add: (int k) is not a field
// errors: 1
NOH_DO(Box, add, (int k)) { (void)k; }
#endif

#ifdef NO_COMMA_BETWEEN_FIELDS
// error: Job: (int, a)(int, b) is not a field
// errors: 1
NOH_STRUCT(Job, (int, a)(int, b));
#endif

#ifdef FOUR_PARTS
// error: Job: (int, a, 2, 3) is not a field
// errors: 1
NOH_STRUCT(Job, (int, a, 2, 3));
#endif

#ifdef ZERO_COUNT
// error: Job: field a needs a count above 0
// errors: 1
NOH_STRUCT(Job, (int, a, 0));
#endif

#ifdef BARE_STATE_FIELD
// error: Other_state: int n is not a field
// errors: 1
NOH_ACTOR(Other);
NOH_STATE(Other, int n);
#endif

#ifdef BRACKETS_AFTER_NAME
// error: Job: names[1] is not a name: write (type *, name) or (type, name, count)
// errors: 1
NOH_STRUCT(Job, (noh_str, names[1]));
#endif

#ifdef BRACKETS_AFTER_PARAMETER
// error: Box_add: k[3] is not a name
NOH_DO(Box, add, (int, k[3])) {}
#endif

#ifdef STAR_BEFORE_NAME
// error: Job: *text is not a name
NOH_STRUCT(Job, (char, *text));
#endif

#ifdef NO_BEHAVIOUR_NAME
// error: a behaviour of Box lacks its name or the type of its answer
// errors: 1
NOH_DO(Box, (int, k)) { (void)k; }
#endif

#ifdef NO_ANSWER_TYPE
// error: a behaviour of Box lacks its name or the type of its answer
// errors: 2
NOH_ASK(Box, twice, (int, k)) { return 2 * k; }
#endif

#ifdef NO_ANSWER_TYPE_OR_FIELDS
// error: a behaviour of Box lacks its name or the type of its answer
NOH_ASK(Box, total) { return 1; }
#endif

#ifdef NO_FRAME_NAME
// error: NOH_BEGIN needs a name for the frame before its fields
NOH_DO(Box, run) {
  NOH_BEGIN((int, k));
  NOH_END;
}
#endif

#define FOUR(p) (int, p##0), (int, p##1), (int, p##2), (int, p##3)
#define SIXTEEN(p) FOUR(p##0), FOUR(p##1), FOUR(p##2), FOUR(p##3)

#ifdef TOO_MANY_FIELDS
// error: Job: a list takes at most 64 fields
// errors: 1
NOH_STRUCT(Job, SIXTEEN(a), SIXTEEN(b), SIXTEEN(c), SIXTEEN(d), (int, last));
#endif
