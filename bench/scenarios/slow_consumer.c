/* slow-consumer: resident memory while fast producers flood a slow actor with a limited mailbox,
 * first waiting for room and then being refused. */
#include "harness/harness.h"

enum { PRODUCERS = 8, OFFERS = 1000000, LIMIT = 1024, PARCEL_SIZE = 256 };

NOH_STRUCT(Parcel, (char, bytes, PARCEL_SIZE));

NOH_ACTOR(Consumer);
NOH_STATE(Consumer, (uint64_t, taken));
NOH_INIT(Consumer) {}
NOH_ASK(Consumer, uint64_t, taken) { return self->taken; }
NOH_DO(Consumer, take, (Parcel, parcel)) {
  compute_for(NOH_US(10));
  self->taken++;
}

NOH_ACTOR(Producer);
NOH_STATE(Producer);
NOH_INIT(Producer) {}

NOH_DO(Producer, wait_for_room, (Consumer, consumer)) {
  NOH_BEGIN(f, (int, sent));
  for (; f->sent < OFFERS / PRODUCERS; f->sent++)
    NOH_AWAIT(NOH_SEND_WHEN_ROOM(Consumer_take, consumer, (Parcel){0}));
  NOH_END;
}

NOH_DO(Producer, be_refused, (Consumer, consumer)) {
  for (int i = 0; i < OFFERS / PRODUCERS; i++)
    (void)NOH_TRY_SEND(Consumer_take, consumer, (Parcel){0});
}

static void flood(void (*produce)(Producer, Consumer), bool refusals_allowed) {
  Consumer consumer = NOH_SPAWN(Consumer, &(noh_spawn_options){.mailbox_limit = LIMIT});
  for (int i = 0; i < PRODUCERS; i++)
    produce(Producer_new(), consumer);
  noh_wait_until_idle();
  uint64_t taken = 0;
  require(NOH_WAIT(taken, Consumer_taken(consumer)) == NOH_OK, "the consumer answers");
  require(taken + (refusals_allowed ? NOH_LOAD(consumer).refused : 0) == OFFERS,
          "every offer is accounted for");
}

void slow_consumer(void) {
  start_runtime(2);
  double at_start = resident_mib();

  usage start = usage_now();
  flood(Producer_wait_for_room, false);
  report("waiting: a message, 10 us of it work", (double)usage_since(start).wall / OFFERS, "ns");
  report_at_most("waiting: growth of resident memory", peak_resident_mib() - at_start, 16, "MiB");

  start = usage_now();
  flood(Producer_be_refused, true);
  report("refusing: an offer", (double)usage_since(start).wall / OFFERS, "ns");
  report_at_most("both: growth of resident memory", peak_resident_mib() - at_start, 16, "MiB");
  end_runtime();
}
