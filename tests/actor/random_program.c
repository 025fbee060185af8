/* A random program of requests, cancellations, time limits, holds and failures. Whatever it does,
 * the books must balance. The seed fixes each request's choices, though not their interleaving. */
#include "fixtures.h"

enum { TEAM = 5, DEPTH = 3, MOST_AT_ONCE = 3, REQUESTS_A_ROUND = 8 };

NOH_ACTOR(Agent);
NOH_STRUCT(Team, (Agent, agents, TEAM), (noh_str, token));
NOH_STRUCT(Receipt, (uint64_t, seed), (noh_str, token));
NOH_STATE(Agent, (size_t, unobserved), (bool, cut_short), (uint64_t, holder),
          (noh_reply(Receipt), shelved));

static struct {
  _Atomic uint64_t sent, begun, made, ended, failed;
  _Atomic uint64_t outcomes[NOH_UNANSWERED + 1];
} books;

/* Relaxed, so that counting orders nothing and cannot hide a race from ThreadSanitizer. */
static void count(_Atomic uint64_t *entry) {
  atomic_fetch_add_explicit(entry, 1, memory_order_relaxed);
}

static uint64_t draw(uint64_t *seed, uint64_t bound) {
  test_random random = {*seed};
  uint64_t number = random_below(&random, bound);
  *seed = random_next(&random);
  return number;
}

static noh_duration short_time(uint64_t *seed) { return (noh_duration)draw(seed, NOH_US(300)); }

noh_future(Receipt) Agent_work(Agent agent, Team team, uint64_t seed, int depth);

NOH_INIT(Agent) { count(&books.made); }
NOH_FINAL(Agent) {
  count(&books.ended);
  CHECK(self->cut_short || self->unobserved == 0);
}

static void begin(Agent_state *self) {
  count(&books.begun);
  CHECK_EQUAL(self->holder, 0);
}

static void check_outcome(noh_future(Receipt) future, uint64_t seed) {
  noh_status status = NOH_STATUS(future);
  if (!CHECK(status != NOH_PENDING && status <= NOH_UNANSWERED))
    return;
  count(&books.outcomes[status]);
  if (status == NOH_OK)
    CHECK(NOH_VALUE(future).seed == seed && noh_str_size(NOH_VALUE(future).token) > 0);
  if (status == NOH_FAILED)
    CHECK(strcmp(NOH_REASON(future), "bad luck") == 0);
}

/* Sees each request complete once, and stay as it completed. */
NOH_ASYNC(Agent, void, observe, (noh_future(Receipt), future), (uint64_t, seed)) {
  NOH_BEGIN(f, (noh_status, status));
  self->unobserved++;
  NOH_TRY_AWAIT(f->status, future);
  check_outcome(future, seed);
  NOH_YIELD();
  CHECK_EQUAL(NOH_STATUS(future), f->status);
  CHECK(self->unobserved-- > 0);
  NOH_END;
}

static Agent anyone(Team team, uint64_t *seed) {
  uint64_t index = draw(seed, TEAM + 1);
  return index < TEAM ? team.agents[index] : Agent_new();
}

static noh_future(Receipt) ask(Agent_state *self, Team team, uint64_t *seed, int depth) {
  count(&books.sent);
  Agent callee = anyone(team, seed);
  uint64_t given = *seed ^ 0x5bd1e995;
  noh_future(Receipt) future = Agent_work(callee, team, given, depth - 1);
  Agent_observe(self, future, given);
  uint64_t twist = draw(seed, 8);
  if (twist == 0)
    NOH_CANCEL(future);
  else if (twist == 1)
    NOH_WITHIN(short_time(seed), future);
  return future;
}

NOH_ASYNC(Agent, void, fan_out, (Team, team), (uint64_t, seed), (int, depth)) {
  NOH_BEGIN(f, (uint64_t, seed), (noh_future(Receipt), asked, MOST_AT_ONCE), (size_t, count),
            (noh_group(Receipt), group), (size_t, first), (noh_status, status));
  f->seed = seed;
  f->count = 1 + draw(&f->seed, MOST_AT_ONCE);
  NOH_SET(f->group, NOH_GROUP_NEW(Receipt));
  for (size_t i = 0; i < f->count; i++) {
    NOH_SET(f->asked[i], ask(self, team, &f->seed, depth));
    NOH_GROUP_ADD(f->group, f->asked[i]);
  }
  switch (draw(&f->seed, 4)) {
  case 0:
    NOH_TRY_AWAIT(f->status, NOH_ALL_OF(f->asked, f->count));
    for (size_t i = 0; i < f->count; i++)
      CHECK(NOH_STATUS(f->asked[i]) != NOH_PENDING);
    break;
  case 1:
    NOH_AWAIT(f->first, NOH_ANY_OF(f->asked, f->count));
    CHECK(!NOH_CANCEL(f->asked[f->first]));
    for (size_t i = 0; i < f->count; i++)
      NOH_CANCEL(f->asked[i]);
    break;
  case 2:
    for (; f->count > 0; f->count--) {
      CHECK_EQUAL(NOH_GROUP_SIZE(f->group), f->count);
      NOH_TRY_AWAIT(f->status, NOH_GROUP_NEXT(f->group));
    }
    break;
  default:
    NOH_TRY_AWAIT(f->status, NOH_WITHIN(short_time(&f->seed), NOH_GROUP_ALL(f->group)));
  }
  NOH_END;
}

