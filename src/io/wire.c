#include "io/wire.h"

#include <noh/simulation.h>
#include <stdlib.h>
#include <string.h>

enum {
  FIRST_FREE_PORT = 32768,
  FREE_PORTS = 28232,
  SMALLEST_WINDOW = 64 * 1024,
  DATAGRAM_BUFFER = 208 * 1024,
  REORDER_SPAN = 4
};

/* It is zeroed again when its last end goes, so that each run begins alike. */
static _Thread_local struct {
  struct end **ends; /* by handle */
  size_t capacity;
  size_t count;
  size_t next_handle;
  unsigned ports_given;
  struct link bound;

  /* What kind of network the seed has chosen. */
  uint32_t delay_octaves;
  uint32_t fault_odds;
} wire;

static int free_handle(void) {
  if (2 * wire.count >= wire.capacity) {
    size_t capacity = wire.capacity ? 2 * wire.capacity : 16;
    struct end **ends = noh__io_alloc(capacity * sizeof(struct end *));
    for (size_t i = 0; i < wire.capacity; i++)
      ends[i] = wire.ends[i];
    free(wire.ends);
    wire.ends = ends;
    wire.capacity = capacity;
  }
  while (wire.ends[wire.next_handle %= wire.capacity])
    wire.next_handle++;
  return (int)wire.next_handle;
}

struct end *noh__end_new(struct io *io, enum purpose purpose) {
  const noh_simulator_ *simulator = noh_service_simulator_(&io->service);
  if (wire.count == 0) {
    list_init(&wire.bound);
    wire.delay_octaves = 1 + simulator->below(9);
    wire.fault_odds = 16U << simulator->below(7);
  }
  struct end *end = noh__io_alloc(sizeof *end);
  *end = (struct end){.simulator = simulator, .io = io, .count = 1, .purpose = purpose};
  end->handle = free_handle();
  end->room = (size_t)SMALLEST_WINDOW << simulator->below(5);
  list_init(&end->bound);
  list_init(&end->on_the_way);
  list_init(&end->arrived);
  wire.count++;
  return wire.ends[end->handle] = end;
}

struct end *noh__end_of(int handle) {
  return wire.ends[handle];
}

static struct end *retain(struct end *end) { return end->count++, end; }

static void release(struct end *end) {
  if (--end->count > 0)
    return;
  if (wire.count > 1) {
    wire.count--;
    wire.ends[end->handle] = NULL;
  } else {
    free(wire.ends);
    memset(&wire, 0, sizeof wire);
  }
  free(end);
}

static bool is_any(noh_endpoint endpoint) {
  return memcmp(endpoint.ip, (uint8_t[sizeof endpoint.ip]){0}, sizeof endpoint.ip) == 0;
}

static bool covers(const struct end *end, noh_endpoint endpoint) {
  noh_endpoint local = end->local;
  if (local.version != endpoint.version)
    return is_any(local) && local.version == 6 && !end->ipv6_only;
  return is_any(local) || memcmp(local.ip, endpoint.ip, sizeof local.ip) == 0;
}

/* With `rival`, also one whose address that one's would cover. */
static struct end *find(enum purpose purpose, noh_endpoint endpoint, const struct end *rival) {
  for (struct link *link = wire.bound.next; link != &wire.bound; link = link->next) {
    struct end *end = CONTAINER_OF(link, struct end, bound);
    if (end->purpose == purpose && end->local.port == endpoint.port &&
        (covers(end, endpoint) || (rival && covers(rival, end->local))))
      return end;
  }
  return NULL;
}

noh_endpoint noh__wire_source(noh_endpoint local, noh_endpoint to) {
  return is_any(local) ? noh_endpoint_of(to.version == 4 ? "127.0.0.1" : "::1", local.port) : local;
}

struct end *noh__end_at(enum purpose purpose, noh_endpoint endpoint) {
  return find(purpose, noh__wire_source(endpoint, endpoint), NULL);
}

int noh__end_bind(struct end *end, noh_endpoint at) {
  end->local = at;
  for (unsigned tries = at.port ? 1 : FREE_PORTS; tries > 0; tries--) {
    if (at.port == 0)
      end->local.port = (uint16_t)(FIRST_FREE_PORT + wire.ports_given++ % FREE_PORTS);
    if (find(end->purpose, end->local, end))
      continue;
    if (end->purpose != TO_CONNECT)
      list_append(&wire.bound, &end->bound);
    return 0;
  }
  return EADDRINUSE;
}

struct packet *noh__packet_new(enum packet_kind kind, const void *data, size_t size) {
  struct packet *packet = noh__io_alloc(sizeof *packet + (data ? size : 0));
  packet->kind = kind;
  packet->size = size;
  if (data)
    memcpy(packet->data, data, size);
  return packet;
}

static void arrive(void *argument);

/* From `least` up to 2^octaves times that, each octave with equal chance. */
static noh_duration some_time(const struct end *end, uint32_t least, uint32_t octaves) {
  uint32_t octave = end->simulator->below(octaves);
  return (noh_duration)(least + end->simulator->below(least)) << octave;
}

/* For an end that is open. */
static void post(struct end *to, struct packet *packet) {
  noh_duration now = noh_now();
  noh_duration at = (to->cut_until > now ? to->cut_until : now);
  at += some_time(to, NOH_US(20), wire.delay_octaves);
  if (to->purpose == TO_CONNECT)
    at = to->last_arrival = at > to->last_arrival ? at : to->last_arrival;
  list_append(&to->on_the_way, &packet->link);
  to->simulator->after(&to->io->service, at - now, arrive, retain(to));
}

