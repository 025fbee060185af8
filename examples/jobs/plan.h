/* The task file, read into shared values that any actor can hold. */
#ifndef JOBS_PLAN_H
#define JOBS_PLAN_H

#include <noh/noh.h>

#define MAX_FILE_MIB 4
#define MAX_NAME 64
#define MAX_COMMAND 65536
#define MAX_RETRIES 100
#define MAX_TIMEOUT_HOURS 1000

NOH_VECTOR(Indexes, size_t);

/* `needs` and `needed_by` are places in the plan. A task may have no command. */
NOH_RECORD(Task, (noh_str, name), (int, line), (noh_str, command), (noh_duration, timeout),
           (int, retries), (Indexes, needs), (Indexes, needed_by));
NOH_VECTOR(Plan, Task);

/* Fills the slot `plan`, or names each mistake on standard error and gives false. */
bool plan_parse(Plan *plan, const char *path, noh_bytes text);

/* The value of `text` if it is a whole number from 0 to `most`, or else -1. */
int whole_number(const char *text, int most);

#endif
