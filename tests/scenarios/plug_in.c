/* plug-in: a module that runs actors can be loaded and unloaded without end, beside a host that has
 * a runtime of its own. */
#include "fixtures/plugin.h"
#include "fixtures/scenario.h"

enum { HOST_WORKERS = 2, WARM_UP_ROUNDS = 6 };

static const unsigned worker_counts[] = {1, 2, 8};

struct loaded {
  void *module;
  const struct plugin *plugin;
};

static struct loaded load(const char *path) {
  struct loaded loaded;
  loaded.plugin = module_load(path, "plugin", &loaded.module);
  return loaded;
}

struct round {
  const char *path;
  unsigned workers;
  bool use_default_runtime;
};

static void *load_run_unload(void *argument) {
  const struct round *round = argument;
  struct loaded loaded = load(round->path);
  CHECK(loaded.plugin->start(round->workers, round->use_default_runtime) && loaded.plugin->work() &&
        loaded.plugin->stop());
  module_unload(loaded.module);
  CHECK(!module_is_loaded(round->path));
  return NULL;
}

NOH_ACTOR(Host);
NOH_STATE(Host, (size_t, count));
NOH_INIT(Host) {}
NOH_ASK(Host, size_t, count) { return ++self->count; }

/* `resident`, if not NULL, keeps the shared library loaded, whose default runtime can then start
 * only once. */
static void run_rounds(const char *path, const struct plugin *resident, size_t rounds) {
  Host host = Host_new();
  for (size_t i = 0; i < rounds; i++) {
    struct round round = {path, worker_counts[i % COUNT_OF(worker_counts)], !resident && i % 2};
    noh_future(size_t) count = Host_count(host);
    /* Such a thread exits after the code of its exit hook is gone. Or if the library stays, its
     * exit frees the blocks that it has cached, which would blur the count of address space. */
    if (resident || i % 5 == 0)
      on_own_thread(load_run_unload, &round);
    else
      load_run_unload(&round);
    assert_int_equal(NOH_WAIT(count), NOH_OK);
    assert_int_equal(NOH_VALUE(count), i + 1);
    assert_true(!resident || resident->work());
    assert_int_equal(module_is_loaded(SHARED_LIBRARY), resident != NULL);
  }
}

static void assert_leaves_nothing(const char *path, const struct plugin *resident) {
  unsigned threads = 1 + HOST_WORKERS + (resident != NULL);
  run_rounds(path, resident, WARM_UP_ROUNDS); /* the C library keeps some stacks for reuse */
  size_t descriptors = open_descriptors(), space = address_space();
  size_t key = first_free_thread_key();

  size_t rounds = scaled(SLOWED ? 12 : 60, 1000);
  run_rounds(path, resident, rounds);
  assert_true(thread_count_settles_at(threads));
  assert_int_equal(open_descriptors(), descriptors);
  assert_int_equal(first_free_thread_key(), key);
  /* The mappings of those two grow. The allowance is a slab for every fourth round. */
  if (!SANITIZED && !under_qemu)
    assert_in_range(address_space(), 0, space + rounds * 64 * 1024);
}

static void with_the_static_library(void **state) {
  (void)state;
  assert_leaves_nothing(STATIC_PLUGIN, NULL);
}

static void with_the_shared_library(void **state) {
  (void)state;
  assert_leaves_nothing(SHARED_PLUGIN, NULL);
}

static void beside_another_user_of_the_shared_library(void **state) {
  (void)state;
  struct loaded resident = load(RESIDENT_PLUGIN);
  assert_true(resident.plugin->start(1, true) && resident.plugin->work());
  assert_leaves_nothing(SHARED_PLUGIN, resident.plugin);
  assert_true(resident.plugin->stop());
  module_unload(resident.module);
  assert_false(module_is_loaded(SHARED_LIBRARY));
}

static void do_nothing(void) {}

static void no_fork_handler_is_left_behind(void **state) {
  (void)state;
  only_on_posix("Windows has no fork");
  load_run_unload(&(struct round){STATIC_PLUGIN, 1, true});
  load_run_unload(&(struct round){SHARED_PLUGIN, 1, true});
  assert_exited(run_fork(do_nothing), 0);
}

int main(void) {
  steady_address_space();
  const struct CMUnitTest tests[] = {
      WORKERS_TEST(with_the_static_library, 2),
      WORKERS_TEST(with_the_shared_library, 2),
      WORKERS_TEST(beside_another_user_of_the_shared_library, 2),
      cmocka_unit_test(no_fork_handler_is_left_behind),
  };
  return RUN_TESTS(tests);
}
