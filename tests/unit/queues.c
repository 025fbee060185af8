/* The deque against a plain array, and the mailbox under many senders. */
#include "support/support.h"

#include "actor/mailbox.h"
#include "os/os.h"
#include "sched/deque.h"

#include <pthread.h>
#include <stdlib.h>

/* Its items are those from `first` to before `end`. */
struct model {
  struct deque deque;
  void **items;
  size_t first, end;
};

static void push(struct model *model, void *item) {
  deque_push(&model->deque, item);
  model->items[model->end++] = item;
}

static void take(struct model *model, bool oldest) {
  if (oldest)
    assert_ptr_equal(deque_take_oldest(&model->deque), model->items[model->first++]);
  else
    assert_ptr_equal(deque_take_newest(&model->deque), model->items[--model->end]);
}

static void move(struct model *to, struct model *from, size_t count) {
  deque_move_oldest(&to->deque, &from->deque, count);
  while (count-- > 0)
    to->items[to->end++] = from->items[from->first++];
}

static void a_deque_keeps_its_order_as_it_wraps_grows_and_is_trimmed(void **state) {
  (void)state;
  enum { MOST_MOVED = 3, PHASE = 5000 };
  size_t steps = scaled(40000, 4000000);
  test_random random = random_stream(0);
  struct model models[2] = {{.items = calloc(steps * MOST_MOVED, sizeof(void *))},
                            {.items = calloc(steps * MOST_MOVED, sizeof(void *))}};
  for (size_t step = 1; step <= steps; step++) {
    size_t side = random_below(&random, 2);
    struct model *model = &models[side];
    size_t count = model->end - model->first;
    assert_int_equal(model->deque.count, count);
    uint64_t choice = random_below(&random, 10);
    if (count == 0 || choice == 9)
      noh__deque_trim(&model->deque);
    if (count == 0 || choice < (step / PHASE % 2 ? 2 : 6)) /* it swells and drains by turns */
      push(model, (void *)step);
    else if (choice == 8)
      move(&models[!side], model, count < MOST_MOVED ? count : MOST_MOVED);
    else
      take(model, random_below(&random, 2));
  }
  for (size_t side = 0; side < 2; side++) {
    while (models[side].first < models[side].end)
      take(&models[side], true);
    noh__deque_trim(&models[side].deque);
    assert_null(models[side].deque.items);
    free(models[side].items);
  }
}

enum { SENDERS = 6 };

struct letter {
  struct message message;
  size_t sender, serial;
};

static struct mailbox box;

/* Not atomic: only the one runner may touch these, and the idle mark must order the runners. */
static size_t received[SENDERS];
static bool running;

static void read_letter(struct message *message) {
  const struct letter *letter = (struct letter *)message;
  CHECK(!running);
  running = true;
  CHECK_EQUAL(letter->serial, received[letter->sender]++);
  running = false;
}

/* A runner may set the idle mark as it takes the last message, or afterwards. */
static void run_until_idle(test_random *random) {
  for (bool idle = false; !idle;) {
    struct message *message = mailbox_await_link(&box.first);
    read_letter(message);
    if (random_below(random, 2)) {
      idle = mailbox_remove(&box, message, MAILBOX_IDLE);
    } else {
      mailbox_remove(&box, message, 0);
      idle = mailbox_try_idle(&box, MAILBOX_IDLE);
    }
    free(message);
  }
}

static size_t letters_each(void) { return scaled(20000, 5000000); }

static void *send_letters(void *sender) {
  test_random random = random_stream(1 + (uintptr_t)sender);
  for (size_t serial = 0; serial < letters_each(); serial++) {
    struct letter *letter = malloc(sizeof *letter);
    letter->sender = (uintptr_t)sender;
    letter->serial = serial;
    bool activates = mailbox_push(&box, &letter->message);
    if (random_below(&random, 2000) == 0)
      noh__os_yield();
    if (activates)
      run_until_idle(&random);
  }
  return NULL;
}

static void the_sender_that_clears_the_idle_mark_is_the_one_runner(void **state) {
  (void)state;
  mailbox_init(&box);
  assert_true(mailbox_try_idle(&box, MAILBOX_IDLE));
  pthread_t threads[SENDERS];
  for (uintptr_t i = 0; i < SENDERS; i++)
    assert_int_equal(pthread_create(&threads[i], NULL, send_letters, (void *)i), 0);
  for (size_t i = 0; i < SENDERS; i++)
    pthread_join(threads[i], NULL);
  for (size_t i = 0; i < SENDERS; i++)
    assert_int_equal(received[i], letters_each());
  assert_null(mailbox_peek(&box));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_deque_keeps_its_order_as_it_wraps_grows_and_is_trimmed),
      cmocka_unit_test(the_sender_that_clears_the_idle_mark_is_the_one_runner),
  };
  return RUN_TESTS(tests);
}
