/* Runs C code on Relacy's fibers. Relacy picks the thread that runs, and the store that a load
 * reads. Nothing here uses `new`, which Relacy would take for the model's. */
#include "shadow.hpp"

#include <link.h>

struct os_thread {
  void (*main)(void *);
  void *argument;
  rl::win_waitable_object *end;
};

namespace {

constexpr uint64_t MOST_STEPS = 20000, TRACE_STEPS = 300;
constexpr uint64_t FIRST_CLOCK_STEP = 20'000, NEVER_FROM = 50'000'000;

struct Step {
  model_access access;
  rl::thread_id_t thread;
  uint64_t read;
  bool stale;
};

const model_search *search;
Shadow shadow;
char failure[256];
Step trace[TRACE_STEPS];
void (*thread_exit_hook)();

struct Schedule {
  uint64_t steps = 0;
  uint64_t now = 1'000'000'000;
  uint64_t clock_step = FIRST_CLOCK_STEP;
  unsigned burst = 0; /* steps until the next choice of a thread, in a random search */
  unsigned started = 0, joined = 0;
  os_thread threads[THREADS - 1] = {};
  const void *waits_on[THREADS] = {};
} schedule;

/* The fibers share one thread, so each has the program's thread-local block in turn. */
class ThreadLocals {
public:
  void find() {
    dl_iterate_phdr(take_first_module, this);
    if (size > sizeof initial)
      outgrown();
    memcpy(initial, block, size);
  }
  void reset() {
    for (char *copy : saved)
      memcpy(copy, initial, size);
    memcpy(block, initial, size);
  }
  void follow() {
    if (owner == running().index_)
      return;
    memcpy(saved[owner], block, size);
    owner = running().index_;
    memcpy(block, saved[owner], size);
  }
  bool hold(uintptr_t address) const { return address - reinterpret_cast<uintptr_t>(block) < size; }

private:
  static int take_first_module(dl_phdr_info *module, size_t, void *argument) {
    auto *self = static_cast<ThreadLocals *>(argument);
    self->block = module->dlpi_tls_data;
    for (unsigned i = 0; i < module->dlpi_phnum; i++)
      if (module->dlpi_phdr[i].p_type == PT_TLS)
        self->size = module->dlpi_phdr[i].p_memsz;
    return 1;
  }

  void *block;
  size_t size;
  rl::thread_id_t owner;
  char initial[2048], saved[THREADS][2048];
} locals;

bool is_alone() { return schedule.started == schedule.joined; }
bool by_chance(unsigned one_in) { return search->random && rl::rand(one_in) == 0; }

/* A switch at every step would almost never leave one thread standing while another goes far. */
void offer_switch() {
  if (is_alone())
    return;
  if (search->random) {
    if (schedule.burst-- > 0)
      return;
    schedule.burst = rl::rand(1U << rl::rand(8));
  }
  rl::ctx().sched();
  locals.follow();
}

void end_thread() {
  if (thread_exit_hook)
    thread_exit_hook();
}

void *run_thread(void *argument) {
  auto *thread = static_cast<os_thread *>(argument);
  locals.follow();
  thread->main(thread->argument);
  end_thread();
  return nullptr;
}

struct Test : rl::test_suite<Test, 1> {
  static constexpr rl::thread_id_t dynamic_thread_count = THREADS - 1;

