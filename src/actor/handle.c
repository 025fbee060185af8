/* Handles and weak handles: one word of counts decides when an actor ends and when it is freed.
 *
 * H1. The strong count never reaches 0 before the runner retires the actor. The holder of the last
 *     count does not drop it, but posts it to the actor, behind all that any holder has sent. So a
 *     message needs no count, and a running actor can always hand out a new handle to itself.
 * H2. The actor, now an orphan, keeps that count until its mailbox is empty. If there are other
 *     counts by then, it gives it up. If not, and nothing is parked, it ends.
 * H3. Only a weak handle can reach an orphan that is alone. SEALING makes upgrades wait while the
 *     runner looks at the mailbox one last time, so an upgrade fails only on an actor that ends.
 * H4. The weak count includes one for all the strong ones. Whoever takes it to 0 frees the actor.
 */
#include "actor/send.h"

#include "value/value.h"

#define STRONG_ONE ((uint64_t)1)
#define STRONG_FULL ((uint64_t)1 << 31)
#define WEAK_ONE ((uint64_t)1 << 32)
#define WEAK_FULL ((uint64_t)1 << 61)
#define SEALING ((uint64_t)1 << 62)
#define ENDED ((uint64_t)1 << 63)

static uint64_t strong(uint64_t counts) { return counts & (WEAK_ONE - 1); }
static uint64_t weak(uint64_t counts) { return (counts & (SEALING - 1)) / WEAK_ONE; }

static uint64_t load_counts(noh_actor *actor) {
  /* [counts] acquire: pairs with each decrement. Whoever finds its count the last one then comes
   * after every send, and every other access, of the holders before it. */
  return atomic_load_explicit(&actor->counts, memory_order_acquire);
}

/* On failure, reloads *counts. */
static bool change_counts(noh_actor *actor, uint64_t *counts, uint64_t desired) {
  /* [counts] release for a decrement; acquire as in load_counts. */
  return atomic_compare_exchange_weak_explicit(&actor->counts, counts, desired,
                                               memory_order_acq_rel, memory_order_acquire);
}

static void add_count(noh_actor *actor, uint64_t one, uint64_t full) {
  /* Relaxed: the caller's own count keeps the actor, and the increment publishes nothing. */
  if (UNLIKELY(atomic_fetch_add_explicit(&actor->counts, one, memory_order_relaxed) & full))
    noh_panic("too many handles to one %s: the limits are 2^31, and 2^29 weak ones",
              actor->type->state.name);
}

/* A new actor has no weak handle to upgrade, so SEALING is free to hide it. */
void noh__counts_init(noh_actor *actor, bool hidden) {
  /* [counts] release, here and below: publishes the header to noh__block_shows_actor. */
  atomic_store_explicit(&actor->counts, STRONG_ONE + WEAK_ONE + (hidden ? SEALING : 0),
                        memory_order_release);
}

void noh__counts_show(noh_actor *actor) {
  atomic_fetch_xor_explicit(&actor->counts, SEALING, memory_order_release);
}

bool noh__block_shows_actor(noh_actor *block) {
  uint64_t counts = load_counts(block);
  return counts != 0 && !(counts & SEALING);
}

bool noh__block_shows_living_actor(noh_actor *block) {
  return !(load_counts(block) & (SEALING | ENDED));
}

void noh__actor_retain(noh_actor *actor) { add_count(actor, STRONG_ONE, STRONG_FULL); }
void noh__weak_retain(noh_actor *actor) { add_count(actor, WEAK_ONE, WEAK_FULL); }

/* Drops a strong count, unless it is the last. */
static bool drop_unless_last(noh_actor *actor) {
  uint64_t counts = load_counts(actor);
  while (strong(counts) > 1)
    if (change_counts(actor, &counts, counts - STRONG_ONE))
      return true;
  return false;
}

static ALWAYS_INLINE void release(noh_actor *actor) {
  if (!drop_unless_last(actor))
    noh__post_bare(actor, SYSTEM_NOTICE);
}

static NEVER_INLINE void release_in_simulation(noh_actor *actor) {
  if (!noh__sim_put_off_release(actor))
    release(actor);
}

void noh__actor_release(noh_actor *actor) {
  if (UNLIKELY(noh__thread.seam))
    release_in_simulation(actor);
  else
    release(actor);
}

void noh__weak_release(noh_actor *actor) {
  /* [counts] release and acquire: the one who frees comes after every other access. */
  if (weak(atomic_fetch_sub_explicit(&actor->counts, WEAK_ONE, memory_order_acq_rel)) == 1)
    noh__actor_free(actor);
}

