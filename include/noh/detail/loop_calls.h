/* The statements that make a loop's call later: NOH_PAR_FORK, NOH_PAR_THEN and NOH_PAR_AWAIT. Each
 * `call` is of a packer from loops.h, so it gives the captures and runs nothing. */
#ifndef NOH_DETAIL_LOOP_CALLS_H
#define NOH_DETAIL_LOOP_CALLS_H

#include "future_ops.h"
#include "loops.h"

/* Declares <name>all_, what the call has packed, and <name>args_, its record of captures. Only that
 * is copied out, so that the rest of what was packed need not be in memory. */
#define NOH_UNPACK_AS_(name, call)                   \
  __extension__ const __auto_type name##all_ = call; \
  __typeof__((call).args) name##args_ = name##all_.args;

#define NOH_FORK_(first, second)                                                                  \
  do {                                                                                            \
    NOH_UNPACK_AS_(noh_first_, first)                                                             \
    NOH_UNPACK_AS_(noh_second_, second)                                                           \
    noh_par_fork(noh_first_all_.head, &noh_first_args_, noh_second_all_.head, &noh_second_args_); \
  } while (0)

/* Declares noh_loop_, for the plain layer. */
#define NOH_UNPACK_LOOP_(loop)                 \
  NOH_UNPACK_AS_(noh_loop_, loop)              \
  noh_par_loop noh_loop_ = noh_loop_all_.head; \
  noh_loop_.data = &noh_loop_args_;            \
  noh_loop_.type = noh_loop_all_.type;

#define NOH_TRAITS_PACKED_(name) (sizeof *name##all_.traits - 1)

#define NOH_THEN_(loop, completion)                                                            \
  do {                                                                                         \
    NOH_UNPACK_LOOP_(loop)                                                                     \
    NOH_UNPACK_AS_(noh_done_, completion)                                                      \
    NOH_REQUIRE_(                                                                              \
        !((NOH_TRAITS_PACKED_(noh_loop_) | NOH_TRAITS_PACKED_(noh_done_)) & NOH_TRAIT_TRACED), \
        "NOH_PAR_THEN cannot capture a collected reference, since its actor goes on: use "     \
        "NOH_PAR_AWAIT");                                                                      \
    noh_par_then(&noh_loop_, noh_done_all_.head, &noh_done_args_, noh_done_all_.type);         \
  } while (0)

#define NOH_AFTER_STEP_(loop)                                \
  __extension__({                                            \
    NOH_UNPACK_LOOP_(loop)                                   \
    NOH_TYPED_FUTURE_(void, noh_par_after_step(&noh_loop_)); \
  })

#endif
