/* An alt: waiting for a call on any of several ports.
 *
 * It first sends a marker through the mailbox, unless that is empty, so that all earlier calls are
 * filed. With none to accept, it parks on a sleep until its timeout.
 *
 * Its guards are the behaviour's own code. So while calls wait and an alt is parked, the actor is
 * ACTOR_GUARDED, and after each step every parked alt is resumed to choose again. Those that have
 * done so since the last step are `checked`. */
#include "actor/alt.h"

#include "actor/collector.h"
#include "actor/limit.h"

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
  alt->record->view.accepted_ = NULL;
  list_remove(&alt->parked);
  pool_free(alt, alt->size);
}

bool noh__alt_is_parked(const struct alt *alt) { return !list_empty(&alt->parked); }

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
  alt->record->view.accepted_ = NULL;
  alt->deadline = timeout == NOH_FOREVER ? OS_NEVER
                  : timeout <= 0         ? 0
                                         : sched_now(&actor->runtime->sched) + (uint64_t)timeout;
  flush_if_simulated();
  if (needs_marker(actor, alt->ports))
    return await_marker(step, alt);
  alt->ports->alts_left--;
  if (!step->call->nested)
    step_release_borrows(step);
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

bool noh__alt_slowly(const noh_frame *frame, const noh_alt_site *site, noh_duration timeout,
                     uint64_t open_arms, noh_port_set *const *sets) {
  struct step *step = awaiting_step(frame);
  struct alt *alt = step->call->record->alt;
  if (!(alt && alt->choosing && alt->site == site) && begin(step, site, timeout))
    return true;
  alt = step->call->record->alt;
  if (alt->asleep)
    list_remove(&alt->parked);
  if (!noh__alt_accept(alt, open_arms, sets, step->actor)) {
    if (alt->asleep ? alt->record->watch.future->status == NOH_PENDING : alt->deadline != 0)
      return park(step, alt);
    alt->accepted = (noh_accepted){.arm = NOH_NO_ARM};
  }
  if (alt->asleep)
    watch_stop(step, &alt->record->watch);
  alt->asleep = alt->choosing = false;
  alt->ports->guards_stale = true;
  alt->record->view.accepted_ = &alt->accepted;
  return false;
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
  record_resume(step, alt->record);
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
  if (!record || !record->view.accepted_)
    noh_panic(
        "there is no accepted call here: only a behaviour that has come through an alt has one");
  return record->view.accepted_;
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
