/* Finding a step that hogs its worker. The watchdog keeps the time, so no step reads a clock. */
#include "inspect/observer.h"

#include <inttypes.h>
#include <stdio.h>

enum { LOOKS_IN_A_LIMIT = 4, MILLISECOND = 1000 * 1000 };

/* Writes what the worker runs, if that is due to be logged. */
static bool is_overdue(struct lane *lane, uint64_t now, uint64_t limit, char *text, size_t size) {
  const struct span *span = lane_pin(lane);
  if (!span)
    return false;
  if (lane->spans != lane->seen_spans) {
    lane->seen_spans = lane->spans;
    lane->seen_since = noh__os_now(); /* `now` may lie before the span began */
    lane->patience = limit;
  }
  bool overdue = now > lane->seen_since && now - lane->seen_since >= lane->patience;
  if (overdue) {
    char actor[200];
    char doing[200];
    noh__actor_describe(span->actor, actor, sizeof actor);
    noh__span_describe(span, doing, sizeof doing);
    (void)snprintf(text, size, "%s, in %s", actor, doing);
    lane->patience = 2 * (now - lane->seen_since);
  }
  lock_give(&lane->pin);
  return overdue;
}

uint64_t noh__watchdog_look(noh_runtime *runtime) {
  struct observer *observer = runtime->observer;
  uint64_t limit = (uint64_t)runtime->options.watchdog;
  uint64_t now = noh__os_now();
  for (unsigned i = 0; i < runtime->sched.count; i++) {
    struct lane *lane = &observer->lanes[i];
    char hog[420];
    lock_take(&observer->looking);
    bool overdue = is_overdue(lane, now, limit, hog, sizeof hog);
    lock_give(&observer->looking);
    if (overdue)
      noh__log(&runtime->options, "watchdog: %s, has kept worker %u for %" PRIu64 " ms", hog, i,
               (now - lane->seen_since) / MILLISECOND);
  }
  uint64_t pause = limit / LOOKS_IN_A_LIMIT;
  return now + (pause > MILLISECOND ? pause : MILLISECOND);
}
