/* A program on the DLLs of the core and of libnoh-io. */
#include <noh/io.h>

#include <stdio.h>

NOH_MAIN(argc, argv) {
  noh_listener *listener = NOH_SLOT(noh_listener);
  noh_socket *caller = NOH_SLOT(noh_socket), *callee = NOH_SLOT(noh_socket);
  if (NOH_WAIT(noh_tcp_listen(listener, noh_endpoint_of("127.0.0.1", 0), NULL)) != NOH_OK)
    return 1;
  noh_listener_accept(listener, callee);
  noh_tcp_connect(caller, noh_listener_local(listener), NULL);
  noh_socket_write_from(caller, "word", 4);
  noh_bytes heard = {0};
  if (NOH_WAIT(heard, noh_socket_read(callee, 100)) != NOH_OK || noh_bytes_size(heard) != 4)
    return 1;
  puts("[  PASSED  ]");
}
