/* The Server accepts connections, and owns a Client for each. A Client turns what it reads into a
 * batch, sends that to each Shard that it concerns, and writes the replies.
 *
 * A client reads again only when it has written all its replies. So a peer that does not read is
 * held back by TCP, and one that is idle has no buffer. */
#include "kv.h"

NOH_VECTOR(Shards, Shard);

NOH_ACTOR(Client);
NOH_STATE(Client, (noh_socket, socket), (Shards, shards), (noh_bytes, unparsed),
          (uint32_t, checked), (uint32_t, missing));

NOH_INIT(Client, (noh_socket, socket), (Shards, shards)) {
  NOH_MOVE(self->socket, *socket);
  NOH_SET(self->shards, shards);
}

/* Keeps the request that is unfinished, if there is one, for the next input to go on with. */
static uint16_t plan_input(Client_state *self, Batch batch, noh_bytes input, bool *hangs_up) {
  bool goes_on = noh_bytes_size(self->unparsed) > 0;
  if (goes_on)
    noh_bytes_append(&self->unparsed, noh_bytes_data(input), noh_bytes_size(input));
  Word whole = word_in(goes_on ? self->unparsed : input);
  Parser parser = {.input = whole, .checked = self->checked, .missing = self->missing};
  uint16_t visits = 0;
  unsigned shards = (unsigned)Shards_size(self->shards);
  NOH_OPEN(batch, steps) { visits = plan_requests(steps, &parser, shards); }
  free(parser.words);
  self->checked = parser.checked;
  self->missing = parser.missing;
  *hangs_up = *parser.error;
  if (parser.input.size == 0 || *hangs_up)
    NOH_DROP(self->unparsed);
  else if (!goes_on || parser.input.size < whole.size)
    NOH_SET(self->unparsed, noh_bytes_from(parser.input.data, parser.input.size));
  return visits;
}

/* Writes the next 64 KiB of replies, or one longer reply, which is shared and not copied. It
 * empties the slot after the last. */
static noh_future(void) write_replies(noh_socket *socket, Batch *batch, uint32_t *done) {
  char output[64 << 10];
  size_t size = 0, count = 0;
  noh_future(void) written = NULL;
  NOH_OPEN(*batch, steps) {
    const Step *all = Steps_items(*steps);
    for (count = Steps_size(*steps); *done < count; ++*done) {
      Word reply = word_of(&all[*done].text);
      if (reply.size > sizeof output - size)
        break;
      memcpy(output + size, reply.data, reply.size);
      size += reply.size;
    }
    written = size == 0 && *done < count ? noh_socket_write(socket, all[(*done)++].text.shared)
                                         : noh_socket_write_from(socket, output, size);
  }
  if (*done == count)
    NOH_DROP(*batch);
  return written;
}

/* Closing with input unread would reset the connection, and could lose the last replies. */
NOH_ASYNC(Client, void, linger) {
  NOH_BEGIN(f, (noh_duration, end), (noh_status, status));
  NOH_TRY_AWAIT(f->status, noh_socket_shutdown(&self->socket));
  for (f->end = noh_now() + NOH_SECONDS(1); f->status == NOH_OK && noh_now() < f->end;)
    NOH_TRY_AWAIT(f->status,
                  NOH_WITHIN(f->end - noh_now(), noh_socket_read(&self->socket, NOH_MAX_READ)));
  NOH_END;
}

NOH_DO(Client, serve) {
  NOH_BEGIN(f, (noh_bytes, input), (Batch, batch), (noh_status, status), (uint32_t, done),
            (uint16_t, visits), (uint8_t, shard), (bool, hangs_up));
  while (!f->hangs_up && f->status == NOH_OK) {
    NOH_TRY_AWAIT(f->status, f->input, noh_socket_read(&self->socket, NOH_MAX_READ));
    if (f->status != NOH_OK)
      return;
    NOH_MOVE(f->batch, Batch_new());
    f->visits = plan_input(self, f->batch, f->input, &f->hangs_up);
    NOH_DROP(f->input);
    for (f->shard = 0; f->visits >> f->shard; f->shard++)
      if (f->visits >> f->shard & 1)
        NOH_AWAIT(f->batch, Shard_run(Shards_get(self->shards, f->shard), f->batch));
    for (f->done = 0; f->status == NOH_OK && !Batch_is_empty(f->batch);)
      NOH_TRY_AWAIT(f->status, write_replies(&self->socket, &f->batch, &f->done));
  }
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
