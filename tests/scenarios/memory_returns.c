/* memory-returns: memory that one thread takes and another frees is used again, and goes back to
 * the system after a burst. The messages' sizes vary, so they are made on the plain layer. */
#include "fixtures/scenario.h"

#include <string.h>

#define MIB ((size_t)1 << 20)

enum {
  IN_FLIGHT = 1000,
  DOUBLINGS = 11,
  SIZES = 6 * DOUBLINGS,
  SMALLEST = 64,
  LARGEST = 64 * 1024
};

#if ADDRESS_SANITIZER
size_t __sanitizer_get_current_allocated_bytes(void);
static size_t held_bytes(void) { return __sanitizer_get_current_allocated_bytes(); }
#else
static size_t held_bytes(void) { return mapped_bytes(); }
#endif

static noh_behaviour parcels[SIZES];
static shared_count sent, received, gate_open;

/* A parcel begins with its size, and ends with a copy: two that overlapped would spoil these. */
static void check_parcel(void *state, const void *args) {
  (void)state;
  uint32_t size = *(const uint32_t *)args, copy;
  memcpy(&copy, (const char *)args + size - sizeof copy, sizeof copy);
  CHECK_EQUAL(copy, size);
  count_up(&received);
}

NOH_ACTOR(Sink);
NOH_STATE(Sink);
NOH_INIT(Sink) {}
NOH_ASK(Sink, void, drain) {}
NOH_DO(Sink, wait_at_gate) { CHECK(count_reaches(&gate_open, true)); }

static uint32_t send_parcel(Sink sink) {
  const noh_behaviour *parcel = &parcels[count_up(&sent) % SIZES];
  uint32_t size = parcel->args.size;
  char *message = noh_message_new(parcel);
  memcpy(message, &size, sizeof size);
  memcpy(message + size - sizeof size, &size, sizeof size);
  noh_send(NOH_TO_POINTER(sink), message);
  return size;
}

static size_t most_held;

static noh_future(void) send_window(Sink sink) {
  for (size_t i = 0; i < IN_FLIGHT; i++)
    send_parcel(sink);
  size_t held = held_bytes();
  most_held = held > most_held ? held : most_held;
  return Sink_drain(sink);
}

static size_t burst_bytes(void) { return scaled(96, 1024) * MIB; }

static void send_burst(Sink sink) {
  count_set(&gate_open, false);
  Sink_wait_at_gate(sink);
  for (size_t bytes = 0; bytes < burst_bytes();)
    bytes += send_parcel(sink);
  CHECK(held_bytes() >= burst_bytes());
  count_set(&gate_open, true);
}

NOH_DO(Sink, stream_to, (Sink, other), (size_t, windows)) {
  NOH_BEGIN(f, (size_t, window));
  while (f->window++ < windows)
    NOH_AWAIT(send_window(other));
  NOH_END;
}

NOH_ASK(Sink, void, burst_to, (Sink, other)) { send_burst(other); }

/* Even the quick count would take twice the limit if nothing were used again. */
static void stream_reuses_its_memory(void **state) {
  (void)state;
  size_t windows = scaled(SLOWED ? 20 : 50, 10000);
  Sink sink = Sink_new();
  most_held = 0;
  for (size_t window = 0; window < windows; window++)
    assert_int_equal(NOH_WAIT(send_window(sink)), NOH_OK);
  Sink_stream_to(Sink_new(), sink, windows);
  noh_wait_until_idle();
  assert_int_equal(count_of(&received), count_of(&sent));
  assert_in_range(most_held, 1, 128 * MIB);
}

static bool holds_at_most(void *bytes) { return held_bytes() <= *(size_t *)bytes; }

/* No sender makes a call after its burst: it must not need to, for the memory to return. */
static void assert_returns(void (*burst)(Sink)) {
  size_t limit = held_bytes() + 32 * MIB;
  burst(Sink_new());
  assert_true(count_reaches(&received, count_of(&sent)));
  if (!eventually(holds_at_most, &limit))
    fail_msg("%zu MiB are still held", held_bytes() / MIB);
}

static void burst_from_a_plain_thread_returns(void **state) {
  (void)state;
  assert_returns(send_burst);
}

static void have_an_actor_burst(Sink sink) {
  assert_int_equal(NOH_WAIT(Sink_burst_to(Sink_new(), sink)), NOH_OK);
}

static void burst_from_an_actor_returns(void **state) {
  (void)state;
  assert_returns(have_an_actor_burst);
}

static void *send_burst_and_exit(void *sink) {
  send_burst(NOH_FROM_POINTER(Sink, sink));
  return NULL;
}

static void have_a_thread_burst(Sink sink) {
  on_own_thread(send_burst_and_exit, NOH_TO_POINTER(sink));
}

static void burst_from_a_thread_that_exits_returns(void **state) {
  (void)state;
  assert_returns(have_a_thread_burst);
}

int main(void) {
  for (uint32_t i = 0; i < SIZES; i++) {
    uint32_t size = (SMALLEST + i / DOUBLINGS * 11) << i % DOUBLINGS;
    parcels[i] = (noh_behaviour){
        .run = check_parcel, .args = {.name = "parcel", .size = size < LARGEST ? size : LARGEST}};
  }
  const struct CMUnitTest tests[] = {
      EACH_WORKERS_TEST(stream_reuses_its_memory),
      EACH_WORKERS_TEST(burst_from_a_plain_thread_returns),
      EACH_WORKERS_TEST(burst_from_an_actor_returns),
      WORKERS_TEST(burst_from_a_thread_that_exits_returns, 2),
  };
  return RUN_TESTS(tests);
}
