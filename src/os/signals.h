/* What the systems' signals have in common. For this folder only. */
#ifndef NOH_OS_SIGNALS_H
#define NOH_OS_SIGNALS_H

#include "os/os.h"

struct signal_name {
  const char *name;
  int number;
};

/* Each system's catchable signals. The last has no name. */
extern const struct signal_name noh__os_signal_names[];

bool noh__os_signal_has_name(int signal);

/* A signal handler: it counts the signal, and rings the bell. */
void noh__os_signal_arrive(int signal);

#endif
