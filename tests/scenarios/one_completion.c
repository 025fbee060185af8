/* one-completion: however a callee ends, or loses a reply, each request completes exactly once,
 * with its value or the true reason. Nothing here has a timeout, so a lost request is a deadlock.
 */
#include "fixtures/scenario.h"

#include <stdlib.h>
#include <string.h>

enum { CLIENTS = 4, ROUND = 24 };

/* What a server does with a request. */
enum deed { ANSWER, REPLY, DISCARD, KEEP, PASS_ON, ANSWER_AND_STOP, DEFER_AND_STOP, FAIL, DEEDS };

/* Each field has one writer at a time, and the test reads them once the runtime is idle. */
static struct request {
  enum deed deed;
  bool answered, discarded;
  unsigned completions;
  noh_status status;
} * requests;

static noh_str answer_to(size_t id) {
  requests[id].answered = true;
  return noh_str_format("%zu", id);
}

NOH_ACTOR(Server);
NOH_STATE(Server, (Server, deputy), (noh_reply(noh_str), kept, ROUND), (size_t, kept_count));
NOH_INIT(Server, (Server, deputy)) { NOH_SET(self->deputy, deputy); }

enum end { QUITS, FAILS, IS_STOPPED, IS_KILLED, ENDS };

NOH_DO(Server, end, (bool, by_failing)) {
  if (by_failing)
    noh_fail("as planned");
  noh_quit();
}

NOH_DO(Server, take_over, (size_t, id), (noh_reply(noh_str), reply)) {
  CHECK(NOH_REPLY(reply, answer_to(id)));
  CHECK(!NOH_REPLY(reply, noh_str_new("a second answer")));
}

NOH_ASK(Server, noh_str, serve, (size_t, id), (bool, pause)) {
  NOH_BEGIN(f);
  if (pause) /* so that the server may end with this behaviour parked */
    NOH_YIELD();
  NOH_END;
  switch (requests[id].deed) {
  case ANSWER_AND_STOP:
    noh_quit();
    return answer_to(id);
  case ANSWER:
    return answer_to(id);
  case REPLY:
    NOH_REPLY(NOH_DEFER(), answer_to(id));
    break;
  case DISCARD:
    requests[id].discarded = true;
    (void)NOH_DEFER();
    break;
  case KEEP:
    NOH_SET(self->kept[self->kept_count++], NOH_DEFER());
    break;
  case PASS_ON:
    Server_take_over(self->deputy, id, NOH_DEFER());
    break;
  case DEFER_AND_STOP:
    (void)NOH_DEFER();
    noh_quit();
    break;
  default:
    noh_fail("as planned");
  }
  return noh_str_new("ignored");
}

/* Sends from another actor, so that the end races with the requests. */
NOH_DO(Server, order_end, (Server, victim), (enum end, end)) {
  if (end == IS_STOPPED)
    NOH_STOP(victim, NOH_FOREVER);
  else if (end == IS_KILLED)
    NOH_KILL(victim);
  else
    Server_end(victim, end == FAILS);
}

static void have_ended(Server victim, test_random *random) {
  Server_order_end(Server_new((Server){0}), victim, (enum end)random_below(random, ENDS));
}

static enum deed choose_deed(test_random *random) {
  return (enum deed)random_below(random, random_below(random, 8) ? PASS_ON + 1 : DEEDS);
}

/* Asks a new server about ROUND ids from `first`, and has it and its deputy ended on the way. */
static void start_round(test_random *random, size_t first, noh_future(noh_str) futures[ROUND]) {
  Server deputy = Server_new((Server){0}), server = Server_new(deputy);
  size_t server_ends = random_below(random, ROUND), deputy_ends = random_below(random, 2 * ROUND);
  for (size_t i = 0; i < ROUND; i++) {
    requests[first + i].deed = choose_deed(random);
    futures[i] = Server_serve(server, first + i, random_below(random, 4) == 0);
    if (i == server_ends)
      have_ended(server, random);
    if (i == deputy_ends)
      have_ended(deputy, random);
  }
}

