/* Options, explicit, polled and simulated runtimes, and inspection, in a main of the program's. */
#include "check.h"
#include <noh/noh.h>

NOH_ACTOR(Echo);
NOH_STATE(Echo);
NOH_INIT(Echo) {}
NOH_ASK(Echo, int, worker) { return noh_worker_index(); }

static void ignore(const char *line, void *context) { (void)line, (void)context; }

static noh_runtime *enter(const noh_options *options) {
  noh_runtime *runtime;
  if (noh_runtime_create(options, &runtime) != NOH_OK)
    noh_panic("no runtime of %u workers", options->workers);
  CHECK(noh_runtime_use(runtime) == NULL);
  return runtime;
}

static void leave(noh_runtime *runtime) {
  noh_step_end();
  noh_runtime_use(NULL);
  CHECK_OK(noh_runtime_stop_within(runtime, NOH_SECONDS(100)));
  CHECK_OK(noh_runtime_destroy(runtime));
}

static void poll_one(void) {
  noh_runtime *runtime = enter(&(noh_options){.polled = true});
  Echo_worker(Echo_new());
  CHECK(noh_runtime_get_stats(runtime).messages == 0);
  noh_duration pause = 0;
  while (pause == 0)
    CHECK_OK(noh_runtime_poll(runtime, &(noh_budget){.turns = 1}, &pause));
  printf("messages polled: %d\n", (int)noh_runtime_get_stats(runtime).messages);
  leave(runtime);
}

static void simulate_one(void) {
  noh_runtime *runtime = enter(&(noh_options){.simulated = true, .seed = 7});
  uint64_t seed = 0;
  noh_inject_faults(NOH_FAULT_CRASHES | NOH_FAULT_RESETS | NOH_FAULT_PARTITIONS);
  const noh_duration start = noh_now();
  CHECK(noh_simulated(&seed) && NOH_WAIT(NOH_AFTER(NOH_SECONDS(3600))) == NOH_OK);
  printf("seed %d, hours %d\n", (int)seed, (int)((noh_now() - start) / NOH_SECONDS(3600)));
  leave(runtime);
}

int main(void) {
  poll_one();
  simulate_one();
  noh_runtime *spare;
  CHECK_OK(noh_runtime_create(NULL, &spare));
  CHECK(noh_runtime_stop(spare) == NOH_OK && noh_runtime_destroy(spare) == NOH_OK);
  const noh_options bad = {.workers = NOH_MAX_WORKERS + 1, .log = ignore};
  CHECK(noh_runtime_create(&bad, &spare) == NOH_INVALID);

  noh_configure(&(noh_options){.workers = 1, .batch = 10, .type_stats = true});
  int worker = NOH_NO_WORKER;
  CHECK(NOH_WAIT(worker, Echo_worker(Echo_new())) == NOH_OK && noh_worker_index() == NOH_NO_WORKER);
  noh_wait_until_idle();
  noh_type_stats type;
  CHECK(noh_get_type_stats(NULL, &type, 1) == 1);
  printf("%s ran on worker %d\n", type.type, worker);
  const noh_dump_format formats[] = {NOH_DUMP_TEXT, NOH_DUMP_JSON};
  for (size_t i = 0; i < 2; i++)
    CHECK(strstr(noh_str_data(noh_dump(NULL, formats[i])), "Echo"));
  CHECK(strstr(noh_str_data(noh_metrics(NULL)), "Echo"));
  CHECK(noh_shutdown_within(NOH_SECONDS(100)) == NOH_OK && noh_shutdown() == NOH_OK);
  const noh_stats stats = noh_get_stats();
  printf("spawned %d, finalized %d\n", (int)stats.spawned, (int)stats.finalized);
}
