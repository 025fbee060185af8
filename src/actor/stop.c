/* Stopping and killing an actor, and confirming its end.
 *
 * Either sends an order through the mailbox, which waits in the actor's node until the end and then
 * answers. A stop takes effect when its order is reached, and a kill through a signal. A stop's
 * deadline is armed by the caller, since the order may lie behind any backlog. */
#include "actor/exclusion.h"
#include "actor/proxy.h"
#include "actor/tree.h"

struct order {
  struct message message;
  struct link waiting;
  struct request *request; /* NULL if nobody waits */
  noh_actor *actor;

  struct timer deadline;
  struct message overdue;
  bool timed; /* the runner's, both: the timer is armed, or `overdue` is on its way */
  bool answered;
};

static const noh_behaviour confirmation = {
    .flags = NOH_BEHAVIOUR_ANSWERS,
    .args.name = "the end of an actor",
    .answer = {.kind = NOH_KIND_UINT, .size = sizeof(noh_cause)},
};

static void answer(struct step *step, struct order *order) {
  noh_actor *actor = step->actor;
  if (order->request) {
    noh__request_set_value(order->request, &(noh_cause){actor_cause(actor)});
    noh__request_send_back(order->request, NOH_OK, NULL);
  }
  order->answered = true;
  if (order->timed && !noh__timer_cancel(&order->deadline)) {
    actor->away++;
    return;
  }
  if (order->timed)
    noh__sched_unhold(&actor->runtime->sched, worker_in(actor->runtime));
  pool_free(order, sizeof *order);
}

void noh__waiters_answer(struct step *step, struct tree_node *node) {
  while (!list_empty(&node->waiters))
    answer(step, CONTAINER_OF(list_take_first(&node->waiters), struct order, waiting));
}

static void take_kill(struct step *step, struct message *message) {
  struct order *order = CONTAINER_OF(message, struct order, message);
  if (actor_alive(step->actor))
    list_append(&noh__node_need(step->actor)->waiters, &order->waiting);
  else
    answer(step, order);
}

static void take_stop(struct step *step, struct message *message) {
  take_kill(step, message);
  if (actor_alive(step->actor))
    noh__demise_close(step, NOH_CAUSE_STOPPED);
}

static void take_overdue(struct step *step, struct message *message) {
  struct order *order = CONTAINER_OF(message, struct order, overdue);
  order->timed = false;
  if (order->answered) {
    step->actor->away--;
    pool_free(order, sizeof *order);
  }
}

static const struct system_behaviour kill = {{.flags = SYSTEM_CUSTOM}, take_kill};
static const struct system_behaviour stop = {{.flags = SYSTEM_CUSTOM | SYSTEM_IN_ORDER}, take_stop};
static const struct system_behaviour overdue = {{.flags = SYSTEM_CUSTOM}, take_overdue};

static void fire(struct timer *timer) {
  struct order *order = CONTAINER_OF(timer, struct order, deadline);
  actor_raise(order->actor, SIGNAL_OVERDUE);
  post(order->actor, &order->overdue);
}

static struct order *order_new(noh_actor *actor, const struct system_behaviour *kind,
                               struct request *request) {
  struct order *order = pool_alloc(sizeof *order);
  *order = (struct order){
      .message.behaviour = &kind->behaviour,
      .request = request,
      .actor = actor,
      .deadline.fire = fire,
      .overdue.behaviour = &overdue.behaviour,
  };
  return order;
}

void noh__stop_unawaited(noh_actor *actor) { post(actor, &order_new(actor, &stop, NULL)->message); }

static struct request *request_new(noh_actor *actor, const char *what) {
  if (!actor)
    noh_panic("%s was given a null handle", what);
  noh__runtime_check_fork(actor->runtime);
  return noh__request_start(noh_message_new(&confirmation), actor);
}

static noh_future *answer_now(struct request *request, noh_cause cause) {
  noh__request_set_value(request, &cause);
  request->outcome = NOH_OK;
  noh__future_return(noh__thread.step, &request->future, NOH_OK);
  return &request->future;
}

static noh_future *refuse_for_proxy(struct request *request, const char *what) {
  noh__request_send_back(request, NOH_NOT_DELIVERED, noh__proxy_refusal(what));
  return &request->future;
}

noh_future *noh_stop(noh_actor *actor, noh_duration limit) {
  struct request *request = request_new(actor, "noh_stop");
  if (proxy_hooks(actor))
    return refuse_for_proxy(request, "a stop");
  const struct step *step = noh__thread.step;
  bool awaitable = !step || !noh__tree_is_within(step->actor, actor);
  struct order *order = order_new(actor, &stop, awaitable ? request : NULL);
  struct sched *sched = &actor->runtime->sched;
  order->timed = limit != NOH_FOREVER && sched_phase(sched) == SCHED_RUNNING;
  if (order->timed)
    noh__sched_arm(sched, worker_in(actor->runtime), &order->deadline,
                   noh__alarm_deadline(actor, limit));
  post(actor, &order->message);
  return awaitable ? &request->future : answer_now(request, NOH_CAUSE_STOPPED);
}

noh_future *noh_kill(noh_actor *actor) {
  struct request *request = request_new(actor, "noh_kill");
  if (proxy_hooks(actor))
    return refuse_for_proxy(request, "a kill");
  const struct step *step = noh__thread.step;
  if (step && latch_is_owner(step->actor, actor)) {
    noh__demise_doom(tree_node_of(actor), NOH_CAUSE_KILLED, NULL);
    if (!actor_alive(actor))
      return answer_now(request, actor_cause(actor));
  }
  actor_raise(actor, SIGNAL_KILL);
  post(actor, &order_new(actor, &kill, request)->message);
  return &request->future;
}

const noh_actor *noh__awaited_end(const struct request *request) {
  return request->message.behaviour == &confirmation ? request->target : NULL;
}

bool noh_is_stopping(void) {
  return noh__running_step("noh_is_stopping")->actor->flags & ACTOR_CLOSING;
}
