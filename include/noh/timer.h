/* Timers that send a message, once or again and again. They are part of libnoh.
 *
 * A noh_timer is limited (foreign.h): it stands in state, a frame or a collected object, and stops
 * with its owner. A zeroed one is stopped. To wait inside one behaviour, NOH_SLEEP is simpler. */
#ifndef NOH_TIMER_H
#define NOH_TIMER_H

#include "detail/resource_type.h"

#ifdef NOH_MACRO_LAYER_
#include "address.h"
#endif

NOH_EXTERN_C_BEGIN_

NOH_API void noh_timer_destroy_(void *timer);

/* A timer, running or stopped. */
NOH_RESOURCE_TYPE_(noh_timer, noh_timer_destroy_);

/* The address of a NOH_DO that takes the number of expiries since its last message. */
#ifdef NOH_MACRO_LAYER_
NOH_ADDRESS(noh_tick, (uint64_t, expiries));
#else
typedef noh_address noh_tick;
#endif

/* For noh_timer_start. Set fields by name. A field left zero takes its default. */
typedef struct noh_timer_options {
  noh_duration after; /* until the first expiry; default: `every`; 1 is at once */
  noh_duration every; /* between expiries, without drift; default: it expires once */
  bool background;    /* it holds neither the program nor noh_wait_until_idle */
  uint64_t reserved[5];
} noh_timer_options;

/* Stops the timer, and starts it anew. At most one of its messages waits at a time: expiries that
 * come meanwhile are added to that one.
 *
 * Threads:   any; one at a time for each timer.
 * Ownership: it keeps `to` while it runs, so a strong address keeps its actor alive.
 * Errors:    panics on a null address or null options, if the timer is a local variable, and in a
 *            pass of a loop. */
NOH_API void noh_timer_start(noh_timer *timer, noh_tick to, const noh_timer_options *options);

/* No message of the timer begins after this returns, not even one that is queued already. Only
 * if the caller is not the timer's target may one be just beginning. */
NOH_API void noh_timer_stop(noh_timer *timer);

NOH_EXTERN_C_END_

#endif
