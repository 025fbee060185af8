/* The kv example and its clients in one simulation, with resets, partitions and crashing clients.
 *
 * Each connection has a key of its own, so a plain model knows every reply. When a connection is
 * lost, some first part of its last batch has been carried out, which a last look checks. All
 * clients also raise one shared counter. */
#include "actor/fixtures.h"

#include "kv.h"

#include <stdlib.h>

enum { CLIENTS = 4, BATCHES = 30, LONGEST_BATCH = 6, ABSENT = -1, TEXT = 1024 };
enum { MOST_KEYS = CLIENTS * BATCHES, MOST_RAISES = MOST_KEYS * LONGEST_BATCH };

struct key {
  long possible[LONGEST_BATCH + 1]; /* before the batch under way, and after each command of it */
  unsigned count;
};

struct batch {
  char request[TEXT];
  char expected[TEXT]; /* with '#' for the counter's value */
  char got[TEXT];
  long least_counter;
  bool expires;
};

/* A simulation has one thread, and this outlasts a client's crash. */
static struct {
  test_random random;
  struct key keys[MOST_KEYS];
  unsigned key_count;
  struct batch batches[CLIENTS];
  unsigned begun[CLIENTS];
  long raises_sent, raises_seen, highest_counter;
  bool counter_seen[MOST_RAISES + 1];
} model;

static struct { unsigned answered, lost, timed_out, restarts; } totals;

#define APPEND(text, ...) snprintf((text) + strlen(text), TEXT - strlen(text), __VA_ARGS__)

static void add_bulk(char *text, long value) {
  if (value == ABSENT)
    APPEND(text, "$-1\r\n");
  else
    APPEND(text, "$%d\r\n%ld\r\n", snprintf(NULL, 0, "%ld", value), value);
}

/* Returns the key's value after it. */
static long add_command(struct batch *batch, unsigned key, long value, bool last) {
  long number = (long)random_below(&model.random, 1000);
  switch (random_below(&model.random, last ? 7 : 6)) {
  case 0:
    APPEND(batch->request, "SET k%u %ld\r\n", key, number);
    APPEND(batch->expected, "+OK\r\n");
    return number;
  case 1:
    APPEND(batch->request, "SET k%u %ld NX\r\n", key, number);
    APPEND(batch->expected, "%s", value == ABSENT ? "+OK\r\n" : "$-1\r\n");
    return value == ABSENT ? number : value;
  case 2:
    APPEND(batch->request, "*3\r\n$4\r\nMGET\r\n$5\r\nnever\r\n$%d\r\nk%u\r\n",
           snprintf(NULL, 0, "k%u", key), key);
    APPEND(batch->expected, "*2\r\n$-1\r\n");
    add_bulk(batch->expected, value);
    return value;
  case 3:
    APPEND(batch->request, "INCRBY k%u %ld\r\n", key, number);
    number += value == ABSENT ? 0 : value;
    APPEND(batch->expected, ":%ld\r\n", number);
    return number;
  case 4:
    APPEND(batch->request, "DEL k%u\r\n", key);
    APPEND(batch->expected, ":%d\r\n", value != ABSENT);
    return ABSENT;
  case 5:
    APPEND(batch->request, "INCR counter\r\n");
    APPEND(batch->expected, ":#\r\n");
    model.raises_sent++;
    return value;
  default:
    APPEND(batch->request, "SET k%u 1 PX 50\r\n", key);
    APPEND(batch->expected, "+OK\r\n");
    batch->expires = true;
    return ABSENT;
  }
}

static void plan(struct batch *batch, unsigned index) {
  struct key *key = &model.keys[index];
  *batch = (struct batch){.least_counter = model.highest_counter};
  key->possible[0] = key->count > 0 ? key->possible[key->count - 1] : ABSENT;
  key->count = 2 + (unsigned)random_below(&model.random, LONGEST_BATCH);
  for (unsigned i = 1; i < key->count; i++)
    key->possible[i] = add_command(batch, index, key->possible[i - 1], i + 1 == key->count);
}

static size_t lines_in(const char *text) {
  size_t lines = 0;
  for (; (text = strchr(text, '\n')); text++)
    lines++;
  return lines;
}

/* The counter's values are all different, and above any that a client knew before it asked. */
static void check_replies(const struct batch *batch, struct key *key) {
  const char *got = batch->got;
  long least = batch->least_counter;
  for (const char *expected = batch->expected; *expected; expected++) {
    if (*expected != '#') {
      if (CHECK_EQUAL(*got++, *expected))
        continue;
      printf("sent:\n%sexpected:\n%sgot:\n%s", batch->request, batch->expected, batch->got);
      return;
    }
    char *end;
    long counter = strtol(got, &end, 10);
    got = end;
    if (!CHECK(counter > least && counter <= model.raises_sent && !model.counter_seen[counter]))
      return;
    model.counter_seen[least = counter] = true;
    model.raises_seen++;
  }
  model.highest_counter = least > model.highest_counter ? least : model.highest_counter;
  key->possible[0] = key->possible[key->count - 1];
  key->count = 1;
  totals.answered++;
}

NOH_ACTOR(User);
NOH_STATE(User, (unsigned, id), (noh_endpoint, server), (bool, working));

#define BATCH (&model.batches[self->id])

