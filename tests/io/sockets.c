/* Sockets, pipes and descriptors, one case at a time, from a plain thread. */
#include "io/fixtures.h"

static void exchange(pair ends) {
  noh_future(noh_bytes) waiting = noh_socket_read(ends.there, 4);
  assert_int_equal(NOH_STATUS(waiting), NOH_PENDING);
  assert_done(noh_socket_write(ends.here, bytes_of("question")));
  assert_gives(waiting, "ques");
  assert_gives(noh_socket_read(ends.there, SIZE_MAX), "tion");
  assert_done(noh_socket_write_from(ends.there, "answer", 6));
  assert_gives(noh_socket_read(ends.here, 100), "answer");
}

static void tcp_over_ipv4(void **state) {
  (void)state;
  pair ends = tcp_pair();
  exchange(ends);
  noh_str local = noh_endpoint_text(noh_socket_local(ends.here));
  assert_contains(noh_str_data(local), "127.0.0.1:");
  assert_true(noh_str_equal(local, noh_endpoint_text(noh_socket_peer(ends.there))));
}

static void tcp_over_ipv6(void **state) {
  (void)state;
  noh_listener *listener = NOH_SLOT(noh_listener);
  noh_socket_options options = {.keepalive = NOH_SECONDS(30), .backlog = 4, .ipv6_only = true};
  int error = error_of(noh_untyped_(noh_tcp_listen(listener, noh_endpoint_of("::1", 0), &options)));
  if (error == EAFNOSUPPORT || error == EADDRNOTAVAIL)
    skip();
  pair ends = pair_through(listener);
  exchange(ends);
  assert_contains(noh_str_data(noh_endpoint_text(noh_socket_peer(ends.there))), "[::1]:");
}

static void unix_sockets(void **state) {
  (void)state;
  noh_listener *listener = NOH_SLOT(noh_listener), *second = NOH_SLOT(noh_listener);
  pair ends = {NOH_SLOT(noh_socket), NOH_SLOT(noh_socket)};
  int error = error_of(noh_untyped_(noh_unix_listen(listener, scratch("door"), NULL)));
  if (on_windows && error == EAFNOSUPPORT) /* Wine has none */
    skip();
  assert_int_equal(error, 0);
  assert_refused(noh_unix_listen(second, scratch("door"), NULL), EADDRINUSE);
  noh_listener_close(second);
  assert_done(NOH_ALL(noh_listener_accept(listener, ends.there),
                      noh_unix_connect(ends.here, scratch("door"))));
  exchange(ends);
  noh_listener_close(listener);
  assert_refused(noh_unix_connect(ends.here, scratch("door")), ENOENT);
  assert_refused(noh_unix_connect(ends.here, noh_str_data(noh_str_format("%200s", "x"))),
                 ENAMETOOLONG);
}

static void an_opening_shares_its_outcome(void **state) {
  (void)state;
  noh_listener *listener = listener_at(loopback());
  noh_endpoint at = noh_listener_local(listener);
  pair ends = {NOH_SLOT(noh_socket), NOH_SLOT(noh_socket)};
  noh_listener_accept(listener, ends.there);
  noh_future(noh_bytes) early = noh_socket_read(ends.there, 100);
  noh_tcp_connect(ends.here, at, NULL);
  noh_socket_write(ends.here, bytes_of("early"));
  assert_gives(early, "early");

  noh_future(void) taken = noh_tcp_listen(NOH_SLOT(noh_listener), at, NULL);
  assert_refused(taken, EADDRINUSE);
  assert_contains(NOH_REASON(taken), "listen 127.0.0.1:");
  noh_listener_close(listener);
  noh_future(void) connecting = noh_tcp_connect(ends.here, at, NULL);
  assert_refused(noh_socket_read(ends.here, 1), ECONNREFUSED);
  assert_refused(connecting, ECONNREFUSED);
  assert_refused(noh_tcp_connect(ends.here, noh_endpoint_of("no address", 1), NULL), EINVAL);
  assert_refused(noh_tcp_listen(listener, loopback(), &(noh_socket_options){.keepalive = 5}),
                 EINVAL);
  assert_refused(noh_socket_read(NOH_SLOT(noh_socket), 1), EBADF);
  assert_refused(noh_listener_accept(NOH_SLOT(noh_listener), ends.there), EBADF);
}

