/* An alt: choosing among the calls that wait on several ports.
 *
 * It first sends a marker through the mailbox, unless that is empty, so that all earlier calls are
 * filed. With none to accept, it parks on a sleep until its timeout.
 *
 * Its guards are the behaviour's own code. So while calls wait and an alt is parked, the actor is
 * ACTOR_GUARDED, and after each step every parked alt is resumed to choose again. Those that have
 * done so since the last step are `checked`. */
#include "actor/collector.h"
#include "actor/limit.h"
#include "actor/port.h"

#include <string.h>

struct alt {
  noh_accepted accepted;
  struct request *call; /* accepted, and not yet answered */
  const noh_alt_site *site;
  const noh_alt_site *
      quick_site; /* `site`, if it has only fixed ports with uncounted arguments, and no priority */
  struct ports *ports;
  noh_actor *actor;
  struct record *record;
  struct link parked;
  uint64_t deadline;
  bool choosing; /* it has begun, and has no outcome yet */
  bool asleep;   /* the record watches its sleep */
  size_t size;
  char *args;        /* a copy, since the call may go back while they are still read */
  noh_port *fixed[]; /* for each arm; NULL for a set */
};

static size_t aligned(size_t size) {
  return (size + NOH_MAX_ALIGN - 1) & ~(size_t)(NOH_MAX_ALIGN - 1);
}

static NEVER_INLINE struct alt *alt_new(struct step *step, const noh_alt_site *site) {
  struct record *record = step->call->record;
  if (site->arm_count < 1 || site->arm_count > NOH_MAX_ARMS || site->await.flags != 0)
    noh_panic("an alt has from 1 to %d arms, and does not hold", NOH_MAX_ARMS);
  if (record->alt)
    noh__alt_destroy(step, record->alt);
  size_t head = aligned(sizeof(struct alt) + site->arm_count * sizeof(noh_port *));
  size_t size = head;
  bool simple = site->set_arms == 0 && site->flags == 0;
  for (uint32_t i = 0; i < site->arm_count; i++) {
    const noh_type *args = &site->arms[i]->args;
    simple &= args->traits == 0;
    if (head + aligned(args->size) > size)
      size = head + aligned(args->size);
  }

  struct alt *alt = pool_alloc(size);
  *alt = (struct alt){
      .site = site,
      .ports = noh__ports_need(step->actor),
      .actor = step->actor,
      .record = record,
      .quick_site = simple ? site : NULL,
      .size = size,
      .args = (char *)alt + head,
  };
  list_init(&alt->parked);
  for (uint32_t i = 0; i < site->arm_count; i++)
    alt->fixed[i] = site->set_arms >> i & 1 ? NULL : noh__port_find(step->actor, site->arms[i]);
  return record->alt = alt;
}

static NEVER_INLINE void send_back_unanswered(const struct step *step, struct request *call) {
  struct buffer *reason = NULL;
  noh_status outcome = request_is_answered(call) ? NOH_OK : NOH_UNANSWERED;
  if (!actor_alive(step->actor))
    outcome = noh__actor_fate(step->actor, &reason);
  noh__request_send_back(call, outcome, reason);
}

static ALWAYS_INLINE void end_call(const struct step *step, struct alt *alt) {
  if (alt->accepted.behaviour)
    fields_release(&alt->accepted.behaviour->args, alt->args);
  if (alt->call)
    send_back_unanswered(step, alt->call);
  alt->call = NULL;
  alt->accepted.behaviour = NULL;
}

void noh__alt_destroy(struct step *step, struct alt *alt) {
  end_call(step, alt);
  alt->record->view.accepted = NULL;
  list_remove(&alt->parked);
  pool_free(alt, alt->size);
}

bool noh__alt_is_parked(const struct alt *alt) { return !list_empty(&alt->parked); }

static ALWAYS_INLINE bool needs_marker(noh_actor *actor, const struct ports *ports) {
  return ports->alts_left == 0 || !mailbox_empty(&actor->mailbox) ||
         (actor->flags & (ACTOR_BACKLOG | ACTOR_STOPPING | ACTOR_LOOPING | ACTOR_REGION_USED));
}

