/* libnoh-io, on loopback and in the working folder. */
#include "check.h"
#include <errno.h>
#include <noh/io.h>
#include <signal.h>

NOH_BLOCKING(size_t, measure, (noh_str, text)) { return noh_str_size(text); }

static void add_one(const void *args, void *answer) { *(int *)answer = *(const int *)args + 1; }
static const noh_blocking plain_call = {.run = add_one,
                                        .args = {.name = "add_one", .size = sizeof(int)},
                                        .answer = {.kind = NOH_KIND_INT, .size = sizeof(int)}};

static noh_bytes bytes_of(const char *text) { return noh_bytes_from(text, strlen(text)); }

static void show(noh_future(noh_bytes) future) {
  noh_bytes bytes = {0};
  CHECK_OK(NOH_WAIT(bytes, future));
  printf("%.*s\n", (int)noh_bytes_size(bytes), noh_bytes_data(bytes));
}

static void use_sockets(void) {
  noh_endpoints found = {0};
  CHECK_OK(NOH_WAIT(found, noh_endpoint_lookup("127.0.0.1", 80)));
  puts(noh_str_data(noh_endpoint_text(found.at[0])));

  const noh_endpoint any_port = noh_endpoint_of("127.0.0.1", 0);
  noh_listener *listener = NOH_SLOT(noh_listener);
  noh_socket *near = NOH_SLOT(noh_socket), *far = NOH_SLOT(noh_socket);
  CHECK_OK(NOH_WAIT(noh_tcp_listen(listener, any_port, &(noh_socket_options){.backlog = 4})));
  noh_tcp_connect(near, noh_listener_local(listener), NULL);
  CHECK_OK(NOH_WAIT(noh_listener_accept(listener, far)));
  CHECK_OK(NOH_WAIT(noh_socket_write(near, bytes_of("tcp"))));
  CHECK(noh_socket_unsent(near) == 0 && noh_socket_local(near).port == noh_socket_peer(far).port);
  show(noh_socket_read(far, NOH_MAX_READ));
  noh_socket_shutdown(near);
  CHECK(NOH_WAIT(noh_socket_read(far, 1)) == NOH_CLOSED);
  noh_socket_close(near);
  noh_socket_close(far);
  noh_listener_close(listener);

  CHECK_OK(NOH_WAIT(noh_unix_listen(listener, "socket", NULL)));
  noh_unix_connect(near, "socket");
  noh_listener_accept(listener, far);
  noh_socket_write_from(near, "unix", 4);
  show(noh_socket_read(far, 4));

  noh_socket *reader = NOH_SLOT(noh_socket), *writer = NOH_SLOT(noh_socket);
  noh_pipe_open(reader, writer);
  noh_socket_write(writer, bytes_of("pipe"));
  show(noh_socket_read(reader, 4));

  noh_udp *udp = NOH_SLOT(noh_udp);
  CHECK_OK(NOH_WAIT(noh_udp_open(udp, any_port, NULL)));
  noh_udp_send(udp, noh_udp_local(udp), bytes_of("udp"));
  noh_datagram datagram = {.from = {.version = 0}};
  CHECK_OK(NOH_WAIT(datagram, noh_udp_receive(udp)));
  CHECK(noh_bytes_equal(datagram.bytes, bytes_of("udp")) && datagram.from.version == 4);
  noh_udp_close(udp);
}

static void use_files(void) {
  CHECK_OK(NOH_WAIT(noh_directory_make("folder")));
  noh_file *file = NOH_SLOT(noh_file);
  noh_file_open(file, "folder/old", NOH_FILE_READ | NOH_FILE_WRITE | NOH_FILE_EXCLUSIVE);
  noh_file_write(file, 0, bytes_of("a file, cut"));
  noh_file_resize(file, 6);
  noh_file_sync(file);
  noh_file_facts facts = {0};
  CHECK(NOH_WAIT(facts, noh_file_stat(file)) == NOH_OK && facts.size == 6);
  show(noh_file_read(file, 2, 100));
  noh_file_close(file);

  CHECK_OK(NOH_WAIT(noh_path_rename("folder/old", "folder/new")));
  show(noh_directory_list("folder"));
  show(noh_path_read("folder/new", NOH_MAX_FILE_READ));
  CHECK_OK(NOH_WAIT(facts, noh_path_stat("folder", NOH_FILE_NO_FOLLOW)));
  CHECK(facts.kind == NOH_FILE_IS_DIRECTORY && NOH_WAIT(noh_path_remove("folder/new")) == NOH_OK);
  noh_future(void) again = noh_path_remove("folder/new");
  CHECK(NOH_WAIT(again) == NOH_IO_ERROR && NOH_ERRNO(again) == ENOENT);
}

static void use_processes(void) {
  noh_process *child = NOH_SLOT(noh_process);
  noh_socket *input = NOH_SLOT(noh_socket), *output = NOH_SLOT(noh_socket);
  const noh_process_options pipes = {.input = input, .output = output, .own_group = true};
  CHECK_OK(NOH_WAIT(noh_process_start(child, (const char *const[]){"cat", NULL}, &pipes)));
  noh_socket_write(input, bytes_of("child"));
  show(noh_socket_read(output, 5));
  CHECK(noh_process_id(child) > 0);
  noh_process_signal(child, SIGTERM);
  noh_process_result result = {0};
  CHECK(NOH_WAIT(result, noh_process_wait(child)) == NOH_OK && result.signal == SIGTERM);
  noh_process_close(child);

  noh_signal *watch = NOH_SLOT(noh_signal);
  CHECK_OK(NOH_WAIT(noh_signal_watch(watch, SIGINT)));
  unsigned times = 0;
  CHECK(raise(SIGINT) == 0 && NOH_WAIT(times, noh_signal_next(watch)) == NOH_OK && times == 1);
  noh_signal_close(watch);
}

NOH_MAIN(argc, argv) {
  noh_io_configure(&(noh_io_options){.blocking_threads = 2, .file_threads = 2});
  use_sockets();
  use_files();
  use_processes();

  size_t size = 0;
  CHECK(NOH_WAIT(size, measure(noh_str_new("four"))) == NOH_OK && size == 4);
  noh_future *five = noh_blocking_call(&plain_call, &(int){4});
  CHECK(noh_wait(five) == NOH_OK && noh_io_errno(five) == 0);
  printf("%d\n", *(const int *)noh_future_value(five));

  unsigned ready = 0;
  CHECK(fflush(stdout) == 0 && NOH_WAIT(ready, noh_descriptor_ready(1, NOH_WRITABLE)) == NOH_OK);
  noh_socket *out = NOH_SLOT(noh_socket);
  noh_socket_open(out, 1);
  CHECK(ready == NOH_WRITABLE && NOH_WAIT(noh_socket_write(out, bytes_of("stdout\n"))) == NOH_OK);
}
