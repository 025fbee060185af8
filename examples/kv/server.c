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

NOH_OPAQUE(OwnedParser, Parser, parser_clear);
NOH_VECTOR(Shards, Shard);

NOH_ACTOR(Client);
NOH_STATE(Client, (noh_socket, socket), (Shards, shards), (OwnedParser, parser));

NOH_INIT(Client, (noh_socket, socket), (Shards, shards)) {
  NOH_MOVE(self->socket, *socket);
  NOH_SET(self->shards, shards);
}

/* Closing with input unread would reset the connection, and could lose the last replies. */
NOH_ASYNC(Client, void, linger) {
  NOH_BEGIN(f, (noh_duration, end), (noh_status, status));
  parser_clear(&self->parser.value);
  NOH_TRY_AWAIT(f->status, noh_socket_shutdown(&self->socket));
  for (f->end = noh_now() + LINGER; f->status == NOH_OK && noh_now() < f->end;)
    NOH_TRY_AWAIT(f->status,
                  NOH_WITHIN(f->end - noh_now(), noh_socket_read(&self->socket, NOH_MAX_READ)));
  NOH_END;
}

NOH_DO(Client, serve) {
  NOH_BEGIN(f, (noh_bytes, input), (Batch, batch), (unsigned, visits), (unsigned, shard),
            (Progress, progress), (noh_status, status), (bool, sound));
  do {
    NOH_TRY_AWAIT(f->status, f->input, noh_socket_read(&self->socket, NOH_MAX_READ));
    if (f->status != NOH_OK)
      return;
    parser_feed(&self->parser.value, noh_bytes_data(f->input), noh_bytes_size(f->input));
    NOH_DROP(f->input);
    NOH_MOVE(f->batch, Batch_new());
    f->sound = plan_requests(f->batch, &self->parser.value, (unsigned)Shards_size(self->shards),
                             &f->visits);
    for (f->shard = 0; f->visits >> f->shard; f->shard++)
      if (f->visits >> f->shard & 1)
        NOH_AWAIT(f->batch, Shard_run(Shards_get(self->shards, f->shard), f->batch));
    for (f->progress = (Progress){0}; f->status == NOH_OK && !f->progress.done;)
      NOH_TRY_AWAIT(f->status, write_replies(&self->socket, f->batch, &f->progress));
    NOH_DROP(f->batch);
  } while (f->sound && f->status == NOH_OK);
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