static bool can_hear(const struct end *end) {
  return end && end->io && end->simulator->runs(&end->io->service);
}

static void post_bare(struct end *to, enum packet_kind kind) {
  if (can_hear(to))
    post(to, noh__packet_new(kind, NULL, 0));
}

/* An end that nobody has accepted, or whose input is unread, is reset as it closes. */
static void close_end(struct end *end, bool resets) {
  end->io = NULL;
  end->channel = NULL;
  list_remove(&end->bound);
  if (end->other) {
    post_bare(end->other, resets ? PACKET_RESET : PACKET_FINISH);
    release(end->other);
    end->other = NULL;
  }
}

static void drop(struct packet *packet) {
  if (packet->callee) {
    close_end(packet->callee, true);
    for (struct packet *unread; (unread = take_packet(&packet->callee->arrived));)
      free(unread);
    release(packet->callee);
  }
  free(packet);
}

static bool has_data_on_the_way(struct end *end) {
  for (struct link *link = end->on_the_way.next; link != &end->on_the_way; link = link->next)
    if (CONTAINER_OF(link, struct packet, link)->kind == PACKET_DATA)
      return true;
  return false;
}

void noh__end_close(struct end *end) {
  end->simulator->flush(); /* others can see that its port is free */
  bool resets = !list_empty(&end->arrived);
  /* Data that comes too late is answered with a reset, or its writer might wait for room. */
  if (!resets && end->other && has_data_on_the_way(end)) {
    post_bare(end->other, PACKET_FINISH);
    resets = true;
  }
  close_end(end, resets);
  for (struct packet *packet; (packet = take_packet(&end->arrived));)
    drop(packet);
  release(end);
}

static void take_reset(struct end *end) {
  if (!end->input_ended) /* else its reads have an end already, and its writes get EPIPE */
    end->error = end->connected ? ECONNRESET : ECONNREFUSED;
  end->input_ended = end->output_ended = true;
}

/* Returns whether the end keeps the packet. */
static bool take(struct end *end, struct packet *packet) {
  switch (packet->kind) {
  case PACKET_DATA:
    if (end->purpose == TO_CONNECT)
      return !end->input_ended;
    if (end->buffered + packet->size > DATAGRAM_BUFFER)
      return false;
    end->buffered += packet->size;
    return true;
  case PACKET_CALL:
    post_bare(packet->callee->other, PACKET_ANSWER);
    return true;
  case PACKET_ROOM:
    end->room += packet->size;
    break;
  case PACKET_FINISH:
    end->input_ended = true;
    break;
  case PACKET_RESET:
    take_reset(end);
    break;
  case PACKET_ANSWER:
    end->connected = true;
    break;
  }
  return false;
}

static void arrive(void *argument) {
  struct end *end = argument;
  struct link *link = end->on_the_way.next;
  if (end->purpose == FOR_DATAGRAMS && end->simulator->below(8) == 0)
    for (uint32_t skips = end->simulator->below(REORDER_SPAN); skips > 0; skips--)
      link = link->next != &end->on_the_way ? link->next : link;
  struct packet *packet = CONTAINER_OF(link, struct packet, link);
  list_remove(link);
  if (end->io && take(end, packet))
    list_append(&end->arrived, link);
  else
    drop(packet);
  if (end->channel)
    noh__channel_ready(end->channel, NOH_READABLE | NOH_WRITABLE);
  release(end);
}

void noh__end_call(struct end *end, struct end *listener) {
  if (!can_hear(listener)) {
    post_bare(end, PACKET_RESET);
    return;
  }
  struct packet *call = noh__packet_new(PACKET_CALL, NULL, 0);
  struct end *callee = call->callee = noh__end_new(listener->io, TO_CONNECT);
  callee->local = end->peer;
  callee->peer = end->local;
  callee->connected = true;
  callee->other = retain(end);
  end->other = retain(callee);
  post(listener, call);
}

static bool befalls(const struct end *end, unsigned fault) {
  return (end->simulator->faults() & fault) && end->simulator->below(wire.fault_odds) == 0;
}

/* For 1 ms to 16 s. */
static void maybe_cut(struct end *end, struct end *other) {
  if (end->cut_until <= noh_now() && befalls(end, NOH_FAULT_PARTITIONS))
    end->cut_until = other->cut_until = noh_now() + some_time(end, NOH_MS(1), 14);
}

void noh__end_send(struct end *from, struct packet *packet) {
  struct end *to = from->other;
  bool heard = can_hear(to);
  if (heard) {
    maybe_cut(from, to);
    if (befalls(from, NOH_FAULT_RESETS)) { /* this packet and all later ones are lost */
      post_bare(to, PACKET_RESET);
      post_bare(from, PACKET_RESET);
    }
    post(to, packet);
    return;
  }
  if (packet->kind == PACKET_DATA)
    post_bare(from, PACKET_RESET);
  free(packet);
}

void noh__end_send_datagram(struct end *from, struct end *to, struct packet *packet) {
  if (can_hear(to))
    maybe_cut(to, to);
  if (can_hear(to) && from->cut_until <= noh_now() && to->cut_until <= noh_now())
    post(to, packet);
  else
    free(packet);
}
