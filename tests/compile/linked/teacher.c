#include "actors.h"

#include <stdio.h>

NOH_STATE(Teacher, (Pupil, pupil));
NOH_INIT(Teacher, (Pupil, pupil)) { NOH_SET(self->pupil, pupil); }
NOH_ASK(Teacher, unsigned long, hint) { return 20; }

NOH_ASK(Teacher, unsigned long, examine) {
  NOH_BEGIN(f, (unsigned long, answer));
  NOH_AWAIT(f->answer, Pupil_solve(self->pupil, Teacher_self(self), noh_str_new("why")));
  NOH_END;
  return f->answer;
}

NOH_MAIN(argc, argv) {
  unsigned long answer = 0;
  noh_status status = NOH_WAIT(answer, Teacher_examine(Teacher_new(Pupil_new(100))));
  printf("answer %lu\n", answer);
  return status == NOH_OK && answer == 123 ? 0 : 1;
}
