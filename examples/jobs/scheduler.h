/* The actor that decides which task runs when. */
#ifndef JOBS_SCHEDULER_H
#define JOBS_SCHEDULER_H

#include "plan.h"

NOH_STREAM(Reports, noh_bytes);

NOH_ACTOR(Scheduler);
Scheduler Scheduler_new(Plan plan, int most_at_once, Reports_sender reports);

/* Puts a report for each attempt, then a summary, and closes the stream. Answers whether every
 * task passed. */
noh_future(bool) Scheduler_run(Scheduler scheduler);

/* Interrupts what runs, and starts nothing more. */
void Scheduler_stop(Scheduler scheduler);

#endif
