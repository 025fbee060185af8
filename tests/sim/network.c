/* Sockets and blocking calls in a simulation. */
#include "io/fixtures.h"

#include <pthread.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

enum { MOST_BYTES = 300000 };

static void begin_run(uint64_t run, unsigned faults) {
  restart_runtime((noh_options){.simulated = true, .seed = test_seed() + run});
  noh_inject_faults(faults);
}

static uint8_t byte_at(size_t index) { return (uint8_t)(index * 31 + index / 251); }

struct transfer {
  size_t received;
  size_t reads;
  bool has_short_read; /* of less than one write */
  noh_status status;
  int error;
  noh_duration took;
};

/* Whatever arrives must be the start of what was written. */
static struct transfer transfer(size_t size) {
  static uint8_t data[MOST_BYTES];
  for (size_t i = 0; i < size; i++)
    data[i] = byte_at(i);
  pair ends = tcp_pair();
  noh_duration began = noh_now();
  for (size_t sent = 0; sent < size; sent += size / 10)
    (void)noh_socket_write_from(ends.here, data + sent, size / 10);
  (void)noh_socket_shutdown(ends.here);
  struct transfer result = {0};
  for (;; result.reads++) {
    noh_future(noh_bytes) read = noh_socket_read(ends.there, NOH_MAX_READ);
    if ((result.status = NOH_WAIT(read)) != NOH_OK) {
      result.error = NOH_ERRNO(read);
      result.took = noh_now() - began;
      return result;
    }
    size_t got = noh_bytes_size(NOH_VALUE(read));
    assert_in_range(got, 1, size - result.received);
    assert_memory_equal(noh_bytes_data(NOH_VALUE(read)), data + result.received, got);
    result.received += got;
    result.has_short_read |= got < size / 10;
  }
}

TEST(a_stream_arrives_whole_in_pieces_that_the_seed_cuts) {
  unsigned cut = 0;
  for (uint64_t run = 0; run < scaled(100, 10000); run++) {
    size_t size = run % 10 == 0 ? MOST_BYTES : 100;
    begin_run(run, 0);
    struct transfer first = transfer(size);
    assert_int_equal(first.status, NOH_CLOSED);
    assert_int_equal(first.received, size);
    assert_true(first.took < NOH_SECONDS(1));
    assert_string_equal(runtime_log(), "");
    begin_run(run, 0);
    struct transfer again = transfer(size);
    assert_true(again.reads == first.reads && again.took == first.took);
    cut += size == 100 && first.has_short_read;
  }
  assert_true(cut > 0);
}

TEST(a_reset_cuts_a_stream_short_and_never_passes_for_its_end) {
  unsigned resets = 0;
  for (uint64_t run = 0; run < scaled(200, 10000); run++) {
    begin_run(run, NOH_FAULT_RESETS);
    struct transfer result = transfer(1000);
    if (result.status == NOH_CLOSED)
      assert_int_equal(result.received, 1000);
    else
      assert_int_equal(result.error, ECONNRESET);
    resets += result.status != NOH_CLOSED;
  }
  assert_true(resets > 0);
}

TEST(a_partition_delays_a_stream_and_loses_none_of_it) {
  noh_duration longest = 0;
  for (uint64_t run = 0; run < scaled(400, 10000); run++) {
    begin_run(run, NOH_FAULT_PARTITIONS);
    struct transfer result = transfer(1000);
    assert_int_equal(result.status, NOH_CLOSED);
    assert_int_equal(result.received, 1000);
    longest = result.took > longest ? result.took : longest;
  }
  assert_true(longest > NOH_SECONDS(1));
}

TEST(a_write_that_waits_for_room_fails_once_its_peer_has_closed) {
  static const uint8_t data[2 << 20];
  for (uint64_t run = 0; run < scaled(20, 1000); run++) {
    begin_run(run, 0);
    pair ends = tcp_pair();
    noh_future(void) write = noh_socket_write_from(ends.here, data, sizeof data);
    noh_socket_close(ends.there);
    assert_ends(NOH_WITHIN(NOH_SECONDS(100), write), NOH_IO_ERROR);
  }
}

NOH_ACTOR(Tenant);
NOH_STATE(Tenant, (noh_listener, door), (bool, warned));
NOH_INIT(Tenant) {}
NOH_ASK(Tenant, bool, move_in, (unsigned, port)) {
  NOH_BEGIN(f, (noh_status, status));
  NOH_TRY_AWAIT(f->status,
                noh_tcp_listen(&self->door, noh_endpoint_of("127.0.0.1", (uint16_t)port), NULL));
  return f->status == NOH_OK;
  NOH_END;
}
NOH_DO(Tenant, warn) { self->warned = true; }
NOH_ASK(Tenant, bool, is_warned) { return self->warned; }
NOH_DO(Tenant, move_out, (Tenant, witness)) {
  Tenant_warn(witness);
  noh_listener_close(&self->door);
}