static void a_closed_port_is_free_at_once(void **state) {
  (void)state;
  noh_endpoint at = loopback();
  for (int round = 0; round < 20; round++) {
    noh_listener *listener = listener_at(at);
    at = noh_listener_local(listener);
    noh_future(void) accepting = noh_listener_accept(listener, NOH_SLOT(noh_socket));
    noh_listener_close(listener);
    assert_ends(accepting, NOH_CANCELLED);
  }
}

static void what_is_cancelled_takes_nothing(void **state) {
  (void)state;
  noh_listener *listener = listener_at(loopback());
  assert_ends(SOON(noh_listener_accept(listener, NOH_SLOT(noh_socket))), NOH_TIMED_OUT);
  pair ends = pair_through(listener);
  assert_ends(SOON(noh_socket_read(ends.there, 100)), NOH_TIMED_OUT);
  noh_future(noh_bytes) first = noh_socket_read(ends.there, 100);
  noh_future(noh_bytes) second = noh_socket_read(ends.there, 1);
  NOH_SCOPE { noh_socket_read(ends.there, 100); }
  noh_future(noh_bytes) last = noh_socket_read(ends.there, 100);
  assert_true(NOH_CANCEL(first));
  assert_done(noh_socket_write(ends.here, bytes_of("abc")));
  assert_gives(last, "bc");
  assert_gives(second, "a");
  noh_future(noh_bytes) closed_under = noh_socket_read(ends.there, 1);
  noh_socket_close(ends.there);
  assert_ends(closed_under, NOH_CANCELLED);
}

static void closing_its_socket_cancels_an_accept(void **state) {
  (void)state;
  noh_listener *listener = listener_at(loopback());
  noh_socket *sockets[3];
  noh_future *accepts[3];
  for (int i = 0; i < 3; i++)
    accepts[i] =
        noh_within(NOH_SECONDS(5),
                   noh_untyped_(noh_listener_accept(listener, sockets[i] = NOH_SLOT(noh_socket))));
  for (int i = 1; i >= 0; i--) { /* one that is behind another, and then the first */
    noh_socket_close(sockets[i]);
    assert_int_equal(noh_wait(accepts[i]), NOH_CANCELLED);
  }
  noh_socket *client = NOH_SLOT(noh_socket);
  assert_done(noh_tcp_connect(client, noh_listener_local(listener), NULL));
  assert_int_equal(noh_wait(accepts[2]), NOH_OK);
  exchange((pair){client, sockets[2]});
}

static void half_close(void **state) {
  (void)state;
  pair ends = tcp_pair();
  assert_ends(SOON(noh_socket_read(ends.there, 1)), NOH_TIMED_OUT);
  noh_socket_write(ends.here, bytes_of("last"));
  assert_done(noh_socket_shutdown(ends.here));
  assert_ends(NOH_AFTER(NOH_MS(5)), NOH_OK); /* so that no event is left to tell of the end */
  assert_gives(noh_socket_read(ends.there, 100), "last");
  assert_ends(noh_socket_read(ends.there, 100), NOH_CLOSED);
  assert_ends(noh_socket_read(ends.there, 100), NOH_CLOSED);
  assert_refused(noh_socket_write(ends.here, bytes_of("more")), EPIPE);
  assert_done(noh_socket_write(ends.there, bytes_of("reply")));
  assert_gives(noh_socket_read(ends.here, 100), "reply");
}

/* A SIGPIPE would end the test. */
static void a_reset_fails_a_read(void **state) {
  (void)state;
  only_on_posix("Wine ends a stream in order before it resets it");
  noh_listener *listener = listener_at(loopback());
  noh_socket *ours = NOH_SLOT(noh_socket);
  int peer = raw_peer(listener, ours);
  noh_future(noh_bytes) reading = noh_socket_read(ours, 1);
  reset_peer(peer);
  assert_refused(reading, ECONNRESET);
  assert_string_equal(NOH_REASON(reading), "read: Connection reset by peer");
  assert_refused(noh_socket_write(ours, bytes_of("x")), EPIPE);
}