static bool await_marker(struct step *step, struct alt *alt) {
  bool yields = alt->ports->alts_left == 0;
  if (yields)
    alt->ports->alts_left = step->actor->runtime->options.batch;
  return noh_await(&alt->record->view, noh__marker_new(step, yields), &alt->site->await);
}

/* Returns true if it has parked on a marker. */
static bool begin(struct step *step, const noh_alt_site *site, noh_duration timeout) {
  noh_actor *actor = step->actor;
  struct alt *alt = step->call->record->alt;
  if (UNLIKELY(!alt || alt->site != site))
    alt = alt_new(step, site);
  else
    end_call(step, alt);
  alt->choosing = true;
  alt->record->view.accepted = NULL;
  alt->deadline = timeout == NOH_FOREVER ? OS_NEVER
                  : timeout <= 0         ? 0
                                         : sched_now(&actor->runtime->sched) + (uint64_t)timeout;
  if (needs_marker(actor, alt->ports))
    return await_marker(step, alt);
  alt->ports->alts_left--;
  if (!step->call->nested)
    step_release_borrows(step);
  return false;
}

/* An actor that runs off its workers has a seam, and so one thread. */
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
  struct station *station = station_in(runtime) ? noh__thread.station : runtime->stations;
  return LIKELY(station->generator) ? station->generator : seed_generator(runtime, station);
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

