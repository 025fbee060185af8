/* A simulation's network: ends, and the packets between them. All of it belongs to the simulator's
 * thread, and joins every runtime that the thread simulates.
 *
 * A packet changes its end only when it arrives, which a timer of the simulator brings about with
 * no lock held. On a connection packets arrive in order. */
#ifndef NOH_IO_WIRE_H
#define NOH_IO_WIRE_H

#include "io/channel.h"

enum packet_kind {
  PACKET_DATA,
  PACKET_ROOM, /* `size` bytes were read */
  PACKET_FINISH,
  PACKET_RESET,
  PACKET_CALL, /* to a listener, with the end that it is to accept */
  PACKET_ANSWER
};

struct packet {
  struct link link;
  enum packet_kind kind;
  struct end *callee; /* counted, and open */
  noh_endpoint from;
  size_t size;
  size_t taken;
  char data[];
};

struct end {
  const noh_simulator_ *simulator;
  struct io *io;           /* NULL once it is closed */
  struct channel *channel; /* NULL until that waits */
  unsigned count;          /* its being open, the other end, and packets on their way to it */
  int handle;
  enum purpose purpose;
  bool ipv6_only;
  noh_endpoint local;
  struct link bound; /* a listener or a UDP socket, among those */

  struct link on_the_way;
  struct link arrived; /* data or calls */
  size_t buffered;     /* bytes of datagrams */
  noh_duration cut_until;

  /* Of a connection. */
  struct end *other; /* counted */
  noh_endpoint peer;
  noh_duration last_arrival;
  size_t room; /* how much it may still send */
  bool connected;
  bool input_ended;
  bool output_ended;
  int error; /* to be told once */
};

/* Open, with a handle. */
struct end *noh__end_new(struct io *io, enum purpose purpose);
struct end *noh__end_of(int handle);
void noh__end_close(struct end *end);

/* Gives it its address, and a free port in place of 0. Returns 0 or an errno value. */
int noh__end_bind(struct end *end, noh_endpoint at);

/* The listener or UDP socket that takes what is sent to `endpoint`, or NULL. */
struct end *noh__end_at(enum purpose purpose, noh_endpoint endpoint);

/* Starts a connection to a listener, or else its refusal. */
void noh__end_call(struct end *end, struct end *listener);

struct packet *noh__packet_new(enum packet_kind kind, const void *data, size_t size);

/* Each takes the packet. The first is for a connection, and may inject a fault in it. */
void noh__end_send(struct end *from, struct packet *packet);
void noh__end_send_datagram(struct end *from, struct end *to, struct packet *packet);

static inline struct packet *first_packet(struct link *list) {
  return list_empty(list) ? NULL : CONTAINER_OF(list->next, struct packet, link);
}

static inline struct packet *take_packet(struct link *list) {
  return list_empty(list) ? NULL : CONTAINER_OF(list_take_first(list), struct packet, link);
}

/* The address under which this machine is known to one at `endpoint`. */
noh_endpoint noh__wire_source(noh_endpoint local, noh_endpoint to);

#endif
