/* Files, name look-ups, blocking calls, signals and child processes. */
#include "io/fixtures.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <sys/wait.h>

static noh_file_facts facts_of(noh_future(noh_file_facts) future) {
  assert_done(future);
  return NOH_VALUE(future);
}

static void a_file_follows_a_model(void **state) {
  (void)state;
  enum { ROOM = 300000, BATCH = 20 };
  static uint8_t model[ROOM];
  size_t length = 0;
  test_random random = random_stream(0);
  noh_file *file = NOH_SLOT(noh_file);
  noh_file_open(file, scratch("file"), NOH_FILE_READ | NOH_FILE_WRITE | NOH_FILE_CREATE);
  for (size_t round = scaled(10, 1000); round > 0; round--) {
    NOH_SCOPE {
      for (int i = 0; i < BATCH; i++) { /* none is awaited, so they must keep their order */
        size_t offset = random_below(&random, ROOM), size = random_below(&random, ROOM - offset);
        if (random_below(&random, 4) == 0) {
          noh_file_resize(file, length = offset);
          memset(model + offset, 0, ROOM - offset);
        } else if (size > 0) {
          memset(model + offset, i + 1, size);
          noh_file_write(file, offset, noh_bytes_from(model + offset, size));
          length = offset + size > length ? offset + size : length;
        }
        NOH_CANCEL(noh_file_read(file, 0, 1));
      }
      size_t from = random_below(&random, length + 1);
      noh_future(noh_bytes) rest = noh_file_read(file, from, ROOM);
      assert_done(rest);
      assert_true(noh_bytes_equal(NOH_VALUE(rest), noh_bytes_from(model + from, length - from)));
      assert_int_equal(facts_of(noh_file_stat(file)).size, length);
    }
  }
  noh_future(void) syncing = noh_file_sync(file);
  noh_file_close(file);
  assert_done(syncing);
}

static void flags_and_refusals(void **state) {
  (void)state;
  noh_file *file = NOH_SLOT(noh_file);
  noh_future(void) opening = noh_file_open(file, scratch("note"), NOH_FILE_READ);
  assert_refused(noh_file_read(file, 0, 1), ENOENT);
  assert_refused(opening, ENOENT);
  assert_contains(NOH_REASON(opening), "/note: No such file");
  noh_file_open(file, scratch("note"), NOH_FILE_APPEND | NOH_FILE_EXCLUSIVE | NOH_FILE_PRIVATE);
  noh_file_write(file, 0, bytes_of("one "));
  assert_done(noh_file_write(file, 0, bytes_of("two")));
  assert_int_equal(facts_of(noh_file_stat(file)).permissions, 0600);
  assert_refused(noh_file_read(file, 0, 1), EBADF);
  assert_refused(noh_file_read(file, 0, NOH_MAX_FILE_READ + 1), EFBIG);
  assert_refused(noh_file_write(file, UINT64_MAX, bytes_of("x")), EINVAL);
  assert_refused(noh_file_open(file, scratch("note"), NOH_FILE_WRITE | NOH_FILE_EXCLUSIVE), EEXIST);
  assert_gives(noh_path_read(scratch("note"), 7), "one two");
  assert_refused(noh_path_read(scratch("note"), 6), EFBIG);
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
  noh_file_close(file);
  assert_refused(noh_file_sync(file), EBADF);
}

static void directories(void **state) {
  (void)state;
  assert_gives(noh_directory_list(scratch("")), "");
  assert_done(NOH_ALL(
      noh_directory_make(scratch("b")), noh_directory_make(scratch("old")),
      noh_file_open(NOH_SLOT(noh_file), scratch("\xc3\xa9"), NOH_FILE_WRITE | NOH_FILE_CREATE)));
  assert_refused(noh_directory_make(scratch("b")), EEXIST);
  assert_done(noh_path_rename(scratch("old"), scratch("a")));
  assert_int_equal(facts_of(noh_path_stat(scratch("a"), 0)).kind, NOH_FILE_IS_DIRECTORY);
  noh_future(noh_bytes) names = noh_directory_list(scratch(""));
  assert_done(names);
  assert_true(noh_bytes_equal(NOH_VALUE(names), noh_bytes_from("a\0b\0\xc3\xa9", 7)));
  assert_refused(noh_path_remove(scratch("")), ENOTEMPTY);
  assert_done(NOH_ALL(noh_path_remove(scratch("a")), noh_path_remove(scratch("\xc3\xa9"))));
  assert_gives(noh_directory_list(scratch("")), "b");
  assert_refused(noh_directory_list(scratch("a")), ENOENT);
}

static const char *first_found(const char *host) {
  noh_future(noh_endpoints) found = noh_lookup(host, 80);
  assert_done(found);
  return noh_str_data(noh_endpoint_text(NOH_VALUE(found).at[0]));
}

static void look_ups(void **state) {
  (void)state;
  assert_string_equal(first_found("127.0.0.1"), "127.0.0.1:80");
  assert_string_equal(first_found("::1"), "[::1]:80");
  assert_contains("127.0.0.1:80 [::1]:80", first_found("localhost"));
  assert_refused(noh_lookup("", 80), ENOENT);
  assert_int_equal(noh_endpoint_of("::ffff:127.0.0.1", 1).version, 4);
  assert_int_equal(noh_endpoint_of("localhost", 1).version, 0);
}

static _Atomic unsigned begun, ended;
static _Atomic bool gate_is_open;

