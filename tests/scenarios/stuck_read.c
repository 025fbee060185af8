/* stuck-read: a pending read does not hold the program open, but
 * noh_wait_until_idle waits for it. Each case is a whole program on the default runtime. */
#include "fixtures/scenario.h"

#include <noh/io.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

NOH_ACTOR(Reader);
NOH_STATE(Reader, (noh_socket, input), (noh_future(noh_bytes), reading));
NOH_INIT(Reader, (int, descriptor)) { noh_socket_open(&self->input, descriptor); }
NOH_FINAL(Reader) { printf("ended: %s\n", noh_status_name(NOH_STATUS(self->reading))); }
NOH_DO(Reader, read) {
  NOH_BEGIN(f, (noh_bytes, bytes));
  NOH_SET(self->reading, noh_socket_read(&self->input, 100));
  NOH_AWAIT(f->bytes, self->reading);
  printf("read %zu bytes\n", noh_bytes_size(f->bytes));
  NOH_END;
}

static int ends[2];

static void *write_late(void *unused) {
  usleep(30000);
  CHECK_EQUAL(write(ends[1], "late", 4), 4);
  return unused;
}

static void *program(void *how) {
  CHECK_EQUAL(open_pipe(ends), 0);
  bool standard = strstr(how, "stdin"), patient = strstr(how, "patient");
  if (standard)
    CHECK_EQUAL(dup2(ends[0], STDIN_FILENO), 0);
  Reader_read(Reader_new(standard ? STDIN_FILENO : ends[0]));
  pthread_t writer;
  if (patient && CHECK_EQUAL(pthread_create(&writer, NULL, write_late, NULL), 0)) {
    noh_wait_until_idle();
    puts("idle");
    pthread_join(writer, NULL);
  }
  CHECK_EQUAL(noh_shutdown(), NOH_OK);
  return NULL;
}

static int run_program(const char *how) {
  on_own_thread(program, (void *)(uintptr_t)how);
  if (!on_windows) /* there libuv reads on the system's pool, whose threads linger */
    CHECK(thread_count_settles_at(1));
  return 0;
}

static void in_every_setting(const char *how, const char *expected) {
  static const char *const settings[][2] = {{"NOH_WORKERS=1", "NOH_IO"},
                                            {"NOH_WORKERS=2", "NOH_IO"},
                                            {"NOH_WORKERS=8", "NOH_IO"},
                                            {"NOH_WORKERS=2", "NOH_IO=libuv"}};
  for (size_t i = 0; i < COUNT_OF(settings); i++) {
    child_result child =
        run_child(run_program, &(child_options){.argument = how,
                                                .environment = {settings[i][0], settings[i][1]}});
    assert_exited(child, 0);
    assert_string_equal(child.err, "");
    assert_non_null(strstr(child.out, expected));
  }
}

static void a_pending_read_is_cancelled_at_the_end(void **state) {
  (void)state;
  in_every_setting("pipe", "ended: cancelled\n");
  in_every_setting("stdin", "ended: cancelled\n");
}

static void waiting_until_idle_waits_for_it(void **state) {
  (void)state;
  in_every_setting("patient", "read 4 bytes\nidle\n");
}

static void *leave_a_read_pending(void *unused) {
  noh_runtime *runtime;
  CHECK_EQUAL(noh_runtime_create(NULL, &runtime), NOH_OK);
  noh_runtime_use(runtime);
  Reader_read(Reader_new(ends[0]));
  noh_step_end();
  CHECK_EQUAL(noh_runtime_destroy(runtime), NOH_OK);
  return unused;
}

static void nothing_of_it_is_left(void **state) {
  (void)state;
  assert_int_equal(open_pipe(ends), 0);
  on_own_thread(leave_a_read_pending, NULL);
  assert_int_equal(mapped_bytes(), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_pending_read_is_cancelled_at_the_end),
                                     cmocka_unit_test(waiting_until_idle_waits_for_it),
                                     cmocka_unit_test(nothing_of_it_is_left)};
  return RUN_TESTS(tests);
}
