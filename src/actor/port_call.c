/* A call's way into its port and out again. port.h has the protocol. */
#include "actor/port.h"

#include "actor/proxy.h"

#define SET_ASIDE UINT32_MAX /* as a call's place; see C2 */

struct withdrawal {
  struct message message;
  struct request *call;
};

/* NULL for a call on a fixed port. */
static noh_port *dynamic_port(const struct request *call) {
  return (uintptr_t)call->target & 1 ? (void *)((char *)call->target - 1) : NULL;
}

noh_future *noh_port_call(noh_port *port, void *args) {
  struct message *message = message_of(args);
  if (!port)
    noh_panic("%s was called on a null port", message->behaviour->args.name);
  if (port->behaviour || !(message->behaviour->flags & NOH_BEHAVIOUR_PORT))
    noh_panic("noh_port_call needs a dynamic port, and a message made for a port");
  noh_actor *owner = port->owner;
  struct request *call = noh__request_start(args, owner);
  if (!noh__weak_upgrade(owner)) {
    struct buffer *reason;
    noh_status fate = noh__actor_fate(owner, &reason);
    call_claim(call, CLAIM_TAKEN);
    noh__call_refuse(owner, call, fate, reason);
    return &call->future;
  }
  noh__port_retain(port);
  call->target = (char *)port + 1;
  send_checked(owner, message);
  noh__actor_release(owner);
  return &call->future;
}

static noh_port *port_of(noh_actor *actor, const struct request *call) {
  return dynamic_port(call) ? dynamic_port(call) : noh__port_find(actor, call->message.behaviour);
}

void noh__call_set_aside(noh_actor *actor, struct request *call) {
  call->entry.place = SET_ASIDE;
  actor->away++;
}

static bool take_or_set_aside(noh_actor *actor, struct request *call) {
  if (UNLIKELY(!call_claim(call, CLAIM_TAKEN))) {
    noh__call_set_aside(actor, call);
    return false;
  }
  if (dynamic_port(call))
    noh__port_release(dynamic_port(call));
  return true;
}

void noh__call_refuse(noh_actor *actor, struct request *call, noh_status status,
                      struct buffer *reason) {
  tally(actor->runtime, TALLY_DROPPED);
  message_end(&call->message, status, reason);
}

static NEVER_INLINE void turn_away(noh_actor *actor, const noh_port *port, struct request *call) {
  struct buffer *reason = port ? buffer_retain(port->reason) : NULL;
  noh_status status = port ? port->status : noh__actor_fate(actor, &reason);
  if (proxy_hooks(actor)) {
    status = NOH_NOT_DELIVERED;
    reason = noh__proxy_refusal("a call on a port");
  }
  if (take_or_set_aside(actor, call))
    noh__call_refuse(actor, call, status, reason);
  else
    noh__buffer_release(reason);
}

void noh__call_file(noh_actor *actor, struct request *call) {
  noh_port *port =
      LIKELY(actor_takes_work(actor) && !proxy_hooks(actor)) ? port_of(actor, call) : NULL;
  if (UNLIKELY(!port || port->status != NOH_OK)) {
    turn_away(actor, port, call);
    return;
  }
  struct ports *ports = ports_of(actor);
  noh__entries_add(&ports->entries, &port->queue, &call->entry);
  if (!port->set)
    *recent_port(ports, port->behaviour) = port;
  else if (call->entry.place == 0)
    noh__set_mark_ready(port);
  if (alts_are_parked(ports))
    actor->flags |= ACTOR_GUARDED;
}

static ALWAYS_INLINE void unfile(struct ports *ports, noh_port *port, struct request *call) {
  noh__entries_remove(&ports->entries, &port->queue, &call->entry);
  if (port->set && port_callers(ports, port) == 0)
    noh__set_mark_empty(port);
}

bool noh__call_take(struct ports *ports, noh_port *port, struct request *call) {
  unfile(ports, port, call);
  return take_or_set_aside(port->owner, call);
}

static noh_actor *server_of(const struct request *call) {
  return dynamic_port(call) ? dynamic_port(call)->owner : call->target;
}

const noh_actor *noh__call_server(const struct request *request) {
  /* Relaxed: reports are made while nothing runs. */
  bool waits = request->message.behaviour->flags == PORT_FLAGS &&
               atomic_load_explicit(&request->claim, memory_order_relaxed) == CLAIM_NONE;
  return waits ? server_of(request) : NULL;
}

bool noh__call_withdraw(struct request *call) {
  static const noh_behaviour behaviour = {.flags = SYSTEM_WITHDRAWAL};
  if (!call_claim(call, CLAIM_UNWANTED))
    return false;
  struct withdrawal *withdrawal = pool_alloc(sizeof *withdrawal);
  withdrawal->message.behaviour = &behaviour;
  withdrawal->call = call;
  post(server_of(call), &withdrawal->message);
  return true;
}

void noh__call_take_in_withdrawal(noh_actor *actor, struct message *message) {
  struct withdrawal *withdrawal = CONTAINER_OF(message, struct withdrawal, message);
  struct request *call = withdrawal->call;
  pool_free(withdrawal, sizeof *withdrawal);
  if (call->entry.place == SET_ASIDE)
    actor->away--;
  else
    unfile(ports_of(actor), port_of(actor, call), call);
  if (dynamic_port(call))
    noh__port_release(dynamic_port(call));
  noh__call_refuse(actor, call, NOH_CANCELLED, NULL);
}
