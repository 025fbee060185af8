/* Pools and heaps: blocks never overlap, any thread may free them, and memory goes back. */
#include "support/support.h"

#include "mem/pool.h"
#include "os/os.h"

#include <pthread.h>
#include <string.h>

/* Relaxed, so that counting orders nothing and cannot hide a race from ThreadSanitizer. */
static _Atomic size_t mapped;

void *__real_noh__os_map(size_t size, size_t alignment, bool huge);
void *__wrap_noh__os_map(size_t size, size_t alignment, bool huge);
void *__wrap_noh__os_map(size_t size, size_t alignment, bool huge) {
  atomic_fetch_add_explicit(&mapped, size, memory_order_relaxed);
  return __real_noh__os_map(size, alignment, huge);
}

void __real_noh__os_unmap(void *start, size_t size);
void __wrap_noh__os_unmap(void *start, size_t size);
void __wrap_noh__os_unmap(void *start, size_t size) {
  atomic_fetch_sub_explicit(&mapped, size, memory_order_relaxed);
  __real_noh__os_unmap(start, size);
}

static void each_size_gets_the_smallest_class_that_holds_it(void **state) {
  (void)state;
  for (size_t size = 1; size <= CLASS_MAX; size++) {
    size_t index = size_class(size);
    assert_true(index < CLASS_COUNT && class_size(index) >= size && class_size(index) % 16 == 0);
    assert_true(index == 0 || class_size(index - 1) < size);
  }
}

/* A block in use holds its size at the start, and a mark of its own address at the end. */
struct stamped {
  size_t size;
};

static size_t random_size(test_random *random) {
  return 2 * sizeof(size_t) + random_below(random, (size_t)1 << random_below(random, 18));
}

static struct stamped *stamp(void *memory, size_t size) {
  struct stamped *block = memory;
  CHECK((uintptr_t)block % 16 == 0);
  block->size = size;
  memcpy((char *)block + size - sizeof memory, &memory, sizeof memory);
  return block;
}

static size_t checked_size(struct stamped *block) {
  void *mark;
  char *end = (char *)block + block->size - sizeof mark;
  memcpy(&mark, end, sizeof mark);
  CHECK(mark == block);
  memset(end, 0, sizeof mark);
  return block->size;
}

enum { THREADS = 4, SHELF = 2000 };
static _Atomic(struct stamped *) shelf[SHELF];

static void swap_on_shelf(size_t index, struct stamped *block) {
  /* Release and acquire: the block changes hands. */
  block = atomic_exchange_explicit(&shelf[index], block, memory_order_acq_rel);
  if (block)
    pool_free(block, checked_size(block));
}

static void *trade_blocks(void *stream) {
  test_random random = random_stream((uintptr_t)stream);
  for (size_t i = scaled(5000, 2000000); i > 0; i--) {
    size_t size = random_size(&random);
    swap_on_shelf(random_below(&random, SHELF), stamp(pool_alloc(size), size));
    if (random_below(&random, 1000) == 0)
      noh__pool_trim();
  }
  return NULL;
}

static void blocks_change_threads_and_outlive_them(void **state) {
  (void)state;
  for (uintptr_t wave = 0; wave < 2; wave++) {
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++)
      assert_int_equal(
          pthread_create(&threads[i], NULL, trade_blocks, (void *)(wave * THREADS + i)), 0);
    for (size_t i = 0; i < THREADS; i++)
      pthread_join(threads[i], NULL);
  }
  for (size_t i = 0; i < SHELF; i++)
    swap_on_shelf(i, NULL);
  noh__pool_trim();
  assert_int_equal(take_failed_checks(), 0);
  assert_int_equal(mapped, 0);
}

enum { BURST_BLOCKS = 6000, BURST_SIZE = 4000 };
static void *burst[BURST_BLOCKS];

static void *free_burst(void *unused) {
  for (size_t i = 0; i < BURST_BLOCKS; i++)
    pool_free(burst[i], checked_size(burst[i]));
  return unused;
}

static void a_burst_freed_elsewhere_goes_back_to_the_system(void **state) {
  (void)state;
  if (!size_is_pooled(BURST_SIZE))
    skip();
  for (size_t i = 0; i < BURST_BLOCKS; i++)
    burst[i] = stamp(pool_alloc(BURST_SIZE), BURST_SIZE);
  size_t peak = mapped;
  assert_in_range(peak, BURST_BLOCKS * BURST_SIZE, BURST_BLOCKS * BURST_SIZE * 5 / 4);
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, free_burst, NULL), 0);
  pthread_join(thread, NULL);
  assert_true(mapped < peak / 2); /* with no help from the thread that took it */
  noh__pool_trim();
  assert_int_equal(mapped, 0);
}

/* The model of a heap: the blocks that are out. */
enum { MODEL_BLOCKS = 300 };
struct model {
  struct stamped *blocks[MODEL_BLOCKS];
  unsigned visits[MODEL_BLOCKS];
  unsigned times_gone;
};

static void count_visit(void *block, void *context) {
  struct model *model = context;
  for (size_t i = 0; i < MODEL_BLOCKS; i++)
    model->visits[i] += model->blocks[i] == block;
}

static void count_gone(void *context) { ((struct model *)context)->times_gone++; }

static void a_heap_knows_its_blocks_and_lasts_until_the_last_comes_home(void **state) {
  (void)state;
  test_random random = random_stream(100);
  struct model model = {0};
  struct heap *heap = noh__heap_new(count_gone, &model);
  for (size_t step = scaled(5000, 1000000); step > 0; step--) {
    struct stamped **slot = &model.blocks[random_below(&random, MODEL_BLOCKS)];
    if (*slot)
      noh__heap_free(*slot, checked_size(*slot));
    size_t size = random_size(&random);
    *slot = random_below(&random, 3) ? stamp(noh__heap_alloc(heap, size), size) : NULL;
    if (random_below(&random, 500) == 0)
      noh__heap_trim(heap);
  }
  noh__heap_visit(heap, count_visit, &model);
  noh__heap_close(heap);
  for (size_t i = 0; i < MODEL_BLOCKS; i++) {
    if (!model.blocks[i])
      continue;
    assert_int_equal(model.visits[i], 1);
    assert_int_equal(model.times_gone, 0);
    noh__heap_free(model.blocks[i], checked_size(model.blocks[i]));
  }
  assert_int_equal(model.times_gone, 1);
  assert_int_equal(mapped, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_size_gets_the_smallest_class_that_holds_it),
      cmocka_unit_test(blocks_change_threads_and_outlive_them),
      cmocka_unit_test(a_burst_freed_elsewhere_goes_back_to_the_system),
      cmocka_unit_test(a_heap_knows_its_blocks_and_lasts_until_the_last_comes_home),
  };
  return RUN_TESTS(tests);
}
