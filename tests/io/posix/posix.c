/* What only POSIX has: special files, any descriptor's readiness, limits, signals and a shell. */
#include "io/fixtures.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

static void a_broken_pipe_leaves_no_signal(void **state) {
  (void)state;
  noh_socket *reader = NOH_SLOT(noh_socket), *writer = NOH_SLOT(noh_socket);
  assert_done(noh_pipe_open(reader, writer));
  noh_socket_close(reader);
  assert_refused(noh_socket_write(writer, bytes_of("x")), EPIPE);
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, NULL, &blocked);
  assert_false(sigismember(&blocked, SIGPIPE));
}

static void special_files(void **state) {
  (void)state;
  noh_file *file = NOH_SLOT(noh_file);
  noh_file_open(file, scratch("note"), NOH_FILE_WRITE | NOH_FILE_CREATE);
  assert_done(noh_file_write(file, 0, bytes_of("words")));
  assert_refused(noh_path_read("/dev/zero", 100000), EFBIG);
  assert_contains(text_of(noh_path_read("/proc/self/status", SIZE_MAX)), "Pid:");

  assert_int_equal(symlink("note", scratch("link")) | mkfifo(scratch("fifo"), 0600), 0);
  assert_refused(noh_file_open(file, scratch("link"), NOH_FILE_READ | NOH_FILE_NO_FOLLOW), ELOOP);
  assert_int_equal(facts_of(noh_path_stat(scratch("link"), 0)).kind, NOH_FILE_IS_REGULAR);
  assert_int_equal(facts_of(noh_path_stat(scratch("link"), NOH_FILE_NO_FOLLOW)).kind,
                   NOH_FILE_IS_LINK);
  assert_done(noh_file_open(file, scratch("fifo"), NOH_FILE_READ));
  assert_done(noh_file_open(file, scratch("link"), NOH_FILE_WRITE | NOH_FILE_TRUNCATE));
  assert_gives(noh_path_read(scratch("note"), 0), "");
  assert_done(noh_file_open(file, "/dev/full", NOH_FILE_WRITE));
  assert_refused(noh_file_write(file, 0, bytes_of("x")), ENOSPC);
}

static void read_a_copy(int from, int to, const char *expected) {
  noh_socket *copy = NOH_SLOT(noh_socket);
  assert_done(noh_socket_open(copy, from));
  assert_ends(SOON(noh_socket_read(copy, 100)), NOH_TIMED_OUT);
  assert_false(fcntl(from, F_GETFL) & O_NONBLOCK);
  assert_int_equal(write(to, "line\n", 5), 5);
  assert_gives(noh_socket_read(copy, 100), expected);
  noh_socket_close(copy);
  assert_int_equal(close(from) | close(to), 0);
}

static void copies_of_descriptors(void **state) {
  (void)state;
  int ends[2];
  assert_int_equal(pipe(ends), 0);
  read_a_copy(ends[0], ends[1], "line\n");
  assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
  read_a_copy(ends[0], ends[1], "line\n");
  int master = posix_openpt(O_RDWR | O_NOCTTY);
  if (master >= 0 && unlockpt(master) == 0)
    read_a_copy(open(ptsname(master), O_RDWR | O_NOCTTY), master, "line\n");
}

static void readiness(void **state) {
  (void)state;
  int ends[2];
  assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
  assert_ends(SOON(noh_descriptor_ready(ends[0], NOH_READABLE)), NOH_TIMED_OUT);
  assert_int_equal(events_of(noh_descriptor_ready(ends[0], NOH_READABLE | NOH_WRITABLE)),
                   NOH_WRITABLE);
  static char filler[65536];
  while (send(ends[0], filler, sizeof filler, MSG_DONTWAIT) > 0) {
  }
  noh_future(unsigned) either = noh_descriptor_ready(ends[0], NOH_READABLE | NOH_WRITABLE);
  noh_future(unsigned) input = noh_descriptor_ready(ends[0], NOH_READABLE);
  while (recv(ends[1], filler, sizeof filler, MSG_DONTWAIT) > 0) {
  }
  assert_int_equal(events_of(either), NOH_WRITABLE);
  assert_int_equal(NOH_STATUS(input), NOH_PENDING);
  assert_int_equal(write(ends[1], "x", 1), 1);
  assert_int_equal(events_of(input), NOH_READABLE);
  assert_int_equal(events_of(noh_descriptor_ready(ends[0], NOH_READABLE)), NOH_READABLE);
  assert_false(fcntl(ends[0], F_GETFL) & O_NONBLOCK);
  close(ends[0]);
  close(ends[1]);
  assert_refused(noh_descriptor_ready(-1, NOH_READABLE), EBADF);
}

