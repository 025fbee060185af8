/* An alt's fair choice: first of a ready port, and then of a call on it. */
#include "actor/alt.h"

static NEVER_INLINE struct isaac *seed_generator(noh_runtime *runtime, struct station *station) {
  uint64_t seed = runtime->options.seed;
  if (seed == 0)
    noh__os_entropy(&seed, sizeof seed);
  station->generator = noh__calloc(sizeof *station->generator);
  noh__isaac_seed(station->generator,
                  (uint32_t[]){(uint32_t)seed, (uint32_t)(seed >> 32), station->worker->index}, 3);
  return station->generator;
}

static ALWAYS_INLINE struct isaac *generator_in(noh_runtime *runtime) {
  struct station *station = runner_station(runtime);
  struct isaac *generator =
      LIKELY(station->generator) ? station->generator : seed_generator(runtime, station);
  if (station == noh__thread.station && !noh__thread.seam)
    noh__thread.generator = generator;
  return generator;
}

static ALWAYS_INLINE uint32_t pick(struct isaac *generator, uint32_t count) {
  return count == 1 ? 0 : isaac_below(generator, count);
}

struct choice {
  noh_port *port; /* NULL if none is ready */
  uint32_t arm;
};

static uint32_t ready_ports(const struct alt *alt, uint32_t arm, noh_port_set *const *sets) {
  if (alt->fixed[arm])
    return port_callers(alt->ports, alt->fixed[arm]) > 0;
  const noh_port_set *set = sets[arm];
  if (UNLIKELY(set && set->owner != alt->actor))
    noh_panic("a port set is Local: only the actor that made it may wait on it");
  return set ? set->ready_count : 0;
}

static struct choice choose_port(const struct alt *alt, uint64_t open_arms,
                                 noh_port_set *const *sets, noh_actor *actor) {
  uint32_t ready[NOH_MAX_ARMS];
  uint64_t total = 0;
  uint32_t last = 0;
  for (;; last++) {
    ready[last] = ready_ports(alt, last, sets) * (uint32_t)(open_arms >> last & 1);
    total += ready[last];
    if (last + 1 == alt->site->arm_count ||
        (total > 0 && (alt->site->flags & NOH_ALT_SITE_PRIORITY)))
      break;
  }
  if (total == 0)
    return (struct choice){NULL, 0};
  /* The total passes 2^32 only if one huge set stands in many arms. */
  uint32_t index =
      pick(generator_in(actor->runtime), total < UINT32_MAX ? (uint32_t)total : UINT32_MAX);
  uint32_t arm = 0;
  for (; arm < last && index >= ready[arm]; arm++)
    index -= ready[arm];
  return (struct choice){alt->fixed[arm] ? alt->fixed[arm] : sets[arm]->ready[index], arm};
}

static ALWAYS_INLINE void hand_over(struct alt *alt, struct request *call, uint32_t arm,
                                    uint64_t tag) {
  const noh_behaviour *behaviour = alt->site->arms[arm];
  INVARIANT(behaviour->args.size == call->message.behaviour->args.size);
  alt->call = call;
  alt->accepted = (noh_accepted){(int)arm, behaviour, alt->args, tag};
  for (size_t done = 0; done < behaviour->args.size; done += NOH_MAX_ALIGN) /* both are padded */
    memcpy(alt->args + done, (char *)message_args(&call->message) + done, NOH_MAX_ALIGN);
}

bool noh__alt_accept(struct alt *alt, uint64_t open_arms, noh_port_set *const *sets,
                     noh_actor *actor) {
  struct ports *ports = alt->ports;
  while (ports->entries.callers > 0) {
    struct choice choice = choose_port(alt, open_arms, sets, actor);
    if (!choice.port)
      break;
    uint32_t place = pick(generator_in(actor->runtime), port_callers(ports, choice.port));
    struct request *call = port_caller(ports, choice.port, place);
    if (noh__call_take(ports, choice.port, call)) {
      hand_over(alt, call, choice.arm, choice.port->tag);
      tally(actor->runtime, TALLY_CALLS);
      return true;
    }
  }
  return false;
}

/* The ways off the quick path. Each ends noh_alt, which so has few registers to save. */

static NEVER_INLINE bool count_ports(struct alt *alt, noh_duration timeout, uint64_t open_arms) {
  return noh__alt_slowly(&alt->record->view, alt->site, timeout, open_arms, NULL);
}

static NEVER_INLINE bool pass_over(struct alt *alt, noh_duration timeout, uint64_t open_arms,
                                   struct request *withdrawn) {
  noh__call_set_aside(alt->actor, withdrawn);
  return count_ports(alt, timeout, open_arms);
}

static ALWAYS_INLINE bool accept_at(struct alt *alt, noh_duration timeout, uint64_t open_arms,
                                    uint32_t arm, uint32_t place) {
  struct ports *ports = alt->ports;
  struct entry *entry = entries_try_take(&ports->entries, &alt->fixed[arm]->queue, place);
  if (UNLIKELY(!entry))
    return count_ports(alt, timeout, open_arms);
  struct request *call = CONTAINER_OF(entry, struct request, entry);
  prefetch_for_write(&call->future.owner->mailbox); /* for the answer */
  if (UNLIKELY(!call_claim(call, CLAIM_TAKEN)))
    return pass_over(alt, timeout, open_arms, call);
  ports->alts_left--;
  hand_over(alt, call, arm, 0);
  counter_add(&noh__thread.station->tallies[TALLY_CALLS], 1);
  return false;
}

/* Choosing a port anew would slight the crowded ones. */
static NEVER_INLINE bool draw_again(struct alt *alt, noh_duration timeout, uint64_t open_arms,
                                    uint32_t arm) {
  uint32_t callers = port_callers(alt->ports, alt->fixed[arm]);
  return accept_at(alt, timeout, open_arms, arm, isaac_below(noh__thread.generator, callers));
}

static ALWAYS_INLINE bool is_quick(const struct alt *alt, const noh_alt_site *site) {
  return LIKELY(alt->quick_site == site && !alt->call && !borrows_and_scopes() &&
                !needs_marker(alt->actor, alt->ports));
}

/* A busy server has most ports ready, so it first tries one at random. Each ready port has the same
 * chance in that try, and again in the count that follows a miss. */
bool noh_alt(const noh_frame *frame, const noh_alt_site *site, noh_duration timeout,
             uint64_t open_arms, noh_port_set *const *sets) {
  struct isaac *generator = noh__thread.generator;
  if (UNLIKELY(!generator || !frame || !frame->accepted_ ||
               !is_quick(alt_of(frame->accepted_), site)))
    return noh__alt_slowly(frame, site, timeout, open_arms, sets);
  struct alt *alt = alt_of(frame->accepted_);
  uint32_t word, arm, place;
  if (!isaac_try_next(generator, &word) || !half_below(word >> 16, site->arm_count, &arm) ||
      !(open_arms >> arm & 1))
    return count_ports(alt, timeout, open_arms);
  uint32_t callers = port_callers(alt->ports, alt->fixed[arm]);
  if (callers == 0)
    return count_ports(alt, timeout, open_arms);
  if (UNLIKELY(!half_below((uint16_t)word, callers, &place)))
    return draw_again(alt, timeout, open_arms, arm);
  return accept_at(alt, timeout, open_arms, arm, place);
}
