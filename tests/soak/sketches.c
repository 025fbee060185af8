#include "sketches.h"

#include "round.h"

#include <noh/io.h>
#include <noh/remote.h>
#include <noh/timer.h>
#include <stdio.h>
#include <unistd.h>

#define WORDS "enough words for a string that needs memory of its own"

NOH_PAR_FOLD(size_t, add_indices, 0, NOH_ADD, i) { return i; }

NOH_ACTOR(Player);
NOH_STATE(Player, (size_t, score), (noh_timer, timer), (noh_reply(void), woken));
NOH_INIT(Player) { count(BORN); }
NOH_FINAL(Player) { count(ENDED); }

NOH_DO(Player, add, (size_t, points)) { self->score += points; }
NOH_DO(Player, leave) { noh_quit(); }
NOH_ASK(Player, size_t, score) { return self->score; }
NOH_ASK(Player, size_t, sum, (size_t, end)) { return add_indices(0, end); }
NOH_ASK(Player, noh_str, twice, (noh_str, text)) { return noh_str_concat(text, text); }

NOH_DO(Player, ring, (uint64_t, expiries)) { NOH_REPLY(self->woken); }

NOH_ASK(Player, void, doze) {
  NOH_SET(self->woken, NOH_DEFER());
  noh_timer_start(&self->timer, NOH_ADDRESS_OF(noh_tick, Player, ring, Player_self(self)),
                  &(noh_timer_options){.after = NOH_MS(1)});
}

NOH_ASK(Player, noh_str, over_tcp, (noh_str, text)) {
  NOH_BEGIN(f, (noh_listener, listener), (noh_socket, near), (noh_socket, far), (noh_bytes, part),
            (noh_str, heard));
  NOH_AWAIT(noh_tcp_listen(&f->listener, noh_endpoint_of("127.0.0.1", 0), NULL));
  NOH_AWAIT(noh_tcp_connect(&f->near, noh_listener_local(&f->listener), NULL));
  NOH_AWAIT(noh_listener_accept(&f->listener, &f->far));
  NOH_AWAIT(noh_socket_write(&f->near, noh_bytes_from(noh_str_data(text), noh_str_size(text))));
  while (noh_str_size(f->heard) < noh_str_size(text)) {
    NOH_AWAIT(f->part, noh_socket_read(&f->far, NOH_MAX_READ));
    NOH_SET(f->heard, noh_str_concat(f->heard, noh_str_from((const char *)noh_bytes_data(f->part),
                                                            noh_bytes_size(f->part))));
  }
  return f->heard;
  NOH_END;
}

NOH_ASK(Player, size_t, call_back, (Player, caller)) {
  NOH_BEGIN(f, (size_t, score), (noh_status, status));
  NOH_TRY_AWAIT(f->status, f->score, Player_score(caller));
  return f->status == NOH_OK ? f->score : 0;
  NOH_END;
}

NOH_DO(Player, mourn, (uint64_t, tag), (noh_cause, cause), (noh_str, reason)) {
  CHECK(cause == NOH_CAUSE_QUIT || excuse());
  NOH_REPLY(self->woken);
}

NOH_ASK(Player, void, see_off, (Player, other)) {
  NOH_SET(self->woken, NOH_DEFER());
  NOH_MONITOR(other, NOH_ADDRESS_OF(noh_watcher, Player, mourn, Player_self(self)), 0);
  Player_leave(other);
}

/* Only an injected fault may make a future fail. */
static bool succeeds(noh_future *future) {
  if (noh_wait(future) == NOH_OK)
    return true;
  fprintf(stderr, "%s: %s\n", noh_status_name(noh_future_status(future)),
          noh_future_reason(future));
  CHECK(excuse());
  return false;
}
#define SUCCEEDS(future) succeeds(noh_untyped_(future))

static void expect_number(noh_future(size_t) answer, size_t number) {
  if (SUCCEEDS(answer))
    CHECK_EQUAL(NOH_VALUE(answer), number);
}

static void expect_text(noh_future(noh_str) answer, const char *text) {
  if (SUCCEEDS(answer))
    CHECK(noh_str_equal(NOH_VALUE(answer), noh_str_new(text)));
}

static Player begin(void) {
  noh_configure(&(noh_options){.workers = 2, .log = check_log_line});
  return Player_new();
}

static void end(void) {
  CHECK_EQUAL(noh_shutdown(), NOH_OK);
  CHECK_EQUAL(counted(ENDED), counted(BORN));
  CHECK_EQUAL(noh_get_stats().finalized, noh_get_stats().spawned);
}

static void play_alone(Player player) {
  expect_text(Player_twice(player, noh_str_new(WORDS)), WORDS WORDS);
  expect_number(Player_sum(player, 10000), 49995000);
  SUCCEEDS(Player_doze(player));
}

void sketch_default(void) {
  play_alone(begin());
  end();
}

void sketch_simulated(void) {
  Player player = begin();
  CHECK(noh_simulated(NULL));
  play_alone(player);
  expect_text(Player_over_tcp(player, noh_str_new(WORDS)), WORDS);
  end();
}

/* It goes on after an error, since each later call must then end too. */
void sketch_remote(void) {
  Player near = begin();
  char name[32]; /* the server may not yet have missed the process before this one */
  snprintf(name, sizeof name, "player.%d", getpid());
  noh_node_options options = {.url = nats_url};
  noh_node server = noh_node_connect(&options), client = noh_node_connect(&options);
  SUCCEEDS(noh_node_ready(client));
  SUCCEEDS(NOH_EXPORT(server, name, Player, Player_new(), add, leave, score, twice, call_back));
  SUCCEEDS(NOH_ALLOW(client, Player, score));
  Player far = NOH_IMPORT(client, name, Player);
  Player_add(far, 3);
  expect_number(Player_score(far), 3);
  expect_text(Player_twice(far, noh_str_new(WORDS)), WORDS WORDS);
  Player_add(near, 5);
  expect_number(Player_call_back(far, near), 5);
  SUCCEEDS(Player_see_off(near, far));
  SUCCEEDS(noh_node_close(client, NOH_SECONDS(10)));
  SUCCEEDS(noh_node_close(server, NOH_SECONDS(10)));
  end();
}
