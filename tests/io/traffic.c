/* Actors that move bytes: seeded traffic through system calls that are interrupted and cut short,
 * and what happens to I/O when workers are busy or actors end. */
#include "io/fixtures.h"

#include "io/channel.h"

#include <pthread.h>
#include <stdatomic.h>

static _Atomic bool meddling;
static _Atomic unsigned interruptions, short_writes, meddlers;

static uint64_t dice(uint64_t sides) {
  static _Thread_local test_random random;
  if (random.state == 0)
    random = random_stream(1000 + meddlers++);
  return random_below(&random, sides);
}

static bool interrupted(void) {
  if (!meddling || dice(4) != 0)
    return false;
  interruptions++;
  return true;
}

/* The linker gives the backends the second in place of the first. */
extern const struct network __real_noh__system_network;
struct network __wrap_noh__system_network;

static int meddle_in_send(struct channel *channel, const void *data, size_t *size,
                          const noh_endpoint *to) {
  if (interrupted())
    return EINTR;
  if (meddling && *size > 1 && dice(3) == 0) {
    short_writes++;
    *size = 1 + dice(*size - 1);
  }
  return __real_noh__system_network.send(channel, data, size, to);
}

static int meddle_in_receive(struct channel *channel, void *data, size_t *size,
                             noh_endpoint *from) {
  return interrupted() ? EINTR : __real_noh__system_network.receive(channel, data, size, from);
}

static int meddle_in_accept(struct channel *listener, int *handle) {
  return interrupted() ? EINTR : __real_noh__system_network.accept(listener, handle);
}

/* TCP on the native backend makes its system calls inline, past those three. On a copy it does not.
 */
static struct backend copy_of_native;

static void expose_to_meddling(noh_socket *socket) {
  struct channel *channel = socket->pointer;
  channel_lock(channel);
  if (meddling && channel->backend == noh__native_backend)
    channel->backend = &copy_of_native;
  channel_unlock_quietly(channel);
}

NOH_ACTOR(Echo);
NOH_STATE(Echo, (noh_socket, socket));
NOH_INIT(Echo, (noh_socket, socket)) {
  NOH_MOVE(self->socket, *socket);
  expose_to_meddling(&self->socket);
}
NOH_DO(Echo, serve) {
  NOH_BEGIN(f, (noh_bytes, bytes), (noh_status, status));
  for (;;) {
    NOH_TRY_AWAIT(f->status, f->bytes, noh_socket_read(&self->socket, NOH_MAX_READ));
    if (f->status != NOH_OK)
      return;
    NOH_TRY_AWAIT_HOLDING(f->status, noh_socket_write(&self->socket, f->bytes));
  }
  NOH_END;
}

NOH_ACTOR(Door);
NOH_STATE(Door, (noh_listener, listener));
NOH_INIT(Door, (noh_listener, listener)) { NOH_MOVE(self->listener, *listener); }
NOH_DO(Door, serve, (bool, own_threads)) {
  NOH_BEGIN(f, (noh_socket, socket));
  for (;;) {
    NOH_AWAIT(noh_listener_accept(&self->listener, &f->socket));
    Echo_serve(NOH_SPAWN(Echo, (&(noh_spawn_options){.own_thread = own_threads}), &f->socket));
  }
  NOH_END;
}

static noh_endpoint start_echo(bool own_threads) {
  noh_listener *listener = listener_at(loopback());
  noh_endpoint at = noh_listener_local(listener);
  Door_serve(Door_new(listener), own_threads);
  return at;
}

static uint8_t byte_at(size_t offset) { return (uint8_t)(offset % 251); }

NOH_STRUCT(Dice, (uint64_t, state));
static size_t roll(Dice *dice_state, size_t sides) {
  test_random random = {dice_state->state};
  size_t result = random_below(&random, sides);
  dice_state->state = random.state;
  return result;
}

NOH_ACTOR(Client);
NOH_STATE(Client, (noh_socket, socket), (Dice, dice));
NOH_INIT(Client, (noh_endpoint, to), (uint64_t, stream)) {
  self->dice.state = random_stream(stream).state;
  noh_tcp_connect(&self->socket, to, NULL);
  expose_to_meddling(&self->socket);
}

static noh_future(void) write_some(Client_state *self, size_t *sent, size_t total) {
  size_t size = roll(&self->dice, roll(&self->dice, 8) == 0 ? 100000 : 300);
  size = size < total - *sent ? size : total - *sent;
  uint8_t *data;
  noh_bytes bytes = noh_bytes_new(size, &data);
  for (size_t i = 0; i < size; i++)
    data[i] = byte_at((*sent)++);
  if (roll(&self->dice, 2) == 0)
    return noh_socket_write(&self->socket, bytes);
  noh_future(void) writing = noh_socket_write_from(&self->socket, data, size);
  memset(data, 0, size);
  return writing;
}

