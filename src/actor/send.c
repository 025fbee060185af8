#include "actor/send.h"

#include "actor/limit.h"
#include "actor/own_thread.h"
#include "actor/proxy.h"

void noh__runtime_check_fork(const noh_runtime *runtime) {
  if (runtime_inherited(runtime))
    noh_panic("this runtime's workers did not survive fork: in the child, exec or make a new "
              "runtime with noh_runtime_create");
}

/* As noh__sched_inject_end. */
static void end_injection(struct sched *sched, noh_actor *actor) {
  struct own_thread *thread = actor ? own_thread_of(actor) : NULL;
  if (UNLIKELY(thread) && sched_phase(sched) == SCHED_RUNNING)
    noh__own_thread_unlock_and_activate(thread);
  else
    noh__sched_inject_end(sched, actor);
}

void noh__activate(noh_actor *actor, bool fresh) {
  noh_runtime *runtime = actor->runtime;
  if (!runtime)
    noh__host_activate(actor);
  else if (is_simulated_here(runtime) && noh__sim_activate(actor))
    return;
  else if (own_thread_of(actor) && noh__sched_inject_begin(&runtime->sched))
    end_injection(&runtime->sched, actor);
  else if (worker_in(runtime))
    worker_activate(noh__thread.worker, actor, fresh);
  else if (!noh__sched_inject(&runtime->sched, actor))
    noh__actor_run_here(actor); /* it has ended, so this only destroys messages */
}

/* A thread that is in no activation of the runtime clears an idle mark only under the scheduler's
 * lock. Otherwise, until it had queued the actor, the runtime would look quiet while the messages
 * of later senders lay in that mailbox. Returns false if the runtime has stopped. */
static bool deliver_from_outside(noh_actor *to, struct message *message) {
  if (mailbox_push_if_active(&to->mailbox, message))
    return true;
  struct sched *sched = &to->runtime->sched;
  if (!noh__sched_inject_begin(sched))
    return false;
  end_injection(sched, mailbox_push(&to->mailbox, message) ? to : NULL);
  return true;
}

void noh__deliver(noh_actor *to, struct message *message) {
  noh_runtime *runtime = to->runtime;
  if (runtime && !worker_in(runtime) && !is_simulated_here(runtime) &&
      deliver_from_outside(to, message))
    return;
  unsigned marks = mailbox_push(&to->mailbox, message);
  if (marks)
    noh__activate(to, marks & MAILBOX_FRESH);
}

void noh__post_admitted(noh_actor *to, struct message *message) {
  noh_runtime *runtime = to->runtime;
  if (UNLIKELY(noh__thread.seam || (runtime && runtime->sched.seam)))
    noh__sim_post(to, message);
  else
    noh__deliver(to, message);
}

void noh__post_indirectly(noh_actor *to, struct message *message) {
  if (to->runtime && runtime_inherited(to->runtime))
    return; /* the child of a fork may let its parent's handles go; nobody is left to hear it */
  if (gathering() && is_on_its_way(message, PORT_FLAGS)) /* it could be withdrawn too soon */
    noh_panic("the port %s cannot be called while a parallel loop gathers its sends",
              message->behaviour->args.name);
  if (gathering() && message->behaviour->flags < SYSTEM_NOTICE) {
    noh__outbox_add(noh__thread.pass->outbox, to, message);
    return;
  }
  if (is_living_proxy(to) && begins_behaviour(message)) {
    proxy_hooks(to)->take(actor_state(to), message_args(message));
    return;
  }
  if (UNLIKELY(to->runtime ? to->runtime->observer : observer_of_answers()))
    noh__observe_send(to, message);
  if (!actor_is_limited(to) || !begins_behaviour(message) || noh__offer_admit(to, message))
    noh__post_admitted(to, message);
}

void noh__send_indirectly(noh_actor *to, struct message *message) {
  const char *name = message->behaviour->args.name;
  if (!to)
    noh_panic("%s was sent to a null handle", name);
  noh__runtime_check_fork(to->runtime);
  /* A finalizer's send at shutdown goes through, to be dropped and counted by its ended actor. */
  if (sched_phase(&to->runtime->sched) != SCHED_RUNNING && !noh__thread.closing)
    noh_panic("%s.%s was sent after its runtime has stopped, so nothing would run it",
              to->type->state.name, name);
  noh__post_indirectly(to, message);
}

void noh__post_bare(noh_actor *to, unsigned kind) {
  static const noh_behaviour notice = {.flags = SYSTEM_NOTICE};
  static const noh_behaviour nudge = {.flags = SYSTEM_NUDGE};
  static const noh_behaviour vacancy = {.flags = SYSTEM_VACANCY};
  struct message *message = pool_alloc(sizeof *message);
  message->behaviour = kind == SYSTEM_NOTICE ? &notice : kind == SYSTEM_NUDGE ? &nudge : &vacancy;
  post(to, message);
}

void noh__signal(noh_actor *to, unsigned signal) {
  actor_raise(to, signal);
  noh__post_bare(to, SYSTEM_NUDGE);
}

static NEVER_INLINE void *new_message_slowly(const noh_behaviour *behaviour) {
  struct message *message = behaviour->flags & NOH_BEHAVIOUR_ANSWERS
                                ? &((struct request *)pool_alloc(request_size(behaviour)))->message
                                : pool_alloc(tell_size(behaviour));
  message->behaviour = behaviour;
  return message_args(message);
}

static ALWAYS_INLINE void *new_message(const noh_behaviour *behaviour, size_t size, size_t offset) {
  char *block = cache_try_alloc(noh__pool, size);
  if (UNLIKELY(!block))
    return new_message_slowly(behaviour);
  struct message *message = (void *)(block + offset);
  message->behaviour = behaviour;
  return message_args(message);
}

void *noh_message_new(const noh_behaviour *behaviour) {
  if (behaviour->flags & NOH_BEHAVIOUR_ANSWERS)
    return new_message(behaviour, request_size(behaviour), offsetof(struct request, message));
  return new_message(behaviour, tell_size(behaviour), 0);
}

void noh__message_discard(struct message *message) {
  if (message->behaviour->flags & NOH_BEHAVIOUR_ANSWERS)
    pool_free(request_of(message), request_size(message->behaviour));
  else
    pool_free(message, tell_size(message->behaviour));
}

static NEVER_INLINE void send_slowly(noh_actor *to, struct message *message) {
  const noh_behaviour *behaviour = message->behaviour;
  if (behaviour->flags & NOH_BEHAVIOUR_ANSWERS)
    noh_panic("%s answers: pass its message to noh_ask, not noh_send", behaviour->args.name);
  if (behaviour->flags != 0)
    noh_panic("%s has flags that this version of noh does not know", behaviour->args.name);
  fields_retain(&behaviour->args, message_args(message));
  send_checked(to, message);
}

void noh_send(noh_actor *to, void *args) {
  struct message *message = message_of(args);
  const noh_behaviour *behaviour = message->behaviour;
  if (LIKELY(to && is_direct(to) && !(behaviour->flags | behaviour->args.traits)))
    post_directly(to, message);
  else
    send_slowly(to, message);
}
