/* The Server accepts connections, and owns a Client for each. A Client turns what it reads into a
 * batch, sends that to each Shard that it concerns, and writes the replies.
 *
 * A client reads again only when it has written all its replies. So a peer that does not read is
 * held back by TCP, and one that is idle has no buffer. */
#include "server.h"

#include "commands.h"
#include "reply.h"
#include "shard.h"

#define LINGER NOH_SECONDS(1)

NOH_VECTOR(Shards, Shard);

NOH_ACTOR(Client);
NOH_STATE(Client, (noh_socket, socket), (Shards, shards), (noh_bytes, unparsed),
          (uint32_t, checked), (uint32_t, missing));

NOH_INIT(Client, (noh_socket, socket), (Shards, shards)) {
  NOH_MOVE(self->socket, *socket);
  NOH_SET(self->shards, shards);
}

/* Closing with input unread would reset the connection, and could lose the last replies. */
NOH_ASYNC(Client, void, linger) {
  NOH_BEGIN(f, (noh_duration, end), (noh_status, status));
  NOH_DROP(self->unparsed);
  NOH_TRY_AWAIT(f->status, noh_socket_shutdown(&self->socket));
  for (f->end = noh_now() + LINGER; f->status == NOH_OK && noh_now() < f->end;)
    NOH_TRY_AWAIT(f->status,
                  NOH_WITHIN(f->end - noh_now(), noh_socket_read(&self->socket, NOH_MAX_READ)));
  NOH_END;
}

/* Keeps the request that is unfinished, if there is one, for the next input to go on with. */
static Plan plan_input(Client_state *self, Batch batch, noh_bytes input) {
  bool goes_on = noh_bytes_size(self->unparsed) > 0;
  if (goes_on)
    noh_bytes_append(&self->unparsed, noh_bytes_data(input), noh_bytes_size(input));
  Word whole = word_in(goes_on ? self->unparsed : input);
  Parser parser = {.input = whole, .bookmark = {self->checked, self->missing}};
  Plan plan = plan_requests(batch, &parser, (unsigned)Shards_size(self->shards));
  parser_end(&parser);
  self->checked = parser.bookmark.checked;
  self->missing = parser.bookmark.missing;
  if (parser.input.size == 0)
    NOH_DROP(self->unparsed);
  else if (!goes_on || parser.input.size < whole.size)
    NOH_SET(self->unparsed, noh_bytes_from(parser.input.data, parser.input.size));
  return plan;
}

static Shard next_visit(const Client_state *self, Plan *plan) {
  unsigned shard = 0;
  while (!(plan->visits >> shard & 1))
    shard++;
  plan->visits ^= (uint16_t)(1U << shard);
  return Shards_get(self->shards, shard);
}

NOH_DO(Client, serve) {
  NOH_BEGIN(f, (noh_bytes, input), (Batch, batch), (Plan, plan), (Progress, progress),
            (noh_status, status));
  do {
    NOH_TRY_AWAIT(f->status, f->input, noh_socket_read(&self->socket, NOH_MAX_READ));
    if (f->status != NOH_OK)
      return;
    NOH_MOVE(f->batch, Batch_new());
    f->plan = plan_input(self, f->batch, f->input);
    NOH_DROP(f->input);
    while (f->plan.visits)
      NOH_AWAIT(f->batch, Shard_run(next_visit(self, &f->plan), f->batch));
    for (f->progress = (Progress){0}; f->status == NOH_OK && !Batch_is_empty(f->batch);)
      NOH_TRY_AWAIT(f->status, write_replies(&self->socket, &f->batch, &f->progress));
  } while (!f->plan.hangs_up && f->status == NOH_OK);
  NOH_AWAIT(Client_linger(self));
  NOH_END;
}

NOH_STATE(Server, (noh_listener, listener), (Shards, shards));

NOH_INIT(Server, (noh_listener, listener), (unsigned, shards)) {
  NOH_MOVE(self->listener, *listener);
  for (unsigned i = 0; i < shards && i < MOST_SHARDS; i++)
    NOH_PUSH(self->shards, Shard_new(i));
}

static void admit(Server_state *self, noh_socket *socket) {
  static const noh_supervision fails_alone = {.policy = NOH_TOLERATE};
  noh_spawn_options options = {.owner = self, .supervision = &fails_alone};
  Client_serve(NOH_SPAWN(Client, &options, socket, self->shards));
}

NOH_DO(Server, accept) {
  NOH_BEGIN(f, (noh_socket, socket), (noh_status, status));
  for (;;) {
    NOH_TRY_AWAIT(f->status, noh_listener_accept(&self->listener, &f->socket));
    if (f->status == NOH_OK)
      admit(self, &f->socket);
    else /* With no descriptor free, connections wait in the backlog. */
      NOH_SLEEP(NOH_MS(50));
  }
  NOH_END;
}

Server start_server(noh_listener *listener, unsigned shards) {
  Server server = Server_new(listener, shards);
  Server_accept(server);
  return server;
}
