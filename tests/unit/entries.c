/* The entry scheduler against a plain model, with an account of its space and its copying. */
#include "actor/fixtures.h"

#include "actor/entries.h"

#include <stdlib.h>

/* The linker sends the scheduler's allocations through here. Each is taken to move its block, so
 * the old and the new one both count towards the peak. */

static struct block {
  void *start;
  size_t words;
} blocks[4];
static size_t held_words, peak_words;
static uint64_t allocated_words;

void *__real_noh__realloc(void *start, size_t size);
void *__wrap_noh__realloc(void *start, size_t size);
void __real_free(void *start);
void __wrap_free(void *start);

static void forget(const void *start) {
  for (size_t i = 0; start && i < COUNT_OF(blocks); i++)
    if (blocks[i].start == start) {
      held_words -= blocks[i].words;
      blocks[i] = (struct block){0};
    }
}

void *__wrap_noh__realloc(void *start, size_t size) {
  size_t words = size / sizeof(void *);
  held_words += words;
  allocated_words += words;
  peak_words = held_words > peak_words ? held_words : peak_words;
  forget(start);
  size_t unused = 0;
  while (blocks[unused].start)
    assert_true(++unused < COUNT_OF(blocks));
  blocks[unused] = (struct block){__real_noh__realloc(start, size), words};
  return blocks[unused].start;
}

void __wrap_free(void *start) {
  forget(start);
  __real_free(start);
}

/* The model: each queue is a list, newest first. */

struct caller {
  struct entry entry;
  struct caller *next;
};

struct queue {
  struct entry_queue queue;
  struct caller *newest;
  uint32_t count;
};

static struct entries entries;
static struct queue *queues; /* the first `queue_count` are open */
static size_t queue_count, caller_count;
static uint64_t operations, copied_words;
static test_random dice;

enum { MOST_QUEUES = 1 << 17, WORDS_AN_OPERATION = 48 };

static size_t population(void) { return caller_count > queue_count ? caller_count : queue_count; }

static void end_operation(void) {
  operations++;
  size_t limit = 2 + 10 * population() + ENTRIES_MIN_WORDS;
  if (peak_words > limit)
    fail_msg("%zu words for %zu callers in %zu queues", peak_words, caller_count, queue_count);
  peak_words = held_words;
}

static void open_queue(void) {
  assert_true(queue_count < MOST_QUEUES);
  noh__entries_open(&entries, &queues[queue_count++].queue);
  end_operation();
}

static void add(struct queue *queue) {
  struct caller *caller = malloc(sizeof *caller);
  assert_non_null(caller);
  caller->next = queue->newest;
  queue->newest = caller;
  uint32_t offset = entries.controls[queue->queue.place].offset;
  if (random_below(&dice, 2) || !entries_try_add(&entries, &queue->queue, &caller->entry))
    noh__entries_add(&entries, &queue->queue, &caller->entry);
  if (offset != entries.controls[queue->queue.place].offset)
    copied_words += queue->count;
  queue->count++;
  caller_count++;
  end_operation();
}

/* Removes the caller that has `skipped` newer ones. */
static void take(struct queue *queue, size_t skipped) {
  struct caller **link = &queue->newest;
  while (skipped-- > 0)
    link = &(*link)->next;
  struct caller *caller = *link;
  *link = caller->next;
  assert_ptr_equal(entries_at(&entries, &queue->queue, caller->entry.place), &caller->entry);
  if (random_below(&dice, 2) || !entries_try_take(&entries, &queue->queue, caller->entry.place))
    noh__entries_remove(&entries, &queue->queue, &caller->entry);
  free(caller);
  queue->count--;
  caller_count--;
  end_operation();
}

static void resize(struct queue *queue, size_t count) {
  while (queue->count < count)
    add(queue);
  while (queue->count > count)
    take(queue, random_below(&dice, queue->count < 8 ? queue->count : 8));
}

static void close_queue(struct queue *queue) {
  resize(queue, 0);
  noh__entries_close(&entries, &queue->queue);
  struct queue *last = &queues[--queue_count];
  if (queue != last) { /* the model's record moves, so the scheduler must be told where to */
    *queue = *last;
    *last = (struct queue){0};
    entries.controls[queue->queue.place].queue = &queue->queue;
  }
  end_operation();
}

static void assert_matches_model(void) {
  assert_int_equal(entries.callers, caller_count);
  assert_int_equal(entries.queues, queue_count);
  for (struct queue *queue = queues; queue < queues + queue_count; queue++) {
    assert_int_equal(entries_count(&entries, &queue->queue), queue->count);
    for (struct caller *caller = queue->newest; caller; caller = caller->next) {
      assert_true(caller->entry.place < queue->count);
      assert_ptr_equal(entries_at(&entries, &queue->queue, caller->entry.place), &caller->entry);
    }
  }
}

/* A copy to a new space visits every control, and writes no more words than it allocates. */
static void assert_work_was_constant(void) {
  assert_in_range(allocated_words + copied_words, 0,
                  WORDS_AN_OPERATION * operations + ENTRIES_MIN_WORDS);
}

