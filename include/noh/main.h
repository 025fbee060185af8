/* The entry point of a program whose main thread is a plain thread. */
#ifndef NOH_MAIN_H
#define NOH_MAIN_H

#include "detail/entry.h"

/* NOH_MAIN(argc, argv) { body }
 *
 * Defines main. It runs the body, then noh_shutdown, which waits until the actors are done. The
 * exit status is what the body returns, or 0 if it runs off its end.
 *
 * Ownership: what the body borrows is let go when it returns.
 * Errors:    a deadlock, or a failure that nobody owns, turns a status of 0 into 1. */
#define NOH_MAIN(argc, argv) NOH_DEFINE_MAIN_(argc, argv)

#endif
