#include "actors.h"

#include <string.h>

NOH_STATE(Pupil, (unsigned long, known));
NOH_INIT(Pupil, (unsigned long, known)) { self->known = known; }

NOH_ASK(Pupil, unsigned long, solve, (Teacher, teacher), (noh_str, question)) {
  NOH_BEGIN(f, (unsigned long, hint));
  NOH_AWAIT(f->hint, Teacher_hint(teacher));
  NOH_END;
  return self->known + f->hint + strlen(noh_str_data(question));
}
