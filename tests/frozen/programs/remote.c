/* libnoh-remote, with both nodes in one process. Its server is at NATS_URL. */
#include "check.h"
#include <noh/remote.h>

NOH_ACTOR(Counter);
NOH_STATE(Counter, (long, sum));
NOH_INIT(Counter, (long, start)) { self->sum = start; }
NOH_DO(Counter, add, (long, n)) { self->sum += n; }
NOH_ASK(Counter, long, sum) { return self->sum; }
NOH_ASK(Counter, Counter, next) { return Counter_new(self->sum + 1); }

static void answer_seven(void *state, const void *args) {
  (void)state, (void)args;
  noh_answer(&(int){7});
}
static const noh_actor_type oracle = {.state = {.name = "Oracle"}};
static const noh_behaviour consult = {.run = answer_seven,
                                      .flags = NOH_BEHAVIOUR_ANSWERS,
                                      .args = {.name = "consult"},
                                      .answer = {.kind = NOH_KIND_INT, .size = sizeof(int)}};

NOH_MAIN(argc, argv) {
  const noh_node_options options = {.url = getenv("NATS_URL"), .ask_timeout = NOH_SECONDS(60)};
  noh_node server = noh_node_connect(&options), client = noh_node_connect(&options);
  CHECK_OK(NOH_WAIT(noh_node_ready(client)));
  CHECK_OK(NOH_WAIT(NOH_ALLOW(server, Counter, sum)));
  CHECK_OK(NOH_WAIT(NOH_EXPORT(server, "counter", Counter, Counter_new(40), add, next)));
  Counter counter = NOH_IMPORT(client, "counter", Counter), next = {0};
  Counter_add(counter, 1);
  long sum = 0;
  CHECK(NOH_WAIT(next, Counter_next(counter)) == NOH_OK &&
        NOH_WAIT(sum, Counter_sum(next)) == NOH_OK);
  CHECK_OK(NOH_WAIT(noh_unexport(server, "counter")));
  CHECK(NOH_WAIT(Counter_next(counter)) == NOH_NOT_DELIVERED);

  const noh_behaviour *const offered[] = {&consult};
  CHECK_OK(NOH_WAIT(noh_allow(server, "Oracle", offered, 1)));
  CHECK_OK(NOH_WAIT(noh_export(server, "oracle", noh_spawn(&oracle, NULL, NULL), offered, 1)));
  noh_future *seven = noh_ask(noh_import(client, "oracle", "Oracle"), noh_message_new(&consult));
  CHECK_OK(noh_wait(seven));

  CHECK_OK(NOH_WAIT(noh_node_close(client, NOH_SECONDS(60))));
  const noh_node_stats stats = noh_node_get_stats(client);
  printf("%ld and %d, from %d calls\n", sum, *(const int *)noh_future_value(seven),
         (int)stats.sent);
}
