#include "support/support.h"

#include <sys/socket.h>
#include <unistd.h>

int open_tcp_socket(void) { return socket(AF_INET, SOCK_STREAM, 0); }
void close_socket(int handle) { CHECK_EQUAL(close(handle), 0); }
