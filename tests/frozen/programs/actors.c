/* Actors, handles, addresses, futures, awaits, timers, limits and streams. */
#include "check.h"
#include <noh/noh.h>
#include <noh/timer.h>

NOH_ADDRESS(Sink, (long, n));
NOH_ASK_ADDRESS(Source, long);
NOH_STREAM(Numbers, long);

NOH_ACTOR(Counter);
NOH_STATE(Counter, (long, sum), (noh_reply(long), reply), (noh_timer, timer));
NOH_INIT(Counter, (long, start)) { self->sum = start; }
NOH_DO(Counter, add, (long, n)) { self->sum += n; }
NOH_ASK(Counter, long, sum) { return self->sum; }
NOH_DO(Counter, tick, (uint64_t, expiries)) {
  noh_timer_stop(&self->timer);
  CHECK(expiries > 0 && NOH_REPLY(self->reply, self->sum) && !NOH_REPLY(self->reply, 0));
}
NOH_ASK(Counter, long, later, (noh_duration, delay)) {
  NOH_SET(self->reply, NOH_DEFER());
  noh_tick tick = NOH_WEAK_ADDRESS_OF(noh_tick, Counter, tick, Counter_self(self));
  noh_timer_start(&self->timer, tick, &(noh_timer_options){.every = delay, .background = false});
  return 0;
}

NOH_ACTOR(Client);
NOH_STATE(Client, (Counter, counter));
NOH_INIT(Client, (Counter, counter)) { NOH_SET(self->counter, counter); }
NOH_FINAL(Client) { puts("the client has ended"); }
NOH_ASYNC(Client, long, twice) {
  NOH_BEGIN(f, (long, sum));
  NOH_AWAIT_HOLDING(f->sum, Counter_sum(self->counter));
  return 2 * f->sum;
  NOH_END;
}
NOH_ASK(Client, long, work) {
  NOH_BEGIN(f, (long, n), (noh_status, status), (noh_group(long), group));
  NOH_SLEEP(NOH_US(100));
  NOH_YIELD();
  NOH_TRY_AWAIT(f->status, NOH_WITHIN(NOH_MS(1), NOH_AFTER(NOH_SECONDS(100))));
  CHECK(f->status == NOH_TIMED_OUT);
  NOH_SET(f->group, NOH_GROUP_NEW(long));
  NOH_GROUP_ADD(f->group, Client_twice(self));
  NOH_GROUP_ADD(f->group, Counter_sum(self->counter));
  NOH_AWAIT(NOH_GROUP_ALL(f->group));
  NOH_TRY_AWAIT_HOLDING(f->status, f->n, NOH_GROUP_OLDEST(f->group));
  CHECK(f->status == NOH_OK && f->n == 84 && NOH_GROUP_SIZE(f->group) == 1);
  NOH_AWAIT(f->n, NOH_GROUP_NEXT(f->group));
  return f->n;
  NOH_END;
}
NOH_ASK(Client, void, nothing) {}
NOH_ASK(Client, void, fill) { /* its own mailbox, which has one place */
  NOH_BEGIN(f);
  CHECK(NOH_STATUS(NOH_TRY_ASK(Client_nothing, Client_self(self))) == NOH_PENDING);
  CHECK(NOH_STATUS(NOH_TRY_ASK(Client_nothing, Client_self(self))) == NOH_FULL);
  CHECK(NOH_LOAD(Client_self(self)).refused == 1);
  CHECK(NOH_TRY_SEND(Counter_add, self->counter, 1));
  NOH_AWAIT(NOH_SEND_WHEN_ROOM(Counter_add, self->counter, 1));
  NOH_END;
}

static void use_handles(Counter counter) {
  noh_weak(Counter) weak = NOH_WEAK(counter);
  CHECK(NOH_SAME(NOH_UPGRADE(weak), counter) && NOH_HASH(weak) == NOH_HASH(counter));
  CHECK(NOH_COMPARE((Counter){0}, counter) < 0 && !NOH_IS_NULL(counter));
  NOH_RETAIN(counter);
  void *pointer = NOH_TO_POINTER(counter);
  printf("the actor is %s\n", NOH_NAME(NOH_FROM_POINTER(Counter, pointer)));
  NOH_RELEASE(counter);
}

static void use_futures(Counter counter) {
  noh_future(void) never = NOH_AFTER(NOH_FOREVER);
  noh_future(long) sums[] = {Source_ask(NOH_ADDRESS_OF(Source, Counter, sum, counter)),
                             Counter_later(counter, NOH_MS(1))};
  size_t first = 9;
  CHECK(NOH_WAIT(first, NOH_ANY(never, sums[0])) == NOH_OK && first == 1);
  CHECK(NOH_WAIT(first, NOH_ANY_OF(sums, 2)) == NOH_OK && first == 0);
  CHECK_OK(NOH_WAIT(NOH_ALL_OF(sums, 2)));
  CHECK(NOH_CANCEL(never) && NOH_WAIT(NOH_ALL(sums[0], never)) == NOH_CANCELLED);
  CHECK_TEXT(NOH_REASON(sums[0]), "");
  printf("%ld now, and %ld later\n", NOH_VALUE(sums[0]), NOH_VALUE(sums[1]));
}

static void use_streams(void) {
  Numbers good = Numbers_new(2), bad = Numbers_new(1);
  CHECK_OK(NOH_WAIT(Numbers_put(good.sender, 7)));
  Numbers_close(good.sender);
  Numbers_fail(bad.sender, "torn");
  long n = 0;
  CHECK_OK(NOH_WAIT(n, Numbers_get(good.receiver)));
  CHECK(NOH_WAIT(Numbers_get(good.receiver)) == NOH_CLOSED);
  CHECK(NOH_WAIT(Numbers_get(bad.receiver)) == NOH_FAILED);
  printf("%ld came down the stream\n", n);
}

NOH_MAIN(argc, argv) {
  Counter counter = NOH_SPAWN(Counter, &(noh_spawn_options){.name = "tally"}, 30);
  Counter_add(counter, 10);
  CHECK(Sink_send(NOH_ADDRESS_OF(Sink, Counter, add, counter), 2));
  use_handles(counter);
  use_futures(counter);
  use_streams();

  Client client = NOH_SPAWN(Client, &(noh_spawn_options){.mailbox_limit = 1}, Counter_new(42));
  long n = 0;
  CHECK_OK(NOH_WAIT(n, Client_work(client)));
  CHECK_OK(NOH_WAIT(Client_fill(client)));
  printf("the client got %ld\n", n);
}
