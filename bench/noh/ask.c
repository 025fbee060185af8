/* A client asks a server, and awaits each answer. */
#include "bench.h"

NOH_ACTOR(Server);
NOH_STATE(Server);
NOH_INIT(Server) {}
NOH_ASK(Server, uint64_t, twice, (uint64_t, value)) { return 2 * value; }

NOH_ACTOR(Client);
NOH_STATE(Client);
NOH_INIT(Client) {}

NOH_ASK(Client, uint64_t, run, (Server, server), (uint64_t, n)) {
  NOH_BEGIN(f, (uint64_t, value), (uint64_t, reply), (uint64_t, sum));
  for (f->value = 1; f->value <= n; f->value++) {
    NOH_AWAIT(f->reply, Server_twice(server, f->value));
    f->sum += f->reply;
  }
  return f->sum;
  NOH_END;
}

uint64_t ask(uint64_t n) { return wait_for_check(Client_run(Client_new(), Server_new(), n)); }
