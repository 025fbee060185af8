/* Apart from system.c, so that a test without sockets does not load Winsock. */
#include "support/support.h"

#include <winsock2.h>

int open_tcp_socket(void) {
  CHECK_EQUAL(WSAStartup(MAKEWORD(2, 2), &(WSADATA){0}), 0);
  return (int)socket(AF_INET, SOCK_STREAM, 0);
}

void close_socket(int handle) { CHECK_EQUAL(closesocket((SOCKET)handle), 0); }
