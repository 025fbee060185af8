/* Storing, keeping and converting values wrongly. */
#include <noh/noh.h>

NOH_ACTOR(Box);
NOH_STRUCT(Job, (noh_str, name));
NOH_STRUCT(Team, (Box, members, 2));
NOH_STATE(Box, (Box, next), (Job, job), (Team, team), (noh_future(int), later));

void use(Box_state *, Box, Job, Team, noh_future(long), void *);
void use(Box_state *self, const Box box, Job job, Team team, noh_future(long) other, void *p) {
#ifdef ASSIGN_HANDLE
  // gcc: assignment of read-only
  // clang: noh_assign_with_NOH_SET_or_NOH_LET
  self->next = box;
#endif

#ifdef ASSIGN_STRING
  // gcc: assignment of read-only
  // clang: noh_assign_with_NOH_SET_or_NOH_LET
  job.name = noh_str_new("name");
#endif

#ifdef ASSIGN_STRUCT
  // gcc: assignment of read-only
  // clang: noh_assign_with_NOH_SET_or_NOH_LET
  self->job = job;
#endif

#ifdef ASSIGN_STRUCT_OF_ARRAYS
  // gcc: assignment of read-only
  // clang: cannot assign
  self->team = team;
#endif

#ifdef ASSIGN_FUTURE
  // gcc: assignment of read-only
  // clang: cannot assign
  self->later = NULL;
#endif

#ifdef SET_WRONG_TYPE
  // error: NOH_SET needs a value of the same type as its destination
  NOH_SET(self->next, job.name);
#endif

#ifdef SET_WRONG_FUTURE
  // error: NOH_SET needs a value of the same type as its destination
  NOH_SET(self->later, other);
#endif

#ifdef SET_ARRAY
  // error: NOH_SET cannot store a whole array
  NOH_SET(self->team.members, team.members);
#endif

#ifdef LET_PARAMETER
  // error: NOH_LET cannot store in what is const
  // errors: 1
  NOH_LET(box, self->next);
#endif

#ifdef RETAIN_POINTER
  // error: NOH_RETAIN needs a counted value
  // errors: 1
  NOH_RETAIN(p);
#endif

#ifdef STRUCT_TO_POINTER
  // error: NOH_TO_POINTER needs a counted value other than an address or a struct
  // errors: 1
  p = NOH_TO_POINTER(job);
#endif

#ifdef NUMBER_FROM_POINTER
  // error: NOH_FROM_POINTER needs a counted type
  // errors: 1
  (void)NOH_FROM_POINTER(long, p);
#endif

#ifdef NULL_POINTER
  // error: NOH_IS_NULL needs a counted value
  // errors: 1
  (void)NOH_IS_NULL(p);
#endif

#ifdef UNSAFE_NUMBER
  // error: NOH_UNSAFE needs a pointer
  // errors: 1
  (void)NOH_UNSAFE(1);
#endif

#ifdef UNWRAP_FUTURE
  // error: NOH_UNWRAP needs a noh_unsafe
  // errors: 1
  (void)NOH_UNWRAP(other);
#endif

  (void)self, (void)box, (void)job, (void)team, (void)other, (void)p;
}
