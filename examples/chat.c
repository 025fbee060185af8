/* A chat server. A Room knows its subscribers only by address, so they can be of any type: here a
 * Guest for each connection, a Bot for each room, and one Logger.
 *
 * A room never waits. Each subscriber's mailbox has a limit, and one that is full misses the line.
 * A guest awaits the room before it reads on, so it cannot flood the room either. */
#include <ctype.h>
#include <inttypes.h>
#include <noh/io.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LINE_BYTES = 1000, MOST_WAITING_LINES = 1000 };

static const char help[] =
    "usage: chat PORT\n"
    "Serves chat rooms on 127.0.0.1, and prints all that is said. Port 0 picks a free one.\n"
    "Connect with `nc 127.0.0.1 PORT`, and type lines, `/join ROOM` or `!lines`.\n";

NOH_ADDRESS(Subscriber, (noh_str, line));
NOH_STRUCT(Seat, (Subscriber, subscriber), (uint64_t, missed));
NOH_DICT(Seats, noh_str, Seat);

NOH_ACTOR(Room);
NOH_STATE(Room, (noh_str, name), (Seats, seats));

NOH_INIT(Room, (noh_str, name)) {
  NOH_SET(self->name, name);
  NOH_SET(self->seats, Seats_new(self));
}

static void announce(Room_state *self, noh_str who, const char *verb, const char *words) {
  const char *room = noh_str_data(self->name);
  noh_str line = noh_str_format("[%s] %s%s%s\n", room, noh_str_data(who), verb, words);
  for (size_t i = 0; i < Seats_size(self->seats); i++) {
    Seat *seat = Seats_value_at(self->seats, i);
    if (seat->missed > 0 &&
        NOH_TRY_SEND(Subscriber_send, seat->subscriber,
                     noh_str_format("[%s] lines missed: %" PRIu64 "\n", room, seat->missed)))
      seat->missed = 0;
    if (seat->missed > 0 || !NOH_TRY_SEND(Subscriber_send, seat->subscriber, line))
      seat->missed++;
  }
}

NOH_DO(Room, subscribe, (noh_str, who), (Subscriber, subscriber)) {
  Seats_put(self->seats, who, (Seat){.subscriber = subscriber});
}

NOH_ASK(Room, void, join, (noh_str, who), (Subscriber, subscriber)) {
  Seats_put(self->seats, who, (Seat){.subscriber = subscriber});
  announce(self, who, " joins", "");
}

NOH_DO(Room, leave, (noh_str, who)) {
  Seats_remove(self->seats, who);
  announce(self, who, " leaves", "");
}

NOH_ASK(Room, void, say, (noh_str, who), (noh_str, words)) {
  announce(self, who, ": ", noh_str_data(words));
}

NOH_ACTOR(Bot);
NOH_STATE(Bot, (noh_weak(Room), room), (uint64_t, lines));
NOH_INIT(Bot, (Room, room)) { NOH_SET(self->room, NOH_WEAK(room)); }

NOH_DO(Bot, hear, (noh_str, line)) {
  self->lines++;
  Room room = NOH_UPGRADE(self->room);
  if (strstr(noh_str_data(line), ": !lines\n") && !NOH_IS_NULL(room))
    Room_say(room, noh_str_new("bot"), noh_str_format("that was line %" PRIu64, self->lines));
}

NOH_ACTOR(Logger);
NOH_STATE(Logger, (noh_socket, output));
NOH_INIT(Logger) { noh_socket_open(&self->output, 1); }

/* While the write waits, the mailbox stays shut and fills up. */
NOH_DO(Logger, hear, (noh_str, line)) {
  NOH_BEGIN(f, (noh_status, status));
  NOH_TRY_AWAIT_HOLDING(f->status, noh_socket_write(&self->output, noh_str_bytes(line)));
  NOH_END;
}

/* The House has each room for as long as a guest is in it, and owns all the subscribers. */
NOH_STRUCT(Booking, (Room, room), (size_t, guests));
NOH_DICT(Bookings, noh_str, Booking);

NOH_ACTOR(House);
NOH_STATE(House, (noh_listener, listener), (Bookings, bookings), (Logger, logger));

static noh_spawn_options subscriber_of(const House_state *house) {
  return (noh_spawn_options){.owner = house, .mailbox_limit = MOST_WAITING_LINES};
}

NOH_INIT(House, (noh_listener, listener)) {
  NOH_MOVE(self->listener, *listener);
  noh_spawn_options options = subscriber_of(self);
  NOH_SET(self->bookings, Bookings_new(self));
  NOH_SET(self->logger, NOH_SPAWN(Logger, &options));
}

NOH_ASK(House, Room, enter, (noh_str, name)) {
  if (!Bookings_find(self->bookings, name)) {
    noh_spawn_options options = subscriber_of(self);
    Room room = Room_new(name);
    Bot bot = NOH_SPAWN(Bot, &options, room);
    Room_subscribe(room, noh_str_new("bot"), NOH_ADDRESS_OF(Subscriber, Bot, hear, bot));
    Room_subscribe(room, noh_str_new("log"),
                   NOH_ADDRESS_OF(Subscriber, Logger, hear, self->logger));
    Bookings_put(self->bookings, name, (Booking){.room = room});
  }
  Booking *booking = Bookings_find(self->bookings, name);
  booking->guests++;
  return booking->room;
}

