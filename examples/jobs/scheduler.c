/* Starts tasks as their needs are met, and owns the runners. */
#include "scheduler.h"
#include "runner.h"

static const char *const verdict_names[VERDICTS] = {"passed", "failed", "stopped", "skipped"};

NOH_STRUCT(Progress, (size_t, unmet), (int, attempts), (Verdict, verdict), (noh_str, why));
NOH_VECTOR(Board, Progress);
NOH_MAP(Runners, size_t, Runner);

/* The tasks in `ready` from `next` on wait for their turn. */
NOH_STATE(Scheduler, (Plan, plan), (Board, board), (Indexes, ready), (size_t, next),
          (Runners, runners), (size_t, most_at_once), (bool, stopping), (Reports_sender, reports));

NOH_INIT(Scheduler, (Plan, plan), (int, most_at_once), (Reports_sender, reports)) {
  NOH_SET(self->plan, plan);
  NOH_SET(self->reports, reports);
  self->most_at_once = (size_t)most_at_once;
  for (size_t i = 0; i < Plan_size(plan); i++) {
    size_t unmet = Indexes_size(Plan_get(plan, i).fields->needs);
    NOH_PUSH(self->board, (Progress){.unmet = unmet, .verdict = SKIPPED});
    if (unmet == 0)
      NOH_PUSH(self->ready, i);
  }
}

NOH_DO(Scheduler, stop) {
  self->stopping = true;
  for (size_t i = 0; i < Runners_size(self->runners); i++)
    Runner_interrupt(Runners_value_at(self->runners, i));
}

static noh_future(Outcome) start_runner(Scheduler_state *self, size_t index) {
  Task task = Plan_get(self->plan, index);
  noh_supervision tolerate = {.policy = NOH_TOLERATE, .quiet = true};
  Runner runner = NOH_SPAWN(Runner,
                            &(noh_spawn_options){.owner = self,
                                                 .supervision = &tolerate,
                                                 .name = noh_str_data(task.fields->name)},
                            task);
  NOH_SET(NOH_EDIT(self->runners, (index)), runner);
  NOH_EDIT(self->board, (index), attempts) += 1;
  return Runner_run(runner);
}

/* Records an attempt. A failed task goes to the back of the queue while it has retries left. */
static void record(Scheduler_state *self, size_t index, Outcome outcome) {
  Task task = Plan_get(self->plan, index);
  NOH_REMOVE(self->runners, index);
  NOH_EDIT(self->board, (index), verdict) = outcome.verdict;
  NOH_SET(NOH_EDIT(self->board, (index), why), outcome.why);
  if (outcome.verdict == FAILED && Board_get(self->board, index).attempts <= task.fields->retries)
    NOH_PUSH(self->ready, index);
  for (size_t i = 0; outcome.verdict == PASSED && i < Indexes_size(task.fields->needed_by); i++) {
    size_t dependant = Indexes_get(task.fields->needed_by, i);
    if (--NOH_EDIT(self->board, (dependant), unmet) == 0)
      NOH_PUSH(self->ready, dependant);
  }
}

static void append_verdict(noh_str *text, Scheduler_state *self, size_t index) {
  Task task = Plan_get(self->plan, index);
  Progress progress = Board_get(self->board, index);
  noh_str_append_format(text, "%s %s", noh_str_data(task.fields->name),
                        verdict_names[progress.verdict]);
  if (progress.attempts > 1 || (progress.verdict == FAILED && task.fields->retries > 0))
    noh_str_append_format(text, " on attempt %d of %d", progress.attempts,
                          task.fields->retries + 1);
  if (noh_str_size(progress.why) > 0)
    noh_str_append_format(text, ": %s", noh_str_data(progress.why));
  for (size_t i = 0; i < Indexes_size(task.fields->needs); i++) {
    size_t need = Indexes_get(task.fields->needs, i);
    if (Board_get(self->board, need).verdict != PASSED) {
      noh_str_append_format(text, ": it needs %s",
                            noh_str_data(Plan_get(self->plan, need).fields->name));
      break;
    }
  }
  noh_str_append(text, "\n", 1);
}

static noh_bytes report(Scheduler_state *self, size_t index, Outcome outcome) {
  const char *output = (const char *)noh_bytes_data(outcome.output);
  size_t size = noh_bytes_size(outcome.output);
  noh_str *text = NOH_SLOT(noh_str);
  noh_str_append_format(text, "== ");
  append_verdict(text, self, index);
  noh_str_append(text, output, size);
  if (size > 0 && output[size - 1] != '\n')
    noh_str_append(text, "\n", 1);
  if (outcome.lost > 0)
    noh_str_append_format(text, "[%ju more bytes, past the limit of %d MiB]\n",
                          (uintmax_t)outcome.lost, MAX_OUTPUT_MIB);
  return noh_str_bytes(*text);
}

static size_t count(Board board, Verdict verdict) {
  size_t tasks = 0;
  for (size_t i = 0; i < Board_size(board); i++)
    tasks += Board_get(board, i).verdict == verdict;
  return tasks;
}

static noh_bytes summary(Scheduler_state *self) {
  noh_str *text = NOH_SLOT(noh_str);
  noh_str_append_format(text, "== summary:");
  for (Verdict verdict = 0; verdict < VERDICTS; verdict++)
    noh_str_append_format(text, " %zu %s%s", count(self->board, verdict), verdict_names[verdict],
                          verdict + 1 < VERDICTS ? "," : "\n");
  for (size_t i = 0; i < Board_size(self->board); i++)
    if (Board_get(self->board, i).verdict != PASSED)
      append_verdict(text, self, i);
  return noh_str_bytes(*text);
}

/* Runs a task once, and reports it. A slow reader of the reports thus holds back new tasks. */
NOH_ASYNC(Scheduler, void, attempt, (size_t, index)) {
  NOH_BEGIN(f, (noh_status, status), (Outcome, outcome));
  NOH_TRY_AWAIT(f->status, f->outcome, start_runner(self, index));
  if (f->status != NOH_OK) /* the runner failed, as it does if no process can be started */
    NOH_SET(f->outcome,
            (Outcome){.verdict = FAILED, .why = noh_str_new(noh_future_reason(noh_awaited()))});
  record(self, index, f->outcome);
  NOH_TRY_AWAIT(f->status, Reports_put(self->reports, report(self, index, f->outcome)));
  NOH_END;
}

NOH_ASK(Scheduler, bool, run) {
  NOH_BEGIN(f, (noh_group(void), attempts), (noh_status, status));
  NOH_SET(f->attempts, NOH_GROUP_NEW(void));
  for (;;) {
    while (!self->stopping && self->next < Indexes_size(self->ready) &&
           NOH_GROUP_SIZE(f->attempts) < self->most_at_once)
      NOH_GROUP_ADD(f->attempts, Scheduler_attempt(self, Indexes_get(self->ready, self->next++)));
    if (NOH_GROUP_SIZE(f->attempts) == 0)
      break;
    NOH_AWAIT(NOH_GROUP_NEXT(f->attempts));
  }
  NOH_TRY_AWAIT(f->status, Reports_put(self->reports, summary(self)));
  Reports_close(self->reports);
  NOH_END;
  return count(self->board, PASSED) == Plan_size(self->plan);
}
