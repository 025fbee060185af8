/* The client of the echo workload in peers/WORKLOADS.md. It uses only Linux, not noh.
 *
 *   bench-load PORT CONNECTIONS MILLISECONDS
 *
 * Each connection to 127.0.0.1 sends a message, waits for all of it to come back, checks it and
 * sends the next. It prints the requests made in all, then for the time after the warm-up: the
 * requests a second, and the median and 99th percentile of their times in microseconds. */
#define _GNU_SOURCE
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>

enum { MESSAGE_WORDS = 8, MOST_CONNECTIONS = 1000, MOST_MS = 10000, PATIENCE_MS = 5000 };
enum { WARM_UP_NS = 30000000, MOST_SAMPLES = 1 << 24 };

typedef struct {
  int socket;
  size_t received;
  int64_t sent_at, message[MESSAGE_WORDS], echo[MESSAGE_WORDS];
} Connection;

static void require(int holds, const char *what) {
  if (holds)
    return;
  fprintf(stderr, "bench-load: %s%s%s\n", what, errno ? ": " : "", errno ? strerror(errno) : "");
  exit(1);
}

static int argument(const char *text, long most) {
  char *end;
  long number = strtol(text, &end, 10);
  require(!*end && number > 0 && number <= most, "an argument is out of range");
  return (int)number;
}

static int64_t now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static void open_connection(Connection *connection, int port, int poller) {
  struct sockaddr_in server = {.sin_family = AF_INET,
                               .sin_port = htons((uint16_t)port),
                               .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  /* By edges, echoes come in the order of their arrival. By levels, the last batch would be listed
   * again ahead of one that just missed it, and the 99th percentile would be that extra round. */
  struct epoll_event event = {.events = EPOLLIN | EPOLLET, .data.ptr = connection};
  int fd = connection->socket = socket(AF_INET, SOCK_STREAM, 0);
  require(fd >= 0 && connect(fd, (struct sockaddr *)&server, sizeof server) == 0 &&
              setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0 &&
              epoll_ctl(poller, EPOLL_CTL_ADD, fd, &event) == 0,
          "cannot connect");
}

static void send_message(Connection *connection) {
  connection->sent_at = now_ns();
  connection->received = 0;
  for (int i = 0; i < MESSAGE_WORDS; i++)
    connection->message[i] = connection->sent_at + i;
  require(send(connection->socket, connection->message, sizeof connection->message, MSG_NOSIGNAL) ==
              sizeof connection->message,
          "cannot send");
}

/* Returns whether the echo is whole. */
static int receive_echo(Connection *connection) {
  ssize_t size = recv(connection->socket, (char *)connection->echo + connection->received,
                      sizeof connection->echo - connection->received, 0);
  require(size > 0, "the server hung up");
  connection->received += (size_t)size;
  if (connection->received < sizeof connection->echo)
    return 0;
  require(memcmp(connection->echo, connection->message, sizeof connection->echo) == 0,
          "the echo differs from the message");
  return 1;
}

static int shorter_first(const void *a, const void *b) {
  return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

int main(int argc, char **argv) {
  static Connection connections[MOST_CONNECTIONS];
  static struct epoll_event events[MOST_CONNECTIONS];
  static float samples[MOST_SAMPLES];
  require(argc == 4, "give PORT CONNECTIONS MILLISECONDS");
  int port = argument(argv[1], UINT16_MAX), count = argument(argv[2], MOST_CONNECTIONS);
  int64_t span = argument(argv[3], MOST_MS) * INT64_C(1000000);
  int poller = epoll_create1(0);
  for (int i = 0; i < count; i++)
    open_connection(&connections[i], port, poller);
  for (int i = 0; i < count; i++)
    send_message(&connections[i]);

  /* Every connection's last echo is awaited too, so a starved one cannot hide. */
  size_t requests = 0, taken = 0;
  int64_t start = now_ns() + WARM_UP_NS, now = 0;
  for (int busy = count; busy > 0;) {
    int ready = epoll_wait(poller, events, count, PATIENCE_MS);
    require(ready > 0, "the server does not answer");
    for (int i = 0; i < ready; i++) {
      Connection *connection = events[i].data.ptr;
      if (!receive_echo(connection))
        continue;
      requests++;
      now = now_ns();
      require(taken < MOST_SAMPLES, "too many requests: choose a shorter time");
      if (now >= start)
        samples[taken++] = (float)(now - connection->sent_at) / 1000;
      if (now < start + span)
        send_message(connection);
      else
        busy--;
    }
  }
  qsort(samples, taken, sizeof *samples, shorter_first);
  printf("%zu %.0f %.1f %.1f\n", requests, (double)taken * 1e9 / (double)(now - start),
         samples[taken / 2], samples[taken * 99 / 100]);
}
