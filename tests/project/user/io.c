/* A user's program that needs libnoh-io. */
#include <noh/io.h>

NOH_MAIN(argc, argv) {
  noh_socket *output = NOH_SLOT(noh_socket);
  noh_socket_open(output, 1);
  return NOH_WAIT(noh_socket_write_from(output, "through a pipe\n", 15)) != NOH_OK;
}