static bool accept(struct alt *alt, uint64_t open_arms, noh_port_set *const *sets,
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

static bool park(struct step *step, struct alt *alt) {
  struct watch *watch = &alt->record->watch;
  if (alt->asleep) {
    list_append(&watch->future->watches, &watch->link);
    step->call->parked = true;
  } else {
    noh_await(&alt->record->view, noh__sleep_until(step, alt->deadline), &alt->site->await);
    alt->asleep = true;
  }
  list_append(&alt->ports->checked, &alt->parked);
  if (alt->ports->entries.callers > 0)
    step->actor->flags |= ACTOR_GUARDED;
  return true;
}

static NEVER_INLINE bool alt_slowly(const noh_frame *frame, const noh_alt_site *site,
                                    noh_duration timeout, uint64_t open_arms,
                                    noh_port_set *const *sets) {
  struct step *step = awaiting_step(frame);
  struct alt *alt = step->call->record->alt;
  if (!(alt && alt->choosing && alt->site == site) && begin(step, site, timeout))
    return true;
  alt = step->call->record->alt;
  if (alt->asleep)
    list_remove(&alt->parked);
  if (!accept(alt, open_arms, sets, step->actor)) {
    if (alt->asleep ? alt->record->watch.future->status == NOH_PENDING : alt->deadline != 0)
      return park(step, alt);
    alt->accepted = (noh_accepted){.arm = NOH_NO_ARM};
  }
  if (alt->asleep)
    watch_stop(step, &alt->record->watch);
  alt->asleep = alt->choosing = false;
  alt->ports->guards_stale = true;
  alt->record->view.accepted = &alt->accepted;
  return false;
}

static ALWAYS_INLINE struct alt *alt_of(const noh_accepted *accepted) {
  return CONTAINER_OF((void *)(uintptr_t)accepted, struct alt, accepted);
}

/* A busy server has most ports ready, so it first tries one at random. Each ready port has the same
 * chance in that try, and again in the count that follows a miss. Returns a call that is out of its
 * port, or NULL. */
static ALWAYS_INLINE struct request *pick_quickly(const struct alt *alt, uint64_t open_arms,
                                                  struct isaac *generator, uint32_t *arm) {
  uint32_t place;
  if (!isaac_try_below(generator, alt->site->arm_count, arm) || !(open_arms >> *arm & 1))
    return NULL;
  noh_port *port = alt->fixed[*arm];
  uint32_t callers = port_callers(alt->ports, port);
  if (callers == 0)
    return NULL;
  if (UNLIKELY(!isaac_try_below(generator, callers, &place)))
    place = isaac_below(generator, callers); /* giving up here would slight the crowded ports */
  struct entry *entry = entries_try_take(&alt->ports->entries, &port->queue, place);
  return entry ? CONTAINER_OF(entry, struct request, entry) : NULL;
}

static ALWAYS_INLINE bool accept_quickly(struct alt *alt, const noh_alt_site *site,
                                         uint64_t open_arms) {
  struct station *station = noh__thread.station;
  if (UNLIKELY(alt->quick_site != site || alt->call || !station || !station->generator ||
               borrows_and_scopes() || needs_marker(alt->actor, alt->ports)))
    return false;
  uint32_t arm;
  struct request *call = pick_quickly(alt, open_arms, station->generator, &arm);
  if (UNLIKELY(!call))
    return false;
  if (UNLIKELY(!call_claim(call, CLAIM_TAKEN))) {
    noh__call_set_aside(alt->actor, call);
    return false;
  }
  alt->ports->alts_left--;
  hand_over(alt, call, arm, 0);
  counter_add(&station->tallies[TALLY_CALLS], 1);
  return true;
}

bool noh_alt(const noh_frame *frame, const noh_alt_site *site, noh_duration timeout,
             uint64_t open_arms, noh_port_set *const *sets) {
  if (LIKELY(frame && frame->accepted) && accept_quickly(alt_of(frame->accepted), site, open_arms))
    return false;
  return alt_slowly(frame, site, timeout, open_arms, sets);
}

bool noh__alts_recheck(struct step *step, bool stepped) {
  noh_actor *actor = step->actor;
  struct ports *ports = ports_of(actor);
  if (ports->entries.callers == 0 || !alts_are_parked(ports)) {
    actor->flags &= ~(uint32_t)ACTOR_GUARDED;
    return false;
  }
  if (stepped || ports->guards_stale)
    list_splice(&ports->unchecked, &ports->checked);
  ports->guards_stale = false;
  if (list_empty(&ports->unchecked))
    return false;
  struct alt *alt = CONTAINER_OF(list_take_first(&ports->unchecked), struct alt, parked);
  if ((actor->flags & ACTOR_HELD) && actor_extra(actor)->holder != alt->record->family) {
    list_append(&ports->checked, &alt->parked);
    return true;
  }
  list_remove(&alt->record->watch.link);
  record_run(step, alt->record);
  /* Guards that stay false are no step, or an idle actor's timers would arm each other for ever. An
   * actor that may alt has published no jam, so that can be cleared afterwards. */
  if (ports->guards_stale) {
    collector_note_step(actor);
    if (actor->flags & ACTOR_JAMMED)
      noh__jam_clear(step);
  }
  return true;
}

const noh_accepted *noh_alt_accepted(void) {
  const struct step *step = noh__thread.step;
  const struct record *record = step && step->call ? step->call->record : NULL;
  if (!record || !record->view.accepted)
    noh_panic(
        "there is no accepted call here: only a behaviour that has come through an alt has one");
  return record->view.accepted;
}

static ALWAYS_INLINE struct request *take_call(const noh_accepted *accepted,
                                               const noh_behaviour *behaviour) {
  struct alt *alt = alt_of(accepted);
  struct request *call = alt->call;
  if (UNLIKELY(alt->accepted.behaviour != behaviour))
    noh_panic("the last alt did not accept a call on %s", behaviour->args.name);
  if (UNLIKELY(!call))
    noh_panic("the call on %s has been answered or deferred already", behaviour->args.name);
  alt->call = NULL;
  return call;
}

static NEVER_INLINE void answer_slowly(struct request *call, const void *value) {
  noh__request_set_value(call, value);
  noh__request_send_back(call, NOH_OK, NULL);
}

void noh_alt_answer(const noh_accepted *call, const noh_behaviour *behaviour, const void *value) {
  struct request *request = take_call(call, behaviour);
  if (request_try_set_value(request, behaviour, value)) {
    request->outcome = NOH_OK;
    post_answer(request);
  } else {
    answer_slowly(request, value);
  }
}

noh_reply *noh_alt_defer(const noh_accepted *call, const noh_behaviour *behaviour) {
  return noh__reply_new(take_call(call, behaviour));
}
