/* One producer, or a hundred, send numbers to an actor that adds them up. */
#include "bench.h"

enum {
  PRODUCERS = 100,
  BURST = 500 /* a producer then waits for the counter, which keeps its mailbox short */
};

NOH_ACTOR(Counter);
NOH_STATE(Counter, (uint64_t, sum));
NOH_INIT(Counter) {}
NOH_DO(Counter, add, (uint64_t, value)) { self->sum += value; }
NOH_ASK(Counter, uint64_t, sum) { return self->sum; }

NOH_ACTOR(Producer);
NOH_STATE(Producer);
NOH_INIT(Producer) {}

/* Answers with the sum that the counter had after the last value. */
NOH_ASK(Producer, uint64_t, produce, (Counter, counter), (uint64_t, n)) {
  NOH_BEGIN(f, (uint64_t, sent), (uint64_t, sum));
  while (f->sent < n) {
    for (uint64_t left = BURST; left > 0 && f->sent < n; left--)
      Counter_add(counter, ++f->sent);
    NOH_AWAIT(f->sum, Counter_sum(counter));
  }
  return f->sum;
  NOH_END;
}

uint64_t counting(uint64_t n) {
  return wait_for_check(Producer_produce(Producer_new(), Counter_new(), n));
}

uint64_t fanin(uint64_t n) {
  Counter counter = Counter_new();
  noh_group(uint64_t) producers = NOH_GROUP_NEW(uint64_t);
  for (int i = 0; i < PRODUCERS; i++)
    NOH_GROUP_ADD(producers, Producer_produce(Producer_new(), counter, n));
  (void)NOH_WAIT(NOH_GROUP_ALL(producers));
  return wait_for_check(Counter_sum(counter));
}
