#include "inspect/waits.h"

#include "actor/combine.h"
#include "actor/limit.h"
#include "actor/port.h"
#include "actor/tree.h"

#include <stdio.h>
#include <string.h>

/* A future at the bottom of `future` that keeps it pending. */
static const noh_future *culprit_of(const noh_future *future) {
  for (;;) {
    const noh_future *inner = NULL;
    if (future->status != NOH_PENDING)
      return future;
    if (future->kind == FUTURE_NEXT) {
      inner = noh__group_pending(((const struct taker *)future)->group);
    } else if (future->kind == FUTURE_ALL || future->kind == FUTURE_ANY) {
      const struct combination *whole = (const struct combination *)future;
      for (size_t i = whole->count; i-- > 0;)
        if (whole->members[i].watch.future->status == NOH_PENDING)
          inner = whole->members[i].watch.future;
    }
    if (!inner || inner->kind == FUTURE_NEXT) /* groups can hold each other's futures in a ring */
      return inner ? inner : future;
    future = inner;
  }
}

/* As `what`, `joint`, the callee and `why`. The last three may be NULL. */
static struct wait words(const char *what, const char *joint, const noh_actor *callee,
                         const char *why) {
  struct wait wait = {.callee = callee};
  char who[200] = "";
  if (callee)
    noh__actor_describe(callee, who, sizeof who);
  (void)snprintf(wait.words, sizeof wait.words, "%.160s%s%s%s%s", what, callee ? joint : "", who,
                 why ? ", " : "", why ? why : "");
  return wait;
}

static struct wait in_possession(const struct possession *possession, const char *name) {
  const noh_actor *actor = possession->actor;
  char port[160];
  switch (possession->place) {
  case PLACE_RECORD:
    return words(name, " of ", actor, "which is waiting itself");
  case PLACE_BACKLOG:
    return words(name, " of ", actor,
                 actor->flags & ACTOR_FROZEN ? "which is ending or restarting"
                 : actor->flags & ACTOR_HELD ? "whose mailbox a holding await keeps shut"
                                             : "which has as many behaviours parked as it may");
  case PLACE_PORT:
    (void)snprintf(port, sizeof port, "the port %s", name);
    return words(port, " of ", actor, "where no alt accepts it");
  case PLACE_MAILBOX:
    return words(name, " of ", actor, "which has yet to come to it");
  case PLACE_ANSWERED:
    break;
  }
  return words(name, NULL, NULL, "whose answer has come");
}

/* A request does not count its target, so that is only an address until it is seen to be there. */
static const noh_actor *if_there(const struct survey *survey, const void *target) {
  return !survey->still || noh__still_find(survey->still, target) ? target : NULL;
}

static struct wait for_request(const struct survey *survey, const struct request *request) {
  const char *name = request->message.behaviour->args.name;
  const struct possession *possession = noh__chains_find(&survey->chains, &request->message);
  if (noh__awaited_end(request) && !possession) {
    const noh_actor *ending = if_there(survey, noh__awaited_end(request));
    return words(ending ? "the end of" : name, " ", ending, NULL);
  }
  if (possession)
    return in_possession(possession, name);
  if (request->future.kind == FUTURE_HELPER)
    return words(name, NULL, NULL, NULL);
  if (!survey->still) {
    const noh_actor *server = noh__call_server(request);
    return server
               ? in_possession(&(struct possession){.actor = server, .place = PLACE_PORT}, name)
               : words(name, NULL, NULL,
                       request->future.abroad ? "in another runtime"
                                              : "whose deferred reply is kept but never answered");
  }
  const struct sighting *callee = noh__still_find(survey->still, request->target);
  return words(name, " of ", callee ? callee->actor : NULL,
               request->future.abroad    ? "in another runtime"
               : callee && !callee->held ? "which is running"
                                         : "whose answer is deferred or on its way");
}

static struct wait for_culprit(const struct survey *survey, const noh_future *future) {
  switch ((enum future_kind)future->kind) {
  case FUTURE_REQUEST:
  case FUTURE_HELPER:
    return for_request(survey, (const struct request *)future);
  case FUTURE_ROOM:
    return words("room in the full mailbox", " of ", ((const struct waiter *)future)->to, NULL);
  case FUTURE_OUTSIDE:
    return words("I/O or a blocking call", NULL, NULL, NULL);
  case FUTURE_MARKER:
    return words("the messages before its own", NULL, NULL, NULL);
  case FUTURE_SLEEP:
    if (((const struct sleep *)future)->until != OS_NEVER)
      return words("the end of a sleep", NULL, NULL, NULL);
    break;
  case FUTURE_ALL:
  case FUTURE_ANY:
  case FUTURE_NEXT:
    break;
  }
  return words("a future that nothing will complete", NULL, NULL, NULL);
}

struct wait noh__wait_for(const struct survey *survey, const noh_future *future) {
  const noh_future *culprit = culprit_of(future);
  if (culprit->status != NOH_PENDING)
    return words("its turn", NULL, NULL, NULL);
  struct wait wait = for_culprit(survey, culprit);
  bool sleeps_on =
      culprit->kind == FUTURE_SLEEP && ((const struct sleep *)culprit)->until != OS_NEVER;
  size_t used = strlen(wait.words);
  if ((future != culprit && future->alarm) || (culprit->alarm && !sleeps_on))
    (void)snprintf(wait.words + used, sizeof wait.words - used, ", with a time limit");
  return wait;
}

static bool in_alt(const struct record *record) {
  return record->alt && noh__alt_is_parked(record->alt);
}

struct wait noh__wait_of(const struct survey *survey, const noh_actor *actor,
                         const struct record *record) {
  const noh_future *future = record->watch.future;
  if (in_alt(record))
    return words("a call", NULL, NULL,
                 actor->flags & ACTOR_BACKLOG ? "while its shut mailbox holds messages"
                 : future && future->alarm    ? "with a time limit"
                                              : NULL);
  if (!future)
    return words("its turn", NULL, NULL, NULL);
  if ((actor->flags & ACTOR_HELD) && culprit_of(future)->status != NOH_PENDING)
    return words(actor->flags & ACTOR_FROZEN ? "its actor's end"
                                             : "the end of another behaviour's holding await",
                 NULL, NULL, NULL);
  return noh__wait_for(survey, future);
}

/* Unless it keeps messages waiting, a behaviour in an alt is idle. So is one that awaits helpers,
 * in an actor with such an alt: if a helper is stuck elsewhere, its own record says so. */
bool noh__record_is_idle(const noh_actor *actor, const struct record *record) {
  if (actor->flags & ACTOR_BACKLOG)
    return false;
  if (in_alt(record))
    return true;
  if (!record->watch.future) /* it has failed */
    return false;
  const struct ports *ports = ports_of(actor);
  const noh_future *future = culprit_of(record->watch.future);
  return ports && alts_are_parked(ports) && future->status == NOH_PENDING &&
         future->kind == FUTURE_HELPER;
}