bool noh__weak_upgrade(noh_actor *actor) {
  noh__runtime_check_fork(actor->runtime);
  uint64_t counts = load_counts(actor);
  for (unsigned round = 0; !(counts & ENDED);) {
    if (counts & SEALING) {
      noh__back_off(&round);
      counts = load_counts(actor);
    } else if (change_counts(actor, &counts, counts + STRONG_ONE)) {
      return true;
    }
  }
  return false;
}

bool noh__actor_has_ended(noh_actor *actor) { return load_counts(actor) & ENDED; }

void noh__counts_mark_ended(noh_actor *actor) {
  /* [counts] release: publishes the actor's fate to whoever is refused an upgrade. */
  if (!(load_counts(actor) & ENDED))
    atomic_fetch_or_explicit(&actor->counts, ENDED, memory_order_release);
}

bool noh__orphan_is_alone(noh_actor *actor) {
  if (!drop_unless_last(actor))
    return true;
  actor->flags &= ~(uint32_t)ACTOR_ORPHAN;
  return false;
}

bool noh__orphan_seal(noh_actor *actor) {
  uint64_t counts = load_counts(actor);
  if (strong(counts) > 1)
    return false;
  if (weak(counts) == 1 || (counts & ENDED)) { /* nobody can make a new handle */
    if (!mailbox_empty(&actor->mailbox))
      return false;
    if (!(counts & ENDED)) /* Relaxed: nobody else can reach the word. */
      atomic_store_explicit(&actor->counts, counts | ENDED, memory_order_relaxed);
    return true;
  }
  if (!change_counts(actor, &counts, counts | SEALING))
    return false;
  bool empty = mailbox_empty(&actor->mailbox);
  /* [counts] release: as in noh__counts_mark_ended. */
  atomic_fetch_xor_explicit(&actor->counts, empty ? SEALING | ENDED : SEALING,
                            memory_order_release);
  return empty;
}

/* H2 and H3 at once, for the commonest end: that of an actor with nothing but fields, whose notice
 * is all that is left of any handle. */
bool noh__actor_end_plainly(struct step *step, struct message *notice) {
  noh_actor *actor = step->actor;
  const noh_actor_type *type = actor->type;
  if (actor->records || actor->away > 0 || actor_extra(actor) || type->finalize ||
      load_counts(actor) != STRONG_ONE + WEAK_ONE || !mailbox_remove_final(&actor->mailbox, notice))
    return false;
  /* Relaxed: nobody else can reach the word. */
  atomic_store_explicit(&actor->counts, STRONG_ONE + WEAK_ONE + ENDED, memory_order_relaxed);
  actor->flags = ACTOR_ORPHAN | NOH_CAUSE_UNUSED << ACTOR_CAUSE_SHIFT;
  pool_free(notice, sizeof *notice);
  step->abandoning = true;
  fields_release(&type->state, actor_state(actor));
  step->abandoning = false;
  counter_add(&noh__thread.station->tallies[TALLY_FINALIZED], 1);
  return true;
}

void noh__orphan_retire(noh_actor *actor) {
  if (weak(load_counts(actor)) == 1)
    noh__actor_free(actor);
  else
    noh__weak_release(actor);
}

noh_actor *noh_actor_of(const void *state) { return (noh_actor *)(uintptr_t)state - 1; }

noh_weak *noh_weak_of(noh_actor *actor) {
  if (actor) {
    noh__weak_retain(actor);
    borrow_made(NOH_KIND_WEAK, actor);
  }
  return (noh_weak *)(void *)actor;
}

noh_actor *noh_weak_upgrade(noh_weak *handle) {
  noh_actor *actor = (void *)handle;
  flush_if_simulated();
  if (!actor || !noh__weak_upgrade(actor))
    return NULL;
  borrow_made(NOH_KIND_ACTOR, actor);
  return actor;
}

static int compare(uint64_t a, uint64_t b) { return (a > b) - (a < b); }

int noh_actor_compare(const noh_actor *a, const noh_actor *b) {
  if (!a || !b)
    return compare(a != NULL, b != NULL);
  int order = compare(a->runtime->serial, b->runtime->serial);
  return order != 0 ? order : compare(a->number, b->number);
}

uint64_t noh_actor_hash(const noh_actor *actor) {
  /* Multiplying by 2^64 over the golden ratio spreads neighbours; folding serves the low bits. */
  uint64_t spread = actor ? (uint64_t)actor->number * 0x9e3779b97f4a7c15U : 0;
  return spread ^ (spread >> 32);
}