static rlim_t limit_descriptors(rlim_t most) {
  struct rlimit limit;
  assert_int_equal(getrlimit(RLIMIT_NOFILE, &limit), 0);
  rlim_t before = limit.rlim_cur;
  limit.rlim_cur = most;
  assert_int_equal(setrlimit(RLIMIT_NOFILE, &limit), 0);
  return before;
}

static void running_out_of_descriptors(void **state) {
  (void)state;
  noh_listener *listener = NOH_SLOT(noh_listener);
  int error = EMFILE; /* each step of starting the library meets the limit in turn */
  for (rlim_t most = 3; error == EMFILE; most++) {
    rlim_t before = limit_descriptors(most);
    error = error_of(noh_untyped_(noh_tcp_listen(listener, loopback(), NULL)));
    limit_descriptors(before);
  }
  assert_int_equal(error, 0);

  noh_socket *ours = NOH_SLOT(noh_socket), *other = NOH_SLOT(noh_socket);
  int peer = raw_peer(listener, NULL);
  rlim_t before = limit_descriptors(4);
  noh_future *refused[] = {
      noh_untyped_(noh_listener_accept(listener, ours)),
      noh_untyped_(noh_tcp_connect(other, noh_listener_local(listener), NULL)),
      noh_untyped_(noh_pipe_open(ours, other)),
      noh_untyped_(noh_descriptor_ready(peer, NOH_READABLE)),
      noh_untyped_(noh_path_read("/dev/null", 1)),
      noh_untyped_(noh_process_start(NOH_SLOT(noh_process), (const char *[]){"true", NULL},
                                     &(noh_process_options){.output = other}))};
  for (size_t i = 0; i < COUNT_OF(refused); i++)
    noh_wait(refused[i]);
  limit_descriptors(before);
  for (size_t i = 0; i < COUNT_OF(refused); i++)
    assert_refused(refused[i], EMFILE);
  assert_done(noh_listener_accept(listener, ours));
  assert_int_equal(write(peer, "kept", 4), 4);
  assert_gives(noh_socket_read(ours, 100), "kept");
  close(peer);
}

static void signals(void **state) {
  (void)state;
  noh_signal *first = NOH_SLOT(noh_signal), *second = NOH_SLOT(noh_signal);
  assert_done(NOH_ALL(noh_signal_watch(first, SIGUSR1), noh_signal_watch(second, SIGUSR1)));
  assert_ends(SOON(noh_signal_next(first)), NOH_TIMED_OUT);
  noh_future(unsigned) waiting = noh_signal_next(first);
  raise(SIGUSR1);
  assert_done(waiting);
  assert_int_equal(NOH_VALUE(waiting), 1);
  assert_done(noh_signal_next(second));
  noh_future(unsigned) in_vain = noh_signal_next(first);
  noh_signal_close(first);
  noh_signal_close(second);
  assert_ends(in_vain, NOH_CANCELLED);
  struct sigaction action;
  sigaction(SIGUSR1, NULL, &action);
  assert_true(action.sa_handler == SIG_DFL);
  assert_refused(noh_signal_watch(first, SIGKILL), EINVAL);
  assert_refused(noh_signal_next(first), EINVAL);
  assert_refused(noh_signal_watch(first, 1000), EINVAL);
}

NOH_BLOCKING(void, raise_later) {
  usleep(20000);
  kill(getpid(), SIGUSR1);
}

NOH_ACTOR(Watcher);
NOH_STATE(Watcher, (noh_signal, watch));
NOH_INIT(Watcher) {}
NOH_ASK(Watcher, void, hear) {
  NOH_BEGIN(f);
  NOH_AWAIT(noh_signal_watch(&self->watch, SIGUSR1));
  raise_later();
  NOH_AWAIT(NOH_WITHIN(NOH_SECONDS(10), noh_signal_next(&self->watch)));
  NOH_END;
}

static void a_signal_reaches_a_thread_that_waits_until_idle(void **state) {
  (void)state;
  noh_future(void) hearing = Watcher_hear(Watcher_new());
  noh_wait_until_idle();
  assert_done(hearing);
}

