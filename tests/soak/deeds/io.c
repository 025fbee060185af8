/* libnoh-io: sockets on loopback, blocking calls, files, signals and processes. */
#include "soak/agent.h"

#include <errno.h>
#include <noh/io.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

/* Of the operation that was just awaited. Only an injected fault may make it fail. */
static bool went_well(noh_status status) {
  if (status == NOH_OK)
    return true;
  int error = noh_io_errno(noh_awaited());
  if (!CHECK(status == NOH_IO_ERROR && (error == ENOMEM || error == EAGAIN) && excuse()))
    fprintf(stderr, "%s: %s\n", noh_status_name(status), noh_future_reason(noh_awaited()));
  return false;
}

#define AWAIT_OR_RETURN(...)               \
  do {                                     \
    NOH_TRY_AWAIT(f->status, __VA_ARGS__); \
    if (!went_well(f->status))             \
      return;                              \
  } while (0)

static noh_endpoint loopback(void) { return noh_endpoint_of("127.0.0.1", 0); }

static noh_bytes pattern(size_t size) {
  uint8_t *data;
  noh_bytes bytes = noh_bytes_new(size, &data);
  for (size_t i = 0; i < size; i++)
    data[i] = (uint8_t)(i % 251);
  return bytes;
}

NOH_ACTOR(Mirror);
NOH_STATE(Mirror, (noh_socket, socket));
NOH_INIT(Mirror, (noh_socket, socket)) { NOH_MOVE(self->socket, *socket); }

NOH_DO(Mirror, reflect) {
  NOH_BEGIN(f, (noh_bytes, bytes), (noh_status, status));
  count(HANDLED);
  while (f->status == NOH_OK) {
    NOH_TRY_AWAIT(f->status, f->bytes, noh_socket_read(&self->socket, NOH_MAX_READ));
    if (f->status == NOH_OK)
      NOH_TRY_AWAIT(f->status, noh_socket_write(&self->socket, f->bytes));
  }
  NOH_END;
}

static noh_future(void) open_pair(noh_socket *near, noh_socket *far) {
  int ends[2];
  CHECK_EQUAL(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), 0);
  noh_future(void) opened = NOH_ALL(noh_socket_open(near, ends[0]), noh_socket_open(far, ends[1]));
  close(ends[0]);
  close(ends[1]);
  return opened;
}

/* Few go over TCP, or a long run would use up the ports. A read that times out must lose nothing.
 */
NOH_ASYNC(Agent, void, converse, (uint64_t, seed)) {
  NOH_BEGIN(f, (uint64_t, dice), (noh_listener, listener), (noh_socket, near), (noh_socket, far),
            (noh_bytes, said), (size_t, heard), (noh_future(noh_bytes), read),
            (noh_status, status));
  f->dice = seed;
  if (plan.tour || one_in(&f->dice, 8)) {
    AWAIT_OR_RETURN(noh_tcp_listen(&f->listener, loopback(), NULL));
    AWAIT_OR_RETURN(noh_tcp_connect(&f->near, noh_listener_local(&f->listener), NULL));
    AWAIT_OR_RETURN(noh_listener_accept(&f->listener, &f->far));
  } else {
    AWAIT_OR_RETURN(open_pair(&f->near, &f->far));
  }
  count(SPAWNED);
  count(SENT);
  Mirror_reflect(Mirror_new(&f->far));
  NOH_SET(f->said, pattern(1 + draw(&f->dice, one_in(&f->dice, 20) ? 600000 : 3000)));
  noh_socket_write(&f->near, f->said);
  while (f->heard < noh_bytes_size(f->said)) {
    NOH_SET(f->read, noh_socket_read(&f->near, 1000 + noh_bytes_size(f->said) / 8));
    NOH_TRY_AWAIT(f->status, one_in(&f->dice, 3) ? NOH_WITHIN(moment(&f->dice), f->read) : f->read);
    if (f->status == NOH_TIMED_OUT)
      continue;
    if (f->status != NOH_OK) { /* the mirror may have met the fault, and closed */
      CHECK(excuse());
      return;
    }
    NOH_SCOPE {
      noh_bytes echo = NOH_VALUE(f->read);
      CHECK(noh_bytes_equal(echo, noh_bytes_slice(f->said, f->heard, noh_bytes_size(echo))));
      f->heard += noh_bytes_size(echo);
    }
  }
  AWAIT_OR_RETURN(noh_socket_shutdown(&f->near));
  NOH_TRY_AWAIT(f->status, noh_socket_read(&f->near, 1));
  CHECK(f->status == NOH_CLOSED || excuse());
  NOH_END;
}

NOH_DO(Agent, greet) { count(HANDLED); }

