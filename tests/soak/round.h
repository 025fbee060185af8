/* One random program, on fresh runtimes. */
#ifndef NOH_TESTS_SOAK_ROUND_H
#define NOH_TESTS_SOAK_ROUND_H

#include "books.h"
#include "plan.h"

/* These stay the same while a round's actors run. */
extern struct plan plan;
extern noh_runtime *stages[STAGES];

/* The URL of a NATS server, or NULL to do without remote actors. */
extern const char *nats_url;

/* Whether the system has been made to refuse something. NULL if it never is. */
extern bool (*fault_was_injected)(void);

/* Whether an error is due to that. If so, it is counted. */
bool excuse(void);

/* A runtime's `log`. A line that neither a deed nor such an error explains is a failed check. */
void check_log_line(const char *line, void *unused);

/* Plays a round, on the main thread. What it finds wrong is a failed CHECK. Gives the sum of the
 * audited runtimes' statistics. */
noh_stats play(struct plan next);

/* From now on, a round that handles no message for a long time is dumped, and aborted. */
void watchdog_start(void);
void watchdog_stop(void);

/* Keeps the watchdog from `stages`, while they change. */
void watchdog_leash(bool on);

#endif
