/* Messages and futures as noh's other libraries handle them; see <noh/detail/proxy.h>. */
#include "actor/call.h"

#include <noh/detail/proxy.h>

void *noh_actor_state_(noh_actor *actor) { return actor_state(actor); }
const noh_actor_type *noh_actor_type_(const noh_actor *actor) { return actor->type; }

void noh_post_(noh_actor *to, void *message) {
  fields_retain(&message_of(message)->behaviour->args, message);
  post(to, message_of(message));
}

noh_future *noh_post_request_(noh_actor *to, void *message) {
  struct request *request = noh__request_start(message, to);
  post(to, &request->message);
  return &request->future;
}

const noh_behaviour *noh_message_behaviour_(void *message) {
  return message_of(message)->behaviour;
}

bool noh_message_is_wanted_(void *message) { return !message_is_unwanted(message_of(message)); }

void noh_message_end_(void *message, noh_status status, const void *value, const char *words) {
  struct message *head = message_of(message);
  bool answers = head->behaviour->flags & NOH_BEHAVIOUR_ANSWERS;
  if (answers && status == NOH_OK)
    noh__request_set_value(request_of(head), value);
  bool explains = answers && status != NOH_OK && words;
  message_end(head, status, explains ? noh__buffer_from(words, strlen(words)) : NULL);
}

struct sounding {
  struct message message;
  struct request *request;
};

static void take_sounding(struct step *step, struct message *message) {
  (void)step;
  struct sounding *sounding = CONTAINER_OF(message, struct sounding, message);
  noh__request_send_back(sounding->request, NOH_OK, NULL);
  pool_free(sounding, sizeof *sounding);
}

noh_future *noh_drained_(noh_actor *actor) {
  static const noh_behaviour question = {.flags = NOH_BEHAVIOUR_ANSWERS,
                                         .args.name = "the start of earlier messages"};
  static const struct system_behaviour kind = {{.flags = SYSTEM_CUSTOM | SYSTEM_IN_ORDER},
                                               take_sounding};
  struct request *request = noh__request_start(noh_message_new(&question), actor);
  struct sounding *sounding = pool_alloc(sizeof *sounding);
  *sounding = (struct sounding){.message.behaviour = &kind.behaviour, .request = request};
  post(actor, &sounding->message);
  return &request->future;
}

_Static_assert(sizeof(struct watch) <= offsetof(noh_watch_, done), "a watch fits in its room");

static void notify(struct step *step, struct watch *watch) {
  (void)step;
  noh_watch_ *outer = (void *)watch;
  outer->done(outer, watch->future);
}

void noh_watch_start_(noh_watch_ *outer, noh_future *future) {
  struct watch *watch = (void *)outer;
  watch->notify = notify;
  watch_start(watch, future);
  if (future->status != NOH_PENDING)
    list_append(&noh__thread.step->ready, &watch->link);
}

void noh_watch_stop_(noh_watch_ *outer) {
  struct watch *watch = (void *)outer;
  noh_future_cancel(watch->future);
  watch_stop(noh__thread.step, watch);
}
