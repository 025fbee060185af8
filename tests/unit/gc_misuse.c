/* Misuse of a region is a panic that names the rule, and under stress a stale pointer faults. */
#include "actor/fixtures.h"

#include <signal.h>

NOH_NATIVE(File, FILE *, fclose);
NOH_GC(Node);
NOH_STRUCT(Node, (int, n), (noh_str, name));
NOH_GC(Log);
NOH_STRUCT(Log, (File, file));
NOH_GC(Phoenix, rise);
NOH_GC_ARRAY(Words, uint64_t);
NOH_LIST(Numbers, int);
NOH_DICT(Table, int, int);

NOH_ACTOR(User);
NOH_STRUCT(Phoenix, (User_state *, owner));
NOH_STATE(User, (Node_gc, node), (Node, inner), (Numbers, numbers), (Table, table), (File, file));

static User_state *leaked;
static Node_gc stale;

void rise(Phoenix *phoenix) { NOH_NEW(phoenix->owner, Phoenix, phoenix->owner); }

NOH_INIT(User, (bool, trespasses)) {
  self->node = NOH_NEW(trespasses ? leaked : self, Node, .n = 1);
}

NOH_ASK(User, void, lend) {
  leaked = self;
  NOH_SET(self->numbers, Numbers_new(self));
  stale = self->node = NOH_NEW(self, Node, .n = 2);
}

NOH_DO(User, misuse, (noh_str, which)) {
#define IS(name) (strcmp(noh_str_data(which), name) == 0)
  if (IS("other actor"))
    NOH_NEW(leaked, Node);
  if (IS("other's list"))
    Numbers_push(leaked->numbers, 1);
  if (IS("child's init")) {
    leaked = self;
    NOH_NEW(self, Node);
    User_new(true);
  }
  if (IS("null list"))
    Numbers_push(self->numbers, 1);
  if (IS("null dict"))
    Table_put(self->table, 1, 1);
  if (IS("empty"))
    Numbers_pop(Numbers_new(self));
  if (IS("index")) {
    Numbers numbers = Numbers_new(self);
    Numbers_push(numbers, 1);
    Numbers_get(numbers, 1);
  }
  if (IS("insert"))
    Numbers_insert(Numbers_new(self), 1, 1);
  if (IS("let"))
    NOH_LET(self->node->name, which);
  if (IS("into state")) {
    self->node = &self->inner;
    noh_gc_collect(self);
  }
  if (IS("item count"))
    noh_list_new(self, &(noh_field){.kind = NOH_KIND_INT, .size = 4, .count = 2});
  if (IS("huge array"))
    Words_new(self, SIZE_MAX / 8 + 2);
  NOH_ADOPT(self->file, fopen(null_device, "r"));
  File borrowed = self->file;
  if (IS("copied native"))
    NOH_NEW(self, Log, .file = self->file);
  if (IS("move from local"))
    NOH_MOVE(NOH_NEW(self, Log)->file, borrowed);
  if (IS("move to local"))
    NOH_MOVE(borrowed, self->file);
  if (IS("endless finalizers"))
    NOH_NEW(self, Phoenix, self);
}

static int misuse(const char *which) {
  (void)NOH_WAIT(User_lend(User_new(false)));
  if (strcmp(which, "plain thread") == 0)
    NOH_NEW(leaked, Node);
  if (strcmp(which, "null state") == 0)
    NOH_NEW(NULL, Node);
  User_misuse(User_new(false), noh_str_new(which));
  noh_wait_until_idle(); /* the lender must live until then, and the shutdown lets it go */
  return (int)noh_shutdown();
}

TEST(each_misuse_panics_with_its_rule) {
  static const char *const cases[][2] = {
      {"other actor", "only an actor's own code may allocate"},
      {"other's list", "only an actor's own code may allocate"},
      {"child's init", "only an actor's own code may allocate"},
      {"plain thread", "only an actor's own code may allocate"},
      {"null state", "only an actor's own code may allocate"},
      {"null list", "the list is null"},
      {"null dict", "the dict is null"},
      {"empty", "a list that is empty"},
      {"index", "index 1 is out of range for a list of size 1"},
      {"insert", "index 1 is out of range for inserting in a list of size 0"},
      {"let", "NOH_LET on what is not a local variable"},
      {"into state", "a collected reference points into the state"},
      {"item count", "cannot have a count"},
      {"huge array", "is larger than any memory"},
      {"copied native", "a new Log was given a File, which has one owner"},
      {"move from local", "a File was moved from a local variable"},
      {"move to local", "a File was moved to a local variable"},
      {"endless finalizers", "finalizers have made objects to finalize 1000 times over"},
  };
  assert_exited(run_child(misuse, &(child_options){.environment = {"NOH_WORKERS=1"}}), 0);
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    child_options options = {.argument = cases[i][0], .environment = {"NOH_WORKERS=1"}};
    assert_panicked(run_child(misuse, &options), cases[i][1]);
  }
}

NOH_ASK(User, void, read_stale) {
  (void)fprintf(stderr, "live %d\n", self->node->n);
  (void)fprintf(stderr, "stale %d\n", stale->n);
}

NOH_DO(User, collect) { noh_gc_collect(self); }

static int read_stale(const char *collects) {
  User user = User_new(false);
  User_lend(user);
  if (*collects)
    User_collect(user);
  User_read_stale(user);
  return (int)noh_shutdown();
}

static void assert_faulted(child_result child) {
  assert_contains(child.err, "live 2");
  assert_null(strstr(child.err, "stale 2"));
  if (ADDRESS_SANITIZER || THREAD_SANITIZER)
    assert_contains(child.err, ADDRESS_SANITIZER ? "heap-use-after-free" : "SEGV");
  else
    assert_int_equal(child.signal, SIGSEGV);
}

TEST(a_stale_pointer_faults_under_stress_or_the_sanitizer) {
  assert_exited(run_child(read_stale, &(child_options){.environment = {"NOH_GC_STRESS=0"}}), 0);
  assert_faulted(run_child(read_stale, &(child_options){.environment = {"NOH_GC_STRESS=1"}}));
  if (ADDRESS_SANITIZER)
    assert_faulted(
        run_child(read_stale, &(child_options){.argument = "1", .environment = {"NOH_GC_STRESS"}}));
}

NOH_ASK(User, int, peek) { return stale->n; }

CHILD(crowd_then_peek) {
  for (int i = 0; i < 4096; i++)
    User_new(false);
  User user = User_new(false);
  User_lend(user);
  int n = 0;
  (void)NOH_WAIT(n, User_peek(user));
  printf("%x", (unsigned)n);
  return (int)noh_shutdown();
}

TEST(regions_past_those_that_can_be_sealed_are_overwritten) {
  if (ADDRESS_SANITIZER || THREAD_SANITIZER)
    skip(); /* the first needs no sealing, and the second takes seconds over it */
  child_options options = {.environment = {"NOH_GC_STRESS=1"}};
  assert_string_equal(run_child(crowd_then_peek, &options).out, "dbdbdbdb");
}

TEST(a_bad_setting_is_named) {
  assert_panicked(run_child(read_stale, &(child_options){.environment = {"NOH_GC_STRESS=yes"}}),
                  "NOH_GC_STRESS is \"yes\", but must be 0 or 1");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_misuse_panics_with_its_rule),
      cmocka_unit_test(a_stale_pointer_faults_under_stress_or_the_sanitizer),
      cmocka_unit_test(regions_past_those_that_can_be_sealed_are_overwritten),
      cmocka_unit_test(a_bad_setting_is_named),
  };
  return RUN_TESTS(tests);
}
