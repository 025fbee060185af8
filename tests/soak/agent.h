/* Agents: the long-lived actors of a round. Any of them does any deed, so each feature meets the
 * others in one mailbox, and meets kills and restarts half way. */
#ifndef NOH_TESTS_SOAK_AGENT_H
#define NOH_TESTS_SOAK_AGENT_H

#include "round.h"

#include <noh/noh.h>

#define BAD_LUCK "bad luck" /* the reason of each failure that is meant */

#define REPORT(finding) check_(false, finding, __FILE__, __LINE__)

/* A vector clock: how many sends of each seat happened before this one. */
NOH_STRUCT(Stamp, (uint32_t, sends, SEATS), (unsigned, sender));

/* An agent's or a driver's memory, which outlasts restarts. Only its occupant touches it, and with
 * no lock, so ThreadSanitizer also checks that each step sees the one before. */
struct seat {
  _Alignas(64) Stamp now;
  uint32_t begun[SEATS]; /* the sends that happened before some message that has begun here */
  uint64_t far_serial;
  bool alive;
};

extern struct seat seats[SEATS];

NOH_VECTOR(Sums, unsigned);
NOH_MAP(Accounts, unsigned, Sums);
NOH_RECORD(Ledger, (Accounts, accounts), (unsigned, total), (noh_str, token));

NOH_GC(Bead, end_bead);
NOH_STRUCT(Bead, (Bead_gc, next), (Bead_gc, chord), (unsigned, number), (noh_str, token));

NOH_PORT_TYPE(Line, size_t, (Stamp, sent), (size_t, ticket));

NOH_ACTOR(Agent);
NOH_STATE(Agent, (unsigned, index), (struct seat *, seat), (bool, holding), (uint64_t, twins, 2),
          (unsigned, stock), (noh_port_set(Line), lines, 2), (Ledger, ledger), (Bead_gc, beads));

/* Set before the first errand, and cleared when all is quiet. Values hold the token, so that its
 * count shows a leak. */
extern Agent agents[MOST_AGENTS];
extern noh_str token;

void cast_agents(void);
Agent anyone(uint64_t *dice);

/* Counts a send, which must be the seat's next. */
Stamp stamp(struct seat *seat);

/* Begins each behaviour of an agent. It checks causal order. */
void arrive(Agent_state *self, const Stamp *sent);

/* For a message that later ones may pass, but that passes no earlier one. */
void arrive_late(Agent_state *self, const Stamp *sent);

/* For an answer, which has no order. */
void learn(struct seat *seat, const Stamp *sent);

/* Whether a request to an agent may end so, whatever its asker does. */
bool is_fate(noh_status status);

void Agent_note(Agent to, Stamp sent);
void Agent_serve(Agent to);
noh_future(Stamp) Agent_echo(Agent to, Stamp sent, size_t ticket);
noh_future(Stamp) Agent_work(Agent to, Stamp sent, uint64_t seed, unsigned depth);
noh_future(Stamp) Agent_perform(Agent to, Stamp sent, uint64_t seed, unsigned deed);

#define DECLARE_DEED(name, weight) noh_future(void) Agent_##name(Agent_state *self, uint64_t seed);
DEEDS(DECLARE_DEED)

/* Loops that send nothing, which any thread may run. */
void run_quiet_loops(uint64_t *dice);

/* What some deeds need for the length of a round. */
void clerk_hire(void);
void clerk_dismiss(void);
void nodes_open(void);
void nodes_close(void);

/* Runs the drivers, which are plain threads, until each has had its errands done. */
void drive(void);

/* Whether a line of the log tells of a dump that a signal asked for. */
bool take_dump_notice(const char *line);

/* Has the calling thread take a signal at once. ThreadSanitizer would keep it from one that sleeps.
 */
void raise_here(int number);

/* The `wake` of a polled runtime. */
void wake_host(void *unused);

#endif