static void a_reset_fails_a_write(void **state) {
  (void)state;
  noh_socket *ours = NOH_SLOT(noh_socket);
  int peer = raw_peer(listener_at(loopback()), ours);
  noh_future(void) writing = noh_socket_write(ours, noh_bytes_new(MORE_THAN_BUFFERS, NULL));
  noh_future(void) behind = noh_socket_write(ours, bytes_of("x"));
  reset_peer(peer);
  int error = error_of(noh_untyped_(writing));
  assert_true(error == ECONNRESET || (on_windows && error == EPIPE));
  assert_refused(behind, EPIPE);
  assert_int_equal(noh_socket_unsent(ours), 0);
}

static void urgent_data_stalls_no_read(void **state) {
  (void)state;
  noh_socket *ours = NOH_SLOT(noh_socket);
  int peer = raw_peer(listener_at(loopback()), ours);
  assert_ends(SOON(noh_socket_read(ours, 1)), NOH_TIMED_OUT);
  uv_os_sock_t own = (uv_os_sock_t)peer;
  assert_int_equal(send(own, "a!", 2, MSG_OOB) + send(own, "b", 1, 0), 3);
  assert_ends(NOH_AFTER(NOH_MS(5)), NOH_OK);
  assert_gives(noh_socket_read(ours, 100), "a");
  assert_gives(noh_socket_read(ours, 100), "b");
  close_socket(peer);
}

static void a_write_waits_for_a_slow_peer(void **state) {
  (void)state;
  pair ends = tcp_pair();
  noh_future(void) writing = noh_socket_write(ends.here, noh_bytes_new(MORE_THAN_BUFFERS, NULL));
  assert_ends(NOH_AFTER(NOH_MS(5)), NOH_OK);
  assert_int_equal(NOH_STATUS(writing), NOH_PENDING);
  assert_in_range(noh_socket_unsent(ends.here), 1, MORE_THAN_BUFFERS - 1);
  noh_future(void) behind = noh_socket_write(ends.here, bytes_of("after the gap"));
  assert_ends(SOON(writing), NOH_TIMED_OUT);
  assert_refused(behind, EPIPE);
  assert_int_equal(noh_socket_unsent(ends.here), 0);
}

static void a_cancelled_write_spares_those_before_it(void **state) {
  (void)state;
  pair ends = tcp_pair();
  noh_future(void) before = noh_socket_write(ends.here, noh_bytes_new(MORE_THAN_BUFFERS, NULL));
  assert_ends(SOON(noh_socket_write(ends.here, bytes_of("gap"))), NOH_TIMED_OUT);
  noh_future(void) behind = noh_socket_write(ends.here, bytes_of("after the gap"));
  assert_int_equal(drain(ends.there, MORE_THAN_BUFFERS), MORE_THAN_BUFFERS);
  assert_done(before);
  assert_refused(behind, EPIPE);
}

static void pipes(void **state) {
  (void)state;
  noh_socket *reader = NOH_SLOT(noh_socket), *writer = NOH_SLOT(noh_socket);
  assert_done(noh_pipe_open(reader, writer));
  noh_future(noh_bytes) reading = noh_socket_read(reader, 100);
  noh_socket_write(writer, bytes_of("through"));
  assert_done(noh_socket_shutdown(writer));
  assert_gives(reading, "through");
  assert_ends(noh_socket_read(reader, 100), NOH_CLOSED);

  assert_done(noh_pipe_open(reader, writer));
  noh_future(void) writing = noh_socket_write(writer, noh_bytes_new(1 << 20, NULL));
  noh_socket_close(reader);
  assert_refused(writing, EPIPE);
}

static void a_copy_of_a_file(void **state) {
  (void)state;
  int file = open(scratch("file"), O_RDWR | O_CREAT, 0600);
  noh_socket *copy = NOH_SLOT(noh_socket);
  assert_done(noh_socket_open(copy, file));
  assert_done(noh_socket_write(copy, bytes_of("stored")));
  assert_int_equal(lseek(file, 0, SEEK_SET), 0);
  assert_gives(noh_socket_read(copy, 100), "stored");
  assert_ends(noh_socket_read(copy, 100), NOH_CLOSED);
  close(file);
  assert_refused(noh_socket_open(copy, -1), EBADF);
}