NOH_DO(House, leave, (noh_str, name), (noh_str, who)) {
  Booking *booking = Bookings_find(self->bookings, name);
  Room_leave(booking->room, who);
  if (--booking->guests == 0)
    Bookings_remove(self->bookings, name);
}

NOH_ACTOR(Guest);
NOH_STATE(Guest, (noh_socket, socket), (House, house), (noh_str, name), (Room, room),
          (noh_str, room_name), (size_t, size), (char, line, MOST_LINE_BYTES + 1));

NOH_INIT(Guest, (noh_socket, socket), (House, house), (noh_str, name)) {
  NOH_MOVE(self->socket, *socket);
  NOH_SET(self->house, house);
  NOH_SET(self->name, name);
}

NOH_DO(Guest, hear, (noh_str, line)) {
  NOH_BEGIN(f, (noh_status, status));
  NOH_TRY_AWAIT_HOLDING(f->status, noh_socket_write(&self->socket, noh_str_bytes(line)));
  if (f->status != NOH_OK)
    noh_socket_close(&self->socket); /* which ends the read in `serve` */
  NOH_END;
}

NOH_ASYNC(Guest, void, join, (noh_str, room_name)) {
  NOH_BEGIN(f);
  if (!NOH_IS_NULL(self->room))
    House_leave(self->house, self->room_name, self->name);
  NOH_SET(self->room_name, room_name);
  NOH_AWAIT(self->room, House_enter(self->house, room_name));
  NOH_AWAIT(
      Room_join(self->room, self->name, NOH_ADDRESS_OF(Subscriber, Guest, hear, Guest_self(self))));
  NOH_END;
}

/* Control characters would act on the others' terminals. */
static void add_to_line(Guest_state *self, uint8_t byte) {
  if (byte != '\r' && self->size <= MOST_LINE_BYTES)
    self->line[self->size++] = (char)(iscntrl(byte) ? '?' : byte);
}

static noh_future(void) end_line(Guest_state *self) {
  size_t size = self->size;
  self->size = 0;
  if (size > MOST_LINE_BYTES)
    return noh_socket_write(&self->socket, noh_str_bytes(noh_str_format(
                                               "a line has at most %d bytes\n", MOST_LINE_BYTES)));
  if (size > 6 && memcmp(self->line, "/join ", 6) == 0)
    return Guest_join(self, noh_str_from(self->line + 6, size - 6));
  return Room_say(self->room, self->name, noh_str_from(self->line, size));
}

NOH_DO(Guest, serve) {
  NOH_BEGIN(f, (noh_bytes, input), (size_t, at), (noh_status, status));
  NOH_AWAIT(Guest_join(self, noh_str_new("lobby")));
  while (f->status == NOH_OK) {
    NOH_TRY_AWAIT(f->status, f->input, noh_socket_read(&self->socket, NOH_MAX_READ));
    for (f->at = 0; f->status == NOH_OK && f->at < noh_bytes_size(f->input); f->at++)
      if (noh_bytes_data(f->input)[f->at] == '\n')
        NOH_TRY_AWAIT(f->status, end_line(self));
      else
        add_to_line(self, noh_bytes_data(f->input)[f->at]);
    NOH_DROP(f->input);
  }
  /* The room's address is the last handle, so the guest ends when it has written what it heard. */
  House_leave(self->house, self->room_name, self->name);
  NOH_END;
}

static void admit(House_state *self, noh_socket *socket, uint64_t number) {
  noh_spawn_options options = subscriber_of(self);
  noh_str name = noh_str_format("guest%" PRIu64, number);
  Guest_serve(NOH_SPAWN(Guest, &options, socket, House_self(self), name));
}

NOH_DO(House, open) {
  NOH_BEGIN(f, (noh_socket, door), (uint64_t, guests), (noh_status, status));
  for (;;) {
    NOH_TRY_AWAIT(f->status, noh_listener_accept(&self->listener, &f->door));
    if (f->status == NOH_OK)
      admit(self, &f->door, ++f->guests);
    else
      NOH_SLEEP(NOH_MS(50));
  }
  NOH_END;
}

NOH_MAIN(argc, argv) {
  char *end = NULL;
  unsigned long port = argc == 2 && isdigit((uint8_t)*argv[1]) ? strtoul(argv[1], &end, 10) : 0;
  if (!end || *end || port > UINT16_MAX) {
    bool asked = argc == 2 && strcmp(argv[1], "--help") == 0;
    fputs(help, asked ? stdout : stderr);
    return asked ? 0 : 2;
  }
  noh_signal *terminate = NOH_SLOT(noh_signal);
  NOH_WAIT(noh_signal_watch(terminate, SIGTERM));
  noh_listener *listener = NOH_SLOT(noh_listener);
  noh_future(void) listening =
      noh_tcp_listen(listener, noh_endpoint_of("127.0.0.1", (uint16_t)port), NULL);
  if (NOH_WAIT(listening) != NOH_OK) {
    fprintf(stderr, "chat: port %lu: %s\n", port, NOH_REASON(listening));
    return 1;
  }
  printf("listening on 127.0.0.1:%d\n", noh_listener_local(listener).port);
  fflush(stdout);

  House house = House_new(listener);
  House_open(house);
  NOH_WAIT(noh_signal_next(terminate));
  NOH_WAIT(NOH_KILL(house));
}
