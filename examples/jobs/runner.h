/* An actor that runs one task's command once. */
#ifndef JOBS_RUNNER_H
#define JOBS_RUNNER_H

#include "plan.h"

#define MAX_OUTPUT_MIB 16
#define GRACE_SECONDS 2

typedef enum Verdict { PASSED, FAILED, STOPPED, SKIPPED, VERDICTS } Verdict;

/* `why` is empty if it passed. `lost` counts the bytes of output past the limit. */
NOH_STRUCT(Outcome, (Verdict, verdict), (noh_str, why), (noh_bytes, output), (uint64_t, lost));

NOH_ACTOR(Runner);
Runner NOH_SPAWN(Runner, const noh_spawn_options *options, Task task);

/* Answers when the command, and all that it started, has ended. */
noh_future(Outcome) Runner_run(Runner runner);

/* Ends the command early. */
void Runner_interrupt(Runner runner);

#endif
