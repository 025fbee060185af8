/* A round from its start to its audit. */
#include "agent.h"

#include "value/buffer.h"

#include <noh/io.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct plan plan;
noh_runtime *stages[STAGES];
bool (*fault_was_injected)(void);

bool excuse(void) {
  if (!fault_was_injected || !fault_was_injected())
    return false;
  count(CLEAN_ERRORS);
  return true;
}

void check_log_line(const char *line, void *unused) {
  (void)unused;
  if (strstr(line, BAD_LUCK) || take_dump_notice(line))
    return;
  fprintf(stderr, "%s\n", line);
  if (!excuse())
    REPORT("the log has a line that no deed explains");
}

/* The variable is changed in place, since other threads may be searching the environment. */
static void set_tracing(bool on) {
  static char variable[] = "NOH_TRACE=/dev/null";
  variable[strlen("NOH_TRACE=")] = on ? '/' : '\0';
  if (!getenv("NOH_TRACE"))
    putenv(variable);
}

static bool open_stages(void) {
  bool opened = true;
  watchdog_leash(true);
  for (size_t stage = 0; opened && stage < STAGES; stage++) {
    noh_options options = plan.options[stage];
    options.log = check_log_line;
    options.dump_file = "/dev/null";
    set_tracing(plan.traced && stage == MAIN_STAGE);
    options.wake = options.polled ? wake_host : NULL;
    if (stage == SIDE_STAGE && !plan.has_side)
      continue;
    noh_status status = noh_runtime_create(&options, &stages[stage]);
    opened = status == NOH_OK;
    CHECK(opened || (status == NOH_NO_RESOURCES && excuse()));
  }
  watchdog_leash(false);
  return opened;
}

static uint64_t wait_for_each(size_t stage_count) {
  uint64_t activity = 0;
  for (size_t stage = 0; stage < stage_count; stage++) {
    if (!stages[stage])
      continue;
    noh_runtime_use(stages[stage]);
    noh_wait_until_idle();
    noh_stats stats = noh_get_stats();
    activity += stats.turns + stats.messages + stats.dropped + stats.finalized;
  }
  noh_runtime_use(stages[MAIN_STAGE]);
  return activity;
}

/* One runtime may wake another that was idle, so it goes round until nothing has stirred twice. */
static void settle(size_t stage_count) {
  noh_step_end();
  uint64_t before = 0;
  for (int calm = 0; calm < 2;) {
    uint64_t now = wait_for_each(stage_count);
    calm = now == before ? calm + 1 : 0;
    before = now;
  }
}

/* Relays and the work of errands that timed out are still under way. */
static void end_trees(void) {
  uint64_t dice = plan.seed;
  for (unsigned index = 0; index < plan.agents; index++) {
    if (plan.roles[index].owner != NOBODY)
      continue;
    noh_duration limit = one_in(&dice, 2) ? NOH_FOREVER : moment(&dice);
    CHECK_EQUAL(
        NOH_WAIT(plan.ending == BY_KILL ? NOH_KILL(agents[index]) : NOH_STOP(agents[index], limit)),
        NOH_OK);
    CHECK(!seats[index].alive);
  }
}

static void let_agents_go(void) {
  for (unsigned index = 0; index < plan.agents; index++)
    NOH_DROP(agents[index]);
  noh_step_end();
}

static void perform(void) {
  noh_runtime_use(stages[MAIN_STAGE]);
  if (plan.portable_io)
    noh_io_configure(&(noh_io_options){.portable = true, .blocking_threads = 2});
  clerk_hire();
  nodes_open();
  cast_agents();
  drive();
  if (plan.ending == BY_STOP || plan.ending == BY_KILL)
    end_trees();
  settle(ANNEX); /* its open nodes are never idle */
  nodes_close();
  if (plan.ending != BY_SHUTDOWN)
    let_agents_go();
  clerk_dismiss();
  settle(STAGES);
  if (plan.ending != BY_SHUTDOWN)
    CHECK_EQUAL(counted(ENDED), counted(BORN)); /* none had to wait for the stop */
}

static void add_stats(noh_stats *sum, const noh_stats *stats) {
  sum->messages += stats->messages;
  sum->calls += stats->calls;
  sum->dropped += stats->dropped;
  sum->spawned += stats->spawned;
  sum->finalized += stats->finalized;
  sum->restarts += stats->restarts;
}

static noh_stats close_stages(void) {
  noh_stats sum = {0};
  for (size_t stage = 0; stage < STAGES; stage++) {
    if (!stages[stage])
      continue;
    noh_status status = noh_runtime_stop(stages[stage]);
    noh_stats stats = noh_runtime_get_stats(stages[stage]);
    CHECK_EQUAL(status, stats.failures > 0 ? NOH_FAILED : NOH_OK);
    CHECK_EQUAL(stats.finalized, stats.spawned);
    if (stage != ANNEX)
      add_stats(&sum, &stats);
  }
  noh_runtime_use(NULL);
  let_agents_go();
  watchdog_leash(true);
  for (size_t stage = 0; stage < STAGES; stage++) {
    noh_runtime_destroy(stages[stage]);
    stages[stage] = NULL;
  }
  watchdog_leash(false);
  return sum;
}

/* ThreadSanitizer holds a handler back while its thread sleeps on a futex, as this one will. */
static void leave_children_to_io_threads(void) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, SIGCHLD);
  pthread_sigmask(SIG_BLOCK, &only, NULL);
}

noh_stats play(struct plan next) {
  plan = next;
  books_clear();
  leave_children_to_io_threads();
  noh_gc_set_stress(plan.gc_stress);
  NOH_SET(token, noh_str_new("token"));
  if (open_stages())
    perform();
  noh_stats stats = close_stages();
  books_audit(&stats);
  const struct buffer *held = NOH_TO_POINTER(token);
  /* Relaxed: every other thread has been joined. */
  CHECK_EQUAL(atomic_load_explicit(&held->count, memory_order_relaxed), 1);
  NOH_DROP(token);
  noh_step_end();
  return stats;
}
