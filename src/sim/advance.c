/* Running agents one action at a time, and moving the virtual clock. */
#include "sim/sim.h"
#include "sim/simulator.h"

#include "base/hooks.h"
#include "mem/pool.h"
#include "sched/internal.h"

/* How often an idle simulator looks for what another thread has done. */
#define NAP ((uint64_t)NOH_MS(1))

static noh_runtime *runtime_at(const struct simulator *simulator, size_t index) {
  return *deque_at(&simulator->runtimes, index);
}

/* It takes over a hold on the runtime. */
static void add_agent(struct simulator *simulator, struct agent given, uint64_t number) {
  struct agent *agent = pool_alloc(sizeof *agent);
  *agent = given;
  agent->candidate.name = given.runtime->simulated_as << 48 ^ number;
  agent->left = given.runtime->options.batch;
  noh__picker_put(&simulator->picker, &agent->candidate);
}

static void add_actor(struct simulator *simulator, noh_actor *actor) {
  add_agent(simulator, (struct agent){.runtime = actor->runtime, .actor = actor}, actor->number);
}

bool noh__sim_activate(noh_actor *actor) {
  struct simulator *simulator = simulator_here();
  if (!simulator_runs(simulator, actor->runtime))
    return false;
  noh__sim_flush();
  noh__sched_hold(&actor->runtime->sched, actor->runtime->sched.workers);
  add_actor(simulator, actor);
  return true;
}

/* Loops that were started, and actors that another thread has woken. */
static void take_in(struct simulator *simulator, noh_runtime *runtime) {
  struct sched *sched = &runtime->sched;
  struct worker *worker = sched->workers;
  for (struct task task; sched_loose(sched) > 0 && noh__task_take_loose(sched, NULL, &task);) {
    noh__sched_hold(sched, worker);
    add_agent(simulator, (struct agent){.runtime = runtime, .task = task}, ~++simulator->names);
  }
  if (sched_injected(sched) == 0 || !noh__worker_take_injected(worker))
    return;
  while (worker->queue.count > 0)
    add_actor(simulator, deque_take_oldest(&worker->queue));
  worker_set_waiting(worker, 0);
}

static void set_clock(struct simulator *simulator, uint64_t now) {
  atomic_store_explicit(&simulator->seam.now, now, memory_order_relaxed); /* see seam_now */
}

/* Returns when the first one was due, before any fired. */
static uint64_t fire_timers(struct simulator *simulator) {
  uint64_t now = seam_now(&simulator->seam);
  uint64_t due = wheel_due(&simulator->seam.wheel);
  if (due <= now)
    noh__wheel_advance(&simulator->seam.wheel, now);
  for (size_t i = 0; i < simulator->runtimes.count; i++) {
    struct sched *sched = &runtime_at(simulator, i)->sched;
    if (sched_phase(sched) != SCHED_RUNNING)
      continue;
    due = earlier(due, wheel_due(&sched->workers->wheel));
    if (due <= now)
      noh__worker_fire_timers(sched->workers, sched->workers, now);
    take_in(simulator, runtime_at(simulator, i));
  }
  return noh__events_run(simulator) ? earlier(due, now) : due;
}

/* With no timer set, only another thread can end the wait early. */
static void idle(struct simulator *simulator, uint64_t due, uint64_t deadline) {
  uint64_t now = seam_now(&simulator->seam);
  uint64_t until = earlier(due, deadline);
  if (until <= now)
    return;
  simulator->stuck =
      due == OS_NEVER && !simulator_is_open(simulator) && noh__os_thread_count() == 1;
  if (until == OS_NEVER || simulator_is_open(simulator) || (due == OS_NEVER && !simulator->stuck)) {
    until = earlier(until, now + NAP);
    noh__os_sleep(until - now);
  }
  set_clock(simulator, until);
}

/* Others can see that an actor ends, and an exclusive actor's owner can run its steps. See S2. */
static bool is_exposed(const noh_actor *actor) {
  return (actor->flags & (ACTOR_ALIVE | ACTOR_CLOSING | ACTOR_FROZEN | ACTOR_EXCLUSIVE)) !=
         ACTOR_ALIVE;
}

/* An unused actor retires in the step that ends it, or in the next if it has an `extra`. A spawn
 * site gives it one, and must not change the run, so that step follows with no pick. */