static void a_child_with_pipes(void **state) {
  (void)state;
  noh_process *child = NOH_SLOT(noh_process);
  noh_process_options options = {.environment = COMMAND("GREETING=hello"),
                                 .directory = "/",
                                 .input = NOH_SLOT(noh_socket),
                                 .output = NOH_SLOT(noh_socket),
                                 .errors = NOH_SLOT(noh_socket)};
  noh_process_start(child,
                    COMMAND("/bin/sh", "-c",
                            "read -r name; echo \"$GREETING $name $0\"; pwd >&2; read -r x; exit 3",
                            "$(not run)"),
                    &options);
  noh_socket_write(options.input, bytes_of("you\n"));
  assert_gives(noh_socket_read(options.output, 100), "hello you $(not run)\n");
  assert_gives(noh_socket_read(options.errors, 100), "/\n");
  assert_ends(SOON(noh_process_wait(child)), NOH_TIMED_OUT);
  noh_socket_shutdown(options.input);
  assert_int_equal(exit_of(child).exit_code, 3);
  assert_int_equal(exit_of(child).signal, 0);
  assert_ends(noh_socket_read(options.output, 100), NOH_CLOSED);
}

static void a_program_that_is_absent(void **state) {
  (void)state;
  if (under_qemu) /* it makes a fork of posix_spawn's vfork, and so the child's error is lost */
    skip();
  noh_process *child = NOH_SLOT(noh_process);
  noh_process_options options = {.output = NOH_SLOT(noh_socket)};
  assert_refused(noh_process_start(child, COMMAND(scratch("absent")), &options), ENOENT);
  assert_refused(noh_process_wait(child), ENOENT);
  assert_int_equal(noh_process_id(child), 0);
  assert_ends(noh_socket_read(options.output, 100), NOH_CLOSED);
}