TEST(a_port_comes_free_after_earlier_sends) {
  unsigned taken = 0;
  for (uint64_t run = 0; run < scaled(500, 10000); run++) {
    begin_run(run, 0);
    Tenant first = Tenant_new(), second = Tenant_new(), witness = Tenant_new();
    bool moved = false, warned = true;
    assert_int_equal(NOH_WAIT(moved, Tenant_move_in(first, 7000)), NOH_OK);
    Tenant_move_out(first, witness);
    assert_int_equal(NOH_WAIT(moved, Tenant_move_in(second, 7000)), NOH_OK);
    if (moved)
      assert_int_equal(NOH_WAIT(warned, Tenant_is_warned(witness)), NOH_OK);
    assert_true(warned);
    taken += moved;
  }
  assert_true(taken > 0);
}

enum { DATAGRAMS = 100 };

/* Returns how many came, each of them once. */
static unsigned exchange_datagrams(bool *reordered) {
  noh_udp *from = NOH_SLOT(noh_udp), *to = NOH_SLOT(noh_udp);
  assert_done(NOH_ALL(noh_udp_open(from, loopback(), NULL), noh_udp_open(to, loopback(), NULL)));
  for (unsigned i = 0; i < DATAGRAMS; i++)
    assert_done(noh_udp_send(from, noh_udp_local(to), noh_bytes_from(&(uint8_t){(uint8_t)i}, 1)));
  bool seen[DATAGRAMS] = {0};
  for (unsigned count = 0;; count++) {
    noh_future(noh_datagram) next = NOH_WITHIN(NOH_SECONDS(100), noh_udp_receive(to));
    if (NOH_WAIT(next) != NOH_OK)
      return count;
    uint8_t number = *noh_bytes_data(NOH_VALUE(next).bytes);
    assert_false(seen[number]);
    seen[number] = true;
    *reordered |= number != count;
  }
}

TEST(datagrams_change_places_and_only_partitions_lose_them) {
  bool reordered = false, unused = false, lost = false;
  for (uint64_t run = 0; run < 50; run++) {
    begin_run(run, 0);
    assert_int_equal(exchange_datagrams(&reordered), DATAGRAMS);
    begin_run(run, NOH_FAULT_PARTITIONS);
    lost |= exchange_datagrams(&unused) < DATAGRAMS;
  }
  assert_true(reordered && lost);
}

TEST(any_address_can_be_bound_and_none_outside_is_reached) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  socklen_t size = sizeof address;
  uv_os_sock_t real = (uv_os_sock_t)open_tcp_socket();
  assert_int_equal(bind(real, (struct sockaddr *)&address, size), 0);
  assert_int_equal(listen(real, 1) | getsockname(real, (struct sockaddr *)&address, &size), 0);
  noh_endpoint outside = noh_endpoint_of("127.0.0.1", ntohs(address.sin_port));

  begin_run(0, 0);
  assert_refused(noh_tcp_connect(NOH_SLOT(noh_socket), outside, NULL), ECONNREFUSED);
  assert_contains(runtime_log(),
                  "reaches no outside socket, and nothing in the program is at 127.");
  fd_set called;
  FD_ZERO(&called);
  FD_SET(real, &called);
  assert_int_equal(select((int)real + 1, &called, NULL, NULL, &(struct timeval){0}), 0);
  pair ends = pair_through(listener_at(noh_endpoint_of("127.0.0.9", outside.port)));
  assert_int_equal(noh_socket_peer(ends.here).ip[3], 9);
  pair_through(listener_at(outside));
  close_socket((int)real);
}

TEST(a_wait_for_what_cannot_come_is_a_deadlock) {
  begin_run(0, 0);
  expect_runtime_status(NOH_DEADLOCK);
  assert_ends(noh_socket_read(tcp_pair().there, 1), NOH_DEADLOCK);
}

static char finished[8];
NOH_BLOCKING(unsigned, finish, (char, letter)) {
  finished[strlen(finished)] = letter;
  return noh_simulated(NULL);
}

TEST(blocking_calls_run_on_the_one_thread_in_any_order) {
  bool swapped = false;
  for (uint64_t run = 0; run < 50; run++) {
    begin_run(run, 0);
    memset(finished, 0, sizeof finished);
    noh_future(unsigned) first = finish('a');
    assert_done(NOH_ALL(first, finish('b')));
    assert_true(NOH_VALUE(first));
    swapped |= strcmp(finished, "ba") == 0;
  }
  assert_true(swapped);
  assert_string_equal(runtime_log(), "");
}

