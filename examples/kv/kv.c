/* kv is a store in memory that speaks Redis's protocol. This is its command line. */
#include "kv.h"

#include <signal.h>

static const char help[] =
    "usage: kv [--port N] [--bind ADDRESS]\n"
    "A store in memory that speaks Redis's protocol, with PING, ECHO, GET, SET (EX, PX, NX, XX),\n"
    "DEL, EXISTS, INCR, INCRBY, DECR, MGET, EXPIRE, TTL, DBSIZE and FLUSHALL. It prints where it\n"
    "listens, and runs until SIGTERM or SIGINT. It saves nothing, and asks for no password.\n"
    "  --port N        0 picks a free one; the default is 6379\n"
    "  --bind ADDRESS  a numeric IPv4 or IPv6 address; the default is 127.0.0.1\n"
    "Exit status: 0, or 1 if it cannot listen, or 2 for a bad command.\n";

static int serve(noh_endpoint at) {
  noh_listener *listener = NOH_SLOT(noh_listener);
  noh_signal *terminate = NOH_SLOT(noh_signal), *interrupt = NOH_SLOT(noh_signal);
  noh_future(void) ready =
      NOH_ALL(noh_tcp_listen(listener, at, NULL), noh_signal_watch(terminate, SIGTERM),
              noh_signal_watch(interrupt, SIGINT));
  if (NOH_WAIT(ready) != NOH_OK) {
    fprintf(stderr, "kv: cannot listen on %s: %s\n", noh_str_data(noh_endpoint_text(at)),
            NOH_REASON(ready));
    return 1;
  }
  printf("listening on %s\n", noh_str_data(noh_endpoint_text(noh_listener_local(listener))));
  fflush(stdout);

  Server server = start_server(listener, noh_get_stats().workers);
  NOH_WAIT(NOH_ANY(noh_signal_next(terminate), noh_signal_next(interrupt)));
  NOH_WAIT(NOH_KILL(server));
  return 0;
}

static int complain(const char *problem, const char *word) {
  fprintf(stderr, "kv: %s '%s'; try --help\n", problem, word);
  return 2;
}

NOH_MAIN(argc, argv) {
  const char *address = "127.0.0.1", *port = "6379";
  for (int i = 1; i < argc; i += 2) {
    if (strcmp(argv[i], "--help") == 0)
      return fputs(help, stdout) < 0;
    bool is_port = strcmp(argv[i], "--port") == 0;
    if (!is_port && strcmp(argv[i], "--bind") != 0)
      return complain("unknown option", argv[i]);
    if (i + 1 == argc)
      return complain("a value must follow", argv[i]);
    *(is_port ? &port : &address) = argv[i + 1];
  }
  int64_t number;
  if (!parse_integer((Word){port, strlen(port)}, &number) || number < 0 || number > UINT16_MAX)
    return complain("a port is from 0 to 65535, not", port);
  noh_endpoint at = noh_endpoint_of(address, (uint16_t)number);
  return at.version ? serve(at) : complain("--bind takes a numeric address, not", address);
}
