/* A panic for lack of memory writes the trace, also when it is the tracing that lacks it. */
#include "refusals.h"
#include "support/support.h"

#include <noh/inspect.h>
#include <noh/noh.h>
#include <stdio.h>
#include <stdlib.h>

NOH_ACTOR(Echo);
NOH_STATE(Echo);
NOH_INIT(Echo) {}
NOH_ASK(Echo, void, call) {}

static int trace_until_refused(const char *request) {
  noh_runtime *runtime;
  if (noh_runtime_create(&(noh_options){.polled = true, .type_stats = true}, &runtime) != NOH_OK)
    return 1;
  noh_runtime_use(runtime);
  refuse(MEMORY, strtoull(request, NULL, 10), UINT64_MAX);
  NOH_WAIT(Echo_call(Echo_new()));
  noh_get_type_stats(runtime, NULL, 0);
  refuse_no_more();
  noh_step_end();
  return (int)noh_runtime_destroy(runtime);
}

static void each_refusal_leaves_a_trace(void **state) {
  (void)state;
  char request[16];
  const child_options options = {.argument = request,
                                 .environment = {"NOH_TRACE=/dev/stdout", "NOH_TRACE_EVENTS=100"}};
  for (int number = 1;; number++) {
    snprintf(request, sizeof request, "%d", number);
    child_result child = run_child(trace_until_refused, &options);
    assert_contains(child.out, "traceEvents");
    if (child.status == 0 && number > 1)
      return;
    assert_panicked(child, "out of memory");
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_refusal_leaves_a_trace)};
  return RUN_TESTS(tests);
}
