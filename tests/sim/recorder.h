/* What the simulator's tests share: a run for each seed, and an actor that records letters. */
#ifndef NOH_TESTS_SIM_RECORDER_H
#define NOH_TESTS_SIM_RECORDER_H

#include "actor/fixtures.h"

/* The order in which the Recorder's messages began. It is only read between runs. */
static char recorded[64];

NOH_ACTOR(Recorder);
NOH_STATE(Recorder);
NOH_INIT(Recorder) {}
NOH_DO(Recorder, note, (char, letter)) {
  size_t used = strlen(recorded);
  if (CHECK(used + 1 < sizeof recorded))
    recorded[used] = letter;
}

static inline void begin_run(uint64_t seed) {
  restart_runtime((noh_options){.simulated = true, .seed = seed});
  memset(recorded, 0, sizeof recorded);
}

static inline const char *record_run(void (*program)(Recorder), uint64_t seed) {
  begin_run(seed);
  program(Recorder_new());
  stop_runtime();
  return recorded;
}

#endif
