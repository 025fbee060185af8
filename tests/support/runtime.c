/* A fresh runtime for each test, and its log. */
#include "support.h"

#include <noh/scope.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static noh_runtime *runtime;
static noh_status expected_status;

static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;
static char *log_text; /* under log_lock; NULL while empty */
static size_t log_length;
static char *log_copy; /* main thread only */

static void capture_line(const char *line, void *context) {
  (void)context;
  size_t size = strlen(line) + sizeof "\n";
  pthread_mutex_lock(&log_lock);
  char *grown = realloc(log_text, log_length + size);
  if (!grown)
    abort();
  log_text = grown;
  log_length += (size_t)snprintf(log_text + log_length, size, "%s\n", line);
  pthread_mutex_unlock(&log_lock);
}

static void clear_log(void) {
  pthread_mutex_lock(&log_lock);
  free(log_text);
  log_text = NULL;
  log_length = 0;
  pthread_mutex_unlock(&log_lock);
}

const char *runtime_log(void) {
  free(log_copy);
  pthread_mutex_lock(&log_lock);
  log_copy = strdup(log_text ? log_text : "");
  pthread_mutex_unlock(&log_lock);
  return log_copy;
}

noh_runtime *test_runtime(void) { return runtime; }

void expect_runtime_status(noh_status status) { expected_status = status; }

static bool status_is(noh_status status, noh_status expected) {
  if (status != expected)
    fprintf(stderr, "the runtime's status is \"%s\", not \"%s\"; its log:\n%s",
            noh_status_name(status), noh_status_name(expected), runtime_log());
  return status == expected;
}

static bool start(noh_options options) {
  clear_log();
  expected_status = NOH_OK;
  if (!options.log)
    options.log = capture_line;
  if (!status_is(noh_runtime_create(&options, &runtime), NOH_OK))
    return false;
  noh_runtime_use(runtime);
  return true;
}

/* Cleans up in full before it judges, so that one failed test does not fail the next. */
static bool finish(void) {
  if (!runtime)
    return false;
  noh_step_end();
  noh_status status = noh_runtime_stop(runtime);
  noh_stats stats = noh_runtime_get_stats(runtime);
  noh_runtime_use(NULL);
  noh_runtime_destroy(runtime);
  runtime = NULL;

  CHECK_EQUAL(stats.finalized, stats.spawned);
  bool checks_passed = take_failed_checks() == 0;
  return status_is(status, expected_status) && checks_passed;
}

int runtime_setup(void **state) {
  (void)state;
  return start((noh_options){0}) ? 0 : -1;
}

int runtime_teardown(void **state) {
  (void)state;
  return finish() ? 0 : -1;
}

void restart_runtime(noh_options options) {
  assert_true(finish());
  assert_true(start(options));
}

noh_stats stop_runtime(void) {
  noh_step_end();
  assert_true(status_is(noh_runtime_stop(runtime), expected_status));
  return noh_runtime_get_stats(runtime);
}
