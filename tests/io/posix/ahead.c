/* What a poller reads ahead for a waiting read. Through libuv nothing is, and programs must see no
 * difference. */
#include "io/fixtures.h"

#include "io/channel.h"

#include <sys/socket.h>

static bool has_been_woken(struct channel *channel) {
  channel_lock(channel);
  bool woken = !CONTAINER_OF(channel->queues[0].next, struct operation, link)->parked;
  channel_unlock_quietly(channel);
  return woken;
}

static void await_poller(noh_socket *socket) {
  noh_duration end = noh_now() + NOH_SECONDS(20);
  while (!has_been_woken(socket->pointer) && CHECK(noh_now() < end))
    usleep(100);
}

static void say(int peer, const char *text) {
  CHECK_EQUAL(send(peer, text, strlen(text), 0), strlen(text));
}

/* A read cannot complete while its actor is in a step. This gives how many bytes were read ahead.
 */
NOH_ACTOR(Quitter);
NOH_STATE(Quitter);
NOH_INIT(Quitter) {}
NOH_ASK(Quitter, size_t, quit, (uintptr_t, address), (int, peer), (noh_str, text)) {
  noh_socket *socket = (noh_socket *)address;
  struct channel *channel = socket->pointer;
  noh_future(noh_bytes) reading = noh_socket_read(socket, 100);
  if (noh_str_size(text) > 0)
    say(peer, noh_str_data(text));
  else
    reset_peer(peer);
  await_poller(socket);
  CHECK(NOH_CANCEL(reading));
  channel_lock(channel);
  size_t fetched = noh_bytes_size(channel->ahead);
  channel_unlock_quietly(channel);
  return fetched;
}

/* With no text, the peer resets the connection. */
static void cancel_a_read_of(noh_socket *socket, int peer, const char *text) {
  size_t fetched = 0;
  assert_int_equal(
      NOH_WAIT(fetched, Quitter_quit(Quitter_new(), (uintptr_t)socket, peer, noh_str_new(text))),
      NOH_OK);
  const struct channel *channel = socket->pointer;
  bool fetches = channel->backend == noh__native_backend && channel->medium == MEDIUM_TCP;
  assert_int_equal(fetched, fetches ? strlen(text) : 0);
}

#define SOME(socket, most) NOH_WITHIN(NOH_SECONDS(10), noh_socket_read(socket, most))

static void smaller_reads_get_what_a_cancelled_one_left(void **state) {
  (void)state;
  noh_socket *socket = NOH_SLOT(noh_socket);
  int peer = raw_peer(listener_at(loopback()), socket);
  cancel_a_read_of(socket, peer, "abcdefg");
  assert_gives(SOME(socket, 2), "ab");
  assert_gives(SOME(socket, 3), "cde");
  assert_gives(SOME(socket, NOH_MAX_READ), "fg");
  assert_ends(SOON(noh_socket_read(socket, 100)), NOH_TIMED_OUT);
  cancel_a_read_of(socket, peer, "hij");
  assert_gives(SOME(socket, 1), "h");
  assert_gives(SOME(socket, 2), "ij");
  close(peer);
  assert_ends(SOME(socket, 100), NOH_CLOSED);
}

static void what_comes_behind_the_bytes_is_not_missed(void **state) {
  (void)state;
  noh_socket *socket = NOH_SLOT(noh_socket);
  int peer = raw_peer(listener_at(loopback()), socket);
  cancel_a_read_of(socket, peer, "abc");
  say(peer, "def");
  usleep(20000); /* for its event, which is the only one, to come first */
  assert_gives(SOME(socket, 3), "abc");
  assert_gives(SOME(socket, 100), "def");

  noh_future(noh_bytes) first = SOME(socket, 2);
  say(peer, "ghi");
  assert_gives(first, "gh");
  assert_gives(SOME(socket, 100), "i");
  close(peer);
}

static void a_reset_is_told_once_even_after_a_cancelled_read(void **state) {
  (void)state;
  noh_socket *socket = NOH_SLOT(noh_socket);
  int peer = raw_peer(listener_at(loopback()), socket);
  cancel_a_read_of(socket, peer, "");
  assert_refused(SOME(socket, 100), ECONNRESET);
  assert_ends(SOME(socket, 100), NOH_CLOSED);

  noh_socket_close(socket);
  cancel_a_read_of(socket, raw_peer(listener_at(loopback()), socket), "");
  assert_refused(noh_socket_write(socket, bytes_of("a")), ECONNRESET);
  assert_ends(SOME(socket, 100), NOH_CLOSED);
}

