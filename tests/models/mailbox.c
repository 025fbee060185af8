/* The mailbox and its idle mark: one runner at a time, which sees all that the last one wrote; each
 * message once and in its sender's order; none left behind an idle mark; none freed too soon. */
#include "fixtures.h"

#include <noh/noh.h>

/* The mailbox alone. Whoever clears the idle mark is the runner. */

struct letter {
  struct message message;
  int *count; /* of its sender's letters that were read */
  int number;
};

enum way { PUSH, PUSH_IF_ACTIVE, WAKE, CLAIM, WAYS };

struct sender {
  struct desk *desk;
  enum way way;
  int letters;
  int read;
};

struct desk {
  struct mailbox box;
  int read;
};

static void run_until_idle(struct desk *desk) {
  for (bool idle = false; !idle;) {
    if (!mailbox_peek(&desk->box) && mailbox_try_idle(&desk->box, MAILBOX_IDLE))
      return;
    struct letter *letter = (struct letter *)mailbox_await_link(&desk->box.first);
    EXPECT((*letter->count)++ == letter->number);
    desk->read++;
    idle = mailbox_remove(&desk->box, &letter->message, MAILBOX_IDLE);
    free(letter);
  }
}

/* Returns true if the caller is now the runner. */
static bool deliver(struct mailbox *box, struct message *message, enum way way) {
  if (way == PUSH_IF_ACTIVE && mailbox_push_if_active(box, message))
    return false;
  if ((way == WAKE && mailbox_try_wake(box)) || (way == CLAIM && mailbox_try_claim(box))) {
    mailbox_put_back(box, message);
    return true;
  }
  return mailbox_push(box, message);
}

static void send_letters(void *argument) {
  struct sender *sender = argument;
  for (int number = 0; number < sender->letters; number++) {
    struct letter *letter = malloc(sizeof *letter);
    *letter = (struct letter){.count = &sender->read, .number = number};
    if (deliver(&sender->desk->box, &letter->message, sender->way))
      run_until_idle(sender->desk);
  }
}

void mailbox_with_two_threads(void) {
  struct desk desk = {0};
  mailbox_init(&desk.box);
  EXPECT(mailbox_try_idle(&desk.box, MAILBOX_IDLE));
  struct sender one = {&desk, PUSH, 1, 0}, other = {&desk, model_choose(WAYS), 1, 0};
  os_thread *thread = model_start(send_letters, &other);
  send_letters(&one);
  model_join(thread);
  EXPECT(desk.read == 2 && mailbox_is_idle(&desk.box));
}

/* The main thread is the spawner, whose init others already send to. */
void mailbox_with_three_threads(void) {
  struct desk desk = {0};
  mailbox_init(&desk.box);
  struct sender one = {&desk, PUSH, 2, 0}, other = {&desk, model_choose(WAYS), 1, 0};
  os_thread *threads[] = {model_start(send_letters, &one), model_start(send_letters, &other)};
  desk.read = 0;
  if (!mailbox_try_idle(&desk.box, MAILBOX_IDLE | MAILBOX_FRESH))
    run_until_idle(&desk);
  model_join(threads[0]);
  model_join(threads[1]);
  EXPECT(desk.read == 3 && mailbox_is_idle(&desk.box));
}

/* The whole runtime: tells from outside and from a worker, and answers to both kinds of asker. */

NOH_ACTOR(Counter);
NOH_STATE(Counter, (int, count));
NOH_INIT(Counter) {}
NOH_DO(Counter, add) { self->count++; }
NOH_ASK(Counter, int, total) { return self->count; }

NOH_ACTOR(Client);
NOH_STATE(Client, (int, pokes));
NOH_INIT(Client) {}
NOH_DO(Client, poke) { self->pokes++; }
NOH_ASK(Client, int, add_and_ask, (Counter, counter)) {
  NOH_BEGIN(f, (int, total));
  Counter_add(counter);
  NOH_AWAIT(f->total, Counter_total(counter));
  self->pokes++;
  return f->total;
  NOH_END;
}

void mail_on_workers(void) {
  noh_runtime *runtime = runtime_with_workers(2);
  Counter counter = Counter_new();
  Client client = Client_new();
  Counter_add(counter);
  noh_future(int) first = Client_add_and_ask(client, counter);
  Client_poke(client);
  Counter_add(counter);
  EXPECT(NOH_WAIT(first) == NOH_OK && NOH_VALUE(first) >= 2);
  noh_future(int) last = Counter_total(counter);
  EXPECT(NOH_WAIT(last) == NOH_OK && NOH_VALUE(last) == 3);
  end_runtime(runtime);
}
