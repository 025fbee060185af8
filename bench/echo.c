/* The echo server of peers/WORKLOADS.md, with an actor for each connection. */
#include <noh/io.h>
#include <stdio.h>
#include <stdlib.h>

NOH_ACTOR(Echo);
NOH_STATE(Echo, (noh_socket, socket));
NOH_INIT(Echo, (noh_socket, socket)) { NOH_MOVE(self->socket, *socket); }

NOH_DO(Echo, serve) {
  NOH_BEGIN(f, (noh_bytes, bytes), (noh_status, status));
  while (f->status == NOH_OK) {
    NOH_TRY_AWAIT(f->status, f->bytes, noh_socket_read(&self->socket, NOH_MAX_READ));
    if (f->status == NOH_OK)
      NOH_TRY_AWAIT(f->status, noh_socket_write(&self->socket, f->bytes));
    NOH_DROP(f->bytes);
  }
  NOH_END;
}

NOH_ACTOR(Server);
NOH_STATE(Server);
NOH_INIT(Server) {}

NOH_DO(Server, listen) {
  NOH_BEGIN(f, (noh_listener, listener), (noh_socket, socket));
  NOH_AWAIT(noh_tcp_listen(&f->listener, noh_endpoint_of("127.0.0.1", 0), NULL));
  printf("listening on %s\n", noh_str_data(noh_endpoint_text(noh_listener_local(&f->listener))));
  fflush(stdout);
  for (;;) {
    NOH_AWAIT(noh_listener_accept(&f->listener, &f->socket));
    Echo_serve(Echo_new(&f->socket));
  }
  NOH_END;
}

NOH_MAIN(argc, argv) {
  unsigned long workers = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
  if (workers < 1 || workers > NOH_MAX_WORKERS) {
    fputs("usage: bench-echo WORKERS\n", stderr);
    return 2;
  }
  noh_configure(&(noh_options){.workers = (unsigned)workers});
  Server_listen(Server_new());
  noh_wait_until_idle();
}