NOH_BLOCKING(noh_str, fetch, (noh_str, text), (size_t, ticket)) {
  ticket_punch(ticket);
  count(SENT);
  Agent_greet(agents[0]);
  return noh_str_concat(text, text);
}

NOH_ASYNC(Agent, void, block, (uint64_t, seed)) {
  NOH_BEGIN(f, (noh_future(noh_str), fetched), (noh_status, status));
  NOH_SET(f->fetched, fetch(token, ticket_new()));
  if (seed % 3 == 0)
    NOH_WITHIN(moment(&(uint64_t){seed}), f->fetched);
  NOH_TRY_AWAIT(f->status, f->fetched);
  if (f->status != NOH_TIMED_OUT && went_well(f->status))
    CHECK_EQUAL(noh_str_size(NOH_VALUE(f->fetched)), 2 * noh_str_size(token));
  NOH_END;
}

NOH_ASYNC(Agent, void, bounce, (uint64_t, seed)) {
  NOH_BEGIN(f, (noh_endpoints, found), (noh_udp, udp), (noh_datagram, got), (noh_status, status));
  AWAIT_OR_RETURN(f->found, noh_endpoint_lookup("127.0.0.1", 0));
  AWAIT_OR_RETURN(noh_udp_open(&f->udp, f->found.at[0], NULL));
  AWAIT_OR_RETURN(noh_udp_send(&f->udp, noh_udp_local(&f->udp), pattern(seed % 1000)));
  AWAIT_OR_RETURN(f->got, noh_udp_receive(&f->udp));
  CHECK(noh_bytes_equal(f->got.bytes, pattern(seed % 1000)));
  NOH_END;
}

/* It makes no file, so a round that is aborted leaves nothing behind. */
NOH_ASYNC(Agent, void, browse, (uint64_t, seed)) {
  NOH_BEGIN(f, (noh_file, file), (noh_bytes, part), (noh_bytes, whole), (noh_status, status));
  AWAIT_OR_RETURN(noh_file_open(&f->file, SOURCE_FOLDER "/plan.h", NOH_FILE_READ));
  AWAIT_OR_RETURN(f->part, noh_file_read(&f->file, seed % 100, 100));
  AWAIT_OR_RETURN(f->whole, noh_path_read(SOURCE_FOLDER "/plan.h", 1 << 20));
  CHECK(noh_bytes_equal(f->part, noh_bytes_slice(f->whole, seed % 100, 100)));
  AWAIT_OR_RETURN(f->whole, noh_directory_list(SOURCE_FOLDER));
  CHECK(memmem(noh_bytes_data(f->whole), noh_bytes_size(f->whole), "plan.h", 7) != NULL);
  noh_file_close(&f->file);
  noh_file_open(&f->file, "/dev/null", NOH_FILE_WRITE);
  AWAIT_OR_RETURN(noh_file_write(&f->file, 0, f->part));
  AWAIT_OR_RETURN(noh_file_stat(&f->file));
  AWAIT_OR_RETURN(noh_path_stat(SOURCE_FOLDER, 0));
  NOH_END;
}

static noh_future(unsigned) ring_and_listen(void) {
  int bell = eventfd(0, EFD_CLOEXEC);
  noh_future(unsigned) rung = noh_descriptor_ready(bell, NOH_READABLE);
  eventfd_write(bell, 1);
  close(bell);
  return rung;
}

NOH_ASYNC(Agent, void, signal, (uint64_t, seed)) {
  NOH_BEGIN(f, (noh_signal, watch), (unsigned, arrivals), (noh_status, status));
  AWAIT_OR_RETURN(noh_signal_watch(&f->watch, SIGURG));
  raise_here(SIGURG);
  AWAIT_OR_RETURN(f->arrivals, noh_signal_next(&f->watch));
  CHECK(f->arrivals > 0);
  AWAIT_OR_RETURN(ring_and_listen());
  NOH_END;
}

static noh_future(void) start_echo(noh_process *child, noh_socket *output) {
  static const char *const command[] = {"echo", "x", NULL};
  return noh_process_start(child, command, &(noh_process_options){.output = output});
}

NOH_ASYNC(Agent, void, launch, (uint64_t, seed)) {
  NOH_BEGIN(f, (noh_process, child), (noh_socket, output), (noh_bytes, said),
            (noh_process_result, result), (noh_status, status));
  AWAIT_OR_RETURN(start_echo(&f->child, &f->output));
  AWAIT_OR_RETURN(f->said, noh_socket_read(&f->output, 10));
  CHECK_EQUAL(noh_bytes_data(f->said)[0], 'x');
  AWAIT_OR_RETURN(f->result, noh_process_wait(&f->child));
  CHECK(f->result.exit_code == 0 && f->result.signal == 0);
  NOH_END;
}