  void thread(unsigned) {
    schedule = {};
    shadow.clear();
    locals.follow();
    locals.reset();
    search->run();
    end_thread();
    if (!is_alone())
      model_fail("a thread was never joined", nullptr, 0);
    if (shadow.has_leak())
      model_fail("a leak", nullptr, 0);
    /* Relacy would run the unused ones in every order, and count each as a schedule. */
    rl::preemption_disabler one_way(rl::ctx());
    while (schedule.started++ < THREADS - 1)
      rl::ctx()
          .create_thread([](void *) -> void * { return nullptr; }, nullptr)
          ->wait(false, false, $);
  }
};

unsigned load(Atomic &atomic, unsigned order) {
  auto *history = &atomic.history;
  return order & MODEL_SEQ_CST   ? running().atomic_load_seq_cst(history)
         : order & MODEL_ACQUIRE ? running().atomic_load_acquire(history)
                                 : running().atomic_load_relaxed(history);
}

void load_newest(Atomic &atomic, unsigned order) {
  if (order & MODEL_ACQUIRE)
    running().atomic_load_acquire_rmw(&atomic.history);
  else
    running().atomic_load_relaxed_rmw(&atomic.history);
}

unsigned store(Atomic &atomic, unsigned order) {
  if (order & MODEL_SEQ_CST)
    return running().atomic_store_seq_cst(&atomic.history);
  if (order & MODEL_RELEASE)
    return running().atomic_store_release(&atomic.history);
  /* C11 lets this continue its own thread's release sequence. C++20 does not, so nor do we. */
  unsigned index = running().atomic_store_relaxed(&atomic.history);
  std::fill_n(atomic.history.history_[index].acq_rel_order_, THREADS, 0);
  return index;
}

unsigned modify(Atomic &atomic, unsigned order) {
  bool unseen;
  switch (order) {
  case 0:
    return running().atomic_rmw_relaxed(&atomic.history, unseen);
  case MODEL_ACQUIRE:
    return running().atomic_rmw_acquire(&atomic.history, unseen);
  case MODEL_RELEASE:
    return running().atomic_rmw_release(&atomic.history, unseen);
  case MODEL_ACQUIRE | MODEL_RELEASE:
    return running().atomic_rmw_acq_rel(&atomic.history, unseen);
  default:
    return running().atomic_rmw_seq_cst(&atomic.history, unseen);
  }
}

} // namespace

uint64_t model_result(const model_access *access, uint64_t old) {
  switch (access->operation) {
  case MODEL_ADD:
    return old + access->operand;
  case MODEL_SUB:
    return old - access->operand;
  case MODEL_AND:
    return old & access->operand;
  case MODEL_OR:
    return old | access->operand;
  case MODEL_XOR:
    return old ^ access->operand;
  default:
    return access->operand;
  }
}

uint64_t model_perform(const model_access *access, bool *wrote) {
  offer_switch();
  if (schedule.steps == MOST_STEPS)
    model_fail("a livelock", nullptr, 0);
  Step &step = trace[schedule.steps++ % TRACE_STEPS] = {*access, running().index_, 0, false};
  Atomic &atomic = shadow.atomic_at(access->object, access->size);
  step.read = atomic.newest();
  *wrote = false;
  if (access->operation == MODEL_LOAD) {
    step.read = atomic.values[load(atomic, access->order)];
    step.stale = step.read != atomic.newest();
  } else if (access->operation == MODEL_COMPARE &&
             (step.read != access->expected || (access->may_fail && by_chance(8)))) {
    load_newest(atomic, access->failure_order);
  } else {
    uint64_t value = model_result(access, step.read) & UINT64_MAX >> (64 - 8 * access->size);
    atomic.values[(access->operation == MODEL_STORE ? store : modify)(atomic, access->order)] =
        value;
    memcpy(access->object, &value, access->size);
    *wrote = true;
  }
  return step.read;
}

void model_touch(const volatile void *address, size_t size, bool writes, const void *code) {
  uintptr_t number = reinterpret_cast<uintptr_t>(address);
  if (rl::is_ctx() && size > 0 && !locals.hold(number)) /* constructors run before Relacy does */
    shadow.touch(number, size, writes, code);
}

void *model_allocate(size_t alignment, size_t size) { return shadow.allocate(alignment, size); }

size_t model_size_of(const void *block) {
  return shadow.block_at(reinterpret_cast<uintptr_t>(block))->size;
}

void model_free(void *block) {
  if (block)
    shadow.release(block, __builtin_return_address(0));
}

os_thread *model_start(void (*main)(void *), void *argument) {
  if (schedule.started == THREADS - 1)
    outgrown();
  os_thread *thread = &schedule.threads[schedule.started++];
  *thread = {main, argument, rl::ctx().create_thread(run_thread, thread)};
  return thread;
}