NOH_DO(Client, talk, (size_t, total)) {
  NOH_BEGIN(f, (size_t, sent));
  while (f->sent < total) {
    if (roll(&self->dice, 2) == 0)
      write_some(self, &f->sent, total);
    else
      NOH_AWAIT(write_some(self, &f->sent, total));
  }
  noh_socket_shutdown(&self->socket);
  NOH_END;
}

static noh_future(noh_bytes) read_some(Client_state *self) {
  noh_future(noh_bytes) reading = noh_socket_read(&self->socket, 1 + roll(&self->dice, 20000));
  size_t fate = roll(&self->dice, 8);
  if (fate == 0)
    NOH_CANCEL(reading);
  return fate < 4 ? NOH_WITHIN(NOH_US(roll(&self->dice, 200)), reading) : reading;
}

/* Answers with how many bytes came back as they were sent. */
NOH_ASK(Client, size_t, listen) {
  NOH_BEGIN(f, (size_t, heard), (noh_bytes, bytes), (noh_status, status));
  while (f->status != NOH_CLOSED && CHECK(f->status != NOH_IO_ERROR)) {
    NOH_TRY_AWAIT(f->status, f->bytes, read_some(self));
    for (size_t i = 0; f->status == NOH_OK && i < noh_bytes_size(f->bytes); i++, f->heard++)
      if (noh_bytes_data(f->bytes)[i] != byte_at(f->heard))
        return f->heard;
  }
  return f->heard;
  NOH_END;
}

static void converse(noh_endpoint with, size_t clients, size_t total) {
  noh_group(size_t) heard = NOH_GROUP_NEW(size_t);
  for (size_t i = 0; i < clients; i++) {
    Client client = Client_new(with, i);
    Client_talk(client, total);
    NOH_GROUP_ADD(heard, Client_listen(client));
  }
  for (size_t i = 0, count = 0; i < clients; i++) {
    assert_int_equal(NOH_WAIT(count, NOH_GROUP_NEXT(heard)), NOH_OK);
    assert_int_equal(count, total);
  }
}

static void every_byte_comes_back_in_order(void **state) {
  (void)state;
  meddling = true;
  converse(start_echo(false), scaled(12, 200), scaled(300000, 3000000));
  meddling = false;
  assert_true(interruptions > 0 && short_writes > 0);
}

static void on_threads_of_their_own(void **state) {
  (void)state;
  converse(start_echo(true), 3, 100000);
}

static void on_a_polled_runtime(void **state) {
  (void)state;
  restart_runtime((noh_options){.polled = true});
  converse(start_echo(false), 3, 100000);
}

static void *pester(void *thread) {
  while (meddling) {
    interrupt_thread(*(uintptr_t *)thread);
    usleep(100);
  }
  return NULL;
}

NOH_ACTOR(Victim);
NOH_STATE(Victim);
NOH_INIT(Victim) {}
NOH_ASK(Victim, uintptr_t, unblock) { return allow_interrupts(); }

static void a_signal_interrupts_a_worker(void **state) {
  (void)state;
  only_on_posix("no signal interrupts a thread on Windows");
  uintptr_t worker = 0;
  pthread_t pesterer;
  assert_int_equal(NOH_WAIT(worker, Victim_unblock(Victim_new())), NOH_OK);
  meddling = true;
  assert_int_equal(pthread_create(&pesterer, NULL, pester, &worker), 0);
  converse(start_echo(false), 3, 100000);
  assert_done(NOH_AFTER(NOH_MS(5)));
  meddling = false;
  pthread_join(pesterer, NULL);
}

static _Atomic unsigned hogs;
static _Atomic bool released;

NOH_ACTOR(Hog);
NOH_STATE(Hog, (noh_socket, socket));
NOH_INIT(Hog) {}
NOH_DO(Hog, block) {
  for (hogs++; !released;)
    usleep(200);
}
NOH_DO(Hog, spin) {
  NOH_BEGIN(f);
  while (!released)
    NOH_YIELD();
  NOH_END;
}
NOH_DO(Hog, gulp, (int, descriptor)) {
  NOH_BEGIN(f);
  noh_socket_open(&self->socket, descriptor);
  while (!released)
    NOH_AWAIT(noh_socket_read(&self->socket, 1));
  NOH_END;
}

static bool all_workers_are_stuck(void *unused) {
  (void)unused;
  return hogs == noh_get_stats().workers;
}

static void the_io_thread_stands_in(void **state) {
  (void)state;
  pair ends = tcp_pair();
  released = false;
  for (unsigned i = 0; i < noh_get_stats().workers; i++)
    Hog_block(Hog_new());
  assert_true(eventually(all_workers_are_stuck, NULL));
  noh_future(noh_bytes) reading = NOH_WITHIN(NOH_SECONDS(20), noh_socket_read(ends.there, 100));
  noh_socket_write(ends.here, bytes_of("heard"));
  const char *heard = text_of(reading);
  released = true;
  assert_string_equal(heard, "heard");
}

