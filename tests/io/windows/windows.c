/* What Windows does in its own way: descriptors, readiness, private files, signals and children.
 * The children are this program, with a role as its first argument. */
#include "io/fixtures.h"

#include <io.h>

static char program[MAX_PATH];

static void a_copy_of_a_pipe(void **state) {
  (void)state;
  int ends[2];
  assert_int_equal(open_pipe(ends), 0);
  noh_socket *reader = NOH_SLOT(noh_socket), *writer = NOH_SLOT(noh_socket);
  assert_done(NOH_ALL(noh_socket_open(reader, ends[0]), noh_socket_open(writer, ends[1])));
  assert_ends(SOON(noh_socket_read(reader, 100)), NOH_TIMED_OUT);
  assert_int_equal(write(ends[1], "line\n", 5), 5);
  assert_gives(noh_socket_read(reader, 2), "li");
  assert_gives(noh_socket_read(reader, 100), "ne\n");
  assert_refused(noh_socket_read(writer, 1), EBADF);
  noh_future(void) writing = noh_socket_write(writer, noh_bytes_new(1 << 20, NULL));
  assert_int_equal(drain(reader, 1 << 20), 1 << 20);
  assert_done(writing);

  /* Nobody reads this, and the runtime must still stop. */
  assert_ends(NOH_WITHIN(NOH_MS(200), noh_socket_write(writer, noh_bytes_new(1 << 20, NULL))),
              NOH_TIMED_OUT);
  stop_runtime();
  assert_int_equal(close(ends[0]) | close(ends[1]), 0);
}

static void readiness_of_a_socket(void **state) {
  (void)state;
  noh_socket *ours = NOH_SLOT(noh_socket);
  int peer = raw_peer(listener_at(loopback()), ours);
  assert_ends(SOON(noh_descriptor_ready(peer, NOH_READABLE)), NOH_TIMED_OUT);
  assert_int_equal(events_of(noh_descriptor_ready(peer, NOH_READABLE | NOH_WRITABLE)),
                   NOH_WRITABLE);
  noh_future(unsigned) input = noh_descriptor_ready(peer, NOH_READABLE);
  assert_int_equal(NOH_STATUS(input), NOH_PENDING);
  assert_done(noh_socket_write(ours, bytes_of("x")));
  assert_int_equal(events_of(input), NOH_READABLE);
  char byte;
  assert_int_equal(recv((SOCKET)peer, &byte, 1, 0), 1);
  close_socket(peer);
  assert_refused(noh_descriptor_ready(-1, NOH_READABLE), EBADF);
  assert_refused(noh_descriptor_ready(STDIN_FILENO, NOH_READABLE), ENOTSOCK);
}

static bool everyone_has_access(const char *path) {
  union {
    SECURITY_DESCRIPTOR head;
    char room[1024];
  } security;
  DWORD size;
  BOOL present, defaulted;
  ACL *list = NULL;
  assert_true(GetFileSecurityA(path, DACL_SECURITY_INFORMATION, &security, sizeof security, &size));
  assert_true(GetSecurityDescriptorDacl(&security, &present, &list, &defaulted));
  ACCESS_ALLOWED_ACE *entry;
  for (DWORD i = 0; list && GetAce(list, i, (void **)&entry); i++)
    if (entry->Header.AceType == ACCESS_ALLOWED_ACE_TYPE &&
        IsWellKnownSid(&entry->SidStart, WinWorldSid))
      return true;
  return !list;
}

static void a_private_file_is_closed_to_others(void **state) {
  (void)state;
  const unsigned flags = NOH_FILE_WRITE | NOH_FILE_CREATE | NOH_FILE_PRIVATE;
  noh_file *file = NOH_SLOT(noh_file);
  noh_file_open(file, scratch("secret"), flags);
  assert_done(noh_file_write(file, 0, bytes_of("kept")));
  assert_false(everyone_has_access(scratch("secret")));
  assert_done(noh_file_open(file, scratch("secret"), flags));
  assert_gives(noh_path_read(scratch("secret"), 100), "kept");
  assert_refused(noh_file_open(file, scratch("secret"), flags | NOH_FILE_EXCLUSIVE), EEXIST);
}

static void signals(void **state) {
  (void)state;
  noh_signal *watch = NOH_SLOT(noh_signal);
  assert_done(noh_signal_watch(watch, spare_signal));
  assert_ends(SOON(noh_signal_next(watch)), NOH_TIMED_OUT);
  send_spare_signal();
  assert_int_equal(events_of(noh_signal_next(watch)), 1);
  assert_refused(noh_signal_watch(watch, SIGTERM), EINVAL);
}

