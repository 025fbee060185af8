/* fork: the child of a busy process is told that the old runtime is gone, and can make a new one or
 * exec. The parent does not notice. */
#include "scenarios/fixtures/scenario.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ASKS = 200, GOOD_EXIT = 7, HANG_SECONDS = 20 };

static shared_count over, sent, handled, pause_round, paused, resumed;

NOH_ACTOR(Node);
NOH_STATE(Node, (noh_reply(size_t), kept));
NOH_INIT(Node) {}
NOH_ASK(Node, size_t, measure, (noh_str, text)) { return noh_str_size(text); }

NOH_ASK(Node, size_t, never_answer) {
  NOH_SET(self->kept, NOH_DEFER());
  return 0;
}

/* Each hop spawns, allocates and frees, so a fork finds the runtime's locks in every state. */
NOH_DO(Node, hop, (noh_str, luggage)) {
  count_up(&handled);
  size_t round = count_of(&pause_round);
  if (round > count_of(&resumed)) {
    count_up(&paused);
    CHECK(count_reaches(&resumed, round));
  }
  if (count_of(&over))
    return;
  count_up(&sent);
  Node_hop(Node_new(), noh_str_new(noh_str_data(luggage)));
}

/* What the child inherits. */
static Node old_node;
static noh_future(size_t) old_future;

static void send_to_old(void) { Node_hop(old_node, noh_str_new("")); }
static void ask_old(void) { (void)Node_measure(old_node, noh_str_new("")); }
static void spawn_in_old(void) { Node_new(); }
static void wait_for_old(void) { (void)NOH_WAIT(old_future); }

#if !THREAD_SANITIZER /* which allows no new thread in the child of a threaded process */
static void run_a_new_runtime(void) {
  noh_runtime *runtime;
  size_t size = 0;
  if (noh_runtime_create(&(noh_options){.workers = 2}, &runtime) != NOH_OK)
    return;
  noh_runtime_use(runtime);
  noh_status status = NOH_WAIT(size, Node_measure(Node_new(), noh_str_new("child")));
  noh_step_end();
  if (noh_runtime_destroy(runtime) == NOH_OK && status == NOH_OK && size == strlen("child"))
    _exit(GOOD_EXIT);
}
#endif

static void exec_a_shell(void) { execl("/bin/sh", "sh", "-c", "exit 7", (char *)NULL); }

/* As NOH_MAIN does. A sanitizer's exit would look for the threads that the child lacks. */
static void return_from_main(void) {
  if (noh_shutdown() == NOH_OK)
    (SANITIZED ? _exit : exit)(GOOD_EXIT);
}

static const struct sequel {
  const char *name;
  void (*run)(void);
  bool panics;
} sequels[] = {
    {"send", send_to_old, true},
    {"ask", ask_old, true},
    {"spawn", spawn_in_old, true},
    {"wait", wait_for_old, true},
    {"wait until idle", noh_wait_until_idle, true},
    {"exec", exec_a_shell, false},
    {"return", return_from_main, false},
#if !THREAD_SANITIZER
    {"new runtime", run_a_new_runtime, false},
#endif
};

static bool child_does_right(const struct sequel *sequel) {
  int ends[2];
  if (!CHECK_EQUAL(pipe(ends), 0))
    return false;
  pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_DUMPABLE, 0);
    alarm(HANG_SECONDS);
    dup2(ends[1], STDERR_FILENO);
    sequel->run();
    _exit(EXIT_FAILURE);
  }
  close(ends[1]);
  int status = 0;
  char said[1024] = "";
  CHECK(child > 0 && waitpid(child, &status, 0) == child);
  CHECK(read(ends[0], said, sizeof said - 1) >= 0);
  close(ends[0]);
  bool right = sequel->panics
                   ? WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT && strstr(said, "fork")
                   : WIFEXITED(status) && WEXITSTATUS(status) == GOOD_EXIT && !*said;
  if (!right)
    fprintf(stderr, "after \"%s\" the wait status is %#x: %s\n", sequel->name, status, said);
  return CHECK(right);
}

/* A sanitizer's own allocator may be left locked by a fork, so there the workers are halted in the
 * middle of their load. */
static void pause_workers(size_t round) {
  count_set(&pause_round, round);
  CHECK(count_reaches(&paused, round * noh_get_stats().workers));
}

/* Answers are on their way to this thread as it forks. */
static bool fork_once(size_t round) {
  noh_future(size_t) answers[ASKS];
  for (size_t i = 0; i < ASKS; i++)
    answers[i] = Node_measure(old_node, noh_str_new("parent"));
  if (SANITIZED)
    pause_workers(round);
  /* qemu crashes if the child of a process with threads starts one, as the last sequel does. */
  bool right = child_does_right(&sequels[round % (COUNT_OF(sequels) - under_qemu)]);
  count_set(&resumed, round);
  for (size_t i = 0; i < ASKS; i++)
    right &= CHECK_EQUAL(NOH_WAIT(answers[i]), NOH_OK) &&
             CHECK_EQUAL(NOH_VALUE(answers[i]), strlen("parent"));
  return right;
}

/* This takes the default runtime's own lock. */
static void *keep_reading_statistics(void *unused) {
  while (!SANITIZED && !count_of(&over))
    CHECK_EQUAL(noh_get_stats().dropped, 0);
  return unused;
}

static int fork_under_load(const char *argument) {
  (void)argument;
  NOH_SET(old_node, Node_new());
  NOH_SET(old_future, Node_never_answer(old_node));
  for (unsigned i = 0; i < 2 * noh_get_stats().workers; i++) {
    count_up(&sent);
    Node_hop(Node_new(), noh_str_new("luggage"));
  }
  pthread_t reader;
  if (pthread_create(&reader, NULL, keep_reading_statistics, NULL) != 0)
    return EXIT_FAILURE;

  bool right = true;
  for (size_t round = 1; right && round <= scaled(2 * COUNT_OF(sequels), 1000); round++) {
    right = fork_once(round);
    noh_step_end();
  }
  NOH_SET(old_future, NULL);
  NOH_SET(old_node, (Node){0});

  count_set(&over, true);
  pthread_join(reader, NULL);
  CHECK_EQUAL(noh_shutdown(), NOH_OK);
  CHECK_EQUAL(count_of(&handled), count_of(&sent));
  CHECK_EQUAL(noh_get_stats().dropped, 0);
  CHECK_EQUAL(noh_get_stats().finalized, noh_get_stats().spawned);
  return 0;
}

static void child_is_told_and_parent_loses_nothing(void **state) {
  child_options options = {.environment = {*state}, .seconds = (unsigned)scaled(60, 600)};
  assert_exited(run_child(fork_under_load, &options), 0);
}

NOH_ASK(Node, bool, fork_and_exec) {
  return child_does_right(&(struct sequel){"exec", exec_a_shell, false});
}

static void behaviour_can_fork_and_exec(void **state) {
  (void)state;
  bool right = false;
  assert_int_equal(NOH_WAIT(right, Node_fork_and_exec(Node_new())), NOH_OK);
  assert_true(right);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_prestate(child_is_told_and_parent_loses_nothing, "NOH_WORKERS=1"),
      cmocka_unit_test_prestate(child_is_told_and_parent_loses_nothing, "NOH_WORKERS=2"),
      cmocka_unit_test_prestate(child_is_told_and_parent_loses_nothing, "NOH_WORKERS=8"),
      EACH_WORKERS_TEST(behaviour_can_fork_and_exec),
  };
  return RUN_TESTS(tests);
}
