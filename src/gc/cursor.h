/* The thread's cursor, through which NOH_NEW allocates without a call. */
#ifndef NOH_GC_CURSOR_H
#define NOH_GC_CURSOR_H

#include <noh/detail/cursor.h>

/* Its address is the `state` of a closed cursor. */
extern const char noh__no_state;

/* The next allocation on this thread will ask noh__step_region who is running. */
static inline void region_close_cursor(void) { noh_gc_cursor_.state = &noh__no_state; }

#endif
