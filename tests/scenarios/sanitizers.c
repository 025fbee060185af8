/* sanitizers: the runtime does not hide a program's faults from the sanitizers, so a clean run of
 * the other tests means something. Each program here comes sound and with a planted fault. Every
 * build runs the sound ones; a faulty one runs in the build that must report it. */
#include "fixtures/scenario.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_planted(const char *how) { return strcmp(how, "planted") == 0; }

/* Two actors add to one total while both are running, or else one after the other. */

static int total;
static shared_count running, added;

NOH_ACTOR(Adder);
NOH_STATE(Adder);
NOH_INIT(Adder) {}
NOH_DO(Adder, add) {
  total++;
  count_up(&added);
}

NOH_DO(Adder, add_and_pass_on, (Adder, next)) {
  total++;
  Adder_add(next);
  CHECK(count_reaches(&added, 1)); /* so that the other runs on another worker */
}

NOH_DO(Adder, add_alongside) {
  size_t place = count_up(&running);
  CHECK(count_reaches(&running, 2) && count_reaches(&added, place - 1));
  total++;
  count_up(&added);
  CHECK(count_reaches(&added, 2));
}

static int share_a_total(const char *how) {
  noh_configure(&(noh_options){.workers = 2});
  Adder first = Adder_new(), second = Adder_new();
  if (is_planted(how)) {
    Adder_add_alongside(first);
    Adder_add_alongside(second);
  } else {
    Adder_add_and_pass_on(first, second);
  }
  noh_shutdown();
  printf("%d", total);
  return 0;
}

/* An actor notes a byte in a message, a string or another actor's state. It reads the byte after
 * many more of that kind were made, through a pointer or else from its own copy. */

enum { LATER = 100 };

static struct {
  const char *where;
  char copy;
} noted;

static void note(const char *byte) {
  if (!noted.where) {
    noted.where = byte;
    noted.copy = *byte;
  }
}

NOH_ACTOR(Reader);
NOH_STATE(Reader, (char, letter));
NOH_INIT(Reader, (char, letter)) { self->letter = letter; }
NOH_ASK(Reader, void, note_state) { note(&self->letter); }
NOH_DO(Reader, note_string, (noh_str, text)) { note(noh_str_data(text)); }
NOH_ASK(Reader, char, read, (bool, through_pointer)) {
  return *(through_pointer ? noted.where : &noted.copy);
}

static void note_argument(void *state, const void *args) {
  (void)state;
  note(args);
}

static void offer_message(char letter) {
  static const noh_behaviour behaviour = {.run = note_argument,
                                          .args = {.name = "note", .size = 1}};
  char *message = noh_message_new(&behaviour);
  *message = letter;
  noh_send(NOH_TO_POINTER(Reader_new(0)), message);
}

static void offer_string(char letter) {
  Reader_note_string(Reader_new(0), noh_str_from(&letter, 1));
}

static void offer_state(char letter) { (void)Reader_note_state(Reader_new(letter)); }

static int read_later(void (*offer)(char), const char *how) {
  for (int i = 0; i <= LATER; i++) {
    offer(i == 0 ? 'a' : 'z');
    noh_step_end();
    noh_wait_until_idle();
  }
  char letter = 0;
  CHECK_EQUAL(NOH_WAIT(letter, Reader_read(Reader_new(0), is_planted(how))), NOH_OK);
  putchar(letter);
  return noh_shutdown() != NOH_OK;
}

static int read_a_message(const char *how) { return read_later(offer_message, how); }
static int read_a_string(const char *how) { return read_later(offer_string, how); }
static int read_a_state(const char *how) { return read_later(offer_state, how); }

/* Strings are retained, and released or else not. */
static int retain_strings(const char *how) {
  for (int i = 0; i < LATER; i++) {
    noh_str text = noh_str_new("kept");
    NOH_RETAIN(text);
    noh_step_end();
    if (i == 0)
      fputs(noh_str_data(text), stdout);
    if (!is_planted(how))
      NOH_RELEASE(text);
  }
  return 0;
}

struct program {
  child_function *main;
  const char *sound_output;
  bool fault_is_seen; /* in this build */
  const char *report, *culprit;
};

static void is_reported_only_when_faulty(void **state) {
  const struct program *program = *state;
  child_result child = run_child(program->main, &(child_options){.argument = "sound"});
  assert_exited(child, 0);
  assert_string_equal(child.out, program->sound_output);
  assert_string_equal(child.err, "");
  if (!program->fault_is_seen)
    return;
  child = run_child(program->main, &(child_options){.argument = "planted"});
  assert_contains(child.err, program->report);
  assert_contains(child.err, program->culprit);
  assert_true(child.status > 0);
}

static void no_report_is_suppressed(void **state) {
  (void)state;
  static const char *const names[] = {"ASAN_OPTIONS", "LSAN_OPTIONS", "TSAN_OPTIONS",
                                      "UBSAN_OPTIONS"};
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    const char *options = getenv(names[i]);
    assert_false(options && strstr(options, "suppressions"));
  }
}

#define PROGRAM_TEST(main, ...)                                                              \
  {                                                                                          \
#main, is_reported_only_when_faulty, NULL, NULL, &(struct program) { main, __VA_ARGS__ } \
  }

int main(void) {
  const char *freed = "AddressSanitizer: heap-use-after-free";
  const struct CMUnitTest tests[] = {
      PROGRAM_TEST(share_a_total, "2", THREAD_SANITIZER, "ThreadSanitizer: data race",
                   "add_alongside"),
      PROGRAM_TEST(read_a_message, "a", ADDRESS_SANITIZER, freed, "offer_message"),
      PROGRAM_TEST(read_a_string, "a", ADDRESS_SANITIZER, freed, "offer_string"),
      PROGRAM_TEST(read_a_state, "a", ADDRESS_SANITIZER, freed, "offer_state"),
      PROGRAM_TEST(retain_strings, "kept", ADDRESS_SANITIZER, "detected memory leaks",
                   "retain_strings"),
      cmocka_unit_test(no_report_is_suppressed),
  };
  return RUN_TESTS(tests);
}
