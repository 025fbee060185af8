/* memory-returns: resident memory when one thread makes messages and another frees them. Their
 * sizes are known only at run time, so this is written on the plain layer. */
#include "harness/harness.h"

#include <stdatomic.h>

enum { MESSAGES = 10000000, IN_FLIGHT = 1000, SIZES = 11, SMALLEST = 64, PAGE = 4096 };

static noh_behaviour parcels[SIZES]; /* 64 B, 128 B ... 64 KiB */
static atomic_bool held;             /* relaxed: it publishes nothing */

NOH_ACTOR(Sink);
NOH_STATE(Sink);
NOH_INIT(Sink) {}
NOH_ASK(Sink, void, drain) {}
NOH_DO(Sink, hold) {
  while (atomic_load_explicit(&held, memory_order_relaxed))
    sleep_for(NOH_MS(1));
}

static void discard(void *state, const void *args) { (void)state, (void)args; }

/* Writes to each page, so that all of the message is resident. Returns its size. */
static size_t send_parcel(Sink sink, size_t number) {
  const noh_behaviour *parcel = &parcels[number % SIZES];
  char *message = noh_message_new(parcel);
  for (size_t at = 0; at < parcel->args.size; at += PAGE)
    message[at] = 1;
  message[parcel->args.size - 1] = 1;
  noh_send(NOH_TO_POINTER(sink), message);
  return parcel->args.size;
}

static void measure_stream(Sink sink) {
  usage start = usage_now();
  for (size_t sent = 0; sent < MESSAGES;) {
    NOH_SCOPE {
      for (size_t i = 0; i < IN_FLIGHT; i++)
        send_parcel(sink, sent++);
      require(NOH_WAIT(Sink_drain(sink)) == NOH_OK, "the sink answers");
    }
  }
  report("a message of the stream", (double)usage_since(start).wall / MESSAGES, "ns");
  report_at_most("peak resident memory in the stream", peak_resident_mib(), 128, "MiB");
}

/* The sender makes no call after the burst: it must not need to, for the memory to return. */
static void measure_burst(Sink sink, double at_start) {
  atomic_store_explicit(&held, true, memory_order_relaxed);
  Sink_hold(sink);
  for (size_t bytes = 0, sent = 0; bytes < (size_t)1 << 30; sent++)
    bytes += send_parcel(sink, sent);
  report("resident memory at the top of a 1 GiB burst", resident_mib(), "MiB");
  atomic_store_explicit(&held, false, memory_order_relaxed);
  sleep_for(NOH_SECONDS(2));
  report_at_most("above the start, 2 s later", resident_mib() - at_start, 32, "MiB");
}

void memory_returns(void) {
  for (unsigned i = 0; i < SIZES; i++)
    parcels[i] = (noh_behaviour){.run = discard,
                                 .args = {.name = "parcel", .size = (uint32_t)SMALLEST << i}};
  start_runtime(2);
  Sink sink = Sink_new();
  double at_start = resident_mib();
  measure_stream(sink);
  measure_burst(sink, at_start);
  end_runtime();
}