static void closing_on_unread_bytes_resets(void **state) {
  (void)state;
  noh_socket *socket = NOH_SLOT(noh_socket);
  int peer = raw_peer(listener_at(loopback()), socket);
  cancel_a_read_of(socket, peer, "abc");
  noh_socket_close(socket);
  assert_int_equal(recv(peer, (char[1]){0}, 1, 0), -1);
  assert_int_equal(errno, ECONNRESET);
  close(peer);
}

static void a_worker_with_a_small_stack_can_poll(void **state) {
  (void)state;
  restart_runtime((noh_options){.stack_size = 48 << 10});
  pair ends = tcp_pair();
  noh_future(noh_bytes) reading = SOME(ends.here, 100);
  assert_done(noh_socket_write(ends.there, bytes_of("abc")));
  assert_gives(reading, "abc");
}

static void a_closed_socket_leaves_nothing_to_the_next(void **state) {
  (void)state;
  noh_listener *listener = listener_at(loopback());
  noh_socket *socket = NOH_SLOT(noh_socket);
  for (int round = 0; round < 6; round++) {
    int peer = raw_peer(listener, socket);
    cancel_a_read_of(socket, peer, "new");
    assert_gives(SOME(socket, 1), "n");
    if (round % 2 == 0) {
      close(peer);
    } else {
      assert_gives(SOME(socket, 100), "ew");
      cancel_a_read_of(socket, peer, "");
    }
    noh_socket_close(socket);
  }
}

static void a_descriptor_with_other_readers_keeps_its_bytes(void **state) {
  (void)state;
  int ends[2];
  assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
  noh_socket *socket = NOH_SLOT(noh_socket);
  assert_done(noh_socket_open(socket, ends[0]));
  cancel_a_read_of(socket, ends[1], "abc");
  char got[4] = "";
  assert_int_equal(recv(ends[0], got, 3, MSG_DONTWAIT), 3);
  close(ends[0]);
  close(ends[1]);
}

/* The test holds every channel while their bytes come, so that the poller finds many at once. */
static void many_sockets_at_once_get_their_own_bytes(void **state) {
  (void)state;
  enum { SOCKETS = 40, MOST_BYTES = 50000 };
  static uint8_t data[MOST_BYTES + SOCKETS];
  test_random random = random_stream(1);
  for (size_t i = 0; i < sizeof data; i++)
    data[i] = (uint8_t)random_below(&random, 256);
  noh_listener *listener = listener_at(loopback());
  noh_socket *sockets[SOCKETS];
  int peers[SOCKETS];
  for (size_t i = 0; i < SOCKETS; i++)
    peers[i] = raw_peer(listener, sockets[i] = NOH_SLOT(noh_socket));

  for (uint64_t round = 0; round < scaled(10, 1000); round++) {
    NOH_SCOPE {
      noh_future(noh_bytes) reads[SOCKETS];
      size_t sizes[SOCKETS];
      for (size_t i = 0; i < SOCKETS; i++) {
        reads[i] = SOME(sockets[i], 1 + random_below(&random, NOH_MAX_READ));
        channel_lock(sockets[i]->pointer);
      }
      for (size_t i = 0; i < SOCKETS; i++) {
        sizes[i] = 1 + random_below(&random, random_below(&random, 4) == 0 ? MOST_BYTES : 100);
        CHECK_EQUAL(send(peers[i], data + i, sizes[i], 0), sizes[i]);
      }
      for (size_t i = SOCKETS; i-- > 0;)
        channel_unlock_quietly(sockets[i]->pointer);
      for (size_t i = 0; i < SOCKETS; i++) {
        for (size_t got = 0; got < sizes[i]; got += noh_bytes_size(NOH_VALUE(reads[i]))) {
          reads[i] = got == 0 ? reads[i] : SOME(sockets[i], NOH_MAX_READ);
          assert_done(reads[i]);
          noh_bytes bytes = NOH_VALUE(reads[i]);
          assert_in_range(noh_bytes_size(bytes), 1, sizes[i] - got);
          assert_memory_equal(noh_bytes_data(bytes), data + i + got, noh_bytes_size(bytes));
        }
      }
    }
  }
  for (size_t i = 0; i < SOCKETS; i++)
    close(peers[i]);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      IO_TEST(smaller_reads_get_what_a_cancelled_one_left),
      IO_TEST(what_comes_behind_the_bytes_is_not_missed),
      IO_TEST(a_reset_is_told_once_even_after_a_cancelled_read),
      IO_TEST(closing_on_unread_bytes_resets),
      IO_TEST(a_worker_with_a_small_stack_can_poll),
      IO_TEST(a_closed_socket_leaves_nothing_to_the_next),
      IO_TEST(a_descriptor_with_other_readers_keeps_its_bytes),
      IO_TEST(many_sockets_at_once_get_their_own_bytes),
  };
  return RUN_TESTS(tests);
}
