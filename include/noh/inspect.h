/* Looking into a program while it runs. The watchdog and the other switches are in noh_options.
 *
 * Each function here takes a runtime, or NULL for the current one.
 *
 * Threads:   any, also in a behaviour.
 * Ownership: results are borrowed. */
#ifndef NOH_INSPECT_H
#define NOH_INSPECT_H

#include "runtime.h"
#include "str.h"

NOH_EXTERN_C_BEGIN_

/* The forms in which noh_dump writes. */
typedef enum noh_dump_format { NOH_DUMP_TEXT = 0, NOH_DUMP_JSON = 1 } noh_dump_format;

/* Describes each living actor: its type, name, owner, backlog, heap and timers, and where each
 * parked behaviour waits, and for what. The text is for people, and may change. The JSON is laid
 * down in docs/inspection.md. A runtime that is not running has no actors.
 *
 * The workers pause meanwhile. One that is stuck in a step delays the dump by 100 ms, and less is
 * then known of its actor. Only its own thread may dump a simulated runtime. */
NOH_API noh_str noh_dump(noh_runtime *runtime, noh_dump_format format);

/* What the actors of one type have done so far. Types of the same name count as one. */
typedef struct noh_type_stats {
  const char *type;     /* its name, borrowed */
  uint64_t spawned;     /* actors made */
  uint64_t alive;       /* of those, now */
  uint64_t failures;    /* owned or not */
  uint64_t messages;    /* behaviours begun */
  uint64_t dropped;     /* messages never begun */
  uint64_t backlog;     /* messages sent that have yet to begin, now */
  uint64_t collections; /* of their regions */
  noh_duration busy;    /* in steps and finalizers that have ended, by the clock */
  noh_duration longest_step;
  noh_duration collecting;
  uint64_t reserved[13];
} noh_type_stats;

/* Stores at most `capacity` types, in the order of their names, and returns how many there are.
 * There are none unless noh_options.type_stats is on. No actor is paused. */
NOH_API size_t noh_get_type_stats(noh_runtime *runtime, noh_type_stats *stats, size_t capacity);

/* The runtime's noh_stats and noh_type_stats in Prometheus's text format, version 0.0.4. Empty if
 * the default runtime is meant and is not running. */
NOH_API noh_str noh_metrics(noh_runtime *runtime);

NOH_EXTERN_C_END_

#endif
