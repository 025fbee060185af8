#include "actor/backlog.h"

#include "actor/ring.h"

static struct marker *marker_of(struct message *message) {
  return message->behaviour->flags & SYSTEM_MARKER ? CONTAINER_OF(message, struct marker, message)
                                                   : NULL;
}

/* A marker waits only for another family's hold. What else shuts the mailbox may be waiting for the
 * marker. */
static bool marker_waits(const noh_actor *actor, const struct marker *marker) {
  return (actor->flags & ACTOR_HELD) && marker->family != actor_extra(actor)->holder &&
         marker->future.status == NOH_PENDING;
}

/* Whether the message has to wait even with none before it. A call is not filed in the ports of a
 * frozen actor, which are about to close. */
static bool is_barred(const noh_actor *actor, struct message *message) {
  if (marker_of(message))
    return marker_waits(actor, marker_of(message));
  if (is_on_its_way(message, PORT_FLAGS))
    return actor->flags & ACTOR_FROZEN;
  return begins_behaviour(message) && !message_is_unwanted(message) && actor_takes_work(actor);
}

/* Relaxed, here and in noh__backlog_remove: the links are the runner's alone. */
bool noh__backlog_offer(struct step *step, struct message *message) {
  noh_actor *actor = step->actor;
  struct actor_extra *extra = actor_extra(actor);
  bool keeps_order = (message->behaviour->flags & (SYSTEM_WITHDRAWAL | SYSTEM_IN_ORDER)) ||
                     is_on_its_way(message, PORT_FLAGS);
  if (!(keeps_order && extra->backlog) && !is_barred(actor, message))
    return false;
  atomic_store_explicit(&message->next, NULL, memory_order_relaxed);
  if (extra->backlog)
    atomic_store_explicit(&extra->backlog_last->next, message, memory_order_relaxed);
  else
    extra->backlog = message;
  extra->backlog_last = message;
  if (marker_of(message))
    list_append(&extra->held_markers, &marker_of(message)->held);
  actor->flags |= ACTOR_BACKLOG;
  if (is_on_its_way(message, NOH_BEHAVIOUR_ANSWERS) && request_of(message)->future.owner->runtime) {
    noh__ring_suspect(step, false);
    step_release_borrows(step);
  }
  return true;
}

bool noh__backlog_is_open(const noh_actor *actor) {
  return !(actor->flags & ACTOR_SHUT) || !is_barred(actor, actor_extra(actor)->backlog);
}

void noh__backlog_remove(struct step *step, struct message *message) {
  struct actor_extra *extra = actor_extra(step->actor);
  struct message *before = NULL;
  for (struct message *at = extra->backlog; at != message; at = mailbox_follow(&at->next))
    before = at;
  struct message *after = mailbox_follow(&message->next);
  if (before)
    atomic_store_explicit(&before->next, after, memory_order_relaxed);
  else
    extra->backlog = after;
  if (!after)
    extra->backlog_last = before;
  if (!extra->backlog)
    step->actor->flags &= ~(uint32_t)ACTOR_BACKLOG;
  if (marker_of(message))
    list_remove(&marker_of(message)->held);
  extra->backlog_moves++;
  if (extra->suspicion)
    noh__ring_note_move(step);
}

void noh__backlog_pass_markers(struct step *step) {
  struct link *head = &actor_extra(step->actor)->held_markers;
  for (struct link *link = head->next; link != head;) {
    struct marker *marker = CONTAINER_OF(link, struct marker, held);
    link = link->next;
    if (marker_waits(step->actor, marker))
      continue;
    list_remove(&marker->held);
    if (marker->future.status == NOH_PENDING)
      noh__future_complete(step, &marker->future, NOH_OK);
  }
}

void noh__hold_begin(struct step *step, struct record *record) {
  struct actor_extra *extra = noh__actor_need_extra(step->actor);
  INVARIANT(extra->holds == 0 || extra->holder == record->family);
  extra->holder = record->family;
  extra->holds++;
  step->actor->flags |= ACTOR_HELD;
  if (extra->suspicion)
    noh__ring_suspect(step, true);
  noh__backlog_pass_markers(step);
}

void noh__hold_end(struct step *step) {
  struct actor_extra *extra = actor_extra(step->actor);
  extra->holds = 0;
  step->actor->flags &= ~(uint32_t)ACTOR_HELD;
  list_splice(&extra->held_ready, &step->ready); /* those that waited longest go first */
  list_splice(&step->ready, &extra->held_ready);
  if (step->actor->flags & ACTOR_CAPPED)
    noh__backlog_pass_markers(step);
}
