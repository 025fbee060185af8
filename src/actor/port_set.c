/* A set of dynamic ports. It lists those on which a call waits, so that an alt picks one in
 * constant time. */
#include "actor/port.h"

#include <stdlib.h>

enum { MIN_READY = 8 };

noh_port_set *noh_port_set_new(void) {
  noh_actor *actor = noh__port_server("a port set");
  noh_port_set *set = pool_alloc(sizeof *set);
  *set = (noh_port_set){.owner = actor, .count = 1};
  list_init(&set->ports);
  borrow_made(NOH_KIND_PORT_SET, set);
  return set;
}

static void resize_ready(noh_port_set *set, uint32_t capacity) {
  set->ready_capacity = capacity;
  set->ready = noh__realloc(set->ready, capacity * sizeof(noh_port *));
}

void noh__set_mark_ready(noh_port *port) {
  noh_port_set *set = port->set;
  if (set->ready_count == set->ready_capacity)
    resize_ready(set, set->ready_capacity ? 2 * set->ready_capacity : MIN_READY);
  port->ready_place = set->ready_count++;
  set->ready[port->ready_place] = port;
}

void noh__set_mark_empty(noh_port *port) {
  noh_port_set *set = port->set;
  noh_port *last = set->ready[--set->ready_count];
  set->ready[port->ready_place] = last;
  last->ready_place = port->ready_place;
  if (set->ready_capacity > MIN_READY && set->ready_count <= set->ready_capacity / 4)
    resize_ready(set, set->ready_capacity / 2);
}

void noh__set_join(noh_port_set *set, noh_port *port) {
  port->set = set;
  list_append(&set->ports, &port->in_set);
  if (port_callers(ports_of(port->owner), port) > 0)
    noh__set_mark_ready(port);
}

void noh__set_leave(noh_port *port) {
  if (port_callers(ports_of(port->owner), port) > 0)
    noh__set_mark_empty(port);
  list_remove(&port->in_set);
  port->set = NULL;
}

void noh__set_release(noh_port_set *set) {
  if (--set->count > 0)
    return;
  while (!list_empty(&set->ports)) {
    struct buffer *reason = NULL;
    noh_status status = actor_alive(set->owner) ? NOH_CLOSED : noh__actor_fate(set->owner, &reason);
    noh__port_close(CONTAINER_OF(set->ports.next, noh_port, in_set), status, reason);
  }
  free(set->ready);
  pool_free(set, sizeof *set);
}
