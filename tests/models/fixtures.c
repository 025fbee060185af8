#include "fixtures.h"

void gate_open(struct gate *gate) {
  atomic_store_explicit(&gate->open, 1, memory_order_relaxed); /* it must order nothing */
  noh__os_wake(&gate->open);
}

bool gate_is_open(struct gate *gate) {
  return atomic_load_explicit(&gate->open, memory_order_relaxed); /* as above */
}

void gate_await(struct gate *gate) {
  while (!gate_is_open(gate))
    noh__os_wait(&gate->open, 0, OS_NEVER);
}

void choose_machine(void) {
  static const uint64_t steps[] = {MICROSECONDS(5), MICROSECONDS(30), MICROSECONDS(300)};
  model_set_clock_step(steps[model_choose(3)]);
  model_cpus = 1U << model_choose(3);
}

static void trim_nothing(struct worker *worker) { (void)worker; }

struct crew *crew_new(unsigned workers) {
  struct crew *crew = aligned_alloc(_Alignof(struct crew), sizeof *crew);
  EXPECT(noh__sched_init(&crew->sched, workers, trim_nothing));
  return crew;
}

void run_chores(struct worker *worker) {
  for (struct chore *chore; (chore = worker_next(worker));) {
    EXPECT(chore->runs++ == 0);
    if (chore->run)
      chore->run(chore, worker);
    gate_open(&chore->done);
    worker_end_activations(worker, 1);
  }
}

void be_a_worker(void *worker) {
  noh__worker_first(worker);
  run_chores(worker);
}

void crew_start(struct crew *crew) {
  for (unsigned i = 0; i < crew->sched.count; i++)
    crew->threads[i] = model_start(be_a_worker, &crew->sched.workers[i]);
}

void crew_stop(struct crew *crew) {
  noh__sched_close(&crew->sched);
  for (unsigned i = 0; i < crew->sched.count; i++)
    model_join(crew->threads[i]);
}

void crew_free(struct crew *crew) {
  noh__sched_destroy(&crew->sched);
  free(crew);
}

static void fail_on_report(const char *line, void *context) {
  (void)context;
  model_fail(line, NULL, 0);
}

static noh_runtime *runtime_with(noh_options options) {
  noh_runtime *runtime;
  options.log = fail_on_report;
  EXPECT(noh_runtime_create(&options, &runtime) == NOH_OK);
  noh_runtime_use(runtime);
  return runtime;
}

noh_runtime *runtime_with_workers(unsigned workers) {
  choose_machine();
  return runtime_with((noh_options){.workers = workers, .batch = 1 + 2 * model_choose(2)});
}

noh_runtime *runtime_in_place(void) { return runtime_with((noh_options){.polled = true}); }

static void set_phase(noh_runtime *runtime, enum sched_phase phase) {
  atomic_init(&runtime->sched.phase, phase);
}

void begin_running_in_place(noh_runtime *runtime) { set_phase(runtime, SCHED_STOPPED); }

void end_runtime(noh_runtime *runtime) {
  if (runtime->options.polled)
    set_phase(runtime, SCHED_RUNNING);
  noh_step_end();
  EXPECT(noh_runtime_destroy(runtime) == NOH_OK);
}

noh_actor *spawn(const noh_actor_type *type, const noh_spawn_options *options, const void *args) {
  noh_scope scope = noh_scope_enter();
  noh_actor *actor = noh_spawn(type, options, args);
  noh__actor_retain(actor);
  noh_scope_leave(scope);
  return actor;
}

void tell(noh_actor *actor, const noh_behaviour *behaviour) {
  void *args = noh_message_new(behaviour);
  if (actor->runtime->options.polled) /* noh_send would refuse a stopped runtime */
    post(actor, message_of(args));
  else
    noh_send(actor, args);
}