static void note_completion(size_t id, noh_future(noh_str) future) {
  requests[id].completions++;
  requests[id].status = NOH_STATUS(future);
  if (NOH_STATUS(future) == NOH_OK)
    CHECK(noh_str_equal(NOH_VALUE(future), noh_str_format("%zu", id)));
  if (NOH_STATUS(future) == NOH_FAILED)
    CHECK(strstr(NOH_REASON(future), "as planned"));
}

NOH_ACTOR(Client);
NOH_STATE(Client, (test_random, random));
NOH_INIT(Client, (uint64_t, stream)) { self->random = random_stream(stream); }

NOH_ASYNC(Client, void, watch, (size_t, id), (noh_future(noh_str), future)) {
  NOH_BEGIN(f, (noh_status, status));
  NOH_TRY_AWAIT(f->status, future);
  CHECK_EQUAL(f->status, NOH_STATUS(future));
  note_completion(id, future);
  NOH_END;
}

static noh_future(void) watch_round(Client_state *self, size_t first) {
  noh_future(noh_str) futures[ROUND];
  noh_future(void) watches[ROUND];
  start_round(&self->random, first, futures);
  for (size_t i = 0; i < ROUND; i++)
    watches[i] = Client_watch(self, first + i, futures[i]);
  return NOH_ALL_OF(watches, ROUND);
}

NOH_DO(Client, run, (size_t, first), (size_t, rounds)) {
  NOH_BEGIN(f, (size_t, round));
  for (; f->round < rounds; f->round++)
    NOH_AWAIT(watch_round(self, first + f->round * ROUND));
  NOH_END;
}

static void run_on_this_thread(size_t first, size_t rounds) {
  test_random random = random_stream(CLIENTS);
  for (size_t id = first; id < first + rounds * ROUND; id += ROUND) {
    noh_future(noh_str) futures[ROUND];
    start_round(&random, id, futures);
    for (size_t i = 0; i < ROUND; i++) {
      (void)NOH_WAIT(futures[i]);
      note_completion(id + i, futures[i]);
    }
    noh_step_end();
  }
}

static bool status_is_true(const struct request *request) {
  if (request->answered)
    return request->status == NOH_OK;
  if (request->discarded)
    return request->status == NOH_UNANSWERED;
  /* The server itself is the last holder if its deputy drops the reply before that step ends. */
  bool may_be_unanswered = request->deed == PASS_ON || request->deed == DEFER_AND_STOP;
  return request->status == NOH_STOPPED || request->status == NOH_FAILED ||
         (may_be_unanswered && request->status == NOH_UNANSWERED);
}

static void each_request_completes_once(void **state) {
  (void)state;
  size_t rounds = scaled(10000, 100000) / ((CLIENTS + 1) * ROUND) + 1, share = rounds * ROUND;
  size_t total = (CLIENTS + 1) * share;
  requests = calloc(total, sizeof *requests);
  assert_non_null(requests);
  for (size_t client = 0; client < CLIENTS; client++)
    Client_run(Client_new(client), client * share, rounds);
  run_on_this_thread(CLIENTS * share, rounds);
  expect_runtime_status(NOH_FAILED); /* nobody owns the servers */
  stop_runtime();

  size_t seen[NOH_UNANSWERED + 1] = {0};
  for (size_t id = 0; id < total; id++) {
    assert_int_equal(requests[id].completions, 1);
    if (!status_is_true(&requests[id]))
      fail_msg("request %zu, with deed %d, gave \"%s\"", id, requests[id].deed,
               noh_status_name(requests[id].status));
    seen[requests[id].status]++;
  }
  assert_true(seen[NOH_OK] && seen[NOH_STOPPED] && seen[NOH_FAILED] && seen[NOH_UNANSWERED]);
  free(requests);
}

int main(void) {
  const struct CMUnitTest tests[] = {EACH_WORKERS_TEST(each_request_completes_once)};
  return RUN_TESTS(tests);
}