NOH_DO(Agent, answer_for, (noh_reply(Receipt), reply), (Receipt, receipt), (bool, answers)) {
  NOH_BEGIN(f);
  begin(self);
  NOH_SET(self->shelved, reply);
  NOH_YIELD();
  CHECK_EQUAL(self->holder, 0);
  if (answers)
    CHECK(NOH_REPLY(reply, receipt));
  NOH_SET(self->shelved, NULL);
  NOH_END;
}

static void meet_a_fate(Agent_state *self, uint64_t *seed) {
  uint64_t fate = draw(seed, 60);
  self->cut_short |= fate < 2;
  if (fate == 0)
    noh_quit();
  if (fate == 1) {
    count(&books.failed);
    noh_fail("bad luck");
  }
}

/* Each hold has a time limit, and depth falls along each chain of requests, so none is stuck. */
NOH_ASK(Agent, Receipt, work, (Team, team), (uint64_t, seed), (int, depth)) {
  NOH_BEGIN(f, (uint64_t, seed), (uint64_t, steps), (noh_status, status));
  begin(self);
  f->seed = seed;
  for (f->steps = depth > 0 ? draw(&f->seed, 4) : 0; f->steps > 0; f->steps--) {
    switch (draw(&f->seed, 6)) {
    case 0:
      NOH_SLEEP(short_time(&f->seed));
      break;
    case 1:
      NOH_YIELD();
      break;
    case 2:
      NOH_TRY_AWAIT(f->status, ask(self, team, &f->seed, depth));
      break;
    case 3:
      self->holder = seed;
      NOH_TRY_AWAIT_HOLDING(f->status, NOH_WITHIN(NOH_US(200), ask(self, team, &f->seed, depth)));
      CHECK(self->holder == seed);
      self->holder = 0;
      break;
    case 4:
      NOH_AWAIT(Agent_fan_out(self, team, ~f->seed, depth));
      break;
    default:
      NOH_WITHIN(NOH_US(100), Agent_fan_out(self, team, ~f->seed, depth));
    }
    CHECK_EQUAL(self->holder, 0);
    meet_a_fate(self, &f->seed);
  }
  if (draw(&f->seed, 4) == 0) {
    count(&books.sent);
    Agent deputy = anyone(team, &f->seed);
    Agent_answer_for(deputy, NOH_DEFER(), (Receipt){seed, team.token}, draw(&f->seed, 4) > 0);
  }
  NOH_END;
  return (Receipt){seed, team.token};
}

static void play_a_round(test_random *random, noh_str token) {
  Team team = {.token = token};
  for (size_t i = 0; i < TEAM; i++)
    NOH_LET(team.agents[i], Agent_new());
  uint64_t seeds[REQUESTS_A_ROUND];
  noh_future(Receipt) asked[REQUESTS_A_ROUND];
  for (size_t i = 0; i < REQUESTS_A_ROUND; i++) {
    seeds[i] = random_next(random);
    count(&books.sent);
    asked[i] = Agent_work(team.agents[i % TEAM], team, seeds[i], DEPTH);
  }
  NOH_WAIT(NOH_ALL_OF(asked, REQUESTS_A_ROUND));
  for (size_t i = 0; i < REQUESTS_A_ROUND; i++)
    check_outcome(asked[i], seeds[i]);
  noh_step_end();
}

static void check_log_line(const char *line, void *unused) {
  (void)unused;
  if (!CHECK(strstr(line, "bad luck") != NULL))
    fprintf(stderr, "%s\n", line);
}

TEST(the_books_balance) {
  test_random random = random_stream(0);
  noh_str token = noh_str_new("token");
  NOH_RETAIN(token);
  const unsigned batches[] = {1, 3, 100};
  for (size_t i = 0; i < COUNT_OF(batches); i++) {
    restart_runtime((noh_options){.batch = batches[i], .log = check_log_line});
    for (size_t round = scaled(60, 10000); round > 0; round--)
      play_a_round(&random, token);
    noh_wait_until_idle();
    CHECK_EQUAL(noh_get_stats().finalized, books.made); /* none had to wait for the stop */
    expect_runtime_status(NOH_FAILED);
    noh_stats stats = stop_runtime();
    assert_int_equal(stats.messages + stats.dropped, atomic_exchange(&books.sent, 0));
    assert_int_equal(stats.messages, atomic_exchange(&books.begun, 0));
    assert_int_equal(stats.spawned, atomic_exchange(&books.made, 0));
    assert_int_equal(stats.spawned, atomic_exchange(&books.ended, 0));
    assert_int_equal(stats.failures, atomic_exchange(&books.failed, 0));
    assert_int_equal(holders(token), 1);
  }
  NOH_RELEASE(token);
  for (size_t status = 0; status < COUNT_OF(books.outcomes); status++)
    assert_true(status == NOH_PENDING || books.outcomes[status] > 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {RUNTIME_TEST(the_books_balance)};
  return RUN_TESTS(tests);
}
