/* Plain layer: parallel loops, on the workers of the calling thread's current runtime.
 *
 * A loop covers the indices from `lo` up to but not including `hi`, and is empty unless lo < hi.
 * Unless it says otherwise, each function here returns when all of its work is done. Meanwhile the
 * caller works on that loop and the loops inside it, and on nothing else.
 *
 * The code that a loop calls is a pass. Passes run at once, on any worker and on the caller, in the
 * floating-point mode of the caller. A pass belongs to no actor: it may send, spawn, reply and run
 * loops, but to ask, await, block on a future or allocate in a region is a panic. It must not wait
 * for another pass. What it borrows is let go when its function returns.
 *
 * Threads: any, also in a behaviour, an init, a finalizer or a pass.
 * Errors:  noh_fail in a pass abandons it and skips the pieces not yet begun. When the others have
 *          ended, the caller fails with that reason, or with one of several. A plain thread panics.
 */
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

/* As noh_par_range with a grain of 0. A worker that has actors to serve may take a piece in several
 * shorter calls.
 *
 * Order: sends and replies are gathered, also from inner loops and from the inits of actors that a
 *        pass spawns. They are made in index order when the outermost loop that gathers ends. */
NOH_API void noh_par_each(size_t lo, size_t hi, noh_par_piece *piece, void *data);

/* Calls both functions, at once if a thread is free. In a pass they get the floating-point mode
 * that the pass was given.
 *
 * Order: as for noh_par_range over two indices. */
NOH_API void noh_par_fork(void (*first)(void *data), void *first_data, void (*second)(void *data),
                          void *second_data);

/* Adds the indices from `lo` to `hi`, in order, to *total. */
typedef void noh_par_adder(size_t lo, size_t hi, void *data, void *total);

/* Joins *right, which is of later indices, to *left. */
typedef void noh_par_joiner(void *left, const void *right, void *data);

/* Reduces the range to *total, which has `size` bytes of plain data and on entry holds the identity
 * of `join`. The calls of `add` and `join` depend on the length of the range alone, and so does the
 * result. It is cut into runs of 128 indices, or of the least power of two that makes at most 1024
 * runs. Neighbours are joined in pairs, level by level, and an odd last one moves up as it is.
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
 * past the match, by an amount that varies. So `find` should have no effects. */
NOH_API size_t noh_par_find(size_t lo, size_t hi, noh_par_finder *find, void *data);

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
  /* If set, *data is a struct of this type. The loop uses a copy, and keeps the counted values in
   * it until it has ended. */
  const noh_type *type;
  uint64_t flags;
  uint64_t reserved[3];
} noh_par_loop;

/* `status` is NOH_OK, or NOH_FAILED if a pass failed. */
typedef void noh_par_done(noh_status status, void *data);

/* Starts the loop and returns at once. After the last piece, a worker calls `done` once, as a pass.
 * `data` and `type` are for `done`, and are as in noh_par_loop. The runtime is not idle until then.
 *
 * Errors: a failure of a pass or of `done` has no owner, so it is logged. A stopped runtime is a
 *         panic. */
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
