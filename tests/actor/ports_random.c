/* A seeded random program of calls, offers and streams, among servers that hold, close and die.
 *
 * Each operation carries a ticket, and a string that the test counts. A ticket is served once if
 * its sender hears NOH_OK, and never if it hears that it was withdrawn or refused. */
#include "outcomes.h"

enum { SERVERS = 4, CLIENTS = 6, OPERATIONS = 150, TICKETS = CLIENTS * OPERATIONS };
enum { UNHEARD = 0xff };

static atomic_uchar served[TICKETS];
static uint8_t heard[TICKETS]; /* a status */
static bool was_told[TICKETS]; /* NOH_OK then says only that the message was queued */

NOH_STRUCT(Ticket, (size_t, number), (noh_str, text));
NOH_PORT_TYPE(Line, size_t, (Ticket, ticket));
NOH_STREAM(Tickets, Ticket);

static size_t serve(Ticket ticket) {
  CHECK_TEXT(ticket.text, "ticket");
  CHECK_EQUAL(served[ticket.number]++, 0);
  return ticket.number;
}

NOH_ACTOR(Server);
NOH_STATE(Server, (test_random, dice), (noh_port_set(Line), sets, 2), (Line, lines, 4),
          (unsigned, shut));
NOH_PORT(Server, size_t, call, (Ticket, ticket));

#define ROLL(sides) random_below(&self->dice, sides)

NOH_DO(Gate, reply_for, (noh_reply(size_t), reply), (size_t, value)) { NOH_REPLY(reply, value); }

NOH_ASYNC(Server, void, serve, (Gate, gate)) {
  NOH_BEGIN(f, (size_t, number));
  for (;;) {
    NOH_ALT(ROLL(4) ? NOH_FOREVER : (noh_duration)ROLL(2) * NOH_US(50),
            (Server_call, !(self->shut & 1)), (Line, !(self->shut & 2), self->sets[0]),
            (Line, true, self->sets[1]));
    if (NOH_ARM() == NOH_NO_ARM)
      continue;
    f->number = serve(NOH_GOT(Line) ? NOH_ARG(Line, ticket) : NOH_ARG(Server_call, ticket));
    if (ROLL(8) == 0)
      NOH_YIELD();
    if (!NOH_GOT(Line))
      NOH_ANSWER(Server_call, f->number);
    else
      Gate_reply_for(gate, NOH_DEFER_CALL(Line), f->number);
  }
  NOH_END;
}

NOH_INIT(Server, (uint64_t, stream), (Gate, gate)) {
  self->dice = random_stream(stream);
  for (size_t i = 0; i < COUNT_OF(self->sets); i++)
    NOH_SET(self->sets[i], NOH_PORT_SET_NEW(Line));
  for (uint64_t i = ROLL(3); i < 3; i++)
    Server_serve(self, gate);
}

NOH_ASK(Server, Line, line) {
  size_t slot = ROLL(COUNT_OF(self->lines));
  if (NOH_IS_NULL(self->lines[slot]) || ROLL(3) == 0)
    NOH_SET(self->lines[slot], NOH_PORT_OPEN(self->sets[ROLL(2)], 0));
  return self->lines[slot];
}
NOH_DO(Server, tell, (Ticket, ticket)) { serve(ticket); }

static void disturb_ports(Server_state *self) {
  Line line = self->lines[ROLL(COUNT_OF(self->lines))];
  size_t set = ROLL(2);
  uint64_t roll = ROLL(120);
  if (roll == 0)
    noh_fail("planned");
  else if (roll == 1)
    noh_quit();
  else if (roll == 2)
    NOH_PORT_CLOSE(NOH_FIXED_PORT(Server_call), "planned");
  else if (roll < 20)
    NOH_SET(self->sets[set], NOH_PORT_SET_NEW(Line));
  else if (roll < 50 && !NOH_IS_NULL(line))
    NOH_PORT_CLOSE(line, "planned");
  else if (!NOH_IS_NULL(line))
    NOH_PORT_MOVE(line, self->sets[set]);
}

NOH_DO(Server, disturb) {
  NOH_BEGIN(f);
  disturb_ports(self);
  self->shut = (unsigned)ROLL(4);
  if (ROLL(2))
    NOH_AWAIT_HOLDING(NOH_AFTER((noh_duration)ROLL(100000)));
  else
    NOH_YIELD();
  self->shut = 0;
  NOH_END;
}

NOH_STRUCT(World, (Server, servers, SERVERS), (Tickets_sender, stream), (noh_str, text));

NOH_ACTOR(Client);
NOH_STATE(Client, (test_random, dice), (World, world));
NOH_INIT(Client, (uint64_t, stream), (World, world)) {
  self->dice = random_stream(stream);
  NOH_SET(self->world, world);
}

