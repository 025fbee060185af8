/* The life of a port. */
#include "actor/port.h"

#include <stdlib.h>
#include <string.h>

noh_actor *noh__port_server(const char *what) {
  const struct step *step = noh__thread.step;
  if (!step || !actor_alive(step->actor))
    noh_panic("%s is only for an actor, and not for its finalizer", what);
  return step->actor;
}

struct ports *noh__ports_need(noh_actor *actor) {
  struct actor_extra *extra = noh__actor_need_extra(actor);
  if (!extra->ports) {
    extra->ports = pool_alloc(sizeof *extra->ports);
    *extra->ports = (struct ports){.alts_left = actor->runtime->options.batch};
    list_init(&extra->ports->checked);
    list_init(&extra->ports->unchecked);
  }
  return extra->ports;
}

static noh_port *port_new(noh_actor *actor, const noh_behaviour *behaviour, uint64_t tag) {
  noh_port *port = pool_alloc(sizeof *port);
  *port = (noh_port){.holders = 1, .keeps = 2, .owner = actor, .behaviour = behaviour, .tag = tag};
  noh__entries_open(&noh__ports_need(actor)->entries, &port->queue);
  return port;
}

static void port_free(noh_port *port) {
  noh__buffer_release(port->reason);
  if (!port->behaviour)
    noh__weak_release(port->owner);
  pool_free(port, sizeof *port);
}

static void drop_keep(noh_port *port) {
  /* Release and acquire: the one who frees comes after the other's last use. */
  if (atomic_fetch_sub_explicit(&port->keeps, 1, memory_order_acq_rel) == 1)
    port_free(port);
}

/* The program's text bounds the search. */
noh_port *noh__port_find(noh_actor *actor, const noh_behaviour *behaviour) {
  struct ports *ports = noh__ports_need(actor);
  for (size_t i = 0; i < ports->fixed_count; i++)
    if (ports->fixed[i]->behaviour == behaviour)
      return ports->fixed[i];
  ports->fixed = noh__realloc(ports->fixed, (ports->fixed_count + 1) * sizeof(noh_port *));
  return ports->fixed[ports->fixed_count++] = port_new(actor, behaviour, 0);
}

noh_port *noh_port_fixed(const noh_behaviour *behaviour) {
  return noh__port_find(noh__port_server("a fixed port"), behaviour);
}

static void check_set(const noh_port_set *set, const noh_actor *actor) {
  if (!set || set->owner != actor)
    noh_panic(set ? "a port set is Local: only the actor that made it may use it"
                  : "the port set is null: make one with NOH_PORT_SET_NEW");
}

static void check_port(const noh_port *port, const char *what) {
  const struct step *step = noh__thread.step;
  if (!port)
    noh_panic("%s was given a null port", what);
  if (!step || step->actor != port->owner)
    noh_panic("%s is only for the actor that owns the port", what);
}

noh_port *noh_port_open(noh_port_set *set, uint64_t tag) {
  noh_actor *actor = noh__port_server("opening a port");
  check_set(set, actor);
  noh_port *port = port_new(actor, NULL, tag);
  noh__weak_retain(actor);
  noh__set_join(set, port);
  borrow_made(NOH_KIND_PORT, port);
  return port;
}

void noh_port_move(noh_port *port, noh_port_set *set) {
  check_port(port, "moving a port");
  check_set(set, port->owner);
  if (port->behaviour)
    noh_panic("a fixed port cannot be moved to a set");
  if (port->status != NOH_OK)
    return;
  noh__set_leave(port);
  noh__set_join(set, port);
}

size_t noh_port_waiting(const noh_port *port) {
  check_port(port, "counting a port's calls");
  return port_callers(ports_of(port->owner), port);
}

void noh__port_close(noh_port *port, noh_status status, struct buffer *reason) {
  if (port->status != NOH_OK) {
    noh__buffer_release(reason);
    return;
  }
  struct ports *ports = ports_of(port->owner);
  for (uint32_t left; (left = port_callers(ports, port)) > 0;) {
    struct request *call = port_caller(ports, port, left - 1);
    if (noh__call_take(ports, port, call))
      noh__call_refuse(port->owner, call, status, buffer_retain(reason));
  }
  if (port->set)
    noh__set_leave(port);
  noh__entries_close(&ports->entries, &port->queue);
  port->status = status;
  port->reason = reason;
  if (port->behaviour)
    *recent_port(ports, port->behaviour) = NULL;
  else
    drop_keep(port);
}

void noh_port_close(noh_port *port, const char *reason) {
  check_port(port, "closing a port");
  noh__port_close(port, NOH_CLOSED, reason ? noh__buffer_from(reason, strlen(reason)) : NULL);
}

void noh__ports_end(noh_actor *actor) {
  struct ports *ports = ports_of(actor);
  INVARIANT(!alts_are_parked(ports));
  while (ports->entries.queues > 0) {
    struct entry_queue *queue = ports->entries.controls[ports->entries.queues - 1].queue;
    struct buffer *reason;
    noh_status fate = noh__actor_fate(actor, &reason);
    noh__port_close(CONTAINER_OF(queue, noh_port, queue), fate, reason);
  }
  for (size_t i = 0; i < ports->fixed_count; i++)
    port_free(ports->fixed[i]);
  free(ports->fixed);
  pool_free(ports, sizeof *ports);
  actor_extra(actor)->ports = NULL;
  actor->flags &= ~(uint32_t)ACTOR_GUARDED;
}

void noh__port_retain(noh_port *port) {
  /* Relaxed: the caller's own count keeps the port, and the increment publishes nothing. */
  atomic_fetch_add_explicit(&port->holders, 1, memory_order_relaxed);
}

void noh__port_release(noh_port *port) {
  flush_if_simulated();
  static const noh_behaviour unused = {.flags = SYSTEM_PORT_UNUSED};
  /* Release and acquire: the last holder comes after every other's use. */
  if (atomic_fetch_sub_explicit(&port->holders, 1, memory_order_acq_rel) > 1)
    return;
  noh_actor *owner = port->owner;
  if (runtime_inherited(owner->runtime))
    return;
  if (!noh__weak_upgrade(owner)) { /* its end closes the port */
    drop_keep(port);
    return;
  }
  port->unused.behaviour = &unused;
  post(owner, &port->unused);
  noh__actor_release(owner);
}

void noh__port_take_in_unused(struct message *message) {
  noh_port *port = CONTAINER_OF(message, noh_port, unused);
  noh__port_close(port, NOH_CLOSED, NULL);
  drop_keep(port);
}
