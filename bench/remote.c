/* Remote actors beside NATS's bare client, each as two processes. remote.py drives it.
 *
 *   bench-remote SIDE URL               serves, until it is killed
 *   bench-remote SIDE URL TRIPS TELLS   prints ns for a round trip and for a one-way message
 *
 * SIDE is noh; bare, which has SendAsap set as noh does; or bare-default, which has not. A bare
 * side sends the bytes of noh's messages, and decodes none. noh also prints ns for a stream that
 * alternates between two handles, and so is not bundled. */
#include <inttypes.h>
#include <nats/nats.h>
#include <noh/remote.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WARM_UP = 200, WINDOW = 10000, WINDOWS = 4 };

struct job {
  const char *url;
  uint64_t trips, tells; /* 0 for the server */
};

static void report(noh_duration start, uint64_t count) {
  printf("%.1f ", (double)(noh_now() - start) / (double)count);
}

static void expect_total(uint64_t total, uint64_t sent) {
  if (total != sent)
    noh_panic("%" PRIu64 " of %" PRIu64 " messages arrived", total, sent);
}

static void announce(void) {
  puts("serving");
  fflush(stdout);
}

NOH_ACTOR(Sink);
NOH_STATE(Sink, (uint64_t, total));
NOH_INIT(Sink) {}
NOH_DO(Sink, add, (uint64_t, k)) { self->total += k; }
NOH_ASK(Sink, uint64_t, total) { return self->total; }

NOH_ACTOR(Driver);
NOH_STATE(Driver);
NOH_INIT(Driver) {}

/* An ask after each window of tells keeps them within the receiver's limit. */
NOH_ASYNC(Driver, uint64_t, stream, (Sink, odd), (Sink, even), (uint64_t, tells)) {
  NOH_BEGIN(f, (uint64_t, i), (uint64_t, total), (noh_duration, start),
            (noh_group(uint64_t), marks));
  f->start = noh_now();
  NOH_SET(f->marks, NOH_GROUP_NEW(uint64_t));
  for (f->i = 1; f->i <= tells; f->i++) {
    Sink_add(f->i % 2 ? odd : even, 1);
    if (f->i % WINDOW == 0)
      NOH_GROUP_ADD(f->marks, Sink_total(odd));
    if (f->i % WINDOW == 0 && NOH_GROUP_SIZE(f->marks) == WINDOWS)
      NOH_AWAIT(f->total, NOH_GROUP_OLDEST(f->marks));
  }
  NOH_AWAIT(f->total, Sink_total(odd));
  report(f->start, tells);
  return f->total;
  NOH_END;
}

NOH_DO(Driver, run, (Sink, sink), (Sink, again), (uint64_t, trips), (uint64_t, tells)) {
  NOH_BEGIN(f, (uint64_t, i), (uint64_t, total), (noh_duration, start));
  for (f->i = 0; f->i < WARM_UP + trips; f->i++) {
    f->start = f->i == WARM_UP ? noh_now() : f->start;
    NOH_AWAIT(f->total, Sink_total(sink));
  }
  report(f->start, trips);
  NOH_AWAIT(f->total, Driver_stream(self, sink, sink, tells));
  NOH_AWAIT(f->total, Driver_stream(self, sink, again, tells));
  expect_total(f->total, 2 * tells);
  NOH_END;
}

static int run_noh(const struct job *job) {
  noh_node node = noh_node_connect(&(noh_node_options){.url = job->url});
  if (job->trips > 0) {
    Driver_run(Driver_new(), NOH_IMPORT(node, "sink", Sink), NOH_IMPORT(node, "sink", Sink),
               job->trips, job->tells);
  } else if (NOH_WAIT(NOH_EXPORT(node, "sink", Sink, Sink_new(), add, total)) == NOH_OK) {
    announce();
    noh_wait_until_idle();
  }
  return noh_shutdown() != NOH_OK;
}

static const char subject[] = "noh.name.bare";
static const char tell[] = "\x84\xa1v\x01\xa4type\xa4Sink\xa4tell\xa3"
                           "add\xa4"
                           "args\x81\xa1k\x01";
static const char ask[] = "\x84\xa1v\x01\xa4type\xa4Sink\xa3"
                          "ask\xa5total\xa4"
                          "args\x80";
enum { ANSWER_SIZE = 21 };

static void require(natsStatus status) {
  if (status != NATS_OK)
    noh_panic("NATS: %s", natsStatus_GetText(status));
}

static void serve_bare(natsConnection *connection, natsSubscription *subscription, natsMsg *message,
                       void *unused) {
  static uint64_t answer[ANSWER_SIZE / sizeof(uint64_t) + 1];
  (void)subscription, (void)unused;
  const char *reply = natsMsg_GetReply(message);
  answer[0] += !reply;
  if (reply)
    require(natsConnection_Publish(connection, reply, answer, ANSWER_SIZE));
  natsMsg_Destroy(message);
}

static uint64_t ask_bare(natsConnection *connection) {
  natsMsg *reply;
  uint64_t total;
  require(natsConnection_Request(&reply, connection, subject, ask, sizeof ask - 1, 30000));
  memcpy(&total, natsMsg_GetData(reply), sizeof total);
  natsMsg_Destroy(reply);
  return total;
}

static int run_bare(const struct job *job, bool asap) {
  natsOptions *options;
  natsConnection *connection;
  require(natsOptions_Create(&options));
  require(natsOptions_SetURL(options, job->url));
  require(natsOptions_SetSendAsap(options, asap));
  require(natsConnection_Connect(&connection, options));
  if (job->trips == 0) {
    natsSubscription *subscription;
    require(
        natsConnection_QueueSubscribe(&subscription, connection, subject, "noh", serve_bare, NULL));
    require(natsSubscription_SetPendingLimits(subscription, -1, -1));
    require(natsConnection_Flush(connection));
    for (announce();;)
      nats_Sleep(1000000);
  }
  noh_duration start = 0;
  for (uint64_t i = 0; i < WARM_UP + job->trips; i++) {
    start = i == WARM_UP ? noh_now() : start;
    ask_bare(connection);
  }
  report(start, job->trips);
  start = noh_now();
  for (uint64_t i = 0; i < job->tells; i++)
    require(natsConnection_Publish(connection, subject, tell, sizeof tell - 1));
  expect_total(ask_bare(connection), job->tells);
  report(start, job->tells);
  natsConnection_Destroy(connection);
  natsOptions_Destroy(options);
  return 0;
}

int main(int argc, char **argv) {
  struct job job = {0};
  if (argc == 5)
    job = (struct job){.trips = strtoull(argv[3], NULL, 10), .tells = strtoull(argv[4], NULL, 10)};
  if (argc == 3 || (job.trips > 0 && job.tells > 0)) {
    job.url = argv[2];
    if (strcmp(argv[1], "noh") == 0)
      return run_noh(&job);
    if (strcmp(argv[1], "bare") == 0 || strcmp(argv[1], "bare-default") == 0)
      return run_bare(&job, strcmp(argv[1], "bare") == 0);
  }
  fputs("usage: bench-remote noh|bare|bare-default URL [TRIPS TELLS]\n", stderr);
  return 2;
}
