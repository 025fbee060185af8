/* The plain threads of a round: drivers give the agents errands, and the main thread hosts the
 * polled runtime, if there is one. */
#include "agent.h"

#include "os/os.h"

#include <noh/inspect.h>

enum { DEPTH = 3 };

static _Atomic uint32_t bell;
static atomic_uint drivers_at_work;

void wake_host(void *unused) {
  (void)unused;
  /* [bell] release: the host that hears it sees why it rang. */
  atomic_fetch_add_explicit(&bell, 1, memory_order_release);
  noh__os_wake(&bell);
}

/* It polls only when it is told to, so a lost wake-up is a hang. */
static void host(noh_runtime *polled, uint64_t dice) {
  for (;;) {
    uint32_t rings = atomic_load_explicit(&bell, memory_order_acquire); /* [bell] */
    if (atomic_load_explicit(&drivers_at_work, memory_order_relaxed) == 0)
      return;
    noh_budget budget = {.turns = draw(&dice, 8)};
    budget.time = one_in(&dice, 2) ? moment(&dice) : 0;
    noh_duration pause;
    CHECK_EQUAL(noh_runtime_poll(polled, &budget, &pause), NOH_OK);
    if (pause > 0)
      noh__os_wait(&bell, rings, pause == NOH_FOREVER ? OS_NEVER : noh__os_now() + (uint64_t)pause);
  }
}

static void hear(struct seat *seat, noh_future(Stamp) errand) {
  noh_status status = NOH_WAIT(errand);
  CHECK(is_fate(status) || status == NOH_TIMED_OUT);
  if (status == NOH_OK)
    learn(seat, &NOH_VALUE(errand));
  CHECK(status == NOH_OK || !plan.tour || excuse());
}

static void give_tour(struct seat *seat, uint64_t dice) {
  for (unsigned deed = 0; deed < DEED_COUNT; deed++) {
    Agent agent = anyone(&dice);
    hear(seat, Agent_perform(agent, stamp(seat), roll(&dice), deed));
  }
}

static void give_errands(struct seat *seat, uint64_t dice) {
  noh_group(Stamp) out = NOH_GROUP_NEW(Stamp);
  for (unsigned given = 0; given < plan.errands || NOH_GROUP_SIZE(out) > 0;)
    NOH_SCOPE {
      if (given < plan.errands && NOH_GROUP_SIZE(out) < plan.window) {
        Agent agent = anyone(&dice);
        noh_future(Stamp) errand = Agent_work(agent, stamp(seat), roll(&dice), DEPTH);
        NOH_GROUP_ADD(out, one_in(&dice, 10) ? NOH_WITHIN(moment(&dice), errand) : errand);
        Agent_note(anyone(&dice), stamp(seat));
        if (plan.weights[DEED_loop] > 0 && one_in(&dice, 20))
          run_quiet_loops(&dice);
        if (plan.weights[DEED_inspect] > 0 && one_in(&dice, 50))
          CHECK(noh_str_size(noh_dump(NULL, NOH_DUMP_JSON)) > 0);
        given++;
      } else {
        hear(seat, NOH_GROUP_NEXT(out));
      }
    }
}

static void run_driver(void *argument) {
  struct seat *seat = argument;
  uint64_t dice = plan.seed + seat->now.sender;
  noh_runtime *before = noh_runtime_use(stages[MAIN_STAGE]);
  NOH_SCOPE { (plan.tour ? give_tour : give_errands)(seat, roll(&dice)); }
  noh_runtime_use(before);
  atomic_fetch_sub_explicit(&drivers_at_work, 1, memory_order_relaxed); /* the bell orders it */
  wake_host(NULL);
}

void drive(void) {
  os_thread *threads[MOST_DRIVERS] = {0};
  /* Relaxed: the threads' starts order it. */
  atomic_store_explicit(&drivers_at_work, plan.drivers, memory_order_relaxed);
  for (unsigned i = 0; i < plan.drivers; i++) {
    struct seat *seat = &seats[MOST_AGENTS + i];
    if (noh__os_thread_start(&threads[i], run_driver, seat, 0, "driver") != 0 && CHECK(excuse()))
      run_driver(seat);
  }
  if (plan.options[SIDE_STAGE].polled)
    host(stages[SIDE_STAGE], ~plan.seed);
  for (unsigned i = 0; i < MOST_DRIVERS; i++)
    if (threads[i])
      noh__os_thread_join(threads[i]);
}