static void close_all(void) {
  assert_matches_model();
  while (queue_count > 0)
    close_queue(&queues[random_below(&dice, queue_count)]);
  assert_int_equal(held_words, 0);
  assert_work_was_constant();
  operations = allocated_words = copied_words = 0;
}

TEST(a_control_is_two_words) { assert_true(sizeof(struct control) <= 2 * sizeof(uint64_t)); }

static void change_at_random(unsigned percent_growing, size_t most_queues) {
  bool grows = random_below(&dice, 100) < percent_growing;
  if (queue_count == 0 || random_below(&dice, 8) == 0) {
    if (queue_count == 0 || (grows && queue_count < most_queues))
      open_queue();
    else if (!grows && queue_count > most_queues / 2)
      close_queue(&queues[random_below(&dice, queue_count)]);
    return;
  }
  struct queue *queue = &queues[random_below(&dice, 1 + random_below(&dice, queue_count))];
  resize(queue, grows || queue->count == 0 ? queue->count + grows : queue->count - 1);
}

TEST(random_tides_match_the_model) {
  for (size_t round = 0; round < scaled(12, 600); round++) {
    size_t most_queues = (size_t)1 << round % 12;
    for (unsigned tide = 0; tide < 6; tide++) {
      unsigned percent_growing = (unsigned)random_below(&dice, 40) + (tide % 2 ? 5 : 55);
      for (size_t i = 0; i < 1500; i++)
        change_at_random(percent_growing, most_queues);
      assert_matches_model();
    }
    close_all();
  }
}

TEST(one_queue_grows_and_shrinks_within_the_bound) {
  open_queue();
  resize(queues, scaled(40000, 3000000));
  close_all();
}

/* Each size is the worst for some rounding up. */
TEST(many_equal_queues_grow_and_shrink_within_the_bound) {
  static const size_t sizes[] = {0, 1, 2, 3, 4, 5, 7, 9, 13, 17, 25, 33, 49, 65, 97};
  for (size_t i = 0; i < COUNT_OF(sizes); i++) {
    while (queue_count * (sizes[i] + 1) < scaled(3000, 100000))
      open_queue();
    for (size_t step = 1; step <= 2 * sizes[i]; step++)
      for (size_t at = 0; at < queue_count; at++)
        resize(&queues[at], step <= sizes[i] ? step : 2 * sizes[i] - step);
    close_all();
  }
}

/* Beside `idle` other queues, which make every copy dear. The set-up earns it no credit. */
static void swing(size_t low, size_t high, size_t idle) {
  while (queue_count <= idle)
    open_queue();
  resize(queues, high);
  operations = allocated_words = copied_words = 0;
  while (operations < 4 * (high + idle) + 200) {
    resize(queues, low);
    resize(queues, high);
  }
  assert_work_was_constant();
  close_all();
}

TEST(swinging_across_a_capacity_costs_constant_work) {
  for (size_t capacity = 1; capacity <= scaled(512, 65536); capacity *= 2)
    for (size_t idle = 0; idle <= 500; idle += 500) {
      swing(capacity, capacity + 1, idle);
      swing(capacity - 1, capacity + 1, idle);
      swing(capacity / 2, capacity + 1, idle);
      swing(capacity / 4, capacity + 1, idle);
      swing(0, capacity + 1, idle);
    }
}

/* Wherever growing or shrinking has just made a copy, it turns back and forth on the spot. */
static void turn_at_each_copy(void (*forth)(void), void (*back)(void), size_t steps) {
  for (size_t i = 0; i < steps; i++) {
    uint64_t before = allocated_words;
    forth();
    for (size_t turn = allocated_words > before ? 0 : 50; turn < 50; turn++) {
      back();
      forth();
    }
  }
}

static void add_one(void) { add(queues); }
static void take_one(void) { take(queues, 0); }
static void close_one(void) { close_queue(&queues[queue_count - 1]); }

TEST(turning_back_at_each_copy_costs_constant_work) {
  size_t steps = scaled(5000, 100000);
  open_queue();
  turn_at_each_copy(add_one, take_one, steps);
  turn_at_each_copy(open_queue, close_one, steps);
  turn_at_each_copy(take_one, add_one, steps);
  turn_at_each_copy(close_one, open_queue, steps);
  close_all();
}

static int set_up(void **state) {
  (void)state;
  dice = random_stream(0);
  return 0;
}

int main(void) {
  static struct queue model[MOST_QUEUES];
  queues = model;
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_control_is_two_words),
      cmocka_unit_test_setup(random_tides_match_the_model, set_up),
      cmocka_unit_test_setup(one_queue_grows_and_shrinks_within_the_bound, set_up),
      cmocka_unit_test_setup(many_equal_queues_grow_and_shrink_within_the_bound, set_up),
      cmocka_unit_test_setup(swinging_across_a_capacity_costs_constant_work, set_up),
      cmocka_unit_test_setup(turning_back_at_each_copy_costs_constant_work, set_up),
  };
  return RUN_TESTS(tests);
}
