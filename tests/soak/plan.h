/* The plan of a round: all that its seed decides before any actor runs. */
#ifndef NOH_TESTS_SOAK_PLAN_H
#define NOH_TESTS_SOAK_PLAN_H

#include "support/support.h"

#include <noh/tree.h>

/* What an agent can do, with its usual weight. The folder deeds/ defines them. */
#define DEEDS(X)    \
  X(relay, 200)     \
  X(burst, 100)     \
  X(address, 100)   \
  X(ask, 200)       \
  X(gather, 100)    \
  X(hold, 50)       \
  X(knot, 5)        \
  X(call, 100)      \
  X(accept, 30)     \
  X(dial, 50)       \
  X(offer, 100)     \
  X(throttle, 30)   \
  X(jam, 1)         \
  X(stream, 50)     \
  X(breed, 100)     \
  X(bequeath, 20)   \
  X(watch, 20)      \
  X(tempt_fate, 50) \
  X(share, 100)     \
  X(lend, 50)       \
  X(weave, 50)      \
  X(hoard, 5)       \
  X(loop, 30)       \
  X(beat, 10)       \
  X(inspect, 1)     \
  X(converse, 10)   \
  X(block, 10)      \
  X(bounce, 2)      \
  X(browse, 2)      \
  X(signal, 1)      \
  X(launch, 1)      \
  X(call_far, 5)

#define DEED_NUMBER(name, weight) DEED_##name,
enum deed { DEEDS(DEED_NUMBER) DEED_COUNT };

enum { SEATS = 16, MOST_DRIVERS = 3, MOST_AGENTS = SEATS - MOST_DRIVERS, NOBODY = SEATS };

/* The books cover the first two. The annex has the timers and the nodes, whose messages the
 * libraries make, so that only they can count them. */
enum stage { MAIN_STAGE, SIDE_STAGE, ANNEX, STAGES };

enum ending { BY_LETTING_GO, BY_STOP, BY_KILL, BY_SHUTDOWN, ENDINGS };

struct role {
  unsigned owner; /* an earlier agent, or NOBODY */
  enum stage stage;
  noh_supervision supervision;
  size_t mailbox_limit;
  bool exclusive, own_thread;
};

struct plan {
  uint64_t seed;
  bool tour; /* one driver has each deed done once, and no agent ends early */
  noh_options options[STAGES];
  bool has_side, portable_io, traced, gc_stress;
  unsigned agents, drivers;
  struct role roles[MOST_AGENTS];
  unsigned weights[DEED_COUNT], total_weight;
  unsigned errands;       /* of each driver */
  unsigned window;        /* errands that it has out at once */
  unsigned hops, burst;   /* the most messages of a relay, and of a burst */
  unsigned peril;         /* in a thousand, the chance that tempting fate ends an agent */
  noh_duration stall_gap; /* the mean time between a thread's stalls, or 0 for none */
  enum ending ending;
};

struct plan plan_round(uint64_t seed);
struct plan plan_brief(uint64_t seed); /* a round with few errands */
struct plan plan_flood(uint64_t seed); /* a round with very long relays */
struct plan plan_tour(uint64_t seed);
void plan_print(const struct plan *plan);

/* Dice are a generator's whole state, so they fit in a message. */
uint64_t roll(uint64_t *dice);
unsigned draw(uint64_t *dice, unsigned bound);
bool one_in(uint64_t *dice, unsigned count);

/* Up to 300 us, and often so short that it races with what it limits. */
noh_duration moment(uint64_t *dice);

/* Also for the children that deeds make. It never escalates. */
noh_supervision draw_supervision(uint64_t *dice);

#endif