void model_join(os_thread *thread) {
  {
    rl::preemption_disabler only_if_it_blocks(rl::ctx());
    thread->end->wait(false, false, $);
  }
  locals.follow();
  schedule.joined++;
}

void model_at_thread_exit(void (*hook)()) { thread_exit_hook = hook; }

void model_yield() {
  rl::yield(1, $);
  locals.follow();
}

void model_wait(void *word, uint32_t expected, uint64_t deadline) {
  offer_switch();
  Atomic &atomic = shadow.atomic_at(word, sizeof expected);
  load_newest(atomic, 0);
  if (atomic.newest() != expected || deadline <= schedule.now || by_chance(16))
    return;
  schedule.waits_on[running().index_] = word;
  bool timed = deadline - schedule.now < NEVER_FROM;
  if (rl::ctx().park_current_thread(timed, false, false, $) == rl::unpark_reason_timeout)
    schedule.now = std::max(schedule.now, deadline);
  schedule.waits_on[running().index_] = nullptr;
  locals.follow();
}

void model_wake(void *word) {
  offer_switch();
  for (rl::thread_id_t thread = 0; thread < THREADS; thread++)
    if (schedule.waits_on[thread] == word) {
      schedule.waits_on[thread] = nullptr;
      rl::ctx().unpark_thread(thread, false, $);
    }
}

uint64_t model_now() { return schedule.now += schedule.clock_step; }
void model_set_clock_step(uint64_t nanoseconds) { schedule.clock_step = nanoseconds; }
unsigned model_choose(unsigned count) { return rl::rand(count); }

void model_fail(const char *what, const char *function, int line) {
  snprintf(failure, sizeof failure, function ? "%s, in %s at line %d" : "%s", what, function, line);
  rl::ctx().fail_test("", rl::test_result_user_assert_failed, $);
  abort(); /* Relacy never resumes this fiber */
}

const char *model_explore(const model_search *wanted, uint64_t *schedules) {
  search = wanted;
  locals.find();
  std::ostream nowhere(nullptr);
  rl::test_params params;
  params.output_stream = params.progress_stream = &nowhere;
  params.execution_depth_limit = 4 * MOST_STEPS;
  uint64_t first = 1; /* a random schedule's number is its seed */
  rl::test_result_e result;
  if (search->random) {
    first += search->seed % (uint64_t(1) << 62);
    params.initial_state = std::to_string(first).c_str();
    params.iteration_count = first + search->size - 1;
    result = rl::run_test<Test, rl::random_scheduler<THREADS>>(params, nowhere, false);
  } else {
    params.search_type = rl::sched_bound;
    params.context_bound = static_cast<unsigned>(search->size);
    result = rl::run_test<Test, rl::context_bound_scheduler<THREADS>>(params, nowhere, false);
  }
  *schedules = params.stop_iteration - first + 1;
  return result == rl::test_result_success    ? nullptr
         : *failure                           ? failure
         : result == rl::test_result_deadlock ? "a deadlock"
                                              : rl::test_result_str(result);
}

void model_print_trace() {
  for (uint64_t i = schedule.steps - std::min(schedule.steps, TRACE_STEPS); i < schedule.steps;) {
    const Step &step = trace[i++ % TRACE_STEPS];
    const model_access &access = step.access;
    printf("thread %d  %s:%d  %s %p", step.thread, access.function, access.line,
           model_operation_names[access.operation], access.object);
    if (access.operation != MODEL_LOAD)
      printf(" with %#jx", uintmax_t(access.operand));
    printf(", finding %#jx%s\n", uintmax_t(step.read), step.stale ? ", which is stale" : "");
  }
  printf("the last plain access was at %p (see addr2line)\n", shadow.last_code);
  for (rl::thread_id_t thread = 0; shadow.raced && thread < THREADS; thread++)
    if (const void *code = shadow.raced->code[thread])
      printf("thread %d last used the word in the race at %p\n", thread, code);
}