static void busy_actors_starve_no_socket(void **state) {
  (void)state;
  released = false;
  noh_file *file = NOH_SLOT(noh_file);
  noh_file_open(file, scratch("zeros"), NOH_FILE_WRITE | NOH_FILE_CREATE);
  assert_done(noh_file_resize(file, 64 << 20));
  FILE *zeros = fopen(scratch("zeros"), "rb");
  for (unsigned i = 0; i < noh_get_stats().workers; i++) {
    Hog_spin(Hog_new());
    Hog_gulp(Hog_new(), fileno(zeros));
  }
  converse(start_echo(false), 1, 1000);
  released = true;
  stop_runtime();
  fclose(zeros);
}

NOH_ACTOR(Holder);
NOH_STATE(Holder, (noh_socket, socket));
NOH_INIT(Holder, (noh_socket, socket)) { NOH_MOVE(self->socket, *socket); }
NOH_DO(Holder, flood, (size_t, size)) {
  noh_socket_write(&self->socket, noh_bytes_new(size, NULL));
}
NOH_DO(Holder, quit) { noh_quit(); }
NOH_ASK(Holder, void, read) {
  NOH_BEGIN(f);
  NOH_AWAIT(noh_socket_read(&self->socket, 1));
  NOH_END;
}

static void a_socket_closes_with_its_owner(void **state) {
  (void)state;
  pair ends = tcp_pair();
  NOH_SCOPE { Holder_flood(Holder_new(ends.there), MORE_THAN_BUFFERS); }
  assert_null(ends.there->pointer);
  assert_int_equal(drain(ends.here, SIZE_MAX), MORE_THAN_BUFFERS);

  ends = tcp_pair();
  noh_future(noh_bytes) left_behind = noh_socket_read(ends.there, 1);
  Holder holder = Holder_new(ends.there);
  noh_future(void) reading = Holder_read(holder);
  Holder_flood(holder, MORE_THAN_BUFFERS);
  Holder_quit(holder);
  assert_ends(reading, NOH_STOPPED);
  assert_ends(left_behind, NOH_CANCELLED);
  assert_true(drain(ends.here, SIZE_MAX) < MORE_THAN_BUFFERS);
}

NOH_DO(Holder, flood_briefly) {
  SOON(noh_socket_write(&self->socket, noh_bytes_new(MORE_THAN_BUFFERS, NULL)));
}

static void a_write_that_is_let_go_keeps_its_time_limit(void **state) {
  (void)state;
  pair ends = tcp_pair();
  NOH_SCOPE { Holder_flood_briefly(Holder_new(ends.there)); }
  noh_status status = noh_runtime_stop_within(test_runtime(), NOH_SECONDS(5));
  noh_socket_close(ends.here);
  assert_int_equal(status, NOH_OK);
}

NOH_DO(Holder, swallow, (size_t, total)) {
  NOH_BEGIN(f, (noh_bytes, bytes), (size_t, seen));
  for (; f->seen < total; f->seen += noh_bytes_size(f->bytes))
    NOH_AWAIT(f->bytes, NOH_WITHIN(NOH_SECONDS(5), noh_socket_read(&self->socket, NOH_MAX_READ)));
  NOH_END;
}

static void waiting_until_idle_moves_the_threads_own_operations(void **state) {
  (void)state;
  noh_listener *listener = listener_at(loopback());
  pair ends = {NOH_SLOT(noh_socket), NOH_SLOT(noh_socket)};
  noh_listener_accept(listener, ends.there);
  Holder_swallow(Holder_new(ends.there), MORE_THAN_BUFFERS);
  noh_tcp_connect(ends.here, noh_listener_local(listener), NULL);
  noh_future(void) writing = noh_socket_write(ends.here, noh_bytes_new(MORE_THAN_BUFFERS, NULL));
  noh_future(noh_bytes) in_vain = noh_socket_read(tcp_pair().here, 1);
  noh_wait_until_idle();
  assert_int_equal(NOH_STATUS(writing), NOH_OK);
  assert_int_equal(NOH_STATUS(in_vain), NOH_PENDING);
}

static void a_stop_moves_the_threads_own_operations(void **state) {
  (void)state;
  noh_listener *listener = listener_at(loopback());
  pair ends = {NOH_SLOT(noh_socket), NOH_SLOT(noh_socket)};
  noh_future(void) accepting = noh_listener_accept(listener, ends.there);
  NOH_SCOPE { Holder_flood(Holder_new(ends.there), 1); }
  noh_tcp_connect(ends.here, noh_listener_local(listener), NULL);
  noh_status status = noh_runtime_stop_within(test_runtime(), NOH_SECONDS(5));
  NOH_CANCEL(accepting);
  assert_int_equal(status, NOH_OK);
}

