/* A child process. Only the I/O thread signals or reaps one, so no signal goes to a reused id. */
#ifndef NOH_IO_CHILD_H
#define NOH_IO_CHILD_H

#include "io/channel.h"

enum { STREAMS = 3, HIGHEST_SIGNAL = 64 };

/* The I/O thread's, once it has been posted. */
struct command {
  char **arguments;
  char **environment;
  char *directory;
  int streams[STREAMS]; /* the child's ends of pipes, or NO_HANDLE */
  bool errors_join_output;
};

struct child {
  struct attachment attachment;
  struct command command;
  union {                  /* while it runs */
    struct link link;      /* POSIX: in the brood */
    uv_process_t *process; /* Windows */
  };

  bool own_group; /* constant */

  /* Under the channel's lock. */
  bool running;
  bool unreaped; /* it has ended, and is kept so that no other group can get its id */
  int id;
  uint64_t signals; /* to be sent */
  noh_process_result exit;
};

static inline uint64_t bit_of(int signal) { return (uint64_t)1 << (signal - 1); }

/* process.c: on the I/O thread, with no lock. `exit` counts only if `error` is 0. */
void noh__child_ended(struct child *child, int error, noh_process_result exit);

/* Each system's child.c. The first three run on the I/O thread, and the first with no lock. */
int noh__child_start(struct child *child, struct io *io, int *id);
void noh__child_signal(struct child *child, int number);
void noh__child_reap(struct child *child); /* one that is `unreaped` */

/* Panics if the system cannot send this signal. Else gives the pending ones that it cancels. */
uint64_t noh__signals_cancelled_by(int number);

#endif