NOH_BLOCKING(noh_str, pass_gate, (noh_str, word), (int, number)) {
  for (begun++; !gate_is_open;)
    usleep(200);
  ended++;
  return noh_str_format("%s %d", noh_str_data(word), number);
}

NOH_ACTOR(Caller);
NOH_STATE(Caller, (unsigned, pokes));
NOH_INIT(Caller) {}
NOH_ASK(Caller, noh_str, call, (int, number)) {
  NOH_BEGIN(f, (noh_str, answer));
  NOH_AWAIT(f->answer, pass_gate(noh_str_new("passed"), number));
  return f->answer;
  NOH_END;
}
NOH_ASK(Caller, unsigned, poke) { return ++self->pokes; }

static bool has_begun(void *count) { return begun == *(unsigned *)count; }

static void blocking_calls_share_a_bounded_pool(void **state) {
  (void)state;
  unsigned threads = 4;
  begun = ended = 0;
  gate_is_open = false;
  noh_io_configure(&(noh_io_options){.blocking_threads = threads});
  Caller caller = Caller_new();
  noh_future(noh_str) abandoned = pass_gate(noh_str_new("unseen"), 0);
  noh_group(noh_str) calls = NOH_GROUP_NEW(noh_str);
  for (int i = 0; i < 6; i++)
    NOH_GROUP_ADD(calls, Caller_call(caller, i));
  assert_true(eventually(has_begun, &threads));
  assert_done(Caller_poke(caller));
  assert_done(noh_path_stat("/", 0));
  assert_ends(SOON(pass_gate(noh_str_new("never run"), 0)), NOH_TIMED_OUT);
  assert_true(NOH_CANCEL(abandoned));
  assert_int_equal(begun, threads);
  gate_is_open = true;
  for (int i = 0; i < 6; i++) {
    noh_future(noh_str) call = NOH_GROUP_OLDEST(calls);
    assert_done(call);
    assert_true(noh_str_equal(NOH_VALUE(call), noh_str_format("passed %d", i)));
  }
  stop_runtime();
  assert_int_equal(ended, 7);
}

NOH_BLOCKING(void, poke_later, (Caller, caller)) {
  usleep(10000);
  ended += NOH_WAIT(Caller_poke(caller)) == NOH_OK && NOH_WAIT(Caller_poke(Caller_new())) == NOH_OK;
}
NOH_DO(Caller, forget) { poke_later(Caller_self(self)); }
NOH_BLOCKING(int, answer) { return 42; }

static void a_blocking_call_holds_the_program_open(void **state) {
  (void)state;
  int number = 0;
  assert_int_equal(NOH_WAIT(number, answer()), NOH_OK);
  assert_int_equal(number, 42);
  ended = 0;
  Caller_forget(Caller_new());
  assert_int_equal(stop_runtime().spawned, 2);
  assert_int_equal(ended, 1);
}

NOH_BOX(Parcel, int);
NOH_BLOCKING(Parcel, doubled, (Parcel, parcel)) {
  NOH_OPEN(parcel, number) { *number *= 2; }
  return parcel;
}

static void a_box_moves_through_a_blocking_call(void **state) {
  (void)state;
  Parcel parcel = Parcel_new();
  NOH_OPEN(parcel, number) { *number = 21; }
  noh_future(Parcel) result = doubled(parcel);
  assert_true(Parcel_is_empty(parcel));
  assert_done(result);
  NOH_OPEN(NOH_VALUE(result), number) { assert_int_equal(*number, 42); }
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

#define COMMAND(...) ((const char *[]){__VA_ARGS__, NULL})

static noh_process_result exit_of(noh_process *process) {
  noh_future(noh_process_result) ending = noh_process_wait(process);
  assert_done(ending);
  return NOH_VALUE(ending);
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
  assert_int_equal(exit_of(child).status, 3);
  assert_int_equal(exit_of(child).signal, 0);
  assert_ends(noh_socket_read(options.output, 100), NOH_CLOSED);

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
    assert_int_equal(exit_of(children[i]).status, 0);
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
  noh_future(noh_bytes) reading = NOH_WITHIN(NOH_SECONDS(20), noh_socket_read(ends.far, 100));
  pid_t child = fork();
  if (child == 0) {
    noh_socket_close(ends.far);
    _exit(0);
  }
  int status;
  assert_true(waitpid(child, &status, 0) == child && status == 0);
  noh_socket_write(ends.near, bytes_of("still here"));
  assert_gives(reading, "still here");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      IO_TEST(a_file_follows_a_model),
      IO_TEST(flags_and_refusals),
      IO_TEST(directories),
      IO_TEST(look_ups),
      IO_TEST(blocking_calls_share_a_bounded_pool),
      IO_TEST(a_blocking_call_holds_the_program_open),
      IO_TEST(signals),
      IO_TEST(a_signal_reaches_a_thread_that_waits_until_idle),
      IO_TEST(a_child_with_pipes),
      IO_TEST(a_child_ends_with_its_owner),
      IO_TEST(signals_to_a_child_keep_their_effect),
      IO_TEST(a_child_that_others_reap_is_not_awaited_for_ever),
      IO_TEST(output_and_errors_may_share_a_pipe),
      IO_TEST(many_children_and_files_at_once),
      cmocka_unit_test(the_standard_streams_may_be_closed),
      IO_TEST(a_fork_leaves_the_parent_its_sockets),
      IO_TEST(a_box_moves_through_a_blocking_call),
  };
  return RUN_TESTS(tests);
}
