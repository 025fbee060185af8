/* The report of who waits for whom, in a runtime where nothing can move. */
#include "inspect/waits.h"

#include <stdlib.h>

static void log_wait(const struct survey *survey, const noh_actor *actor,
                     const struct record *record) {
  char waiter[200];
  noh__actor_describe(actor, waiter, sizeof waiter);
  struct wait wait = noh__wait_of(survey, actor, record);
  noh__log(&actor->runtime->options, "deadlock: %s, in %s at %s:%u, waits for %s", waiter,
           record->message->behaviour->args.name, record->site->file, record->site->line,
           wait.words);
}

size_t noh__report_waits(noh_runtime *runtime, const struct census *census) {
  bool may_be_woken = noh__sched_waits(&runtime->sched, WAIT_FOREGROUND) != 0 ||
                      noh__sched_waits(&runtime->sched, WAIT_BACKGROUND) != 0;
  struct survey survey = {0};
  size_t waiting = 0;
  for (size_t i = 0; i < census->count; i++) {
    const noh_actor *actor = census->actors[i];
    for (const struct record *record = actor->records; record; record = record->next) {
      if (noh__record_is_idle(actor, record))
        continue;
      if (!survey.chains.possessions)
        survey.chains = noh__chains_take(census);
      if (!(may_be_woken && noh__chains_lead_outside(&survey.chains, record)) &&
          ++waiting <= MAX_REPORT_LINES)
        log_wait(&survey, actor, record);
    }
  }
  free(survey.chains.possessions);
  if (waiting > MAX_REPORT_LINES)
    noh__log(&runtime->options, "deadlock: and %zu more behaviours wait",
             waiting - MAX_REPORT_LINES);
  return waiting;
}

void noh__report_thread_wait(noh_runtime *runtime, const struct census *census,
                             const noh_future *future) {
  struct survey survey = {.chains = noh__chains_take(census)};
  struct wait wait = noh__wait_for(&survey, future);
  noh__log(&runtime->options, "deadlock: the last plain thread waits for %s", wait.words);
  free(survey.chains.possessions);
}
