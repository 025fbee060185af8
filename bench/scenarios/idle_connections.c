/* idle-connections: the process's memory for each of 10,000 connections whose actors wait to read.
 * The other ends are bare descriptors, in a child process. */
#include "harness/harness.h"

#include <netinet/in.h>
#include <noh/io.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CONNECTIONS = 10000, SPARE_DESCRIPTORS = 100 };

static _Atomic unsigned greeted;

NOH_ACTOR(Connection);
NOH_STATE(Connection, (noh_socket, socket));
NOH_INIT(Connection, (noh_socket, socket)) { NOH_MOVE(self->socket, *socket); }
NOH_DO(Connection, serve) {
  NOH_BEGIN(f, (noh_status, status));
  NOH_AWAIT(noh_socket_read(&self->socket, NOH_MAX_READ));
  greeted++;
  NOH_TRY_AWAIT(f->status, noh_socket_read(&self->socket, NOH_MAX_READ));
  NOH_END;
}

static _Noreturn void be_the_peers(uint16_t port, const int lifeline[2]) {
  struct sockaddr_in to = {
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  close(lifeline[1]);
  for (int i = 0; i < CONNECTIONS; i++) {
    int peer = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(peer, (struct sockaddr *)&to, sizeof to) != 0 || write(peer, "hello", 5) != 5)
      _exit(1);
  }
  char nothing;
  _exit(read(lifeline[0], &nothing, 1) != 0);
}

void idle_connections(void) {
  struct rlimit limit;
  int lifeline[2] = {0}, status;
  require(getrlimit(RLIMIT_NOFILE, &limit) == 0 && pipe(lifeline) == 0, "a pipe can be made");
  limit.rlim_cur = CONNECTIONS + SPARE_DESCRIPTORS;
  require(setrlimit(RLIMIT_NOFILE, &limit) == 0, "10,100 descriptors are allowed");
  start_runtime(2);
  noh_listener *listener = NOH_SLOT(noh_listener);
  noh_socket *next = NOH_SLOT(noh_socket);
  noh_tcp_listen(listener, noh_endpoint_of("127.0.0.1", 0), NULL);
  uint16_t port = noh_listener_local(listener).port;
  double before = resident_mib();
  pid_t peers = fork();
  if (peers == 0)
    be_the_peers(port, lifeline);
  for (int i = 0; i < CONNECTIONS; i++) {
    NOH_SCOPE {
      require(NOH_WAIT(NOH_WITHIN(NOH_SECONDS(10), noh_listener_accept(listener, next))) == NOH_OK,
              "every peer connects");
      Connection_serve(Connection_new(next));
    }
  }
  while (greeted < CONNECTIONS)
    sleep_for(NOH_MS(1));
  report_at_most("resident memory for a connection",
                 (resident_mib() - before) * 1024 * 1024 / CONNECTIONS, 1024, "bytes");
  usage start = usage_now();
  sleep_for(NOH_SECONDS(1));
  report("cores in use while they are idle", cores_used(usage_since(start)), "");
  close(lifeline[1]);
  require(waitpid(peers, &status, 0) == peers && status == 0, "the peers end well");
  end_runtime();
}