static void a_child_ends_with_its_owner(void **state) {
  (void)state;
  noh_process *child = NOH_SLOT(noh_process);
  noh_process_start(child, COMMAND("sleep", "100"), NULL);
  noh_process_signal(child, SIGTERM);
  assert_int_equal(exit_of(child).signal, SIGTERM);
  assert_done(noh_process_start(child, COMMAND("sleep", "100"), NULL));
  assert_true(noh_process_id(child) > 0);
  noh_process_close(child);
  for (int i = 0; i < 5; i++) {
    noh_process_start(child, COMMAND("sleep", "100"), NULL);
    noh_process_close(child);
  }
  assert_done(noh_process_start(child, COMMAND("sleep", "100"), NULL));
  assert_int_equal(noh_runtime_stop(test_runtime()), NOH_OK);
  assert_true(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
}

/* The pipe reaches its end only when the shell's own child, which holds it too, has gone. */
static void a_group_is_reached_after_its_leader_has_ended(void **state) {
  (void)state;
  noh_process *child = NOH_SLOT(noh_process);
  for (int closes = 0; closes < 2; closes++) {
    noh_process_options options = {.output = NOH_SLOT(noh_socket), .own_group = true};
    noh_process_start(child, COMMAND("sh", "-c", "sleep 30 & exit 4"), &options);
    assert_int_equal(exit_of(child).exit_code, 4);
    noh_future(noh_bytes) end = noh_socket_read(options.output, 1);
    assert_int_equal(NOH_WAIT(NOH_WITHIN(NOH_MS(20), NOH_ALL(end))), NOH_TIMED_OUT);
    if (closes)
      noh_process_close(child);
    else
      noh_process_signal(child, SIGTERM);
    assert_int_equal(NOH_WAIT(NOH_WITHIN(NOH_SECONDS(20), end)), NOH_CLOSED);
    noh_process_close(child);
  }
  assert_int_equal(noh_runtime_stop(test_runtime()), NOH_OK);
  assert_true(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
}

static void a_failed_start_names_the_program_and_the_directory(void **state) {
  (void)state;
  if (under_qemu) /* as above */
    skip();
  noh_future(void) start = noh_process_start(NOH_SLOT(noh_process), COMMAND("true"),
                                             &(noh_process_options){.directory = "/no/such"});
  assert_int_equal(NOH_WAIT(start), NOH_IO_ERROR);
  assert_string_equal(NOH_REASON(start), "start true in /no/such: No such file or directory");
}

static void a_path_read_refuses_a_pipe_that_is_ready(void **state) {
  (void)state;
  int ends[2];
  assert_true(pipe(ends) == 0 && write(ends[1], "x", 1) == 1 && close(ends[1]) == 0);
  noh_future(noh_bytes) read =
      noh_path_read(noh_str_data(noh_str_format("/dev/fd/%d", ends[0])), 10);
  assert_int_equal(NOH_WAIT(read), NOH_IO_ERROR);
  assert_int_equal(NOH_ERRNO(read), ESPIPE);
  close(ends[0]);
}

static void signals_to_a_child_keep_their_effect(void **state) {
  (void)state;
  noh_process *child = NOH_SLOT(noh_process);
  for (int round = 0; round < 5; round++) {
    noh_process_options options = {.input = NOH_SLOT(noh_socket)};
    noh_process_start(child, COMMAND("cat"), &options);
    noh_process_signal(child, SIGSTOP);
    noh_process_signal(child, SIGCONT);
    assert_done(noh_socket_shutdown(options.input));
    assert_done(NOH_WITHIN(NOH_SECONDS(10), noh_process_wait(child)));
  }
}

static void output_and_errors_may_share_a_pipe(void **state) {
  (void)state;
  noh_process *child = NOH_SLOT(noh_process);
  noh_socket *both = NOH_SLOT(noh_socket);
  noh_process_start(child, COMMAND("sh", "-c", "echo one; echo two >&2"),
                    &(noh_process_options){.output = both, .errors = both});
  assert_int_equal(exit_of(child).signal, 0);
  assert_gives(noh_socket_read(both, 100), "one\ntwo\n");
  assert_ends(noh_socket_read(both, 100), NOH_CLOSED);
}

/* Threads take each other's descriptor numbers, which ThreadSanitizer must be able to follow. */
static void many_children_and_files_at_once(void **state) {
  (void)state;
  noh_process *children[20];
  noh_group(noh_bytes) reads = NOH_GROUP_NEW(noh_bytes);
  for (size_t i = 0; i < COUNT_OF(children); i++) {
    noh_process_start(children[i] = NOH_SLOT(noh_process), COMMAND("true"), NULL);
    for (int j = 0; j < 8; j++) {
      NOH_GROUP_ADD(reads, noh_path_read("/dev/null", 1));
      close(dup(STDERR_FILENO));
      usleep(100);
    }
  }
  for (size_t i = 0; i < COUNT_OF(children); i++) {
    assert_int_equal(exit_of(children[i]).exit_code, 0);
    for (int j = 0; j < 8; j++)
      assert_gives(NOH_GROUP_OLDEST(reads), "");
  }
}

static void a_child_that_others_reap_is_not_awaited_for_ever(void **state) {
  (void)state;
  noh_process *child = NOH_SLOT(noh_process);
  for (int round = 0; round < 10; round++) {
    assert_done(noh_process_start(child, COMMAND("sleep", "100"), NULL));
    int id = noh_process_id(child);
    kill(id, SIGKILL);
    bool taken = waitpid(id, NULL, 0) == id;
    assert_refused(NOH_WITHIN(NOH_SECONDS(10), noh_process_wait(child)), taken ? ECHILD : 0);
  }
}

static int start_a_child_without_streams(const char *unused) {
  (void)unused;
  close(STDIN_FILENO);
  close(STDOUT_FILENO);
  noh_process *child = NOH_SLOT(noh_process);
  noh_process_start(child, COMMAND("true"), NULL);
  return NOH_WAIT(noh_process_wait(child)) != NOH_OK || noh_shutdown() != NOH_OK;
}

static void the_standard_streams_may_be_closed(void **state) {
  (void)state;
  assert_exited(run_child(start_a_child_without_streams, NULL), 0);
}

static void a_fork_leaves_the_parent_its_sockets(void **state) {
  (void)state;
  pair ends = tcp_pair();
  noh_future(noh_bytes) reading = NOH_WITHIN(NOH_SECONDS(20), noh_socket_read(ends.there, 100));
  pid_t child = fork();
  if (child == 0) {
    noh_socket_close(ends.there);
    _exit(0);
  }
  int status;
  assert_true(waitpid(child, &status, 0) == child && status == 0);
  noh_socket_write(ends.here, bytes_of("still here"));
  assert_gives(reading, "still here");
}

int main(void) {
  die_of_broken_pipes();
  const struct CMUnitTest tests[] = {
      IO_TEST(a_broken_pipe_leaves_no_signal),
      IO_TEST(special_files),
      IO_TEST(copies_of_descriptors),
      IO_TEST(readiness),
      IO_TEST(running_out_of_descriptors),
      IO_TEST(signals),
      IO_TEST(a_signal_reaches_a_thread_that_waits_until_idle),
      IO_TEST(a_child_with_pipes),
      IO_TEST(a_program_that_is_absent),
      IO_TEST(a_child_ends_with_its_owner),
      IO_TEST(a_group_is_reached_after_its_leader_has_ended),
      IO_TEST(a_failed_start_names_the_program_and_the_directory),
      IO_TEST(a_path_read_refuses_a_pipe_that_is_ready),
      IO_TEST(signals_to_a_child_keep_their_effect),
      IO_TEST(a_child_that_others_reap_is_not_awaited_for_ever),
      IO_TEST(output_and_errors_may_share_a_pipe),
      IO_TEST(many_children_and_files_at_once),
      cmocka_unit_test(the_standard_streams_may_be_closed),
      IO_TEST(a_fork_leaves_the_parent_its_sockets),
  };
  return RUN_TESTS(tests);
}