NOH_ASK(Tenant, void, doze) {
  NOH_BEGIN(f);
  NOH_AWAIT_HOLDING(NOH_AFTER(NOH_US(100)));
  NOH_END;
}

static unsigned calls_inside, most_calls_inside;
NOH_BLOCKING(noh_status, wait_for_doze, (Tenant, tenant)) {
  if (++calls_inside > most_calls_inside)
    most_calls_inside = calls_inside;
  noh_status status = NOH_WAIT(Tenant_doze(tenant));
  calls_inside--;
  return status;
}

static void wait_in_calls(uint64_t run, unsigned threads) {
  begin_run(run, 0);
  noh_io_configure(&(noh_io_options){.blocking_threads = threads});
  most_calls_inside = 0;
  Tenant tenant = Tenant_new();
  (void)Tenant_doze(tenant);
  noh_future(noh_status) first = wait_for_doze(tenant), second = wait_for_doze(tenant);
  assert_done(NOH_ALL(first, second, wait_for_doze(tenant)));
  assert_string_equal(runtime_log(), "");
  assert_true(NOH_VALUE(first) == NOH_OK && NOH_VALUE(second) == NOH_OK);
}

TEST(timers_go_on_while_a_blocking_call_waits) {
  for (uint64_t run = 0; run < scaled(200, 10000); run++)
    wait_in_calls(run, 4);
}

TEST(no_more_blocking_calls_wait_at_once_than_the_pool_has_threads) {
  for (uint64_t run = 0; run < 20; run++) {
    wait_in_calls(run, 1);
    assert_int_equal(most_calls_inside, 1);
  }
}

TEST(a_pipe_is_named_and_let_in) {
  begin_run(0, 0);
  pair ends = {NOH_SLOT(noh_socket), NOH_SLOT(noh_socket)};
  assert_done(noh_pipe_open(ends.there, ends.here));
  noh_future(noh_bytes) read = noh_socket_read(ends.there, 9);
  assert_done(noh_socket_write(ends.here, bytes_of("real")));
  assert_gives(read, "real");
  assert_contains(runtime_log(), "cannot be replayed: it uses a real pipe");
}

TEST(a_signal_is_named_only_when_it_comes) {
  begin_run(0, 0);
  noh_signal *watch = NOH_SLOT(noh_signal);
  assert_done(noh_signal_watch(watch, spare_signal));
  assert_ends(NOH_WITHIN(NOH_SECONDS(3600), noh_signal_next(watch)), NOH_TIMED_OUT);
  assert_string_equal(runtime_log(), "");
  noh_future(unsigned) next = noh_signal_next(watch);
  send_spare_signal();
  assert_done(next);
  assert_contains(runtime_log(), "cannot be replayed: a signal has come");
}

static void *read_elsewhere(void *socket) {
  (void)noh_socket_read(socket, 1);
  return NULL;
}

static int lend_a_socket(const char *argument __attribute__((unused))) {
  pthread_t thread;
  pthread_create(&thread, NULL, read_elsewhere, tcp_pair().there);
  return pthread_join(thread, NULL);
}

TEST(another_thread_cannot_use_a_simulated_socket) {
  assert_panicked(run_child(lend_a_socket, &(child_options){.environment = {"NOH_SEED=1"}}),
                  "a simulated socket was used on another thread");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RUNTIME_TEST(a_stream_arrives_whole_in_pieces_that_the_seed_cuts),
      RUNTIME_TEST(a_reset_cuts_a_stream_short_and_never_passes_for_its_end),
      RUNTIME_TEST(a_partition_delays_a_stream_and_loses_none_of_it),
      RUNTIME_TEST(a_write_that_waits_for_room_fails_once_its_peer_has_closed),
      RUNTIME_TEST(a_port_comes_free_after_earlier_sends),
      RUNTIME_TEST(datagrams_change_places_and_only_partitions_lose_them),
      RUNTIME_TEST(any_address_can_be_bound_and_none_outside_is_reached),
      RUNTIME_TEST(a_wait_for_what_cannot_come_is_a_deadlock),
      RUNTIME_TEST(blocking_calls_run_on_the_one_thread_in_any_order),
      RUNTIME_TEST(timers_go_on_while_a_blocking_call_waits),
      RUNTIME_TEST(no_more_blocking_calls_wait_at_once_than_the_pool_has_threads),
      RUNTIME_TEST(a_pipe_is_named_and_let_in),
      RUNTIME_TEST(a_signal_is_named_only_when_it_comes),
      cmocka_unit_test(another_thread_cannot_use_a_simulated_socket),
  };
  return RUN_TESTS(tests);
}
