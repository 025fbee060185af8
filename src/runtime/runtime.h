/* Starting and stopping runtimes, and their place in the process. */
#ifndef NOH_RUNTIME_RUNTIME_H
#define NOH_RUNTIME_RUNTIME_H

#include "actor/step.h"

/* options.c. Each returns false, with the cause in `error`, for a value out of range. */

enum { ERROR_SIZE = 256 };

bool noh__options_check(const noh_options *options, char error[ERROR_SIZE]);

/* Checks too, and fills in the defaults. */
bool noh__options_resolve(noh_options *options, char error[ERROR_SIZE]);

/* default.c */

/* The calling thread's current runtime; NULL if that is the default one and it is not running. */
noh_runtime *noh__current_runtime(void);

void noh__default_after_fork(void);

/* process.c */

/* Counts a runtime in, and returns its serial number. */
uint64_t noh__process_add_runtime(void);
void noh__process_remove_runtime(void);

/* Panics, naming `what`, inside an actor. */
void noh__require_plain_thread(const char *what);

#endif