static void datagrams(void **state) {
  (void)state;
  noh_udp *sender = NOH_SLOT(noh_udp), *receiver = NOH_SLOT(noh_udp);
  assert_done(
      NOH_ALL(noh_udp_open(sender, loopback(), NULL), noh_udp_open(receiver, loopback(), NULL)));
  assert_ends(SOON(noh_udp_receive(receiver)), NOH_TIMED_OUT);
  const size_t sizes[] = {3, 0, 65507};
  for (size_t i = 0; i < COUNT_OF(sizes); i++) {
    noh_future(noh_datagram) next = noh_udp_receive(receiver);
    assert_done(noh_udp_send(sender, noh_udp_local(receiver), noh_bytes_new(sizes[i], NULL)));
    assert_done(next);
    assert_int_equal(noh_bytes_size(NOH_VALUE(next).bytes), sizes[i]);
    assert_int_equal(NOH_VALUE(next).from.port, noh_udp_local(sender).port);
  }
  assert_refused(noh_udp_send(sender, noh_udp_local(receiver), noh_bytes_new(65508, NULL)),
                 EMSGSIZE);
  assert_refused(noh_udp_send(sender, (noh_endpoint){0}, bytes_of("x")), EINVAL);
}

static void a_socket_may_outlive_its_runtime(void **state) {
  (void)state;
  noh_runtime *brief;
  assert_int_equal(noh_runtime_create(NULL, &brief), NOH_OK);
  noh_runtime *before = noh_runtime_use(brief);
  pair ends = tcp_pair();
  noh_file *file = NOH_SLOT(noh_file);
  assert_done(noh_file_open(file, null_device, NOH_FILE_READ));
  noh_future(noh_bytes) reading = noh_socket_read(ends.there, 1);
  assert_int_equal(noh_runtime_stop(brief), NOH_OK);
  assert_ends(noh_pipe_open(NOH_SLOT(noh_socket), NOH_SLOT(noh_socket)), NOH_CANCELLED);
  assert_ends(noh_path_stat("/", 0), NOH_CANCELLED);
  noh_runtime_use(before);
  noh_runtime_destroy(brief);
  assert_ends(reading, NOH_CANCELLED);
  assert_ends(noh_socket_write(ends.here, bytes_of("x")), NOH_CANCELLED);
  assert_ends(noh_file_stat(file), NOH_CANCELLED);
}

static int misuse(const char *which) {
  noh_socket local = {0};
  if (strcmp(which, "local") == 0)
    noh_socket_open(&local, 0);
  else if (strcmp(which, "empty") == 0)
    noh_socket_read(NOH_SLOT(noh_socket), 0);
  else if (strcmp(which, "pipe") == 0)
    noh_pipe_open(NOH_SLOT(noh_socket), NOH_SLOT(noh_socket));
  else
    noh_io_configure(&(noh_io_options){.blocking_threads = NOH_MAX_POOL_THREADS + 1});
  return 0;
}

static void misuse_is_named(void **state) {
  (void)state;
  assert_panicked(run_child(misuse, &(child_options){.argument = "local"}), "a local variable");
  assert_panicked(run_child(misuse, &(child_options){.argument = "empty"}), "0 bytes");
  assert_panicked(run_child(misuse, &(child_options){.argument = "pool"}), "at most 1024");
  assert_panicked(
      run_child(misuse, &(child_options){.argument = "pipe", .environment = {"NOH_IO=libvu"}}),
      "NOH_IO is \"libvu\"");
}

int main(void) {
  die_of_broken_pipes();
  const struct CMUnitTest tests[] = {
      IO_TEST(tcp_over_ipv4),
      IO_TEST(tcp_over_ipv6),
      IO_TEST(unix_sockets),
      IO_TEST(an_opening_shares_its_outcome),
      IO_TEST(a_closed_port_is_free_at_once),
      IO_TEST(what_is_cancelled_takes_nothing),
      IO_TEST(closing_its_socket_cancels_an_accept),
      IO_TEST(half_close),
      IO_TEST(a_reset_fails_a_read),
      IO_TEST(a_reset_fails_a_write),
      IO_TEST(urgent_data_stalls_no_read),
      IO_TEST(a_write_waits_for_a_slow_peer),
      IO_TEST(a_cancelled_write_spares_those_before_it),
      IO_TEST(pipes),
      IO_TEST(a_copy_of_a_file),
      IO_TEST(datagrams),
      IO_TEST(a_socket_may_outlive_its_runtime),
      cmocka_unit_test(misuse_is_named),
  };
  return RUN_TESTS(tests);
}
