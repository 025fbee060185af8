/* Bad options and a system out of memory each get a message that names the cause. */
#include "actor/fixtures.h"

#include <limits.h>
#include <stdlib.h>

static atomic_bool exhausted;

void *__real_noh__os_map(size_t size, size_t alignment, bool huge);
void *__wrap_noh__os_map(size_t size, size_t alignment, bool huge);
void *__wrap_noh__os_map(size_t size, size_t alignment, bool huge) {
  return exhausted ? NULL : __real_noh__os_map(size, alignment, huge);
}

void *__real_realloc(void *block, size_t size);
void *__wrap_realloc(void *block, size_t size);
void *__wrap_realloc(void *block, size_t size) {
  return exhausted ? NULL : __real_realloc(block, size);
}

/* ALIGNED_ALLOC is what aligned_new calls on this system. */
#define REAL(function) NOH_CAT_(__real_, function)
#define WRAP(function) NOH_CAT_(__wrap_, function)
void *REAL(ALIGNED_ALLOC)(size_t alignment, size_t size);
void *WRAP(ALIGNED_ALLOC)(size_t alignment, size_t size);
void *WRAP(ALIGNED_ALLOC)(size_t alignment, size_t size) {
  return exhausted ? NULL : REAL(ALIGNED_ALLOC)(alignment, size);
}

static void note_line(const char *line, void *unused) {
  (void)unused;
  note("%s", line);
}

static void assert_refused(noh_options options, noh_status status, const char *cause) {
  options.log = note_line;
  noh_runtime *runtime = (noh_runtime *)&options;
  assert_int_equal(noh_runtime_create(&options, &runtime), status);
  assert_null(runtime);
  assert_contains(take_journal(), cause);
}

static unsigned workers_under(const char *variable, unsigned option) {
  set_variable("NOH_WORKERS", variable);
  noh_runtime *runtime;
  assert_int_equal(noh_runtime_create(&(noh_options){.workers = option}, &runtime), NOH_OK);
  unsigned workers = noh_runtime_get_stats(runtime).workers;
  noh_runtime_destroy(runtime);
  return workers;
}

TEST(a_good_variable_sets_the_default_and_an_option_overrides_it) {
  assert_int_equal(workers_under("3", 0), 3);
  assert_int_equal(workers_under(" \t5 \n", 0), 5);
  assert_int_equal(workers_under("010", 0), 10);
  assert_int_equal(workers_under("", 0), noh__os_cpu_count());
  assert_int_equal(workers_under("  ", 0), noh__os_cpu_count());
  assert_int_equal(workers_under("3", 2), 2);
  assert_int_equal(workers_under("bad", 2), 2);
}

TEST(a_bad_variable_is_quoted_in_the_refusal) {
  const char *values[] = {"0",   "-1",  "four", "2x",         "2 3",
                          "1.5", "0x2", "4097", "4294967298", "99999999999999999999999"};
  for (size_t i = 0; i < COUNT_OF(values); i++) {
    char cause[128];
    snprintf(cause, sizeof cause,
             "NOH_WORKERS is \"%s\", but must be a whole number from 1 to 4096", values[i]);
    set_variable("NOH_WORKERS", values[i]);
    assert_refused((noh_options){0}, NOH_INVALID, cause);
  }
  set_variable("NOH_WORKERS", "a\nb");
  assert_refused((noh_options){0}, NOH_INVALID, "\"a\\x0ab\"");
  set_variable("NOH_WORKERS", NULL);
}

TEST(bad_options_are_refused) {
  assert_refused((noh_options){.workers = NOH_MAX_WORKERS + 1}, NOH_INVALID, "the limit is 4096");
  assert_refused((noh_options){.workers = UINT_MAX}, NOH_INVALID, "4294967295 workers");
  noh_options later = {0};
  later.reserved[COUNT_OF(later.reserved) - 1] = 1;
  assert_refused(later, NOH_INVALID, "reserved field");
}

CHILD(start_the_default) {
  if (*argument)
    noh_configure(&(noh_options){.workers = 1000000});
  printf("kept");
  Gate_new();
  return (int)noh_shutdown();
}

TEST(the_default_runtime_ends_the_program_with_the_cause) {
  child_result child =
      run_child(start_the_default, &(child_options){.environment = {"NOH_WORKERS=many"}});
  assert_exited(child, 1);
  assert_contains(child.err, "noh: NOH_WORKERS is \"many\"");
  assert_string_equal(child.out, "kept");
  assert_panicked(run_child(start_the_default, &(child_options){.argument = "absurd"}),
                  "noh_configure: 1000000 workers");
}

TEST(a_runtime_that_gets_no_memory_is_refused) {
  exhausted = true;
  assert_refused((noh_options){.workers = 2}, NOH_NO_RESOURCES, "out of memory");
  exhausted = false;
}

NOH_DO(Gate, hoard, (bool, actors)) {
  exhausted = true;
  for (int i = 0; i < 1000000; i++)
    if (actors)
      Gate_new();
    else
      Gate_stop(Gate_self(self));
}

CHILD(run_out_of_memory) {
  if (strcmp(argument, "absurd size") == 0)
    noh_bytes_new(SIZE_MAX - 8, NULL);
  noh_configure(&(noh_options){.workers = 1});
  Gate_hoard(Gate_new(), strcmp(argument, "actors") == 0);
  return (int)noh_shutdown();
}

TEST(running_out_of_memory_is_a_panic_that_says_so) {
  const char *wants[] = {"actors", "messages", "absurd size"};
  for (size_t i = 0; i < COUNT_OF(wants); i++)
    assert_panicked(run_child(run_out_of_memory, &(child_options){.argument = wants[i]}),
                    "out of memory: the system refused");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_good_variable_sets_the_default_and_an_option_overrides_it),
      cmocka_unit_test(a_bad_variable_is_quoted_in_the_refusal),
      cmocka_unit_test(bad_options_are_refused),
      cmocka_unit_test(the_default_runtime_ends_the_program_with_the_cause),
      cmocka_unit_test(a_runtime_that_gets_no_memory_is_refused),
      cmocka_unit_test(running_out_of_memory_is_a_panic_that_says_so),
  };
  return RUN_TESTS(tests);
}
