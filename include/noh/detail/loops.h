/* Generates parallel loops. Each has an id, which is the user's name for it:
 *
 *   <id>                  fills a record with the captures, and hands it to the plain layer
 *   noh_run_<id>_         what the plain layer calls: the loop over a piece, around the body
 *   noh_body_<id>_        the user's code. Its head comes last, for the user's braces to follow.
 *   NOH_PAR_*_named_<id>  packs a call for a statement to make later. The statement pastes the
 *                         prefix on, so a wrong kind of name is reported under words that explain.
 */
#ifndef NOH_DETAIL_LOOPS_H
#define NOH_DETAIL_LOOPS_H

#include "../loop.h"
#include "parameters.h"

/* It expands `id`, before NOH_PARSE_ pastes that. */
#define NOH_PARSE_CAPTURES_(id, ...) NOH_PARSE_(id, __VA_ARGS__)

#define NOH_CAPTURES_(id, fields)                           \
  NOH_DESCRIBE_FIELDS_(id, #id, NOH_RULE_CAPTURED_, fields) \
  NOH_ARGUMENT_RECORD_(id, fields)

/* Statements that declare the record noh_args_, filled from the parameters. */
#define NOH_CAPTURE_(id, fields)                          \
  __extension__ struct NOH_OWN_(args, id) noh_args_ = {}; \
  NOH_PACK_(&noh_args_, fields)

/* Declares noh_args_ as a copy of the record, which the body's stores cannot be taken to change. */
#define NOH_UNCAPTURE_(id) \
  const struct NOH_OWN_(args, id) noh_args_ NOH_UNUSED_ = *(struct NOH_OWN_(args, id) *)noh_data_;

/* `leading` is the parameters before the captures, in parentheses. */
#define NOH_PASS_HEAD_(R, id, leading, fields)                           \
  __attribute__((__always_inline__)) static inline R NOH_OWN_(body, id)( \
      NOH_OPEN_ leading NOH_PARAMETERS_(const, fields))
#define NOH_INDEX_(i) (const size_t i NOH_UNUSED_)
#define NOH_PASS_(id, index, fields) NOH_OWN_(body, id)(index NOH_UNPACK_(&noh_args_, fields))

/* It has no storage class, so that a `static` prototype before it decides the linkage. */
#define NOH_LOOP_HEAD_(R, id, leading, fields)                   \
  NOH_UNUSED_ R id(NOH_OPEN_ leading NOH_PARAMETERS_(, fields)); \
  R id(NOH_OPEN_ leading NOH_PARAMETERS_(, fields))

#define NOH_BOUNDS_ size_t noh_lo_, size_t noh_hi_

/* Defines `packer`, which gives the captures beside a `head`. The length of `traits` tells their
 * traits to loop_calls.h at compile time. */
#define NOH_PACKER_(id, packer, parameters, Head, fields, ...)                              \
  __extension__ struct NOH_OWN_(packed, id) {                                               \
    __typeof__(Head) head;                                                                  \
    char (*traits)[1 + NOH_OWN_(traits, id)];                                               \
    const noh_type *type;                                                                   \
    struct NOH_OWN_(args, id) args;                                                         \
  };                                                                                        \
  NOH_UNUSED_ static inline struct NOH_OWN_(packed, id) packer parameters {                 \
    static const noh_type noh_type_ = NOH_RECORD_TYPE_(id, struct NOH_OWN_(args, id), #id); \
    NOH_CAPTURE_(id, fields)                                                                \
    return (struct NOH_OWN_(packed, id)){__VA_ARGS__, NULL, &noh_type_, noh_args_};         \
  }

#define NOH_LOOP_PACKER_(id, leading, fields, setting)                                             \
  NOH_PACKER_(id, NOH_PAR_RANGE_or_EACH_named_##id, (NOH_OPEN_ leading NOH_PARAMETERS_(, fields)), \
              noh_par_loop, fields,                                                                \
              {.lo = noh_lo_, .hi = noh_hi_, .piece = NOH_OWN_(run, id), setting})

#define NOH_DEFINE_RANGE_(id, lo, hi, fields)                                         \
  NOH_CAPTURES_(id, fields)                                                           \
  NOH_RANGE_HEAD_(id, lo, hi, fields);                                                \
  static void NOH_OWN_(run, id)(NOH_BOUNDS_, void *noh_data_) {                       \
    NOH_UNCAPTURE_(id)                                                                \
    NOH_OWN_(body, id)(noh_lo_, noh_hi_ NOH_UNPACK_(&noh_args_, fields));             \
  }                                                                                   \
  NOH_LOOP_HEAD_(void, id, (NOH_BOUNDS_, size_t noh_grain_), fields) {                \
    NOH_CAPTURE_(id, fields)                                                          \
    noh_par_range(noh_lo_, noh_hi_, noh_grain_, NOH_OWN_(run, id), &noh_args_);       \
  }                                                                                   \
  NOH_LOOP_PACKER_(id, (NOH_BOUNDS_, size_t noh_grain_), fields, .grain = noh_grain_) \
  NOH_RANGE_HEAD_(id, lo, hi, fields)
#define NOH_RANGE_HEAD_(id, lo, hi, fields) \
  NOH_PASS_HEAD_(void, id, (const size_t lo NOH_UNUSED_, const size_t hi NOH_UNUSED_), fields)

/* Defines noh_blocks_<id>_, which runs LOOP over whole blocks and gives where it stopped. It is
 * compiled a second time for AVX2, and chosen as it runs. That set has no fused multiply-add, so
 * both give the same bits. */
// clang-format off
#define NOH_BLOCKS_AS_(name, id, LOOP, fields) \
  static inline size_t name(NOH_BOUNDS_, void *noh_data_) { NOH_UNCAPTURE_(id) LOOP(id, fields) }

#if defined(__x86_64__) && defined(__OPTIMIZE__) && !defined(__OPTIMIZE_SIZE__) && \
    !defined(__AVX2__)
#define NOH_BLOCKS_(id, LOOP, fields)                                                      \
  NOH_BLOCKS_AS_(NOH_OWN_(narrow, id), id, LOOP, fields)                                   \
  __attribute__((__target__("avx2"))) NOH_BLOCKS_AS_(NOH_OWN_(wide, id), id, LOOP, fields) \
  static inline size_t NOH_OWN_(blocks, id)(NOH_BOUNDS_, void *noh_data_) {                \
    return __builtin_cpu_supports("avx2")                                                  \
               ? NOH_OWN_(wide, id)(noh_lo_, noh_hi_, noh_data_)                           \
               : NOH_OWN_(narrow, id)(noh_lo_, noh_hi_, noh_data_);                        \
  }
#else
#define NOH_BLOCKS_(id, LOOP, fields) NOH_BLOCKS_AS_(NOH_OWN_(blocks, id), id, LOOP, fields)
#endif
// clang-format on

/* At -O2 gcc vectorizes a loop only if its length is known to fill whole vectors, and its rounds
 * to be independent. It does not unroll one unasked, and a short loop that happens to straddle a
 * cache line runs at half the speed. */
#define NOH_EACH_BLOCK_ 32
#ifdef __clang__
#define NOH_INDEPENDENT_
#define NOH_UNROLLED_
#else
#define NOH_INDEPENDENT_ NOH_PRAGMA_(GCC ivdep)
#define NOH_UNROLLED_ NOH_PRAGMA_(GCC unroll 4)
#endif

// clang-format off
#define NOH_EACH_BLOCKS_(id, fields)                                         \
  for (; noh_hi_ - noh_lo_ >= NOH_EACH_BLOCK_; noh_lo_ += NOH_EACH_BLOCK_) { \
    NOH_INDEPENDENT_ NOH_UNROLLED_                                           \
    for (size_t noh_k_ = 0; noh_k_ < NOH_EACH_BLOCK_; noh_k_++)              \
      NOH_PASS_(id, noh_lo_ + noh_k_, fields);                               \
  }                                                                          \
  return noh_lo_;
// clang-format on

#define NOH_DEFINE_EACH_(id, i, fields)                                   \
  NOH_CAPTURES_(id, fields)                                               \
  NOH_PASS_HEAD_(void, id, NOH_INDEX_(i), fields);                        \
  NOH_BLOCKS_(id, NOH_EACH_BLOCKS_, fields)                               \
  static void NOH_OWN_(run, id)(NOH_BOUNDS_, void *noh_data_) {           \
    noh_lo_ = NOH_OWN_(blocks, id)(noh_lo_, noh_hi_, noh_data_);          \
    NOH_UNCAPTURE_(id)                                                    \
    for (; noh_lo_ < noh_hi_; noh_lo_++)                                  \
      NOH_PASS_(id, noh_lo_, fields);                                     \
  }                                                                       \
  NOH_LOOP_HEAD_(void, id, (NOH_BOUNDS_), fields) {                       \
    NOH_CAPTURE_(id, fields)                                              \
    noh_par_each(noh_lo_, noh_hi_, NOH_OWN_(run, id), &noh_args_);        \
  }                                                                       \
  NOH_LOOP_PACKER_(id, (NOH_BOUNDS_), fields, .flags = NOH_PAR_LOOP_EACH) \
  NOH_PASS_HEAD_(void, id, NOH_INDEX_(i), fields)

/* Values are moved by memcpy, so that a counted T draws the one error that says why. */
#define NOH_DEFINE_FOLD_(T, id, identity, join, i, fields)                                   \
  NOH_CAPTURES_(id, fields)                                                                  \
  NOH_DESCRIBE_(total_##id, T)                                                               \
  NOH_RULE_CAPTURED_(total_##id, 0, #id ": the result")                                      \
  NOH_REQUIRE_(!NOH_IS_(COUNTED, total_##id) || NOH_IS_(UNSHAREABLE, total_##id),            \
               #id ": the result is or holds a counted value, but a fold takes plain data"); \
  NOH_DEFINE_FOLD_OF_(NOH_OWN_(value, total_##id), id, identity, join, i, fields)
#define NOH_DEFINE_FOLD_OF_(T, id, identity, join, i, fields)                                      \
  NOH_PASS_HEAD_(T, id, NOH_INDEX_(i), fields);                                                    \
  __attribute__((__always_inline__)) static inline void NOH_OWN_(join, id)(                        \
      void *noh_left_, const void *noh_right_, void *noh_data_ NOH_UNUSED_) {                      \
    const T noh_a_ = *(T *)noh_left_, noh_b_ = *(const T *)noh_right_;                             \
    const T noh_joined_ = join(noh_a_, noh_b_);                                                    \
    __builtin_memcpy(noh_left_, &noh_joined_, sizeof(T));                                          \
  }                                                                                                \
  static void NOH_OWN_(run, id)(NOH_BOUNDS_, void *noh_data_, void *noh_total_) {                  \
    NOH_UNCAPTURE_(id)                                                                             \
    T noh_so_far_ = *(T *)noh_total_;                                                              \
    for (; noh_lo_ < noh_hi_; noh_lo_++) {                                                         \
      const T noh_item_ = NOH_PASS_(id, noh_lo_, fields);                                          \
      NOH_OWN_(join, id)(&noh_so_far_, &noh_item_, NULL);                                          \
    }                                                                                              \
    __builtin_memcpy(noh_total_, &noh_so_far_, sizeof(T));                                         \
  }                                                                                                \
  NOH_LOOP_HEAD_(T, id, (NOH_BOUNDS_), fields) {                                                   \
    NOH_CAPTURE_(id, fields)                                                                       \
    T noh_total_ = identity;                                                                       \
    noh_par_fold(noh_lo_, noh_hi_, NOH_OWN_(run, id), NOH_OWN_(join, id), &noh_args_, &noh_total_, \
                 sizeof(T));                                                                       \
    return noh_total_;                                                                             \
  }                                                                                                \
  NOH_PASS_HEAD_(T, id, NOH_INDEX_(i), fields)

/* A block is tested whole and with no branch, so that it can be vectorized, and its two halves side
 * by side, so that additions do not wait for each other. Only a block with a match is then
 * searched. A slow body gets pieces that are shorter than a block. */
#define NOH_FIND_BLOCK_ 128

#define NOH_FIND_BLOCKS_(id, fields)                                                        \
  for (; noh_hi_ - noh_lo_ >= NOH_FIND_BLOCK_; noh_lo_ += NOH_FIND_BLOCK_) {                \
    unsigned noh_matches_ = 0;                                                              \
    NOH_UNROLLED_                                                                           \
    for (size_t noh_k_ = 0; noh_k_ < NOH_FIND_BLOCK_ / 2; noh_k_++) {                       \
      const bool noh_early_ = NOH_PASS_(id, noh_lo_ + noh_k_, fields);                      \
      const bool noh_late_ = NOH_PASS_(id, noh_lo_ + noh_k_ + NOH_FIND_BLOCK_ / 2, fields); \
      noh_matches_ += (unsigned)noh_early_ | (unsigned)noh_late_;                           \
    }                                                                                       \
    if (noh_matches_ > 0)                                                                   \
      break;                                                                                \
  }                                                                                         \
  return noh_lo_;

#define NOH_DEFINE_FIND_(id, i, fields)                                   \
  NOH_CAPTURES_(id, fields)                                               \
  NOH_PASS_HEAD_(bool, id, NOH_INDEX_(i), fields);                        \
  NOH_BLOCKS_(id, NOH_FIND_BLOCKS_, fields)                               \
  static size_t NOH_OWN_(run, id)(NOH_BOUNDS_, void *noh_data_) {         \
    noh_lo_ = NOH_OWN_(blocks, id)(noh_lo_, noh_hi_, noh_data_);          \
    NOH_UNCAPTURE_(id)                                                    \
    while (noh_lo_ < noh_hi_ && !NOH_PASS_(id, noh_lo_, fields))          \
      noh_lo_++;                                                          \
    return noh_lo_;                                                       \
  }                                                                       \
  NOH_LOOP_HEAD_(size_t, id, (NOH_BOUNDS_), fields) {                     \
    NOH_CAPTURE_(id, fields)                                              \
    return noh_par_find(noh_lo_, noh_hi_, NOH_OWN_(run, id), &noh_args_); \
  }                                                                       \
  NOH_PASS_HEAD_(bool, id, NOH_INDEX_(i), fields)

#define NOH_DEFINE_CALL_(id, fields) NOH_DEFINE_NAMED_CALL_(id, fields)
#define NOH_DEFINE_NAMED_CALL_(id, fields)                                                   \
  NOH_CAPTURES_(id, fields)                                                                  \
  NOH_CALL_HEAD_(id, fields);                                                                \
  static void NOH_OWN_(run, id)(void *noh_data_) {                                           \
    NOH_UNCAPTURE_(id)                                                                       \
    NOH_PASS_(id, 0, fields);                                                                \
  }                                                                                          \
  NOH_UNUSED_ void id(NOH_ONLY_PARAMETERS_(fields));                                         \
  void id(NOH_ONLY_PARAMETERS_(fields)) {                                                    \
    NOH_CAPTURE_(id, fields)                                                                 \
    NOH_OWN_(run, id)(&noh_args_);                                                           \
  }                                                                                          \
  NOH_PACKER_(id, NOH_PAR_CALL_named_##id, (NOH_ONLY_PARAMETERS_(fields)), void (*)(void *), \
              fields, NOH_OWN_(run, id))                                                     \
  NOH_CALL_HEAD_(id, fields)
#define NOH_CALL_HEAD_(id, fields) NOH_PASS_HEAD_(void, id, NOH_INDEX_(noh_none_), fields)

#define NOH_DEFINE_DONE_(id, status, reason, fields)                                               \
  NOH_CAPTURES_(id, fields)                                                                        \
  NOH_DONE_HEAD_(id, status, reason, fields);                                                      \
  static void NOH_OWN_(run, id)(noh_status noh_status_, const char *noh_reason_,                   \
                                void *noh_data_) {                                                 \
    NOH_UNCAPTURE_(id)                                                                             \
    NOH_OWN_(body, id)(noh_status_, noh_reason_ NOH_UNPACK_(&noh_args_, fields));                  \
  }                                                                                                \
  NOH_PACKER_(id, NOH_PAR_DONE_named_##id, (NOH_ONLY_PARAMETERS_(fields)), noh_par_done *, fields, \
              NOH_OWN_(run, id))                                                                   \
  NOH_DONE_HEAD_(id, status, reason, fields)
#define NOH_DONE_HEAD_(id, status, reason, fields)                                            \
  NOH_PASS_HEAD_(void, id,                                                                    \
                 (const noh_status status NOH_UNUSED_, const char *const reason NOH_UNUSED_), \
                 fields)

#endif
