/* What libnoh exports for noh's other libraries, of the same version, and for nobody else: futures
 * that the world outside completes, a poller for the workers, and a place in each runtime. */
#ifndef NOH_DETAIL_OUTSIDE_H
#define NOH_DETAIL_OUTSIDE_H

#include "../future.h"
#include "../str.h"

NOH_EXTERN_C_BEGIN_

/* An operation is a block of the library's that lies behind a future, and begins with its value.
 * It is its owner's, but while it is lent: then the borrower must wake it once, or give it back. */

enum {
  NOH_OUTSIDE_GOES_ON_ = 1, /* when its future is let go; else that cancels it */
  NOH_OUTSIDE_HOLDS_ = 2    /* while it waits, its actor stays alive and the program open */
};

/* The owner calls these, between its steps or inside one. */
typedef struct noh_outside_type_ {
  void (*woken)(void *operation);   /* not if it is complete by then */
  bool (*cancel)(void *operation);  /* returns false if it is too late; else noh completes it */
  void (*destroy)(void *operation); /* once it is complete, not lent, and let go */
} noh_outside_type_;

/* Zeroed and pending. Its future is borrowed. */
NOH_API void *noh_outside_new_(const noh_outside_type_ *type, size_t size, unsigned flags);
NOH_API noh_future *noh_outside_future_(void *operation);
NOH_API size_t noh_outside_size_(void *operation);

/* For what has succeeded at once, with no value, and so needs no operation. */
NOH_API noh_future *noh_outside_done_(void);

NOH_API void noh_outside_lend_(void *operation);
NOH_API void noh_outside_take_back_(void *operation);

/* Any thread, holding no lock. */
NOH_API void noh_outside_wake_(void *operation);

/* Lends and wakes it, and ends the actor's turn with this step. */
NOH_API void noh_outside_yield_(void *operation);

/* Completes it, and may destroy it. `words` may be NULL, and is copied. */
NOH_API void noh_outside_finish_(void *operation, noh_status status, int error, const char *words);
NOH_API int noh_outside_error_(const noh_future *future);

/* Stores a copy of the data in an empty slot, which must later be released. Any thread. */
NOH_API void noh_outside_bytes_(noh_bytes *slot, const void *data, size_t size);

/* Takes a lock of src/base/lock.h that was found taken. Any thread. */
NOH_API void noh_outside_await_lock_(void *lock);

/* Changes in the child of each fork. */
NOH_API unsigned noh_outside_forks_(void);

/* A library's state in one runtime. */

typedef struct noh_service_ noh_service_;
struct noh_service_ {
  /* Called once the last actor has ended. It must join the service's threads. */
  void (*stop)(noh_service_ *service);
  noh_runtime *runtime; /* the rest is noh's to fill */
  noh_service_ *(*make)(void);
  noh_service_ *next;
};

/* The current runtime's service that `make` makes; NULL if that runtime has stopped. */
NOH_API noh_service_ *noh_service_get_(noh_service_ *(*make)(void));

/* Keep the runtime from being idle, and let it again. Any thread. */
NOH_API void noh_service_hold_(noh_service_ *service);
NOH_API void noh_service_unhold_(noh_service_ *service);

/* Says that work now comes through other threads, which a spinning worker would keep from a
 * processor. Any thread, until the service has stopped. */
NOH_API void noh_service_feed_(noh_service_ *service);

/* Writes a line to the runtime's log. Any thread, until the service has stopped. */
NOH_API void noh_service_log_(const noh_service_ *service, const char *line);

/* A thread that acts only under a hold or for a waiting operation, so that it hides no deadlock.
 * Its signals are blocked. Returns 0 or an errno value. */
NOH_API int noh_service_start_thread_(noh_service_ *service, void **thread, void (*main)(void *),
                                      void *argument, const char *name);
NOH_API void noh_service_join_thread_(noh_service_ *service, void *thread);

/* The simulator, for the thread that runs it. */

typedef struct noh_simulator_ {
  uint32_t (*below)(uint32_t bound);
  unsigned (*faults)(void);
  void (*flush)(void); /* comes before a deed that another actor could see */

  /* Has `happen` called after the delay, as on a plain thread, and holds the runtime until then.
   * Once that no longer runs, the call is made at once. */
  bool (*runs)(const noh_service_ *service);
  void (*after)(noh_service_ *service, noh_duration delay, void (*happen)(void *), void *argument);

  /* Report what is let in though it cannot be replayed, and an address that is kept out. */
  void (*name)(noh_service_ *service, const char *what);
  void (*refuse)(noh_service_ *service, const char *address);
} noh_simulator_;

/* NULL unless the calling thread simulates the service's runtime. */
NOH_API const noh_simulator_ *noh_service_simulator_(const noh_service_ *service);

/* A source of events for the workers; src/sched/poll.c has the protocol. */

typedef struct noh_events_ {
  uint64_t room[256];
} noh_events_;

typedef struct noh_poller_ noh_poller_;
struct noh_poller_ {
  /* Each fills `events` and returns their number. Any threads may `look` at once. One at a time may
   * `wait`, which returns by `deadline` on the monotonic clock, when interrupted, or sooner. */
  size_t (*look)(noh_poller_ *poller, noh_events_ *events);
  size_t (*wait)(noh_poller_ *poller, noh_events_ *events, uint64_t deadline);
  void (*interrupt)(noh_poller_ *poller); /* the wait under way, or else the next */
  void (*deliver)(noh_poller_ *poller, noh_events_ *events, size_t count);
  /* Asks that another thread call noh_service_stand_in_ every few ms, until it gives false. A
   * `look`, or a `wait` that begins, may put off the next call. */
  void (*call_stand_in)(noh_poller_ *poller);
};

/* A runtime that has worker threads takes one poller, and uses it until its services stop. */
NOH_API bool noh_service_has_workers_(const noh_service_ *service);
NOH_API void noh_service_set_poller_(noh_service_ *service, noh_poller_ *poller);
NOH_API bool noh_service_stand_in_(noh_service_ *service);

NOH_EXTERN_C_END_

#endif
