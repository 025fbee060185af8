/* What the seed decides besides the next agent: the passing of time, collections, the order of a
 * loop's pieces, and faults. It first chooses how common each is to be, so runs differ in kind. */
#include "sim/simulator.h"

#include "actor/tree.h"
#include "base/hooks.h"
#include "sim/sim.h"

#include <noh/simulation.h>

enum {
  LONGEST_ACTION_NS = 1000,
  SHORTEST_STALL_NS = 10000,
  STALL_OCTAVES = 10, /* so up to about 10 ms */
  STALL_ODDS = 16,
  ALL_FAULTS = NOH_FAULT_CRASHES | NOH_FAULT_RESETS | NOH_FAULT_PARTITIONS
};

static uint32_t below(struct simulator *simulator, uint32_t bound) {
  return isaac_below(&simulator->random, bound);
}

void noh__chance_seed(struct simulator *simulator, uint64_t seed) {
  simulator->seed = seed;
  simulator->actions = simulator->names = 0;
  noh__isaac_seed(&simulator->random, (uint32_t[]){(uint32_t)seed, (uint32_t)(seed >> 32)}, 2);
  noh__picker_seed(&simulator->picker, &simulator->random);
  simulator->stalls = below(simulator, 2) == 0;
  simulator->crash_odds = 8U << below(simulator, 8);
  simulator->collection_odds = 2U << below(simulator, 10);
}

/* A stall stands for a thread that the system has put aside. They grow rarer as the run goes on, so
 * a long one loses well under a second to them, and periodic work is not outrun by its timer. */
uint64_t noh__chance_of_time(struct simulator *simulator) {
  uint64_t odds = STALL_ODDS + simulator->actions++ / STALL_ODDS;
  if (!simulator->stalls || odds > UINT32_MAX || below(simulator, (uint32_t)odds) > 0)
    return 1 + below(simulator, LONGEST_ACTION_NS);
  uint32_t least = (uint32_t)SHORTEST_STALL_NS << below(simulator, STALL_OCTAVES);
  return least + below(simulator, least);
}

void noh__chance_of_crash(struct simulator *simulator, struct step *step) {
  const noh_actor *actor = step->actor;
  if ((simulator->faults & NOH_FAULT_CRASHES) && actor_takes_work(actor) &&
      !(actor->flags & (ACTOR_FROZEN | ACTOR_LOOPING)) && noh__care_would_restart(actor) &&
      below(simulator, simulator->crash_odds) == 0)
    noh_fail("a simulated crash");
}

/* An early collection copies all that lives, so it is rarer in a larger heap. */
bool noh__sim_collects(size_t live_bytes) {
  struct simulator *simulator = simulator_here();
  uint64_t odds = simulator->collection_odds + live_bytes / 1024;
  return odds <= UINT32_MAX && below(simulator, (uint32_t)odds) == 0;
}

uint32_t noh__sim_below(uint32_t bound) { return below(simulator_here(), bound); }

bool noh_simulated(uint64_t *seed) {
  if (!noh__thread_seam())
    return false;
  if (seed)
    *seed = simulator_here()->seed;
  return true;
}

void noh_inject_faults(unsigned faults) {
  if (faults & ~(unsigned)ALL_FAULTS)
    noh_panic("noh_inject_faults was given a flag that this version of noh does not know");
  if (noh__thread_seam())
    simulator_here()->faults = faults;
}
