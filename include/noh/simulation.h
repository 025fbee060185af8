/* Simulation: a run on one thread, with a virtual clock, in which a seed makes every choice.
 *
 * NOH_SEED=n in the environment simulates a whole program, and `.simulated = true` in noh_options
 * one runtime. A program needs nothing from this header to be simulated. */
#ifndef NOH_SIMULATION_H
#define NOH_SIMULATION_H

#include "base.h"

NOH_EXTERN_C_BEGIN_

/* What a simulation may break, at moments that its seed chooses. Combine them with |. */
enum {
  NOH_FAULT_CRASHES = 1,   /* an actor that its owner would restart fails between two steps */
  NOH_FAULT_RESETS = 2,    /* a TCP connection is reset */
  NOH_FAULT_PARTITIONS = 4 /* for a while a connection delivers nothing, and UDP loses datagrams */
};

/* Whether the calling thread runs a simulation. If so, and `seed` is not NULL, *seed becomes its
 * seed, from which a program's own random numbers should start.
 *
 * Threads: any. */
NOH_API bool noh_simulated(uint64_t *seed);

/* Lets the calling thread's simulation inject these faults from now on, and no others. 0 ends them,
 * so that a test can see its program recover. At first there are none, or under NOH_SEED those that
 * NOH_FAULTS names. Outside a simulation it does nothing.
 *
 * Threads: any.
 * Errors:  panics on an unknown flag. */
NOH_API void noh_inject_faults(unsigned faults);

NOH_EXTERN_C_END_

#endif
