/* Remote actors beside NATS's bare client, each as two processes. remote.py drives it.
 *
 *   bench-remote SIDE URL                  serves, until it is killed
 *   bench-remote SIDE URL TRIPS TELLS      prints ns for a round trip, and ns for a one-way message
 *
 * SIDE is noh or one of the bare ones below. Those send the bytes of noh's messages, and decode
 * none. */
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

static void report(const struct job *job, noh_duration trips, noh_duration tells, uint64_t total) {
  if (total != job->tells)
    noh_panic("%" PRIu64 " of %" PRIu64 " messages arrived", total, job->tells);
  printf("%.0f %.1f\n", (double)trips / (double)job->trips, (double)tells / (double)job->tells);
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
NOH_DO(Driver, run, (Sink, sink), (noh_unsafe(const struct job *), job)) {
  NOH_BEGIN(f, (uint64_t, i), (uint64_t, total), (noh_duration, start), (noh_duration, trips),
            (noh_group(uint64_t), marks));
  for (f->i = 0; f->i < WARM_UP + NOH_UNWRAP(job)->trips; f->i++) {
    f->start = f->i == WARM_UP ? noh_now() : f->start;
    NOH_AWAIT(f->total, Sink_total(sink));
  }
  f->trips = noh_now() - f->start;
  f->start = noh_now();
  NOH_SET(f->marks, NOH_GROUP_NEW(uint64_t));
  for (f->i = 1; f->i <= NOH_UNWRAP(job)->tells; f->i++) {
    Sink_add(sink, 1);
    if (f->i % WINDOW == 0)
      NOH_GROUP_ADD(f->marks, Sink_total(sink));
    if (f->i % WINDOW == 0 && NOH_GROUP_SIZE(f->marks) == WINDOWS)
      NOH_AWAIT(f->total, NOH_GROUP_OLDEST(f->marks));
  }
  NOH_AWAIT(f->total, Sink_total(sink));
  report(NOH_UNWRAP(job), f->trips, noh_now() - f->start, f->total);
  NOH_END;
}

static int run_noh(const struct job *job) {
  noh_node node = noh_connect(&(noh_node_options){.url = job->url});
  if (job->trips > 0) {
    Driver_run(Driver_new(), NOH_IMPORT(node, "sink", Sink), NOH_UNSAFE(job));
  } else if (NOH_WAIT(NOH_EXPORT(node, "sink", Sink, Sink_new(), add, total)) == NOH_OK) {
    announce();
    noh_wait_until_idle();
  }
  return noh_shutdown() != NOH_OK;
}

/* bare: NATS's defaults, which are also noh's settings. bare-flush: the same, and the server
 * flushes each reply, as noh does. bare-asap: every message is written at once. */
enum bare { BARE, BARE_FLUSH, BARE_ASAP, BARES };
static const char *const bare_names[BARES] = {"bare", "bare-flush", "bare-asap"};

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
                       void *kind) {
  static uint64_t answer[ANSWER_SIZE / sizeof(uint64_t) + 1];
  (void)subscription;
  const char *reply = natsMsg_GetReply(message);
  answer[0] += !reply;
  if (reply)
    require(natsConnection_Publish(connection, reply, answer, ANSWER_SIZE));
  if (reply && *(enum bare *)kind == BARE_FLUSH)
    require(natsConnection_Flush(connection));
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

static int run_bare(const struct job *job, enum bare kind) {
  natsOptions *options;
  natsConnection *connection;
  require(natsOptions_Create(&options));
  require(natsOptions_SetURL(options, job->url));
  require(natsOptions_SetSendAsap(options, kind == BARE_ASAP));
  require(natsConnection_Connect(&connection, options));
  if (job->trips == 0) {
    natsSubscription *subscription;
    require(natsConnection_QueueSubscribe(&subscription, connection, subject, "noh", serve_bare,
                                          &kind));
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
  noh_duration middle = noh_now();
  for (uint64_t i = 0; i < job->tells; i++)
    require(natsConnection_Publish(connection, subject, tell, sizeof tell - 1));
  uint64_t total = ask_bare(connection);
  report(job, middle - start, noh_now() - middle, total);
  natsConnection_Destroy(connection);
  natsOptions_Destroy(options);
  return 0;
}

int main(int argc, char **argv) {
  static struct job job;
  if (argc == 5)
    job = (struct job){.trips = strtoull(argv[3], NULL, 10), .tells = strtoull(argv[4], NULL, 10)};
  if (argc == 3 || (job.trips > 0 && job.tells > 0)) {
    job.url = argv[2];
    if (strcmp(argv[1], "noh") == 0)
      return run_noh(&job);
    for (enum bare kind = 0; kind < BARES; kind++)
      if (strcmp(argv[1], bare_names[kind]) == 0)
        return run_bare(&job, kind);
  }
  fputs("usage: bench-remote noh|bare|bare-flush|bare-asap URL [TRIPS TELLS]\n", stderr);
  return 2;
}