static bool is_about_to_retire(noh_actor *actor) {
  if ((actor->flags & (ACTOR_ALIVE | ACTOR_ORPHAN)) != ACTOR_ORPHAN)
    return false;
  noh__sim_flush();
  return mailbox_empty(&actor->mailbox);
}

static void take_step(struct step *step, const void *argument) {
  struct agent *agent = (struct agent *)(uintptr_t)argument;
  struct worker *worker = noh__thread.worker;
  unsigned batch = agent->runtime->options.batch;
  counter_add(&worker->turns, agent->left == batch);
  enum progress progress = noh__turn_advance(step, agent->left == 0);
  if (progress == TURN_GOES_ON && is_about_to_retire(step->actor))
    progress = noh__turn_advance(step, false);
  agent->left = progress != TURN_GOES_ON ? batch : agent->left - (agent->left > 0);
  if (progress == TURN_DONE)
    agent->actor = NULL;
  else if (progress == TURN_GOES_ON)
    noh__chance_of_crash(simulator_here(), step);
}

static void run_actor(struct agent *agent, struct step *step) {
  step->latch = agent->latch;
  if (!noh__step_guard(step, take_step, agent)) {
    noh__actor_end(step, NOH_CAUSE_FAILED);
    agent->left = agent->runtime->options.batch;
  }
  agent->latch = step->latch;
  if (!agent->actor || is_exposed(agent->actor))
    noh__sim_flush();
}

static void run(struct simulator *simulator, struct agent *agent) {
  struct station *station = noh__thread.station;
  struct worker *worker = noh__thread.worker;
  noh__thread.station = agent->runtime->stations;
  noh__thread.worker = noh__thread.station->worker;
  simulator->current = agent;
  struct step step;
  step_enter(&step, agent->actor);
  if (agent->actor) {
    run_actor(agent, &step);
  } else {
    noh__thread.worker->task = agent->task;
    agent->task.job = NULL;
    noh__worker_run_task(noh__thread.worker);
  }
  step_leave(&step);
  region_close_cursor();
  simulator->current = NULL;
  noh__thread.station = station;
  noh__thread.worker = worker;
}

static void act(struct simulator *simulator, struct agent *agent) {
  if (agent->first)
    noh__effect_happen(simulator, agent);
  else if (agent->runtime)
    run(simulator, agent);
  /* Nobody can see a plain actor go idle, so that needs no pick of its own. A trace must not change
   * the run, so an observed actor is plain too. */
  if (!agent->first && agent->actor &&
      (agent->actor->flags & ~(uint32_t)ACTOR_OBSERVED) == ACTOR_ALIVE &&
      mailbox_try_idle(&agent->actor->mailbox, MAILBOX_IDLE))
    agent->actor = NULL;
  if (agent->first || agent->actor) {
    noh__picker_put(&simulator->picker, &agent->candidate);
  } else if (agent->runtime) {
    noh__sched_unhold(&agent->runtime->sched, agent->runtime->sched.workers);
    pool_free(agent, sizeof *agent);
  } else {
    simulator->thread_is_ready = false;
  }
}

void noh__sim_advance(uint64_t deadline) {
  struct simulator *simulator = simulator_here();
  struct agent *caller = simulator->current;
  if (caller != &simulator->thread) { /* an actor stops another runtime */
    noh__sim_flush();
  } else if (caller->first && !simulator->thread_is_ready) {
    simulator->thread_is_ready = true;
    noh__picker_put(&simulator->picker, &caller->candidate);
  }
  simulator->current = NULL;
  simulator->stuck = false;
  uint64_t due = fire_timers(simulator);
  if (simulator->picker.count > 0) {
    set_clock(simulator, seam_now(&simulator->seam) + noh__chance_of_time(simulator));
    act(simulator,
        (struct agent *)(void *)noh__picker_take(&simulator->picker, &simulator->random));
  } else {
    idle(simulator, due, deadline);
  }
  simulator->current = caller;
}

bool noh__sim_is_stuck(void) { return noh__thread.seam && simulator_here()->stuck; }

void noh__sim_run_out(struct simulator *simulator) {
  noh__sim_flush();
  for (uint64_t due; (due = wheel_due(&simulator->seam.wheel)) != OS_NEVER;)
    noh__wheel_advance(&simulator->seam.wheel, due);
}