static int play(const char *role, const char *argument) {
  char line[100] = "", folder[MAX_PATH] = "";
  _setmode(STDOUT_FILENO, _O_BINARY);
  if (strcmp(role, "sleep") == 0)
    Sleep(100000);
  if (strcmp(role, "both") == 0)
    return write(STDOUT_FILENO, "one ", 4) + write(STDERR_FILENO, "two", 3) != 7;
  fgets(line, sizeof line, stdin);
  printf("%s %s %s", getenv("GREETING"), argument, line);
  fflush(stdout);
  write(STDERR_FILENO, folder, GetCurrentDirectoryA(sizeof folder, folder));
  return getchar() == EOF ? 5 : 6;
}

static void a_child_with_pipes(void **state) {
  (void)state;
  noh_process *child = NOH_SLOT(noh_process);
  noh_process_options options = {.environment = COMMAND("GREETING=hello"),
                                 .directory = "C:\\",
                                 .input = NOH_SLOT(noh_socket),
                                 .output = NOH_SLOT(noh_socket),
                                 .errors = NOH_SLOT(noh_socket)};
  noh_process_start(child, COMMAND(program, "greet", "a \"quoted\" %word%\\"), &options);
  noh_socket_write(options.input, bytes_of("you\n"));
  assert_gives(noh_socket_read(options.output, 100), "hello a \"quoted\" %word%\\ you\n");
  assert_gives(noh_socket_read(options.errors, 100), "C:\\");
  assert_ends(SOON(noh_process_wait(child)), NOH_TIMED_OUT);
  noh_socket_shutdown(options.input);
  assert_int_equal(exit_of(child).exit_code, 5);
  assert_int_equal(exit_of(child).signal, 0);
  assert_ends(noh_socket_read(options.output, 100), NOH_CLOSED);

  assert_refused(noh_process_start(child, COMMAND(scratch("absent")), &options), ENOENT);
  assert_int_equal(noh_process_id(child), 0);
  assert_ends(noh_socket_read(options.output, 100), NOH_CLOSED);
}

static void output_and_errors_may_share_a_pipe(void **state) {
  (void)state;
  noh_process *child = NOH_SLOT(noh_process);
  noh_socket *both = NOH_SLOT(noh_socket);
  noh_process_start(child, COMMAND(program, "both", ""),
                    &(noh_process_options){.output = both, .errors = both});
  assert_int_equal(exit_of(child).exit_code, 0);
  assert_gives(noh_socket_read(both, 100), "one two");
  assert_ends(noh_socket_read(both, 100), NOH_CLOSED);
}

static int send_hang_up(const char *unused) {
  (void)unused;
  noh_process_signal(NOH_SLOT(noh_process), SIGHUP);
  return 0;
}

static void a_child_ends_with_its_owner(void **state) {
  (void)state;
  noh_process *child = NOH_SLOT(noh_process);
  noh_process_start(child, COMMAND(program, "sleep", ""), NULL);
  noh_process_signal(child, SIGTERM);
  assert_int_equal(exit_of(child).signal, SIGTERM);
  assert_done(noh_process_start(child, COMMAND(program, "sleep", ""), NULL));
  HANDLE process = OpenProcess(SYNCHRONIZE, FALSE, (DWORD)noh_process_id(child));
  assert_int_equal(WaitForSingleObject(process, 0), WAIT_TIMEOUT);
  assert_int_equal(noh_runtime_stop(test_runtime()), NOH_OK);
  assert_int_equal(WaitForSingleObject(process, 0), WAIT_OBJECT_0);
  CloseHandle(process);
  assert_panicked(run_child(send_hang_up, NULL), "Windows can only end a child");
}

int main(int count, char **arguments) {
  if (count == 3)
    return play(arguments[1], arguments[2]);
  GetModuleFileNameA(NULL, program, sizeof program);
  const struct CMUnitTest tests[] = {
      IO_TEST(a_copy_of_a_pipe),
      IO_TEST(readiness_of_a_socket),
      IO_TEST(a_private_file_is_closed_to_others),
      IO_TEST(signals),
      IO_TEST(a_child_with_pipes),
      IO_TEST(output_and_errors_may_share_a_pipe),
      IO_TEST(a_child_ends_with_its_owner),
  };
  return RUN_TESTS(tests);
}
