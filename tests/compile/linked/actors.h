/* Two actors in two files that refer to each other, through handles and prototypes alone. */
#ifndef ACTORS_H
#define ACTORS_H

#include <noh/noh.h>

NOH_ACTOR(Teacher);
NOH_ACTOR(Pupil);

noh_future(unsigned long) Teacher_hint(Teacher teacher);

Pupil Pupil_new(unsigned long known);
noh_future(unsigned long) Pupil_solve(Pupil pupil, Teacher teacher, noh_str question);

#endif
