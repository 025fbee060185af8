/* A program with timers, an alt, back pressure, sockets, a collected region and a loop gives one
 * trace for one seed, in every process, wherever its memory lies. It covers an hour. */
#include "actor/fixtures.h"

#include <inttypes.h>
#include <noh/io.h>
#include <noh/timer.h>
#include <stdlib.h>

enum { CLIENTS = 3, ROUNDS = 60 };

static uint64_t trace = 1; /* a simulation has one thread */
static unsigned events;

static void record(uint64_t what) {
  trace = (trace ^ what ^ (uint64_t)noh_now() << 8) * 0x9e3779b97f4a7c15U;
  trace ^= trace >> 29;
  events++;
}

NOH_GC(Entry, entry_went);
NOH_STRUCT(Entry, (int, value));
void entry_went(Entry *entry) { record((uint64_t)entry->value); }

NOH_PAR_RANGE(record_pieces, lo, hi) { record(lo); }

NOH_ACTOR(Desk);
NOH_STATE(Desk, (noh_timer, timer));
NOH_PORT(Desk, void, left, (int, from));
NOH_PORT(Desk, void, right, (int, from));
NOH_DO(Desk, tick, (uint64_t, expiries)) { record_pieces(0, 3 + expiries, 1); }
NOH_DO(Desk, file, (int, value)) { (void)NOH_NEW(self, Entry, .value = value); }
NOH_DO(Desk, serve) {
  NOH_BEGIN(f, (int, calls));
  for (; f->calls < 2 * CLIENTS * ROUNDS; f->calls++) {
    NOH_ALT(NOH_FOREVER, (Desk_left), (Desk_right));
    record((uint64_t)(NOH_GOT(Desk_left) ? NOH_ARG(Desk_left, from) : -NOH_ARG(Desk_right, from)));
  }
  noh_timer_stop(&self->timer);
  NOH_END;
}
NOH_INIT(Desk) {
  noh_timer_start(&self->timer, NOH_ADDRESS_OF(noh_tick, Desk, tick, Desk_self(self)),
                  &(noh_timer_options){.every = NOH_SECONDS(10)});
}

NOH_ACTOR(Passer);
NOH_STATE(Passer);
NOH_INIT(Passer) {}

NOH_ACTOR(Client);
NOH_STATE(Client, (noh_listener, listener), (noh_socket, near), (noh_socket, far));
NOH_INIT(Client) {}
NOH_ASK(Client, void, run, (Desk, desk), (int, id)) {
  NOH_BEGIN(f, (int, round), (int, filed), (noh_bytes, got));
  NOH_AWAIT(noh_tcp_listen(&self->listener, noh_endpoint_of("127.0.0.1", 0), NULL));
  NOH_AWAIT(NOH_ALL(noh_listener_accept(&self->listener, &self->far),
                    noh_tcp_connect(&self->near, noh_listener_local(&self->listener), NULL)));
  for (; f->round < ROUNDS; f->round++) {
    NOH_SLEEP(NOH_SECONDS(60));
    (void)Passer_new();
    NOH_AWAIT(NOH_ALL(Desk_left(desk, id), Desk_right(desk, id)));
    for (f->filed = 0; f->filed < 4; f->filed++)
      NOH_AWAIT(NOH_SEND_WHEN_ROOM(Desk_file, desk, id));
    NOH_AWAIT(noh_socket_write_from(&self->near, "a few bytes", 11));
    NOH_AWAIT(f->got, noh_socket_read(&self->far, 100));
    record(noh_bytes_size(f->got));
  }
  NOH_END;
}

/* The argument shifts the heap, as address randomization does. */
CHILD(an_hour) {
  void *volatile shift = malloc(strtoul(argument, NULL, 10));
  noh_duration began = noh_now();
  Desk desk = NOH_SPAWN(Desk, &(noh_spawn_options){.mailbox_limit = 2});
  Desk_serve(desk);
  for (int id = 1; id <= CLIENTS; id++)
    (void)Client_run(Client_new(), desk, id);
  noh_status status = noh_shutdown();
  CHECK(noh_now() - began >= NOH_SECONDS(3600));
  CHECK(events > 7 * CLIENTS * ROUNDS);
  printf("%016" PRIx64, trace);
  free(shift);
  return (int)status;
}

static noh_str trace_with(uint64_t seed, size_t shift, const char *setting) {
  const char *seeded = noh_str_data(noh_str_format("NOH_SEED=%" PRIu64, seed));
  child_result child =
      run_child(an_hour, &(child_options){.argument = noh_str_data(noh_str_format("%zu", shift)),
                                          .environment = {seeded, setting}});
  assert_exited(child, 0);
  assert_string_equal(child.err, "");
  return noh_str_new(child.out);
}

static noh_str trace_of(uint64_t seed, size_t shift) { return trace_with(seed, shift, NULL); }

TEST(inspection_does_not_change_a_run) {
  const char *settings[] = {"NOH_SPAWN_SITES=1", "NOH_TYPE_STATS=1", "NOH_WATCHDOG=1"};
  noh_str plain = trace_of(test_seed(), 1);
  for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
    assert_string_equal(noh_str_data(trace_with(test_seed(), 1, settings[i])), noh_str_data(plain));
}

TEST(one_seed_gives_one_trace_and_other_seeds_differ) {
  noh_str first = trace_of(test_seed(), 1);
  for (size_t run = 1; run < scaled(20, 100); run++)
    assert_string_equal(noh_str_data(trace_of(test_seed(), run * 4001)), noh_str_data(first));
  for (uint64_t other = 1; other <= 5; other++)
    assert_string_not_equal(noh_str_data(trace_of(test_seed() + other, 1)), noh_str_data(first));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(inspection_does_not_change_a_run),
      cmocka_unit_test(one_seed_gives_one_trace_and_other_seeds_differ)};
  return RUN_TESTS(tests);
}