static noh_future *start(Client_state *self, Server server, Line line, size_t number) {
  Ticket ticket = {number, self->world.text};
  uint64_t roll = ROLL(5);
  if (!NOH_IS_NULL(line))
    return NOH_TO_POINTER(Line_call(line, ticket));
  if (roll < 2)
    return NOH_TO_POINTER(Server_call(server, ticket));
  if (roll == 2)
    return NOH_TO_POINTER(Tickets_put(self->world.stream, ticket));
  was_told[number] = true;
  if (roll == 3)
    return NOH_TO_POINTER(NOH_SEND_WHEN_ROOM(Server_tell, server, ticket));
  return NOH_TRY_SEND(Server_tell, server, ticket) ? noh_all(NULL, 0) : noh_refusal();
}

NOH_ASYNC(Client, void, operate, (Server, server), (size_t, number)) {
  NOH_BEGIN(f, (Line, line), (noh_future(void), future), (noh_status, status));
  if (ROLL(3) == 0)
    NOH_TRY_AWAIT(f->status, f->line, Server_line(server));
  NOH_SET(f->future, NOH_FROM_POINTER(noh_future(void), start(self, server, f->line, number)));
  NOH_SET(f->line, (Line){0});
  if (ROLL(3) == 0)
    NOH_WITHIN((noh_duration)ROLL(50000), f->future);
  if (ROLL(4) == 0)
    NOH_YIELD();
  if (ROLL(5) == 0)
    NOH_CANCEL(f->future);
  NOH_TRY_AWAIT(f->status, f->future);
  CHECK_EQUAL(heard[number], UNHEARD);
  heard[number] = (uint8_t)f->status;
  NOH_END;
}

/* The first client dies on the way, with operations open. */
NOH_DO(Client, run, (size_t, first)) {
  NOH_BEGIN(f, (size_t, done), (noh_group(void), open));
  NOH_SET(f->open, NOH_GROUP_NEW(void));
  for (; f->done < OPERATIONS; f->done++) {
    if (ROLL(5) == 0)
      Server_disturb(self->world.servers[ROLL(SERVERS)]);
    NOH_GROUP_ADD(f->open,
                  Client_operate(self, self->world.servers[ROLL(SERVERS)], first + f->done));
    if (first == 0 && ROLL(OPERATIONS / 3) == 0)
      noh_quit();
    if (NOH_GROUP_SIZE(f->open) > ROLL(16))
      NOH_AWAIT(NOH_GROUP_NEXT(f->open));
  }
  NOH_END;
}

NOH_DO(Client, drain, (Tickets_receiver, receiver)) {
  NOH_BEGIN(f, (Ticket, ticket), (noh_status, status));
  while (f->status != NOH_CLOSED) {
    NOH_TRY_AWAIT(f->status, f->ticket,
                  NOH_WITHIN(ROLL(2) ? NOH_FOREVER : 0, Tickets_get(receiver)));
    if (f->status == NOH_OK)
      serve(f->ticket);
  }
  NOH_END;
}

static void launch(uint64_t stream, noh_str text) {
  Tickets tickets = Tickets_new(2);
  World world = {.stream = tickets.sender, .text = text};
  for (size_t i = 0; i < SERVERS; i++) {
    noh_spawn_options options = {.mailbox_limit = i, .parked_limit = i % 2 * 2};
    NOH_LET(world.servers[i], NOH_SPAWN(Server, &options, stream++, Gate_new()));
  }
  for (size_t i = 0; i < 2; i++)
    Client_drain(Client_new(stream++, (World){0}), tickets.receiver);
  for (size_t i = 0; i < CLIENTS; i++)
    Client_run(Client_new(stream++, world), i * OPERATIONS);
}

static void check_ticket(size_t number) {
  switch (heard[number]) {
  case UNHEARD:
    assert_true(number < OPERATIONS);
    break;
  case NOH_OK:
    assert_true(served[number] == 1 || was_told[number]);
    break;
  case NOH_STOPPED:
  case NOH_FAILED:
    assert_true(served[number] == 0 || !was_told[number]);
    break;
  case NOH_TIMED_OUT:
  case NOH_CANCELLED:
  case NOH_CLOSED:
  case NOH_FULL:
    assert_int_equal(served[number], 0);
    break;
  default:
    fail_msg("ticket %zu: %s", number, noh_status_name((noh_status)heard[number]));
  }
}

static void play(uint64_t round) {
  restart_runtime((noh_options){.batch = round % 2 ? 3 : 0, .seed = (test_seed() + 2 * round) | 1});
  memset(heard, UNHEARD, sizeof heard);
  for (size_t i = 0; i < TICKETS; i++)
    served[i] = was_told[i] = false;
  static noh_str text;
  NOH_SET(text, noh_str_new("ticket"));
  launch(round * 100, text);
  noh_step_end();
  noh_stats stats = stats_when_idle();
  expect_runtime_status(stats.failures > 0 ? NOH_FAILED : NOH_OK);
  assert_int_equal(stats.finalized, stats.spawned);
  assert_int_equal(holders(text), 1);
  NOH_SET(text, (noh_str){0});
  for (size_t i = 0; i < TICKETS; i++)
    check_ticket(i);
}

TEST(every_operation_completes_once_and_nothing_is_left) {
  for (uint64_t round = 0; round < scaled(8, 1000); round++)
    play(round);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RUNTIME_TEST(every_operation_completes_once_and_nothing_is_left),
  };
  return RUN_TESTS(tests);
}
