/* Plain layer: parallel loops, on the workers of the calling thread's current runtime.
 *
 * A loop covers the indices from `lo` up to but not including `hi`, and is empty unless lo < hi.
 * Unless it says otherwise, each function here returns when all of its work is done. Meanwhile the
 * caller works on that loop and the loops inside it, and on nothing else.
 *
 * The code that a loop calls is a pass. Passes run at once, on any worker and on the caller, in the
 * floating-point mode of the caller. A worker serves no actor while it is in a pass, and so not in
 * the loops and forks inside one either.
 *
 * A pass belongs to no actor. It may send, spawn, reply and run loops. It is a panic to ask, await,
 * block on a future, quit, allocate in a region, or keep a list, a dict or an Rc; and, where sends
 * are gathered, to call a port or make a send that may be refused or wait. A pass must not wait for
 * another, nor be left by longjmp, an exception or its thread's exit.
 *
 * Threads:   any, also in a behaviour, an init, a finalizer or a pass. A loop holds its runtime
 *            open. It needs no worker, but panics once the default runtime has stopped, and on a
 *            runtime that a fork has left behind.
 * Ownership: what a pass makes is let go when its function returns. What it binds with noh_let or
 *            overwrites with noh_set lasts as long as the caller's step, or if that has ended, the
 *            loop.
 * Errors:    noh_fail in a pass abandons it, and skips that loop's pieces that have not begun. The
 *            other passes, with their inner loops, run to their end, and what was gathered is sent.
 *            Then the caller fails with that reason, or one of several. A plain thread panics. */
#ifndef NOH_LOOP_H
#define NOH_LOOP_H

#include "future.h"

NOH_EXTERN_C_BEGIN_

/* Handles the indices from `lo` to `hi`, of which there is at least one. */
typedef void noh_par_piece(size_t lo, size_t hi, void *data);

/* Calls `piece` on parts of the range, none longer than `grain`. A grain of 0 is about an eighth of
 * a worker's share, and at least 128.
 *
 * Order: sends are made at once, unless a loop around this one gathers them. */
NOH_API void noh_par_range(size_t lo, size_t hi, size_t grain, noh_par_piece *piece, void *data);

/* As noh_par_range with a grain of 0, so 128 indices or fewer run on the caller alone. A worker may
 * take a piece in several shorter calls, and look for actors in between.
 *
 * Order: sends and replies are gathered, also from inner loops and from the inits of actors that a
 *        pass spawns. They are made in index order when the outermost loop that gathers ends. What
 *        such an actor sends after its init, and what a noh_par_then sends, can overtake them. */
NOH_API void noh_par_each(size_t lo, size_t hi, noh_par_piece *piece, void *data);

/* Calls both functions, at once if a thread is free and has nothing larger to take. In a pass they
 * get the floating-point mode that the pass was given.
 *
 * Order: as for noh_par_range over two indices. */
NOH_API void noh_par_fork(void (*first)(void *data), void *first_data, void (*second)(void *data),
                          void *second_data);

/* Adds the indices from `lo` to `hi`, in order, to *total. */
typedef void noh_par_adder(size_t lo, size_t hi, void *data, void *total);

/* Joins *right, which is of later indices, to *left. */
typedef void noh_par_joiner(void *left, const void *right, void *data);

/* Reduces the range to *total, which on entry holds the identity of `join`. It is `size` bytes of
 * plain data that need no more than NOH_MAX_ALIGN.
 *
 * The range is cut into runs of 128 indices, or of the least power of two that makes at most 1024
 * runs. One thread at a time adds to a run. Neighbours are joined in pairs, level by level, and an
 * odd last one moves up as it is. So the result depends on no schedule. A run may be added in
 * several calls, whose bounds follow from the range's length, and may change in later versions.
 *
 * Order: sends are gathered, as by noh_par_each. */
NOH_API void noh_par_fold(size_t lo, size_t hi, noh_par_adder *add, noh_par_joiner *join,
                          void *data, void *total, size_t size);

/* The sum of `count` numbers, with the same bits on any processor and any number of workers.
 *
 * Each block of 4096 numbers is dealt to 16 lanes, or 32 for floats, which start at +0 and add in
 * order. The upper half of the lanes is added to the lower half until one is left. The blocks' sums
 * are joined as the runs of a fold are. Every NaN comes out as the NAN of <math.h>. */
NOH_API double noh_par_sum(const double *items, size_t count);
NOH_API float noh_par_sumf(const float *items, size_t count);

/* Gives the lowest index from `lo` to `hi` that matches, or else `hi`. */
typedef size_t noh_par_finder(size_t lo, size_t hi, void *data);

/* The lowest index that matches, or else `hi`. The range is searched from below, and only a little
 * past the match, by an amount that varies. So `find` should have no effects. 128 indices or fewer
 * are searched by the caller alone. */
NOH_API size_t noh_par_find(size_t lo, size_t hi, noh_par_finder *find, void *data);

/* The flags of a noh_par_loop. */
enum {
  NOH_PAR_LOOP_EACH = 1 /* as noh_par_each, and `grain` is not read; else as noh_par_range */
};

/* A loop that outlasts the call that starts it. Set fields by name, and leave the rest zero. */
typedef struct noh_par_loop {
  size_t lo;
  size_t hi;
  size_t grain;
  noh_par_piece *piece;
  void *data;
  /* If set, *data is a struct of this type, with nothing unshareable in it. The loop uses a copy,
   * and keeps the counted values in it until it has ended. A raw pointer must last as long: in a
   * behaviour, one to a local variable is a panic. */
  const noh_type *type;
  uint64_t flags;
  uint64_t reserved[3];
} noh_par_loop;

/* The completion of a noh_par_then. `status` is NOH_OK, or NOH_FAILED if a pass failed; later
 * versions may add others. `reason` says why in words, or is "", and lasts for the call. */
typedef void noh_par_done(noh_status status, const char *reason, void *data);

/* Starts the loop and returns at once. After the last piece, a worker calls `done` once, as a pass.
 * `data` and `type` are for `done`, and are as in noh_par_loop. The runtime is not idle until then.
 * In a finalizer at shutdown, when the workers have gone, all of this happens inside the call.
 *
 * Errors: a failure of a pass or of `done` has no owner, so it is logged. A stopped runtime, or a
 *         collected reference in either type, is a panic. */
NOH_API void noh_par_then(const noh_par_loop *loop, noh_par_done *done, void *data,
                          const noh_type *type);

/* A future, with no value, of a loop that begins when the running step ends. From then until its
 * last piece the actor holds no worker, but is shut: it begins and resumes nothing, takes in no
 * timeout, is not collected and does not end. Its mailbox goes on accepting.
 *
 * Threads: only a behaviour or an async helper.
 * Errors:  NOH_FAILED, with the reason, if a pass failed. The loop never begins if the step cancels
 *          the future or ends the actor. */
NOH_API noh_future *noh_par_after_step(const noh_par_loop *loop);

NOH_EXTERN_C_END_

#endif