NOH_DO(User, work) {
  NOH_BEGIN(f, (noh_socket, socket), (unsigned, key), (noh_status, status), (noh_bytes, bytes));
  if (self->working) /* the message of an init before a crash is still queued */
    return;
  self->working = true;
  while (model.begun[self->id] < BATCHES) {
    noh_socket_close(&f->socket);
    NOH_TRY_AWAIT(f->status, noh_tcp_connect(&f->socket, self->server, NULL));
    for (f->key = model.key_count; f->status == NOH_OK && model.begun[self->id] < BATCHES;) {
      model.begun[self->id]++;
      model.key_count += f->key == model.key_count;
      plan(BATCH, f->key);
      (void)noh_socket_write_from(&f->socket, BATCH->request, strlen(BATCH->request));
      while (f->status == NOH_OK && lines_in(BATCH->got) < lines_in(BATCH->expected)) {
        NOH_TRY_AWAIT(f->status, f->bytes,
                      NOH_WITHIN(NOH_SECONDS(2), noh_socket_read(&f->socket, TEXT)));
        if (f->status == NOH_OK)
          APPEND(BATCH->got, "%.*s", (int)noh_bytes_size(f->bytes), noh_bytes_data(f->bytes));
      }
      totals.lost += f->status == NOH_IO_ERROR;
      totals.timed_out += f->status == NOH_TIMED_OUT;
      if (f->status == NOH_OK)
        check_replies(BATCH, &model.keys[f->key]);
      if (BATCH->expires)
        NOH_SLEEP(NOH_MS(100));
    }
  }
  NOH_END;
}

NOH_INIT(User, (unsigned, id), (noh_endpoint, server)) {
  self->id = id;
  self->server = server;
  User_work(User_self(self));
}

NOH_ACTOR(Crowd);
NOH_STATE(Crowd, (User, users, CLIENTS));
NOH_INIT(Crowd, (noh_endpoint, server)) {
  noh_supervision restart = {.policy = NOH_RESTART_ONE, .restart_limit = 5, .quiet = true};
  for (unsigned id = 0; id < CLIENTS; id++)
    NOH_SET(
        self->users[id],
        NOH_SPAWN(User, &(noh_spawn_options){.owner = self, .supervision = &restart}, id, server));
}

static long value_of(noh_socket *socket, const char *key) {
  char text[TEXT] = "";
  APPEND(text, "GET %s\r\n", key);
  assert_int_equal(NOH_WAIT(noh_socket_write_from(socket, text, strlen(text))), NOH_OK);
  for (*text = '\0'; strcmp(text, "$-1\r\n") != 0;) {
    if (lines_in(text) == 2)
      return strtol(strchr(text, '\n') + 1, NULL, 10);
    noh_bytes bytes = {0};
    assert_int_equal(NOH_WAIT(bytes, noh_socket_read(socket, TEXT)), NOH_OK);
    APPEND(text, "%.*s", (int)noh_bytes_size(bytes), noh_bytes_data(bytes));
  }
  return ABSENT;
}

static void check_store(noh_endpoint server) {
  noh_socket *socket = NOH_SLOT(noh_socket);
  assert_int_equal(NOH_WAIT(noh_tcp_connect(socket, server, NULL)), NOH_OK);
  for (unsigned index = 0; index < model.key_count; index++) {
    long value = value_of(socket, noh_str_data(noh_str_format("k%u", index)));
    bool possible = false;
    for (unsigned i = 0; i < model.keys[index].count; i++)
      possible |= value == model.keys[index].possible[i];
    assert_true(possible);
  }
  long counter = value_of(socket, "counter");
  assert_in_range(counter == ABSENT ? 0 : counter, model.raises_seen, model.raises_sent);
}

static void simulate(uint64_t seed, unsigned faults) {
  restart_runtime((noh_options){.simulated = true, .seed = seed});
  memset(&model, 0, sizeof model);
  model.random = (test_random){seed};
  noh_listener *listener = NOH_SLOT(noh_listener);
  noh_endpoint at = noh_endpoint_of("127.0.0.1", 6379);
  assert_int_equal(NOH_WAIT(noh_tcp_listen(listener, at, NULL)), NOH_OK);
  Server server = start_server(listener, 3);
  noh_inject_faults(faults);
  (void)Crowd_new(at);
  assert_int_equal(NOH_WAIT(NOH_AFTER(NOH_SECONDS(600))), NOH_OK);
  noh_inject_faults(0);
  for (unsigned id = 0; id < CLIENTS; id++)
    assert_int_equal(model.begun[id], BATCHES);
  check_store(at);
  assert_int_equal(NOH_WAIT(NOH_KILL(server)), NOH_OK);
  totals.restarts += (unsigned)noh_get_stats().restarts;
  assert_string_equal(runtime_log(), "");
}

TEST(with_no_faults_every_batch_is_answered) {
  for (uint64_t run = 0; run < 10; run++)
    simulate(test_seed() + run, 0);
  assert_int_equal(totals.answered, 10 * CLIENTS * BATCHES);
}

TEST(with_faults_the_store_follows_the_model) {
  for (uint64_t run = 0; run < scaled(60, 10000); run++)
    simulate(test_seed() + run, NOH_FAULT_CRASHES | NOH_FAULT_RESETS | NOH_FAULT_PARTITIONS);
  printf("%u batches answered, %u reset, %u timed out; %u crashes\n", totals.answered, totals.lost,
         totals.timed_out, totals.restarts);
  assert_true(totals.lost > 0 && totals.timed_out > 0 && totals.restarts > 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {RUNTIME_TEST(with_no_faults_every_batch_is_answered),
                                     RUNTIME_TEST(with_faults_the_store_follows_the_model)};
  return RUN_TESTS(tests);
}