NOH_DO(Client, nag) {
  NOH_BEGIN(f, (noh_status, status), (int, round));
  for (; f->status == NOH_OK && f->round < 200; f->round++) {
    noh_socket_write_from(&self->socket, "?", 1);
    NOH_TRY_AWAIT(f->status, noh_socket_read(&self->socket, 1));
  }
  NOH_END;
}

static void a_runtime_stops_amid_traffic(void **state) {
  (void)state;
  test_random random = random_stream(0);
  for (size_t round = scaled(10, 2000); round > 0; round--) {
    noh_runtime *server;
    assert_int_equal(noh_runtime_create(NULL, &server), NOH_OK);
    noh_runtime *clients = noh_runtime_use(server);
    noh_endpoint at = start_echo(round % 4 == 0);
    noh_runtime_use(clients);
    for (uint64_t i = 0; i < 4; i++)
      Client_nag(Client_new(at, i));
    noh_step_end();
    usleep((unsigned)random_below(&random, 1000));
    assert_int_equal(noh_runtime_destroy(server), NOH_OK);
    noh_wait_until_idle();
  }
}

static void *write_and_exit(void *socket) {
  noh_socket_write(socket, noh_bytes_new(MORE_THAN_BUFFERS, NULL));
  noh_socket_shutdown(socket);
  return NULL;
}

static void a_write_outlives_its_thread(void **state) {
  (void)state;
  pair ends = tcp_pair();
  pthread_t writer;
  assert_int_equal(pthread_create(&writer, NULL, write_and_exit, ends.here), 0);
  pthread_join(writer, NULL);
  assert_int_equal(drain(ends.there, SIZE_MAX), MORE_THAN_BUFFERS);
  assert_ends(noh_socket_read(ends.there, 1), NOH_CLOSED);
}

static void an_error_fails_a_plain_await(void **state) {
  (void)state;
  expect_runtime_status(NOH_FAILED);
  assert_ends(Holder_read(Holder_new(NOH_SLOT(noh_socket))), NOH_FAILED);
  stop_runtime();
  assert_contains(runtime_log(), "read: Bad file descriptor");
}

NOH_ACTOR(Knot);
NOH_STATE(Knot);
NOH_INIT(Knot) {}
NOH_DO(Knot, tie) {
  NOH_BEGIN(f);
  NOH_AWAIT_HOLDING(NOH_AFTER(NOH_FOREVER));
  NOH_END;
}
NOH_DO(Knot, rely_on, (Holder, holder)) {
  NOH_BEGIN(f);
  NOH_AWAIT(Holder_read(holder));
  NOH_END;
}

static void waiting_for_input_is_no_deadlock_and_hides_none(void **state) {
  (void)state;
  noh_socket *reader = NOH_SLOT(noh_socket), *writer = NOH_SLOT(noh_socket);
  assert_done(noh_pipe_open(reader, writer));
  Knot_rely_on(Knot_new(), Holder_new(reader));
  Knot_tie(Knot_new());
  assert_int_equal(noh_runtime_stop(test_runtime()), NOH_DEADLOCK);
  expect_runtime_status(NOH_DEADLOCK);
  assert_contains(runtime_log(), "in tie at");
  assert_null(strstr(runtime_log(), "rely_on"));
}

int main(void) {
  copy_of_native = *noh__native_backend;
  __wrap_noh__system_network = __real_noh__system_network;
  __wrap_noh__system_network.send = meddle_in_send;
  __wrap_noh__system_network.receive = meddle_in_receive;
  __wrap_noh__system_network.accept = meddle_in_accept;
  const struct CMUnitTest tests[] = {
      IO_TEST(every_byte_comes_back_in_order),
      IO_TEST(on_threads_of_their_own),
      IO_TEST(on_a_polled_runtime),
      IO_TEST(a_signal_interrupts_a_worker),
      IO_TEST(the_io_thread_stands_in),
      IO_TEST(busy_actors_starve_no_socket),
      IO_TEST(a_socket_closes_with_its_owner),
      IO_TEST(a_write_that_is_let_go_keeps_its_time_limit),
      IO_TEST(waiting_until_idle_moves_the_threads_own_operations),
      IO_TEST(a_stop_moves_the_threads_own_operations),
      IO_TEST(a_runtime_stops_amid_traffic),
      IO_TEST(a_write_outlives_its_thread),
      IO_TEST(an_error_fails_a_plain_await),
      IO_TEST(waiting_for_input_is_no_deadlock_and_hides_none),
  };
  return RUN_TESTS(tests);
}
