/* Signals, as something to await. A signal's handler is installed while it is watched, and its
 * action is the default one afterwards. Some thread of the program must leave it unblocked. */
#ifndef NOH_IO_SIGNAL_H
#define NOH_IO_SIGNAL_H

#include "common.h"

NOH_EXTERN_C_BEGIN_

/* A watch on one signal, from noh_signal_watch. */
NOH_RESOURCE_TYPE_(noh_signal, noh_channel_destroy_);

/* Watches the signal `number`, from the time that the future completes; it goes on if that is let
 * go. Each watch of one signal hears it.
 *
 * Errors: EINVAL for a signal that cannot be caught. */
NOH_API NOH_FUTURE_OF_(void) noh_signal_watch(noh_signal *watch, int number);

/* Completes when the signal has come since the last of these completed, with how often. The system
 * may merge signals that come close together. */
NOH_API NOH_FUTURE_OF_(unsigned) noh_signal_next(noh_signal *watch);

/* Ends the watch. */
NOH_API void noh_signal_close(noh_signal *watch);

NOH_EXTERN_C_END_

#endif
