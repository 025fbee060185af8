/* What a step does to others: sending, letting a handle go, and opening a new actor's mailbox. */
#include "sim/simulator.h"

#include "actor/request.h"
#include "base/hooks.h"

enum effect_kind { EFFECT_SEND, EFFECT_RELEASE, EFFECT_OPEN };

struct effect {
  struct effect *next;
  enum effect_kind kind;
  noh_actor *actor;
  struct message *message;
};

void noh__effect_happen(struct simulator *simulator, struct agent *agent) {
  struct effect effect = *agent->first;
  pool_free(agent->first, sizeof effect);
  agent->first = effect.next;
  noh_runtime *runtime = effect.actor->runtime;
  struct agent *current = simulator->current;
  simulator->current = NULL;
  if (effect.kind == EFFECT_SEND)
    noh__deliver(effect.actor, effect.message);
  else if (effect.kind == EFFECT_RELEASE)
    noh__actor_release(effect.actor);
  else
    noh__actor_open(effect.actor);
  simulator->current = current;
  if (runtime)
    noh__sched_unhold(&runtime->sched, runtime->sched.workers);
}

void noh__sim_flush(void) {
  struct simulator *simulator = simulator_here();
  while (simulator->current && simulator->current->first)
    noh__effect_happen(simulator, simulator->current);
}

void noh__sim_touch(noh_runtime *runtime) {
  if (noh__thread.seam)
    noh__sim_flush();
  if (!runtime || runtime->sched.seam == noh__thread.seam ||
      sched_phase(&runtime->sched) != SCHED_RUNNING)
    return;
  if (runtime->sched.seam)
    noh__sim_name(runtime, OUTSIDER_THREAD, "another thread has reached into a simulated runtime");
  else
    noh__sim_name(runtime, OUTSIDER_RUNTIME, "it has reached into a runtime that is not simulated");
}

/* Returns false, and keeps nothing, if the effect must happen now. */
static bool put_off(enum effect_kind kind, noh_actor *actor, struct message *message) {
  struct simulator *simulator = simulator_here();
  struct agent *agent = simulator ? simulator->current : NULL;
  noh_runtime *runtime = actor->runtime;
  /* A plain thread's stand-in has no runtime to hold, so the sender's must do. */
  if (!agent || !(runtime ? simulator_runs(simulator, runtime) : agent->runtime != NULL)) {
    noh__sim_touch(runtime);
    return false;
  }
  if (runtime)
    noh__sched_hold(&runtime->sched, runtime->sched.workers);
  struct effect *effect = pool_alloc(sizeof *effect);
  *effect = (struct effect){.kind = kind, .actor = actor, .message = message};
  *(agent->first ? &agent->last->next : &agent->first) = effect;
  agent->last = effect;
  return true;
}

/* The runtime's own messages go with changes that others can see, as does a send to a limited
 * mailbox. See S2. */
void noh__sim_post(noh_actor *to, struct message *message) {
  if (message->behaviour->flags >= SYSTEM_NOTICE || actor_is_limited(to))
    noh__sim_touch(to->runtime);
  else if (put_off(EFFECT_SEND, to, message))
    return;
  noh__deliver(to, message);
}

bool noh__sim_put_off_release(noh_actor *actor) {
  return !runtime_inherited(actor->runtime) && put_off(EFFECT_RELEASE, actor, NULL);
}

bool noh__sim_put_off_opening(noh_actor *actor) {
  if (!(actor->flags & ACTOR_EXCLUSIVE))
    return put_off(EFFECT_OPEN, actor, NULL);
  noh__sim_touch(actor->runtime); /* its owner may run it in this very step */
  return false;
}
