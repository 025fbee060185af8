/* Files, name look-ups and blocking calls. */
#include "io/fixtures.h"

#include <stdatomic.h>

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
  assert_int_equal(facts_of(noh_file_stat(file)).permissions, on_windows ? 0666 : 0600);
  assert_refused(noh_file_read(file, 0, 1), EBADF);
  assert_refused(noh_file_read(file, 0, NOH_MAX_FILE_READ + 1), EFBIG);
  assert_refused(noh_file_write(file, UINT64_MAX, bytes_of("x")), EINVAL);
  assert_refused(noh_file_open(file, scratch("note"), NOH_FILE_WRITE | NOH_FILE_EXCLUSIVE), EEXIST);
  assert_gives(noh_path_read(scratch("note"), 7), "one two");
  assert_refused(noh_path_read(scratch("note"), 6), EFBIG);
  assert_done(noh_file_open(file, scratch("note"), NOH_FILE_WRITE | NOH_FILE_TRUNCATE));
  assert_gives(noh_path_read(scratch("note"), 0), "");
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
  noh_future(noh_endpoints) found = noh_endpoint_lookup(host, 80);
  assert_done(found);
  return noh_str_data(noh_endpoint_text(NOH_VALUE(found).at[0]));
}

static void look_ups(void **state) {
  (void)state;
  assert_string_equal(first_found("127.0.0.1"), "127.0.0.1:80");
  assert_string_equal(first_found("::1"), "[::1]:80");
  assert_contains("127.0.0.1:80 [::1]:80", first_found("localhost"));
  assert_refused(noh_endpoint_lookup("", 80), ENOENT);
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

int main(void) {
  const struct CMUnitTest tests[] = {
      IO_TEST(a_file_follows_a_model),
      IO_TEST(flags_and_refusals),
      IO_TEST(directories),
      IO_TEST(look_ups),
      IO_TEST(blocking_calls_share_a_bounded_pool),
      IO_TEST(a_blocking_call_holds_the_program_open),
      IO_TEST(a_box_moves_through_a_blocking_call),
  };
  return RUN_TESTS(tests);
}
